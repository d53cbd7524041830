"""Names, annotations and owners."""

import re

from tfgen.checks.engine import Faults, rule
from tfgen.checks.fields import Field
from tfgen.checks.schema.formats import FORMATS
from tfgen.checks.views import Job, Manifest, Pod
from tfgen.phrases import quoted
from tfgen.workloads.kinds import KINDS

_LONGEST_LABEL = 63
_RANDOM_SUFFIX = "xxxxx"
_MOST_ANNOTATION_BYTES = 256 * 2**10
_MOST_DATA_BYTES = 2**20
_STANDARD_FINALIZERS = ("kubernetes", "orphan", "foregroundDeletion")
_LONGEST_NAMES = {"Job": 63, "CronJob": 52}
_NAME_FORMATS = {
    **{kind: "service-name" for kind, row in KINDS.items() if row.replicas and row.replicas.port},
    **dict.fromkeys(("Service", "JobSet", "TrainJob"), "service-name"),
    "Namespace": "dns-label",
    "StatefulSet": "dns-label",
    **dict.fromkeys(
        (
            *("ConfigMap", "Secret", "ServiceAccount", "PriorityClass", "ResourceQuota"),
            *("PersistentVolume", "PersistentVolumeClaim", "StorageClass", "LimitRange"),
            *("Pod", "Job", "CronJob", "Deployment", "DaemonSet", "Ingress", "NetworkPolicy"),
            *("MPIJob", "TrainingRuntime", "ClusterTrainingRuntime"),
        ),
        "dns-subdomain",
    ),
}


def final_name(manifest: Manifest) -> tuple[Field, str]:
    """The field that names the object, and a name of the form that the server would store."""
    metadata = manifest["metadata"]
    prefix = metadata["generateName"]
    if manifest.name or not prefix:
        return metadata["name"], manifest.name
    return prefix, prefix.text[: _LONGEST_LABEL - len(_RANDOM_SUFFIX)] + _RANDOM_SUFFIX


@rule(
    "invalid-name",
    "error",
    on="Manifest",
    reason="Every object needs a name in the form of its kind. A job's must suit a Service.",
    fix="Set `metadata.name` to lower-case letters, digits and `-`, starting with a letter.",
)
def invalid_name(manifest: Manifest) -> Faults:
    field, name = final_name(manifest)
    if not name and not manifest.kind.endswith(("List", "Review")):
        yield field.fault(f"the {manifest.kind} has no `name`")
    elif form := FORMATS.get(_NAME_FORMATS.get(manifest.kind, "")):
        longest = _LONGEST_NAMES.get(manifest.kind, len(name))
        prefix = manifest["metadata"]["generateName"]
        if not form.accepts(name):
            yield field.fault(f"{quoted(field.text)} is not a valid name", f"Use {form.demand}.")
        elif prefix and not FORMATS["dns-subdomain"].accepts(re.sub("-$", "x", prefix.text)):
            yield prefix.fault(f"{quoted(prefix.text)} cannot start a name", f"Use {form.demand}.")
        elif len(name) > longest:
            message = f"the name {quoted(name)} has {len(name)} characters"
            yield field.fault(message, f"Use at most {longest}.")


@rule(
    "name-too-long",
    "error",
    on="OperatorJob",
    reason="A job's Services and host names add a role and an index to its name, and may have 63 "
    "characters. Most kinds admit a longer name, and their pods then never find each other.",
    fix="Shorten the job's name.",
)
def name_too_long(job: Job) -> Faults:
    suffixes = [
        f"-{role.key.lower()}-{0 if role['replicas'].is_unknown else role.replicas - 1}"
        for role in job.active_roles
    ]
    return derived_name_faults(job, "Service", suffixes)


def derived_name_faults(job: Manifest, noun: str, suffixes: list[str]) -> Faults:
    """A fault if the job's name with the longest suffix is no longer a DNS label."""
    field, name = final_name(job)
    derived = name + max(suffixes, key=len, default="")
    form = FORMATS[_NAME_FORMATS.get(job.kind, "dns-subdomain")]
    if form.accepts(name) and (excess := len(derived) - _LONGEST_LABEL) > 0:
        yield field.fault(
            f"the {noun} {quoted(derived)} would have {len(derived)} characters; the limit is 63",
            f"Shorten `{field.key}` to at most {len(name) - excess - _added(field)} characters.",
        )


def _added(field: Field) -> int:
    return len(_RANDOM_SUFFIX) if field.key == "generateName" else 0


@rule(
    "too-large",
    "error",
    on=("ObjectMeta", "TemplateMeta", "ConfigMap"),
    needs=("annotations", "data"),
    reason="An object's annotations may hold 256 KiB in all, and a ConfigMap 1 MiB.",
    fix="Move the content to a volume or into the image.",
)
def too_large(owner: Field) -> Faults:
    for key, most in ("annotations", _MOST_ANNOTATION_BYTES), ("data", _MOST_DATA_BYTES):
        size = sum(len(entry.text.encode(errors="replace")) for entry in owner[key])
        if size > most:
            yield owner[key].fault(f"`{key}` holds {size:,} bytes; the limit is {most:,}")


@rule(
    "several-controllers",
    "error",
    on="ObjectMeta",
    needs=("ownerReferences",),
    reason="Only one of an object's owners may be its controller.",
    fix="Set `controller: true` on one owner only.",
)
def several_controllers(metadata: Field) -> Faults:
    controllers = [owner for owner in metadata["ownerReferences"] if owner["controller"]]
    for owner in controllers[1:]:
        if owner.value != controllers[0].value:  # the server drops exact repeats
            yield owner["controller"].fault("a second owner is marked as the controller")


@rule(
    "invalid-pod-metadata",
    "error",
    on="PodSpec",
    mentions=("finalizers", "deletion-cost", "apparmor"),
    reason="The API server reads a pod's finalizers and some of its annotations, and refuses "
    "values that make no sense.",
    fix="Correct the value, or remove it.",
)
def invalid_pod_metadata(pod: Pod) -> Faults:
    for finalizer in pod.metadata["finalizers"]:
        if "/" not in finalizer.text and finalizer.text not in _STANDARD_FINALIZERS:
            message = f"the finalizer {quoted(finalizer.text)} has no domain"
            yield finalizer.fault(message, "Write it as `example.com/name`.")
    for entry in pod.metadata["annotations"]:
        domain, _, name = entry.key.partition("/")
        if entry.key == "controller.kubernetes.io/pod-deletion-cost":
            if not re.fullmatch(r"0|-?[1-9][0-9]{0,9}", entry.text):
                yield entry.fault(f"the deletion cost {quoted(entry.text)} is not a whole number")
        elif domain == "container.apparmor.security.beta.kubernetes.io":
            if name not in [container["name"].value for container in pod.all_containers]:
                yield entry.fault(f"the pod has no container {quoted(name)}", at_key=True)
            elif not re.fullmatch(r"|runtime/default|unconfined|localhost/.*", entry.text):
                yield entry.fault(f"{quoted(entry.text)} is not an AppArmor profile")
