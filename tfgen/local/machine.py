"""What stands in for images, volumes and Secrets: the user's Python, folders and environment."""

import base64
import json
import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path

import psutil

from tfgen.workloads.objects import LaunchError, Object, dig

# Volumes that several pods share, with the field that tells one from another.
_SHARED_SOURCES = (
    ("persistentVolumeClaim", "claimName"),
    ("hostPath", "path"),
    ("nfs", "path"),
    ("csi", "volumeAttributes", "bucketName"),
)
_SPECIAL_IN_SHELL = r"[^\w@%+./-]"
_LIST_PACKAGES = """
import importlib.metadata, json
print(json.dumps({d.metadata["Name"] or "": d.version for d in importlib.metadata.distributions()}))
"""


class Machine:
    def __init__(
        self, objects: Sequence[Object], python: str, mounts: Mapping[str, Path], folder: Path
    ) -> None:
        if not (found := shutil.which(python)):
            raise LaunchError(f"there is no program `{python}`\n  fix: Name one with `--python`.")
        # Not resolved: a virtual environment's Python is a link.
        self.python = Path(found).absolute()
        self.mounts = mounts
        self.folder = folder
        self.memory: int = psutil.virtual_memory().total
        self.cores = os.cpu_count() or 1
        self.most_pods = max(8, 4 * self.cores)
        self._config_maps = {
            each["metadata"]["name"]: each for each in objects if each["kind"] == "ConfigMap"
        }

    def config_map(self, name: str) -> dict[str, bytes] | None:
        """Its contents by key, if the input has it."""
        if (found := self._config_maps.get(name)) is None:
            return None
        texts, encoded = found.get("data") or {}, found.get("binaryData") or {}
        return {key: text.encode() for key, text in texts.items()} | {
            key: base64.b64decode(text) for key, text in encoded.items()
        }

    def installed_version(self, requirement: str) -> str | None:
        """Of the package that a requirement such as `pandas>=2` names, in the user's Python."""
        name = re.match(r"\w[\w.-]*(?=$|[\s<>=!~;[])(?!\s*@)", requirement)
        return self._packages.get(_normalized(name[0])) if name else None

    @cached_property
    def _packages(self) -> dict[str, str]:
        result = subprocess.run([self.python, "-c", _LIST_PACKAGES], capture_output=True)
        try:
            listed = json.loads(result.stdout.splitlines()[-1])
        except (IndexError, ValueError):
            raise LaunchError(
                f"{self.python} cannot list its packages\n  fix: Name a Python 3 with `--python`."
            ) from None
        return {_normalized(name): version for name, version in listed.items()}

    @cached_property
    def search_path(self) -> list[str]:
        """Folders to put first on PATH, so that `python` and `python3` are the user's Python."""
        folder = self.folder / "bin"
        folder.mkdir()
        for name in ("python", "python3"):
            (folder / name).write_text(f'#!/bin/sh\nexec {shlex.quote(str(self.python))} "$@"\n')
            (folder / name).chmod(0o755)
        return [str(folder), str(self.python.parent)]

    @cached_property
    def mounted_places(self) -> dict[str, Path]:
        """`mounts`, with a link for each folder whose path a shell script would split or expand."""
        places = dict(self.mounts)
        for number, (path, place) in enumerate(self.mounts.items()):
            if re.search(_SPECIAL_IN_SHELL, str(place)):
                if not place.exists():
                    place.mkdir()
                name = re.sub(_SPECIAL_IN_SHELL, "-", place.name)
                places[path] = link = self.folder / f"mount-{number}" / name
                link.parent.mkdir()
                link.symlink_to(place)
        return places

    def pod_folder(self, pod_name: str) -> Path:
        return self.folder / "pods" / pod_name

    def shared_folder(self, volume: Object) -> Path | None:
        """None for a volume of which each pod has its own."""
        names = [dig(volume, *path) for path in _SHARED_SOURCES]
        if not (name := next(filter(None, names), None)):
            return None
        # A bucket's volume may be one folder of it.
        options = dig(volume, "csi", "volumeAttributes", "mountOptions") or ""
        path = "/".join([name, *re.findall("only-dir[=:]([^,]*)", options)])
        return self.folder / "volumes" / path.strip("/").replace("/", "-")

    def place_of(self, mount: Object, volume: Object, pod_name: str) -> Path:
        """Makes the folder or file that stands for a container's mount."""
        if not (place := self.mounted_places.get(mount_path(mount))):
            folder = self.shared_folder(volume) or self.pod_folder(pod_name) / volume["name"]
            if volume.get("configMap") and not folder.exists():
                self._write_config_map(volume["configMap"], folder)
            place = folder / mount.get("subPath", "")
        if not place.exists():
            place.mkdir(parents=True)
        return place

    def _write_config_map(self, source: Object, folder: Path) -> None:
        contents = self.config_map(source["name"]) or {}
        for item in source.get("items") or [{"key": key, "path": key} for key in contents]:
            if item["key"] in contents:
                file = folder / item["path"]
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(contents[item["key"]])
                file.chmod(item.get("mode", source.get("defaultMode", 0o644)))


def mount_path(mount: Object) -> str:
    return os.path.normpath(str(mount["mountPath"]))


def mounted_volumes(container: Object, pod_spec: Object) -> list[tuple[Object, Object]]:
    """Each mount with its volume. This machine's own `/dev/shm` serves for the pod's."""
    volumes = {each["name"]: each for each in pod_spec.get("volumes") or []}
    mounts = container.get("volumeMounts") or []
    return [(each, volumes[each["name"]]) for each in mounts if mount_path(each) != "/dev/shm"]


def _normalized(package: str) -> str:
    return re.sub(r"[-_.]+", "-", package).lower()
