"""What an existing job has, in the words of a job file."""

from collections.abc import Sequence
from typing import Any

from tfgen.documents import Object, dig
from tfgen.importer.features import gpu_of, queues_of, run_of, tpu_of
from tfgen.importer.fields import READERS, Lack
from tfgen.jobfile.frameworks import FRAMEWORK_KINDS, MASTER_IS_WORKER
from tfgen.patch.job_groups import CODE_VOLUMES
from tfgen.render.hashes import is_hashed, plain_name
from tfgen.workloads.commands import installer_length
from tfgen.workloads.kinds import replica_layout, replica_specs
from tfgen.workloads.objects import annotation
from tfgen.workloads.results import output_names
from tfgen.workloads.steps import step_field
from tfgen.workloads.sweeps import sweep_name

_CODE_FOLDER = "/tfgen/code"
_STARTERS = ("/tfgen/runtime/bootstrap.py", "/tfgen/runtime/distributed.py")
_SPOT_LABELS = ("gke-spot", "capacityType", "capacity-type", "scalesetpriority")


def current_settings(job: Object, companions: Sequence[Object]) -> Object:
    """A spec with every pod field under `roles`. It leaves out what a job file cannot say."""
    job, companions = _without_nulls(job), _without_nulls(list(companions))
    specs = {name.lower(): role for name, role in replica_specs(job).items()}
    pods = sum(role.get("replicas", 1) for role in specs.values())
    if annotation(job, MASTER_IS_WORKER):
        specs = {"worker": specs.get("worker", specs.get("master", {})) | {"replicas": pods}}
    parts = {name: _role_parts(job, role, companions) for name, role in specs.items()}
    policy = job["spec"].get("runPolicy", {})
    queue = dig(job, "metadata", "labels", "kueue.x-k8s.io/queue-name")
    framework = next((name for name, kind in FRAMEWORK_KINDS.items() if kind == job["kind"]), None)
    settings: Object = {
        "framework": framework,
        "platform": annotation(job, "tfgen.dev/platform"),
        "outputs": output_names(job),
        "run": run_of(job["spec"]) | ({"naming": "hash"} if is_hashed(job) else {}),
        "scheduling": queues_of(policy.get("schedulingPolicy", {}), pods) | _set(kueue=queue),
        "code": _code(parts.get("worker") or next(iter(parts.values()))),
        "tensorboard": _tensorboard(companions),
        **{field: [{}] for each in companions if (field := step_field(each))},
        "roles": {name: _role(specs[name], parts[name]) for name in specs},
    }
    return _set(**settings)


def _without_nulls(value: Any) -> Any:
    """Drops the nulls that Helm charts leave in maps and in lists."""
    if isinstance(value, dict):
        return {key: _without_nulls(item) for key, item in value.items() if item is not None}
    if isinstance(value, list):
        return [_without_nulls(item) for item in value if item is not None]
    return value


def _set(**fields: Any) -> Object:
    return {name: value for name, value in fields.items() if value}


def _role_parts(job: Object, role: Object, companions: Sequence[Object]) -> Lack:
    """The role as the importer's readers take it: only the trainer, and no nameless items."""
    template, layout = role.get("template", {}), replica_layout(job["kind"])
    pod = template.get("spec", {})
    containers = pod.get("containers") or [{}]
    named = (each for each in containers if layout and each.get("name") == layout.container)
    trainer = next(named, containers[0])
    trainer = trainer | {"name": "tensorflow", "env": _named(trainer.get("env", []))}
    pod = pod | {"containers": [trainer], "volumes": _named(pod.get("volumes", []))}
    return Lack(template | {"spec": pod}, sweep_name(job) or plain_name(job), list(companions))


def _named(items: list[Object]) -> list[Object]:
    return [each for each in items if "name" in each]


def _role(role: Object, parts: Lack) -> Object:
    settings = {field: read(parts) for field, read in READERS.items()}
    settings["storage"] = {
        name: _bucket(name, volume, parts) or volume
        for name, volume in settings["storage"].items()
        if not name.startswith("tfgen-")
    }
    placement = str([parts.pod.get(field) for field in ("nodeSelector", "affinity")])
    settings["scheduling"] |= _set(spot=any(label in placement for label in _SPOT_LABELS))
    command = settings["command"] or []
    command = command[installer_length(command) :]
    settings["command"] = None if dig(command, 2) in _STARTERS else command
    if settings["workingDir"] == _search_path(parts)[0]:
        del settings["workingDir"]
    gpu = gpu_of(parts.fragment)
    return {"replicas": role.get("replicas", 1)} | _set(
        **settings,
        image=parts.trainer.get("image"),
        restartPolicy=role.get("restartPolicy"),
        gpu={"count": gpu} if gpu and isinstance(gpu, int) else gpu,
        tpu=tpu_of(parts.fragment),
        security=annotation(parts.fragment, "tfgen.dev/security"),
    )


def _bucket(name: str, volume: Object, parts: Lack) -> Object | None:
    """An S3 bucket looks like a shared claim until its PersistentVolume is read."""
    source = next(each for each in parts.pod["volumes"] if each["name"] == name)
    claim_name = dig(source, "persistentVolumeClaim", "claimName")
    claim = parts.companion("PersistentVolumeClaim", claim_name)
    bound = parts.companion("PersistentVolume", dig(claim, "spec", "volumeName"))
    if dig(bound, "spec", "csi", "driver") != "s3.csi.aws.com":
        return None
    options = map(str, dig(bound, "spec", "mountOptions") or ())
    folder = next((each[len("prefix=") :] for each in options if each.startswith("prefix=")), "")
    url = f"s3://{dig(bound, 'spec', 'csi', 'volumeAttributes', 'bucketName')}/{folder}"
    mount = {key: volume[key] for key in ("mountPath", "subPath", "readOnly") if key in volume}
    return {"mode": "bucket", "url": url.removesuffix("/")} | mount


def _tensorboard(companions: Sequence[Object]) -> Object:
    deployment = next((each for each in companions if each["kind"] == "Deployment"), None)
    container = dig(deployment, "spec", "template", "spec", "containers", 0) or {}
    flag = _unescaped(dig(container, "command", 1))
    return _set(
        logDir=flag.startswith("--logdir=") and flag.removeprefix("--logdir="),
        image=container.get("image"),
        resources=container.get("resources"),
    )


def _unescaped(word: Any) -> str:
    return word.replace("$$", "$") if isinstance(word, str) else ""


def _search_path(parts: Lack) -> list[str]:
    """The folders of PYTHONPATH. With `code`, the first is also the working directory."""
    return _unescaped(READERS["env"](parts).get("PYTHONPATH")).split(":")


def _code(parts: Lack) -> Object:
    """The job's `code` setting, in which `files` maps each path to its content."""
    volumes = {each["name"]: each for each in parts.pod["volumes"]}
    if volumes.keys().isdisjoint(CODE_VOLUMES):
        return {}
    command = list(map(_unescaped, parts.trainer.get("command", [])))
    installing = installer_length(command)
    requirements: Any = command[3 : installing - 1] if installing else []
    if requirements and requirements[0].startswith("--requirement="):
        file = requirements[0].removeprefix("--requirement=")
        requirements = file.removeprefix(f"{_CODE_FOLDER}/")
    clone: Object = next(iter(parts.pod.get("initContainers", [])), {})
    words = clone.get("command", []) if clone.get("name") == "tfgen-clone" else []
    origin = list(map(_unescaped, words))
    folder = _search_path(parts)[0]
    if "tfgen-code" in volumes:
        path = folder.startswith(f"{_CODE_FOLDER}/") and folder.removeprefix(f"{_CODE_FOLDER}/")
    else:
        path = folder == parts.trainer.get("workingDir") and folder
    return _set(
        files=_files(dig(volumes, "tfgen-code", "configMap"), parts),
        git=dig(origin, 4),
        revision=dig(origin, 5),
        secret=dig(volumes, "tfgen-git-secret", "secret", "secretName"),
        path=path,
        entrypoint=dig(command, installing + 2) in _STARTERS and command[-1],
        requirements=requirements,
    )


def _files(source: Object | None, parts: Lack) -> Object:
    config_map = parts.companion("ConfigMap", dig(source, "name"))
    return {
        item["path"]: {form: content} | _set(executable="mode" in item)
        for item in dig(source, "items") or ()
        if "path" in item
        for field, form in (("data", "text"), ("binaryData", "base64"))
        if (content := dig(config_map, field, item.get("key"))) is not None
    }
