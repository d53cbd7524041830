"""The variables that each controller gives to the containers of its jobs."""

import re

from tfgen.checks.commands import command_line, word_with
from tfgen.checks.engine import Faults, rule
from tfgen.checks.kinds.trainjob import TrainJobSet
from tfgen.checks.views import Container, Role
from tfgen.phrases import quoted

_RANKS = ("MASTER_ADDR", "MASTER_PORT", "WORLD_SIZE", "RANK")
_TORCHRUN_SIZE = ("PET_NNODES", "PET_NPROC_PER_NODE")
_TORCHRUN_PLACE = ("PET_MASTER_ADDR", "PET_MASTER_PORT", "PET_NODE_RANK")
_ELASTIC = ("PET_RDZV_ENDPOINT", "PET_RDZV_BACKEND")
_BY_KIND = {
    "PyTorchJob": _TORCHRUN_SIZE,
    "JAXJob": ("COORDINATOR_ADDRESS", "COORDINATOR_PORT", "NUM_PROCESSES", "PROCESS_ID"),
    "XGBoostJob": (*_RANKS, "WORKER_PORT", "WORKER_ADDRS"),
    "PaddleJob": ("PADDLE_JOB_ID", "PADDLE_NNODES", "PADDLE_MASTER"),
}
_OPEN_MPI = ("orte_default_hostfile", "orte_keep_fqdn_hostnames", "orte_set_default_slots")
# By the ML policy of a TrainJob's runtime.
BY_FRAMEWORK: dict[str | None, tuple[str, ...]] = {
    "torch": (*_TORCHRUN_SIZE, *_TORCHRUN_PLACE),
    "jax": ("JAX_NUM_PROCESSES", "JAX_PROCESS_ID", "JAX_COORDINATOR_ADDRESS"),
    "xgboost": ("DMLC_TRACKER_URI", "DMLC_TRACKER_PORT", "DMLC_TASK_ID", "DMLC_NUM_WORKER"),
    "mpi": tuple(f"OMPI_MCA_{name}" for name in (*_OPEN_MPI, "plm_rsh_args")),
}
# What users expect some controller to set.
_EXPECTED = {
    *("TF_CONFIG", "NODE_RANK", *_ELASTIC),
    *(name for names in (*_BY_KIND.values(), *BY_FRAMEWORK.values()) for name in names),
}
_ROLES = tuple(f"{kind}.role" for kind in _BY_KIND)


def _given(role: Role) -> tuple[str, ...]:
    job = role.job
    if isinstance(job, TrainJobSet):
        return BY_FRAMEWORK.get(job.runtime.framework, ())
    names = _BY_KIND.get(job.kind, ())
    if job.kind == "PyTorchJob" and job.role("Master") is not None:
        names += _RANKS + _TORCHRUN_PLACE
    if job.kind == "PyTorchJob" and job["spec"]["elasticPolicy"].is_set:
        names += _ELASTIC
    return names


@rule(
    "variable-replaced",
    "warning",
    on=_ROLES,
    reason="The operator appends its own variables to every container, and the last value wins.",
    fix="Remove the variable.",
)
def variable_replaced(role: Role) -> Faults:
    for container in role.pod.containers:
        for name in (variable["name"] for variable in container["env"]):
            if name.value in _given(role):
                yield name.fault(f"the operator replaces this {quoted(name.value)}")


@rule(
    "variable-not-set",
    "warning",
    on=(*_ROLES, "JobSet.role"),
    reason="Each kind sets its own variables, and a JobSet sets none. The operator's come after "
    "the container's, so only `command` and `args` can refer to them.",
    fix="Use a variable that this kind of job sets, or set it under `env`.",
)
def variable_not_set(role: Role) -> Faults:
    container, job = role.trainer, role.job
    if container is None or container["envFrom"]:
        return
    given, line = _given(role), command_line(container)
    for name in dict.fromkeys(re.findall(r"\$[({]?(\w+)\b(?!:?[-=])", line)):
        if name in _EXPECTED and name not in given and not _sets(container, name):
            message = f"this {job.kind} does not set {quoted(name)}"
            yield word_with(container, name).fault(message)
    for value in (variable["value"] for variable in container["env"]):
        for name in re.findall(r"\$\((\w+)\)", value.text):
            if name in given and container.variable(name) is None:
                message = f"{quoted(name)} is set after the variable that reads it"
                yield value.fault(message, "Refer to it in `command` or `args` instead.")


def _sets(container: Container, name: str) -> bool:
    is_in_script = re.search(rf"\b{name}=|\bsource |(^|\s)\. ", command_line(container))
    return bool(is_in_script) or container.variable(name) is not None


@rule(
    "address-without-port",
    "warning",
    on="JAXJob.role",
    reason="A JAXJob's COORDINATOR_ADDRESS is only a host name, and JAX needs `host:port`.",
    fix="Write `$(COORDINATOR_ADDRESS):$(COORDINATOR_PORT)`.",
)
def address_without_port(role: Role) -> Faults:
    line = "" if role.trainer is None else command_line(role.trainer)
    is_bare = re.search(r"\$[({]?COORDINATOR_ADDRESS[)}]?([\s\"']|$)", line)
    if role.trainer is not None and is_bare and "port" not in line.lower().replace("export", ""):
        word = word_with(role.trainer, "COORDINATOR_ADDRESS")
        yield word.fault("COORDINATOR_ADDRESS has no port")
