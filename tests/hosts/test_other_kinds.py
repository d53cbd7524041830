"""Overlays and settings on hand-written jobs of the other kinds, through every host."""

import json

import pytest

import tfgen
from tests.hosts.kit import OVERLAYS, build, by_kind, job_file, loaded, overlay, write
from tfgen.documents import Source, to_yaml
from tfgen.hosts.argocd import render_application
from tfgen.hosts.helm import post_render
from tfgen.workloads.kinds import KINDS, replica_specs

VERSIONS = [
    *((kind, "v1") for kind in ("PyTorchJob", "JAXJob", "XGBoostJob", "PaddleJob", "MPIJob")),
    ("MPIJob", "v2beta1"),
]
CHANGE = {
    "gpu": 2,
    "env": {"A": "1"},
    "storage": {"data": {"mode": "shared", "mountPath": "/data", "size": "1Gi"}},
    "labels": {"team": "vision"},
    "run": {"ttl": "1h"},
}


def hand_written(kind, version="v1"):
    layout = KINDS[kind].replicas
    trainer = {
        "name": layout.container or "main",
        "image": "example.com/own:1",
        "command": ["train"],
        "resources": {"limits": {"cpu": "1", "memory": "1Gi"}},
    }
    role = {
        "replicas": 1,
        "restartPolicy": "Never",
        "template": {"spec": {"containers": [trainer]}},
    }
    return {
        "apiVersion": f"kubeflow.org/{version}",
        "kind": kind,
        "metadata": {"name": f"{kind.lower()}-{version}"},
        "spec": {layout.field: dict.fromkeys(layout.roles, role)},
    }


JOBS = [hand_written(*each) for each in VERSIONS]


def pods(job):
    return {role: each["template"]["spec"] for role, each in replica_specs(job).items()}


@pytest.mark.parametrize("job", JOBS, ids=lambda job: job["metadata"]["name"])
def test_an_overlay_and_a_setting_change_every_kind(job):
    options = {"overlays": [overlay(**CHANGE)], "settings": ["roles.worker=3"]}
    claim, result = tfgen.generate(job, **options).objects
    assert replica_specs(result)["Worker"]["replicas"] == 3
    assert claim["metadata"]["labels"] == result["metadata"]["labels"] == {"team": "vision"}
    for role, pod in pods(result).items():
        [trainer] = pod["containers"]
        assert trainer["env"] == [{"name": "A", "value": "1"}]
        assert {"name": "data", "mountPath": "/data"} in trainer["volumeMounts"]
        gpus = trainer["resources"]["limits"].get("nvidia.com/gpu")
        assert gpus == (None if role == "Launcher" else 2)


def test_every_host_gives_the_same(tmp_path, monkeypatch):
    def by_name(objects):
        return {each["metadata"]["name"]: each for each in objects}

    monkeypatch.chdir(write(tmp_path, {"jobs.yaml": JOBS, "extra.yaml": overlay(**CHANGE)}))
    expected = by_name(tfgen.generate("jobs.yaml", overlays=["extra.yaml"]).objects)
    assert len(expected) == 2 * len(JOBS)
    chart = post_render(Source("chart", to_yaml(JOBS)), ["extra.yaml"])[0]
    assert by_name(loaded(chart)) == expected
    assert by_name(render_application({}).objects) == expected
    fields = {"resources": ["jobs.yaml"], "transformers": ["extra.yaml"]}
    assert by_name(build(tmp_path, **fields)) == expected


def test_a_prefix_reaches_the_claims_of_every_kind(tmp_path):
    write(tmp_path, {"jobs.yaml": tfgen.generate(JOBS, overlays=[overlay(**CHANGE)]).objects})
    use = {"resources": ["jobs.yaml"], "components": [OVERLAYS / "references"]}
    text = json.dumps(build(tmp_path, namePrefix="dev-", **use))
    assert text.count('"claimName": "dev-') == text.count('"claimName"') == 11


def test_restricted_secures_all_of_a_mixed_folder():
    jobs = [job_file(), hand_written("JAXJob"), hand_written("XGBoostJob")]
    for job in tfgen.generate(jobs, overlays=["restricted"]).objects:
        assert all(pod["securityContext"]["runAsNonRoot"] for pod in pods(job).values())


@pytest.mark.parametrize("kind", ["PyTorchJob", "MPIJob"])
def test_restricted_is_refused_where_the_operator_adds_an_init_container(kind):
    with pytest.raises(tfgen.InputError, match="init-container-not-restricted"):
        tfgen.generate(hand_written(kind), overlays=["restricted"])


def test_an_mpi_job_runs_its_command_in_the_launcher():
    [job] = tfgen.generate(hand_written("MPIJob"), settings={"command": ["mpirun", "a"]}).objects
    commands = {role: pod["containers"][0]["command"] for role, pod in pods(job).items()}
    assert commands == {"Launcher": ["mpirun", "a"], "Worker": ["train"]}


@pytest.mark.parametrize(
    ("kind", "change", "words"),
    [
        ("PyTorchJob", {"roles": {"ps": 1}}, "cannot have the role `ps`"),
        ("JAXJob", {"run": {"successPolicy": "AllWorkers"}}, "only a TFJob has"),
        ("MPIJob", {"code": {"entrypoint": "a:b"}}, "cannot start this MPIJob"),
        ("PaddleJob", {"tpu": {"name": "big"}}, "only TensorFlow"),
        ("XGBoostJob", {"framework": "jax"}, "cannot change the kind"),
    ],
)
def test_what_a_kind_lacks_is_an_error_at_the_field(kind, change, words):
    with pytest.raises(tfgen.InputError) as caught:
        tfgen.generate(hand_written(kind), overlays=[overlay(env={"A": "1"}, **change)])
    [finding] = caught.value.findings
    assert words in finding.message
    assert finding.path.split(".")[:2] == ["spec", *change]


@pytest.mark.parametrize("holder", ["JobSet", "TrainJob", "Workflow"])
def test_a_job_that_an_overlay_cannot_reach_is_named(holder):
    if holder == "Workflow":
        given = loaded(tfgen.pipeline(job_file()).text)
    else:
        given = tfgen.generate(job_file(), api=holder.lower()).objects
    result = tfgen.generate(given, job_file("other"), overlays=["gpu"], settings=["env.A=1"])
    notes = [each.message for each in result.findings if each.rule == "overlay-skips-job"]
    assert [each.partition(" cannot change ")[0] for each in sorted(notes)] == [
        "`--set`",
        "the overlay `gpu`",
    ]
    assert all(holder in each for each in notes)
    assert by_kind(result.objects, holder) == by_kind(given, holder)
    targeted = tfgen.generate(given, job_file("other"), overlays=[overlay(target="other", gpu=1)])
    assert "overlay-skips-job" not in [each.rule for each in targeted.findings]


def test_two_jobs_of_one_name_are_refused_in_any_framework():
    with pytest.raises(tfgen.InputError, match="two jobs are named"):
        tfgen.generate(job_file(framework="jax"), job_file(framework="jax"))
