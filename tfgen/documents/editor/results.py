"""The last steps on an edited text: reading it back, and restoring JSON's escapes."""

import json
import re

from tfgen.documents import Source, parse
from tfgen.documents.reader import looks_like_json
from tfgen.findings import InputError

# The reader spells some of JSON's characters in this way, which only YAML knows.
_YAML_ESCAPE = re.compile(r"\\\\|\\U([0-9a-f]{8})")


def reads_as(text: str, *wanted: object) -> bool:
    """Whether the text holds just these documents, with no duplicate key."""
    try:
        documents = parse(Source("", text))
    except InputError:
        return False
    return tuple(each.data for each in documents if not each.faults) == wanted


def with_json_escapes(text: str) -> str:
    if not looks_like_json(text):
        return text
    return _YAML_ESCAPE.sub(
        lambda match: json.dumps(chr(int(match[1], 16)))[1:-1] if match[1] else match[0], text
    )
