"""What `submit` does before the launcher: a dry run on the server, and `--replace`."""

from tfgen.cluster.client import Cluster
from tfgen.cluster.creating import existing
from tfgen.cluster.deleting import clear_for
from tfgen.cluster.preflight import check_on_server
from tfgen.workloads.kinds import is_job
from tfgen.workloads.objects import Object, title
from tfgen.workloads.steps import is_after_step


def prepare_cluster(
    cluster: Cluster, objects: list[Object], *, dry_run: bool, replace: bool
) -> None:
    """Nothing is deleted for a replacement that the server would refuse."""
    check_on_server(cluster, objects, replace)
    if dry_run:
        for job in filter(is_job, objects):
            if not (replace or is_after_step(job)) and existing(cluster, job):
                cluster.report(f"{title(job)}: exists already")
        cluster.report("the dry run has passed, and nothing was changed")
    elif replace:
        clear_for(cluster, objects)
