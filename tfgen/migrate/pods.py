"""Changes inside one role's pod template."""

from tfgen.checks.schema.tfjob import DEFAULT_PORT, PORT_NAME, TRAINER
from tfgen.documents.editor.draft import Draft
from tfgen.migrate.dialects import Dialect
from tfgen.migrate.rules import FIELD_DROPPED, NEEDS_DECISION, REWRITTEN
from tfgen.migrate.slips import quote_text
from tfgen.phrases import quoted

_OLD_GPU, _GPU = "alpha.kubernetes.io/nvidia-gpu", "nvidia.com/gpu"


def upgrade_pod(role: Draft, dialect: Dialect) -> None:
    pod = role.part("template", "spec")
    _name_sole_container(pod)
    quote_text(role.part("template"))
    for container in pod.children("initContainers") + pod.children("containers"):
        for amounts in container.children("resources"):
            _rename_gpus(amounts)
            _quote_fractions(amounts)
    for toleration in pod.children("tolerations"):
        if toleration.get("key") == _OLD_GPU:
            toleration.set("key", _GPU)
            toleration.report(REWRITTEN, "key", f"renamed `{_OLD_GPU}` to `{_GPU}`")
    metadata = role.part("template", "metadata")
    if metadata.has("creationTimestamp"):
        message = "dropped the template's `creationTimestamp`, which today's schema refuses"
        metadata.report(FIELD_DROPPED, "creationTimestamp", message)
        metadata.remove("creationTimestamp")
    trainer = next((c for c in pod.children("containers") if c.get("name") == TRAINER), None)
    if trainer:
        for field in filter(role.has, ("tfPort", "tf_port")):
            _carry_port(role, field, trainer)
        if dialect.predates_v1:
            _name_ports(trainer)


def unquote_number(parent: Draft, key: str) -> None:
    """ksonnet parameters often left a count as text."""
    value = parent.get(key)
    if isinstance(value, str) and value.isascii() and value.isdigit() and len(value) < 10:
        parent.report(REWRITTEN, key, f"wrote `{key}` as a number; it was the text {quoted(value)}")
        parent.set(key, int(value))


def _name_sole_container(pod: Draft) -> None:
    containers = pod.children("containers")
    if len(containers) != 1 or (name := containers[0].get("name")) == TRAINER:
        return
    which = "the only container" if name is None else f"the container {quoted(name)}"
    message = f"named {which} `{TRAINER}`, as the operator requires"
    containers[0].report(REWRITTEN, "name", message)
    containers[0].set("name", TRAINER)


def _rename_gpus(amounts: Draft) -> None:
    if not amounts.has(_OLD_GPU):
        return
    if amounts.has(_GPU):
        message = f"the container asks for both `{_OLD_GPU}` and `{_GPU}`"
        amounts.report(NEEDS_DECISION, _OLD_GPU, message, f"Keep one count, under `{_GPU}`.")
        return
    message = f"renamed `{_OLD_GPU}`, which no node offers any more, to `{_GPU}`"
    fix = "The cluster needs NVIDIA's device plugin; remove any host mounts of the driver."
    amounts.report(REWRITTEN, _OLD_GPU, message, fix)
    amounts.rename(_OLD_GPU, _GPU)


def _quote_fractions(amounts: Draft) -> None:
    for name in amounts.fields():
        if isinstance(amount := amounts.get(name), float):
            message = f"quoted {quoted(amount)}, since today's schema refuses a bare fraction"
            amounts.report(REWRITTEN, name, message)
            amounts.set(name, str(amount))


def _carry_port(role: Draft, field: str, trainer: Draft) -> None:
    unquote_number(role, field)
    number, ports = role.get(field), trainer.children("ports")
    named = next((port for port in ports if port.get("name") == PORT_NAME), None)
    same = next((port for port in ports if port.get("containerPort") == number), None)
    if number is None:
        role.remove(field)
        return
    if named and named.get("containerPort") != number:
        other = quoted(named.get("containerPort"))
        message = f"`{field}` is {quoted(number)}, but the port `{PORT_NAME}` is {other}"
        role.report(NEEDS_DECISION, field, message, "Remove the one that you do not mean.")
        return
    if same:
        same.set("name", PORT_NAME)
    elif isinstance(others := trainer.get("ports") or [], list):
        trainer.set("ports", [*others, {"name": PORT_NAME, "containerPort": number}])
    role.report(REWRITTEN, field, f"`{field}` became the container's port `{PORT_NAME}`")
    role.remove(field)


def _name_ports(trainer: Draft) -> None:
    """A replica's Service now copies every port, and a Service with several needs their names."""
    for port in trainer.children("ports"):
        number = port.get("containerPort")
        if port.get("name") or not isinstance(number, int):
            continue
        is_free = all(each.get("name") != PORT_NAME for each in trainer.children("ports"))
        name = PORT_NAME if number == DEFAULT_PORT and is_free else f"port-{number}"
        port.set("name", name)
        message = f"named the port {number} `{name}`, since the replica's Service now lists it"
        port.report(REWRITTEN, None, message)
