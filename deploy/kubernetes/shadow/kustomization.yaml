# The sidecar in shadow mode, with a role that can only read.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: dayahead
resources: [roles.yaml, sidecar.yaml]
configMapGenerator:
  - {name: dayahead-config, files: [dayahead.yaml]}
