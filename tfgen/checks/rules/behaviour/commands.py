"""Commands that cannot start, or that were written as if a shell read them."""

import re

from tfgen.checks.commands import PYTHON, SHELLS, program_name, shell_script
from tfgen.checks.engine import Faults, extends, rule
from tfgen.checks.views import Container, Role
from tfgen.phrases import did_you_mean, quoted
from tfgen.spelling import corrected_value

_SHELL_OPERATORS = ("&&", "||", "2>&1", ">>")
# A path may have a space in it, but not before a flag or another path, or after an interpreter.
_SEVERAL_WORDS = re.compile(r"[^\s/\\]+\s+\S|\S+\s+[-/]|\S*/(python[\d.]*|bash|sh)\s+\S")
# An image may have a program named `export`, so that counts only before an assignment.
_SHELL_START = re.compile(r"(cd|source|\.)( |$)|(export )?\w+=")
_INTERPRETER = re.compile(r"(\S*/)?(python[\d.]*|bash|sh)")
_WRONG_WAY_TO_PYTHON = re.compile(r"(\S*python[\d.]* -m|(\S*/)?(ba)?sh) [\w./-]+\.py(?!\S)")
_STOCK_IMAGE = re.compile(
    r"(docker\.io/)?(library/)?(tensorflow/tensorflow|pytorch/pytorch|python|ubuntu)([:@]|$)"
)
_USE_A_SHELL = "Write `command: [sh, -c]`, with the whole line as the one item of `args`."


@rule(
    "command-not-split",
    "error",
    on="Container",
    needs=("command",),
    reason="No shell reads `command`: its first item is the program's file name, spaces and all.",
    fix="Make each word an item, or start the list with `sh`, `-c`.",
)
def command_not_split(container: Container) -> Faults:
    program = next(iter(container.own_words), None)
    if program is not None and _SEVERAL_WORDS.match(program.text):
        yield program.fault(f"there is no program named {quoted(program.text)}")


@rule(
    "invalid-command",
    "error",
    on="Container",
    needs=("command",),
    reason="The first item of `command` names a program, and what follows Python or a shell names "
    "its script. With anything else the container fails as it starts.",
    fix="Start `command` with the program, as in `[python, train.py]`.",
)
def invalid_command(container: Container) -> Faults:
    words = container.own_words
    if not words or _SEVERAL_WORDS.match(program := words[0].text):
        return
    if _SHELL_START.match(" ".join(word.text for word in words[:2])):
        yield words[0].fault(f"only a shell understands {quoted(program)}", _USE_A_SHELL)
    elif program.startswith("-"):
        fix = "Move the flags to `args`: `command` replaces the image's entrypoint."
        yield words[0].fault(f"the `command` starts with the flag {quoted(program)}", fix)
    elif not program or program.strip(" \t\n,") != program:
        yield words[0].fault(f"there is no program named {quoted(program)}")
    elif len(words) > 1 and (problem := _script_problem(program_name(program), words[1].text)):
        yield words[1].fault(*problem)


def _script_problem(program: str, script: str) -> tuple[str, str] | None:
    """The message and the fix."""
    if program in SHELLS and not script.startswith("-") and _SEVERAL_WORDS.match(script):
        return f"without `-c`, {quoted(program)} takes {quoted(script)} for a file", _USE_A_SHELL
    if PYTHON.fullmatch(program) and re.match(r"--(?!help|version|check-hash)\w", script):
        return f"Python itself gets the flag {quoted(script)}", "Name the script before its flags."
    if PYTHON.fullmatch(program) and PYTHON.fullmatch(script.partition(" ")[0]):
        fix = "Name Python once: `args` are added to `command`."
        return f"Python takes {quoted(script)} for its script", fix
    return None


@rule(
    "no-program",
    "warning",
    on=("OperatorJob.role", "JobSet.role"),
    reason="The stock images of TensorFlow, PyTorch and Python have no entrypoint that trains, and "
    "a program with no folder in its name is sought only in PATH. The job fails at once, or "
    "succeeds without training.",
    fix="Set `command` to the interpreter and its script, as in `[python, train.py]`.",
)
def no_program(role: Role) -> Faults:
    if (trainer := role.trainer) is None or trainer["stdin"]:
        return
    if words := trainer.own_words:
        program, start = words[0].text, " ".join([word.text for word in words[:3]])
        if len(words) == 1 and _INTERPRETER.fullmatch(program):
            yield words[0].fault(f"the `command` gives {quoted(program)} no script to run")
        elif program.endswith(".py") and not {" ", "/"} & {*program}:
            yield words[0].fault(f"the `command` {quoted(program)} is sought only in PATH")
        elif wrong := _WRONG_WAY_TO_PYTHON.match(start):
            yield words[0].fault(f"the `command` {quoted(wrong[0])} does not run a Python file")
    elif _STOCK_IMAGE.match(image := trainer["image"].text) and role.job.kind != "TrainJob":
        first = next(iter(trainer["args"]), None)
        if first is None:
            yield trainer["image"].fault(f"with no `command`, {quoted(image)} runs no training")
        elif re.match(r"-|[\w-]+\.py$", first.text) or _SEVERAL_WORDS.match(first.text):
            yield first.fault(f"with no `command`, {quoted(first.text)} is taken for the program")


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
    words = shell_script(container)
    if words == []:
        yield container["command"].fault("the shell's `-c` has no script", "Add it as `args`.")
    if not words or re.search(r"\$\{?[\d@*#]", words[0].text):
        return
    script, *rest = words
    # One word may be there to name the script.
    if len(rest) > 1 or (rest and rest[0].text not in (*SHELLS, "--", "_", "")):
        message = f"the shell runs only {quoted(script.text)}, and ignores {quoted(rest[0].text)}"
        yield rest[0].fault(message)


@extends("shell-ignores-arguments", on="Container", needs=("command",), mentions=(r"\n",))
def flags_on_their_own_line(container: Container) -> Faults:
    for script in (shell_script(container) or [])[:1]:
        # Here-documents, quoted text and arrays may hold such lines.
        text = re.sub(r"""(?s)<<.*|'[^']*'|"[^"]*"|\([^()]*\)""", "x", script.text)
        if flag := re.search(r"(?m)^[^#\n]*[^\\\s] *\n\s*(--\w[\w-]*)(?![\w=*|-]*\))", text):
            message = f"the shell takes the line that starts with {quoted(flag[1])} for a command"
            yield script.fault(message, "End the line before it with `\\`.")


@rule(
    "needs-a-shell",
    "warning",
    on="Container",
    needs=("command", "args"),
    reason="Without a shell, nothing splits an argument at its spaces, removes its quotes, expands "
    "`$NAME` or acts on `&&`.",
    fix="Write `--flag=value`, and `$(NAME)` for a variable of the container.",
)
def needs_a_shell(container: Container) -> Faults:
    words = [word for word in container.own_words or container["args"] if not word.is_unknown]
    if not re.search("""[ $&|>"']""", "".join(word.text for word in words)):
        return
    # The image's entrypoint may be a shell, unless it is given flags.
    if not container["command"] and not words[0].text.startswith("--"):
        return
    # After `-c` comes a program's text.
    if any(re.fullmatch(r"-[a-z]*c[a-z]?", word.text) for word in words):
        return
    if operator := next((word for word in words if word.text in _SHELL_OPERATORS), None):
        yield operator.fault(f"{quoted(operator.text)} reaches the program as text", _USE_A_SHELL)
    for word in words[1:] if container["command"] else words:
        if re.match(r"--[\w-]+ +\S|\S+\.py +--?\w", word.text):
            yield word.fault(f"{quoted(word.text)} reaches the program as one argument")
        elif re.fullmatch(r"""--[\w.-]+=(["'])(/|\w+://)[^"']*\1""", word.text):
            yield word.fault(
                f"the quotes in {quoted(word.text)} become part of the path", "Remove them."
            )
        for name in re.findall(r"(?<!\$)\$\{?(\w+)", word.text):
            if container.variable(name) is not None:
                yield word.fault(f"nothing expands {quoted('$' + name)}", f"Write `$({name})`.")


@rule(
    "variable-not-expanded",
    "warning",
    on="Container",
    needs=("env",),
    mentions=("$(",),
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


@extends("variable-not-expanded", on="Container", needs=("env",), mentions=("$(",))
def misspelt_variable(container: Container) -> Faults:
    """A controller or a webhook may add variables, so only a near miss counts."""
    for word in container.words:
        if not isinstance(word.raw, str) or "$(" not in word.raw or container["envFrom"]:
            continue
        names = [variable["name"].text for variable in container["env"]]
        for name in re.findall(r"\$\(([A-Z_][A-Z\d_]*)\)", word.text.replace("$$", "")):
            if name not in names and corrected_value(name, names):
                message = f"the container has no variable {quoted(name)}{did_you_mean(name, names)}"
                yield word.fault(message, "Correct the name.")
