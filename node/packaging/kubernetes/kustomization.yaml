# A group of three. docs/manual/kubernetes.md says how to use it.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: raa
resources:
  - service.yaml
  - statefulset.yaml
  - disruption-budget.yaml
images:
  - name: raa
    newName: registry.example/raa  # where you have pushed the image
    newTag: latest
configMapGenerator:
  - name: raa-clients
    files: [clients]
    options:
      disableNameSuffixHash: true  # the nodes notice a new list by themselves, so it must not replace the pods
