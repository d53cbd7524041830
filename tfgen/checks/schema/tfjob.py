"""The TFJob of training-operator v1.9."""

from tfgen.checks.schema.notation import boolean, one_of, text
from tfgen.checks.schema.training_operator import operator_crd
from tfgen.workloads.kinds import KINDS

API_VERSION = KINDS["TFJob"].api_version
_LAYOUT = KINDS["TFJob"].replicas
assert _LAYOUT is not None
TRAINER, PORT_NAME, DEFAULT_PORT = _LAYOUT.container, _LAYOUT.port_name, _LAYOUT.port
# Every group that has served the TFJob.
GROUPS = ("kubeflow.org", "tensorflow.org", "mlkube.io")
MIGRATE = "Run `tfgen migrate --write` on the file."

_RETIRED = {
    "TFJobSpec": (
        *("replicaSpecs", "replica_specs", "tensorboard", "tfImage", "terminationPolicy"),
        *("RuntimeId", "cleanupPodPolicy", "ttlSecondsAfterFinishing"),
    ),
    "ReplicaSpec": ("tfReplicaType", "tf_replica_type", "tfPort", "tf_port"),
}

CRD = operator_crd(
    "TFJob",
    {"successPolicy": text(one_of("AllWorkers")), "enableDynamicWorker": boolean()},
    retired={name: dict.fromkeys(keys, MIGRATE) for name, keys in _RETIRED.items()},
)
