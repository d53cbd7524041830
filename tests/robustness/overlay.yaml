apiVersion: tfgen.dev/v1
kind: TFJobOverlay
metadata:
  name: production
spec:
  env: {GREETING: "grüß dich 日本 🙂", HUB_TOKEN: {secret: hub, key: token}}
  resources: {cpu: 1, memory: 1Gi}
  platform: gke
  gpu: {count: 1, shm: 2Gi}
  roles:
    worker: {replicas: 3, resources: {cpu: 1, memory: 1Gi}}
  storage:
    cache: {mode: scratch, mountPath: /cache, roles: [worker]}
    shared: {mode: shared, mountPath: /shared, size: 10Gi, storageClass: nfs}
  serviceAccount: {name: trainer}
  scheduling:
    nodeSelector: {pool: training}
    tolerations: [{key: pool, operator: Exists}]
  run: {timeout: 6h, retries: 3}
  podTemplate:
    metadata: {labels: {tier: batch}}
    spec:
      containers: [{name: tensorflow, workingDir: /app}]
