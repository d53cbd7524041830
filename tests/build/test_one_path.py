"""Every command and host builds the same way."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

import tfgen
from tests.hosts.kit import HAND_WRITTEN, component, job_file, loaded, overlay, own, write
from tests.support import programs
from tests.support.jobs import replicas, trainer, variables
from tfgen.build import build, load
from tfgen.documents import Source, to_yaml
from tfgen.hosts.argocd import render_application
from tfgen.hosts.helm import post_render

JOB = job_file(annotations=None)


def refusal(function, *arguments, **options):
    with pytest.raises(tfgen.InputError) as caught:
        function(*arguments, **options)
    return caught.value.findings


def kinds(manifests):
    return [each["kind"] for each in manifests.objects]


@pytest.mark.parametrize(
    "other",
    [
        overlay(annotations=None, roles={"chief": 2}),
        job_file(annotations=None, image="example.com/other:2"),
        job_file("a" * 50, {"tfgen.dev/api": "jobset"}),
        HAND_WRITTEN.replace("name: own", "name: mnist"),
    ],
    ids=["overlay", "twins", "too long as a JobSet", "hand-written twin"],
)
def test_validate_finds_what_generate_finds_in_a_folder(tmp_path, other):
    write(tmp_path, {"job.yaml": JOB, "other.yaml": other})
    assert tfgen.validate(tmp_path).findings == refusal(tfgen.generate, tmp_path)


def test_a_job_beside_its_own_output_comes_out_once(tmp_path):
    write(tmp_path, {"job.yaml": JOB, "output.yaml": tfgen.generate(JOB).objects})
    assert kinds(tfgen.generate(tmp_path)) == ["TFJob"]


def test_validate_keeps_the_folders_of_kustomize_apart(tmp_path):
    write(tmp_path / "base", {"jobs/job.yaml": JOB}, generators=["jobs/job.yaml"])
    write(tmp_path / "old", {"job.yaml": job_file(image="a:1")}, generators=["job.yaml"])
    write(tmp_path / "dev", {"o.yaml": overlay(roles={"chief": 2})}, transformers=["o.yaml"])
    assert tfgen.validate(tmp_path).findings == []
    assert tfgen.validate(tmp_path / "dev/o.yaml").findings == []


def test_validate_goes_on_after_a_job_that_cannot_be_rendered(tmp_path):
    files = {
        "a.yaml": job_file("a", None, mixins=["bad.libsonnet"]),
        "bad.libsonnet": "error 'no'",
        "b.yaml": job_file("b", None, roles={"chief": 2}),
    }
    report = tfgen.validate(write(tmp_path, files))
    assert [Path(each.file).name for each in report.errors] == ["b.yaml", "bad.libsonnet"]
    assert report.not_checked == {"faulty job file": 1}


def test_every_route_warns_of_an_unused_overlay(tmp_path, monkeypatch):
    both = [JOB, overlay(annotations=None, target="misspelt", gpu=1)]
    monkeypatch.chdir(write(tmp_path, {"job.yaml": both}))
    routes = [
        tfgen.generate("job.yaml").findings,
        tfgen.validate("job.yaml").findings,
        tfgen.pipeline("job.yaml").findings,
        render_application({}).findings,
        post_render(Source("chart", to_yaml(both)))[1],
    ]
    assert [[each.rule for each in findings] for findings in routes] == [["unused-overlay"]] * 5


def test_a_rule_about_gitops_does_not_hold_for_a_job_that_tfgen_runs():
    inputs = load(job_file(annotations={"argocd.argoproj.io/sync-wave": "1"}, run={"ttl": "1h"}))
    assert [each.rule for each in build(inputs).findings] == ["gitops-ttl"]
    assert build(inputs, runner="tfgen").findings == []


def test_a_host_that_cannot_cap_a_sweep_or_order_its_steps_says_so():
    after = [{"name": "export", "command": ["upload"]}]
    single = job_file(after=after)
    sweep = job_file(after=after, sweep={"args.rate": [1, 2, 3]}, trials={"parallel": 2})

    def rules(file, **options):
        return sorted(each.rule for each in build(load(file), **options).findings)

    for api in ("tfjob", "jobset", "trainjob"):
        assert rules(sweep, api=api) == ["after-step-never-starts", "sweep-not-capped"]
    assert (rules(single), rules(single, runner="argocd")) == (["after-step-too-early"], [])
    assert rules(sweep, runner="tfgen") == tfgen.validate(sweep).findings == []


def test_a_list_stays_closed_unless_it_holds_a_job_or_tfgen_runs_it():
    def as_list(*items):
        return {"apiVersion": "v1", "kind": "List", "items": list(items)}

    account = {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "a"}}
    given = as_list(account), as_list(as_list(JOB, overlay(annotations=None, roles={"worker": 3})))
    assert kinds(tfgen.generate(*given)) == ["List", "TFJob"]
    first, job = build(load(*given), runner="tfgen").objects
    assert (first, replicas(job)) == (account, {"Worker": 3})


def test_dicts_lists_and_manifests_give_what_a_file_gives(tmp_path):
    expected = tfgen.generate(write(tmp_path, {"job.yaml": JOB}), settings=["roles.worker=2"])
    more = overlay(annotations=None, roles={"worker": 2})
    assert tfgen.generate(JOB, settings={"roles.worker": 2}) == expected
    assert tfgen.generate([JOB, more]) == expected
    assert tfgen.generate(JOB, overlays=[more]) == expected
    assert tfgen.generate(tfgen.generate(JOB), settings={"roles.worker": 2}) == expected
    assert tfgen.validate(expected).checked == 1


def test_import_and_migrate_take_dicts_and_manifests_too():
    manifests = tfgen.generate(JOB, settings={"env.A": "010"})
    assert tfgen.generate(yaml.safe_load(tfgen.import_job(manifests).text)) == manifests
    [migrated] = tfgen.migrate_files(manifests.objects[0], to="jobset")
    expected = tfgen.generate(manifests, api="jobset").objects
    assert list(yaml.safe_load_all(migrated.text)) == expected
    with pytest.raises(tfgen.TfgenError, match="a dict cannot be written in place"):
        tfgen.migrate_files(manifests, write=True)
    for function in tfgen.import_job, tfgen.migrate_files:
        with pytest.raises(tfgen.TfgenError, match="not int"):
            function(3)


def test_settings_in_a_dict_keep_their_types():
    settings = {"env.A": "null", "env.B": "[x", "args.rate": 0.001, "command": ["a", Path("b")]}
    [job] = tfgen.generate(JOB, settings=settings | {"resources": None}).objects
    assert variables(job) == {"A": "null", "B": "[x"}
    assert (trainer(job)["command"], trainer(job)["args"]) == (["a", "b"], ["--rate=0.001"])
    assert "resources" not in trainer(job)


@pytest.mark.parametrize(
    ("given", "words"),
    [
        (3, "not int"),
        ({"kind": {1}}, "type set"),
        ([], "no job file"),
        (job_file(gpus=1), "<dict 1>.*did you mean `gpu`"),
    ],
)
def test_a_bad_python_value_gets_a_message(given, words):
    with pytest.raises(tfgen.TfgenError, match=words):
        tfgen.generate(given)


def test_each_job_is_written_in_the_api_that_it_asks_for(tmp_path):
    files = {
        "jobs/a.yaml": job_file("a", {"tfgen.dev/api": "jobset"}),
        "jobs/b.yaml": job_file("b", None),
        "all.yaml": own("TFJobGenerator", "all", {"tfgen.dev/api": "trainjob"}, **{"from": "j*/*"}),
    }
    write(tmp_path, files)
    assert kinds(tfgen.generate(tmp_path / "jobs")) == ["JobSet", "TFJob"]
    assert kinds(tfgen.generate(tmp_path)) == ["JobSet", "TrainingRuntime", "TrainJob"]
    assert kinds(tfgen.generate(tmp_path, api="tfjob")) == ["TFJob", "TFJob"]
    last = overlay(annotations={"tfgen.dev/api": "jobset"})
    assert kinds(tfgen.generate(tmp_path, overlays=[last])) == ["JobSet", "JobSet"]
    for api in None, "tfjob":
        assert "tfgen.dev/api" not in tfgen.generate(tmp_path, api=api).to_yaml()


def test_an_unknown_api_is_reported_at_its_line(tmp_path):
    write(tmp_path, {"job.yaml": job_file(annotations={"tfgen.dev/api": "job"})})
    [finding] = refusal(tfgen.generate, tmp_path)
    assert (finding.line, finding.message) == (6, "there is no API `job`")


@pytest.mark.parametrize("way", ["file", "folder", "nested", "link", "linked kustomization"])
def test_a_component_reads_nothing_outside_the_repository(tmp_path, monkeypatch, way):
    outside = write(tmp_path / "outside", {"x.yaml": "token: [hunter2"}, resources=["x.yaml"])
    repository = write(tmp_path / "repository", {".git/HEAD": "", "job.yaml": JOB})
    write(repository / "inner", {}, resources=["../../outside"])
    entry = {"file": "../../outside/x.yaml", "folder": "../../outside", "nested": "../inner"}
    folder = component(repository / "mine", transformers=[entry.get(way, "link.yaml")])
    link = folder / ("kustomization.yaml" if way == "linked kustomization" else "link.yaml")
    link.unlink(missing_ok=True)
    link.symlink_to(outside / "x.yaml")
    monkeypatch.chdir(repository)
    parameters = [{"name": "files", "array": ["job.yaml"]}, {"name": "overlays", "array": ["mine"]}]
    if way in entry:
        link.unlink()
    for findings in (
        refusal(tfgen.generate, "job.yaml", overlays=["mine"]),
        refusal(render_application, {"ARGOCD_APP_PARAMETERS": json.dumps(parameters)}),
    ):
        assert [each.rule for each in findings] == ["outside-root"]


def test_a_folder_walk_follows_links_only_within_the_repository(tmp_path):
    write(tmp_path, {"secret.yaml": "token: [hunter2"})
    repository = write(tmp_path / "repository", {".git/HEAD": "", "job.yaml": JOB, "jobs/a": ""})
    (repository / "jobs/job.yaml").symlink_to("../job.yaml")
    assert loaded(tfgen.generate(repository / "jobs").to_yaml())[0]["kind"] == "TFJob"
    (repository / "jobs/link.yaml").symlink_to(tmp_path / "secret.yaml")
    findings = refusal(tfgen.generate, repository / "jobs")
    assert [each.rule for each in findings] == ["outside-root"]
    assert tfgen.validate(repository / "jobs").findings == findings


def test_messages_do_not_depend_on_the_hash_seed(tmp_path, monkeypatch):
    volume = "{mode: scratch, mountPath: /a, url: 's3://ab', server: a, claimName: a, name: a}"
    settings = f"--set=storage.a={volume}", "--set=run={a: 1, b: 1, c: 1, d: 1}"
    write(
        tmp_path,
        {"job.yaml": JOB, "bare.yaml": {"apiVersion": "tfgen.dev/v1", "kind": JOB["kind"]}},
    )
    reports = set()
    for seed in "1234":
        monkeypatch.setenv("PYTHONHASHSEED", seed)
        reports.add(programs.tfgen("generate", ".", *settings, cwd=tmp_path).stderr)
    [report] = reports
    assert report.count("error:") >= 8


@pytest.mark.parametrize("command", ["generate", "validate", "migrate", "pipeline"])
def test_a_closed_stdout_gets_a_message(tmp_path, command):
    write(tmp_path, {"job.yaml": HAND_WRITTEN})
    script = f'"$0" -m tfgen {command} job.yaml >&-'
    result = subprocess.run(["sh", "-c", script, sys.executable], cwd=tmp_path, capture_output=True)
    assert result.returncode == 1
    assert result.stderr.endswith(b"tfgen: error: standard output is closed\n")
