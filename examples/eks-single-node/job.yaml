# EKS with an EBS disk, which one node can mount, and an IAM role for S3.
apiVersion: tfgen.dev/v1
kind: TFJobGenerator
metadata: {name: ranker, namespace: ml}
spec:
  image: registry.example.com/ranker:3.1
  command: [python, /app/train.py]
  args: {checkpoints: /data/checkpoints, export: "s3://example-models/ranker"}
  resources: {cpu: 4, memory: 16Gi}
  platform: eks
  gpu: 1
  roles: {chief: 1, worker: 2, ps: 1}
  storage:
    data: {mode: single-node, mountPath: /data, size: 200Gi, storageClass: gp3}
  serviceAccount: {name: ranker, awsRole: "arn:aws:iam::111122223333:role/ranker"}
  run: {timeout: 8h, retries: 3}
