# yaml-language-server: $schema=.tfgen.schema.json
apiVersion: tfgen.dev/v1
kind: TFJobGenerator
metadata: {name: hello-world}
spec:
  image: tensorflow/tensorflow:2.20.0
  code:
    files: [train.py]
    entrypoint: "train:run"
    # Keras 3 cannot fit a model on several workers. This is Keras 2, for the image's TensorFlow.
    requirements: [tf_keras~=2.20.0]
  env: {TF_USE_LEGACY_KERAS: 1}
  roles: {worker: 1}
  args: {epochs: 5}
  outputs: [first_loss, loss]
  resources: {cpu: 1, memory: 2Gi}
  run: {timeout: 30m}
