"""Slips with one right repair, and jobs exported from an old cluster."""

import textwrap

import pytest
import yaml

from tests.migrate.jobs import list_job, map_job, role
from tfgen.api.migrate import migrate_files

HEAD = """\
apiVersion: kubeflow.org/v1
kind: TFJob
metadata: {name: job}
spec:
  tfReplicaSpecs:
    Worker:
      replicas: 2
"""
NESTED = """\
      template:
        metadata:
          labels: {a: b}
        spec:
          # The trainer.
          containers:
            - name: tensorflow
              image: train:1  # pinned
"""
WITHOUT_TEMPLATE = """\
      metadata:
        labels: {a: b}
      spec:
        # The trainer.
        containers:
          - name: tensorflow
            image: train:1  # pinned
"""
WITHOUT_SPEC = """\
      template:
        metadata:
          labels: {a: b}
        # The trainer.
        containers:
          - name: tensorflow
            image: train:1  # pinned
"""
IN_WORKFLOW = """\
apiVersion: argoproj.io/v1alpha1
kind: Workflow
spec:
  templates:
    - name: train
      resource:
        action: create
        manifest: |
"""


def migrated_text(folder, text):
    (file := folder / "job.yaml").write_text(text, encoding="utf-8")
    [result] = migrate_files(file)
    assert result.ok, result.findings
    return result


@pytest.mark.parametrize("slip", [WITHOUT_TEMPLATE, WITHOUT_SPEC])
def test_a_missing_level_is_put_back(tmp_path, slip):
    text = migrated_text(tmp_path, HEAD + slip).text
    assert yaml.safe_load(text) == yaml.safe_load(HEAD + NESTED)
    assert "# The trainer." in text and "# pinned" in text


@pytest.mark.parametrize("holder", ["", IN_WORKFLOW])
@pytest.mark.parametrize("typed", ["8", "1.10", "1e-3", "010", "no"])
def test_a_number_where_text_is_needed_is_quoted_as_typed(tmp_path, holder, typed):
    def text(value):
        fields = f"args: [--rate, {value}]\nenv:\n  - name: A\n    value: {value}  # kept\n"
        job = HEAD + NESTED.replace("a: b", f"a: {value}") + textwrap.indent(fields, " " * 14)
        return holder + textwrap.indent(job, " " * 10 if holder else "")

    assert migrated_text(tmp_path, text(typed)).text.replace('"', "'") == text(f"'{typed}'")


EXPORTED = {
    "name": "job",
    "resourceVersion": "4711",
    "uid": "0d6f1c52-7c1e-4b0a-9c55-2f3e4d5a6b7c",
    "selfLink": "/apis/kubeflow.org/v1alpha1/namespaces/default/tfjobs/job",
    "creationTimestamp": "2018-03-01T10:00:00Z",
    "generation": 1,
    "annotations": {"kubectl.kubernetes.io/last-applied-configuration": "{}"},
}


@pytest.mark.parametrize("old", [list_job(role(), tensorboard=None, RuntimeId=""), map_job()])
def test_an_exported_job_can_be_created_again(tmp_path, cluster, old):
    result = migrated_text(tmp_path, yaml.dump(old | {"metadata": EXPORTED}))
    new = yaml.safe_load(result.text)
    assert new["metadata"] == {"name": "job"}
    assert cluster.refusal(new) is None
    [note] = [each.message for each in result.findings if each.rule == "migrate-field-dropped"]
    assert "`resourceVersion`" in note


def test_an_exported_current_job_is_left_alone(tmp_path):
    current = map_job("kubeflow.org/v1") | {"metadata": EXPORTED}
    assert not migrated_text(tmp_path, yaml.dump(current)).changed


def test_a_fault_that_the_old_job_had_too_does_not_stop_the_migration(tmp_path):
    old = list_job(role({"image": "example.com/Train", "command": ["python a.py"]}))
    rules = {each.rule for each in migrated_text(tmp_path, yaml.dump(old)).findings}
    assert {"invalid-image", "command-not-split"} <= rules
