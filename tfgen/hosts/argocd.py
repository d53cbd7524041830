"""Argo CD's config management plugin: an Application's folder and parameters to manifests."""

import json
import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any

from tfgen.build import Manifests, build, load
from tfgen.build.overlays import Component, shipped_names
from tfgen.config import Configs
from tfgen.documents import Document, StrPath, Tree, dig
from tfgen.documents.files import MANIFEST_SUFFIXES
from tfgen.findings import TfgenError
from tfgen.jobfile import is_job_file
from tfgen.phrases import listed, quoted
from tfgen.workloads.kinds import KINDS

# Each parameter, and the field that holds its value.
_PARAMETERS = {"files": "array", "overlays": "array", "set": "map", "api": "string"}
_SHAPES = {"array": list, "map": dict, "string": str}
# The kinds with a namespace that a job makes, and so may share with a manifest beside it.
_PLACED_KINDS = (
    *KINDS,
    *("TrainingRuntime", "Deployment", "Service"),
    *("ServiceAccount", "ConfigMap", "PersistentVolumeClaim"),
)
_APPLICATION = Document.of({}, "<Application>")


def render_application(environment: Mapping[str, str]) -> Manifests:
    """Runs in the Application's folder, and reads nothing outside its repository."""
    parameters = _parameters(environment.get("ARGOCD_APP_PARAMETERS") or "null")
    tree = _repository(environment.get("ARGOCD_APP_SOURCE_PATH", "."))
    files = [file for each in parameters.get("files") or ["."] for file in _files(each, tree)]
    overlays = [
        each
        for name in parameters.get("overlays", [])
        for each in ([name] if name in shipped_names() else _overlay_paths(name, tree))
    ]
    settings = [f"{path}={value}" for path, value in parameters.get("set", {}).items()]
    inputs = load(*files, overlays=overlays, settings=settings, root=tree.root)
    if foreign := [each for each in inputs.overlays if isinstance(each, Component)]:
        raise TfgenError(
            f"{foreign[0].kustomization} needs Kustomize, whose functions can run any program on "
            "the server; write it as a TFJobOverlay, or render it with `tfgen generate -o`"
        )
    namespace = environment.get("ARGOCD_APP_NAMESPACE")
    inputs = replace(inputs, documents=[_placed(each, namespace) for each in inputs.documents])
    result = build(inputs, api=parameters.get("api") or None, runner="argocd")
    return Manifests(result.objects, result.findings)


def _parameters(text: str) -> dict[str, Any]:
    try:
        entries = {entry["name"]: entry for entry in json.loads(text) or []}
    except (ValueError, TypeError, KeyError):
        raise TfgenError("ARGOCD_APP_PARAMETERS is not a JSON list of parameters") from None
    values = {}
    for name, entry in entries.items():
        if name not in _PARAMETERS:
            raise TfgenError(
                f"the plugin has no parameter {quoted(name)}: use {listed(_PARAMETERS)}"
            )
        field = _PARAMETERS[name]
        values[name] = entry.get(field) or _SHAPES[field]()
        if entry.keys() - {"name", field} or not isinstance(values[name], _SHAPES[field]):
            raise TfgenError(f"the parameter {quoted(name)} takes its value under {quoted(field)}")
    return values


def _repository(source_path: str) -> Tree:
    """The sidecar's copy of the repository may have no .git to find its top by."""
    parts, here = PurePosixPath(os.path.normpath(source_path)).parts, Path.cwd()
    is_below = bool(parts) and here.parts[-len(parts) :] == parts and len(parts) < len(here.parents)
    return Tree(here.parents[len(parts) - 1] if is_below else here)


def _files(pattern: str, tree: Tree) -> list[Path]:
    # Argo CD renders a plain folder's jsonnet too. Libraries end in `.libsonnet`.
    suffixes = (*MANIFEST_SUFFIXES, ".jsonnet")
    configs, matches = Configs(tree.root), tree.glob(pattern, _APPLICATION, ("files",))
    found = (file for each in matches for file in configs.files(each, suffixes))
    return [tree.file(str(file), _APPLICATION, ("files",)) for file in found]


def _overlay_paths(name: str, tree: Tree) -> list[StrPath]:
    _files(name, tree)  # refuses a link that leaves the repository
    return [*tree.glob(name, _APPLICATION, ("overlays",))]


def _placed(document: Document, namespace: str | None) -> Document:
    """As Argo CD would place it, but early enough for names that include the namespace."""
    typed = document.as_typed() if is_job_file(document) else document.data
    is_ours = is_job_file(document) or document.kind in _PLACED_KINDS
    metadata = dig(typed, "metadata")
    if not (namespace and is_ours and isinstance(metadata, dict)) or metadata.get("namespace"):
        return document
    return document.with_data(typed | {"metadata": metadata | {"namespace": namespace}})
