"""Where other objects hold manifests."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

from tfgen.documents import dig
from tfgen.findings import FieldPath
from tfgen.workloads.kinds import KINDS

Host = Literal["argo", "katib", "katib-go-template", "config-map"]

_WORKFLOW_SPECS: dict[str, FieldPath] = {
    "Workflow": ("spec",),
    "WorkflowTemplate": ("spec",),
    "ClusterWorkflowTemplate": ("spec",),
    "CronWorkflow": ("spec", "workflowSpec"),
}
_KATIB_SITES: list[tuple[str, Host, FieldPath]] = [
    ("Experiment", "katib", ("spec", "trialTemplate", "trialSpec")),
    ("Experiment", "katib-go-template", ("spec", "trialTemplate", "goTemplate", "rawTemplate")),
    ("StudyJob", "katib-go-template", ("spec", "workerSpec", "goTemplate", "rawTemplate")),
]
_JOB_KINDS = "|".join(KINDS.keys() - {"Job"})
_JOB = re.compile(rf"""(?m)^kind: *["']?({_JOB_KINDS})\b""")
# Also indented or as JSON, as in a script.
JOB_IN_TEXT = re.compile(rf"""\bkind["']?: *["']?({_JOB_KINDS})\b""")
# The files that `code.files` ships may include manifests that nobody applies.
_CODE_NAME = re.compile(r"-code-[0-9a-f]{8}\b")
# Of envsubst, Jinja and Python.
_OTHER_PLACEHOLDER = re.compile(r"\$\{?[A-Za-z_]|\{%|%[sd(]|(?<!\{)\{\w+\}")


@dataclass(frozen=True)
class Site:
    """The manifest at `path`: text, but for Katib's `trialSpec`, which is a map.

    In Argo, `path[:-1]` is the `resource` with the conditions, and `path[:-2]` its template.
    """

    host: Host
    path: FieldPath


def find_sites(data: Any) -> list[Site]:
    """The places in one object that hold a manifest, of any kind."""
    kind = dig(data, "kind")
    if kind == "ConfigMap":
        return [Site(host, ("data", key)) for key, host in _stored_jobs(data) if host]
    if _group(data) == "kubeflow.org":
        return [
            Site(host, path)
            for holder, host, path in _KATIB_SITES
            if holder == kind and isinstance(dig(data, *path), str | dict)
        ]
    manifests = ((*path, "resource", "manifest") for path in template_paths(data))
    return [Site("argo", path) for path in manifests if isinstance(dig(data, *path), str)]


def templated_jobs(data: Any) -> int:
    """How many jobs a ConfigMap holds that another tool has to fill in."""
    is_config_map = dig(data, "kind") == "ConfigMap"
    return sum(host is None for _, host in _stored_jobs(data)) if is_config_map else 0


def workflow_spec_path(data: Any) -> FieldPath | None:
    """None for what is not an Argo workflow."""
    is_argo = _group(data) == "argoproj.io"
    return _WORKFLOW_SPECS.get(str(dig(data, "kind"))) if is_argo else None


def template_paths(data: Any) -> Iterator[FieldPath]:
    """Every template of a workflow, inline ones included."""
    if spec := workflow_spec_path(data):
        for path in _item_paths(data, (*spec, "templates")):
            yield from _with_inline_templates(data, path)


def call_paths(data: Any, template: FieldPath) -> Iterator[FieldPath]:
    """The steps or DAG tasks of a template."""
    for group in _item_paths(data, (*template, "steps")):
        yield from _item_paths(data, group)
    yield from _item_paths(data, (*template, "dag", "tasks"))


def _with_inline_templates(data: Any, template: FieldPath) -> Iterator[FieldPath]:
    if isinstance(dig(data, *template), dict):
        yield template
        for call in call_paths(data, template):
            yield from _with_inline_templates(data, (*call, "inline"))


def _item_paths(data: Any, path: FieldPath) -> list[FieldPath]:
    items = dig(data, *path)
    return [(*path, index) for index in range(len(items))] if isinstance(items, list) else []


def _stored_jobs(config_map: Any) -> Iterator[tuple[str, Host | None]]:
    """The key of each job in a ConfigMap, with its host if that is known."""
    if _CODE_NAME.search(str(dig(config_map, "metadata", "name"))):
        return
    entries = dig(config_map, "data")
    for key, text in entries.items() if isinstance(entries, dict) else ():
        if not isinstance(text, str) or "apiVersion" not in text:
            continue
        if "${trialParameters." in text and "trialTemplate" not in text:
            yield key, "katib"
        elif ".HyperParameters" in text and "rawTemplate" not in text:
            yield key, "katib-go-template"
        elif _JOB.search(text):
            yield key, None if _OTHER_PLACEHOLDER.search(text) else "config-map"
        elif JOB_IN_TEXT.search(text) and "spec" in text:
            yield key, None


def _group(data: Any) -> str:
    return str(dig(data, "apiVersion")).partition("/")[0]
