# yaml-language-server: $schema=.tfgen.schema.json
apiVersion: tfgen.dev/v1
kind: TFJobGenerator
metadata: {name: hello-pytorch}
spec:
  framework: pytorch
  image: pytorch/pytorch:2.5.1-cuda12.4-cudnn9-runtime
  code: {files: [train.py], entrypoint: "train:run"}
  args: {steps: 50}
  # Two pods, with one process for each GPU. Without `gpu`, each has one on its CPUs.
  roles: {worker: 2}
  gpu: 1
  outputs: [world_size, loss]
  resources: {cpu: 1, memory: 2Gi}
  run: {timeout: 30m}
