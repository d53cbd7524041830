import json

import pytest
import yaml

from tests.support.cluster import eventually
from tests.support.operator import derived_pods, refusals
from tests.support.programs import run
from tfgen.documents import to_yaml

BOARD = {"logDir": "/data/logs"}
DISK = {"mode": "single-node", "size": "1Gi", "mountPath": "/data"}
RELEASE = '{"spec":{"template":{"spec":{"affinity":{"podAffinity":null}}}}}'
SHARED = DISK | {"mode": "shared"}


def of_kind(objects, kind):
    (found,) = [each for each in objects if each["kind"] == kind]
    return found


def board_pod(objects):
    return of_kind(objects, "Deployment")["spec"]["template"]


def test_it_has_the_logs_and_the_identity_and_no_more(project, cluster):
    project.write({"train.py": "def run(): pass"})
    objects = project.objects(
        tensorboard={"logDir": "/data/logs/$(run)"},
        code={"files": ["train.py"], "entrypoint": "train:run", "requirements": ["a"]},
        storage={"data": DISK, "logs": SHARED | {"mountPath": "/data/logs"}},
        serviceAccount={"name": "trainer", "gcpKeySecret": "key"},
        gpu=1,
    )
    pod = board_pod(objects)["spec"]
    (container,) = pod["containers"]
    assert container["command"][:2] == ["tensorboard", "--logdir=/data/logs/$$(run)"]
    assert [each["name"] for each in pod["volumes"]] == ["logs", "tfgen-gcp-key"]
    assert all(each["readOnly"] for each in container["volumeMounts"])
    assert pod["serviceAccountName"] == "trainer"
    assert not pod.keys() & {"affinity", "tolerations", "initContainers"}
    assert "nvidia" not in str(container)
    assert of_kind(objects, "Service")["spec"]["type"] == "ClusterIP"
    assert refusals(cluster, objects) == []


def test_a_sweep_has_one_and_hashes_leave_it_alone(project):
    spec = {"tensorboard": BOARD, "storage": {"data": SHARED}}
    plain = project.objects(**spec)
    swept = project.objects(**spec, sweep={"args.n": [1, 2]}, run={"naming": "hash"})
    for kind in ("Deployment", "Service"):
        assert of_kind(swept, kind) == of_kind(plain, kind)
        assert of_kind(swept, kind)["metadata"]["name"] == "demo-tensorboard"


def test_selectors_survive_kustomize(project, tmp_path):
    objects = project.objects(tensorboard=BOARD, storage={"data": DISK})
    (tmp_path / "all.yaml").write_text(to_yaml(objects))
    (tmp_path / "kustomization.yaml").write_text("resources: [all.yaml]\nnamePrefix: dev-\n")
    built = list(yaml.safe_load_all(run("kustomize", "build", tmp_path, check=True).stdout))
    selector = of_kind(built, "Service")["spec"]["selector"].items()
    assert selector <= board_pod(built)["metadata"]["labels"].items()
    for trainer in derived_pods(of_kind(built, "TFJob")):
        assert not selector <= trainer["metadata"]["labels"].items()
    assert board_pod(built)["spec"]["volumes"][0]["persistentVolumeClaim"] == {
        "claimName": "dev-demo-data"
    }


@pytest.mark.parametrize(
    ("board", "volume", "message"),
    [
        ({"logDir": "/database"}, SHARED, "`/database` is on none of the job's volumes"),
        (BOARD, DISK | {"mode": "per-replica"}, "the `per-replica` volume `data`"),
        ({"logDir": "logs"}, SHARED, "an absolute path"),
        ({"image": "a:1"}, SHARED, "logDir"),
    ],
)
def test_logs_that_it_could_not_see(project, board, volume, message):
    finding = project.fault(tensorboard=board, storage={"data": volume})
    assert message in finding.message + finding.fix


class Scheduler:
    """Places pods, less their volumes, on three nodes. The one without GPUs is far the largest."""

    def __init__(self, live):
        self.live = live
        with_gpus = {"cpu": "8", "memory": "16Gi", "nvidia.com/gpu": "4"}
        rooms = {"cpu": {"cpu": "64", "memory": "256Gi"}, "gpu-a": with_gpus, "gpu-b": with_gpus}
        self.nodes = [live.add_node(name, capacity=room) for name, room in rooms.items()]

    def submit(self, name, template):
        idle = {"volumeMounts": [], "image": "missing"}
        own = {
            "containers": [each | idle for each in template["spec"]["containers"]],
            "volumes": [],
        }
        metadata = {"name": name, "labels": template["metadata"]["labels"]}
        self.live.create(self._named(name) | {"metadata": metadata, "spec": template["spec"] | own})

    def train(self, objects):
        pods = {pod["metadata"]["name"]: pod for pod in derived_pods(of_kind(objects, "TFJob"))}
        for name, pod in pods.items():
            self.submit(name, pod)
        (node,) = {self.node_of(name) for name in pods}
        return node, list(pods)

    def finish(self, names):
        for name in names:
            self.live.evict_for_memory(self._named(name))
            self.live.ending(self._named(name))

    def node_of(self, name):
        return eventually(lambda: self._pod(name)["spec"].get("nodeName"), f"a node for {name}")

    def assert_waits(self, name):
        conditions = eventually(lambda: self._pod(name)["status"].get("conditions"), name)
        assert conditions[0].get("reason") == "Unschedulable"

    def _pod(self, name):
        return self.live.get(self._named(name))

    def _named(self, name):
        return {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}}


@pytest.fixture
def scheduler(live):
    return Scheduler(live)


@pytest.fixture
def on_one_disk(project):
    return lambda **spec: project.objects(
        tensorboard=BOARD,
        storage={"data": DISK},
        gpu=1,
        roles={"worker": 2, "ps": 1},
        run={"naming": "hash"},
        prepare=[{"name": "fetch", "command": ["true"], "resources": {"cpu": 1}}],
        **spec,
    )


def test_started_first_it_lets_the_job_choose_the_node(scheduler, on_one_disk):
    objects = on_one_disk()
    scheduler.submit("step", of_kind(objects, "Job")["spec"]["template"])
    scheduler.node_of("step")
    scheduler.submit("board", board_pod(objects))
    scheduler.assert_waits("board")
    scheduler.finish(["step"])
    node, _ = scheduler.train(objects)
    assert "gpu" in node
    assert scheduler.node_of("board") == node


def test_started_second_it_joins_the_job_and_the_next_run_joins_it(scheduler, on_one_disk):
    objects = on_one_disk()
    node, pods = scheduler.train(objects)
    scheduler.submit("board", board_pod(objects))
    assert scheduler.node_of("board") == node
    scheduler.finish(pods)
    again = on_one_disk(args=["--again"])
    scheduler.submit("step", of_kind(again, "Job")["spec"]["template"])
    assert scheduler.node_of("step") == node
    scheduler.finish(["step"])
    assert scheduler.train(again)[0] == node


def test_with_no_job_to_follow_it_waits_until_it_is_released(scheduler, on_one_disk, cluster):
    objects = on_one_disk()
    scheduler.submit("board", board_pod(objects))
    scheduler.assert_waits("board")

    namespace = cluster.namespace()

    def kubectl(*arguments):
        text = to_yaml([of_kind(objects, "Deployment")])
        flags = f"--namespace={namespace}", "--output=json"
        return json.loads(cluster.kubectl(*arguments, *flags, stdin=text).stdout)["spec"][
            "template"
        ]

    applied = kubectl("apply", "--filename=-")
    scheduler.submit("released", kubectl("patch", "deployment/demo-tensorboard", "-p", RELEASE))
    assert scheduler.node_of("released") in scheduler.nodes
    assert kubectl("apply", "--filename=-") == applied
