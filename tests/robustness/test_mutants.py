"""Damaged documents never cause a traceback, or output that `validate` refuses.

TFGEN_MUTANTS=500 runs a longer campaign.
"""

import os
from random import Random

import pytest
import yaml

from tests.robustness.commands import COMMANDS, READERS, invoke
from tests.robustness.mutations import mutated, places
from tests.support.programs import REPOSITORY
from tfgen.cli import krm
from tfgen.documents import Source, parse, to_yaml
from tfgen.workloads.kinds import is_operator_job

COUNT = int(os.environ.get("TFGEN_MUTANTS", "20"))


def _texts(*patterns):
    files = [file for pattern in patterns for file in sorted(REPOSITORY.glob(pattern))]
    return [file.read_text() for file in files if "{{ ." not in file.read_text()]


JOB_FILES = [
    text
    for text in _texts("examples/*/job.yaml", "examples/pipelines/*.yaml")
    if "TFJobGenerator" in text and "code:" not in text
] + _texts("tests/robustness/job.yaml") * 8
OVERLAYS = _texts("overlays/*/overlay.yaml") + _texts("tests/robustness/overlay.yaml") * 10
MANIFESTS = _texts(
    "tests/checks/seeds/*.yaml",
    "tests/migrate/cases/*/input.yaml",
    "examples/eks-single-node/expected.yaml",
    "examples/tpu/expected.yaml",
    "examples/pipelines/deploy-if-accurate.yaml",
)
DONORS = [
    parent[key]
    for text in dict.fromkeys(JOB_FILES + OVERLAYS + MANIFESTS)
    for parent, key in places(list(yaml.load_all(text, yaml.CSafeLoader)))
    if isinstance(parent[key], dict) and parent[key]
]
# These write only what they have checked. The others pass on objects that are not tfgen's.
WRITES_CHECKED = ("generate", "pipeline", "submit", "argocd", "overlay-on", "krm-gen", "krm-from")
# A cluster admits these, and the old job had them too.
MIGRATE_ONLY_WARNS = "invalid-image,command-not-split,missing-key"
SEEDS = {"job-file": JOB_FILES, "manifest": MANIFESTS, "overlay": OVERLAYS}


def mutant(command, seed):
    random = Random(f"{command} {seed}")
    kinds = [kind for kind in READERS if command in READERS[kind]] or ["job-file", "overlay"]
    text = random.choice(SEEDS[random.choice(kinds)])
    if random.random() < 0.2 and command.startswith(("generate", "validate", "post-render")):
        return f"{text}\n---\n{mutated(random, random.choice(OVERLAYS), DONORS)}"
    return mutated(random, text, DONORS)


def assert_sound(command, outcome):
    assert outcome.status in (0, 1, 2)
    if command == "validate":
        return
    if outcome.status:
        assert outcome.stderr
        assert not outcome.stdout or command.startswith("migrate")
    elif command.startswith("pipeline-kfp"):
        compile(outcome.stdout, "pipeline.py", "exec")
    elif command != "migrate-back":
        excused = [f"--ignore={MIGRATE_ONLY_WARNS}"] if command.startswith("migrate") else []
        report = invoke("validate", "-", *excused, stdin=_ours(command, outcome.stdout).encode())
        assert report.status == 0, report.stdout


def _ours(command, text):
    if command.startswith(WRITES_CHECKED):
        return text
    documents = parse(Source("output", text))
    if command.startswith("migrate"):  # it passes other kinds on as they are
        return to_yaml([each.data for each in documents if each.kind == "TFJob"])
    # A job file must not get past a plugin.
    return to_yaml(
        [d.data for d in documents if is_operator_job(d.data) or d.kind == "TFJobGenerator"]
    )


def check_command(command, text, folder):
    file = folder / "input.yaml"
    file.write_text(text, newline="")
    assert_sound(command, COMMANDS[command](file))


def check_function(command, text, folder):
    """The text is the config of a ResourceList whose item is a TFJob."""
    config, item = (each.replace("\n", "\n    ") for each in (text, MANIFESTS[0]))
    stdin = f"kind: ResourceList\nfunctionConfig:\n    {config}\nitems:\n-   {item}\n"
    outcome = invoke(stdin=stdin.encode(), program=krm.main)
    assert outcome.status == 0 or (outcome.stderr and not outcome.stdout)
    if outcome.status == 0:
        [resources] = parse(Source("output", outcome.stdout))
        assert_sound(command, outcome._replace(stdout=to_yaml(resources.data["items"])))


@pytest.mark.parametrize("command", [*COMMANDS, "krm-function"])
def test_a_damaged_document_is_refused_or_gives_valid_output(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    check = check_command if command in COMMANDS else check_function
    for seed in range(COUNT):
        text = mutant(command, seed)
        try:
            check(command, text, tmp_path)
        except Exception as error:
            error.add_note(f"mutant {seed}:\n{text}")
            raise
