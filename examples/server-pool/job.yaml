# Plain TensorFlow servers to use from a notebook in the cluster; see client.py.
# They run any code that reaches their port, so keep them behind a NetworkPolicy.
apiVersion: tfgen.dev/v1
kind: TFJobGenerator
metadata: {name: pool, namespace: ml}
spec:
  image: tensorflow/tensorflow:2.20.0
  code: {files: [serve.py], entrypoint: "serve:run"}
  roles: {worker: 2}
  resources: {cpu: 1, memory: 2Gi}
  run: {timeout: 8h}
