"""From what an app's components evaluate to, to manifests that a cluster admits."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from tfgen.config import Configs
from tfgen.config.checking import ConfiguredChecks
from tfgen.conversion import convert
from tfgen.documents import Document, is_list, to_yaml
from tfgen.findings import Finding, InputError, Location, declare_rule, has_errors, in_order
from tfgen.migrate.conversion import OTHER_APIS
from tfgen.migrate.dialects import is_tfjob
from tfgen.migrate.downgrade import OLD_TARGETS
from tfgen.migrate.ksonnet.app import choose_environment
from tfgen.migrate.ksonnet.companions import place_in_namespace, update_companion
from tfgen.migrate.labels import labels_written
from tfgen.migrate.objects import Migration
from tfgen.phrases import described

NOT_AN_OBJECT = declare_rule(
    "ksonnet-not-an-object",
    "error",
    reason="A ksonnet component must give Kubernetes objects, alone or in lists or maps.",
    fix="Correct the component, or choose the others with `--component`.",
)

# What others depend on comes first, and training last.
_FIRST = (
    *("Namespace", "CustomResourceDefinition", "ServiceAccount", "Secret", "ConfigMap"),
    *("StorageClass", "PersistentVolume", "PersistentVolumeClaim"),
)


def migrate_app(
    app: Path,
    to: str,
    validate: bool,
    environment_name: str | None,
    components: Sequence[str],
    settings: Sequence[str],
) -> tuple[str, list[Finding]]:
    """The manifests as YAML, or no text if there are errors."""
    # Imported here, so that migrating plain files loads no jsonnet engine.
    from tfgen.migrate.ksonnet.evaluation import Evaluation

    try:
        environment = choose_environment(app, environment_name)
        documents = [
            Document.of(_without_nulls(each), str(file))
            for file, value in Evaluation(app, environment).results(components, settings)
            for each in _objects_in(value, file)
        ]
    except InputError as error:
        return "", error.findings
    documents.sort(key=_rank)
    current = _migrated(documents, "v1", environment.namespace)
    is_old = to in OLD_TARGETS
    results, findings = _migrated(documents, to, environment.namespace) if is_old else current
    checks = ConfiguredChecks(Configs(), [])
    findings, _ = checks.apply_to_warnings(findings)
    if validate and not has_errors(findings):
        findings += checks.check(current[0]).findings
    if to in OTHER_APIS and not has_errors(findings):
        results, notes = convert(results, to, checks.is_enforced)
        findings += checks.apply_to_warnings(notes)[0]
    text = "" if has_errors(findings) else to_yaml(each.data for each in results)
    return text, in_order(findings)


def _migrated(
    documents: list[Document], to: str, namespace: str | None
) -> tuple[list[Document], list[Finding]]:
    everything = [each.data for each in documents]
    migration = Migration(to, labels_written(everything))
    drafts = [migration.draft(each) for each in documents]
    for draft in drafts:
        if to == "v1":
            update_companion(draft, everything)
        if namespace:
            place_in_namespace(draft, namespace)
    return [each.result() for each in drafts], [f for each in drafts for f in each.findings]


def _objects_in(value: Any, file: Path) -> Iterator[Any]:
    if isinstance(value, dict) and "kind" in value:
        if is_list(value):
            yield from _objects_in(value.get("items"), file)
        else:
            yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _objects_in(item, file)
    elif value is not None:
        message = f"the component gives {described(value)} outside any object with a `kind`"
        raise InputError([NOT_AN_OBJECT.at(Location(str(file)), message)])


def _without_nulls(value: Any) -> Any:
    """In jsonnet, an `if` with no `else` is the usual way to leave something out."""
    if isinstance(value, dict):
        return {key: _without_nulls(item) for key, item in value.items() if item is not None}
    if isinstance(value, list):
        return [_without_nulls(item) for item in value if item is not None]
    return value


def _rank(document: Document) -> int:
    if document.kind in _FIRST:
        return _FIRST.index(document.kind)
    return len(_FIRST) + is_tfjob(document.data)
