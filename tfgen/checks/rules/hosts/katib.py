"""Katib trial templates: their parameters, and the pod and container that report metrics."""

import json
import re
from typing import Any

from tfgen.checks.embedded.katib import API_VERSION, Trial, outdated_field
from tfgen.checks.embedded.workflow import by_name
from tfgen.checks.engine import Faults, rule
from tfgen.checks.fields import Fault
from tfgen.documents import Document, Object, dig
from tfgen.phrases import listed, quoted
from tfgen.workloads.kinds import OPERATOR_LABEL, replica_layout, replica_specs
from tfgen.workloads.statuses import missing_field

_CONDITION_TYPES = ("Created", "Running", "Restarting", "Suspended", "Succeeded", "Failed")


@rule(
    "katib-old-api",
    "error",
    on="Host",
    reason=f"Current Katib serves only the Experiment of {API_VERSION}, which has no Go templates.",
    fix=f"Write an Experiment of `{API_VERSION}`, with the job under `trialTemplate.trialSpec` and "
    "`${trialParameters.NAME}` for each value. `tfgen migrate` changes only the TFJob inside.",
)
def old_api(host: Document) -> Faults:
    path = outdated_field(host)
    if path == ("apiVersion",):
        message = f"Katib no longer serves the {host.kind} of {quoted(host.api_version)}"
        yield Fault(host, path, message)
    elif path:
        yield Fault(host, path, f"{quoted(API_VERSION)} has no `goTemplate`", at_key=True)


@rule(
    "katib-trial-named",
    "error",
    on="Trial",
    reason="Katib names each trial's job itself, and refuses a template with a name or namespace.",
    fix="Remove it.",
)
def trial_named(trial: Trial) -> Faults:
    for key in ("name", "namespace") if trial.site.host == "katib" else ():
        if dig(trial.job.data, "metadata", key):
            yield Fault(trial.job, ("metadata", key), f"the trial sets metadata.{key}")


@rule(
    "katib-parameters",
    "error",
    on="Trial",
    reason="Katib needs each search parameter to have one trial parameter, and each trial "
    "parameter to be used in the template.",
    fix="Make `parameters`, `trialParameters` and the template's placeholders agree.",
)
def parameters(trial: Trial) -> Faults:
    if trial.is_inline:
        yield from list(_wrong_references(trial)) or _unreferenced_parameters(trial)
        # A misspelt placeholder leaves its parameter unused, and is reported already.
        if not trial.undeclared_parameters:
            yield from _unused_parameters(trial)


def _references(trial: Trial) -> list[Any]:
    declared = dig(trial.template, "trialParameters")
    return [dig(each, "reference") for each in declared] if isinstance(declared, list) else []


def _wrong_references(trial: Trial) -> Faults:
    references = _references(trial)
    for index, reference in enumerate(references):
        place = trial.at("trialParameters", index, "reference")
        is_metadata = str(reference).startswith("${trialSpec.")
        if reference in references[:index]:
            yield place.fault(f"{quoted(reference)} is referred to twice")
        elif trial.search and not is_metadata and str(reference) not in trial.search:
            message = f"the reference {quoted(reference)} is not in spec.parameters"
            yield place.fault(message, f"Use {listed(trial.search)}.")


def _unreferenced_parameters(trial: Trial) -> Faults:
    for index, name in enumerate(trial.search):
        if name not in _references(trial):
            message = f"no entry of trialParameters refers to {quoted(name)}"
            yield Fault(trial.holder, ("spec", "parameters", index, "name"), message)


def _unused_parameters(trial: Trial) -> Faults:
    text = json.dumps(dig(trial.holder.data, *trial.site.path), ensure_ascii=False)
    for index, name in enumerate(trial.parameters):
        if (placeholder := f"${{trialParameters.{name}}}") not in text:
            message = f"the template never uses {quoted(placeholder)}"
            yield trial.at("trialParameters", index, "name").fault(message)


def _runs_operator_job(trial: Trial) -> bool:
    is_current = trial.job.api_version == "kubeflow.org/v1"
    return trial.is_inline and is_current and replica_layout(trial.job.kind) is not None


@rule(
    "katib-primary",
    "error",
    on="Trial",
    reason="Katib adds its metrics collector to the primary container of the primary pods. With "
    "no such container the pod is refused, and with no such pod no metrics arrive.",
    fix="Set `primaryContainerName` to the container that trains, such as `tensorflow`.",
)
def primary(trial: Trial) -> Faults:
    roles = replica_specs(trial.job.data) if _runs_operator_job(trial) else {}
    if not roles:
        return
    wanted = dig(trial.template, "primaryPodLabels")
    wanted = wanted if isinstance(wanted, dict) else {}
    specs = [spec for role, spec in roles.items() if _is_primary(trial.job, role, wanted)]
    if wanted and not specs:
        labels = listed((f"{key}: {value}" for key, value in wanted.items()), "and")
        message = f"primaryPodLabels match no pod of the job: {labels}"
        fix = f"Use `{OPERATOR_LABEL}job-role: master`, which marks the chief or worker 0."
        yield trial.at("primaryPodLabels").fault(message, fix)
    name = dig(trial.template, "primaryContainerName")
    containers = [by_name(dig(spec, "template", "spec", "containers")) for spec in specs]
    fix = next((f"Set `primaryContainerName: {n}`." for names in containers for n in names), "")
    if not name:
        yield trial.at().fault("primaryContainerName is missing", fix)
    elif any(names and str(name) not in names for names in containers):
        message = f"primaryContainerName {quoted(name)} is not a container of the job"
        yield trial.at("primaryContainerName").fault(message, fix)


def _is_primary(job: Document, role: str, wanted: Object) -> bool:
    """Whether a pod of the role has the labels. By default the deciding role is primary."""
    roles = replica_specs(job.data)
    leaders = {"chief", "master", "launcher"} & set(map(str.lower, roles))
    is_deciding = role.lower() in (leaders or {"worker"})
    own = dig(roles[role], "template", "metadata", "labels")
    labels = (own if isinstance(own, dict) else {}) | {
        OPERATOR_LABEL + "replica-type": role.lower(),
        OPERATOR_LABEL + "operator-name": f"{job.kind.lower()}-controller",
        OPERATOR_LABEL + "job-role": "master" if is_deciding else None,
    }
    varying = (OPERATOR_LABEL + "replica-index", OPERATOR_LABEL + "job-name", "katib.kubeflow.org/")
    matches = (key.startswith(varying) or labels.get(key) == wanted[key] for key in wanted)
    return all(matches) if wanted else is_deciding


@rule(
    "katib-condition",
    "error",
    on="Trial",
    reason="Katib's conditions are GJSON queries on the job. With one that finds nothing, trials "
    "never end.",
    fix="Remove it: Katib's default is right for the training operator's jobs.",
)
def condition(trial: Trial) -> Faults:
    for key in ("successCondition", "failureCondition") if _runs_operator_job(trial) else ():
        text = dig(trial.template, key)
        if isinstance(text, str) and (problem := _query_problem(text, key, trial.job.kind)):
            yield trial.at(key).fault(f"{key} cannot work: {problem}")


def _query_problem(query: str, key: str, kind: str) -> str | None:
    field = re.match(r"\w+(\.\w+)*", query)
    if field and kind == "TFJob" and (reason := missing_field(field[0], None)):
        return reason
    if "#(" not in query and re.search("[=<>]", query):
        return 'a comparison must be inside a query such as `status.conditions.#(type=="Failed")#`'
    for name in re.findall(r'\btype\s*==?\s*"([^"]*)"', query):
        if name not in _CONDITION_TYPES:
            expected = "Succeeded" if key == "successCondition" else "Failed"
            return f"a {kind} has no condition {quoted(name)}; it ends with {quoted(expected)}"
    return None
