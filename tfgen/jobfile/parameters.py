"""`${name}` in the values of a job file."""

import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from tfgen.documents import Object, Plain, dig, leaves
from tfgen.documents.document import Locator
from tfgen.findings import Finding
from tfgen.jobfile.coercion import as_text
from tfgen.jobfile.rules import MISSPELT_PARAMETER
from tfgen.phrases import closest, quoted

REFERENCE = re.compile(r"\$\{([^{}]+)\}")
_WHOLE_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,17}")


def defaults(data: Object) -> Object:
    """The declared parameters that have a usable default. Validation reports the others."""
    declared = dig(data, "spec", "parameters")
    if not isinstance(declared, dict):
        return {}
    return {
        name: value
        for name, value in declared.items()
        if value is not None and not isinstance(value, dict | list)
    }


def typed(parameters: Object) -> dict[str, int | str]:
    """An unquoted whole number is an integer; all else is text, as typed."""
    return {
        name: int(value)
        if type(value) is int or (isinstance(value, Plain) and _WHOLE_NUMBER.fullmatch(value))
        else as_text(value)
        for name, value in parameters.items()
    }


def substituted(value: Any, parameters: Mapping[str, Any]) -> Any:
    """In one pass, so that a parameter's own text is never searched for references."""
    if isinstance(value, dict):
        return {key: substituted(item, parameters) for key, item in value.items()}
    if isinstance(value, list):
        return [substituted(item, parameters) for item in value]
    if not isinstance(value, str) or "${" not in value:
        return value
    if (whole := REFERENCE.fullmatch(value)) and whole[1] in parameters:
        return parameters[whole[1]]
    return REFERENCE.sub(lambda match: as_text(parameters.get(match[1], match[0])), value)


def misspelt(data: Object, known: Collection[str], locate: Locator) -> Iterator[Finding]:
    """References that nearly name a parameter, unless they look like a shell's variables."""
    for path, text in leaves(data):
        for name in REFERENCE.findall(text) if isinstance(text, str) else ():
            if name in known or name.isupper() or dig(data, "spec", "env", name) is not None:
                continue
            is_assigned = re.search(rf"(?<![\w-]){re.escape(name)}(=| in )", text)
            if not is_assigned and (match := closest(name, known)):
                message = f"there is no parameter {quoted(name)}; did you mean {quoted(match)}?"
                yield MISSPELT_PARAMETER.at(locate(path, False), message)
