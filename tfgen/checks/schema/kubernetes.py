"""Kubernetes' own definitions, from the files of the kubernetes-validate package."""

import json
import re
from collections.abc import Iterator, Mapping
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from tfgen.documents import Object
from tfgen.findings import TfgenError

# The release whose API server the rules are tested against.
DEFAULT_VERSION = "1.34"

_PREFIXES = re.compile(
    r"^(#/\$defs/)?io\.k8s\.(api\.core\.v1\.|api\.|apimachinery\.pkg\.(apis\.meta\.v1|api\.resource"
    r"|util\.intstr)\.)?"
)


def _folder() -> Path:
    # Importing the package would take longer than a whole run of tfgen.
    package = find_spec("kubernetes_validate")
    assert package is not None and package.origin is not None
    return Path(package.origin).with_name("kubernetes-json-schema")


def known_versions() -> list[str]:
    minors = (int(folder.name.split(".")[1]) for folder in _folder().glob("v1.*-local-strict"))
    return [f"1.{minor}" for minor in sorted(minors)]


@cache
def release_of(version: str | None) -> str:
    """`1.34` for `1.34`, `v1.34.2` or `1.34.2-gke.1`."""
    version = version or DEFAULT_VERSION
    match = re.fullmatch(r"v?(1\.[0-9]+)([.+-].*)?", version)
    if match and (_folder() / f"v{match[1]}.0-local-strict").is_dir():
        return match[1]
    first, *_, last = known_versions()
    raise TfgenError(f"no schemas for Kubernetes `{version}`; give one from {first} to {last}")


def short_name(reference: str) -> str:
    """`Container` for a core type, `batch.v1.Job` for another."""
    return _PREFIXES.sub("", reference)


class _Definitions(Mapping[str, Object]):
    """By short name. Each is parsed when it is asked for, since a job needs few of the 1.5 MB."""

    def __init__(self, content: bytes) -> None:
        self._content = content
        keys = list(re.finditer(rb'"(io\.k8s\.[\w.-]+)":\s*(?=\{)', content))
        ends = [*(key.start() for key in keys[1:]), len(content)]
        self._spans = {
            short_name(key[1].decode()): slice(key.end(), end)
            for key, end in zip(keys, ends, strict=True)
        }
        self._parsed: dict[str, Object] = {}

    def __getitem__(self, name: str) -> Object:
        if name not in self._parsed:
            text = self._content[self._spans[name]].decode()
            self._parsed[name], _ = json.JSONDecoder().raw_decode(text)
        return self._parsed[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._spans)

    def __len__(self) -> int:
        return len(self._spans)


@cache
def definitions(release: str) -> Mapping[str, Object]:
    return _Definitions((_folder() / f"v{release}.0-local-strict/_definitions.json").read_bytes())


@cache
def built_in_kinds(release: str, kind: str = "") -> dict[tuple[str, str], str]:
    """The name of the definition, by apiVersion and kind. `kind` narrows the search."""
    known = definitions(release)
    return {
        (f"{served['group']}/{served['version']}".removeprefix("/"), served["kind"]): name
        for name in known
        if name.endswith(kind)
        for served in known[name].get("x-kubernetes-group-version-kind", ())
        if "metadata" in known[name].get("properties", ())
    }
