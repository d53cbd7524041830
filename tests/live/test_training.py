"""Real TensorFlow learns under the real controllers, from the job file to the outputs."""

from concurrent.futures import ThreadPoolExecutor

import pytest
import yaml

import tfgen
from tests.support.cluster import eventually
from tests.support.cluster.namespace import Namespace
from tests.support.programs import REPOSITORY, program

EXAMPLES = REPOSITORY / "examples"
IMAGE = "tensorflow/tensorflow:2.20.0"
EXPECTED = {
    "hello-world": {},
    "mirrored": {"replicas": 2},
    "parameter-server-strategy": {"device": "/job:ps/replica:0/task:0/device:CPU:0"},
}
RUNS = [
    *((example, api, "") for example in EXPECTED for api in ("tfjob", "jobset", "trainjob")),
    ("mirrored", "tfjob", "roles.master=1 roles.worker=1"),
    ("parameter-server-strategy", "tfjob", "roles.chief=0 roles.worker=1"),
]
OLD_PROGRAM = """
import json, os
import tensorflow.compat.v1 as tf

tf.disable_eager_execution()
config = json.loads(os.environ["TF_CONFIG"])
cluster, task = tf.train.ClusterSpec(config["cluster"]), config["task"]
server = tf.train.Server(cluster, task["type"], task["index"])
if task["type"] == "ps":
    server.join()
with tf.device(tf.train.replica_device_setter(cluster=cluster, worker_device="/job:master")):
    slope = tf.Variable(0.0)
    step = tf.train.GradientDescentOptimizer(0.25).minimize((slope - 3) ** 2)
with tf.train.MonitoredTrainingSession(server.target) as session:
    for _ in range(20):
        session.run(step)
    with open("/data/result", "w") as result:
        print(f"{session.run(slope):.2f} on {slope.device}", file=result)
"""


@pytest.fixture(scope="module", autouse=True)
def tensorflow():
    program("python-tensorflow")


@pytest.fixture(scope="module")
def runs(live_cluster, tmp_path_factory, request):
    """Starts the selected runs three at a time, since each spends part of its time waiting."""
    folder = tmp_path_factory.mktemp("training")

    def train(example, api, settings):
        with Namespace(live_cluster, folder) as namespace:
            # Pods reach no package index, and the environment already has tf_keras.
            changes = ["code.requirements=null", *settings.split()]
            options = {"api": api, "settings": changes, "namespace": namespace.name}
            try:
                outcome = tfgen.submit(
                    EXAMPLES / example / "job.yaml", wait=True, timeout=600, **options
                )
            except tfgen.TfgenError as error:
                pytest.fail(f"{error}\n{namespace.describe()}")
            eventually(
                lambda: all(pod["status"]["phase"] != "Running" for pod in namespace.all("Pod")),
                "the job's other pods to stop",
            )
            return outcome

    selected = [
        item.callspec.params["run"]
        for item in request.session.items
        if item.path == request.path and "runs" in item.fixturenames
    ]
    with pytest.MonkeyPatch.context() as patch, ThreadPoolExecutor(3) as pool:
        patch.setenv("KUBECONFIG", str(live_cluster.kubeconfig))
        yield {run: pool.submit(train, *run) for run in selected}


@pytest.mark.parametrize("run", RUNS, ids=lambda run: " ".join(run).strip())
def test_the_example_learns(runs, run):
    [job] = runs[run].result().jobs
    assert job.outputs["loss"] < job.outputs["first_loss"] / 10
    assert job.outputs.items() >= EXPECTED[run[0]].items()


def test_a_migrated_v1alpha1_job_learns_and_its_pods_go_as_they_used_to(live, tmp_path):
    old = yaml.safe_load((EXAMPLES / "migrate/v1alpha1.yaml").read_text())
    for role in old["spec"]["replicaSpecs"]:
        pod = role["template"]["spec"]
        pod["volumes"] = [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]
        pod["containers"][0] |= {"image": IMAGE, "command": ["python", "-c", OLD_PROGRAM]}
        pod["containers"][0]["volumeMounts"] = [{"name": "data", "mountPath": "/data"}]
    (tmp_path / "old.yaml").write_text(yaml.safe_dump(old))
    job = yaml.safe_load(tfgen.migrate_files(tmp_path / "old.yaml")[0].text)
    size = {"accessModes": ["ReadWriteMany"], "resources": {"requests": {"storage": "1Gi"}}}
    claim = {"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": "data"}}
    live.create(claim | {"spec": size}, job)
    assert live.ending(job) == "Succeeded"
    assert (live.claim_folder("data") / "result").read_text() == "3.00 on /job:ps/task:0\n"
    eventually(lambda: not live.all("Pod"), "the pods to be deleted")


def test_a_worker_that_raises_fails_the_job_without_waiting_for_its_peer(live, tmp_path):
    (tmp_path / "train.py").write_text(
        "import time\n"
        "def run(ctx):\n"
        "    ctx.strategy()\n"
        "    time.sleep(3600 if ctx.is_chief else 0)\n"
        "    raise ValueError('shard 7 is empty')\n"
    )
    (tmp_path / "job.yaml").write_text((EXAMPLES / "mirrored/job.yaml").read_text())
    with pytest.raises(tfgen.JobFailedError, match="ValueError: shard 7 is empty"):
        tfgen.submit(tmp_path / "job.yaml", wait=True, timeout=600)


def test_a_client_uses_the_server_pool(live):
    pool = EXAMPLES / "server-pool"
    settings = [f"metadata.namespace={live.name}"]
    live.create(*tfgen.generate(pool / "job.yaml", settings=settings).objects)
    for pod in live.running_pods(2):
        eventually(lambda pod=pod: "serving as" in live.log(pod), "a server", seconds=300)
    servers = [f"pool-worker-{index}.{live.name}.svc:2222" for index in (0, 1)]
    command = ["python", "-c", (pool / "client.py").read_text(), *servers]
    spec = {"containers": [{"name": "a", "image": IMAGE, "command": command}]}
    client = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "notebook"}}
    client = live.create(client | {"spec": spec | {"restartPolicy": "Never"}})
    assert live.ending(client) == "Succeeded"
    assert [line for line in live.log(client).splitlines() if line.startswith("45 ")] == [
        f"45 from /job:worker/replica:0/task:{index}/device:CPU:0" for index in (0, 1)
    ]
