# Beside steering, where every ClusterQueue has admission checks, as on a MultiKueue manager:
# a queue with no quota, for the test Workload.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [queue.yaml]
