"""For each rule about TrainJobs and runtimes: pairs of a faulty input and a sound one."""

from tests.checks.jobs import pair
from tests.checks.kinds.jobs import (
    MPIRUN,
    SHM,
    gpus,
    on_shipped,
    patch,
    replicated,
    runtime,
    train_job,
)

TORCHRUN = "numNodes: 2, command: [torchrun, a.py]"
DATASET = "initializer: {dataset: {storageUri: 'hf://owner/name'}}"
MOUNTS = "volumeMounts: [{name: initializer, mountPath: /workspace}]"
CLAIM = "persistentVolumeClaim: {claimName: data}"
WAITS = "dependsOn: [{name: dataset-initializer, status: Complete}]"
MPI = "mpi: {runLauncherAsNode: true}"
LAUNCHER_DECIDES = "successPolicy: {operator: All, targetReplicatedJobs: [launcher]}"
TUNE = "command: [tune, run], numProcPerNode: 2"


def node(fields="", container="", pod="", job=""):
    return replicated("node", fields, job, container, pod, step="trainer")


def on_own(trainer="", spec="", **options):
    return [runtime(**options), train_job(trainer, spec)]


def patched(pod, role="node"):
    return on_own(spec=patch(pod, role))


def initialized(source=CLAIM, mounts=MOUNTS, waits=WAITS, trainer_mounts=MOUNTS, spec=DATASET):
    volume = f"volumes: [{{name: initializer, {source}}}]"
    download = replicated(
        "dataset-initializer", "", "", mounts, volume if mounts else "", "dataset-initializer"
    )
    trainer = node(
        waits,
        trainer_mounts,
        f"volumes: [{{name: initializer, {CLAIM}}}]" if trainer_mounts else "",
    )
    return [runtime(download, trainer), train_job(spec=spec)]


def mpi_runtime(policy=MPI, node_step=None, has_node=True):
    launcher = replicated("launcher", step="trainer")
    nodes = replicated("node", container="command: [/usr/sbin/sshd]", step=node_step)
    return runtime(launcher, *[nodes][:has_node], policy=policy, set_spec=LAUNCHER_DECIDES)


def on_mpi(**options):
    return [mpi_runtime(**options), train_job(f"numNodes: 2, command: [{MPIRUN}, a]")]


def tuning(trainer, spec=""):
    job = on_shipped("torchtune-llama3.2-1b", f"{TUNE}, {trainer}", spec)
    job["metadata"]["annotations"] = {"tfgen.dev/ignore": "no-resources, small-shared-memory"}
    return job


# What the webhook or the API server refuses, in the objects or in the JobSet made of them.
REFUSED = {
    "one-of": [pair(lambda policy: runtime(policy=policy), "torch: {}, $", "jax: {}", "")],
    "invalid-replicas": [pair(lambda fields: runtime(node(fields)), "replicas: $", "2", "1")],
    "no-main-container": [pair(lambda name: runtime(node("", name)), "name: $", "main", "node")],
    "duplicate-entry": [pair(on_own, "env: [{name: A}, {name: $}]", "A", "B")],
    "retired-field": [
        (on_own(spec="podTemplateOverrides: []"), on_own()),
        (runtime(policy="torch: {numProcPerNode: auto}"), runtime()),
    ],
    "wrong-type": [pair(on_own, "numProcPerNode: $", "auto", "1")],
    "runtime-kind": [([runtime(), train_job(reference="name: team")], on_own())],
    "unknown-runtime": [pair(on_shipped, "$", "torch-distibuted", "torch-distributed")],
    "reserved-variable": [
        pair(on_own, "env: [{name: $, value: '2'}]", "PET_NNODES", "NODES"),
        pair(patched, "containers: [{name: node, $}]", "env: [{name: A}]", ""),
    ],
    "unknown-replicated-job": [(patched("", "nodes"), patched(""))],
    "unknown-container": [
        pair(patched, "containers: [{name: $}]", "main", "node"),
    ],
    "initializer-not-in-runtime": [
        (on_own(spec=DATASET), initialized()),
        (initialized(mounts=""), initialized()),
    ],
    "missing-role": [(on_mpi(has_node=False), on_mpi())],
    "torchtune-unsupported": [
        pair(tuning, "numNodes: $", "2", "1"),
        pair(tuning, "args: [$]", "output_dir=/a", "epochs=1"),
        pair(tuning, "args: [model.quantize_base=$]", "True", "False"),
    ],
    "name-too-long": [
        tuple([runtime(), train_job(TORCHRUN, name="a" * length)] for length in (49, 48))
    ],
    "missing-field": [
        tuple([runtime(node("", "image: null")), train_job(each)] for each in ("", "image: a"))
    ],
    "mount-without-volume": [
        pair(
            patched,
            f"containers: [{{name: node, {MOUNTS}}}], $",
            "",
            f"volumes: [{{name: initializer, {CLAIM}}}]",
        )
    ],
    "request-above-limit": [
        pair(on_own, "resourcesPerNode: {limits: {cpu: $}}", "500m", "2"),
    ],
}

ADMITTED = {
    "trainer-label": [
        (runtime(replicated("node")), runtime()),
        (on_mpi(node_step="trainer"), on_mpi()),
    ],
    "runtime-ttl": [(runtime(set_spec="ttlSecondsAfterFinished: 9"), runtime())],
    "runtime-mount-without-volume": [
        (
            runtime(node("", MOUNTS)),
            [
                runtime(node("", MOUNTS)),
                train_job(spec=patch(f"volumes: [{{name: initializer, {CLAIM}}}]")),
            ],
        )
    ],
    "several-launchers": [pair(mpi_runtime, MPI + ", numNodes: $", "2", "1")],
    "gang-waits-for-itself": [
        pair(
            lambda fields: runtime(
                replicated("a"), node(fields), spec="podGroupPolicy: {coscheduling: {}}"
            ),
            "$",
            "dependsOn: [{name: a, status: Complete}]",
            "",
        )
    ],
    "trainer-host-name": [
        ([runtime(replicated("workers", step="trainer")), train_job(TORCHRUN)], on_own(TORCHRUN)),
        (on_own(TORCHRUN, set_spec="network: {subdomain: a}"), on_own(TORCHRUN)),
    ],
    "no-trainer-section": [(on_own(None), on_own())],
    "needs-torchrun": [
        (on_own("numNodes: 2, command: [python, a.py]"), on_own(TORCHRUN)),
        (on_own("numNodes: 2, args: [a.py]"), on_own(TORCHRUN)),
    ],
    "variable-not-set": [pair(on_own, "args: ['$']", "$(MASTER_ADDR)", "$(PET_MASTER_ADDR)")],
    "gpus-not-counted": [
        pair(
            lambda trainer: [runtime(node("", gpus(2), SHM)), train_job(trainer)],
            "resourcesPerNode: {limits: {memory: 1Gi, $}}",
            "",
            "nvidia.com/gpu: 2",
        )
    ],
    "deadline-deletes-logs": [
        pair(
            lambda pod: [runtime(node(pod=pod)), train_job(spec="activeDeadlineSeconds: 99")],
            "$",
            "",
            "activeDeadlineSeconds: 90",
        )
    ],
    "setting-ignored": [
        pair(lambda trainer: on_own(trainer, policy="jax: {}"), "$", "numProcPerNode: 2", ""),
        pair(
            lambda trainer: on_own(trainer, policy=""),
            "$",
            "resourcesPerNode: {limits: {cpu: 1}}",
            "",
        ),
        pair(lambda job: runtime(node(job=job)), "parallelism: $", "2", "1"),
        pair(
            lambda pod: runtime(node(pod=pod), spec="podGroupPolicy: {volcano: {}}"),
            "$",
            "",
            "schedulerName: volcano",
        ),
    ],
    "unknown-storage-scheme": [
        pair(
            lambda spec: tuning("", spec),
            "initializer: {model: {storageUri: '$://a/b'}}",
            "gs",
            "s3",
        )
    ],
    "initializer-data-lost": [
        (initialized(**change), initialized())
        for change in ({"source": "emptyDir: {}"}, {"waits": ""}, {"trainer_mounts": ""})
    ],
}
