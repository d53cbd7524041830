"""What Katib's webhook demands of an Experiment's name, namespace, counts and objective."""

from tfgen.checks.embedded.katib import Experiment, outdated_field
from tfgen.checks.engine import Faults, extends, rule
from tfgen.checks.fields import Fault
from tfgen.checks.rules.admission.metadata import final_name
from tfgen.checks.schema.formats import FORMATS
from tfgen.checks.schema.katib import API_VERSION
from tfgen.documents import Document
from tfgen.phrases import quoted

_LONGEST_NAME = 40
_DEFAULT_PARALLEL_TRIALS = 3
_INJECTION_LABEL = "katib.kubeflow.org/metrics-collector-injection"


def parallel_trials(experiment: Experiment) -> int:
    return int(experiment["spec"]["parallelTrialCount"].value or _DEFAULT_PARALLEL_TRIALS)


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
    if path == ("apiVersion",) and "v1alpha" in host.api_version:
        message = f"Katib no longer serves the {host.kind} of {quoted(host.api_version)}"
        yield Fault(host, path, message)
    elif path == ("apiVersion",):
        message = f"{quoted(host.api_version)} has no {host.kind}"
        yield Fault(host, path, message, f"Write `apiVersion: {API_VERSION}`.")
    elif path:
        yield Fault(host, path, f"{quoted(API_VERSION)} has no `goTemplate`", at_key=True)


@extends("invalid-name", on="Experiment")
def invalid_name(experiment: Experiment) -> Faults:
    # Katib names its algorithm's Service after the experiment.
    (field, name), form = final_name(experiment), FORMATS["service-name"]
    if len(name) > _LONGEST_NAME:
        message = f"the name {quoted(name)} has {len(name)} characters"
        yield field.fault(message, f"Use at most {_LONGEST_NAME}, which is all that Katib allows.")
    elif name and not form.accepts(name):
        yield field.fault(f"{quoted(field.text)} is not a valid name")


@rule(
    "katib-namespace",
    "error",
    on="Experiment",
    reason="Katib refuses an experiment in a namespace where it may not add metrics collectors.",
    fix=f"Give the namespace the label `{_INJECTION_LABEL}: enabled`.",
)
def namespace_without_label(experiment: Experiment) -> Faults:
    namespace = experiment.namespace_object
    if namespace is not None and namespace.labels[_INJECTION_LABEL].value != "enabled":
        message = f"the namespace {quoted(namespace.name)} lacks Katib's injection label"
        yield experiment["metadata"]["namespace"].fault(message)


@rule(
    "katib-trial-counts",
    "error",
    on="Experiment",
    reason="Katib refuses an experiment with more parallel or failed trials than it has in all.",
    fix="Lower the count, or raise `maxTrialCount`.",
)
def trial_counts(experiment: Experiment) -> Faults:
    spec = experiment["spec"]
    if not (most := spec["maxTrialCount"].value):
        return
    for key in spec.present("parallelTrialCount", "maxFailedTrialCount"):
        if (count := spec[key].value) > most:
            yield spec[key].fault(f"`{key}` is {count}, and `maxTrialCount` only {most}")
    if not spec["parallelTrialCount"].is_set and parallel_trials(experiment) > most:
        yield spec["maxTrialCount"].fault(
            f"`maxTrialCount` is {most}, and `parallelTrialCount` is "
            f"{_DEFAULT_PARALLEL_TRIALS} by default",
            f"Set `parallelTrialCount: {most}`.",
        )


@extends("duplicate-entry", on="Experiment")
def objective_is_repeated(experiment: Experiment) -> Faults:
    objective = experiment["spec"]["objective"]
    for name in objective["additionalMetricNames"]:
        if name.text == objective["objectiveMetricName"].text:
            message = f"{quoted(name.text)} is the objective, and cannot be an additional metric"
            yield name.fault(message, "Remove it from `additionalMetricNames`.")


@extends("one-of", on="Experiment")
def one_search_and_one_template(experiment: Experiment) -> Faults:
    for owner, keys in (
        (experiment["spec"], ("parameters", "nasConfig")),
        (experiment.template, ("trialSpec", "configMap")),
    ):
        first, second = keys
        given = [key for key in keys if owner[key].is_unknown or owner[key]]
        if not given:
            message = f"{quoted(owner.key)} has neither `{first}` nor `{second}`"
            yield owner.fault(message, f"Add `{first}`.", at_key=True)
        elif len(given) > 1:
            message = f"{quoted(owner.key)} has both `{first}` and `{second}`"
            yield owner[second].fault(message, "Remove one of the two.", at_key=True)
