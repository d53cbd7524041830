"""Rules that several kinds extend, and ways to read what a container runs."""

import re

from tfgen.checks.fields import Field
from tfgen.checks.rules.admission.resources import amount_of
from tfgen.checks.views import Container
from tfgen.findings import declare_rule

SETTING_IGNORED = declare_rule(
    "setting-ignored",
    "warning",
    reason="The cluster admits the field, but the controller does not act on it here.",
    fix="Remove it.",
).id
INVALID_REPLICAS = declare_rule(
    "invalid-replicas",
    "error",
    reason="A PyTorchJob's or XGBoostJob's `Master`, an MPIJob's `Launcher` and a runtime's "
    "labelled roles have one replica. A PyTorchJob's or MPIJob's `Worker` has one or more.",
    fix="Set `replicas: 1`.",
).id
NO_MAIN_CONTAINER = declare_rule(
    "no-main-container",
    "error",
    reason="The controller finds the container that trains by its name: `pytorch`, `jax`, "
    "`xgboost`, `paddle`, a runtime's `node`, or an MPIJob's `mainContainer`.",
    fix="Rename the container.",
).id
MISSING_ROLE = declare_rule(
    "missing-role",
    "error",
    reason="An XGBoostJob needs a `Master`, an MPIJob a `Launcher`, an elastic PyTorchJob a "
    "`Worker`, and an MPI runtime of several nodes both `launcher` and `node`.",
    fix="Add the role.",
).id


def words_of(container: Container) -> list[Field]:
    return [*container["command"], *container["args"]]


def command_line(container: Container) -> str:
    """The command and its arguments as one text, with `$?` for an argument that is not known."""
    program, *rest = words_of(container) or [container["command"]]
    return " ".join([program.text, *("$?" if word.is_unknown else word.text for word in rest)])


def word_with(container: Container, text: str) -> Field:
    """The item of the command or its arguments that holds the text; else the command."""
    known = (word for word in words_of(container) if not word.is_unknown)
    return next((word for word in known if text in word.text), container["command"])


def option(line: str, names: str) -> re.Match[str] | None:
    """The option that the pattern `names` matches, with its value as the group `value`."""
    return re.search(rf"""(?<!\S)(?P<name>{names})[= ]+["']?(?P<value>[^\s"']+)""", line)


def gpu_count(container: Container) -> int:
    amounts = (amount for name, amount in container.amounts.items() if name.endswith("/gpu"))
    return int(sum(map(amount_of, amounts)))


def has_device(container: Container) -> bool:
    """Whether it asks for any accelerator, by a resource's name or through a claim."""
    return bool(container["resources"]["claims"]) or any("/" in name for name in container.amounts)
