# `tfgen generate` wrote kustomization.yaml and will replace it. Edit its source instead.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- ml-prod_configmap_settings-hf678c7m2b.yaml # generated
- ml-prod_persistentvolumeclaim_mnist-data.yaml # generated
- ml-prod_tfjob_mnist-fhgg57c84g.yaml # generated
