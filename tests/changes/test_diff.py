"""What `tfgen diff` says of each kind of change."""

import json

import pytest
import yaml

import tfgen
from tests.support.jobs import job_text
from tests.support.programs import shared
from tests.support.programs import tfgen as command

HASHED = "run: {naming: hash}\n"
STEP = "prepare: [{name: get, command: [%s]}]\n"
CLAIM = "storage: {data: {mode: shared, mountPath: /data, %s}}\n"
APIS = ["tfjob", "jobset", "trainjob"]


def job(spec=""):
    document = yaml.safe_load(job_text(spec))
    document["metadata"]["namespace"] = "ml"
    return document


def lines(old, new, **options):
    return tfgen.diff(job(old), job(new), **options).to_text().splitlines()


def actions(old, new, **options):
    return [(each.action, each.kind) for each in tfgen.diff(old, new, **options).changes]


def built_in(kind, name="a", **fields):
    return {"apiVersion": "v1", "kind": kind, "metadata": {"name": name}, **fields}


@pytest.mark.parametrize("api", APIS)
@pytest.mark.parametrize("framework", ["tensorflow", "pytorch", "jax"])
def test_a_one_word_change_is_one_line(framework, api):
    spec = f"{HASHED}framework: {framework}\nroles: {{worker: 3}}\nargs: {{rate: 1, epochs: %d}}"
    *runtime, line = lines(spec % 10, spec % 20, api=api)
    assert line == "retrain ml/mnist: args.epochs 10 -> 20 (deletes the running job)"
    assert len(runtime) == (api == "trainjob")


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("env: {A: a}", "env: {A: b, B: 'two words'}", 'env.A a -> b, env.B unset -> "two words"'),
        ("args: {a: 1, b: 2}", "args: {b: 2}", "args.a 1 -> unset"),
        ("args: [a, --n=1]", "args: [b, --n=1]", 'args ["a", "--n=1"] -> ["b", "--n=1"]'),
        ("args: [--a=1, --b=1]", "args: [--b=1, --a=1]", 'args ["--a=1", "--b=1"] -> ["--b=1",'),
        ("gpu: 1", "gpu: 2", 'resources.limits["nvidia.com/gpu"] 1 -> 2'),
        ("roles: {worker: 2}", "roles: {worker: 4, ps: 1}", "roles.ps added, roles.worker 2 -> 4"),
        (
            "framework: pytorch\nroles: {worker: 2}",
            "framework: pytorch\nroles: {worker: 4}",
            "roles.worker 2 -> 4",
        ),
        (
            "roles: {worker: 1, ps: {image: a}}",
            "roles: {worker: 1, ps: {image: b}}",
            "roles.ps.image a -> b",
        ),
        ("", "storage: {a: {mode: scratch, mountPath: /a}}", "volumeMounts.a added, volumes.a ad"),
        ('command: [sh, -c, "a\\nb"]', 'command: [sh, -c, "a\\nc"]', "command changed"),
        ("", "env: {A: a, B: a, C: a, D: a, E: a, F: a}", "env.D unset -> a, and 2 more"),
    ],
)
def test_fields_have_the_names_of_a_job_file(old, new, said):
    [line] = lines(HASHED + old, HASHED + new)
    assert line.startswith("retrain ml/mnist: ")
    assert said in line


def test_without_a_hash_a_finished_job_ignores_all_but_a_few_edits():
    assert actions(job("args: {a: 1}"), job("args: {a: 2}")) == [("no-effect", "TFJob")]
    assert actions(job(), job("run: {suspend: true, ttl: 1h}")) == [("update", "TFJob")]
    assert actions(job(HASHED), job("run: {naming: hash, suspend: true}")) == [("update", "TFJob")]


def test_equal_versions_and_equal_amounts_are_no_change():
    assert lines(CLAIM % "size: 1Gi", CLAIM % "size: 1024Mi") == ["No changes."]
    assert actions(job(HASHED), tfgen.generate(job(HASHED))) == []


def test_another_api_or_a_first_hash_trains_again():
    assert actions(job(), tfgen.generate(job(), api="jobset")) == [("retrain", "JobSet")]
    [line] = lines("", HASHED)
    assert line.startswith("retrain ml/mnist: name mnist -> mnist-")


def test_a_changed_step_runs_again_under_a_hash_and_is_refused_without():
    assert actions(job(STEP % "a"), job(STEP % "b")) == [("refused", "Job")]
    assert actions(job(HASHED + STEP % "a"), job(HASHED + STEP % "b")) == [
        ("update", "Job"),
        ("retrain", "TFJob"),
    ]


def test_a_new_value_of_a_sweep_leaves_the_other_jobs_alone():
    old, new = (job(f"{HASHED}sweep: {{args.rate: {rates}}}") for rates in ([1, 2], [2, 3]))
    assert actions(old, new) == [("create", "TFJob"), ("delete", "TFJob")]


def test_a_claim_outlives_its_job_unless_it_is_written_by_hand():
    old = tfgen.generate(job(CLAIM % "size: 1Gi")).objects
    assert actions(old, []) == [("no-effect", "PersistentVolumeClaim"), ("delete", "TFJob")]
    del old[0]["metadata"]["annotations"]
    assert actions(old[0], []) == [("delete", "PersistentVolumeClaim")]


def test_changed_code_names_its_file(tmp_path):
    for version in "ab":
        (tmp_path / version).mkdir()
        (tmp_path / version / "train.py").write_text(f"print({version!r})\n")
        spec = HASHED + "code: {files: [train.py]}\ncommand: [python, train.py]"
        (tmp_path / version / "job.yaml").write_text(job_text(spec))
    code, training = tfgen.diff(tmp_path / "a", tmp_path / "b").to_text().splitlines()
    assert code == 'update ConfigMap mnist-code: data["train.py"] changed (under a new name)'
    assert training.startswith("retrain mnist: code mnist-code-")
    assert ", " not in training


def test_no_format_shows_a_secret():
    secrets = [built_in("Secret", stringData={"key": f"value-{n}"}) for n in (1, 2)]
    for each in secrets:
        record = {"kubectl.kubernetes.io/last-applied-configuration": json.dumps(each)}
        each["metadata"] = each["metadata"] | {"annotations": record}
    result = tfgen.diff(*secrets)
    assert result.to_text() == "update Secret a: stringData.key changed\n"
    assert "value-" not in result.to_json() + result.to_markdown()


def test_a_value_stays_text_in_markdown_and_on_its_line():
    old, new = (built_in("ConfigMap", data={"a": text}) for text in ("`a`|<b>", "\x1b[2J\u2028"))
    [row] = tfgen.diff(old, new).to_markdown().splitlines()[2:]
    assert row == '| update | `ConfigMap a` | `` data.a `a`\\|<b> -> "\\u001b[2J\\u2028" `` |  |'


def test_the_new_version_is_checked_and_may_repair_the_old():
    sound = tfgen.generate(job("env: {A: '1'}")).objects
    faulty = json.loads(json.dumps(sound).replace('"value": "1"', '"value": 1'))
    assert actions(faulty, sound) == [("no-effect", "TFJob")]
    with pytest.raises(tfgen.InputError):
        tfgen.diff(sound, faulty)


def test_a_claims_new_class_is_refused_and_fails_the_command():
    files = [shared("faults") / f"repository/review/{name}.yaml" for name in ("before", "after")]
    result = command("diff", *files, "--format", "json", "--fail-on", "refused")
    claim, step, training = json.loads(result.stdout)["changes"]
    assert claim == {
        "action": "refused",
        "kind": "PersistentVolumeClaim",
        "namespace": "default",
        "name": "train-data",
        "fields": [{"path": "storageClassName", "old": "nfs-a", "new": "nfs-b", "immutable": True}],
    }
    assert (step["action"], training["action"], result.returncode) == ("refused", "no-effect", 1)


def test_only_the_named_action_fails_the_command(tmp_path):
    (tmp_path / "old.yaml").write_text(job_text(HASHED))
    new = job_text(HASHED + "gpu: 1")
    for flags, status in [([], 0), (["--fail-on=refused"], 0), (["--fail-on=retrain"], 1)]:
        result = command("diff", tmp_path / "old.yaml", "-", *flags, stdin=new)
        assert (result.returncode, result.stdout[:14]) == (status, "retrain mnist:")
    assert command("diff", tmp_path / "old.yaml").returncode == 2
    assert "missing.yaml" in command("diff", tmp_path / "missing.yaml", "-", stdin=new).stderr


def test_an_empty_new_version_gets_a_warning_since_a_pipe_may_have_failed():
    result = tfgen.diff(job(), [])
    assert [each.action for each in result.changes] == ["delete"]
    assert [each.rule for each in result.findings] == ["no-documents"]


def test_a_file_that_the_kustomization_no_longer_lists_is_deleted(tmp_path):
    for version, listed in ("old", "[a.json, more]"), ("new", "[a.json]"):
        (tmp_path / version / "more").mkdir(parents=True)
        (tmp_path / version / "kustomization.yaml").write_text(f"resources: {listed}")
        (tmp_path / version / "a.json").write_text(json.dumps(built_in("ConfigMap")))
        (tmp_path / version / "more/b.json").write_text(json.dumps(built_in("Secret")))
    assert actions(tmp_path / "old", tmp_path / "new") == [("delete", "Secret")]


def test_a_job_file_counts_though_no_kustomization_lists_it(tmp_path):
    (tmp_path / "kustomization.yaml").write_text("resources: []")
    (tmp_path / "job.json").write_text(json.dumps(job()))
    assert actions([], tmp_path) == [("create", "TFJob")]
