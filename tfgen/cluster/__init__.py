"""Submits jobs and waits for them: the only code that talks to a cluster.

The KFP v2 component embeds the source of `launcher` and all that it imports (see `embedding`). So
those modules import only `workloads` of tfgen, run on Python 3.10, and share one name space.
"""

from tfgen.cluster.launcher import launch, launch_object, stop
from tfgen.workloads.kinds import KINDS
from tfgen.workloads.naming import for_run, name_limit, run_name
from tfgen.workloads.objects import JobFailed, LaunchError
from tfgen.workloads.results import JobResult, Outcome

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
