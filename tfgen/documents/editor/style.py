"""New values, written in the style of the text around them."""

import json
import re
from typing import Any

from tfgen.documents import to_yaml
from tfgen.documents.editor.nodes import PROPERTIES, Node, column_of
from tfgen.documents.reader import looks_like_json
from tfgen.documents.scalars import needs_quotes

_PLAIN_IN_FLOW = re.compile(r"\w[\w./-]*", re.ASCII)


def shifted(text: str, columns: int) -> str:
    """With every line but the first moved to the right, or to the left if `columns` < 0."""
    if columns < 0:
        return re.sub(rf"\n {{1,{-columns}}}", "\n", text)
    return re.sub(r"\n(?=[^\n])", "\n" + " " * columns, text)


def indentation_at(text: str, offset: int) -> str:
    line = text[offset - column_of(text, offset) : offset]
    return line[: len(line) - len(line.lstrip())]


class Style:
    def __init__(self, text: str, root: Node) -> None:
        self.is_json = looks_like_json(text[root.start :])
        nested = next((value for _, value in root.entries if value.entries), None)
        self.step = "  "
        if nested and "\n" in text[root.start : nested.entries[0][0].start]:
            outer = indentation_at(text, root.entries[0][0].start)
            inner = indentation_at(text, nested.entries[0][0].start)
            self.step = inner[len(outer) :] or self.step
        if self.is_json and (first := re.search(r"\n([ \t]+)", text)):
            self.step = first[1]
        self._indents_lists = not re.search(r"(?m)^( *)[\w-]+: *\n\1- ", text)

    def scalar(self, value: Any, is_flow: bool) -> str:
        if is_flow or not isinstance(value, str) or "\n" in value:
            is_plain = isinstance(value, str) and _PLAIN_IN_FLOW.fullmatch(value)
            if is_plain and not self.is_json and not needs_quotes(value):
                return str(value)
            return json.dumps(value, ensure_ascii=False)
        return to_yaml([[value]]).removeprefix("- ").rstrip("\n")

    def in_place_of(self, written: str, value: Any, is_flow: bool) -> str:
        """A scalar with the anchor, quotes or block header of the one that it replaces."""
        properties = PROPERTIES.match(written)
        assert properties
        anchor = "".join(re.findall(r"&\S+\s+", properties[0]))
        written = written[properties.end() :]
        if not isinstance(value, str):
            return anchor + self.scalar(value, is_flow)
        if written.startswith("|") and (margin := re.search(r"\n( +)\S", written)):
            header = written.partition("\n")[0]
            return anchor + header + shifted("\n" + value.removesuffix("\n"), len(margin[1]))
        if written.startswith('"'):
            return anchor + json.dumps(value, ensure_ascii=False)
        if written.startswith("'") and value.isprintable():
            return anchor + "'" + value.replace("'", "''") + "'"
        return anchor + self.scalar(value, is_flow)

    def after_key(self, value: Any) -> str:
        """What follows the colon of a block map's key in column 0."""
        if not isinstance(value, dict | list) or not value:
            return " " + self.block(value)
        is_indented = isinstance(value, dict) or self._indents_lists
        return shifted("\n" + self.block(value), len(self.step) * is_indented)

    def block(self, value: Any) -> str:
        if isinstance(value, dict) and value:
            return "\n".join(
                f"{self.scalar(key, False)}:{self.after_key(item)}" for key, item in value.items()
            )
        if isinstance(value, list) and value:
            return "\n".join("- " + shifted(self.block(item), 2) for item in value)
        return self.scalar(value, False)

    def flow(self, value: Any, indentation: str | None) -> str:
        """On one line if there is no `indentation` to go by."""
        if self.is_json and indentation is not None:
            text = json.dumps(value, indent=self.step, ensure_ascii=False)
            return text.replace("\n", "\n" + indentation)
        if isinstance(value, dict):
            entries = (f"{self.scalar(k, True)}: {self.flow(v, None)}" for k, v in value.items())
            return "{" + ", ".join(entries) + "}"
        if isinstance(value, list):
            return "[" + ", ".join(self.flow(item, None) for item in value) + "]"
        return self.scalar(value, True)
