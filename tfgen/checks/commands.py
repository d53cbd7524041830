"""What a container runs, and the paths that it is told to use."""

import re
from posixpath import join, normpath
from typing import NamedTuple

from tfgen.checks.fields import Field
from tfgen.workloads.commands import installer_length

SHELLS = ("sh", "bash", "dash", "ash", "zsh")
PYTHON = re.compile(r"python[\d.]*")
# Names of flags and variables, by what their paths are for.
CHECKPOINT_FLAG = re.compile(r"(?i)(model|checkpoints?|ckpt|train|job|backup|save)[-_]?dir$")
LOG_FLAG = re.compile(r"(?i)(logs?|summar(y|ies)|tensorboard|metrics?|events?)[-_]?(dir|path|file)")
OUTPUT_FLAG = re.compile(
    r"(?i)(\b|_)(out|output|export|save|checkpoints?|ckpt|logs?|summaries)[-_]?(dir|path)$"
)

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


def own_command(container: Field) -> list[Field]:
    """The user's own words, without the installer of `code.requirements`."""
    return list(container["command"])[installer_length(container["command"].raw) :]


def program_name(word: str) -> str:
    return word.rpartition("/")[2]


def shell_script(container: Field) -> list[Field] | None:
    """The script of `sh -c` and the words after it; None for any other command."""
    command = own_command(container)
    if not command or program_name(command[0].text) not in SHELLS:
        return None
    words = [*command[1:], *container["args"]]
    has_script = False
    while words and re.fullmatch(r"[-+][\w-]+", option := words[0].text):
        letters = "" if option.startswith("--") else option
        has_script |= "c" in letters
        del words[: 2 if "o" in letters.lower() else 1]  # as in `-o pipefail`
    return words if has_script else None


def script_file(container: Field) -> NamedPath | None:
    """The file that the container runs first. Its `name` is the interpreter, if there is one."""
    if script := shell_script(container):
        match = _PLAIN_SCRIPT.match(script[0].text)
        words = [(text, script[0]) for text in (match[1].split() if match else ())]
    else:
        fields = [*own_command(container), *container["args"]] if container["command"] else []
        words = [(each.text, each) for each in fields[:3] if not each.is_unknown]
    interpreter = ""
    if words and (name := program_name(words[0][0])) and (name in SHELLS or PYTHON.fullmatch(name)):
        interpreter, words = name, [word for word in words[1:] if word[0] != "-u"]
    # Without an interpreter, a bare name is sought in PATH.
    if not words or not re.fullmatch(r"[\w./][\w./-]*" if interpreter else r"\S*/\S+", words[0][0]):
        return None
    path = normpath(join(container["workingDir"].text, words[0][0]))
    return NamedPath(interpreter, path, words[0][1]) if path.startswith("/") else None


def named_paths(container: Field) -> list[NamedPath]:
    """The values of flags and variables that are absolute paths."""
    found, flag = [], ""
    for word in (*container["command"], *container["args"]):
        text = word.raw if isinstance(word.raw, str) else ""
        if "/" in text:
            pairs = _FLAG_WITH_PATH.findall(f"{flag} {text}")
            found += [NamedPath(name, normpath(path), word) for name, path in pairs]
        flag = text if text.startswith("-") and "=" not in text and " " not in text else ""
    for variable in container["env"]:
        value = variable["value"]
        if isinstance(value.raw, str) and re.fullmatch(_PATH, value.raw):
            found.append(NamedPath(variable["name"].text, normpath(value.raw), value))
    return found
