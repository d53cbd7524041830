"""Real TensorFlow trains on the converted job's TF_CONFIG, with its hosts mapped to loopback."""

import json
import shlex

import pytest

from tests.jobset.controllers import derived_pods, dns_name, environment
from tests.jobset.jobs import jobset_of, tfjob
from tests.support.programs import program, run

# Replica r alone would fit the slope r + 1, so only all three together arrive at 2.
TRAINER = """
import json
import tensorflow as tf

strategy = tf.distribute.MultiWorkerMirroredStrategy()
with strategy.scope():
    slope = tf.Variable(0.0, aggregation=tf.VariableAggregation.MEAN)

def step():
    replica = tf.distribute.get_replica_context().replica_id_in_sync_group
    x = tf.constant([1.0, -1.0])
    y = x * tf.cast(replica + 1, tf.float32)
    with tf.GradientTape() as tape:
        loss = tf.reduce_mean((slope * x - y) ** 2)
    slope.assign_sub(0.25 * tape.gradient(loss, slope))

train = tf.function(lambda: strategy.run(step))
for _ in range(20):
    train()
task = strategy.cluster_resolver
print(json.dumps([task.task_type, task.task_id, float(slope.numpy())]))
"""


def on_loopback(config, ports):
    """Stands in for the cluster's DNS: a host that no pod has is a KeyError."""
    cluster = {
        role: [f"127.0.0.1:{ports[address.removesuffix(':2222')]}" for address in addresses]
        for role, addresses in config["cluster"].items()
    }
    return config | {"cluster": cluster}


def test_a_chief_and_two_workers_train_one_model(tmp_path):
    # TensorFlow listens on every interface, so it gets a network that has only loopback.
    private_network = ("--map-root-user", "--net", "--pid", "--kill-child")
    if run("unshare", *private_network, "true").returncode:
        pytest.skip("this user may not create a network namespace")
    pods = derived_pods(jobset_of(tfjob({"Chief": 1, "Worker": 2})))
    ports = {dns_name(pod): 2222 + number for number, pod in enumerate(pods.values())}
    (tmp_path / "train.py").write_text(TRAINER)
    script = [f"{program('ip')} link set lo up"]
    for (role, index), pod in pods.items():
        config = on_loopback(json.loads(environment(pod)["TF_CONFIG"]), ports)
        command = ["env", "-i", f"TF_CONFIG={json.dumps(config)}", program("python-tensorflow")]
        script.append(f"{shlex.join(command)} train.py > {role}-{index}.json &")
    result = run(
        "unshare", *private_network, "sh", "-ec", "\n".join([*script, "wait"]), cwd=tmp_path
    )
    for role, index in pods:
        output = (tmp_path / f"{role}-{index}.json").read_text()
        assert output, result.stderr
        assert json.loads(output) == [role, index, pytest.approx(2, abs=0.001)]
