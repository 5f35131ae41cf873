apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: raa
spec:
  maxUnavailable: 1
  # A pod that is not ready may still be part of the majority, so it is evicted only if the others are ready.
  unhealthyPodEvictionPolicy: IfHealthyBudget
  selector:
    matchLabels:
      app.kubernetes.io/name: raa
