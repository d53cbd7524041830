"""A job file as a person would type it: short maps and lists on one line."""

import json
import re
from typing import Any

from tfgen.documents import Object, to_yaml
from tfgen.documents.editor.style import shifted
from tfgen.documents.scalars import needs_quotes
from tfgen.importer.fields import READERS
from tfgen.importer.meaning import has_master_of_workers
from tfgen.jobfile.frameworks import MASTER_IS_WORKER
from tfgen.render.hashes import annotated

_WIDTH = 100
_PLAIN = re.compile(r"(?:[\w/$]|--?\w)[\w./=@:+-]*(?<!:)", re.ASCII)
_FIELD_ORDER = (
    *(
        "framework",
        "replicas",
        "image",
        *READERS,
        "platform",
        "gpu",
        "tpu",
        "security",
        "restartPolicy",
    ),
    *("roles", "run", "outputs", "tensorboard", "podTemplate"),
)


def job_text(job_file: Object) -> str:
    spec = _in_order(job_file["spec"])
    roles = {name: _in_order(role) for name, role in spec["roles"].items()}
    spec["roles"] = {n: role if len(role) > 1 else role["replicas"] for n, role in roles.items()}
    if has_master_of_workers(job_file):
        job_file = annotated(job_file, {MASTER_IS_WORKER: None})
    elif spec.get("framework") == "pytorch":
        spec["roles"] = {"master": 0} | spec["roles"]
    if spec["roles"] == {"worker": 1}:
        del spec["roles"]
    head = {key: value for key, value in job_file.items() if key != "spec"}
    return f"{_block(head, 0)}\nspec:\n  {shifted(_block(spec, 2), 2)}\n"


def _in_order(fields: Object) -> Object:
    return {name: fields[name] for name in _FIELD_ORDER if fields.get(name, {}) != {}}


def _block(value: Any, column: int) -> str:
    if isinstance(value, list):
        return "\n".join(
            "- " + shifted(_inline(item, column + 2) or _block(item, column + 2), 2)
            for item in value
        )
    lines = []
    for key, item in value.items():
        label = _flow(key) + ":"
        is_table = key in ("storage", "env", "roles") and isinstance(item, dict) and len(item) > 2
        if not is_table and (text := _inline(item, column + len(label) + 1)):
            lines.append(f"{label} {text}")
        else:
            lines.append(label + shifted("\n" + _block(item, column + 2), 2))
    return "\n".join(lines)


def _inline(value: Any, column: int) -> str | None:
    if not isinstance(value, dict | list):
        return to_yaml([[value]]).removeprefix("- ").removesuffix("\n")
    text = _flow(value)
    return text if not value or (column + len(text) <= _WIDTH and "\\n" not in text) else None


def _flow(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_flow(k)}: {_flow(item)}" for k, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_flow, value)) + "]"
    if isinstance(value, str) and _PLAIN.fullmatch(value) and not needs_quotes(value):
        return value
    return json.dumps(value, ensure_ascii=not str(value).isprintable())
