# `tfgen generate` wrote kustomization.yaml and will replace it. Edit its source instead.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- ml-dev_configmap_dev-settings-47668c6k28.yaml # generated
- ml-dev_persistentvolumeclaim_dev-mnist-data.yaml # generated
- ml-dev_tfjob_dev-mnist-62d29mtmfm.yaml # generated
