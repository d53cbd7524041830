"""YAML and JSON in and out, with source positions."""

from tfgen.documents.document import Document, Object, dig, leaves
from tfgen.documents.files import StrPath, real_location, real_path, write_atomically
from tfgen.documents.lists import is_list, open_lists
from tfgen.documents.reader import parse, read, read_source
from tfgen.documents.scalars import Plain
from tfgen.documents.source import Source
from tfgen.documents.tree import Tree
from tfgen.documents.writer import to_json, to_yaml

__all__ = [
    "Document",
    "Object",
    "Plain",
    "Source",
    "StrPath",
    "Tree",
    "dig",
    "is_list",
    "leaves",
    "open_lists",
    "parse",
    "read",
    "read_source",
    "real_location",
    "real_path",
    "to_json",
    "to_yaml",
    "write_atomically",
]
