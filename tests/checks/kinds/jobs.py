"""A sound job of each kind but the TFJob, and short ways to write variations of them."""

from tests.checks.jobs import built_in, value
from tfgen.workloads.kinds import KINDS

STEP = "trainer.kubeflow.org/trainjob-ancestor-step"
SHM = "volumes: [{name: shm, emptyDir: {medium: Memory}}]"
MOUNTS_SHM = "volumeMounts: [{name: shm, mountPath: /dev/shm}]"
MPIRUN = "mpirun, --allow-run-as-root"


def gpus(count):
    """For a container, whose pod needs SHM."""
    return f"resources: {{limits: {{cpu: 1, nvidia.com/gpu: {count}}}}}, {MOUNTS_SHM}"


def template(name, container="", pod=""):
    main = {"name": name, "image": "ranker:1", "resources": {"requests": {"cpu": 1}}}
    return {"spec": {"containers": [main | value(container)]} | value(pod)}


def manifest(kind, spec, name="ranker", api_version=None):
    version = api_version or KINDS.get(kind, KINDS["TrainJob"]).api_version
    return built_in(kind, name, api_version=version) | {"spec": spec}


def operator_job(kind, spec="", container="", pod="", **roles):
    """Each role is given as its own fields. All get the same container and pod."""
    layout = KINDS[kind].replicas
    specs = {
        name: {"restartPolicy": "Never", "template": template(layout.container, container, pod)}
        | value(fields)
        for name, fields in roles.items()
    }
    return manifest(kind, {layout.field: specs} | value(spec))


def pytorch(spec="", container="", pod="", **roles):
    roles = roles or {"Master": "replicas: 1", "Worker": "replicas: 1"}
    return operator_job("PyTorchJob", spec, container, pod, **roles)


def elastic(policy, worker="replicas: 2, restartPolicy: OnFailure", spec="", **roles):
    spec = f"elasticPolicy: {{{policy}}}, runPolicy: {{backoffLimit: 0}}, {spec}"
    return pytorch(spec, Worker=worker, **roles)


def mpi(spec="", launcher="", worker="", pod="", version="v2beta1", **roles):
    """`launcher` and `worker` are for their containers, and `pod` for the workers' pod."""
    roles = {"Launcher": "", "Worker": "replicas: 2"} | roles
    templates = {"Launcher": template("mpi", launcher), "Worker": template("mpi", worker, pod)}
    specs = {
        name: {"template": templates[name.title()]} | value(fields)
        for name, fields in roles.items()
        if fields is not None
    }
    whole = {"runPolicy": {"cleanPodPolicy": "Running"}, "mpiReplicaSpecs": specs} | value(spec)
    return manifest("MPIJob", whole, api_version=f"kubeflow.org/{version}")


def replicated(name="workers", fields="", job="", container="", pod="", step=None):
    """An entry of `replicatedJobs`. With a `step` it has Trainer's label."""
    main = step if step and step != "trainer" else "node"
    spec = {"template": template(main, container, pod)} | value(job)
    metadata = {"labels": {STEP: step} if step else {}}
    return {"name": name, "template": {"metadata": metadata, "spec": spec}} | value(fields)


def jobset(*roles, spec="", name="ranker"):
    return manifest("JobSet", {"replicatedJobs": list(roles or [replicated()])} | value(spec), name)


def runtime(*roles, policy="torch: {}", spec="", set_spec="", kind="TrainingRuntime"):
    roles = list(roles or [replicated("node", step="trainer")])
    whole = {"template": {"spec": {"replicatedJobs": roles} | value(set_spec)}} | value(spec)
    return manifest(kind, whole | ({"mlPolicy": value(policy)} if policy else {}), "team")


def train_job(trainer="", spec="", reference="kind: TrainingRuntime, name: team", name="ranker"):
    settings = {} if trainer is None else {"trainer": value(trainer)}
    return manifest("TrainJob", {"runtimeRef": value(reference)} | settings | value(spec), name)


def on_shipped(runtime_name, trainer="", spec=""):
    trainer = f"resourcesPerNode: {{requests: {{cpu: 1}}}}, {trainer}"
    return train_job(trainer, spec, f"name: {runtime_name}")


def patch(pod, role="node"):
    """For a TrainJob's spec."""
    job = f"{{name: {role}, template: {{spec: {{template: {{spec: {{{pod}}}}}}}}}}}"
    change = f"trainingRuntimeSpec: {{template: {{spec: {{replicatedJobs: [{job}]}}}}}}"
    return f"runtimePatches: [{{manager: example.com/team, {change}}}]"
