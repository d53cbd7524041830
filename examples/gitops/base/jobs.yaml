# yaml-language-server: $schema=../.tfgen.schema.json
apiVersion: tfgen.dev/v1
kind: TFJobGenerator
metadata:
  name: jobs
  annotations:
    config.kubernetes.io/function: "exec: {path: tfgen-krm}"
from: [jobs/*.yaml]
