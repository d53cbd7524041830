"""What the plugins share: objects arrive from a host as one stream of YAML, and leave as one."""

import re
from collections.abc import Iterable

from tfgen.documents import Source, dig, parse
from tfgen.documents.written import WrittenDocument


def on_its_own(text: str, data: object) -> WrittenDocument:
    """One object of a host's stream, where line numbers would mean nothing to the user."""
    name = f"<{dig(data, 'kind')} {dig(data, 'metadata', 'name')}>".replace("/", "-")
    return parse(Source(name, text))[0]


def joined(texts: Iterable[str]) -> str:
    """YAML documents as one stream."""
    ended = (text if text.endswith("\n") else f"{text}\n" for text in texts)
    return "".join(text if re.match(r"---\s", text) else f"---\n{text}" for text in ended)
