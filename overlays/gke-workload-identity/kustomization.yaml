# A ServiceAccount that acts as a Google service account on GKE.
#
# List this folder under `components:`, and build with tfgen-krm on PATH:
#   kustomize build --enable-alpha-plugins --enable-exec
# Without --enable-exec, Kustomize skips it and says nothing.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
transformers:
- overlay.yaml
