"""The job that a Katib experiment starts for each set of values."""

import re
from functools import cached_property

from tfgen.checks.embedded.manifest import EmbeddedManifest
from tfgen.checks.embedded.placeholders import StandIn, tag_of
from tfgen.checks.embedded.sites import Site
from tfgen.checks.embedded.workflow import by_name
from tfgen.checks.fields import Place
from tfgen.documents import Document, Object, dig
from tfgen.findings import FieldPath

API_VERSION = "kubeflow.org/v1beta1"
TEMPLATE = ("spec", "trialTemplate")
_TRIAL_SUFFIX = "x7k2q9bd"


def outdated_field(holder: Document) -> FieldPath | None:
    """The field that shows an Experiment or a StudyJob to be written for an old Katib."""
    if holder.kind not in ("Experiment", "StudyJob"):
        return None
    if holder.api_version.startswith("kubeflow.org/v1alpha"):
        return ("apiVersion",)
    path = (*TEMPLATE, "goTemplate")
    return path if holder.api_version == API_VERSION and dig(holder.data, *path) else None


class Trial:
    """A trial template, in an Experiment, a StudyJob or a ConfigMap."""

    def __init__(self, holder: Document, site: Site) -> None:
        self.holder = holder
        self.site = site
        self.template = dig(holder.data, *TEMPLATE)
        self.search = by_name(dig(holder.data, "spec", "parameters"))
        self.parameters = by_name(dig(self.template, "trialParameters"))

    @cached_property
    def manifest(self) -> EmbeddedManifest:
        return EmbeddedManifest(self.holder, self.site.path, self._sample)

    @property
    def job(self) -> Document:
        """An empty document if the template cannot be read."""
        return next(iter(self.manifest.documents), self.holder.with_data({}))

    @property
    def is_inline(self) -> bool:
        """Whether it is an Experiment's `trialSpec`, and so has its parameters beside it."""
        return self.site.path[-1] == "trialSpec" and bool(self.manifest.documents)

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

    def at(self, *path: str | int) -> Place:
        """A field of `trialTemplate`."""
        return Place(self.holder, (*TEMPLATE, *path))

    def _sample(self, placeholder: str) -> str | None:
        parameter = self.parameters.get(tag_of(placeholder).removeprefix("trialParameters."))
        space = dig(self.search.get(str(dig(parameter, "reference"))), "feasibleSpace")
        value = dig(space, "list", 0) or dig(space, "max")
        return str(value) if value else None
