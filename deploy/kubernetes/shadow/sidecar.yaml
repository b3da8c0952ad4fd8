apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: dayahead}
spec:
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 10Gi}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: dayahead}
spec:
  # One sidecar runs on a SQLite store. More need PostgreSQL.
  replicas: 1
  strategy: {type: Recreate}
  selector: {matchLabels: {app.kubernetes.io/name: dayahead}}
  template:
    metadata: {labels: {app.kubernetes.io/name: dayahead}}
    spec:
      serviceAccountName: dayahead
      securityContext: {runAsNonRoot: true, runAsUser: 65532, fsGroup: 65532, seccompProfile: {type: RuntimeDefault}}
      containers:
        - name: dayahead
          image: dayahead
          args: [run]
          workingDir: /etc/dayahead
          resources: {requests: {cpu: "2", memory: 1Gi}}
          securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
          volumeMounts:
            - {name: config, mountPath: /etc/dayahead}
            - {name: store, mountPath: /var/lib/dayahead}
            - {name: scratch, mountPath: /tmp}
      volumes:
        - {name: config, configMap: {name: dayahead-config}}
        - {name: store, persistentVolumeClaim: {claimName: dayahead}}
        - {name: scratch, emptyDir: {}}
