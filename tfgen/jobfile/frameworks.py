"""The kind of job that each framework gives, and the roles and fields that it lacks."""

from collections.abc import Iterator

from tfgen.documents import Object, dig
from tfgen.findings import FieldPath, Finding
from tfgen.jobfile.rules import CONFLICTING_SETTINGS
from tfgen.jobfile.scope import Scope
from tfgen.phrases import listed, quoted
from tfgen.workloads.kinds import KINDS

# The trainer's container is named after the framework.
FRAMEWORK_KINDS = {"tensorflow": "TFJob", "pytorch": "PyTorchJob", "jax": "JAXJob"}
# Marks a PyTorchJob whose Master tfgen made of one of the workers.
MASTER_IS_WORKER = "tfgen.dev/master-is-worker"

_ROLE_REASONS = {
    "chief": "the process of rank 0 does a chief's work",
    "master": "worker 0 coordinates the others",
    "ps": "every process holds its own part of the model",
    "evaluator": "every pod joins the training; evaluate in an `after` step",
    "launcher": "only an MPIJob has one",
}
# Fields that one framework has, and why the others lack them.
_OWN_FIELDS: dict[FieldPath, tuple[str, str]] = {
    ("run", "successPolicy"): ("tensorflow", "its processes all end together"),
    ("run", "dynamicWorkers"): ("tensorflow", "its number of processes is fixed at the start"),
    ("run", "processes"): ("pytorch", "it runs one process in each pod"),
    ("tpu", "name"): ("tensorflow", "it runs on the TPU's own hosts: give `type` and `topology`"),
}


def framework_of(spec: Object) -> str:
    return str(spec.get("framework") or "tensorflow")


def framework_faults(job: Scope) -> Iterator[Finding]:
    """For a job file whose fields passed the schema."""
    framework = framework_of(job.spec)
    layout = KINDS[FRAMEWORK_KINDS[framework]].replicas
    known = [role.lower() for role in layout.roles] if layout else []
    for role in job.roles():
        if role.role not in known:
            message = (
                f"{framework} has no role {quoted(role.role)}: {_ROLE_REASONS[str(role.role)]}"
            )
            place = job.at("roles", str(role.role), key=True)
            yield CONFLICTING_SETTINGS.at(place, message, f"Use {listed(known)}.")
    for scope in (job, *job.roles()):
        for path, (owner, reason) in _OWN_FIELDS.items():
            if owner != framework and dig(scope.own, *path) is not None:
                message = f"{framework} has no `{'.'.join(map(str, path))}`: {reason}"
                yield CONFLICTING_SETTINGS.at(scope.at(*path, key=True), message, "Remove it.")
    if framework == "pytorch":
        yield from _pytorch_faults(job)


def _pytorch_faults(job: Scope) -> Iterator[Finding]:
    if (masters := dig(job.spec, "roles", "master", "replicas") or 1) > 1:
        message = f"a PyTorch job has one master, not {masters}"
        fix = "Write `roles: {worker: N}` for N pods; tfgen makes one of them the Master."
        yield CONFLICTING_SETTINGS.at(job.at("roles", "master"), message, fix)
    started = [role for role in job.roles() if not role.get("command")]
    if dig(job.spec, "code", "entrypoint") and any(role.get("tpu") for role in started):
        message = "`code.entrypoint` starts PyTorch on GPUs or CPUs, and would leave the TPU idle"
        fix = "Give a `command` that starts torch_xla."
        yield CONFLICTING_SETTINGS.at(job.at("code", "entrypoint"), message, fix)
