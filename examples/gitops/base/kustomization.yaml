# Build with: kustomize build --enable-alpha-plugins --enable-exec
# Without --enable-exec, Kustomize skips the generator and says nothing.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
generators:
- jobs.yaml
components:
- ../components/references
