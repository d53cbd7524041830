"""The options of `tfgen pipeline` that are wrong whatever the file holds."""

import re
from collections.abc import Mapping

from tfgen.findings import TfgenError
from tfgen.phrases import quoted
from tfgen.pipelines.work import Ranking
from tfgen.workloads.conditions import ConditionError, parse_condition


def parse_ranking(maximize: str | None, minimize: str | None) -> Ranking | None:
    if maximize and minimize:
        raise TfgenError("give --maximize or --minimize, not both")
    return Ranking(output, bool(maximize)) if (output := maximize or minimize) else None


def check_account_and_image(account: str | None, image: str | None) -> None:
    if account and not re.fullmatch(r"[a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?", account):
        raise TfgenError(f"{quoted(account)} is not the name of a service account, as in ml-steps")
    if image and not re.fullmatch(r"\w[\w./:@-]*", image, re.ASCII):
        raise TfgenError(f"{quoted(image)} is not an image, as in example.com/kubectl:1.34")


def check_conditions(success: str | None, failure: str | None) -> None:
    if failure and not success:
        raise TfgenError("--failure needs --success, or the step would not wait")
    for option, text in (("--success", success), ("--failure", failure)):
        try:
            if text is not None and not parse_condition(text):
                raise ConditionError("it is empty")
        except ConditionError as error:
            raise TfgenError(f"{option} {quoted(text)} is not a condition: {error}") from None


def parse_queries(outputs: Mapping[str, str]) -> dict[str, str]:
    """Each JSONPath in braces."""
    if not isinstance(outputs, Mapping):
        raise TfgenError('`outputs` maps names to JSONPaths, as in {"phase": "{.status.phase}"}')
    queries = {}
    for name, path in outputs.items():
        queries[name] = f"{{{path}}}" if path.startswith(".") else path
        if not re.fullmatch("[A-Za-z][A-Za-z0-9_-]*", name):
            raise TfgenError(f"an output's name is letters, digits, - and _, not {quoted(name)}")
        if not re.fullmatch(r"\{\.[^{}\n]*\}", queries[name]):
            raise TfgenError(f"{quoted(path)} is not one JSONPath, such as {{.status.phase}}")
    return queries
