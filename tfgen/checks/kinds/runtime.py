"""Trainer's runtimes: the template of a JobSet, which each TrainJob completes."""

from tfgen.checks.fields import UNKNOWN, Field
from tfgen.checks.kinds.jobset import INITIALIZERS, NODE, STEP_LABEL, JobSet, ReplicatedJob
from tfgen.documents import Object

FRAMEWORKS = ("torch", "mpi", "jax", "xgboost", "flux")
LAUNCHER = "launcher"
_POLICY_VOLUMES: dict[str | None, list[str]] = {
    "mpi": ["mpi-ssh-auth", "mpi-hostfile"],
    "flux": ["flux-install", "spack-install", "flux-curve", "shared-memory"],
}


class Runtime(JobSet):
    """Not in the group `Job`: those rules get the JobSet that a TrainJob makes of it."""

    groups = ("Manifest", "Runtime")
    roles_path = ("spec", "template", "spec", "replicatedJobs")
    is_template = True

    @property
    def ml_policy(self) -> Field:
        return self["spec"]["mlPolicy"]

    @property
    def framework(self) -> str | None:
        return next(iter(self.ml_policy.present(*FRAMEWORKS)), None)

    @property
    def trainer_roles(self) -> list[ReplicatedJob]:
        """The roles that a TrainJob's `trainer` changes."""
        return [role for role in self.roles if role.step_label.value == "trainer"]

    @property
    def added_volumes(self) -> list[str]:
        return super().added_volumes + _POLICY_VOLUMES.get(self.framework, [])

    @property
    def launcher_is_node(self) -> bool:
        return bool(self.ml_policy["mpi"]["runLauncherAsNode"])


def _role(name: str, step: str | None, container: Object, pod: Object | None = None) -> Object:
    spec = {"containers": [{"name": NODE, "image": UNKNOWN} | container], **(pod or {})}
    metadata = {"labels": {STEP_LABEL: step} if step else {}}
    return {"name": name, "template": {"metadata": metadata, "spec": {"template": {"spec": spec}}}}


def _runtime(policy: Object, *roles: Object, **settings: object) -> Object:
    return {"mlPolicy": policy, "template": {"spec": {"replicatedJobs": list(roles), **settings}}}


_TRAINER = _role(NODE, "trainer", {})
_WORKSPACE = {"volumeMounts": [{"name": "initializer", "mountPath": "/workspace"}]}
_NOT_ROOT = {"securityContext": {"runAsUser": 1000}}
_MPI = _runtime(
    {"mpi": {"runLauncherAsNode": True, "sshAuthMountPath": "/home/mpiuser/.ssh"}},
    _role(NODE, None, _NOT_ROOT | {"command": ["/usr/sbin/sshd"]}),
    _role(LAUNCHER, "trainer", _NOT_ROOT),
    successPolicy={"operator": "All", "targetReplicatedJobs": [LAUNCHER]},
)
_TUNER = {"command": ["tune", "run"], "resources": {"limits": {"nvidia.com/gpu": 2}}}
_TORCHTUNE = _runtime(
    {"torch": {}},
    *(
        _role(name, name, {"name": name, "image": f"ghcr.io/kubeflow/trainer/{name}"} | _WORKSPACE)
        for name in INITIALIZERS.values()
    ),
    _role(NODE, "trainer", _TUNER | _WORKSPACE)
    | {"dependsOn": [{"name": name, "status": "Complete"} for name in INITIALIZERS.values()]},
    volumeClaimPolicies=[{"templates": [{"metadata": {"name": "initializer"}}]}],
)

# The specs of the ClusterTrainingRuntimes that Trainer v2.3 installs, as far as rules read them.
SHIPPED = {
    **{
        f"{name}-distributed": _runtime({name: {}}, _TRAINER)
        for name in ("torch", "jax", "xgboost")
    },
    **dict.fromkeys(("deepspeed-distributed", "mlx-distributed"), _MPI),
    **{f"torchtune-{name}": _TORCHTUNE for name in ("llama3.2-1b", "llama3.2-3b", "qwen2.5-1.5b")},
}

# Stands in for any other runtime, so that the TrainJob's own container settings are checked.
UNSEEN = _runtime(
    {"numNodes": 1},
    _role(
        UNKNOWN,
        "trainer",
        dict.fromkeys(
            ("image", "command", "args", "resources", "volumeMounts", "envFrom"), UNKNOWN
        ),
        dict.fromkeys(("volumes", "nodeSelector", "securityContext", "affinity"), UNKNOWN),
    ),
)
