apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: raa
spec:
  replicas: 3  # as many as RAA_PEERS lists; scaling does not change the members
  serviceName: raa
  podManagementPolicy: Parallel  # a group forms only once all its members run
  minReadySeconds: 30  # so that DNS caches have a pod's new address before the next pod goes
  selector:
    matchLabels:
      app.kubernetes.io/name: raa
  template:
    metadata:
      labels:
        app.kubernetes.io/name: raa
    spec:
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 90  # the wait of preStop, and then more than a lease
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels:
                    app.kubernetes.io/name: raa
      containers:
        - name: raa
          image: raa
          command: [raa, serve]
          env:
            - name: NAMESPACE
              valueFrom:
                fieldRef: {fieldPath: metadata.namespace}
            # Clients learn these names, so they must work in every namespace.
            - name: RAA_PEERS
              value: raa-0.raa.$(NAMESPACE).svc:1234,raa-1.raa.$(NAMESPACE).svc:1234,raa-2.raa.$(NAMESPACE).svc:1234
            - {name: RAA_LISTEN, value: "0.0.0.0:1234"}
            - {name: RAA_METRICS, value: "0.0.0.0:9464"}
            - {name: RAA_SECRET_FILE, value: /etc/raa/secret}
            - {name: RAA_CLIENTS, value: /etc/raa/clients}
            # One level down, since some volumes are open to every user, and a node refuses that.
            - {name: RAA_STATE_DIR, value: /var/lib/raa/node}
          ports:
            - {name: messages, containerPort: 1234}
            - {name: events, containerPort: 2234}
            - {name: metrics, containerPort: 9464}
          startupProbe:
            httpGet: {path: /livez, port: metrics}
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 150
          livenessProbe:
            httpGet: {path: /livez, port: metrics}
            periodSeconds: 10
            timeoutSeconds: 5
            terminationGracePeriodSeconds: 5  # a node that is stuck answers neither preStop nor SIGTERM
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 2
            timeoutSeconds: 5
          lifecycle:
            # An update deletes the last pod without asking whether the others are ready, and so does
            # `kubectl delete`. This keeps that pod running while another is on its way back.
            preStop:
              exec:
                command: [raa, status, --wait, 1m, --safe-to-restart]
          resources:
            # No limit on the CPU, because a throttled node can lose its lease.
            requests: {cpu: 100m, memory: 128Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: state, mountPath: /var/lib/raa}
            - {name: keys, mountPath: /etc/raa, readOnly: true}
            - {name: tmp, mountPath: /tmp}  # for the socket that `kubectl exec ... raa` uses
      volumes:
        - name: keys
          projected:
            defaultMode: 0440  # a node refuses a secret that every user can read
            sources:
              - secret: {name: raa-secret}
              - configMap: {name: raa-clients}
        - name: tmp
          emptyDir: {}
  volumeClaimTemplates:
    - metadata:
        name: state
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 1Gi}
