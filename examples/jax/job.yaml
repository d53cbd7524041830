# yaml-language-server: $schema=.tfgen.schema.json
apiVersion: tfgen.dev/v1
kind: TFJobGenerator
metadata: {name: hello-jax}
spec:
  framework: jax
  # For GPUs or a TPU, use an image that has JAX for them, and add `gpu` or `tpu`.
  image: python:3.12-slim
  code: {files: [train.py], entrypoint: "train:run", requirements: [jax==0.10.2]}
  args: {steps: 50}
  roles: {worker: 2}
  outputs: [world_size, loss]
  resources: {cpu: 1, memory: 2Gi}
  run: {timeout: 30m}
