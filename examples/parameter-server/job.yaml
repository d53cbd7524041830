# A chief, four GPU workers and two parameter servers, on one shared disk.
apiVersion: tfgen.dev/v1
kind: TFJobGenerator
metadata: {name: mnist, namespace: ml}
spec:
  image: registry.example.com/mnist:1.4
  command: [python, /app/train.py]
  args: {learning-rate: 1e-3, epochs: 10}
  env: {LOG_LEVEL: info, HUB_TOKEN: {secret: hub, key: token}}
  resources: {cpu: 4, memory: 16Gi}
  gpu: 1
  roles:
    chief: 1
    worker: 4
    ps: {replicas: 2, resources: {cpu: 2, memory: 8Gi}}
  storage:
    data: {mode: shared, mountPath: /data, size: 100Gi, storageClass: efs-sc}
  serviceAccount: {name: trainer, awsRole: "arn:aws:iam::111122223333:role/trainer"}
  run: {timeout: 6h, retries: 3}
