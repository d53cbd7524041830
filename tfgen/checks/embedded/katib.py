"""Katib trial templates: their parameters, and the pod and container that report metrics."""

import json
import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from tfgen.checks.embedded.manifest import Manifest
from tfgen.checks.embedded.placeholder_rules import UNRESOLVED, check_quoted_numbers
from tfgen.checks.embedded.placeholders import StandIn, tag_of
from tfgen.checks.embedded.sites import Site
from tfgen.checks.embedded.workflow import by_name
from tfgen.checks.views import OPERATOR_LABEL
from tfgen.documents import Document, Object, dig
from tfgen.findings import Finding, Location, declare_rule
from tfgen.phrases import did_you_mean, listed, quoted
from tfgen.workloads.statuses import JobShape, missing_field

API_VERSION = "kubeflow.org/v1beta1"
TEMPLATE = ("spec", "trialTemplate")

PARAMETERS = declare_rule(
    "katib-parameters",
    "error",
    reason="Katib needs each search parameter to have one trial parameter, and each trial "
    "parameter to be used in the template.",
    fix="Make `parameters`, `trialParameters` and the template's placeholders agree.",
)
PRIMARY = declare_rule(
    "katib-primary",
    "error",
    reason="Katib adds its metrics collector to the primary container of the primary pods. With "
    "no such container the pod is refused, and with no such pod no metrics arrive.",
    fix="Set `primaryContainerName: tensorflow`.",
)
NAMED = declare_rule(
    "katib-trial-named",
    "error",
    reason="Katib names each trial's job itself, and refuses a template with a name or namespace.",
    fix="Remove it.",
)
CONDITION = declare_rule(
    "katib-condition",
    "error",
    reason="Katib's conditions are GJSON queries on the job. With one that finds nothing, trials "
    "never end.",
    fix="Remove it: Katib's default is right for a TFJob.",
)

OLD_API = declare_rule(
    "katib-old-api",
    "error",
    reason=f"Current Katib serves only the Experiment of {API_VERSION}, which has no Go templates.",
    fix=f"Write an Experiment of `{API_VERSION}`, with the job under `trialTemplate.trialSpec` and "
    "`${trialParameters.NAME}` for each value. `tfgen migrate` changes only the TFJob inside.",
)

_TRIAL_SUFFIX = "x7k2q9bd"
_CONDITION_TYPES = ("Created", "Running", "Restarting", "Suspended", "Succeeded", "Failed")


def check_version(holder: Document) -> Iterator[Finding]:
    if holder.kind not in ("Experiment", "StudyJob"):
        return
    if holder.api_version.startswith("kubeflow.org/v1alpha"):
        message = f"Katib no longer serves the {holder.kind} of {quoted(holder.api_version)}"
        yield OLD_API.at(holder.locate(("apiVersion",)), message)
    elif holder.api_version == API_VERSION and dig(holder.data, *TEMPLATE, "goTemplate"):
        place = holder.locate((*TEMPLATE, "goTemplate"), key=True)
        yield OLD_API.at(place, f"{quoted(API_VERSION)} has no `goTemplate`")


class Trial:
    """The job that an Experiment or StudyJob starts for each set of values."""

    def __init__(self, holder: Document, site: Site) -> None:
        self.holder = holder
        self.site = site
        self.template = dig(holder.data, *TEMPLATE)
        self.search = by_name(dig(holder.data, "spec", "parameters"))
        self.parameters = by_name(dig(self.template, "trialParameters"))

    @cached_property
    def manifest(self) -> Manifest:
        return Manifest(self.holder, self.site.path, self._sample)

    @property
    def metadata(self) -> Object:
        """What Katib gives the job."""
        is_known = self.holder.kind == "Experiment"
        name = dig(self.holder.data, "metadata", "name") if is_known else None
        namespace = dig(self.holder.data, "metadata", "namespace") if is_known else None
        return {"name": f"{name or 'trial'}-{_TRIAL_SUFFIX}"} | (
            {"namespace": namespace} if namespace else {}
        )

    @property
    def stand_ins(self) -> list[StandIn]:
        trait = f"is {len(_TRIAL_SUFFIX)} characters that Katib adds to the experiment's name"
        return [StandIn(_TRIAL_SUFFIX, "<trial>", trait)]

    def findings(self) -> Iterator[Finding]:
        is_map = self.site.path[-1] == "trialSpec"
        fix = "Move the template to a ConfigMap, where the placeholder can stand without quotes."
        yield from check_quoted_numbers(self.manifest, fix if is_map else "Remove the quotes.")
        for job in self.manifest.documents if self.site.host == "katib" else ():
            for key in ("name", "namespace"):
                if dig(job.data, "metadata", key):
                    yield NAMED.at(job.locate(("metadata", key)), f"the trial sets metadata.{key}")
            if is_map:
                yield from self._declarations()
                yield from self._uses(job)
            if is_map and (job.api_version, job.kind) == ("kubeflow.org/v1", "TFJob"):
                yield from self._primary(job)
                yield from self._conditions()

    def _sample(self, placeholder: str) -> str | None:
        parameter = self.parameters.get(tag_of(placeholder).removeprefix("trialParameters."))
        space = dig(self.search.get(str(dig(parameter, "reference"))), "feasibleSpace")
        value = dig(space, "list", 0) or dig(space, "max")
        return str(value) if value else None

    def _declarations(self) -> Iterator[Finding]:
        declared = dig(self.template, "trialParameters")
        references: list[Any] = []
        faults = []
        for index, parameter in enumerate(declared if isinstance(declared, list) else ()):
            reference = dig(parameter, "reference")
            place = self._at("trialParameters", index, "reference")
            is_metadata = str(reference).startswith("${trialSpec.")
            if reference in references:
                faults.append(PARAMETERS.at(place, f"{quoted(reference)} is referred to twice"))
            elif self.search and not is_metadata and str(reference) not in self.search:
                message = f"the reference {quoted(reference)} is not in spec.parameters"
                faults.append(PARAMETERS.at(place, message, f"Use {listed(self.search)}."))
            references.append(reference)
        yield from faults
        for index, name in enumerate(() if faults else self.search):
            if name not in references:
                place = self.holder.locate(("spec", "parameters", index, "name"))
                yield PARAMETERS.at(place, f"no entry of trialParameters refers to {quoted(name)}")

    def _uses(self, job: Document) -> Iterator[Finding]:
        is_misspelt = False
        for path, written in self.manifest.written.items():
            for name in re.findall(r"\$\{trialParameters\.([^{}]*)\}", written):
                if name not in self.parameters:
                    is_misspelt = True
                    message = f"{quoted('${trialParameters.' + name + '}')} is not declared"
                    yield UNRESOLVED.at(
                        job.locate(path), message + did_you_mean(name, self.parameters)
                    )
        text = json.dumps(dig(self.holder.data, *self.site.path), ensure_ascii=False)
        for index, name in enumerate(() if is_misspelt else self.parameters):
            if f"${{trialParameters.{name}}}" not in text:
                message = f"the template never uses {quoted('${trialParameters.' + name + '}')}"
                yield PARAMETERS.at(self._at("trialParameters", index, "name"), message)

    def _primary(self, job: Document) -> Iterator[Finding]:
        roles = dig(job.data, "spec", "tfReplicaSpecs")
        if not isinstance(roles, dict) or not roles:
            return
        wanted = dig(self.template, "primaryPodLabels")
        wanted = wanted if isinstance(wanted, dict) else {}
        deciding = JobShape.of(job.data).deciding_role
        primary = [
            spec for role, spec in roles.items() if _has_labels(role, spec, deciding, wanted)
        ]
        if wanted and not primary:
            labels = listed((f"{key}: {value}" for key, value in wanted.items()), "and")
            message = f"primaryPodLabels match no pod of the job: {labels}"
            fix = f"Use `{OPERATOR_LABEL}job-role: master`, which marks the chief or worker 0."
            yield PRIMARY.at(self._at("primaryPodLabels"), message, fix)
        name = dig(self.template, "primaryContainerName")
        containers = [by_name(dig(spec, "template", "spec", "containers")) for spec in primary]
        if not name:
            yield PRIMARY.at(self._at(), "primaryContainerName is missing")
        elif any(names and str(name) not in names for names in containers):
            message = f"primaryContainerName {quoted(name)} is not a container of the job"
            yield PRIMARY.at(self._at("primaryContainerName"), message)

    def _conditions(self) -> Iterator[Finding]:
        for key in ("successCondition", "failureCondition"):
            text = dig(self.template, key)
            if isinstance(text, str) and (problem := _query_problem(text, key)):
                yield CONDITION.at(self._at(key), f"{key} cannot work: {problem}")

    def _at(self, *path: str | int) -> Location:
        return self.holder.locate((*TEMPLATE, *path))


def _has_labels(role: str, spec: Any, deciding: str, wanted: Object) -> bool:
    """Whether a pod of the role is primary. By default those of the deciding role are."""
    is_deciding = role.lower() == deciding.lower()
    own = dig(spec, "template", "metadata", "labels")
    labels = (own if isinstance(own, dict) else {}) | {
        OPERATOR_LABEL + "replica-type": role.lower(),
        OPERATOR_LABEL + "operator-name": "tfjob-controller",
        OPERATOR_LABEL + "job-role": "master" if is_deciding else None,
    }
    varying = (OPERATOR_LABEL + "replica-index", OPERATOR_LABEL + "job-name", "katib.kubeflow.org/")
    matches = (key.startswith(varying) or labels.get(key) == wanted[key] for key in wanted)
    return all(matches) if wanted else is_deciding


def _query_problem(query: str, key: str) -> str | None:
    field = re.match(r"\w+(\.\w+)*", query)
    if field and (reason := missing_field(field[0], None)):
        return reason
    if "#(" not in query and re.search("[=<>]", query):
        return 'a comparison must be inside a query such as `status.conditions.#(type=="Failed")#`'
    for name in re.findall(r'\btype\s*==?\s*"([^"]*)"', query):
        if name not in _CONDITION_TYPES:
            expected = "Succeeded" if key == "successCondition" else "Failed"
            return f"a TFJob has no condition {quoted(name)}; it ends with {quoted(expected)}"
    return None
