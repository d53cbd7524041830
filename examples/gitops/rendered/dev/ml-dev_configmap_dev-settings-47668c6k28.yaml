# `tfgen generate` wrote ml-dev_configmap_dev-settings-47668c6k28.yaml and will replace it. Edit its source instead.
apiVersion: v1
data:
  LOG_LEVEL: debug
kind: ConfigMap
metadata:
  name: dev-settings-47668c6k28
  namespace: ml-dev
