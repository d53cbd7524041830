"""Runs a Component of the user's own through the real Kustomize."""

import os
import shutil
import subprocess
import sysconfig
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from tfgen.build.overlays import SHIPPED, Component
from tfgen.documents import Document, Object, Source, dig, parse, to_yaml
from tfgen.findings import TfgenError
from tfgen.patch.job_groups import edited
from tfgen.patch.overlaying import with_fresh_hashes
from tfgen.render.hashes import annotated, is_hashed, with_hash
from tfgen.workloads.kinds import is_operator_job

# Follows each object through Kustomize, so that findings still point at its source.
_NUMBER = "tfgen.dev/input"


def apply_component(documents: Sequence[Document], component: Component) -> list[Document]:
    # Patches name a job as its author did, and its hash has to follow them.
    objects = [with_hash(d.data, "") if is_hashed(d.data) else d.data for d in documents]
    numbered = [annotated(data, {_NUMBER: str(number)}) for number, data in enumerate(objects)]
    originals = {str(number): document for number, document in enumerate(documents)}
    results = []
    for built in _build(numbered, component.kustomization.parent):
        original = originals.get(dig(built, "metadata", "annotations", _NUMBER))
        new = Document.of(annotated(built, {_NUMBER: None}), str(component.kustomization))
        results.append(edited(original, new) if original else new)
    # What a Component adds comes last in Kustomize's output, but a job may need it.
    return with_fresh_hashes(sorted(results, key=lambda document: is_operator_job(document.data)))


def _build(objects: list[Object], folder: Path) -> list[Object]:
    if not (kustomize := shutil.which("kustomize")):
        raise TfgenError(
            f"{folder} is a Kustomize Component, and `kustomize` is not on PATH. Install Kustomize "
            "5, or write the change as a TFJobOverlay, which needs none"
        )
    with TemporaryDirectory(prefix="tfgen-") as name:
        scratch = Path(name).resolve()
        kustomization = {
            "resources": ["generated.yaml"],
            # Kustomize takes no absolute path.
            "components": [
                os.path.relpath(each.resolve(), scratch)
                for each in (SHIPPED / "references", folder)
            ],
            "sortOptions": {"order": "fifo"},
        }
        (scratch / "generated.yaml").write_text(to_yaml(objects), "utf-8")
        (scratch / "kustomization.yaml").write_text(to_yaml([kustomization]), "utf-8")
        search_path = os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()])
        process = subprocess.run(
            [kustomize, "build", "--enable-alpha-plugins", "--enable-exec", scratch],
            env=os.environ | {"PATH": search_path},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
    if process.returncode:
        raise TfgenError(f"kustomize cannot apply {folder}:\n{process.stderr.strip()}")
    return [document.data for document in parse(Source(str(folder), process.stdout))]
