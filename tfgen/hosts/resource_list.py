"""The ResourceList that a KRM function reads and writes. Items keep their scalars as written."""

from typing import Any

import yaml

from tfgen.documents import Source, dig, parse
from tfgen.documents.writer import NO_FOLDING
from tfgen.documents.written import WrittenDocument
from tfgen.findings import TfgenError
from tfgen.hosts.stream import on_its_own

_START = "apiVersion: config.kubernetes.io/v1\nkind: ResourceList\nitems:"


def read_resource_list(source: Source) -> tuple[WrittenDocument, list[WrittenDocument]]:
    """The function's config and the items."""
    documents = parse(source)
    if [document.kind for document in documents] != ["ResourceList"]:
        raise TfgenError("tfgen-krm reads one ResourceList; Kustomize runs it (see --help)")
    config, items = (dig(documents[0].data, field) for field in ("functionConfig", "items"))
    if not isinstance(config, dict):
        raise TfgenError("the ResourceList has no `functionConfig` to say what to do")
    items = [] if items is None else items
    if not (isinstance(items, list) and all(isinstance(item, dict) for item in items)):
        raise TfgenError("the ResourceList's `items` must be a list of objects")
    try:
        root: Any = yaml.compose(documents[0].text, Loader=yaml.CSafeLoader)
        nodes = {key.value: value for key, value in root.value}
        item_nodes = nodes["items"].value if items else []
        config_node = nodes["functionConfig"]
    except (yaml.YAMLError, KeyError):
        raise TfgenError("the ResourceList must not redefine anchors or merge keys") from None
    return _document(config_node, config), list(map(_document, item_nodes, items))


def resource_list(items: list[str]) -> str:
    """Takes each item as a YAML document of its own."""
    indented = ["- " + item.removesuffix("\n").replace("\n", "\n  ") + "\n" for item in items]
    return _START + ("\n" + "".join(indented) if items else " []\n")


def _document(node: yaml.Node, data: object) -> WrittenDocument:
    text = yaml.serialize(node, Dumper=yaml.CSafeDumper, allow_unicode=True, width=NO_FOLDING)
    # A block that keeps its blank lines makes the emitter close the document.
    return on_its_own(text[:-4] if text.endswith("\n...\n") else text, data)
