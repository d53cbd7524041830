apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: ml-prod
resources:
- ../../base
components:
- ../../components/gpu
configMapGenerator:
- {name: settings, literals: [LOG_LEVEL=info]}
transformers:
- overlay.yaml
