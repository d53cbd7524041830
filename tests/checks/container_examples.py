"""Pairs of a faulty input and a sound one, for rules about images, commands, paths and claims."""

from tests.checks.jobs import built_in, claim, job, pair, role, value, with_container, with_pod
from tests.checks.kinds.jobs import jobset, pytorch, replicated

GPU = "resources: {limits: {cpu: 1, nvidia.com/gpu: 1}}"
STOCK = "image: 'tensorflow/tensorflow:2.20.0'"
CLAIM = "persistentVolumeClaim: {claimName: data}"
SETTINGS = "configMap: {name: settings}"
SECRET = "secret: {secretName: key}"
CREDENTIALS = "env: [{name: GOOGLE_APPLICATION_CREDENTIALS, value: /var/gcp/key.json}]"


def mounting(source, path, container="", mount="", pod=""):
    """The fields of a pod, and of its container."""
    mounts = f"volumeMounts: [{{name: data, mountPath: {path}, {mount}}}]"
    return f"volumes: [{{name: data, {source}}}], {pod}", f"{mounts}, {container}"


def with_mount(*arguments, **options):
    return with_pod(*mounting(*arguments, **options))


def with_settings(container, mount="", source=SETTINGS, path="/app"):
    settings = built_in("ConfigMap", "settings", "data: {train.py: a, run.sh: b, model.yaml: c}")
    return [settings, with_mount(source, path, container, mount)]


def filled_by(fields):
    init = f"initContainers: [{{name: fetch, image: a, {fields}}}]"
    return with_mount("emptyDir: {}", "/app", "command: [python, /app/train.py]", pod=init)


def with_server(source, server_source=None, flag="--model_dir=/ckpt/run"):
    def mounted(source):
        return role("", *mounting(source, "/ckpt", f"args: ['{flag}']"))

    spec = "runPolicy: {cleanPodPolicy: Running}"
    return job(spec=spec, Worker=mounted(source), PS=mounted(server_source or source))


def with_disk(claim_fields, fields):
    spec = "capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce], storageClassName: manual"
    disk = built_in("PersistentVolume", "disk", f"spec: {{{spec}, hostPath: {{path: /a}}}}")
    disk["spec"] |= value(fields)
    return [disk, claim("ReadWriteOnce", claim_fields)]


def selecting(key, *values):
    return pair(with_pod, f"nodeSelector: {{{key}: $}}", *values)


def running(template, *texts):
    return pair(with_container, f"command: [{template}]", *texts)


VOLUME_FIELDS = [
    ("capacity: {storage: $}", "1G", "2Gi"),
    ("accessModes: [$]", "ReadWriteMany", "ReadWriteMany, ReadWriteOnce"),
    ("volumeMode: $", "Block", "Filesystem"),
]
NAMES_DISK = "volumeName: disk, storageClassName: manual"

EXAMPLES = {
    "image-placeholder": [
        pair(with_container, "image: '$'", image, "nullable/yours:1")
        for image in ("null", "ranker:None", "gcr.io/your-project/a")
    ],
    "cpu-image-with-gpu": [
        pair(with_container, f"{GPU}, image: 'tensorflow/tensorflow:2$', command: [a]", "", "-gpu"),
        pair(with_container, f"{GPU}, image: $", "ranker-cpu", "team-cpu/ranker"),
        pair(
            with_container,
            f"{GPU}, image: tensorflow/tensorflow, command: [sh, -c, 'pip install $']",
            *("numpy", "tensorflow[and-cuda]"),
        ),
    ],
    "unknown-gpu-type": [
        selecting("cloud.google.com/gke-accelerator", "A100", "nvidia-tesla-a100"),
        selecting("cloud.google.com/gke-accelerator", "nvidia-t4", "nvidia-z900"),
        selecting("karpenter.k8s.aws/instance-gpu-name", "nvidia-tesla-t4", "t4"),
    ],
    "empty-role": [
        (
            job(Worker=role(), Evaluator=role("replicas: 0")),
            job(Worker=role(), Evaluator=role("replicas: 1")),
        )
    ],
    "invalid-command": [
        running("$", "cd, /app", "cdk, /app"),
        running("$A=1, python, a.py", "", "env, "),
        running("export, $", "A=1", "--to=/model"),
        running("$--rate=1", "", "train, "),
        running("'python$', a.py", ",", ""),
        running("bash, $python a.py", "", "-c, "),
        running("python3, $", "--rate=1", "--version"),
        pair(with_container, "command: [python], args: [$a.py]", "python3, ", "-u, "),
    ],
    "no-program": [
        pair(with_container, f"{STOCK}, $", "", "command: [python, a.py]"),
        pair(with_container, f"{STOCK}, args: [$--rate=1]", "", "python, a.py, "),
        pair(lambda c: jobset(replicated(container=c)), "image: $", "python", "team/python"),
        pair(lambda c: pytorch(container=c), "command: [python$]", "", ", a.py"),
        running("$train.py", "", "./"),
        running("python, -m, train$", ".py", ""),
        running("/bin/bash, train.$", "py", "sh"),
    ],
    "shell-ignores-arguments": [
        running(r'sh, -c, "python a.py$\n  --rate=1"', "", r" \\"),
        running(r'sh, -c, "$\n--rate=1\nEOF"', "python a.py", "cat <<EOF"),
    ],
    "needs-a-shell": [
        pair(with_container, "args: [--rate$1]", " ", "="),
        pair(with_container, "args: ['--out=$']", '"gs://a/b"', '{"a":"b"}'),
    ],
    "variable-not-expanded": [
        pair(with_container, "env: [{name: DATA_DIR}], args: ['$']", *texts)
        for texts in (("$(DATADIR)", "$(DATA_DIR)"), ("$(DATA_DRI)", "$(RANK)"))
    ],
    "unusable-file": [
        pair(
            lambda mount: with_mount(SECRET, "/var/gcp/key.json", CREDENTIALS, mount),
            *("$", "", "subPath: key.json"),
        ),
        pair(with_settings, "command: [python, /app/$]", "trian.py", "train.py"),
        pair(with_settings, "workingDir: /app, command: [sh, -c, python $]", "a.py", "train.py"),
        pair(
            lambda source: with_settings("command: [/app/run.sh]", source=source),
            *("configMap: {name: settings, $}", "", "defaultMode: 493"),
        ),
        pair(
            lambda mount: with_settings("command: [python, /train.py]", mount, path="/train.py"),
            *("$", "", "subPath: train.py"),
        ),
        pair(filled_by, "$", "", "volumeMounts: [{name: data, mountPath: /out}]"),
    ],
    "path-misses-volume": [
        pair(lambda mount: with_settings("", mount), "subPath: $", "model.yml", "model.yaml"),
        pair(with_settings, "args: [--config, /app/$]", "model.yml", "model.yaml"),
        pair(lambda path: with_mount(SECRET, path, CREDENTIALS), "/var/$", "secret", "gcp"),
        pair(
            lambda args: with_mount(CLAIM, "/results", args),
            *("args: [--output_dir=/out, $]", "", "--data=/results/a"),
        ),
        pair(lambda path: with_mount(CLAIM, path, "args: [--data=/data/a]"), "$/data", "/mnt", ""),
    ],
    "output-read-only": [
        pair(
            lambda flag: with_mount(CLAIM, "/data", f"args: [{flag}=/data/a]", "readOnly: true"),
            *("--$", "output_dir", "pretrained_output_dir"),
        ),
        pair(
            lambda command: with_mount(CLAIM, "/data", command, "readOnly: true"),
            *("command: [$, --logdir=/data]", "train", "tensorboard"),
        ),
    ],
    "mount-hides-system": [pair(lambda path: with_mount(CLAIM, path), "/usr/$", "", "share/a")],
    "checkpoints-not-shared": [
        (with_server("emptyDir: {}"), with_server(CLAIM)),
        (with_server(CLAIM, "emptyDir: {}"), with_server("emptyDir: {}", flag="--job-dir=gs://a")),
    ],
    "claim-volume-mismatch": [
        pair(lambda fields: with_disk(NAMES_DISK, fields), *each)
        for each in (*VOLUME_FIELDS, ("storageClassName: $", "slow", "manual"))
    ],
    "claim-fits-no-volume": [
        pair(lambda fields: with_disk("storageClassName: manual", fields), *each)
        for each in VOLUME_FIELDS
    ],
}
