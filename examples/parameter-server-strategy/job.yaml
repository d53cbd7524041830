# The chief runs the script. It hands steps to the workers, and the variables live on the PS.
apiVersion: tfgen.dev/v1
kind: TFJobGenerator
metadata: {name: parameter-server-strategy}
spec:
  image: tensorflow/tensorflow:2.20.0
  code: {files: [train.py], entrypoint: "train:run"}
  roles: {chief: 1, worker: 2, ps: 1}
  outputs: [first_loss, loss, device]
  resources: {cpu: 1, memory: 2Gi}
  run: {timeout: 30m}
