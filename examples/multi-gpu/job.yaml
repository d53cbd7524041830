# Two GKE nodes with four GPUs each, reading from a bucket through Workload Identity.
apiVersion: tfgen.dev/v1
kind: TFJobGenerator
metadata: {name: resnet, namespace: ml}
spec:
  image: registry.example.com/resnet:2.0-gpu
  command: [python, /app/train.py]
  args: {data-dir: /data, batch-size: 256}
  resources: {cpu: 32, memory: 128Gi}
  platform: gke
  gpu: {count: 4, type: nvidia-l4, shm: 16Gi}
  roles: {worker: 2}
  storage:
    data: {mode: bucket, url: "gs://example-datasets/imagenet", mountPath: /data, readOnly: true}
  serviceAccount: {gcpServiceAccount: trainer@my-project.iam.gserviceaccount.com}
  run: {timeout: 1d, retries: 10}
