"""What a container runs, and the paths that it is told to use."""

import re
from functools import lru_cache
from itertools import takewhile
from posixpath import join, normpath
from typing import NamedTuple

from tfgen.checks.fields import Field
from tfgen.checks.views import Container

SHELLS = ("sh", "bash", "dash", "ash", "zsh")
PYTHON = re.compile(r"python[\d.]*")

_PATH = r"/[\w./+@-]*(?=[\s\"';]|$)"
_FLAG_WITH_PATH = re.compile(rf"(?<!\S)(--?[\w.-]+)(?:=|\s+)[\"']?({_PATH})")
_PLAIN_SCRIPT = re.compile(r"\s*(?:exec\s+)?((?:[\w./-]+\s+){0,3}?[\w./-]+\.(?:py|sh))(?!\S)")


class NamedPath(NamedTuple):
    """An absolute path, the flag or variable that it is given for, and where it is written."""

    name: str
    path: str
    field: Field


def is_within(path: str, folder: str) -> bool:
    return f"{path}/".startswith(f"{folder.rstrip('/')}/")


def command_line(container: Container) -> str:
    """The command and its arguments as one text, with `$?` for an argument that is not known."""
    program, *rest = container.words or [container["command"]]
    return " ".join([program.text, *("$?" if word.is_unknown else word.text for word in rest)])


def word_with(container: Container, text: str) -> Field:
    """The item of the command or its arguments that holds the text; else the command."""
    known = (word for word in container.words if not word.is_unknown)
    return next((word for word in known if text in word.text), container["command"])


def option(line: str, names: str) -> re.Match[str] | None:
    """The option that the pattern `names` matches, with its value as the group `value`."""
    return re.search(rf"""(?<!\S)(?P<name>{names})[= ]+["']?(?P<value>[^\s"']+)""", line)


def program_name(word: str) -> str:
    return word.rpartition("/")[2]


def shell_script(container: Container) -> list[Field] | None:
    """The script of `sh -c` and the words after it; None for any other command."""
    if not container.own_words or program_name(container.own_words[0].text) not in SHELLS:
        return None
    words = container.own_words[1:]
    has_script = False
    while words and re.fullmatch(r"[-+][\w-]+", option := words[0].text):
        letters = "" if option.startswith("--") else option
        has_script |= "c" in letters
        del words[: 2 if "o" in letters.lower() else 1]  # as in `-o pipefail`
    return words if has_script else None


def script_file(container: Container) -> NamedPath | None:
    """The file that the container runs first. Its `name` is the interpreter, if there is one."""
    if script := shell_script(container):
        match = _PLAIN_SCRIPT.match(script[0].text)
        words = [(text, script[0]) for text in (match[1].split() if match else ())]
    else:
        known = takewhile(lambda word: not word.is_unknown, container.own_words[:3])
        words = [(each.text, each) for each in known]
    interpreter = ""
    if words and (name := program_name(words[0][0])) and (name in SHELLS or PYTHON.fullmatch(name)):
        interpreter, words = name, [word for word in words[1:] if word[0] != "-u"]
    # Without an interpreter, a bare name is sought in PATH.
    if not words or not re.fullmatch(r"[\w./][\w./-]*" if interpreter else r"\S*/\S+", words[0][0]):
        return None
    path = normpath(join(container["workingDir"].text, words[0][0]))
    return NamedPath(interpreter, path, words[0][1]) if path.startswith("/") else None


@lru_cache(maxsize=8)  # several rules ask, for each role of the job at hand
def named_paths(container: Container) -> list[NamedPath]:
    """The values of flags and variables that are absolute paths."""
    found, flag = [], ""
    for word in container.words:
        text = word.raw if isinstance(word.raw, str) else ""
        if "/" in text:
            pairs = _FLAG_WITH_PATH.findall(f"{flag} {text}")
            found += [NamedPath(name, normpath(path), word) for name, path in pairs]
        flag = text if text.startswith("-") and "=" not in text and " " not in text else ""
    for variable in container["env"]:
        value = variable["value"]
        if (
            isinstance(value.raw, str)
            and value.raw.startswith("/")
            and re.fullmatch(_PATH, value.raw)
        ):
            found.append(NamedPath(variable["name"].text, normpath(value.raw), value))
    return found
