"""Reads the manifests inside a host: an Argo workflow, a Katib experiment or a ConfigMap."""
