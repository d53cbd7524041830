# Two workers that resume from their last epoch after a crash.
apiVersion: tfgen.dev/v1
kind: TFJobGenerator
metadata: {name: checkpoints}
spec:
  image: tensorflow/tensorflow:2.20.0
  code: {files: [train.py], entrypoint: "train:run", requirements: [tf_keras~=2.20.0]}
  env: {TF_USE_LEGACY_KERAS: 1}
  roles: {worker: 2}
  resources: {cpu: 1, memory: 2Gi}
  args: {epochs: 2, checkpoints: "/checkpoints/${sweep.id}"}
  storage:
    checkpoints: {mode: shared, mountPath: /checkpoints, size: 10Gi}
  run: {retries: 4}
