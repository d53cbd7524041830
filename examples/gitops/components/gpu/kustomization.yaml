# One GPU for each chief, master and worker.
#
# List this folder under `components:`, and build with tfgen-krm on PATH:
#   kustomize build --enable-alpha-plugins --enable-exec
# Without --enable-exec, Kustomize skips it and says nothing.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
transformers:
- overlay.yaml
