# Two workers train one model in step, with MultiWorkerMirroredStrategy.
apiVersion: tfgen.dev/v1
kind: TFJobGenerator
metadata: {name: mirrored}
spec:
  image: tensorflow/tensorflow:2.20.0
  code: {files: [train.py], entrypoint: "train:run"}
  roles: {worker: 2}
  outputs: [first_loss, loss, replicas]
  resources: {cpu: 1, memory: 2Gi}
  run: {timeout: 30m}
