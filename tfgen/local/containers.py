"""A container as a command line, with its variables and paths as they are on this machine."""

import math
import os
import re
import socket
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from tfgen.checks.schema.formats import parse_quantity
from tfgen.local.controllers import LOOPBACK, PodPlan, Variables
from tfgen.local.machine import Machine, mount_path, mounted_volumes
from tfgen.workloads.commands import installer_length
from tfgen.workloads.objects import Object, dig
from tfgen.workloads.steps import RESULTS_VARIABLE

# If tfgen itself runs in a pod, these describe that one.
_NOT_INHERITED = ("TF_CONFIG", "TFGEN_OUTPUTS", RESULTS_VARIABLE)
# `python3 install.py FOLDER` comes before the requirements.
_FIRST_REQUIREMENT = 3


class Command(NamedTuple):
    words: list[str]
    environment: Variables
    # None for the folder that tfgen was started in.
    folder: Path | None
    # Stands for the container's termination message.
    message_file: Path


def local_command(container: Object, pod: PodPlan, added: Variables, machine: Machine) -> Command:
    """`added` holds the controller's variables, which come after the container's own."""
    message_file = machine.pod_folder(pod.name) / f"{container['name']}.message"
    message_file.parent.mkdir(parents=True, exist_ok=True)
    places = machine.mounted_places | {
        mount_path(mount): machine.place_of(mount, volume, pod.name)
        for mount, volume in mounted_volumes(container, pod.spec)
    }
    places[container.get("terminationMessagePath") or "/dev/termination-log"] = message_file
    variables = dict(_whole_config_maps(container, machine))
    for each in container.get("env") or []:
        if source := each.get("valueFrom"):
            value = referenced_value(each["name"], source, container, pod, machine)
        elif each["name"] == RESULTS_VARIABLE:  # written here, so its paths are this machine's
            value = _expanded(each.get("value") or "", variables)
        else:
            value = _on_this_machine(each.get("value") or "", places, variables)
        if value is not None:
            variables[each["name"]] = value
    variables |= added
    words = [*_without_installed(container["command"], machine), *(container.get("args") or [])]
    inherited = {name: value for name, value in os.environ.items() if name not in _NOT_INHERITED}
    environment = inherited | {"PYTHONUNBUFFERED": "1"} | variables
    environment["PATH"] = os.pathsep.join([*machine.search_path, environment.get("PATH", "")])
    return Command(
        [_on_this_machine(word, places, variables) for word in words],
        environment,
        _working_folder(container.get("workingDir") or "", places),
        message_file,
    )


def path_pattern(paths: list[str]) -> str:
    """Matches `/data` in `--in=/data/a`, but not in `/database` or `gs://bucket/data`."""
    choices = "|".join(map(re.escape, sorted(paths, key=len, reverse=True)))
    return rf"(?<![\w/.~*)}}-])(?:{choices})(?![\w.-])"


def _on_this_machine(text: str, places: Mapping[str, Path], variables: Variables) -> str:
    """With folders for mount paths, and with its variables expanded."""
    text = re.sub(path_pattern(list(places)), lambda m: str(places[m[0]]).replace("$", "$$"), text)
    return _expanded(text, variables)


def _expanded(text: str, variables: Variables) -> str:
    """`$(NAME)` and `$$`, as Kubernetes reads them."""
    return re.sub(
        r"\$\$|\$\(([^)]*)\)", lambda m: "$" if m[0] == "$$" else variables.get(m[1], m[0]), text
    )


def _working_folder(path: str, places: Mapping[str, Path]) -> Path | None:
    """A folder that is on no volume is one of the image's, which is not here."""
    if not any(Path(path).is_relative_to(each) for each in places):
        return None
    folder = Path(_on_this_machine(path, places, {}))
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def requirements_of(command: list[str]) -> list[str]:
    return command[_FIRST_REQUIREMENT : max(installer_length(command) - 1, 0)]


def _without_installed(command: list[str], machine: Machine) -> list[str]:
    """The user's Python stands for the image, so a package that it has is not installed again."""
    own = command[installer_length(command) :]
    absent = [each for each in requirements_of(command) if not machine.installed_version(each)]
    return [*command[:_FIRST_REQUIREMENT], *absent, "--", *own] if absent else own


def _whole_config_maps(container: Object, machine: Machine) -> Iterator[tuple[str, str]]:
    for source in container.get("envFrom") or []:
        for key, value in (machine.config_map(dig(source, "configMapRef", "name")) or {}).items():
            yield source.get("prefix", "") + key, os.fsdecode(value)


def referenced_value(
    name: str, source: Object, container: Object, pod: PodPlan, machine: Machine
) -> str | None:
    """The value of a variable with `valueFrom`; None if it has none here."""
    if path := dig(source, "fieldRef", "fieldPath"):
        return _pod_field(path, pod)
    if reference := source.get("resourceFieldRef"):
        return _amount(reference, container, machine)
    contents = machine.config_map(dig(source, "configMapKeyRef", "name")) or {}
    value = contents.get(dig(source, "configMapKeyRef", "key"))
    return os.environ.get(name) if value is None else os.fsdecode(value)


def _pod_field(path: str, pod: PodPlan) -> str:
    if entry := re.fullmatch(r"metadata\.(\w+)\['(.*)'\]", path):
        return dig(pod.metadata, entry[1], entry[2]) or ""
    fields = {
        "metadata.name": pod.name,
        "metadata.uid": pod.name,
        "metadata.namespace": pod.metadata["namespace"],
        "spec.nodeName": socket.gethostname(),
        "spec.serviceAccountName": pod.spec.get("serviceAccountName") or "default",
    }
    return str(fields.get(path, LOOPBACK))  # the other fields are addresses


def _amount(reference: Object, container: Object, machine: Machine) -> str:
    part, _, resource = reference["resource"].partition(".")
    amounts = (dig(container, "resources", each, resource) for each in (part, "limits"))
    whole_machine = {"cpu": machine.cores, "memory": machine.memory} if part == "limits" else {}
    amount = parse_quantity(next(filter(None, amounts), whole_machine.get(resource))) or 0
    return str(math.ceil(amount / (parse_quantity(reference.get("divisor")) or 1)))
