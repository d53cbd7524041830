"""Applies overlays to manifests that already exist."""
