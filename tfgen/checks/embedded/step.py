"""One resource template of an Argo workflow."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from tfgen.checks.embedded.manifest import EmbeddedManifest
from tfgen.checks.embedded.placeholders import PLACEHOLDER, tag_of
from tfgen.checks.embedded.sites import template_paths
from tfgen.checks.embedded.workflow import Workflow
from tfgen.checks.fields import Place
from tfgen.documents import Document, Object, dig
from tfgen.findings import FieldPath
from tfgen.phrases import closest
from tfgen.workloads.kinds import KINDS, is_job, replica_specs
from tfgen.workloads.statuses import JobShape

CONDITIONS = ("successCondition", "failureCondition")
FIELDS = (
    *("action", "mergeStrategy", "manifest", "manifestFrom", "setOwnerReference", "flags"),
    *CONDITIONS,
)
# kubectl's `RESOURCE.VERSION.GROUP`, in a step's `flags`.
OLD_RESOURCE = re.compile(r"(?i)^(tfjobs?)\.v1(?:alpha|beta)\d\.(?:kubeflow|tensorflow)\.org\b")
JOB_KINDS = [kind for kind in KINDS if kind != "Job"]


class WorkflowStep:
    def __init__(self, workflow: Workflow, path: FieldPath, steps: list["WorkflowStep"]) -> None:
        self.workflow = workflow
        self.path = path
        self.template: Object = dig(workflow.data, *path)
        self.resource: Object = self.template["resource"]
        self._steps = steps

    @cached_property
    def manifest(self) -> EmbeddedManifest | None:
        if not isinstance(self.resource.get("manifest"), str):
            return None
        path = (*self.path, "resource", "manifest")
        return EmbeddedManifest(self.workflow.document, path, self.sample)

    @cached_property
    def target(self) -> Document:
        """The object that the step acts on; an empty one if that cannot be read."""
        documents = self.manifest.documents if self.manifest else []
        if documents:
            return documents[0]
        return Document({}, lambda *_: self.workflow.document.locate((*self.path, "resource")))

    @cached_property
    def mistaken(self) -> set[str]:
        """The fields that are there, but misspelt or misplaced, and so not also missing."""
        meant = {closest(key, FIELDS) for key in self.resource if key not in FIELDS}
        return {key for key in FIELDS if key in meant or key in self.template} - {*self.resource}

    @property
    def action(self) -> Any:
        return self.resource.get("action")

    @property
    def creates(self) -> bool:
        return self.action in ("create", "apply", "replace")

    @property
    def starts_job(self) -> bool:
        return self.creates and self.target.kind in JOB_KINDS

    @property
    def is_on_current_job(self) -> bool:
        return is_job({"apiVersion": self.target.api_version, "kind": self.target.kind})

    @property
    def is_inline(self) -> bool:
        return self.path[-1] == "inline"

    @property
    def is_looped(self) -> bool:
        return self.workflow.is_looped(self.path)

    @property
    def has_generated_name(self) -> bool:
        return not self.name and bool(self.written("metadata", "generateName"))

    @property
    def known_roles(self) -> list[str] | None:
        """The job's roles as its status spells them, if the manifest shows them all."""
        has_roles = self.creates and replica_specs(self.target.data)
        roles = list(JobShape.of(self.target.data).replicas) if has_roles else []
        return roles if roles and len(roles) == len(replica_specs(self.target.data)) else None

    @property
    def is_retried(self) -> bool:
        strategy = self.setting("retryStrategy")
        strategy = dig(self.workflow.spec, "retryStrategy") if strategy is None else strategy
        return isinstance(strategy, dict) and strategy.get("limit") not in (0, "0")

    @property
    def name(self) -> str:
        """The object's name with its placeholders, or nothing."""
        name = self.written("metadata", "name")
        return name if isinstance(name, str) else ""

    def setting(self, key: str) -> Any:
        return self.template.get(key, dig(self.workflow.spec, "templateDefaults", key))

    def written(self, *path: str | int) -> Any:
        """A field of the object, with its placeholders in place."""
        manifest = self.manifest
        return manifest.as_written(*path) if manifest and manifest.documents else None

    def tags_in(self, text: Any) -> set[str]:
        """The variables that the text holds once its parameters are filled in."""
        filled = self.workflow.with_arguments(str(text), self.path)
        return set(map(tag_of, PLACEHOLDER.findall(filled)))

    def sample(self, placeholder: str) -> str | None:
        return self.workflow.sample(placeholder, self.path)

    def at(self, *path: str | int) -> Place:
        """A field of the template."""
        return Place(self.workflow.document, (*self.path, *path))

    def in_target(self, *path: str | int) -> Place:
        """A field of the object that the step acts on."""
        return Place(self.target, path)

    def _others(self, *actions: str) -> Iterator["WorkflowStep"]:
        """The workflow's other steps that take one of these actions on the same kind."""
        kind = self.target.kind.lower()
        for other in self._steps:
            if other is not self and other.action in actions:
                flags = str(other.resource.get("flags")).lower()
                if other.target.kind.lower() == kind or kind in flags:
                    yield other

    @property
    def is_deleted_later(self) -> bool:
        return any(self._others("delete")) or self._is_in_script("delete")

    @property
    def is_awaited_later(self) -> bool:
        is_awaited = any(other.resource.get("successCondition") for other in self._others("get"))
        return is_awaited or self._is_in_script("wait") or self._is_in_script("sleep")

    def _is_in_script(self, word: str) -> bool:
        """Whether a container of the workflow runs kubectl on this kind, and says the word."""
        words = "kubectl", self.target.kind.lower(), word
        return any(all(each in text for each in words) for text in self.workflow.commands)


def steps_of(workflow: Workflow) -> list[WorkflowStep]:
    steps: list[WorkflowStep] = []
    for path in template_paths(workflow.data):
        if isinstance(dig(workflow.data, *path, "resource"), dict):
            steps.append(WorkflowStep(workflow, path, steps))
    return steps
