"""For each rule about jobs that are admitted: pairs of a faulty input and a sound one."""

from tests.checks import label_examples
from tests.checks.jobs import (
    built_in,
    claim,
    job,
    pair,
    role,
    with_container,
    with_pod,
    with_resources,
    with_volume,
)

RUNNING = "runPolicy: {cleanPodPolicy: Running}"
DEADLINE = "runPolicy: {activeDeadlineSeconds: 60, cleanPodPolicy: Running}"
USES_CLAIM = "persistentVolumeClaim: {claimName: data}"
ONE_NODE = """affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [
    {labelSelector: {}, matchLabelKeys: [$], topologyKey: kubernetes.io/hostname}]}}"""
TPU_LABEL = "cloud.google.com/gke-tpu"
KUEUE = "labels: {kueue.x-k8s.io/queue-name: research}"
NO_ISTIO = "annotations: {sidecar.istio.io/inject: 'false'}"
ARGO_CD = "annotations: {argocd.argoproj.io/sync-wave: '1'}"
HOOK = "annotations: {argocd.argoproj.io/hook: Sync}"
TTL = "runPolicy: {ttlSecondsAfterFinished: 600}"
OUTPUTS = "annotations: {tfgen.dev/outputs: accuracy}"
RESTRICTED = """securityContext: {runAsNonRoot: true, allowPrivilegeEscalation: false,
    capabilities: {drop: [ALL]}, seccompProfile: {type: RuntimeDefault}}"""
CLAIMS_RESTRICTED = "annotations: {tfgen.dev/security: restricted}"
PASSES_CONFIG = "args: ['--cluster=$(TF_CONFIG)']"
READS_B = "{name: A, value: '$(B)'}"
GPUS = "resources: {limits: {cpu: 1, nvidia.com/gpu: 2}}"


def with_roles(names, spec=RUNNING):
    return job(spec=spec, **{name: role() for name in names.split()})


def with_role(fields, spec=""):
    return job(spec=spec, Worker=role(fields))


def with_policy(fields, role_fields="", metadata=""):
    return job(metadata, f"runPolicy: {{{fields}}}", Worker=role(role_fields))


def two_workers(container="", pod=""):
    return job(Worker=role("replicas: 2", pod, container))


def beside_worker(name, fields):
    return job(Worker=role(), **{name: role(fields)})


def in_namespace(label, **worker):
    namespace = built_in("Namespace", "ml", metadata=f"labels: {{{label}}}")
    return [namespace, job("namespace: ml", Worker=role(**worker))]


def tpu_job(replicas=4, chips=4, topology="4x4", accelerator="tpu-v6e-slice"):
    selector = f"{TPU_LABEL}-accelerator: {accelerator}, {TPU_LABEL}-topology: {topology}"
    limits = f"resources: {{limits: {{cpu: 1, google.com/tpu: {chips}}}}}"
    return job(KUEUE, Worker=role(f"replicas: {replicas}", f"nodeSelector: {{{selector}}}", limits))


def sharing(mode, pod="", replicas=2):
    return [claim(mode), with_volume(USES_CLAIM, role_fields=f"replicas: {replicas}", pod=pod)]


def reading_settings(name="settings", namespace="ml", data="level: a", job_name="ranker"):
    settings = built_in("ConfigMap", name, f"data: {{{data}}}", f"namespace: {namespace}")
    variable = "env: [{name: A, valueFrom: {configMapKeyRef: {name: settings, key: level}}}]"
    return [settings, job(f"name: {job_name}, namespace: ml", Worker=role(container=variable))]


def with_sidecar(name):
    result = with_roles(f"{name} Worker")
    pod = result["spec"]["tfReplicaSpecs"][name]["template"]["spec"]
    pod["containers"].append({"name": "logs", "image": "logs"})
    return result


def with_bucket(metadata):
    volumes = "volumes: [{name: a, csi: {driver: gcsfuse.csi.storage.gke.io}}]"
    return job(Worker=role("", volumes, "volumeMounts: [{name: a, mountPath: /a}]", metadata))


EXAMPLES = label_examples.EXAMPLES | {
    "unknown-role": [pair(with_roles, "$", "Wroker", "WORKER")],
    "duplicate-role": [pair(with_roles, "Worker $", "worker", "Ps")],
    "chief-and-master": [pair(with_roles, "chief $", "Master", "Worker")],
    "several-chiefs": [pair(lambda n: beside_worker("Chief", n), "replicas: $", "2", "1")],
    "several-evaluators": [pair(lambda n: beside_worker("Evaluator", n), "replicas: $", "2", "1")],
    "no-deciding-role": [pair(with_roles, "PS $", "Evaluator", "Chief")],
    "succeeds-at-once": [pair(lambda n: beside_worker("Chief", n), "replicas: $", "0", "1")],
    "master-role": [pair(with_roles, "Master $", "Worker", "")],
    "dynamic-worker-with-other-roles": [
        pair(lambda names: with_roles(names, "enableDynamicWorker: true"), "Worker $", "Chief", "")
    ],
    "sidecar-blocks-success": [pair(with_sidecar, "$", name, "PS") for name in ("Chief", "Worker")],
    "restart-policy-in-template": [pair(with_pod, "restartPolicy: $", "OnFailure", "Never")],
    "never-succeeds": [pair(with_role, "restartPolicy: $", "Always", "Never")],
    "unbounded-restarts": [
        pair(
            lambda limit: with_policy(limit, "restartPolicy: OnFailure"), "$", "", "backoffLimit: 0"
        ),
        pair(with_role, "restartPolicy: $", "ExitCode", "Never"),
    ],
    "backoff-limit-unused": [
        pair(
            lambda policy: with_policy("backoffLimit: 3, cleanPodPolicy: Running", policy),
            *("restartPolicy: $", "ExitCode", "OnFailure"),
        )
    ],
    "success-policy-ignored": [
        pair(lambda names: with_roles(names, "successPolicy: AllWorkers"), "Worker $", "Chief", "")
    ],
    "deadline-not-enforced": [
        pair(
            lambda pod: job(spec=DEADLINE, Worker=role(pod=pod)),
            *("$", "", "activeDeadlineSeconds: 60"),
        )
    ],
    "pods-left-running": [
        pair(lambda spec: with_roles("PS Worker", spec), "$", "", RUNNING),
        pair(
            lambda policy: with_policy(policy, "restartPolicy: OnFailure"),
            *("backoffLimit: 3, $", "", "cleanPodPolicy: Running"),
        ),
    ],
    "evaluator-cut-short": [pair(with_roles, "Worker Evaluator $", "", "PS")],
    "outputs-deleted": [
        pair(lambda p: with_policy(p, metadata=OUTPUTS), "cleanPodPolicy: $", "All", "Running"),
        pair(lambda p: with_policy(p, metadata=OUTPUTS), "ttlSecondsAfterFinished: $", "0", "60"),
    ],
    "tf-config-replaced": [
        (two_workers("env: [{name: TF_CONFIG}]"), with_container("env: [{name: TF_CONFIG}]"))
    ],
    "tf-config-not-set": [
        (with_container(PASSES_CONFIG), two_workers(PASSES_CONFIG)),
        (
            with_container(PASSES_CONFIG),
            with_container(f"{PASSES_CONFIG}, env: [{{name: TF_CONFIG}}]"),
        ),
        pair(two_workers, "env: [{name: A, value: '$(TF_CONFIG)'}]", "$", "$$"),
        pair(
            lambda fields: two_workers(pod=f"initContainers: [{{name: a, image: a, {fields}}}]"),
            *("$", PASSES_CONFIG, ""),
        ),
    ],
    "port-not-tcp": [
        pair(two_workers, "ports: [{name: $, containerPort: 22, protocol: UDP}]", "tfjob-port", "a")
    ],
    "port-not-used": [
        pair(two_workers, "ports: [{name: $, containerPort: 80}]", "grpc", "metrics")
    ],
    "no-cluster-dns": [
        pair(
            lambda p: two_workers(pod=p),
            "hostNetwork: yes, dnsPolicy: ClusterFirst$",
            "",
            "WithHostNet",
        )
    ],
    "istio-sidecar": [
        pair(lambda m: in_namespace("istio-injection: enabled", metadata=m), "$", "", NO_ISTIO)
    ],
    "kueue-label-misplaced": [(job(Worker=role(metadata=KUEUE)), job(KUEUE))],
    "managed-without-queue": [
        pair(lambda m: with_policy("managedBy: kueue.x-k8s.io/multikueue", "", m), "$", "", KUEUE)
    ],
    "volcano-queue-ignored": [
        pair(
            lambda p: with_policy(p, "", "annotations: {scheduling.volcano.sh/queue-name: a}"),
            *("$", "", "schedulingPolicy: {queue: a}"),
        )
    ],
    "gang-too-large": [pair(with_policy, "schedulingPolicy: {minAvailable: $}", "2", "1")],
    "mixed-schedulers": [
        pair(
            lambda pod: job(Chief=role(pod=pod), Worker=role(pod="schedulerName: volcano")),
            *("$", "", "schedulerName: volcano"),
        )
    ],
    "pod-mark-on-job": [(job(NO_ISTIO), job(NO_ISTIO, Worker=role(metadata=NO_ISTIO)))],
    "gitops-ttl": [
        (job(ARGO_CD, TTL), job(HOOK, TTL)),
        (job("labels: {kustomize.toolkit.fluxcd.io/name: a}", TTL), job("", TTL)),
    ],
    "gitops-generate-name": [pair(job, "name: null, generateName: a-, $", ARGO_CD, HOOK)],
    "invalid-image": [
        pair(with_container, "image: 'Host:5000/$:V1'", "Ranker", "ml/ranker"),
        pair(with_container, "image: '$example.com/ranker'", "https://", ""),
    ],
    "image-placeholder": [
        pair(with_container, "image: '$'", image, "ranker:V1")
        for image in ("${IMAGE}", "gcr.io/<project>/a", "gcr.io/PROJECT_ID/a", "TRAINER")
    ],
    "shell-ignores-arguments": [
        pair(with_container, "command: [sh, -c], $", "", "args: [a]"),
        pair(with_container, "command: [/bin/sh, -c], args: [$]", "python, a.py", "python a.py"),
        pair(with_container, "command: [bash, -euo, pipefail, -c, a, $]", "--rate=1", "bash"),
        pair(with_container, "command: [sh, -ec, 'a $', sh, b]", "", '"$@"'),
        pair(with_container, "command: [$, a.sh, -c, b, c]", "sh, -c", "sh"),
    ],
    "command-not-split": [
        pair(with_container, "command: [$]", "python a.py", "sh, -c, python a.py"),
        pair(with_container, "command: [$]", "/usr/bin/python3 a.py", "/opt/my tools/run"),
    ],
    "container-restart-policy": [pair(with_container, "$", "restartPolicy: OnFailure", "")],
    "no-resources": [pair(with_resources, "limits: {nvidia.com/gpu: 1, $}", "", "memory: 1Gi")],
    "tiny-memory": [pair(with_resources, "limits: {memory: 512$}", "m", "Mi")],
    "root-user-forbidden": [
        pair(with_pod, "securityContext: {runAsNonRoot: true, runAsUser: $}", "0", "1")
    ],
    "pod-security": [
        pair(
            lambda pod: job(Worker=role("", pod, RESTRICTED, CLAIMS_RESTRICTED)),
            *("hostPID: $", "true", "false"),
        ),
        pair(
            lambda c: in_namespace("pod-security.kubernetes.io/enforce: restricted", container=c),
            *("$", "", RESTRICTED),
        ),
        pair(
            lambda p: in_namespace("pod-security.kubernetes.io/enforce: baseline", pod=p),
            *("hostIPC: $", "true", "false"),
        ),
    ],
    "retired-resource": [
        pair(with_resources, "limits: {cpu: 1, $: 1}", "cloud-tpus.google.com/v3", "amd.com/gpu")
    ],
    "misspelt-gpu": [pair(with_resources, "limits: {cpu: 1, nvidia.com/$: 1}", "gpus", "gpu")],
    "gpu-image-without-gpu": [pair(with_container, "image: tensorflow:2.16.1$", "-gpu", "")],
    "small-shared-memory": [
        pair(
            lambda pod: with_pod(pod, GPUS + ", volumeMounts: [{name: a, mountPath: /dev/shm/}]"),
            *("volumes: [{name: a, emptyDir: {$}}]", "", "medium: Memory"),
        ),
        (
            with_container(GPUS),
            with_pod(
                "volumes: [{name: shm, emptyDir: {medium: Memory}}]",
                GPUS + ", volumeMounts: [{name: shm, mountPath: /dev/shm}]",
            ),
        ),
    ],
    "tpu-without-slice": [
        (with_resources("limits: {cpu: 1, google.com/tpu: 4}"), tpu_job()),
        (tpu_job(accelerator="tpu-v6e"), tpu_job(accelerator="tpu-v3-slice")),
    ],
    "tpu-slice-mismatch": [
        (tpu_job(replicas=3), tpu_job(replicas=4)),
        (tpu_job(chips=8), tpu_job(replicas=1, chips=8, topology="2x4")),
        (tpu_job(topology="3x3"), tpu_job(replicas=2, topology="2x4")),
    ],
    "several-tpu-slices": [(tpu_job(topology="2x2"), tpu_job(replicas=1, topology="2x2"))],
    "variable-not-expanded": [
        (
            with_container(f"env: [{READS_B}, {{name: B}}]"),
            with_container(f"env: [{{name: B}}, {READS_B}]"),
        ),
        pair(with_container, "env: [{name: PATH, value: '/app:$'}]", "$(PATH)", "/bin"),
    ],
    "unknown-port-name": [
        pair(with_container, "readinessProbe: {tcpSocket: {port: $}}", "web", sound)
        for sound in ("80", "tfjob-port")
    ],
    "needs-a-shell": [
        pair(with_container, "command: [python, a.py, '$', b]", "&&", "--and"),
        pair(with_container, "command: [python], args: [a.py$ --fast]", "", ","),
        pair(with_container, "command: [python, a.py], args: [--rate$1]", " ", "="),
        pair(with_container, "env: [{name: A}], command: [$]", "ls, '${A}'", "sh, -ec, 'ls ${A}'"),
    ],
    "shared-block-storage": [
        pair(lambda f: claim("ReadWriteMany", f), "storageClassName: $", "gp3", "efs-sc"),
        pair(
            lambda fields: [
                built_in("StorageClass", "fast", fields, api_version="storage.k8s.io/v1"),
                claim("ReadWriteMany", "storageClassName: fast"),
            ],
            *("provisioner: $.csi.aws.com", "ebs", "efs"),
        ),
    ],
    "one-node-volume-shared": [
        (sharing("ReadWriteOnce"), sharing("ReadWriteMany")),
        pair(
            lambda pod: sharing("ReadWriteOnce", pod),
            *(ONE_NODE.replace("$", "training.kubeflow.org/$"), "replica-index", "job-name"),
        ),
        pair(
            lambda source: with_volume(source, role_fields="replicas: 2"),
            *("gcePersistentDisk: {pdName: a, readOnly: $}", "false", "true"),
        ),
    ],
    "one-pod-claim-shared": [
        (sharing("ReadWriteOncePod"), sharing("ReadWriteOncePod", replicas=1))
    ],
    "block-claim-mounted": [
        pair(
            lambda fields: [claim("ReadWriteOnce", fields), with_volume(USES_CLAIM)],
            *("volumeMode: $", "Block", "Filesystem"),
        )
    ],
    "read-only-claim-written": [
        pair(
            lambda m: [claim("ReadOnlyMany"), with_volume(USES_CLAIM, m)],
            "readOnly: $",
            "no",
            "yes",
        )
    ],
    "unused-volume": [(with_pod(f"volumes: [{{name: a, {USES_CLAIM}}}]"), with_volume(USES_CLAIM))],
    "unknown-medium": [pair(with_volume, "emptyDir: {medium: $}", "memory", "Memory")],
    "bucket-without-sidecar": [
        pair(with_bucket, "$", "", "annotations: {gke-gcsfuse/volumes: 'true'}")
    ],
    "stale-reference": [
        pair(reading_settings, "$", "prod-settings-7g2m9tk4bd", "mysettings"),
        pair(reading_settings, "settings-$", "7g2m9tk4bd", "production"),
        pair(lambda n: reading_settings("web-settings", job_name=n), "$", "web-ranker", "ranker"),
        pair(lambda n: reading_settings(n, job_name="ranker-v2"), "settings-$", "v2", "backup"),
    ],
    "unknown-reference": [
        (
            [claim("ReadWriteMany"), with_volume("persistentVolumeClaim: {claimName: dataa}")],
            [claim("ReadWriteMany"), with_volume("persistentVolumeClaim: {claimName: models}")],
        ),
        (
            [built_in("Secret", "keys"), with_volume("configMap: {name: keys}")],
            [built_in("Secret", "keys"), with_volume("secret: {secretName: keys}")],
        ),
    ],
    "other-namespace": [(reading_settings(namespace="web"), reading_settings(namespace="null"))],
    "missing-key": [
        pair(lambda data: reading_settings(data=data), "$", "levle: a", sound)
        for sound in ("level: a", "")
    ],
    "duplicate-object": [pair(lambda m: [job("namespace: a"), job(m)], "namespace: $", "a", "b")],
}
