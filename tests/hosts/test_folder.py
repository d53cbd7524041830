"""`generate -o`: rendered manifests, for hosts that run no plugins."""

import itertools
import os
from contextlib import suppress
from pathlib import Path

import pytest

from tests.hosts.kit import job_file, loaded, unordered, write
from tests.support.programs import REPOSITORY, run, tfgen
from tfgen import generate
from tfgen.hosts.folder import RenderedFolder

STORAGE = {"data": {"mode": "shared", "mountPath": "/data", "size": "1Gi"}}


@pytest.fixture
def render(tmp_path):
    def rendered(*options, **spec):
        write(tmp_path, {"job.yaml": job_file(annotations=None, **spec)})
        return tfgen("generate", "job.yaml", "-o", "my jobs", *options, cwd=tmp_path)

    return rendered


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


@pytest.mark.parametrize("format", ["yaml", "json"])
def test_kustomize_and_flux_build_what_generate_prints(tmp_path, render, format):
    spec = {"storage": STORAGE, "args": ["1e-3", "no", "010"], "sweep": {"env.A": ["a", "b"]}}
    assert render("--format", format, **spec).returncode == 0
    folder = tmp_path / "my jobs"
    printed = unordered(loaded(tfgen("generate", tmp_path / "job.yaml").stdout))
    assert len(contents(folder)) == len(printed) + 1 == 4
    assert unordered(loaded(run("kustomize", "build", folder, check=True).stdout)) == printed

    definition = REPOSITORY / "integrations/flux/training.yaml"
    options = "--path", folder, "--kustomization-file", definition, "--dry-run"
    built = loaded(run("flux", "build", "kustomization", "training", *options, check=True).stdout)
    assert {key: each["spec"] for key, each in unordered(built).items()} == {
        key: each["spec"] for key, each in printed.items()
    }


@pytest.mark.parametrize("format", ["yaml", "json"])
def test_only_its_own_stale_files_are_removed(tmp_path, render, format):
    folder = tmp_path / "my jobs"
    render("--format", format, storage=STORAGE)
    claim = folder / f"persistentvolumeclaim_mnist-data.{format}"
    mine = {f"copy.{format}": claim.read_text(), "notes.txt": "mine"}
    write(folder, mine)
    render("--format", format)
    assert contents(folder).keys() == {"kustomization.yaml", f"tfjob_mnist.{format}", *mine}


@pytest.mark.parametrize("name", ["kustomization.yaml", "tfjob_mnist.yaml"])
def test_a_file_of_the_users_is_never_replaced(tmp_path, render, name):
    folder = write(tmp_path / "my jobs", {name: "mine"})
    result = render()
    assert result.returncode == 1
    assert "was not written by tfgen" in result.stderr
    assert contents(folder) == {name: b"mine"}


def test_a_fault_leaves_the_folder_as_it_was(tmp_path, render):
    render()
    before = contents(tmp_path / "my jobs")
    assert render(gpus=1).returncode == 1
    assert contents(tmp_path / "my jobs") == before


def test_check_shows_changed_new_and_stale_files_and_writes_nothing(tmp_path, render):
    assert render("--check").returncode == 1
    assert not (tmp_path / "my jobs").exists()
    render(storage=STORAGE)
    before = contents(tmp_path / "my jobs")
    assert render("--check", storage=STORAGE).returncode == 0
    result = render("--check", roles={"worker": 3}, serviceAccount={"name": "trainer"})
    assert result.returncode == 1
    for line in ("+      replicas: 3", "+kind: ServiceAccount", "-kind: PersistentVolumeClaim"):
        assert line in result.stdout.splitlines()
    assert contents(tmp_path / "my jobs") == before


def test_a_checkout_with_windows_line_ends_is_up_to_date(tmp_path, render):
    render()
    for file in (tmp_path / "my jobs").iterdir():
        file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))
    assert render("--check").returncode == 0


def test_the_output_folder_may_lie_inside_the_input_folder(tmp_path):
    write(tmp_path, {"job.yaml": job_file(annotations=None)})
    tfgen("generate", ".", "-o", "out", cwd=tmp_path, check=True)
    assert tfgen("generate", ".", "-o", "out", "--check", cwd=tmp_path).returncode == 0
    assert tfgen("generate", ".", "-o", ".", cwd=tmp_path).returncode == 2


def test_a_skipped_generator_does_not_empty_the_folder(tmp_path, render):
    render()
    result = tfgen("generate", "-", "-o", "my jobs", stdin="", cwd=tmp_path)
    assert result.returncode == 1
    assert "tfjob_mnist.yaml" in contents(tmp_path / "my jobs")


def test_kustomize_keeps_a_runtime_before_its_trainjob(tmp_path, render):
    assert render("--api", "trainjob", storage=STORAGE).returncode == 0
    built = loaded(run("kustomize", "build", tmp_path / "my jobs", check=True).stdout)
    kinds = [each["kind"] for each in built]
    assert kinds == ["PersistentVolumeClaim", "TrainingRuntime", "TrainJob"]


def test_the_order_of_the_inputs_does_not_show(tmp_path):
    jobs = [job_file(name, storage=STORAGE) for name in "ab"]
    RenderedFolder(tmp_path, generate(jobs).objects).write()
    assert RenderedFolder(tmp_path, generate(jobs[::-1]).objects).diff() == ""


def test_removed_files_are_named(render):
    render(storage=STORAGE)
    assert render().stderr == "removed my jobs/persistentvolumeclaim_mnist-data.yaml\n"


@pytest.mark.parametrize("format", ["yaml", "json"])
@pytest.mark.parametrize("before", ["", "ab"])
def test_a_run_that_was_killed_at_any_point_is_cleaned_up(tmp_path, monkeypatch, format, before):
    def render(folder, names):
        objects = [{"kind": "ConfigMap", "metadata": {"name": name}} for name in names]
        RenderedFolder(folder, objects, format).write()

    def mortal(change, budget):
        def attempt(path, *arguments, **options):
            next(budget)
            return change(path, *arguments, **options)

        return attempt

    render(tmp_path / "expected", "e")
    for count in itertools.count():
        folder, budget = tmp_path / str(count), iter(range(count))
        if before:
            render(folder, before)
        with suppress(StopIteration), monkeypatch.context() as patch:
            for name in "replace", "unlink":
                patch.setattr(Path, name, mortal(getattr(Path, name), budget))
            render(folder, "bcd")
            break
        for process in 1, os.getpid():
            (folder / f".configmap_e.{format}.{process}.tmp").write_text("half")
        render(folder, "e")
        assert contents(folder) == contents(tmp_path / "expected")
    assert count >= 4


@pytest.mark.parametrize("arguments", ["loop -o out", "job.yaml -o loop", "job.yaml -o loop/out"])
def test_a_link_to_itself_gets_a_message(tmp_path, arguments):
    (write(tmp_path, {"job.yaml": job_file()}) / "loop").symlink_to("loop")
    result = tfgen("generate", *arguments.split(), cwd=tmp_path)
    assert result.returncode == 1
    assert "loop" in result.stderr
    assert "Traceback" not in result.stderr
