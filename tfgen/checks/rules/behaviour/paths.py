"""Paths in commands and variables that disagree with what the container mounts."""

import re
from functools import lru_cache
from posixpath import basename, normpath, relpath
from typing import NamedTuple

from tfgen.checks.commands import NamedPath, is_within, named_paths, script_file
from tfgen.checks.engine import Faults, extends, rule
from tfgen.checks.fields import Field
from tfgen.checks.rules.behaviour.references import keys_of
from tfgen.checks.views import Container, Job
from tfgen.phrases import did_you_mean, listed, quoted

_FILE_NAME = re.compile(r"\w\.(json|ya?ml|py|sh|txt|toml|ini|cfg|config|pbtxt|pem|crt|key)$")
# Names of flags and variables, by what their paths are for.
_CHECKPOINTS = re.compile(r"(?i)(\b|_)(model|checkpoints?|ckpt|train|job|backup|save)[-_]?dir$")
_OUTPUT = re.compile(r"(?i)(\b|_)(out|output|export|save|log)[-_]?(dir|path)$")
_INPUT = re.compile(r"(?i)init|pretrain|resume|restore|load|input|data")
_CREDENTIALS = ("GOOGLE_APPLICATION_CREDENTIALS", "AWS_SHARED_CREDENTIALS_FILE")
_KEYED_SOURCES = {"configMap": ("ConfigMap", "name"), "secret": ("Secret", "secretName")}
_READ_ONLY_SOURCES = (*_KEYED_SOURCES, "projected", "downwardAPI")
_SYSTEM_FOLDERS = ("/bin", "/lib", "/usr", "/usr/bin", "/usr/lib")
_DEFAULT_MODE = 0o644


class Mount(NamedTuple):
    field: Field
    path: str
    # Such as the volume's `secret` or `emptyDir`. For a volume that is added later, the mount.
    source: Field

    @property
    def has_sub_path(self) -> bool:
        return bool(self.field["subPath"] or self.field["subPathExpr"])

    @property
    def is_read_only(self) -> bool:
        is_marked = self.field["readOnly"] or self.source["readOnly"]
        return self.source.key in _READ_ONLY_SOURCES or bool(is_marked)


@lru_cache(maxsize=8)  # several rules ask, for each role of the job at hand
def _mounts(container: Container) -> list[Mount]:
    """The deepest first."""
    volumes = container.pod["volumes"]
    sources = {v["name"].text: v[key] for v in volumes for key in v.value if key != "name"}
    mounts = [
        Mount(each, normpath(each["mountPath"].text), sources.get(each["name"].text, each))
        for each in container["volumeMounts"]
    ]
    return sorted(mounts, key=lambda mount: -len(mount.path))


def _holder(mounts: list[Mount], path: str) -> Mount | None:
    return next((mount for mount in mounts if is_within(path, mount.path)), None)


def _files(container: Container, mount: Mount) -> list[str]:
    """Those of a ConfigMap's or a Secret's volume; nothing if they are not known."""
    if items := mount.source["items"]:
        return [normpath(item["path"].text) for item in items]
    (kind, key), owner = _KEYED_SOURCES[mount.source.key], container.pod.manifest
    holder = owner.neighbours.find(kind, mount.source[key].text, owner.namespace)
    return [] if holder is None else keys_of(holder)


def _absence(container: Container, mount: Mount, name: str) -> str | None:
    """Says so if the volume is known to have no file or folder of this name."""
    files = _files(container, mount)
    if not files or name == "." or any(is_within(each, name) for each in files):
        return None
    volume = quoted(mount.field["name"].text)
    return f"the volume {volume} has no file {quoted(name)}{did_you_mean(name, files)}"


@rule(
    "unusable-file",
    "error",
    on="Container",
    needs=("volumeMounts",),
    mentions=("configMap", "secret", "emptyDir"),
    reason="A volume replaces all that the image has at its path. A ConfigMap or a Secret becomes "
    "a folder with one file for each key, which is not executable by default.",
    fix="Correct the path, or mount the volume elsewhere.",
)
def unusable_file(container: Container) -> Faults:
    mounts, script = _mounts(container), script_file(container)
    folders = {m.path: m for m in mounts if m.source.key in _KEYED_SOURCES and not m.has_sub_path}
    for path in sorted({each.path for each in named_paths(container)} & folders.keys()):
        if _FILE_NAME.search(path):
            yield from _folder_for_file(folders[path])
    if script is not None and (mount := _holder(mounts, script.path)):
        yield from _script_faults(container, script, mount)


def _folder_for_file(mount: Mount) -> Faults:
    yield mount.field["mountPath"].fault(
        f"{quoted(mount.path)} is used as a file, and the mount makes it a folder",
        f"Add `subPath: {basename(mount.path)}`, or mount the volume at the folder above.",
    )


def _script_faults(container: Container, script: NamedPath, mount: Mount) -> Faults:
    source, name = mount.source, mount.field["name"].text
    if source.key == "emptyDir":
        uses = [each.text for each in container.pod.mounted_names].count(name)
        if uses == 1 and not container["lifecycle"]["postStart"]:
            message = f"the empty volume at {quoted(mount.path)} hides {quoted(script.path)}"
            yield script.field.fault(message)
    if source.key not in _KEYED_SOURCES:
        return
    if not mount.has_sub_path and script.path == mount.path and _FILE_NAME.search(mount.path):
        yield from _folder_for_file(mount)
    elif not mount.has_sub_path and (
        problem := _absence(container, mount, relpath(script.path, mount.path))
    ):
        yield script.field.fault(problem)
    elif not script.name:
        modes = [source["defaultMode"], *(item["mode"] for item in source["items"])]
        if not any((mode.value or _DEFAULT_MODE) & 0o111 for mode in modes):
            fix = "Give the volume `defaultMode: 0755`, or name the script's interpreter first."
            yield script.field.fault(f"{quoted(script.path)} is not executable", fix)


@rule(
    "path-misses-volume",
    "warning",
    on="Container",
    needs=("volumeMounts",),
    reason="A program finds a volume's files only under its `mountPath`, and what it writes "
    "elsewhere is lost with the pod.",
    fix="Make the path and the volume's `mountPath` agree.",
)
def path_misses_volume(container: Container) -> Faults:
    for each in named_paths(container):
        if (holder := _holder(mounts := _mounts(container), each.path)) is None:
            yield from _outside_faults(container, each, mounts)
        elif holder.source.key in _KEYED_SOURCES and not (holder.has_sub_path or _is_output(each)):
            name = relpath(each.path, holder.path)
            if problem := _absence(container, holder, name):
                yield each.field.fault(problem, "Correct the path.")


@extends("path-misses-volume", on="Container", needs=("volumeMounts",), mentions=("subPath",))
def sub_path_names_no_file(container: Container) -> Faults:
    for mount in (each for each in _mounts(container) if each.source.key in _KEYED_SOURCES):
        part = mount.field["subPath"]
        if part and (problem := _absence(container, mount, normpath(part.text))):
            yield part.fault(problem, "Set `subPath` to one of the volume's files.")


def _outside_faults(container: Container, named: NamedPath, mounts: list[Mount]) -> Faults:
    """A path on no volume is suspect only beside a mount that nothing refers to."""
    settings = [container["workingDir"], *container.words, container["env"]]
    text = str([each.raw for each in settings])
    for mount in mounts:
        if re.search(rf"(?<![\w/.-]){re.escape(mount.path)}(?![\w-])", text):
            continue
        is_claim = mount.source.key in ("persistentVolumeClaim", "nfs")
        is_written = _is_output(named) or _is_for_checkpoints(named)
        is_for_output = is_claim and is_written and not mount.is_read_only
        is_for_key = named.name in _CREDENTIALS and mount.source.key == "secret"
        is_namesake = is_claim and basename(mount.path) in named.path.split("/")
        if is_for_output or is_for_key or is_namesake:
            volume = f"{quoted(mount.field['name'].text)} is mounted at {quoted(mount.path)}"
            yield named.field.fault(f"{quoted(named.path)} is on no volume; {volume}")
            return


def _is_output(named: NamedPath) -> bool:
    return bool(_OUTPUT.search(named.name)) and not _INPUT.search(named.name)


def _is_for_checkpoints(named: NamedPath) -> bool:
    return bool(_CHECKPOINTS.search(named.name)) and not _INPUT.search(named.name)


@rule(
    "output-read-only",
    "warning",
    on="Container",
    needs=("volumeMounts",),
    mentions=(*_READ_ONLY_SOURCES, "readOnly"),
    reason="A program cannot write to a `readOnly` mount, or to a ConfigMap's or a Secret's.",
    fix="Write to another volume, or remove `readOnly`.",
)
def output_read_only(container: Container) -> Faults:
    if "tensorboard" in str(container["command"].raw):
        return  # it only reads its `--logdir`
    for each in filter(_is_output, named_paths(container)):
        mount = _holder(_mounts(container), each.path)
        if mount is not None and mount.is_read_only:
            volume = quoted(mount.field["name"].text)
            yield each.field.fault(f"{quoted(each.name)} is on the read-only volume {volume}")


@rule(
    "mount-hides-system",
    "warning",
    on="VolumeMount",
    mentions=("/bin", "/lib", "/usr"),
    reason=f"A volume at {listed(_SYSTEM_FOLDERS)} hides the image's programs and libraries.",
    fix="Give the volume a `mountPath` of its own, or mount one file with `subPath`.",
)
def mount_hides_system(mount: Field) -> Faults:
    if (path := mount["mountPath"]).text and normpath(path.text) in _SYSTEM_FOLDERS:
        yield path.fault(f"the volume hides the image's own {quoted(path.text)}")


@rule(
    "checkpoints-not-shared",
    "warning",
    on="TFJob",
    reason="Each parameter server saves its own part of a checkpoint, and an evaluator reads what "
    "the others save. So all the pods need one folder.",
    fix="Mount a ReadWriteMany volume there in every role, or use a bucket's URL.",
)
def checkpoints_not_shared(job: Job) -> Faults:
    if not any(role.name in ("PS", "Evaluator") for role in job.active_roles):
        return
    trainers = {role.name: role.trainer for role in job.active_roles if role.trainer is not None}
    # The first role's mention of a path is the one that is kept.
    paths = {p[:2]: p for each in reversed(trainers.values()) for p in named_paths(each)}
    for each in filter(_is_for_checkpoints, paths.values()):
        if local := [name for name, trainer in trainers.items() if _is_local(trainer, each.path)]:
            who = listed(local, "and")
            yield each.field.fault(f"{quoted(each.path)} is on no shared volume in {who}")
            return


def _is_local(container: Container, path: str) -> bool:
    mount = _holder(_mounts(container), path)
    return mount is None or mount.source.key in ("emptyDir", "ephemeral")
