"""Commands and variables that were written as if a shell read them."""

import re

from tfgen.checks.engine import Faults, rule
from tfgen.checks.fields import Field
from tfgen.checks.views import Container
from tfgen.phrases import quoted
from tfgen.workloads.commands import installer_length

_SHELLS = ("sh", "bash", "dash", "ash", "zsh")
_SHELL_OPERATORS = ("&&", "||", "2>&1", ">>")
_USE_A_SHELL = "Write `command: [sh, -c]`, with the whole line as the one item of `args`."


def _command(container: Container) -> list[Field]:
    """The user's own words, without the installer of `code.requirements`."""
    return list(container["command"])[installer_length(container["command"].raw) :]


@rule(
    "command-not-split",
    "error",
    on="Container",
    needs=("command",),
    reason="No shell reads `command`: its first item is the program's file name, spaces and all.",
    fix="Make each word an item, or start the list with `sh`, `-c`.",
)
def command_not_split(container: Container) -> Faults:
    program = next(iter(_command(container)), None)
    # A path may have a space in it, but not before a flag or another path, or after an interpreter.
    words = r"[^\s/\\]+\s+\S|\S+\s+[-/]|\S*/(python[\d.]*|bash|sh)\s+\S"
    if program is not None and re.match(words, program.text):
        yield program.fault(f"there is no program named {quoted(program.text)}")


def _script_and_arguments(container: Container) -> list[Field] | None:
    """What follows the options of `sh -c`; None for any other command."""
    program, *words = _command(container)
    if program.text.rpartition("/")[2] not in _SHELLS:
        return None
    words += container["args"]
    has_script = False
    while words and re.fullmatch(r"[-+][\w-]+", option := words[0].text):
        letters = "" if option.startswith("--") else option
        has_script |= "c" in letters
        del words[: 2 if "o" in letters.lower() else 1]  # as in `-o pipefail`
    return words if has_script else None


@rule(
    "shell-ignores-arguments",
    "warning",
    on="Container",
    needs=("command",),
    reason="`sh -c` runs only the next item. Later ones become `$0`, `$1` and so on, which this "
    "script never reads.",
    fix='Join the words into one item, or end the script with `"$@"` and put `sh` after it.',
)
def shell_ignores_arguments(container: Container) -> Faults:
    words = _script_and_arguments(container) if _command(container) else None
    if words == []:
        yield container["command"].fault("the shell's `-c` has no script", "Add it as `args`.")
    if not words or re.search(r"\$\{?[\d@*#]", words[0].text):
        return
    script, *rest = words
    # One word may be there to name the script.
    if len(rest) > 1 or (rest and rest[0].text not in (*_SHELLS, "--", "_", "")):
        message = f"the shell runs only {quoted(script.text)}, and ignores {quoted(rest[0].text)}"
        yield rest[0].fault(message)


@rule(
    "needs-a-shell",
    "warning",
    on="Container",
    needs=("command",),
    reason="Without a shell, nothing splits an argument at its spaces, expands `$NAME` or acts on "
    "`&&`.",
    fix="Write `--flag=value`, and `$(NAME)` for a variable of the container.",
)
def needs_a_shell(container: Container) -> Faults:
    words = [word for word in (*_command(container), *container["args"]) if not word.is_unknown]
    if not re.search("[ $&|>]", "".join(word.text for word in words)):
        return
    # After `-c` comes a program's text.
    if any(re.fullmatch(r"-[a-z]*c[a-z]?", word.text) for word in words):
        return
    if operator := next((word for word in words if word.text in _SHELL_OPERATORS), None):
        yield operator.fault(f"{quoted(operator.text)} reaches the program as text", _USE_A_SHELL)
    for word in words[1:]:
        if re.match(r"--[\w-]+ +\S|\S+\.py +--?\w", word.text):
            yield word.fault(f"{quoted(word.text)} reaches the program as one argument")
        for name in re.findall(r"(?<!\$)\$\{?(\w+)", word.text):
            if container.variable(name) is not None:
                yield word.fault(f"nothing expands {quoted('$' + name)}", f"Write `$({name})`.")


@rule(
    "variable-not-expanded",
    "warning",
    on="Container",
    needs=("env",),
    reason="`$(NAME)` in a variable is replaced only if NAME comes earlier in `env`. The image's "
    "own variables are not seen.",
    fix="Move the variable that it reads above it.",
)
def variable_not_expanded(container: Container) -> Faults:
    if "$(" not in str(container["env"].raw) or container["envFrom"]:
        return
    variables = list(container["env"])
    names = [variable["name"].text for variable in variables]
    for position, variable in enumerate(variables):
        value = variable["value"]
        for name in re.findall(r"\$\(([^()]+)\)", value.text.replace("$$", "")):
            if name == names[position]:
                fix = "Write out the whole value, or extend it in a shell."
                yield value.fault(f"{quoted(name)} cannot read its own earlier value", fix)
            elif name in names[position:]:
                yield value.fault(f"{quoted(name)} is set after the variable that reads it")
