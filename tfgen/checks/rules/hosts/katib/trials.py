"""Katib trial templates: their parameters, their conditions, and the container that reports."""

import re

from tfgen.checks.embedded.katib import Experiment, Trial
from tfgen.checks.engine import Faults, extends, rule
from tfgen.checks.fields import Fault, Field, Root
from tfgen.documents import dig
from tfgen.phrases import did_you_mean, listed, quoted
from tfgen.workloads.kinds import KINDS, OPERATOR_LABEL, is_job, replica_specs
from tfgen.workloads.statuses import missing_field, unknown_condition

_CONDITIONS = ("successCondition", "failureCondition")
_KINDS_WITH_DEFAULTS = ("Job", "TFJob", "PyTorchJob", "XGBoostJob", "MPIJob", "TrainJob")
# Many other fields are pointers in Go, and keep a `false` or an empty text.
_PLAIN_FIELDS = (
    *("hostNetwork", "hostPID", "hostIPC", "stdin", "stdinOnce", "tty"),
    *("value", "readOnly", "subPath", "workingDir"),
)
_METADATA = re.compile(
    r"\$\{trialSpec\.(?:Name|Namespace|Kind|APIVersion|(Labels|Annotations)\[(.+)\])\}"
)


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


@extends("missing-field", on="Experiment")
def trial_without_kind(experiment: Experiment) -> Faults:
    job = experiment.trial and experiment.trial.job
    # A job that is known by its roles gets a more exact finding of its own.
    if job and not any(str(each.key).endswith("ReplicaSpecs") for each in Root(job)["spec"]):
        for key in [key for key in ("apiVersion", "kind") if not dig(job.data, key)][:1]:
            yield Fault(job, (key,), f"the trial has no `{key}`", f"Add `{key}`.")


@extends("missing-key", on="Experiment")
def template_not_in_config_map(experiment: Experiment) -> Faults:
    holder, key = experiment.config_map, experiment.template["configMap"]["templatePath"]
    if holder is not None and key.text not in (keys := [each.key for each in holder["data"]]):
        message = f"the ConfigMap {quoted(holder.name)} has no key {quoted(key.text)}"
        yield key.fault(message + did_you_mean(key.text, keys))


@rule(
    "katib-parameters",
    "error",
    on="Experiment",
    reason="Katib needs each search parameter to have one trial parameter, and each trial "
    "parameter to be used in the template.",
    fix="Make `parameters`, `trialParameters` and the template's placeholders agree.",
)
def parameters(experiment: Experiment) -> Faults:
    declared = list(experiment.template["trialParameters"])
    references = [each["reference"] for each in declared]
    if faults := list(_wrong_references(experiment, references)):
        yield from faults
    else:
        for name in (each["name"] for each in experiment.parameters):
            if name.text not in [reference.text for reference in references]:
                yield name.fault(f"no entry of trialParameters refers to {quoted(name.text)}")
    # A misspelt placeholder leaves its parameter unused, and is reported already.
    if (trial := experiment.trial) and not trial.undeclared_parameters:
        for name in (each["name"] for each in declared):
            if (placeholder := f"${{trialParameters.{name.text}}}") not in trial.text:
                yield name.fault(f"the template never uses {quoted(placeholder)}")


def _wrong_references(experiment: Experiment, references: list[Field]) -> Faults:
    searched, seen = [each["name"].text for each in experiment.parameters], set()
    for reference in references:
        text = reference.text
        if text in seen:
            yield reference.fault(f"{quoted(text)} is referred to twice")
        elif text.startswith("${trialSpec."):
            yield from _metadata_faults(reference, experiment.trial)
        elif searched and text not in searched:
            message = f"the reference {quoted(text)} is not in spec.parameters"
            yield reference.fault(message, f"Use {listed(searched)}.")
        seen.add(text)


def _metadata_faults(reference: Field, trial: Trial | None) -> Faults:
    if (match := _METADATA.fullmatch(reference.text)) is None:
        choices = ("Name", "Namespace", "Kind", "APIVersion", "Labels[KEY]", "Annotations[KEY]")
        message = f"Katib does not know {quoted(reference.text)}"
        yield reference.fault(message, f"After `trialSpec.`, write {listed(choices)}.")
    elif trial and match[1] and not Root(trial.job)["metadata"][match[1].lower()][match[2]].is_set:
        message = f"the trial's `metadata.{match[1].lower()}` has no {quoted(match[2])}"
        yield reference.fault(message, "Add it to the trial, or correct the key.")


@rule(
    "katib-primary",
    "error",
    on="Experiment",
    reason="Katib adds its metrics collector to the primary container of the primary pods. With "
    "no such container the pod is refused, and with no such pod no metrics arrive.",
    fix="Set `primaryContainerName` to the container that trains, such as `tensorflow`.",
)
def primary(experiment: Experiment) -> Faults:
    name, trial = experiment.template["primaryContainerName"], experiment.trial
    pods = trial.primary_pods if trial and _is_current_job(trial) else []
    containers = [[each["name"].text for each in pod["containers"]] for pod in pods]
    fix = next((f"Set `primaryContainerName: {n}`." for names in containers for n in names), "")
    if not name:
        yield experiment.template.fault("primaryContainerName is missing", fix, at_key=True)
    elif any(all(names) and names and name.text not in names for names in containers):
        message = f"primaryContainerName {quoted(name.text)} is not a container of the job"
        yield name.fault(message, fix)
    wanted = experiment.template["primaryPodLabels"]
    is_operators = trial and trial.job.api_version == "kubeflow.org/v1"
    if wanted and not pods and trial and is_operators and replica_specs(trial.job.data):
        labels = listed((f"{each.key}: {each.text}" for each in wanted), "and")
        fix = f"Use `{OPERATOR_LABEL}job-role: master`, which marks the chief or worker 0."
        yield wanted.fault(f"primaryPodLabels match no pod of the job: {labels}", fix)


def _is_current_job(trial: Trial) -> bool:
    return is_job({"apiVersion": trial.job.api_version, "kind": trial.job.kind})


@rule(
    "katib-condition",
    "error",
    on="Experiment",
    reason="Katib's conditions are GJSON queries on the job. With one that finds nothing, trials "
    "never end. Katib has defaults only for a `trialSpec` of the usual kinds.",
    fix="Remove it: Katib's default is right for the training operator's jobs.",
)
def condition(experiment: Experiment) -> Faults:
    template, trial = experiment.template, experiment.trial
    kind = trial.job.kind if trial else ""
    is_shared = template["configMap"] and not template["trialSpec"]
    absent = [key for key in _CONDITIONS if not template[key]]
    if absent and (is_shared or (kind and kind not in _KINDS_WITH_DEFAULTS)):
        what = "a template in a ConfigMap" if is_shared else f"a {kind}"
        fix = " ".join(f"Add `{key}: {_query(key, kind)}`." for key in absent)
        message = f"Katib has no default {listed(absent)} for {what}"
        yield template.fault(message, fix, at_key=True)
    for key in template.present(*_CONDITIONS) if trial and _is_current_job(trial) else ():
        if problem := _query_problem(template[key].text, key, kind):
            fix = f"Write `{_query(key, kind)}`."
            yield template[key].fault(f"{key} cannot work: {problem}", fix)


def _ending(key: str, kind: str) -> str:
    success = KINDS[kind].success if kind in KINDS else "Succeeded"
    return success if key == "successCondition" else "Failed"


def _query(key: str, kind: str) -> str:
    if kind == "Workflow":
        return f'status.[@this].#(phase=="{_ending(key, kind)}")#'
    return f'status.conditions.#(type=="{_ending(key, kind)}")#|#(status=="True")#'


def _query_problem(query: str, key: str, kind: str) -> str | None:
    field = re.match(r"\w+(\.\w+)*", query)
    if field and (reason := missing_field(field[0], None, kind)):
        return reason
    if "#(" not in query and re.search("[=<>]", query):
        return 'a comparison must be inside a query such as `status.conditions.#(type=="Failed")#`'
    types = re.findall(r'\btype\s*==?\s*"([^"]*)"', query)
    return next(filter(None, (unknown_condition([name], kind) for name in types)), None)


@rule(
    "katib-empty-field",
    "error",
    on="Trial",
    reason="Katib refuses a batch Job that changes when Go reads and writes it, and Go leaves out "
    "these fields when they are empty or false.",
    fix="Remove the field: that is its default.",
)
def empty_field(trial: Trial) -> Faults:
    is_batch_job = (trial.job.api_version, trial.job.kind) == ("batch/v1", "Job")
    for pod in trial.primary_pods if is_batch_job and trial.site.host == "katib" else ():
        containers = [*pod["initContainers"], *pod["containers"]]
        items = [
            item for each in containers for key in ("env", "volumeMounts") for item in each[key]
        ]
        for field in (field for owner in (pod, *containers, *items) for field in owner):
            if field.raw == [] or (field.raw in (False, "") and field.key in _PLAIN_FIELDS):
                message = f"Katib refuses {quoted(field.key)} when it is {quoted(field.raw)}"
                yield field.fault(message, at_key=True)
