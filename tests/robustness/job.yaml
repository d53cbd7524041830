apiVersion: tfgen.dev/v1
kind: TFJobGenerator
metadata:
  name: mnist
  namespace: ml
  labels: {team: vision}
  annotations: {note: "größer 日本 🙂"}
spec:
  image: registry.example.com/mnist:1.4
  command: [python, /app/train.py]
  args: {learning-rate: 1e-3, epochs: "${epochs}"}
  env: {GREETING: grüß dich, HUB_TOKEN: {secret: hub, key: token}}
  envFrom: [{configMapRef: {name: settings}}]
  imagePullSecrets: [{name: registry}]
  resources: {cpu: 4, memory: 16Gi}
  platform: eks
  gpu: {count: 1, shm: 2Gi}
  parameters: {epochs: 10}
  roles:
    chief: 1
    worker: {replicas: 2, env: {ROLE: worker}}
    ps: {replicas: 2, resources: {cpu: 4, memory: 16Gi}}
  storage:
    data: {mode: shared, mountPath: /data, size: 100Gi, storageClass: efs-sc}
    cache: {mode: scratch, mountPath: /cache, roles: [worker]}
    models: {mode: bucket, mountPath: /models, url: "s3://models"}
  serviceAccount: {name: trainer, awsRole: "arn:aws:iam::111122223333:role/trainer"}
  scheduling:
    nodeSelector: {pool: training}
    tolerations: [{key: pool, operator: Exists}]
    spot: true
  run: {timeout: 6h, retries: 3}
  prepare: [{name: fetch, command: [python, /app/fetch.py]}]
  outputs: [accuracy]
  tensorboard: {logDir: /data/logs}
  podTemplate:
    metadata: {labels: {tier: batch}}
    spec:
      containers: [{name: tensorflow, workingDir: /app}]
      initContainers: [{name: warm, image: "busybox:1.36"}]
