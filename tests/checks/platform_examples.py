"""Pairs of a faulty input and a sound one, for rules about clouds, queues and frameworks."""

from tests.checks.jobs import (
    built_in,
    claim,
    job,
    pair,
    role,
    with_container,
    with_pod,
    with_volume,
)
from tests.checks.kinds.jobs import jobset

KUEUE = "labels: {kueue.x-k8s.io/queue-name: research}"
RETRIES = "runPolicy: {cleanPodPolicy: Running, backoffLimit: %s}"
ON_GKE = "nodeSelector: {cloud.google.com/gke-accelerator: nvidia-l4}"
ONE_GPU = "resources: {limits: {cpu: 1, nvidia.com/%s: 1}}"
SPOT_TERM = """affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {
    nodeSelectorTerms: [{matchExpressions: [
        {key: eks.amazonaws.com/capacityType, operator: In, values: [$]}]}]}}}"""
SLICE = """nodeSelector: {cloud.google.com/gke-tpu-accelerator: tpu-v5-lite-podslice,
    cloud.google.com/gke-tpu-topology: 4x4}"""
RESTRICTED = """securityContext: {runAsNonRoot: true, allowPrivilegeEscalation: false,
    capabilities: {drop: [ALL]}, seccompProfile: {type: RuntimeDefault}}"""


def restarting(pod="", limit=3):
    return job(spec=RETRIES % limit, Worker=role("restartPolicy: OnFailure", pod))


def dynamic(count, image="ranker:1", **others):
    worker = role(f"replicas: {count}", container=f"image: '{image}', command: [train]")
    spec = "enableDynamicWorker: true, runPolicy: {cleanPodPolicy: Running}"
    return job(spec=spec, Worker=worker, **others)


def in_gang(requests):
    resources = f"resources: {{requests: {{{requests}}}, limits: {{nvidia.com/gpu: 1}}}}"
    return job(spec="runPolicy: {schedulingPolicy: {queue: a}}", Worker=role(container=resources))


def on_slice(metadata):
    chips = "resources: {limits: {cpu: 1, google.com/tpu: 4}}"
    return job(metadata, Worker=role("replicas: 4", SLICE, chips))


def on_multikueue(annotations="", source="emptyDir: {}"):
    head = job(f"{KUEUE}, {annotations}", "runPolicy: {managedBy: kueue.x-k8s.io/multikueue}")
    head["spec"] |= with_volume(source)["spec"]
    return [claim("ReadWriteMany"), head]


def bound_to(reference):
    spec = f"""spec: {{accessModes: [ReadWriteMany], capacity: {{storage: 1Gi}}, {reference}
        csi: {{driver: s3.csi.aws.com, volumeHandle: data}}}}"""
    user = claim("ReadWriteMany", "volumeName: data")
    user["metadata"]["namespace"] = "ml"
    return [built_in("PersistentVolume", "data", spec), user]


def restricted_pytorch(*names):
    marked = "annotations: {tfgen.dev/security: restricted}"
    fields = "replicas: 1, restartPolicy: Never", "", f"name: pytorch, {RESTRICTED}", marked
    specs = {name: role(*fields) for name in names}
    return job() | {"kind": "PyTorchJob", "spec": {"pytorchReplicaSpecs": specs}}


def queued(manifest):
    labels = manifest["metadata"].get("labels", {}) | {"kueue.x-k8s.io/queue-name": "research"}
    return manifest | {"metadata": manifest["metadata"] | {"labels": labels}}


def step(spec=""):
    pod = "{restartPolicy: Never, containers: [{name: a, image: 'a:1'}]}"
    fields = f"spec: {{template: {{spec: {pod}}}, {spec}}}"
    return built_in("Job", "ranker-a", fields, "labels: {tfgen.dev/after-step: a}", "batch/v1")


RESERVED = bound_to("claimRef: {name: data, namespace: ml},")
EXAMPLES = {
    "spot-without-retries": [
        pair(with_pod, "nodeSelector: {cloud.google.com/gke-spot: '$'}", "true", "false")
    ],
    "eviction-fails-job": [pair(restarting, SPOT_TERM, "SPOT", "ON_DEMAND")],
    "backoff-limit-of-one": [(restarting(limit=1), restarting(limit=2))],
    "gke-gpu-resource": [
        (with_pod(ON_GKE, ONE_GPU % name), with_pod("", ONE_GPU % name))
        for name in ("mig-1g.5gb", "gpu.shared")
    ],
    "autopilot-gpu-toleration": [
        tuple(
            with_pod(f"{ON_GKE}, tolerations: [{{key: nvidia.com/gpu, operator: Exists}}]", gpus)
            for gpus in ("", ONE_GPU % "gpu")
        )
    ],
    "wrong-framework": [
        pair(with_container, "command: [$, train.py]", "/opt/bin/torchrun", "python"),
        pair(
            with_container, "command: [sh, -c, 'python -m $ a.py']", "torch.distributed.run", "pdb"
        ),
    ],
    "dynamic-workers-unconnected": [
        (dynamic(2), dynamic(1)),
        (dynamic(2, PS=role()), dynamic(2, "tensorflow/tensorflow:1.15.5", PS=role())),
    ],
    "kueue-role-case": [(job(KUEUE, worker=role()), job(worker=role()))],
    "kueue-overrides-suspend": [
        (job(KUEUE, "runPolicy: {suspend: true}"), job("", "runPolicy: {suspend: true}")),
        (queued(jobset(spec="suspend: true")), queued(jobset())),
    ],
    "step-bypasses-queue": [([step(), job(KUEUE)], [queued(step()), job(KUEUE)])],
    "kueue-starts-held-step": [(queued(step("suspend: true")), step("suspend: true"))],
    "multikueue-copies-only-job": [
        (on_multikueue(source="persistentVolumeClaim: {claimName: data}"), on_multikueue()),
        (on_multikueue("annotations: {tfgen.dev/outputs: loss}"), on_multikueue()),
    ],
    "gang-ignores-limit": [(in_gang("cpu: 1"), in_gang("cpu: 1, nvidia.com/gpu: 1"))],
    "tpu-slice-can-split": [(on_slice(""), on_slice(KUEUE))],
    "volume-not-reserved": [
        (bound_to(""), RESERVED),
        (bound_to("claimRef: {name: data, namespace: old},"), RESERVED),
    ],
    "init-container-not-restricted": [
        (restricted_pytorch("Master", "Worker"), restricted_pytorch("Master"))
    ],
}
