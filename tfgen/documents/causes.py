"""Why a text is not YAML, in the user's terms. libyaml says only what it expected."""

import re
import unicodedata

import yaml

from tfgen.documents.builder import SYNTAX
from tfgen.documents.source import Source
from tfgen.findings import Finding, Location, Quote, declare_rule
from tfgen.limits import MAX_NESTING, too_deep

TEMPLATE = declare_rule(
    "unrendered-template",
    "error",
    reason="A Helm or Jinja template is not YAML until it is rendered.",
    fix="Render it first, as in `helm template CHART | tfgen validate -`. "
    "If the braces are meant as text, put the value in quotes.",
)

# These patterns stay uncompiled, since a clean ASCII file needs none of them.
_TEMPLATE_ACTION = r"[ \t]*(?:- +)?(?:[^\s#][^#]*: +)?(\{\{|\{%)"
# They look like a space, or like nothing, and are letters to YAML.
_FALSE_SPACE = "[\xa0\u2000-\u200b\u202f\u205f\u3000\ufeff]"
_FALSE_LAYOUT = rf"(?m)^[ \t]*+(?:-|[\w./-]++:)?({_FALSE_SPACE})"
_WORD_WITH_REFERENCE = r"(?:[\[,]|: ) *((?:\$\{[\w.-]+\}|[\w./:=@+-])++)(?= *[,\]}])"
_FOREIGN_LINES = {
    r"```|~~~": (
        "this is a Markdown code fence, which is no part of the YAML",
        "Remove the fences, and any text around them.",
    ),
    r"\s*(//|/\*)\s": (
        "JSON and YAML have no comments that start with `/`",
        "Remove the comment. In YAML, one starts with `#`.",
    ),
    r"(<{7} |={7}$|>{7} )": (
        "this is the marker of a merge conflict",
        "Resolve the conflict, and remove its markers.",
    ),
    r"(?i)\s*<(!doctype html|html)": (
        "this is a web page, not YAML",
        "Download the raw file instead of the page that shows it.",
    ),
    r"(\$ )?(cat|kubectl) .*<<-? ?\W?[A-Z]+": (
        "this is a shell command, which is no part of the YAML",
        "Keep only the lines between the command and its end marker.",
    ),
}
# Reading fails where the text stops making sense, which can be a little after the cause.
_LINES_BEFORE = 2


def syntax_finding(source: Source, error: yaml.YAMLError) -> Finding:
    if isinstance(error, yaml.reader.ReaderError):
        offset = len(source.text.encode()[: error.position].decode(errors="ignore"))
        message = f"the control character U+{error.character:04X} is not allowed in YAML"
        return SYNTAX.at(source.locate(offset), message, "Remove it.")
    assert isinstance(error, yaml.MarkedYAMLError)
    location = source.locate(error.problem_mark.index if error.problem_mark else 0)
    problem = error.problem or ""
    if "nesting depth" in problem:  # libyaml looks ahead, and may notice first
        return too_deep(location)
    if re.match(r"[ -]*\t", location.source_line):
        tab = SYNTAX.at(location, "a tab is used for indentation", "Indent with spaces.")
        return _foreign_line(source, location.line) or tab  # JSON may have tabs
    fix = None
    if problem.startswith("did not find expected ','") and (
        reference := re.match(r"\$\{[^{}]*\}", location.source_line[location.column - 2 :])
    ):
        message = f"`{reference[0]}` needs quotes inside `{{...}}` or `[...]`"
        fix = f'Put the whole value in quotes, as in `"{reference[0]}"`.'
        values = re.finditer(_WORD_WITH_REFERENCE, location.source_line)
        words = [each[1] for each in values if each.start(1) < location.column <= each.end(1)]
        return SYNTAX.at(location, message, fix, map(Quote, words))
    if problem.startswith("mapping values") and ": " in location.source_line[: location.column]:
        fix = "Put a value that holds `: ` in quotes, and give each key a line of its own."
    message = " ".join(filter(None, [problem, error.context]))
    return known_cause(source, location.line) or SYNTAX.at(location, message, fix)


def known_cause(source: Source, failed_line: int) -> Finding | None:
    """Something that is not YAML, at or before the line where reading failed."""
    nearby = _lines_near(source, failed_line)
    for line in nearby:
        if match := re.match(_TEMPLATE_ACTION, line.source_line):
            message = f"`{match[1]}` starts an unrendered template action"
            return TEMPLATE.at(_within(line, match.start(1)), message)
    if finding := _foreign_line(source, failed_line) or false_layout(source):
        return finding
    for line in nearby:
        if match := re.match(rf"[^#'\"]*?[:,-]({_FALSE_SPACE})", line.source_line):
            return _false_space(_within(line, match.start(1)), match[1])
    return None


def _lines_near(source: Source, failed_line: int) -> list[Location]:
    numbers = range(max(failed_line - _LINES_BEFORE, 1), failed_line + 1)
    return [source.locate(source.start_of(number)) for number in numbers]


def _foreign_line(source: Source, failed_line: int) -> Finding | None:
    first = source.locate(len(source.text) - len(source.text.lstrip()))
    for line in (first, *_lines_near(source, failed_line)):
        for pattern, (message, fix) in _FOREIGN_LINES.items():
            if re.match(pattern, line.source_line):
                return SYNTAX.at(line, message, fix)
    return None


def false_layout(source: Source) -> Finding | None:
    """A character that only looks like a space, used to indent a line or after a key.

    The text may well be YAML then, but with other keys than those that the user sees.
    """
    if source.text.isascii() or not re.search(_FALSE_SPACE, source.text):
        return None
    matches = list(re.finditer(_FALSE_LAYOUT, source.text))
    texts = iter(_spans_of_text(source.text) if matches else ())
    start = end = 0
    for match in matches:
        while end <= match.start(1):
            start, end = next(texts, (len(source.text), len(source.text)))
        if match.start(1) < start:
            return _false_space(source.locate(match.start(1)), match[1])
    return None


def _spans_of_text(text: str) -> list[tuple[int, int]]:
    """Where the quoted scalars and the blocks are, as far as the text can be read."""
    spans, depth = [], 0
    try:
        for event in yaml.parse(text, yaml.CSafeLoader):
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            if depth > MAX_NESTING:
                break
            if isinstance(event, yaml.ScalarEvent) and event.style:
                assert event.start_mark and event.end_mark
                spans.append((event.start_mark.index, event.end_mark.index))
    except yaml.MarkedYAMLError as error:
        spans.append((error.problem_mark.index + 1 if error.problem_mark else 0, len(text)))
    except yaml.YAMLError:
        return [(0, len(text))]
    return spans


def _false_space(location: Location, character: str) -> Finding:
    if character == "\ufeff":
        message = "a byte-order mark (U+FEFF) is inside the text, as when files are joined"
        return SYNTAX.at(location, message, "Remove it, or name the files one by one.")
    name = unicodedata.name(character).lower()
    message = f"the {name} (U+{ord(character):04X}) here is not a space to YAML"
    fix = "Type an ordinary space in place of each. Text copied from a web page often has them."
    return SYNTAX.at(location, message, fix)


def _within(line: Location, index: int) -> Location:
    return Location(line.file, line.line, index + 1, source_line=line.source_line)
