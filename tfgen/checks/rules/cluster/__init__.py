"""Jobs against nodes, quotas, classes and queues. Loaded only when there are such objects."""

from tfgen.checks.rules.cluster import limit_ranges, names, nodes, quotas

__all__ = ["limit_ranges", "names", "nodes", "quotas"]
