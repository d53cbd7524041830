"""Takes a workflow, an experiment or a ConfigMap of jobs apart for the checker."""

from collections.abc import Iterator
from functools import partial

from tfgen.checks.embedded.contents import Contents, Embedded
from tfgen.checks.embedded.katib import Trial, outdated_field
from tfgen.checks.embedded.manifest import EmbeddedManifest
from tfgen.checks.embedded.names import with_names_as_text
from tfgen.checks.embedded.own_fields import with_own_fields
from tfgen.checks.embedded.placeholders import StandIn
from tfgen.checks.embedded.sites import find_sites, templated_jobs
from tfgen.checks.embedded.step import WorkflowStep, steps_of
from tfgen.checks.embedded.step_conditions import StepConditions
from tfgen.checks.embedded.workflow import Workflow
from tfgen.checks.views import Neighbours
from tfgen.documents import Object, dig

UNREADABLE = "embedded manifest"


def contents_of(found: Embedded, neighbours: Neighbours, is_embedded: bool) -> Contents | None:
    """None if the document holds nothing to check."""
    document = with_names_as_text(found.document)
    view, faults = with_own_fields(found._replace(document=document), neighbours, is_embedded)
    sites, unreadable = find_sites(document.data), templated_jobs(document.data)
    if view is None and not (faults or sites or unreadable or outdated_field(document)):
        return None
    workflow = Workflow(document, neighbours)
    parts: list[tuple[str, object]] = [("Host", found.document)]
    if view is not None:
        parts.append(("ArgoObject" if workflow.spec_path else "Experiment", view))
    if view is not None and view.kind != "Workflow":  # `argo submit` can name a Workflow
        parts.append(("Manifest", view))
    if workflow.spec_path:
        parts.append(("Workflow", workflow))
    contents = Contents(parts, list(_claims(workflow)), [], [UNREADABLE] * unreadable, view, faults)
    for step in steps_of(workflow):
        _add_step(contents, step)
    for site in sites:
        if site.host == "config-map":
            _add_stored(contents, EmbeddedManifest(document, site.path, lambda _: None))
        elif site.host != "argo":
            _add_trial(contents, Trial(document, site))
    return contents


def _add_trial(contents: Contents, trial: Trial) -> None:
    contents.parts.append(("Trial", trial))
    # The rules about commands assume that no shell reads them.
    trial.manifest.unknown_text.update(trial.shell_words())
    _add_created(contents, trial.manifest, trial.metadata, trial.stand_ins, "Workflow")


def _add_stored(contents: Contents, manifest: EmbeddedManifest) -> None:
    """Whoever takes a job out of a ConfigMap may name it."""
    contents.reading_faults.extend(manifest.faults)
    if not (manifest.documents or manifest.faults):
        contents.not_checked.append(UNREADABLE)
    for document in manifest.documents:
        is_named = any(dig(document.data, "metadata", key) for key in ("name", "generateName"))
        unknown = manifest.unknown if is_named else {*manifest.unknown, ("metadata",)}
        contents.objects.append(Embedded(document, unknown, manifest.unknown_text))


def _claims(workflow: Workflow) -> Iterator[Embedded]:
    """Argo makes a claim of each of `volumeClaimTemplates`, named after the run."""
    path = (*workflow.spec_path, "volumeClaimTemplates")
    templates = dig(workflow.data, *path) if workflow.spec_path and workflow.sample_name else None
    for index in range(len(templates) if isinstance(templates, list) else 0):
        if not isinstance(dig(templates, index, "metadata", "name"), str):
            continue
        sample = partial(workflow.sample, template=())
        manifest = EmbeddedManifest(workflow.document, (*path, index), sample)
        [template] = manifest.documents
        metadata = template.data["metadata"]
        claim = template.data | {
            "apiVersion": "v1",
            "kind": "PersistentVolumeClaim",
            "metadata": metadata | {"name": f"{workflow.sample_name}-{metadata['name']}"},
        }
        document = template.with_data(claim)
        yield Embedded(document, manifest.unknown, manifest.unknown_text, workflow.stand_ins)


def _add_step(contents: Contents, step: WorkflowStep) -> None:
    contents.parts.append(("WorkflowStep", step))
    if step.action != "delete":
        contents.parts.append(("StepConditions", StepConditions(step)))
    manifest, target = step.manifest, step.target
    if manifest and step.creates:
        namespace = step.workflow.namespace
        is_placed = namespace and "{{" not in namespace
        defaults = {"namespace": namespace} if is_placed and step.starts_job else {}
        _add_created(contents, manifest, defaults, step.workflow.stand_ins, "Experiment")
    elif manifest:
        contents.reading_faults.extend(manifest.faults)
        if target.api_version and target.kind:
            unknown = manifest.unknown | manifest.unknown_text
            contents.objects.append(Embedded(target, unknown, is_reference=True))
    elif step.creates and step.resource.get("manifestFrom"):
        contents.not_checked.append(UNREADABLE)


def _add_created(
    contents: Contents,
    manifest: EmbeddedManifest,
    metadata: Object,
    stand_ins: list[StandIn],
    inner_host: str,
) -> None:
    """`metadata` is what the host adds. An object of the kind `inner_host` is opened too."""
    contents.reading_faults.extend(manifest.faults)
    if not (manifest.documents or manifest.faults):
        contents.not_checked.append(UNREADABLE)
    for document in manifest.documents[:1]:
        own = document.data.get("metadata") or {}
        if isinstance(own, dict):
            document = document.with_data(document.data | {"metadata": metadata | own})
        may_embed = document.kind == inner_host
        contents.objects.append(
            Embedded(document, manifest.unknown, manifest.unknown_text, stand_ins, may_embed)
        )
