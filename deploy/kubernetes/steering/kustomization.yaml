# The sidecar in advisor mode, with the rights to steer and the dead-man switch.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: dayahead
resources: [../shadow, roles.yaml, dead-man.yaml]
configMapGenerator:
  - {name: dayahead-config, behavior: replace, files: [dayahead.yaml]}
