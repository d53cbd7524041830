"""Manifests inside Argo workflows and Katib experiments, and the rules for their steps."""
