"""The manifest of a resource template: YAML that keeps its meaning when Argo fills it in."""

import copy
import json
import re
from collections.abc import Callable
from typing import Any

from tfgen.documents import Object, dig, to_yaml
from tfgen.pipelines.placeholders import Integer, Text, Variable, holds_input, with_leaves
from tfgen.pipelines.steps import ApplyStep
from tfgen.pipelines.text_limits import with_dollars_doubled
from tfgen.workloads.kinds import replica_specs

# With this label on a pod, `argo logs` shows it.
WORKFLOW_LABEL = "workflows.argoproj.io/workflow"
WORKFLOW_NAME = Variable("{{workflow.name}}")

Spell = Callable[[Variable], str]


def manifest_text(step: ApplyStep, spell: Spell) -> str:
    """Values that Argo looks at are written by hand, in place of a word that marks their spot."""
    # To add an owner, Argo writes the manifest again, and that undoes every escape.
    manifest = with_dollars_doubled(_labelled(step.manifest)) if step.is_owned else step.manifest
    stem = "slot"
    while stem in str(manifest):
        stem += "x"
    slots: list[Any] = []

    def set_aside(leaf: Any) -> Any:
        if not (isinstance(leaf, Text | Integer) or re.search(r"\{\{|\$\$", str(leaf))):
            return leaf
        slots.append(leaf)
        return f"{stem}{len(slots) - 1}"

    def put_back(match: re.Match[str]) -> str:
        is_list_item = match["start"] == match["indent"]
        indent = " " * (len(match["indent"]) + (0 if is_list_item else 2))
        return match["start"] + _scalar(slots[int(match["number"])], indent, spell)

    text = to_yaml([with_leaves(manifest, set_aside)])
    line = rf"^(?P<start>(?P<indent>[ -]*).*?){stem}(?P<number>\d+)$"
    return re.sub(line, put_back, text, flags=re.MULTILINE)


def _scalar(value: str | Text | Integer, indent: str, spell: Spell) -> str:
    if isinstance(value, Integer):
        # With the sign the manifest is YAML even before the number is filled in.
        return f"+{spell(value.variable)}"
    if isinstance(value, Text) and holds_input(value):
        # In a block, quotes and backslashes in the input mean nothing.
        text = value.spelt(spell)
        lines = (f"{indent}{line}" if line else "" for line in text.removesuffix("\n").split("\n"))
        return "\n".join(["|2+" if text.endswith("\n") else "|2-", *lines])
    parts = value.parts if isinstance(value, Text) else [value]
    return '"' + "".join(_escaped(p) if isinstance(p, str) else spell(p) for p in parts) + '"'


def _escaped(text: str) -> str:
    escaped = json.dumps(text, ensure_ascii=False)[1:-1]
    escaped = escaped.replace("{{", r"\x7b\x7b").replace("$$", r"\x24\x24")
    return re.sub("[\x7f-\x9f\u2028\u2029\ufeff]", lambda m: f"\\u{ord(m[0]):04x}", escaped)


def _labelled(job: Object) -> Object:
    job = copy.deepcopy(job)
    holders = [job["spec"]] if job["apiVersion"] == "batch/v1" else replica_specs(job).values()
    for each in (job, *filter(None, (dig(holder, "template") for holder in holders))):
        metadata = each["metadata"] = each.get("metadata") or {}
        metadata["labels"] = (metadata.get("labels") or {}) | {
            WORKFLOW_LABEL: Text((WORKFLOW_NAME,))
        }
    return job
