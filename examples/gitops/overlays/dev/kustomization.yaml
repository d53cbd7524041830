apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: ml-dev
resources:
- ../../base
namePrefix: dev-
images:
- {name: registry.example.com/mnist, newTag: 1.5-rc1}
configMapGenerator:
- {name: settings, literals: [LOG_LEVEL=debug]}
transformers:
- overlay.yaml
