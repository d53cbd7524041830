# `tfgen generate` wrote ml-prod_configmap_settings-hf678c7m2b.yaml and will replace it. Edit its source instead.
apiVersion: v1
data:
  LOG_LEVEL: info
kind: ConfigMap
metadata:
  name: settings-hf678c7m2b
  namespace: ml-prod
