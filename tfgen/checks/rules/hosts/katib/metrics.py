"""The metrics collector's settings, and what it does to the container that trains."""

import re
import shlex
import warnings

from tfgen.checks.commands import is_within, named_paths, script_file
from tfgen.checks.embedded.katib import Experiment, Trial
from tfgen.checks.embedded.placeholders import PLACEHOLDER
from tfgen.checks.engine import Faults, extends, rule
from tfgen.checks.fields import Field
from tfgen.checks.views import Container
from tfgen.phrases import described, listed, quoted

# By collector: what `fileSystemPath` may have as `kind` and `format`. Empty text is the default.
_PATH_CHOICES: dict[str, dict[str, tuple[str, ...]]] = {
    "File": {"kind": ("", "File"), "format": ("", "TEXT", "JSON")},
    "TensorFlowEvent": {"kind": ("", "Directory"), "format": ("",)},
    "Custom": {"kind": ("File", "Directory")},
}
_LOG_FLAG = re.compile(r"(?i)(log|summar(y|ie)|tensorboard|metric|event)s?[-_]?(dir|path|file)")
_METRICS_VOLUME = "metrics-volume"


@rule(
    "katib-collector",
    "error",
    on="Experiment",
    reason="Katib refuses a metrics collector whose source does not suit its kind.",
    fix="Correct `metricsCollectorSpec`.",
)
def collector(experiment: Experiment) -> Faults:
    spec = experiment["spec"]["metricsCollectorSpec"]
    kind, source = spec["collector"]["kind"], spec["source"]
    if kind.text in ("", "StdOut", "Push"):
        return
    if kind.text == "Custom" and not spec["collector"]["customCollector"].is_set:
        yield kind.fault("a `Custom` collector has no container", "Add `customCollector`.")
    if kind.text in _PATH_CHOICES and source["fileSystemPath"].is_set:
        yield from _path_faults(source["fileSystemPath"], kind.text)
    if kind.text == "PrometheusMetric":
        port, path = source["httpGet"]["port"], source["httpGet"]["path"]
        if port and not str(port.value).isdecimal():
            yield port.fault(f"the collector's port is {quoted(port.value)}", "Give a number.")
        if path and not path.text.startswith("/"):
            yield path.fault(f"the path {quoted(path.text)} is relative", "Start it with `/`.")
    is_json = kind.text == "File" and source["fileSystemPath"]["format"].text == "JSON"
    if is_json and source["filter"].is_set:
        yield source["filter"].fault("a `JSON` file takes no `filter`", "Remove it.", at_key=True)
    for pattern in source["filter"]["metricsFormat"]:
        if problem := _pattern_problem(pattern.text):
            fix = r"Write a pattern of Go's, such as `([\w-]+)=([\d.]+)`."
            yield pattern.fault(f"the filter {quoted(pattern.text)} {problem}", fix)


def _path_faults(source: Field, collector: str) -> Faults:
    path = source["path"]
    if (path or collector == "Custom") and not path.text.startswith("/"):
        message = f"the collector's `path` is {described(path.value)}"
        yield path.fault(message, "Give a path that starts with `/`.")
    for key, choices in _PATH_CHOICES[collector].items():
        if source[key].text not in choices:
            message = f"the `{key}` of a `{collector}` collector is {described(source[key].value)}"
            fix = f"Use {listed(filter(None, choices))}." if any(choices) else "Remove it."
            yield source[key].fault(message, fix)


def _pattern_problem(pattern: str) -> str | None:
    if not re.search(r"\(.*\).*\(.*\)", pattern[:1000]):
        return "needs two groups: the metric's name, and its value"
    plain = re.sub(r"\\[^1-9]", "x", pattern)  # Go has escapes that Python lacks
    if re.search(r"\(\?<?[=!]", plain):
        return "looks ahead or behind, which Go's patterns cannot"
    # So do its flags, its names of groups and its classes of characters.
    plain = re.sub(r"\[[^]]+\]", "x", re.sub(r"\(\?[\w-]*\)|(?<=\()\?[^:>]*[:>]", "", plain))
    with warnings.catch_warnings(action="ignore"):
        try:
            re.compile(plain)
        except (re.error, RecursionError, OverflowError):
            return "is not a regular expression"
    return None


def _wrapped(experiment: Experiment) -> list[tuple[Trial, Container]]:
    trial = experiment.trial
    return [(trial, each) for each in trial.wrapped_containers] if trial else []


def _has_bare_shell(container: Container) -> bool:
    return [word.text for word in container.words[:2]] in (["sh", "-c"], ["bash", "-c"])


def _stays_whole(word: Field) -> bool:
    """Whether a shell reads the text as one word."""
    text = PLACEHOLDER.sub("x", word.text)
    unquoted = re.sub(r"""\\.|'[^']*'|"[^"]*"|\$\([^)]*\)""", "x", text)
    return not re.search(r"""[\s;&|()<>'"]""", unquoted.strip())


@rule(
    "katib-rewrites-command",
    "error",
    on="Experiment",
    reason="To collect metrics, Katib joins `command` and `args` with spaces and no quotes. It "
    "keeps a script whole only after `sh -c` or `bash -c`.",
    fix="Start `command` with exactly `sh`, `-c` or `bash`, `-c`, and put the rest in the script.",
)
def rewrites_command(experiment: Experiment) -> Faults:
    for _, container in _wrapped(experiment):
        if start := _start_of_split_script(container):
            message = f"Katib does not know the command {quoted(start)}, and splits its script"
            yield container.words[0].fault(message)


def _start_of_split_script(container: Container) -> str | None:
    """For example `/bin/bash -c` or `python -c`, if the script after it will be split."""
    words = container.words
    if _has_bare_shell(container) or not container["command"]:
        return None
    for program, option, script in zip(words, words[1:], words[2:], strict=False):
        is_interpreter = re.fullmatch(r"(.*/)?((ba|da|z)?sh|python[\d.]*)|-[a-z]+", program.text)
        if is_interpreter and re.fullmatch(r"-[a-z]*c", option.text):
            return None if _stays_whole(script) else f"{words[0].text} {option.text}"
        if not is_interpreter:
            break
    return None


@rule(
    "katib-splits-argument",
    "warning",
    on="Experiment",
    reason="To collect metrics, Katib joins `command` and `args` into one shell line with no "
    "quotes, so the shell acts on their spaces, quotes and brackets.",
    fix="Put the value in quotes for the shell, or pass it in `env`.",
)
def splits_argument(experiment: Experiment) -> Faults:
    for _, container in _wrapped(experiment):
        if _has_bare_shell(container) or _start_of_split_script(container):
            continue
        for word in container.words:
            # `--rate 0.1` and `&&` are written for that shell.
            flag, _, value = word.text.partition("=")
            is_value = re.fullmatch(r"--?[\w.-]+", flag) and not re.search(r"\s--?[a-z]", value)
            is_json = re.search(r'^[^\']*[{\[]\s*"', word.text)
            if is_json or (is_value and not _stays_whole(word)):
                shown = f"{flag}={shlex.quote(value)}" if is_value else shlex.quote(word.text)
                message = f"a shell reads {quoted(word.text)} before the program does"
                yield word.fault(message, f"Write {quoted(shown)}, or pass the value in `env`.")


@rule(
    "katib-metrics-folder",
    "error",
    on="Experiment",
    reason=f"Katib mounts an empty volume, `{_METRICS_VOLUME}`, over the folder that it collects "
    "metrics from.",
    fix="Collect metrics from a folder of their own, such as `/var/log/katib/`.",
)
def metrics_folder(experiment: Experiment) -> Faults:
    for trial, container in _wrapped(experiment):
        folder, script = trial.metrics_folder, script_file(container)
        if script is not None and is_within(script.path, folder):
            message = f"Katib's empty volume at {quoted(folder)} hides {quoted(script.path)}"
            yield script.field.fault(message)
        for mount in container["volumeMounts"]:
            if mount["mountPath"].text == folder:
                message = f"Katib mounts its own volume at {quoted(folder)}, so the pod is refused"
                yield mount["mountPath"].fault(message)
            elif mount["name"].text == _METRICS_VOLUME:
                message = f"Katib adds its own {quoted(_METRICS_VOLUME)}, so the pod is refused"
                yield mount["name"].fault(message, "Rename the volume.")


@rule(
    "katib-metrics-elsewhere",
    "warning",
    on="Experiment",
    reason="A trial has no metrics unless it writes them where the collector reads.",
    fix="Use one path for the program and for `metricsCollectorSpec.source.fileSystemPath`.",
)
def metrics_elsewhere(experiment: Experiment) -> Faults:
    for trial, container in _wrapped(experiment):
        paths, folder = named_paths(container), trial.metrics_folder
        logs = [each for each in paths if _LOG_FLAG.search(each.name)]
        agrees = (is_within(each.path, folder) or is_within(folder, each.path) for each in paths)
        if logs and trial.collector != "StdOut" and not any(agrees):
            message = (
                f"the trial writes to {quoted(logs[0].path)}, and Katib reads {quoted(folder)}"
            )
            yield logs[0].field.fault(message)


@extends("katib-metrics-elsewhere", on="Experiment")
def output_not_redirected(experiment: Experiment) -> Faults:
    for trial, container in _wrapped(experiment):
        line = " ".join(word.text for word in container.words)
        has_ended = line.rstrip(" ").endswith(("\n", ";"))
        if has_ended and trial.collector == "StdOut" and trial.metrics_folder not in line:
            yield container.words[-1].fault(
                "the command ends before the redirection that Katib adds to read its output",
                "Remove the last `;` or line break: write `|-` or `>-` for a block of text.",
            )
