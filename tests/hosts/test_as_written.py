"""Kustomize rewrites unquoted scalars before a function sees them."""

import pytest

from tests.hosts.kit import HAND_WRITTEN, OVERLAYS, job_file, kustomize, loaded, overlay, own, write
from tests.support.jobs import variables
from tfgen.documents import to_yaml

TYPED = ["1.10", "010", "2024-01-02", "1e-3"]
ENV = "  env: {A: 1.10, B: 010, C: 2024-01-02, D: 1e-3}\n"
JOB = to_yaml([job_file(roles={"worker": 2}, gpu=1, run={"retries": 2, "timeout": 600})]) + ENV


def built(folder, **kustomization):
    """The job's variables, and the warnings."""
    result = kustomize(folder, **kustomization)
    assert result.returncode == 0, result.stderr
    [job] = loaded(result.stdout)
    return variables(job), result.stderr


def test_a_config_in_a_folder_is_read_from_its_file(tmp_path):
    write(tmp_path / "gen/inner", {"job.yaml": JOB}, resources=["job.yaml"])
    write(tmp_path / "gen", {}, resources=["inner"])
    found, warnings = built(tmp_path, generators=["gen"])
    assert (list(found.values()), warnings) == (TYPED, "")


def test_so_is_an_overlay(tmp_path):
    write(tmp_path / "more", {"a.yaml": to_yaml([overlay(gpu=1)]) + ENV}, resources=["a.yaml"])
    write(tmp_path, {"job.yaml": job_file()})
    found, warnings = built(tmp_path, generators=["job.yaml"], transformers=["more"])
    assert (list(found.values()), warnings) == (TYPED, "")


def test_a_folders_patch_is_kept_and_what_may_have_changed_is_named(tmp_path):
    patch = to_yaml([[{"op": "add", "path": "/spec/env/E", "value": "patched"}]])
    patches = [{"target": {"name": "mnist"}, "patch": patch}]
    write(tmp_path / "gen", {"job.yaml": JOB}, resources=["job.yaml"], patches=patches)
    found, warnings = built(tmp_path, generators=["gen"])
    assert found["E"] == "patched"
    assert warnings.count("[kustomize-rewrote-value]") == 4
    assert "`spec.env.A` as `1.1`" in warnings


@pytest.mark.parametrize(("env", "count"), [(ENV, 4), ('  env: {A: "1.10", B: true}\n', 0)])
def test_a_job_file_among_the_resources_gets_the_warning(tmp_path, env, count):
    spec = {"roles": {"worker": 2}, "resources": {"cpu": 0.5, "memory": "1Gi"}}
    write(tmp_path, {"job.yaml": to_yaml([job_file(annotations=None, **spec)]) + env})
    _, warnings = built(tmp_path, resources=["job.yaml"], components=[OVERLAYS / "gpu"])
    assert warnings.count("[kustomize-rewrote-value]") == count


@pytest.mark.parametrize("edits", [{}, {"namePrefix": "a-"}])
@pytest.mark.parametrize("place", ["top/checks", "outside"])
def test_a_validator_in_a_folder_runs_only_under_validators(tmp_path, place, edits):
    files = {"check.yaml": own("TFJobValidator", "check")}
    checks = write(tmp_path / place, files, resources=["check.yaml"], **edits)
    top = write(tmp_path / "top", {"own.yaml": HAND_WRITTEN})
    assert built(top, resources=["own.yaml"], validators=[checks])
    result = kustomize(top, resources=["own.yaml"], transformers=[checks])
    assert result.returncode == 1
    assert "List it under `validators:`" in result.stderr
