"""The test clusters. docs/testing.md says which one a test should use."""

from tests.support.cluster.client import ADMIN_TOKEN, Client, collection_path, eventually
from tests.support.cluster.control_plane import Cluster, free_port

__all__ = ["ADMIN_TOKEN", "Client", "Cluster", "collection_path", "eventually", "free_port"]
