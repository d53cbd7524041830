"""A Katib experiment, and the job that it starts for each set of values."""

import json
import re
from collections.abc import Iterator
from functools import cached_property
from posixpath import dirname, normpath

from tfgen.checks.embedded.manifest import EmbeddedManifest
from tfgen.checks.embedded.placeholders import StandIn, tag_of
from tfgen.checks.embedded.sites import Site
from tfgen.checks.embedded.workflow import by_name
from tfgen.checks.fields import Field, Place, Root
from tfgen.checks.schema.katib import API_VERSION
from tfgen.checks.views import Container, Manifest
from tfgen.documents import Document, Object, dig
from tfgen.findings import FieldPath
from tfgen.workloads.kinds import OPERATOR_LABEL, replica_specs

TEMPLATE = ("spec", "trialTemplate")
_TRIAL_SUFFIX = "x7k2q9bd"
_SHELL_SYNTAX = re.compile(r"""[\s$&|<>;~'"]|^(cd|source|export)$|^\w+=""")
# The collectors for which Katib rewrites the command, each with the path that it reads by default.
_DEFAULT_PATHS = {
    "StdOut": "/var/log/katib/metrics.log",
    "File": "/var/log/katib/metrics.log",
    "TensorFlowEvent": "/var/log/katib/tfevent",
}


def outdated_field(holder: Document) -> FieldPath | None:
    """The field that shows an Experiment or a StudyJob to be written for an old Katib."""
    if holder.kind not in ("Experiment", "StudyJob"):
        return None
    if holder.api_version.startswith("kubeflow.org/") and holder.api_version != API_VERSION:
        return ("apiVersion",)
    path = (*TEMPLATE, "goTemplate")
    return path if holder.api_version == API_VERSION and dig(holder.data, *path) else None


class Trial:
    """A trial template, in an Experiment, a StudyJob or a ConfigMap.

    `experiment` is the one that uses it, if that is not its holder.
    """

    def __init__(self, holder: Document, site: Site, experiment: Document | None = None) -> None:
        self.holder = holder
        self.site = site
        self.experiment = experiment or holder
        self.template = dig(self.experiment.data, *TEMPLATE)
        self.search = by_name(dig(self.experiment.data, "spec", "parameters"))
        self.parameters = by_name(dig(self.template, "trialParameters"))

    @cached_property
    def manifest(self) -> EmbeddedManifest:
        return EmbeddedManifest(self.holder, self.site.path, self._sample)

    @property
    def job(self) -> Document:
        """An empty document if the template cannot be read."""
        return next(iter(self.manifest.documents), self.holder.with_data({}))

    @property
    def text(self) -> str:
        """What Katib looks for placeholders in."""
        written = dig(self.holder.data, *self.site.path)
        return written if isinstance(written, str) else json.dumps(written, ensure_ascii=False)

    @property
    def is_inline(self) -> bool:
        """Whether it is an Experiment's `trialSpec`."""
        return self.site.path[-1] == "trialSpec"

    @property
    def undeclared_parameters(self) -> list[tuple[FieldPath, str]]:
        """The names that the job uses and `trialParameters` lacks, each after its path."""
        return [
            (path, name)
            for path, written in self.manifest.written.items()
            for name in re.findall(r"\$\{trialParameters\.([^{}]*)\}", written)
            if name not in self.parameters
        ]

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

    @cached_property
    def primary_pods(self) -> list[Field]:
        """The spec of each pod that gets a metrics collector, in a Job or a job with roles."""
        spec = Root(self.job)["spec"]
        if self.job.kind == "Job":
            return [spec["template"]["spec"]]
        return [
            role["template"]["spec"]
            for roles in spec
            if roles.raw is replica_specs(self.job.data)
            for role in roles
            if self._is_primary(role.key)
        ]

    @property
    def primary_containers(self) -> list[Container]:
        """For a TrainJob this is its `trainer`, which has a container's command and arguments."""
        name = dig(self.template, "primaryContainerName")
        if self.job.kind == "TrainJob":
            spec = Root(self.job)["spec"]
            return [Container(spec["trainer"].raw, spec, "trainer")] if name == "node" else []
        containers = (c for pod in self.primary_pods for c in pod["containers"].children(Container))
        return [each for each in containers if each["name"].value == name]

    @property
    def collector(self) -> str:
        return str(self._of_collector("collector", "kind") or "StdOut")

    @property
    def wrapped_containers(self) -> list[Container]:
        """Those whose command and arguments Katib joins, unquoted, into one `sh -c` line."""
        return self.primary_containers if self.collector in _DEFAULT_PATHS else []

    @property
    def metrics_folder(self) -> str:
        """Where Katib mounts an empty volume in the wrapped containers."""
        own = self.collector != "StdOut" and self._of_collector("source", "fileSystemPath", "path")
        path = normpath(str(own or _DEFAULT_PATHS[self.collector]))
        return path if self.collector == "TensorFlowEvent" else dirname(path)

    def shell_words(self) -> Iterator[FieldPath]:
        """Commands and arguments that only make sense to a shell, and that Katib gives to one."""
        for container in self.wrapped_containers:
            yield from (w.path for w in container.words if _SHELL_SYNTAX.search(w.text))

    def at(self, *path: str | int) -> Place:
        """A field of `trialTemplate`."""
        return Place(self.experiment, (*TEMPLATE, *path))

    def _of_collector(self, *path: str) -> object:
        return dig(self.experiment.data, "spec", "metricsCollectorSpec", *path)

    def _is_primary(self, role: str) -> bool:
        """Whether a pod of the role has `primaryPodLabels`. By default the deciding role has."""
        roles, wanted = replica_specs(self.job.data), dig(self.template, "primaryPodLabels")
        leaders = {"chief", "master", "launcher"} & set(map(str.lower, roles))
        is_deciding = role.lower() in (leaders or {"worker"})
        if not (wanted and isinstance(wanted, dict)):
            return is_deciding
        own = dig(roles[role], "template", "metadata", "labels")
        labels = (own if isinstance(own, dict) else {}) | {
            OPERATOR_LABEL + "replica-type": role.lower(),
            OPERATOR_LABEL + "operator-name": f"{self.job.kind.lower()}-controller",
            OPERATOR_LABEL + "job-role": "master" if is_deciding else None,
            # The MPI operator's early releases also serve kubeflow.org/v1.
            "mpi-job-role": role.lower() if self.job.kind == "MPIJob" else None,
        }
        vary = (
            OPERATOR_LABEL + "replica-index",
            OPERATOR_LABEL + "job-name",
            "katib.kubeflow.org/",
        )
        return all(key.startswith(vary) or labels.get(key) == wanted[key] for key in wanted)

    def _sample(self, placeholder: str) -> str | None:
        parameter = self.parameters.get(tag_of(placeholder).removeprefix("trialParameters."))
        space = dig(self.search.get(str(dig(parameter, "reference"))), "feasibleSpace")
        value = dig(space, "list", 0) or dig(space, "max")
        return str(value) if value else None


class Experiment(Manifest):
    @property
    def template(self) -> Field:
        return self["spec"]["trialTemplate"]

    @property
    def parameters(self) -> list[Field]:
        return list(self["spec"]["parameters"])

    @property
    def algorithm_name(self) -> str:
        return self["spec"]["algorithm"]["algorithmName"].text

    @property
    def config_map(self) -> Manifest | None:
        """The one that holds the trial template, if it is in the input."""
        source = self.template["configMap"]
        name, namespace = source["configMapName"].text, source["configMapNamespace"].text
        return self.neighbours.find("ConfigMap", name, namespace)

    @cached_property
    def trial(self) -> Trial | None:
        """None if the template is not in the input, or cannot be read."""
        key = self.template["configMap"]["templatePath"].text
        if self.template["trialSpec"]:
            trial = Trial(self.document, Site("katib", (*TEMPLATE, "trialSpec")))
        elif self.config_map is not None and self.config_map["data"][key].text:
            trial = Trial(self.config_map.document, Site("katib", ("data", key)), self.document)
        else:
            return None
        return trial if trial.manifest.documents else None
