"""TFJobValidator: `tfgen validate` on everything in a Kustomize build."""

from collections.abc import Collection, Iterator

from tfgen.build import Inputs, build
from tfgen.checks import Policy
from tfgen.documents import Document, Object
from tfgen.findings import Finding, InputError, raise_on_errors
from tfgen.jobfile.rules import INVALID_SETTING, UNKNOWN_SETTING
from tfgen.phrases import described, did_you_mean, listed, quoted

_OPTIONS = {
    "strict": (bool, "true"),
    "kubernetesVersion": (str, '"1.33"'),
    "ignore": (list, "[no-resources]"),
}
_HEADER = ("apiVersion", "kind", "metadata", "spec")


def validated(config: Document, inputs: Inputs, inapplicable: Collection[str]) -> list[Finding]:
    """The warnings. Raises InputError on errors, and on warnings too if `strict` is set."""
    spec = config.data.get("spec") or {}
    raise_on_errors(list(_faults(config, spec)))
    ignore = list(map(str, spec.get("ignore", ())))
    policy = Policy(spec.get("kubernetesVersion"), ignore, inapplicable)
    findings = build(inputs, policy=policy).findings
    if findings and spec.get("strict"):
        raise InputError(findings)
    return findings


def _faults(config: Document, spec: Object) -> Iterator[Finding]:
    fix = f"A validator's `spec` is a map of {listed(_OPTIONS, 'and')}."
    for key in sorted(config.data.keys() - _HEADER):
        yield UNKNOWN_SETTING.at(config.locate((key,), True), f"unknown field {quoted(key)}", fix)
    if not isinstance(spec, dict):
        yield INVALID_SETTING.at(config.locate(("spec",)), f"`spec` is {described(spec)}", fix)
        return
    for key, value in spec.items():
        if key not in _OPTIONS:
            message = f"unknown field {quoted(key)}{did_you_mean(key, _OPTIONS)}"
            yield UNKNOWN_SETTING.at(config.locate(("spec", key), True), message, fix)
        elif not isinstance(value, _OPTIONS[key][0]):
            message = f"{quoted(key)} cannot be {described(value)}"
            example = f"Write it as in `{key}: {_OPTIONS[key][1]}`."
            yield INVALID_SETTING.at(config.locate(("spec", key)), message, example)
