"""A function's config as it was written: Kustomize turns `1.10` into `1.1` before passing it on."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from tfgen.build.overlays import kustomization_in
from tfgen.documents import Document, Plain, Source, Tree, dig, leaves, parse, read, real_path
from tfgen.documents.scalars import resolve
from tfgen.findings import FieldPath, Finding, InputError, declare_rule, format_path
from tfgen.jobfile.coercion import coerced
from tfgen.jobfile.schema import SCHEMA
from tfgen.phrases import quoted

REWRITTEN = declare_rule(
    "kustomize-rewrote-value",
    "warning",
    reason="Kustomize rewrites unquoted numbers and dates, so `1.10` becomes `1.1` and `010` "
    "becomes `8`, and tfgen could not read this document from its file.",
    fix="Quote the value, or list the file itself under `generators:` (an overlay's under "
    "`transformers:`).",
)

_FIELDS = ("generators", "transformers", "validators")
_PLAIN_LISTING = {"apiVersion", "kind", "metadata", "resources"}
# Text to the schema, but any spelling of the number means the same.
_AMOUNTS = {"resources", "size", "sizeLimit", "shm", "run"}
_FORMER_DATE = re.compile(r"\d{4}-\d\d-\d\dT00:00:00Z")


def identity(document: Document) -> tuple[object, ...]:
    metadata = dig(document.data, "metadata")
    return document.kind, dig(metadata, "name"), dig(metadata, "namespace")


def as_written(config: Document) -> tuple[list[str], Document | None]:
    """The fields of the kustomization that may list the config, and its file's version if any."""
    unread = []
    with suppress(InputError):
        for field, document in _listed_configs():
            if document is None:
                unread.append(field)
            elif identity(document) == identity(config):
                return [field], document
        return unread, None
    return [], None


def rewritten_values(received: Document) -> Iterator[Finding]:
    typed = received.as_typed()
    wanted = coerced(typed, SCHEMA)
    for path, value in leaves(dig(typed, "spec"), ("spec",)):
        is_number = isinstance(value, Plain) and not isinstance(resolve(value), bool)
        is_text = isinstance(dig(wanted, *path), str) and not _is_amount(path)
        if is_text and (is_number or _FORMER_DATE.fullmatch(str(value))):
            message = (
                f"Kustomize gave {quoted(format_path(path))} as {quoted(str(value))}, "
                "which may not be what was written"
            )
            yield REWRITTEN.at(received.locate(path), message)


def _is_amount(path: FieldPath) -> bool:
    """Under `args` and `env` the keys are the user's own."""
    return bool(_AMOUNTS.intersection(path)) and not {"args", "env"}.intersection(path)


def _listed_configs() -> Iterator[tuple[str, Document | None]]:
    """Kustomize runs a function in the folder of the kustomization that lists it."""
    tree = Tree.around(Path())
    listing = _listing(Path(), tree)
    for field in _FIELDS:
        for entry in map(str, dig(listing, field) or ()):
            if "\n" in entry:
                name = f"<{field} of {kustomization_in(Path())}>"
                yield from ((field, each) for each in parse(Source(name, entry)))
            else:
                yield from ((field, each) for each in _documents_at(Path(entry), tree, set()))


def _documents_at(path: Path, tree: Tree, seen: set[Path]) -> Iterator[Document | None]:
    """Yields None for a document that cannot be read, or that a kustomization edits."""
    if tree.holds(path) and path.is_file():
        yield from read(path)
        return
    listing = _listing(path, tree)
    if not isinstance(listing, dict) or listing.keys() - _PLAIN_LISTING or real_path(path) in seen:
        yield None
        return
    for entry in listing.get("resources") or ():
        yield from _documents_at(path / str(entry), tree, seen | {real_path(path)})


def _listing(folder: Path, tree: Tree) -> Any:
    file = kustomization_in(folder) if tree.holds(folder) else None
    return next((each.data for each in read(file)), None) if file and tree.holds(file) else None
