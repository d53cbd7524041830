# The `spec` of a job file; `tfgen explain FIELD` describes each field.
# Helm reads numbers before tfgen does, so quote those that must stay as typed.
job:
  image: registry.example.com/mnist:1.4
  command: [python, /app/train.py]
  args: {learning-rate: "1e-3", epochs: "10"}
  resources: {cpu: 2, memory: 8Gi}
  roles: {worker: 2}
  storage:
    data: {mode: shared, mountPath: /data, size: 100Gi}
  # A changed job gets a new name, so `helm upgrade` trains again.
  run: {timeout: 6h, naming: hash}

# Mounted in every pod as /etc/training/settings.yaml.
settings:
  dropout: 0.2
