"""Files and text to documents."""

import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path

import yaml

from tfgen.documents.builder import SYNTAX, Builder
from tfgen.documents.causes import false_layout, known_cause, syntax_finding
from tfgen.documents.files import StrPath
from tfgen.documents.scalars import resolve
from tfgen.documents.source import Source
from tfgen.documents.written import WrittenDocument
from tfgen.findings import InputError, Location, declare_rule
from tfgen.limits import LIMIT_EXCEEDED, MAX_INPUT_BYTES
from tfgen.progress import tracked

UNREADABLE = declare_rule(
    "unreadable-file",
    "error",
    reason="The file is missing, closed to this user, or not Unicode text.",
    fix="Check the path and the file's permissions.",
)

STDIN_NAME = "<stdin>"
# What JSON allows in a string and libyaml does not: surrogate pairs, and some raw characters.
_JSON_ONLY = re.compile(
    r"\\\\|\\u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|[\x7f-\x9f\u2028\u2029\ufffe\uffff]"
)


def read(path: StrPath) -> list[WrittenDocument]:
    """The documents of a YAML or JSON file; `-` is standard input."""
    return parse(read_source(path))


def read_source(path: StrPath) -> Source:
    name = STDIN_NAME if path == "-" else str(path)
    if path == "-" and sys.stdin is None:
        raise InputError(
            [UNREADABLE.at(Location(name), "standard input is closed", "Name a file.")]
        )
    try:
        if path == "-":
            content = sys.stdin.buffer.read(MAX_INPUT_BYTES + 1)
        else:
            with Path(path).open("rb") as file:
                content = file.read(MAX_INPUT_BYTES + 1)
    except OSError as error:
        message = f"cannot read the file: {error.strerror}"
        raise InputError([UNREADABLE.at(Location(name), message)]) from None
    if len(content) > MAX_INPUT_BYTES:
        message = f"the input is larger than {MAX_INPUT_BYTES // 2**20} MiB"
        raise InputError([LIMIT_EXCEEDED.at(Location(name), message)])
    encoding = json.detect_encoding(content)
    try:
        return Source(name, content.decode(encoding), encoding)
    except UnicodeDecodeError as error:
        location = Location(name, error.object.count(b"\n", 0, error.start) + 1)
        message = f"the byte 0x{error.object[error.start]:02x} is not valid {error.encoding}"
        raise InputError([UNREADABLE.at(location, message, "Save the file as UTF-8.")]) from None


def parse(source: Source) -> list[WrittenDocument]:
    """The documents of a text, less the empty ones."""
    source = _with_yaml_escapes(source)
    try:
        documents = list(tracked(_documents(source), "Reading documents:"))
    except yaml.YAMLError as error:
        raise InputError([syntax_finding(source, error)]) from None
    except InputError as error:
        fault = error.findings[0]
        cause = fault.rule == SYNTAX.id and known_cause(source, fault.line)
        raise InputError([cause or fault]) from None
    if finding := false_layout(source):
        raise InputError([finding])
    return documents


def _documents(source: Source) -> Iterator[WrittenDocument]:
    parser = yaml.CSafeLoader(source.text)
    builder = Builder(parser.get_event, source, resolve)
    parser.get_event()
    while isinstance(start := parser.get_event(), yaml.DocumentStartEvent):
        data, faults = builder.document()
        end = parser.get_event()
        assert start.start_mark and end and end.end_mark
        if data is not None:
            span = start.start_mark.index - start.start_mark.column, end.end_mark.index
            yield WrittenDocument(data, faults, source, *span)


def looks_like_json(text: str) -> bool:
    return re.match(r'\s*[{\[][\s{\[]*"', text) is not None


def _with_yaml_escapes(source: Source) -> Source:
    if not looks_like_json(source.text):
        return source

    def escape(match: re.Match[str]) -> str:
        character = json.loads(f'"{match[0]}"')
        return match[0] if character == "\\" else f"\\U{ord(character):08x}"

    return Source(source.name, _JSON_ONLY.sub(escape, source.text), source.encoding)
