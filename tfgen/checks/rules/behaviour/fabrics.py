"""The fast networks between nodes, which NCCL and MPI use only if the pod is given the device."""

import re
from typing import NamedTuple

from tfgen.checks.engine import Faults, rule
from tfgen.checks.views import Job, Role
from tfgen.phrases import quoted


class _Fabric(NamedTuple):
    # Patterns for a `NAME=value` that chooses it, and for the names of its resources.
    setting: str
    resource: str
    usual_resource: str


_FABRICS = (
    _Fabric(r"FI_PROVIDER=.?efa|FI_EFA_USE_DEVICE_RDMA=.?1", "efa", "vpc.amazonaws.com/efa"),
    _Fabric(r"NCCL_NET=.?IB|NCCL_IB_HCA=.?\w+", r"rdma|roce|mlnx|hca|hostdev|\bib|_ib", "rdma/ib"),
)


@rule(
    "fabric-not-requested",
    "warning",
    on="Job",
    mentions=("FI_", "NCCL_"),
    reason="A pod sees an EFA or InfiniBand adapter only if it asks for the device. Without it "
    "NCCL fails, or falls back to slow TCP.",
    fix="Add the device to `resources.limits`.",
)
def fabric_not_requested(job: Job) -> Faults:
    trainers = [role.trainer for role in job.active_roles if role.trainer is not None]
    for trainer in trainers if job.is_distributed else ():
        if not re.search("FI_|NCCL_", str(trainer.raw)):
            continue
        settings = [(word, word.raw) for word in trainer.words]
        settings += [(v["value"], f"{v['name'].raw}={v['value'].raw}") for v in trainer["env"]]
        for fabric in _FABRICS:
            for field, text in settings:
                match = re.search(fabric.setting, str(text))
                if match and not any(_may_have(role, fabric) for role in job.roles):
                    yield field.fault(
                        f"{quoted(match[0])} needs a network device that no pod asks for",
                        f"Add it to `resources.limits`, as in `{fabric.usual_resource}: 1`.",
                    )
                    break


def _may_have(role: Role, fabric: _Fabric) -> bool:
    pod = role.pod
    is_attached = any("network" in each.key for each in pod.metadata["annotations"])
    return bool(is_attached or pod["resourceClaims"]) or any(
        container["securityContext"]["privileged"]
        or any(re.search(fabric.resource, name) for name in container.amounts)
        for container in pod.containers
    )
