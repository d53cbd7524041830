"""What applying one set of manifests over another would do."""
