# Download, unpack and convert a data set onto one claim, then train on GPUs.
# `tfgen pipeline` and `tfgen submit` run the steps in order, and so does Argo CD.
apiVersion: tfgen.dev/v1
kind: TFJobGenerator
metadata: {name: pets, namespace: ml}
spec:
  image: registry.example.com/object-detection:2.15-gpu
  parameters:
    workers: 2
    steps: 20000
    archive: https://datasets.example.com/pets.tar.gz
  storage:
    data: {mode: shared, mountPath: /data, size: 50Gi}
  prepare:
    - name: download
      command: [curl, --fail, --location, --output, /data/pets.tar.gz, --url, "${archive}"]
    - name: unpack
      command: [tar, --extract, --file, /data/pets.tar.gz, --directory, /data]
    - name: records
      command: [python, /app/create_records.py]
      args: {data-dir: /data, output-dir: /data/records}
      resources: {cpu: 2, memory: 4Gi}
  command: [python, /app/train.py]
  args: {records: /data/records, model-dir: /data/model, steps: "${steps}"}
  resources: {cpu: 4, memory: 16Gi}
  gpu: 1
  roles: {chief: 1, worker: "${workers}"}
  outputs: [mean-average-precision, model-path]
  run: {timeout: 12h, retries: 3}
