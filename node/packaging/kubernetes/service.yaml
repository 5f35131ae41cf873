# It gives each pod a name, and gives clients one name with the addresses of all.
apiVersion: v1
kind: Service
metadata:
  name: raa
spec:
  clusterIP: None
  # Pods must find each other before any can be ready. Clients choose a node that serves them by themselves.
  publishNotReadyAddresses: true
  selector:
    app.kubernetes.io/name: raa
  ports:
    - {name: messages, port: 1234}
    - {name: events, port: 2234}
    - {name: metrics, port: 9464}
