"""Volumes, mounts and claims."""

from tfgen.checks.amounts import amount_of
from tfgen.checks.engine import Faults, rule
from tfgen.checks.fields import Field
from tfgen.checks.schema.formats import FORMATS
from tfgen.checks.views import Container, Pod, Role
from tfgen.phrases import did_you_mean, listed, quoted

_CLAIM_SOURCES = ("persistentVolumeClaim", "ephemeral")


@rule(
    "several-volume-sources",
    "error",
    on=("Volume", "VolumeProjection"),
    reason="A volume has one source. Two are often left by a patch that meant to replace one.",
    fix="Keep one source.",
)
def several_volume_sources(volume: Field) -> Faults:
    sources = [field for field in volume if field.key != "name"]
    if len(sources) > 1:
        message = f"the volume is both {listed((source.key for source in sources), 'and')}"
        yield sources[1].fault(message, at_key=True)


@rule(
    "mount-without-volume",
    "error",
    on="PodSpec",
    reason="A mount names one of the pod's volumes. Without it a job is admitted, and every one "
    "of its pods is refused.",
    fix="Add the volume to the pod's `volumes`, or remove the mount.",
)
def mount_without_volume(pod: Pod) -> Faults:
    role = pod.enclosing(Role)
    if role is not None and role.job.is_template:
        return  # a TrainJob may bring the volume
    volumes = [volume["name"].text for volume in pod["volumes"]]
    if role is None:
        claims = pod.manifest["spec"]["volumeClaimTemplates"]  # a StatefulSet's
        volumes += [claim["metadata"]["name"].text for claim in claims]
    else:
        volumes += role.added_volumes
    missing = {name.text: name for name in pod.mounted_names if name.text not in volumes}
    if missing and not volumes:
        yield next(iter(missing.values())).fault(f"the pod has no volume {listed(missing)}")
        return
    for text, name in missing.items():
        yield name.fault(f"the pod has no volume {quoted(text)}{did_you_mean(text, volumes)}")


@rule(
    "mount-option-conflict",
    "error",
    on="VolumeMount",
    needs=("subPathExpr", "mountPropagation", "recursiveReadOnly"),
    reason="Some options of a mount exclude or need others.",
    fix="Remove one of the options.",
)
def mount_option_conflict(mount: Field) -> Faults:
    if mount["subPathExpr"] and mount["subPath"]:
        yield mount["subPathExpr"].fault("`subPath` and `subPathExpr` exclude each other")
    propagation, container = mount["mountPropagation"], mount.enclosing(Container)
    is_bidirectional = propagation.value == "Bidirectional"
    if (
        is_bidirectional
        and container is not None
        and not container["securityContext"]["privileged"]
    ):
        yield propagation.fault("`Bidirectional` needs a privileged container")
    recursion = mount["recursiveReadOnly"]
    if recursion.value in ("Enabled", "IfPossible") and (
        not mount["readOnly"] or propagation.value not in (None, "None")
    ):
        yield recursion.fault("`recursiveReadOnly` needs `readOnly: true` and no propagation")


@rule(
    "invalid-device",
    "error",
    on="Container",
    needs=("volumeDevices",),
    reason="A raw block device comes from a claim, and is not also mounted.",
    fix="Use the volume either in `volumeMounts` or, if it is a claim, in `volumeDevices`.",
)
def invalid_device(container: Container) -> Faults:
    for device in container["volumeDevices"]:
        name, path = device["name"], device["devicePath"]
        for mount in container["volumeMounts"]:
            if mount["name"].value == name.value or mount["mountPath"].value == path.value:
                yield device.fault(f"the device {quoted(name.text)} clashes with a mount")
        for volume in container.pod["volumes"]:
            if volume["name"].value == name.value and not volume.present(*_CLAIM_SOURCES):
                yield name.fault(f"the volume {quoted(name.text)} is not a claim")


@rule(
    "duplicate-file",
    "error",
    on="ProjectedVolumeSource",
    reason="Two sources of a projected volume cannot write one file.",
    fix="Give one of them another `path`.",
)
def duplicate_file(volume: Field) -> Faults:
    seen = set()
    for projection in volume["sources"]:
        for path in (item["path"] for source in projection for item in source["items"]):
            if path.value in seen:
                yield path.fault(f"two sources write the file {quoted(path.value)}")
            seen.add(path.value)


@rule(
    "unnamed-driver-secret",
    "error",
    on="CSIVolumeSource",
    reason="The Secret that a storage driver is given needs a valid name.",
    fix="Set `name` to the Secret's name, or remove `nodePublishSecretRef`.",
)
def unnamed_driver_secret(source: Field) -> Faults:
    secret = source["nodePublishSecretRef"]
    if secret.is_set and not FORMATS["dns-subdomain"].accepts(secret["name"].text):
        yield secret["name"].fault(f"{quoted(secret['name'].text)} cannot be a Secret's name")


@rule(
    "invalid-claim",
    "error",
    on="PersistentVolumeClaimSpec",
    reason="A claim asks for a size above zero, and `ReadWriteOncePod` excludes other modes.",
    fix="Set `resources.requests.storage`, such as `10Gi`.",
)
def invalid_claim(spec: Field) -> Faults:
    modes = spec["accessModes"]
    if isinstance(modes.raw, list) and "ReadWriteOncePod" in modes.raw and len(set(modes.raw)) > 1:
        yield modes.fault("`ReadWriteOncePod` is listed with another mode", "Keep one mode.")
    size = spec["resources"]["requests"]["storage"]
    if not size.is_set:
        yield size.fault("the claim has no size")
    elif amount_of(size) <= 0:
        yield size.fault(f"the claim's size is {quoted(size.value)}")


@rule(
    "named-claim-template",
    "error",
    on="PersistentVolumeClaimTemplate",
    reason="An ephemeral claim is named after its pod; its template has only labels and "
    "annotations.",
    fix="Remove the field.",
)
def named_claim_template(template: Field) -> Faults:
    for field in template["metadata"]:
        if field.key not in ("labels", "annotations") and field:
            yield field.fault(f"a claim template cannot have `{field.key}`", at_key=True)
