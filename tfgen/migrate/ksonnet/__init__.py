"""A ksonnet app to current manifests, without `ks`."""

from tfgen.migrate.ksonnet.app import is_app
from tfgen.migrate.ksonnet.manifests import migrate_app

__all__ = ["is_app", "migrate_app"]
