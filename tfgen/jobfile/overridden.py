"""Settings that another setting leaves without effect."""

from collections.abc import Iterator

from tfgen.documents import Object, dig
from tfgen.findings import Finding
from tfgen.jobfile.layers import Stack
from tfgen.jobfile.rules import OVERRIDDEN_SETTING
from tfgen.jobfile.scope import Scope
from tfgen.jobfile.setting import parse_path
from tfgen.jobfile.sweep import swept_name
from tfgen.phrases import quoted

_TRAINING_ROLES = ("chief", "master", "worker")


def overridden_faults(job: Scope, stack: Stack, swept: Object) -> Iterator[Finding]:
    """For a valid job, and the values that a sweep gave it."""
    roles = job.roles()
    for role in roles:
        yield from _gpu_faults(role)
        scheduler = dig(role.get("scheduling"), "schedulerName")
        if dig(job.spec, "scheduling", "volcano") and scheduler not in (None, "volcano"):
            message = f"`scheduling.volcano` replaces the scheduler {quoted(scheduler)}"
            yield OVERRIDDEN_SETTING.at(role.at("scheduling", "schedulerName"), message)
    had_sweep = any(dig(layer.data, "spec", "sweep") for layer in stack.layers)
    if swept:
        yield from _sweep_faults(roles, stack, swept)
    elif job.spec.get("trials") and not had_sweep:
        message = "`trials` has no effect without a `sweep`"
        yield OVERRIDDEN_SETTING.at(job.at("trials", key=True), message, "Add one, or remove it.")


def _gpu_faults(role: Scope) -> Iterator[Finding]:
    gpu = role.get("gpu") if role.role in _TRAINING_ROLES or "gpu" in role.own else None
    if not gpu or "count" not in gpu:
        return
    path = "resources", "limits", gpu.get("resource", "nvidia.com/gpu")
    limit = dig(role.get("resources"), *path[1:])
    if limit is not None and str(limit) != str(gpu["count"]):
        message = f"`gpu` replaces this limit of {limit} by {gpu['count']}"
        yield OVERRIDDEN_SETTING.at(role.at(*path), message, f"Write `gpu: {limit}` instead.")


def _sweep_faults(roles: list[Scope], stack: Stack, swept: Object) -> Iterator[Finding]:
    # The sweep's own values are the last layers.
    layers = stack.layers[: -len(swept)]
    for number, layer in enumerate(layers):
        sweep = dig(layer.data, "spec", "sweep")
        for key in sweep if isinstance(sweep, dict) else ():
            path = parse_path(key)
            if swept_name(path) not in swept:
                continue
            for later in layers[number + 1 :]:
                if dig(later.data, *path) is not None:
                    message = f"the sweep of {quoted(key)} replaces this value"
                    fix = f"Narrow the sweep instead, as in `--set 'sweep={{{key}: [VALUE]}}'`."
                    yield OVERRIDDEN_SETTING.at(later.locate(path), message, fix)
            if all(isinstance(dig(role.own, *path[1:]), str | int | list) for role in roles):
                message = f"every role has its own {quoted(key)}, so the sweep changes nothing"
                place = layer.locate(("spec", "sweep", key), key=True)
                yield OVERRIDDEN_SETTING.at(place, message, f"Sweep `roles.{roles[0].role}.{key}`.")
