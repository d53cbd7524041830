"""Reads one `.tfgen.yaml`, and says how to mend each fault in it."""

import json
import os
from collections.abc import Iterator
from pathlib import Path

from tfgen.checks.baseline import BASELINE_NAME, Baseline
from tfgen.checks.catalogue import all_rules
from tfgen.checks.cluster_facts import read_facts
from tfgen.checks.policy import Policy
from tfgen.checks.schema.kubernetes import release_of
from tfgen.documents import Document, Object, Tree, read
from tfgen.documents.files import PathPatterns
from tfgen.findings import DECLARED_RULES, FieldPath, Finding, InputError, TfgenError
from tfgen.jobfile.coercion import coerced
from tfgen.jobfile.rules import CONFLICTING_SETTINGS, INVALID_SETTING, UNKNOWN_SETTING
from tfgen.jobfile.validation import Validator, empty_entries, without_nulls
from tfgen.phrases import described, did_you_mean, quoted

SCHEMA_FILE = Path(__file__).with_name("schema.json")
SCHEMA: Object = json.loads(SCHEMA_FILE.read_bytes())


def read_config(file: Path, tree: Tree) -> tuple[Policy, PathPatterns]:
    """The policy, and the paths to exclude. Raises InputError."""
    document = _document(Path(os.path.relpath(file)), tree)
    data = coerced(document.as_typed(), SCHEMA)
    faults = empty_entries(data, SCHEMA, document.locate)
    faults += Validator(SCHEMA).faults(data, document.locate)
    data = without_nulls(data)
    if faults := [*document.faults, *(faults or _meaning_faults(data, document))]:
        raise InputError(faults)
    baseline = data.get("baseline", BASELINE_NAME)
    policy = Policy(
        data.get("kubernetesVersion"),
        levels=data.get("rules", {}),
        levels_by_path=[
            (PathPatterns([pattern], file.parent), levels)
            for pattern, levels in data.get("paths", {}).items()
        ],
        enforce=data.get("enforce", ()),
        demands=data.get("policy", {}),
        baseline=Baseline(
            tree.confined(document.folder / baseline, baseline, document, ("baseline",))
        ),
        cluster=_facts(data["cluster"], document, tree) if "cluster" in data else (),
    )
    # The facts describe the cluster, so a walk must not take them for objects to apply.
    own = [f"/{os.path.normpath(data['cluster'])}"] if "cluster" in data else []
    return policy, PathPatterns([*data.get("exclude", ()), *own], file.parent)


def _facts(name: str, document: Document, tree: Tree) -> list[Document]:
    file = tree.confined(document.folder / name, name, document, ("cluster",))
    fix = f"Correct the path, or run `tfgen cluster snapshot > {name}`."
    if not os.path.isfile(file):  # noqa: PTH113 (Path raises on a long name)
        problem = f"there is no file {quoted(name)}"
    else:
        try:
            return read_facts(file)
        except InputError:
            raise
        except TfgenError:
            problem = f"{quoted(name)} has no nodes, quotas, classes or queues"
    raise InputError([INVALID_SETTING.at(document.locate(("cluster",)), problem, fix)])


def _document(file: Path, tree: Tree) -> Document:
    Tree.require_within(file, file.parent, tree.root)
    documents: list[Document] = [*read(file)]
    first, *others = documents or [Document.of({}, str(file))]
    if others:
        message, fix = "a config is one document", "Remove the `---`, and join the two."
        raise InputError([INVALID_SETTING.at(others[0].locate(), message, fix)])
    if not isinstance(first.data, dict):
        message = f"a config must be a map, but is {described(first.data)}"
        fix = 'Write it as in `exclude: ["**/vendor/**"]`.'
        raise InputError([INVALID_SETTING.at(first.locate(), message, fix)])
    return first


def _meaning_faults(data: Object, document: Document) -> Iterator[Finding]:
    """What the schema cannot say."""
    try:
        release_of(data.get("kubernetesVersion"))
    except TfgenError as error:
        place = document.locate(("kubernetesVersion",))
        yield INVALID_SETTING.at(place, str(error), 'Write it as in `kubernetesVersion: "1.33"`.')
    for path, rule in _named_rules(data):
        if rule not in DECLARED_RULES and rule not in all_rules():
            message = f"unknown rule {quoted(rule)}{did_you_mean(rule, all_rules())}"
            fix = "Use the id that a finding ends in, such as `no-resources`."
            yield UNKNOWN_SETTING.at(document.locate(path, True), message, fix)
    for rule in data.get("enforce", ()):
        if data.get("rules", {}).get(rule) == "off":
            message = f"{quoted(rule)} is both enforced and off"
            yield CONFLICTING_SETTINGS.at(document.locate(("rules", rule)), message)


def _named_rules(data: Object) -> Iterator[tuple[FieldPath, str]]:
    yield from ((("rules", rule), rule) for rule in data.get("rules", ()))
    yield from ((("enforce", index), rule) for index, rule in enumerate(data.get("enforce", ())))
    for pattern, levels in data.get("paths", {}).items():
        yield from ((("paths", pattern, rule), rule) for rule in levels)
