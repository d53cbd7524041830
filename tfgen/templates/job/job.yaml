# yaml-language-server: $schema=.tfgen.schema.json
#
# Train with:  tfgen generate job.yaml | kubectl apply -f -
# Any field:   tfgen explain storage.mode
apiVersion: tfgen.dev/v1
kind: TFJobGenerator
metadata:
  name: my-job
spec:
  # Replace these two with your own image and program.
  image: tensorflow/tensorflow:2.19.0
  command: [python, -c, "import tensorflow as tf; print(tf.reduce_sum([1, 2, 3]))"]

  # Each becomes --key=value, exactly as typed.
  # args: {learning-rate: 1e-3, epochs: 10}

  # env:
  #   LOG_LEVEL: info
  #   HUB_TOKEN: {secret: hub, key: token}

  resources: {cpu: 1, memory: 2Gi}

  # GPUs in each chief and worker pod.
  # gpu: 1

  # Also chief, ps and evaluator. Each takes a count, or {replicas: 2, resources: ...}.
  roles:
    worker: 1

  # Use `mode: single-node` for block disks such as EBS, GCE PD and Azure Disk.
  # storage:
  #   data: {mode: shared, mountPath: /data, size: 100Gi}

  run:
    timeout: 1h
    # retries: 3
