"""Slips in a pod template that today's schema refuses, and that have one right repair."""

from collections.abc import Iterator

from tfgen.documents.editor.draft import Draft
from tfgen.migrate.rules import REWRITTEN

_ROLE_FIELDS = ("replicas", "restartPolicy", "tfPort", "tf_port")


def nest_pod(role: Draft) -> None:
    """Puts back a missing `template` or `spec` level."""
    if not role.has("template") and role.get("spec", "containers"):
        role.report(REWRITTEN, "spec", "moved the pod's `spec` under `template`")
        _push_down(role, [key for key in role.fields() if key in ("metadata", "spec")], "template")
    template = role.part("template")
    fields = [key for key in template.fields() if key != "metadata"]
    # A role's own field among them could have been meant for either.
    if "containers" in fields and not {"spec", *_ROLE_FIELDS} & {*fields}:
        template.report(REWRITTEN, "containers", "moved the pod's fields under `template.spec`")
        _push_down(template, fields, "spec")


def _push_down(parent: Draft, fields: list[str], level: str) -> None:
    parent.set(level, {}, before=fields[0])
    for field in fields:
        parent.move(field, parent.part(level), field)


def quote_text(template: Draft) -> None:
    """Numbers and booleans where only text is allowed become the text that was typed."""
    for holder, key in _text_fields(template):
        if isinstance(holder.get(key), int | float):
            text = holder.as_typed(key)
            message = f"quoted `{text}`, since only text is allowed here"
            holder.part(key).report(REWRITTEN, None, message)
            holder.get()[key] = text


def _text_fields(template: Draft) -> Iterator[tuple[Draft, str | int]]:
    pod, metadata = template.part("spec"), template.part("metadata")
    for pairs in metadata.part("labels"), metadata.part("annotations"), pod.part("nodeSelector"):
        yield from ((pairs, key) for key in pairs.fields())
    for container in pod.children("initContainers") + pod.children("containers"):
        yield from ((variable, "value") for variable in container.children("env"))
        for words in container.part("command"), container.part("args"):
            if isinstance(words.get(), list):
                yield from ((words, index) for index in range(len(words.get())))
