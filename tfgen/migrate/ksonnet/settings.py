"""`--set component.param=value`, in the place of `ks param set`."""

import json
import re
from pathlib import Path
from typing import Any

from tfgen.documents import Object
from tfgen.findings import InputError, Location, declare_rule
from tfgen.migrate.ksonnet.app import unknown_name
from tfgen.phrases import described, quoted

BAD_SETTING = declare_rule(
    "ksonnet-bad-setting",
    "error",
    reason="A ksonnet parameter is set as `component.param=value`, and keeps its type.",
    fix="Write it as in `--set train.numWorkers=4`.",
)


def apply_setting(app: Path, params: Object, components: list[str], setting: str) -> None:
    """Changes `params`, the map from each component's name to its parameters."""
    target, equals, text = setting.partition("=")
    if not equals or "." not in target:
        raise _refusal(f"{quoted(setting)} is not `component.param=value`")
    # The name of a component in a module has dots too.
    owners = [name for name in components if target.startswith(f"{name}.")]
    if not owners:
        raise unknown_name(app, "component", target.partition(".")[0], components)
    component = max(owners, key=len)
    *parents, name = target.removeprefix(f"{component}.").split(".")
    holder = params.setdefault(component, {})
    for parent in parents:
        holder = holder.setdefault(parent, {}) if isinstance(holder, dict) else holder
    if not isinstance(holder, dict):
        raise _refusal(f"cannot set {quoted(target)} inside {described(holder)}")
    if name not in holder and not parents and not _is_mentioned(app, name):
        raise unknown_name(app, f"parameter of {quoted(component)} called", name, list(holder))
    holder[name] = _value(target, text, holder.get(name))


def _value(target: str, text: str, old: Any) -> Any:
    """JSON if it reads as that. Text stays text, so that a tag such as `1.10` survives."""
    if isinstance(old, str) and old != "null":  # prototypes wrote "null" for "not set"
        return text
    try:
        new = json.loads(text, parse_constant=str)
    except ValueError:
        new = text
    if type(old) in (int, float) and type(new) not in (int, float):
        raise _refusal(f"{quoted(target)} is a number, and {quoted(text)} is not")
    return text if new is None and old == "null" else new


def _is_mentioned(app: Path, name: str) -> bool:
    """A component may read a parameter that params.libsonnet does not list."""
    word = re.compile(rb"\b%s\b" % re.escape(name).encode(errors="replace"))
    files = (file for part in ("components", "vendor") for file in (app / part).rglob("*sonnet"))
    return any(file.is_file() and word.search(file.read_bytes()) for file in files)


def _refusal(message: str) -> InputError:
    return InputError([BAD_SETTING.at(Location("--set"), message)])
