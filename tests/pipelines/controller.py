"""A model of Argo's controller and executor, which do not run in the tests.

It fills in placeholders as text, and runs the real kubectl, sh and jq against the API server.
"""

import json
import re
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import yaml

from tests.support.programs import run
from tfgen.pipelines.helpers import OUTPUT_FOLDER
from tfgen.workloads.conditions import parse_condition, verdict


class StepFailed(Exception):
    pass


def filled(template, variables):
    """Argo replaces tags in the template's JSON, and leaves those that it does not know."""

    def replace(match):
        return json.dumps(variables.get(match[1].strip(), match[0]))[1:-1]

    return json.loads(re.sub(r"\{\{([\w. -]*)\}\}", replace, json.dumps(template)))


def values(holder):
    return {each["name"]: each.get("value") for each in (holder or {}).get("parameters", [])}


class Run:
    """One run of a workflow, with the permissions of `kubeconfig`."""

    def __init__(self, workflow, live, kubeconfig, folder):
        self.spec = workflow["spec"]
        self.log = []
        self.stopped = threading.Event()
        self.live = live
        self._templates = {each["name"]: each for each in self.spec["templates"]}
        self._environment = {"KUBECONFIG": kubeconfig}
        self._outputs = folder / "outputs"
        self._globals = {f"workflow.{key}": live["metadata"][key] for key in ("name", "uid")}

    def __call__(self, **arguments):
        """The entrypoint's outputs. Raises StepFailed after the exit handler has run."""
        arguments = values(self.spec.get("arguments")) | arguments
        try:
            return self.execute(self.spec["entrypoint"], arguments)
        finally:
            if "onExit" in self.spec:
                self.execute(self.spec["onExit"], {})

    def resolved(self, name, arguments):
        template = filled(self._templates[name], self._globals)
        inputs = {
            key: arguments.get(key, value) for key, value in values(template.get("inputs")).items()
        }
        assert None not in inputs.values(), f"{name} lacks an argument: {inputs}"
        return filled(template, {f"inputs.parameters.{key}": inputs[key] for key in inputs})

    def execute(self, name, arguments):
        template = self.resolved(name, arguments)
        outputs = template.get("outputs", {}).get("parameters", [])
        sources = {each["name"]: next(iter(each["valueFrom"].values())) for each in outputs}
        if "resource" in template:
            return self._resource(template["resource"], sources)
        if "container" in template:
            return self._container(template["container"], sources)
        stages = template.get("steps") or _in_order(template["dag"]["tasks"])
        found = {}
        for stage in stages:
            with ThreadPoolExecutor() as pool:
                for step, result in zip(stage, pool.map(self._call, stage), strict=True):
                    prefix = f"steps.{step['name']}.outputs.parameters."
                    found |= {prefix + key: value for key, value in result.items()}
        return filled(sources, found)

    def _call(self, step):
        try:
            return self.execute(step["template"], values(step.get("arguments")))
        finally:
            if hook := step.get("hooks", {}).get("exit"):
                self._call(hook)

    def _program(self, *command, stdin=""):
        result = run(*command, stdin=stdin, env=self._environment)
        if command[0] == "sh" or result.returncode:
            self.log.append(result.stdout + result.stderr)
        if result.returncode:
            raise StepFailed(result.stderr)
        return result.stdout

    def _container(self, container, sources):
        words = [word.replace("$$", "$") for word in container["command"] + container["args"]]
        self._program(*(str(self._outputs) if word == OUTPUT_FOLDER else word for word in words))
        files = {key: path.removeprefix(OUTPUT_FOLDER + "/") for key, path in sources.items()}
        return {key: (self._outputs / file).read_text() for key, file in files.items()}

    def _resource(self, resource, sources):
        text = resource["manifest"]
        if resource.get("setOwnerReference"):
            text = self._owned(text)
        with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
            print(text, file=file, end="", flush=True)
            action = "kubectl", resource["action"], f"--filename={file.name}", "-ojson"
            live = json.loads(self._program(*action))
        get = "kubectl", "get", f"{live['kind']}/{live['metadata']['name']}"
        pair = [parse_condition(resource.get(f"{k}Condition", "")) for k in ("success", "failure")]
        while (result := verdict(*pair, live)) == "waiting" and not self.stopped.is_set():
            time.sleep(0.1)
            live = json.loads(self._program(*get, "-ojson"))
        if result != "succeeded":
            raise StepFailed(result)
        return {key: self._program(*get, f"-ojsonpath={path}") for key, path in sources.items()}

    def _owned(self, text):
        """Read as Go reads it, given an owner, written again and filled in once more."""
        yaml.safe_load(text)
        command = "kubectl", "annotate", "--local", "-f-", "-ojson", "absent-"
        manifest = json.loads(self._program(*command, stdin=text))
        owner = {key: self.live[key] for key in ("apiVersion", "kind")}
        owner |= {key: self.live["metadata"][key] for key in ("name", "uid")}
        manifest["metadata"]["ownerReferences"] = [
            owner | {"controller": True, "blockOwnerDeletion": True}
        ]
        return json.dumps(filled(manifest, self._globals))


def _in_order(tasks):
    done = set()
    while len(done) < len(tasks):
        waiting = (task for task in tasks if task["name"] not in done)
        ready = [task for task in waiting if done >= set(task.get("dependencies", ()))]
        yield ready
        done |= {task["name"] for task in ready}
