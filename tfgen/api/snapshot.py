"""`tfgen.cluster_snapshot`"""

from tfgen.api.jobs import connected
from tfgen.api.reporting import as_tfgen_errors
from tfgen.build import Manifests
from tfgen.cluster.snapshot import take_snapshot
from tfgen.workloads.objects import Notify, to_stderr


def cluster_snapshot(
    *, namespace: str | None = None, context: str | None = None, report: Notify = to_stderr
) -> Manifests:
    """The cluster's node shapes, quotas, classes, queues and runtimes, for `validate`.

    It covers all namespaces, unless one is named. `report` is told what may not be read.
    """
    with as_tfgen_errors():
        return Manifests(take_snapshot(connected(namespace, context, report), namespace), [])
