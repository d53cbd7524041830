"""Runs a pod's containers as local processes, for quick tests that need no cluster.

tests/live/test_models.py holds this to a pod in the cluster.
"""

import base64
import json
import os
import re
import subprocess
from pathlib import Path

from tests.support.node.inputs import expanded, lay_out
from tests.support.operator import derived_pods

TERMINATION_LOG = "/dev/termination-log"


def config_map_files(config_map, items):
    content = {key: text.encode() for key, text in config_map.get("data", {}).items()}
    content |= {k: base64.b64decode(text) for k, text in config_map.get("binaryData", {}).items()}
    return {item["path"]: (content[item["key"]], item.get("mode", 0o644)) for item in items}


class Pod:
    """`claims` gives a folder and `secrets` the files for each name. `python` is the image's."""

    def __init__(self, spec, objects, folder, python, claims=None, secrets=None):
        self.spec, self.folder = spec, folder
        self.log, self._message = folder / "log", folder / "termination-log"
        (folder / "bin").mkdir(parents=True)
        self._message.touch()
        (folder / "bin/python3").write_text(f'#!/bin/sh\nexec "{python}" "$@"\n')
        (folder / "bin/python3").chmod(0o755)
        config_maps = {o["metadata"]["name"]: o for o in objects if o["kind"] == "ConfigMap"}
        self.volumes = {}
        for volume in spec.get("volumes", []):
            place = folder / volume["name"]
            place.mkdir()
            if source := volume.get("configMap"):
                lay_out(place, config_map_files(config_maps[source["name"]], source["items"]))
            elif source := volume.get("secret"):
                files = secrets[source["secretName"]]
                lay_out(place, {name: (content, 0o644) for name, content in files.items()})
            elif source := volume.get("persistentVolumeClaim"):
                place = claims[source["claimName"]]
            self.volumes[volume["name"]] = place

    @property
    def message(self):
        return self._message.read_text(encoding="utf-8")

    @property
    def outputs(self):
        return json.loads(self.message)

    @property
    def output(self):
        return self.log.read_text(encoding="utf-8")

    def start(self, container=None):
        container = container or self.spec["containers"][0]
        places = {m["mountPath"]: self.volumes[m["name"]] for m in container["volumeMounts"]}
        places[TERMINATION_LOG] = self._message
        mounted = re.compile(rf"(?<![\w/.-])({'|'.join(map(re.escape, places))})\b")

        def local(text):
            return mounted.sub(lambda match: str(places[match[0]]), text)

        variables = {}
        for variable in container.get("env", []):
            variables[variable["name"]] = local(expanded(variable.get("value", ""), variables))
        words = [*container["command"], *container.get("args", [])]
        image = {
            "PATH": f"{self.folder / 'bin'}{os.pathsep}{os.environ['PATH']}",
            "HOME": str(self.folder / "no-home"),
            "TMPDIR": str(self.folder),
            "LANG": "C.UTF-8",
        }
        # Without `outputs` the bootstrap would write to this machine's own termination log.
        image["TFGEN_OUTPUTS"] = str(self._message) if Path(TERMINATION_LOG).exists() else ""
        with self.log.open("ab") as log:
            return subprocess.Popen(
                [local(expanded(word, variables)) for word in words],
                cwd=local(container.get("workingDir", str(self.folder))),
                env=image | variables,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )

    def run(self):
        """The exit status of the first container to fail, or 0."""
        for container in [*self.spec.get("initContainers", []), self.spec["containers"][0]]:
            process = self.start(container)
            try:
                if status := process.wait(120):
                    return status
            finally:
                process.kill()
        return 0


def pods_of(objects, folder, python, **volumes):
    """The TFJob's pods by `role-index`."""
    job = next(each for each in objects if each["kind"] == "TFJob")
    pods = {}
    for pod in derived_pods(job):
        name = pod["metadata"]["name"].removeprefix(f"{job['metadata']['name']}-")
        pods[name] = Pod(pod["spec"], objects, folder / name, python, **volumes)
    return pods
