"""A sound job, and short ways to write variations of it."""

import copy

from tfgen.checks import Policy, check
from tfgen.documents import Source, parse, to_yaml

TRAINER = {"name": "tensorflow", "image": "ranker:1", "resources": {"requests": {"cpu": 1}}}


def value(text):
    """The value of YAML in flow style, whose outer braces may be left out."""
    [document] = parse(Source("value", f"{{{text}}}"))
    return document.data


def role(fields="", pod="", container="", metadata=""):
    spec = {"containers": [copy.deepcopy(TRAINER) | value(container)]} | value(pod)
    return {"template": {"metadata": value(metadata), "spec": spec}} | value(fields)


def job(metadata="", spec="", **roles):
    return {
        "apiVersion": "kubeflow.org/v1",
        "kind": "TFJob",
        "metadata": {"name": "ranker"} | value(metadata),
        "spec": {"tfReplicaSpecs": roles or {"Worker": role()}} | value(spec),
    }


def with_pod(fields, container=""):
    return job(Worker=role(pod=fields, container=container))


def with_container(fields):
    return job(Worker=role(container=fields))


def with_resources(fields):
    return with_container(f"resources: {{{fields}}}")


def with_volume(source, mount="", role_fields="", pod=""):
    volumes = f"volumes: [{{name: data, {source}}}], {pod}"
    mounts = f"volumeMounts: [{{name: data, mountPath: /data, {mount}}}]"
    return job(Worker=role(role_fields, volumes, mounts))


def built_in(kind, name, fields="", metadata="", api_version="v1"):
    head = {"apiVersion": api_version, "kind": kind, "metadata": {"name": name} | value(metadata)}
    return head | value(fields)


def claim(mode, fields="", size="1Gi"):
    spec = (
        f"spec: {{accessModes: [{mode}], resources: {{requests: {{storage: {size}}}}}, {fields}}}"
    )
    return built_in("PersistentVolumeClaim", "data", spec)


def findings_of(objects, **options):
    """For one object or a list of them, written to one file."""
    text = to_yaml(objects if isinstance(objects, list) else [objects])
    return check(parse(Source("job.yaml", text)), Policy(**options)).findings


def rules_of(objects, **options):
    return [finding.rule for finding in findings_of(objects, **options)]


def pair(make, template, faulty, sound):
    """Two inputs, made from the template with each text in place of its `$`."""
    return make(template.replace("$", faulty)), make(template.replace("$", sound))
