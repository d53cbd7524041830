"""Submits jobs and waits for them: the only code that talks to a cluster.

The KFP v2 component embeds these modules' source (see `embedding`). So they import nothing else of
tfgen, run on Python 3.10, and share one name space.
"""

from tfgen.cluster.results import JobResult, Outcome
from tfgen.cluster.run import launch, launch_object, stop
from tfgen.workloads.kinds import KINDS
from tfgen.workloads.naming import for_run, name_limit, run_name
from tfgen.workloads.objects import JobFailed, LaunchError

__all__ = [
    "KINDS",
    "JobFailed",
    "JobResult",
    "LaunchError",
    "Outcome",
    "for_run",
    "launch",
    "launch_object",
    "name_limit",
    "run_name",
    "stop",
]
