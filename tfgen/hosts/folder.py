"""A folder of rendered manifests, for hosts that run no plugins."""

import difflib
import re
from collections.abc import Sequence
from pathlib import Path

from tfgen.documents import Document, Object, dig, open_lists, to_json, to_yaml, write_atomically
from tfgen.findings import TfgenError
from tfgen.phrases import quoted

_INDEX = "kustomization.yaml"
_INDEX_START = "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\nresources:\n"
# JSON has no comments, so the index says which files are tfgen's too.
_LISTED = re.compile(r"^(?:# )?- ([\w.-]+) +# generated\r?$", re.MULTILINE)
# What `write_atomically` leaves behind when it is killed.
_DRAFT = re.compile(r"\.([a-z0-9.-]+_[\w.-]+|kustomization)\.(yaml|json)\.\d+\.tmp")
_LONGEST_STEM = 200
# Kustomize's own order puts a TrainJob before its runtime, and Trainer refuses it then.
_KEEP_ORDER = "sortOptions:\n  order: fifo\n"
# What others depend on comes first. The other kinds follow.
_FIRST_KINDS = (
    *("CustomResourceDefinition", "Namespace", "PriorityClass", "StorageClass", "ServiceAccount"),
    *("ConfigMap", "Secret", "PersistentVolume", "PersistentVolumeClaim"),
    *("ClusterTrainingRuntime", "TrainingRuntime"),
)


class RenderedFolder:
    """What the folder should hold. Files that tfgen did not write are never touched."""

    def __init__(self, path: Path, objects: Sequence[Object], suffix: str = "yaml") -> None:
        self._path = path
        self._files: dict[str, str] = {}
        documents = sorted(open_lists(Document.of(each, str(path)) for each in objects), key=_rank)
        for document in documents:
            each = document.data
            name = f"{_stem(each)}.{suffix}"
            if name in self._files:
                raise TfgenError(f"two objects would be written to {path / name}; rename one")
            is_json = suffix == "json"
            self._files[name] = to_json([each]) if is_json else _header(name) + to_yaml([each])
        listing = "".join(f"- {name} # generated\n" for name in self._files)
        order = _KEEP_ORDER if any(each.kind == "TrainJob" for each in documents) else ""
        self._files[_INDEX] = _header(_INDEX) + _INDEX_START + listing + order

    def write(self) -> list[Path]:
        """Returns the stale files that it removed. Wherever it is killed, a new run can go on."""
        own = self._own_files()
        changed = [name for name, text in self._files.items() if self._read(name) != text]
        for name in changed:
            file = self._path / name
            if name not in own and (file.exists() or file.is_symlink()):
                raise TfgenError(
                    f"{file} was not written by tfgen; move it, or name another folder"
                )
        self._path.mkdir(parents=True, exist_ok=True)
        stale = sorted(own - self._files.keys())
        new = [name for name in changed if name not in own and name != _INDEX]
        # The index names a file from before it is written until after it is removed.
        self._write_index(self._read(_INDEX) or _header(_INDEX) + _INDEX_START, [*new, *stale])
        for name in changed:
            if name != _INDEX:
                write_atomically(self._path / name, self._files[name].encode())
        self._write_index(self._files[_INDEX], stale)
        for name in stale:
            (self._path / name).unlink()
        self._write_index(self._files[_INDEX], [])
        for draft in self._path.glob(".*.tmp"):
            if _DRAFT.fullmatch(draft.name):
                draft.unlink()
        return [self._path / name for name in stale]

    def _write_index(self, text: str, unlisted: Sequence[str]) -> None:
        """`unlisted` files stand in comments, which Kustomize does not read."""
        claimed = (name for name in unlisted if name.endswith(".json"))
        text = text.removesuffix("\n") + "\n" + "".join(f"# - {n} # generated\n" for n in claimed)
        if text != self._read(_INDEX):
            write_atomically(self._path / _INDEX, text.encode())

    def diff(self) -> str:
        """What `write` would change; empty if the folder is up to date."""
        lines: list[str] = []
        for name in sorted(self._own_files() | self._files.keys()):
            old, new, label = self._read(name), self._files.get(name), str(self._path / name)
            lines += difflib.unified_diff(
                (old or "").splitlines(keepends=True),
                (new or "").splitlines(keepends=True),
                "/dev/null" if old is None else label,
                "/dev/null" if new is None else label,
            )
        return "".join(line if line.endswith("\n") else f"{line}\n" for line in lines)

    def _read(self, name: str) -> str | None:
        """Line ends and a byte-order mark are git's or an editor's doing, and no difference."""
        file = self._path / name
        return file.read_text("utf-8-sig", errors="replace") if file.is_file() else None

    def _own_files(self) -> set[str]:
        present = {
            file.name
            for pattern in ("*.yaml", "*.json")
            for file in self._path.glob(pattern)
            if file.is_file() and not file.is_symlink()
        }
        signed = {name for name in present if (self._read(name) or "").startswith(_header(name))}
        listed = _LISTED.findall(self._read(_INDEX) or "") if _INDEX in signed else []
        return signed | present.intersection(listed)


def _rank(document: Document) -> tuple[int, str]:
    """Sorts by kind and name, so that the index does not depend on the order of the inputs."""
    return (*_FIRST_KINDS, document.kind).index(document.kind), _stem(document.data)


def _header(name: str) -> str:
    """Includes the file's name, so that a renamed copy is not taken for tfgen's own."""
    return f"# `tfgen generate` wrote {name} and will replace it. Edit its source instead.\n"


def _stem(data: Object) -> str:
    kind, name = dig(data, "kind"), dig(data, "metadata", "name")
    if not name:
        raise TfgenError(f"Kustomize and Flux need `metadata.name`, which a {quoted(kind)} lacks")
    # No Kubernetes name has an underscore, so parts cannot run together.
    parts = [str(part) for part in (dig(data, "metadata", "namespace"), kind, name) if part]
    return re.sub(r"[^a-z0-9._-]", "-", "_".join(parts).lower()).lstrip(".-")[:_LONGEST_STEM]
