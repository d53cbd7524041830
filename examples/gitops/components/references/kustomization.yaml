# Prefixes, suffixes and hashes reach every name that a job's pods refer to.
#
# List this folder under `components:` once, in the base. It needs no plugin and no flag.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
configurations:
- name-references.yaml
