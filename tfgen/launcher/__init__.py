"""Submits jobs and waits for them: the only code that talks to a cluster.

The KFP v2 component embeds these modules' source (see `embedding`). So they import nothing else of
tfgen, run on Python 3.10, and share one name space.
"""

from tfgen.launcher.basics import JobFailed, LaunchError
from tfgen.launcher.kinds import KINDS
from tfgen.launcher.naming import for_run, name_limit, run_name
from tfgen.launcher.results import JobResult, Outcome
from tfgen.launcher.run import launch, launch_object, stop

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
