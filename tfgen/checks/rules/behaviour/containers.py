"""Containers that will not start, or will not last."""

import re
from functools import lru_cache

from tfgen.checks.amounts import amount_of
from tfgen.checks.engine import Faults, rule
from tfgen.checks.fields import Field
from tfgen.checks.views import Container, Role
from tfgen.phrases import quoted

_PATH_PART = r"[a-z0-9]+(?:(?:[._]|__|-+)[a-z0-9]+)*"
_IMAGE = re.compile(
    rf"(?:[A-Za-z0-9.-]+(?::[0-9]+)?/|\[[0-9a-fA-F:]+\](?::[0-9]+)?/)?{_PATH_PART}(?:/{_PATH_PART})*"
    r"(?::\w[\w.-]{0,127})?(?:@[\w+.-]+:[0-9a-fA-F]{32,})?"
)
# What a template prints for a value that was not given, and what a manual leaves to its reader.
_UNFILLED_PART = re.compile(
    r"(?i)(^|[/:])(null|none|nil|undefined|todo|change-?me|your[-_][\w-]+)($|[/:])"
)
_LEAST_MEMORY = 2**20
_FIRST_RELEASE_WITH_RESTART_RULES = 35


def _is_placeholder(image: str) -> bool:
    """Such as `${IMAGE}`, `gcr.io/<project>/train`, `gcr.io/PROJECT/train` or `ko://train`."""
    return bool(
        re.search(r"[$<{%]|(?i:placeholder)|^(?!http)\w+://|(^|/)[A-Z_][A-Z0-9_-]*($|[/:])", image)
    )


@lru_cache(maxsize=64)
def _is_unfilled(image: str) -> bool:
    is_malformed = not _IMAGE.fullmatch(image)
    return bool(_UNFILLED_PART.search(image)) or (is_malformed and _is_placeholder(image))


@rule(
    "invalid-image",
    "error",
    on="Container",
    reason="A node cannot pull an image whose name is malformed, and the pod waits for ever.",
    fix="Write `registry/name:tag`, with the name in lower case.",
)
def invalid_image(container: Container) -> Faults:
    image = container["image"]
    if image and not _IMAGE.fullmatch(image.text) and not _is_placeholder(image.text):
        yield image.fault(f"{quoted(image.text)} is not an image reference")


@rule(
    "image-placeholder",
    "warning",
    on="Container",
    reason="No node can pull this image, unless a later tool, such as Kustomize or envsubst, "
    "replaces its name.",
    fix="Write the image's real name, or see that it is replaced before the job is applied.",
)
def image_placeholder(container: Container) -> Faults:
    image = container["image"]
    if _is_unfilled(image.text):
        yield image.fault(f"the image {quoted(image.text)} is still to be filled in")


@rule(
    "container-restart-policy",
    "error",
    on="Container",
    needs=("restartPolicy",),
    reason="Before Kubernetes 1.35, only an init container has a restart policy of its own, and "
    "only `Always`, which makes it a sidecar. Any other is refused or dropped.",
    fix="Set `restartPolicy` on the role instead.",
)
def container_restart_policy(container: Container) -> Faults:
    policy = container["restartPolicy"]
    if not policy.is_set or (container.is_init and policy.value == "Always"):
        return
    # One release earlier there is a feature gate, and whoever writes rules has turned it on.
    first = _FIRST_RELEASE_WITH_RESTART_RULES - container["restartPolicyRules"].is_set
    is_recent = container.pod.manifest.neighbours.minor_release >= first
    if not (is_recent and policy.value in ("Always", "OnFailure", "Never")):
        yield policy.fault(f"this container cannot have the `restartPolicy` {quoted(policy.value)}")


@rule(
    "no-resources",
    "warning",
    on="Job.role",
    reason="A pod that asks for no CPU or memory is put on any node, and is the first to be "
    "evicted.",
    fix="Set `resources` with the `cpu` and `memory` that training needs. A TrainJob has "
    "`trainer.resourcesPerNode`.",
)
def no_resources(role: Role) -> Faults:
    trainer = role.trainer
    if trainer is None or not role.is_active or role.pod["resources"]:
        return
    has_defaults = role.job.neighbours.of_kind("LimitRange")
    # A name without a domain is CPU, memory, or a slip that another rule reports.
    if not has_defaults and all("/" in name for name in trainer.amounts):
        yield trainer["resources"].fault("the trainer's `resources` ask for no CPU or memory")


@rule(
    "tiny-memory",
    "warning",
    on="ResourceRequirements",
    reason="Memory with no unit is in bytes, and `m` means thousandths of a byte.",
    fix="Use the unit `Mi` or `Gi`.",
)
def tiny_memory(resources: Field) -> Faults:
    for memory in resources["limits"]["memory"], resources["requests"]["memory"]:
        if memory and 0 < amount_of(memory) < _LEAST_MEMORY:
            yield memory.fault(f"{quoted(memory.value)} is less than a megabyte of memory")
            return
