# Beside steering: the Cohort that holds rented quota, and the right to change that one alone.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [rent.yaml]
