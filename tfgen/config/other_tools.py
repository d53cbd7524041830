"""Tells manifests from other tools' YAML and JSON by their text, which may not even parse."""

import re
from pathlib import Path

from tfgen.documents.files import KUSTOMIZATIONS, MANIFEST_SUFFIXES
from tfgen.limits import MAX_INPUT_BYTES
from tfgen.workloads.kinds import KINDS

# A manifest has two of these keys, and an `apiVersion` or a capitalised `kind`.
_KEY = re.compile(rb"""\b(apiversion|kind|metadata|spec)["']?[ \t]*:""")
_TYPE = re.compile(rb"""(?i:apiversion)["']?[ \t]*:|(?i:kind)["']?[ \t]*:[\s"']*[A-Z]""")
_JOB_KINDS = b"|".join(kind.lower().encode() for kind in KINDS if kind != "Job")
_JOB = re.compile(
    rb"""apiversion[\s"':]+(?:tfgen\.dev|(?:[\w.]+\.)?kubeflow\.org|jobset\.x-k8s\.io)/"""
    rb"""|kind["']?[ \t]*:[\s"']*(?:%b|tfjob\w+)\b|replicaspecs["']?[ \t]*:""" % _JOB_KINDS
)
_TEMPLATE = re.compile(rb"\{\{|\{%|<%|%\{")


def may_hold_objects(file: Path) -> bool:
    """True for a broken job too, and for a file that cannot be opened, whose reader says why."""
    if file.name in KUSTOMIZATIONS:  # `generate` must not pass over the edits that it lists
        return True
    if not file.name.lower().endswith(MANIFEST_SUFFIXES) or not (text := _text(file)).strip():
        return True
    keys, lowered = set(), text.lower()
    for match in _KEY.finditer(lowered) if _TYPE.search(text) else ():
        keys.add(match[1])
        if len(keys) > 1:
            return True
    return _JOB.search(lowered) is not None


def is_template_without_job(file: Path) -> bool:
    """Whether it has the marks of Jinja, Helm or the like, and no sign of a job."""
    text = _text(file)
    return bool(_TEMPLATE.search(text)) and not _JOB.search(text.lower())


def _text(file: Path) -> bytes:
    """Dropping zero bytes lets the patterns match UTF-16 too."""
    try:
        with file.open("rb") as stream:
            return stream.read(MAX_INPUT_BYTES).replace(b"\0", b"")
    except OSError:
        return b""
