"""The fast networks between nodes, which NCCL and MPI use only if the pod is given the device."""

import re

from tfgen.checks.engine import Faults, rule
from tfgen.checks.rules.kinds.shared import words_of
from tfgen.checks.views import Job, Role
from tfgen.phrases import quoted

_EFA = "vpc.amazonaws.com/efa"
_CHOOSES_EFA = re.compile(r"FI_PROVIDER=.?efa")


@rule(
    "efa-not-requested",
    "warning",
    on="Job",
    reason="A pod sees AWS's Elastic Fabric Adapter only if it asks for the device. Without it "
    "NCCL fails, or falls back to slow TCP.",
    fix=f"Add `{_EFA}` to `resources.limits`.",
)
def efa_not_requested(job: Job) -> Faults:
    if not job.is_distributed or any(map(_may_have_efa, job.roles)):
        return
    for trainer in (role.trainer for role in job.active_roles if role.trainer is not None):
        variable = trainer.variable("FI_PROVIDER")
        settings = [each for each in words_of(trainer) if _CHOOSES_EFA.search(each.text)]
        settings += [variable["value"]] if variable and variable["value"].text == "efa" else []
        for setting in settings[:1]:
            yield setting.fault(f"FI_PROVIDER is `efa`, and no pod asks for {quoted(_EFA)}")


def _may_have_efa(role: Role) -> bool:
    return bool(role.pod["resourceClaims"]) or any(
        _EFA in container.amounts or container["securityContext"]["privileged"]
        for container in role.pod.containers
    )
