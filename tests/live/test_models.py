"""Quick tests use models of what the controllers derive. These hold each to the real thing."""

import json

import pytest

import tfgen
from tests.jobset import controllers
from tests.jobset.jobs import APIS, converted, role, tfjob
from tests.script.kubelet import pods_of
from tests.support import jobs, operator
from tests.support.cluster import collection_path, eventually

PORTS = [{"name": "metrics", "containerPort": 1}, {"name": "tfjob-port", "containerPort": 7000}]
OWN_CONFIG = [{"name": "TF_CONFIG", "value": "{}"}]
JOBS = {
    "one pod": lambda: tfjob({"Worker": role(env=OWN_CONFIG)}),
    "no chief": lambda: tfjob({"Worker": role(2, "ExitCode"), "PS": role(1, "OnFailure")}),
    "own ports": lambda: tfjob({"Master": role(env=OWN_CONFIG), "PS": role(2, ports=PORTS)}),
    "generated": lambda: jobs.tfjob(
        """
        roles: {chief: 1, worker: 2, ps: 1, evaluator: 1}
        gpu: 1
        storage: {data: {mode: single-node, mountPath: /data, size: 1Gi}}
        """
    ),
}


@pytest.fixture
def idle(live):
    """A namespace whose only node has no room, so that pods are made but never run."""
    live.add_node("full", capacity={"pods": "0"})
    return live


def made(namespace, kind, count):
    return eventually(lambda: len(found := namespace.all(kind)) == count and found, f"{kind}s")


def with_defaults(namespace, manifest):
    renamed = manifest | {"metadata": manifest["metadata"] | {"name": "model"}}
    path = collection_path(manifest) + "?dryRun=All"
    status, admitted = namespace.cluster.request("POST", path, renamed)
    assert status == 201, admitted
    return admitted


def comparable(spec):
    """Less the token's volume, which has a random name, and with TF_CONFIG as data."""
    spec["volumes"].pop()
    for container in spec["containers"]:
        container["volumeMounts"].pop()
        variables = [v for v in container.get("env", []) if v["name"] != "JOB_COMPLETION_INDEX"]
        container["env"] = [
            json.loads(v["value"]) if v["name"] == "TF_CONFIG" and "$" not in v["value"] else v
            for v in variables
        ]
    return spec


@pytest.mark.parametrize("name", JOBS)
def test_the_operator_makes_the_modelled_pods_and_services(idle, name):
    job = idle.placed(JOBS[name]())
    idle.create(job)
    for kind, models in (
        ("Pod", operator.derived_pods(job)),
        ("Service", operator.derived_services(job)),
    ):
        found = {each["metadata"]["name"]: each for each in made(idle, kind, len(models))}
        for model in models:
            real, model = found[model["metadata"]["name"]], with_defaults(idle, model)
            for field in ("labels", "annotations"):
                assert real["metadata"].get(field) == model["metadata"].get(field)
            for spec in (real["spec"], model["spec"]):
                comparable(spec) if kind == "Pod" else spec["ports"].sort(key=str)
            assert real["spec"] == model["spec"]


@pytest.mark.parametrize("api", APIS)
@pytest.mark.parametrize("name", ["no chief", "generated"])
def test_trainer_and_jobset_make_the_modelled_pods(idle, name, api):
    objects = converted(idle.placed(JOBS[name]()), api=api)[0]
    idle.create(*objects)
    models = controllers.derived_pods(controllers.jobsets(objects)[0])
    found = {controllers.dns_name(pod): pod for pod in made(idle, "Pod", len(models))}
    for model in models.values():
        real = found[controllers.dns_name(model)]
        assert real["metadata"]["labels"].items() >= model["metadata"]["labels"].items()
        assert controllers.environment(real).items() >= controllers.environment(model).items()
        assert comparable(real["spec"]) == comparable(with_defaults(idle, model)["spec"])


def test_a_pod_run_as_a_local_process_sees_what_it_sees_in_the_cluster(live, tmp_path):
    (tmp_path / "train.py").write_text(
        "import os\n"
        "def run(ctx):\n"
        "    files = sorted(set(os.listdir(os.path.dirname(__file__))) - {'__pycache__'})\n"
        "    return {'seen': str([ctx.args, ctx.role, os.environ['NOTE'], files])}\n"
    )
    spec = """
        code: {files: [train.py], entrypoint: "train:run"}
        env: {NOTE: "a $(B) $$ c"}
        args: ["--note=$(NOTE)"]
        outputs: [seen]
        """
    (tmp_path / "job.yaml").write_text(jobs.job_text(spec))
    objects = tfgen.generate(tmp_path / "job.yaml").objects
    local = pods_of(objects, tmp_path / "pods", "python")["worker-0"]
    assert local.run() == 0, local.output
    assert tfgen.submit(tmp_path / "job.yaml", wait=True).jobs[0].outputs == local.outputs
