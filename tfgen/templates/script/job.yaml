# yaml-language-server: $schema=.tfgen.schema.json
apiVersion: tfgen.dev/v1
kind: TFJobGenerator
metadata: {name: hello-world}
spec:
  image: tensorflow/tensorflow:2.20.0
  code: {files: [train.py], entrypoint: "train:run"}
  args: {epochs: 5}
  outputs: [first_loss, loss]
  resources: {cpu: 1, memory: 2Gi}
  run: {timeout: 30m}
