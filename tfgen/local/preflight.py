"""Before anything starts: what cannot run on this machine, and what will differ from a cluster."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from tfgen.checks.schema.formats import parse_quantity
from tfgen.documents import leaves
from tfgen.local.containers import path_pattern, referenced_value, requirements_of
from tfgen.local.controllers import (
    CONTROLLER_VARIABLES,
    PodPlan,
    deciding_pods,
    planned_pods,
    replica_counts,
)
from tfgen.local.machine import Machine, mount_path, mounted_volumes
from tfgen.phrases import listed, quoted
from tfgen.workloads.kinds import is_job
from tfgen.workloads.objects import LaunchError, Object, dig, title

_GIB = 2**30
# Fields of a job's spec that a local run does not imitate, with what to do about each.
_UNSUPPORTED = {
    "enableDynamicWorker": "Add `--set run.dynamicWorkers=false`.",
    "elasticPolicy": "Remove it for the local run.",
    "completions": "Run it on a cluster, with `tfgen submit`.",
    "parallelism": "Run it on a cluster, with `tfgen submit`.",
}


def requested_memory(pods: Sequence[PodPlan]) -> float:
    parts = ("requests", "limits")
    amounts = ([dig(pod.main, "resources", part, "memory") for part in parts] for pod in pods)
    return float(sum(parse_quantity(request or limit) or 0 for request, limit in amounts))


def require_runnable(objects: Sequence[Object], machine: Machine) -> None:
    """Raises LaunchError with every obstacle."""
    jobs = list(filter(is_job, objects))
    # The jobs of a sweep mostly have the same ones, so each fix is shown for the first only.
    by_fix: dict[str, str] = {}
    for job in jobs:
        for problem, fix in _job_obstacles(job, machine):
            by_fix.setdefault(fix, problem)
    texts = [text for _, text in leaves(jobs) if isinstance(text, str)]
    for path, folder in machine.mounts.items():
        if not re.search(path_pattern([path]), "\n".join(texts)):
            by_fix[f"Correct or remove `--mount {path}=...`."] = f"the job has no path `{path}`"
        elif not (folder.exists() or folder.parent.is_dir()):
            by_fix[f"Correct `--mount {path}=...`."] = f"there is no folder {folder.parent}"
    if by_fix:
        raise LaunchError("\n".join(f"{problem}\n  fix: {fix}" for fix, problem in by_fix.items()))


def _job_obstacles(job: Object, machine: Machine) -> Iterator[tuple[str, str]]:
    if job["kind"] not in CONTROLLER_VARIABLES:
        kinds = listed(CONTROLLER_VARIABLES)
        yield f"{title(job)} cannot run as local processes", f"Give a job file, or a {kinds}."
        return
    for field, fix in _UNSUPPORTED.items():
        if (value := job["spec"].get(field)) is True or value not in (None, 0, 1):
            yield f"{title(job)} has `{field}`, which a local run does not imitate", fix
    counts = replica_counts(job)
    largest = max(counts, key=counts.__getitem__, default="").lower()
    fewer = f"`--set roles.{largest}=2`"
    if (total := sum(counts.values())) > machine.most_pods:
        problem = f"{title(job)} has {total:,} pods, and this machine can run {machine.most_pods}"
        yield problem, f"Shrink it with {fewer}."
        return
    pods = planned_pods(job)
    if (memory := requested_memory(pods)) > machine.memory:
        problem = (
            f"{title(job)} asks for {memory / _GIB:,.1f} GiB of memory, and this machine has "
            f"{machine.memory / _GIB:,.1f} GiB"
        )
        or_fewer = f"{fewer} or " if max(counts.values(), default=0) > 2 else ""
        yield problem, f"Shrink it with {or_fewer}`--set {_memory_field(pods)}=1Gi`."
    if not deciding_pods(job, pods):
        yield f"{title(job)} has no pod whose success would end it", "Add a worker."
    yield from _pod_obstacles(job, pods, machine)


def _memory_field(pods: Sequence[PodPlan]) -> str:
    """Where roles differ, one has its own `resources`, which the job's do not override."""
    by_role = {pod.role: requested_memory([pod]) for pod in pods}
    if len(set(by_role.values())) == 1:
        return "resources.memory"
    return f"roles.{max(by_role, key=by_role.__getitem__)}.resources.memory"


def _pod_obstacles(
    job: Object, pods: Sequence[PodPlan], machine: Machine
) -> Iterator[tuple[str, str]]:
    for pod in pods:
        if dig(pod.main, "resources", "limits", "google.com/tpu"):
            yield f"{title(job)} needs a TPU slice", "Add `--set tpu=null`."
        for container in pod.containers:
            if not container.get("command"):
                yield (
                    f"the container `{container['name']}` of {title(job)} runs its image's own "
                    "command, and a local run has no image",
                    "Give it one, as in `--set 'command=[python, train.py]'`.",
                )
            yield from _missing_variables(container, pod, machine)
            yield from _missing_files(container, pod, machine)
            yield from _missing_scripts(container, pod, machine)


def _missing_variables(
    container: Object, pod: PodPlan, machine: Machine
) -> Iterator[tuple[str, str]]:
    for variable in container.get("env") or []:
        name, source = variable["name"], variable.get("valueFrom") or {}
        for field, kind in (("secretKeyRef", "Secret"), ("configMapKeyRef", "ConfigMap")):
            is_needed = source.get(field) and not source[field].get("optional")
            if is_needed and referenced_value(name, source, container, pod, machine) is None:
                yield (
                    f"`{name}` comes from the {kind} `{source[field]['name']}`, and is not set",
                    f"Set it first: `export {name}=...`.",
                )


def _missing_files(container: Object, pod: PodPlan, machine: Machine) -> Iterator[tuple[str, str]]:
    for mount, volume in mounted_volumes(container, pod.spec):
        source, path = volume.get("secret") or volume.get("configMap"), mount_path(mount)
        if not source or source.get("optional") or path in machine.mounts:
            continue
        if machine.config_map(source.get("name")) is None:
            kind = "Secret" if volume.get("secret") else "ConfigMap"
            name = source.get("secretName") or source.get("name")
            problem = f"`{path}` holds the {kind} `{name}`, which is only on the cluster"
            yield problem, f"Put its files in a folder, and add `--mount {path}=FOLDER`."


def _missing_scripts(
    container: Object, pod: PodPlan, machine: Machine
) -> Iterator[tuple[str, str]]:
    """A script that the command names by its path in the image."""
    volumes = (mount_path(mount) for mount, _ in mounted_volumes(container, pod.spec))
    places = [*machine.mounts, *volumes]
    for word in (container.get("command") or [])[:2]:
        is_script = re.fullmatch(r"/[\w./-]+/[\w.-]+\.(py|sh)", word)
        if is_script and not (Path(word).exists() or any(map(Path(word).is_relative_to, places))):
            problem = f"{quoted(word)} is in the image, and not on this machine"
            yield problem, f"Add `--mount {Path(word).parent}=FOLDER`, with the folder that has it."


def differences(objects: Sequence[Object], machine: Machine) -> list[str]:
    """What stands in for what, a line for each."""
    lines = [
        f"running in {machine.python}, not in the image; the run's folder is {machine.folder}",
        *(
            f"{path} is {folder}{'' if folder.exists() else ', which is new and starts empty'}"
            for path, folder in machine.mounts.items()
        ),
    ]
    for job in filter(is_job, objects):
        pods = planned_pods(job)
        if len(pods) > 1:
            lines.append("pods use loopback addresses, but their servers may listen on all others")
        for pod in pods:
            lines += _pod_differences(pod, machine)
    if any(each["kind"] == "Deployment" for each in objects):
        lines.append("no Deployment is started, such as TensorBoard")
    return list(dict.fromkeys(lines))


def _pod_differences(pod: PodPlan, machine: Machine) -> Iterator[str]:
    for container in [*(pod.spec.get("initContainers") or []), *pod.spec["containers"]]:
        if container not in pod.containers:
            yield f"the sidecar {quoted(container['name'])} is not started"
    for mount, volume in mounted_volumes(pod.main, pod.spec):
        if volume["name"].startswith("tfgen-"):
            continue
        if (path := mount_path(mount)) not in machine.mounts:
            folder = machine.shared_folder(volume) or machine.pod_folder("POD") / volume["name"]
            yield f"{path} is {folder / mount.get('subPath', '')}, which starts empty"
        yield "paths are replaced in commands, arguments and variables, but not inside the code"
    for requirement in requirements_of(pod.main["command"]):
        if version := machine.installed_version(requirement):
            yield f"{quoted(requirement)} is not installed, since this Python has version {version}"
        else:
            yield f"pip installs {quoted(requirement)} for each pod, in the run's folder"
    for source in pod.main.get("envFrom") or []:
        if machine.config_map(dig(source, "configMapRef", "name")) is None:
            name = dig(source, "secretRef", "name") or dig(source, "configMapRef", "name")
            yield f"the variables of {quoted(name)} are not known here: set those that are needed"
    for resource in dig(pod.main, "resources", "limits") or {}:
        if "/" in resource:
            yield f"{quoted(resource)} is not given out: every process sees this machine's devices"
