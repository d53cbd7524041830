"""Whether the pods of a job can use their volumes."""

from collections import defaultdict
from collections.abc import Iterator

from tfgen.checks.engine import Faults, extends, rule
from tfgen.checks.fields import Field
from tfgen.checks.views import Job, Manifest, Neighbours, Pod, Role
from tfgen.documents import dig
from tfgen.phrases import quoted
from tfgen.workloads.kinds import OPERATOR_LABEL

_CLAIM = "PersistentVolumeClaim"
_HOSTNAME = "kubernetes.io/hostname"
_BLOCK_CLASSES = {
    *("gp2", "gp3", "io1", "io2", "ebs-sc", "standard-rwo", "premium-rwo", "hyperdisk-balanced"),
    *("managed", "managed-premium", "managed-csi", "managed-csi-premium", "do-block-storage"),
}
_BLOCK_PROVISIONERS = {
    *("ebs.csi.aws.com", "ebs.csi.eks.amazonaws.com", "kubernetes.io/aws-ebs"),
    *("pd.csi.storage.gke.io", "kubernetes.io/gce-pd"),
    *("disk.csi.azure.com", "kubernetes.io/azure-disk"),
}
_INLINE_DISKS = {
    "awsElasticBlockStore": "volumeID",
    "azureDisk": "diskName",
    "gcePersistentDisk": "pdName",
}
_ONE_NODE_FIX = (
    "Use ReadWriteMany storage, or keep the pods on one node with pod affinity "
    "(the storage mode `single-node` in a job file)."
)


@rule(
    "shared-block-storage",
    "error",
    on="PersistentVolumeClaimSpec",
    reason="EBS, Persistent Disk and Azure Disk attach a file system to one node. A ReadWriteMany "
    "claim on them stays Pending.",
    fix="Use a class of shared storage (EFS, Filestore, Azure Files), or ReadWriteOnce with the "
    "pods on one node: the storage mode `single-node` in a job file.",
)
def shared_block_storage(spec: Field) -> Faults:
    name, manifest = spec["storageClassName"], spec.enclosing(Manifest)
    if "ReadWriteMany" not in spec["accessModes"].value or spec["volumeMode"].value == "Block":
        return
    known = None if manifest is None else manifest.neighbours.find("StorageClass", name.text)
    is_block = (
        name.text in _BLOCK_CLASSES
        if known is None
        else known["provisioner"].text in _BLOCK_PROVISIONERS
    )
    if is_block and not spec["volumeName"]:
        yield name.fault(f"the storage class {quoted(name.text)} cannot give `ReadWriteMany`")


def _claims_that_are(neighbours: Neighbours, trait: str) -> set[Manifest]:
    """Those whose only access mode, or whose volume mode, is `trait`."""
    return {
        claim
        for claim in neighbours.of_kind(_CLAIM)
        if dig(claim.raw, "spec", "accessModes") == [trait]
        or dig(claim.raw, "spec", "volumeMode") == trait
    }


def _claims(pod: Pod, trait: str) -> Iterator[tuple[Field, Manifest]]:
    """The pod's volumes whose claims are in the input and have this trait, each with its claim."""
    owner = pod.manifest
    wanted = owner.neighbours.once(_claims_that_are, trait)
    for volume in pod["volumes"] if wanted else ():
        name = volume["persistentVolumeClaim"]["claimName"].text
        claim = owner.neighbours.find(_CLAIM, name, owner.namespace)
        if claim is not None and claim in wanted:
            yield volume, claim


def _shared_claims(job: Job, mode: str) -> Iterator[tuple[Field, list[Role]]]:
    """For each claim of this access mode that several pods use: its first mention and roles."""
    uses: dict[Manifest, dict[Role, Field]] = defaultdict(dict)
    for role in job.active_roles if job.neighbours.of_kind(_CLAIM) else ():
        for volume, claim in _claims(role.pod, mode):
            uses[claim].setdefault(role, volume["persistentVolumeClaim"]["claimName"])
    for names in uses.values():
        if len(names) > 1 or next(iter(names)).replicas > 1:
            yield next(iter(names.values())), list(names)


def _share_a_node(roles: list[Role]) -> bool:
    nodes = {
        role.pod["nodeName"].text or role.pod["nodeSelector"][_HOSTNAME].text for role in roles
    }
    if len(nodes) == 1 and "" not in nodes:
        return True
    # One pod may choose the node, if all the others follow.
    return sum(role.replicas for role in roles if not _follows_others(role)) <= 1


def _follows_others(role: Role) -> bool:
    terms = role.pod["affinity"]["podAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"]
    return any(
        term["topologyKey"].value == _HOSTNAME
        and term["labelSelector"].is_set
        and OPERATOR_LABEL + "replica-index" not in (term["matchLabelKeys"].value or ())
        for term in terms
    )


@rule(
    "one-node-volume-shared",
    "warning",
    on="Job",
    reason="A ReadWriteOnce volume attaches to one node, so the replicas on other nodes "
    "never start.",
    fix=_ONE_NODE_FIX,
)
def one_node_volume_shared(job: Job) -> Faults:
    for name, roles in _shared_claims(job, "ReadWriteOnce"):
        if not _share_a_node(roles):
            yield name.fault(f"several pods share the `ReadWriteOnce` claim {quoted(name.text)}")


@extends("one-node-volume-shared", on="Job", mentions=tuple(_INLINE_DISKS))
def inline_disk_shared(job: Job) -> Faults:
    disks: dict[str, list[tuple[Field, Role]]] = defaultdict(list)
    for role in job.active_roles:
        for volume in role.pod["volumes"]:
            for source in volume.present(*_INLINE_DISKS):
                if not volume[source]["readOnly"]:
                    name = volume[source][_INLINE_DISKS[source]]
                    disks[name.text].append((name, role))
    for disk, uses in disks.items():
        if not _share_a_node([role for _, role in uses]):
            yield uses[0][0].fault(f"several pods write to the disk {quoted(disk)}")


@rule(
    "one-pod-claim-shared",
    "error",
    on="Job",
    reason="A ReadWriteOncePod claim serves one pod, so the other replicas never start.",
    fix="Use ReadWriteMany storage, or mount the claim in one pod only.",
)
def one_pod_claim_shared(job: Job) -> Faults:
    for name, _ in _shared_claims(job, "ReadWriteOncePod"):
        yield name.fault(f"several pods share the `ReadWriteOncePod` claim {quoted(name.text)}")


def _mounts(pod: Pod, volume: Field) -> list[Field]:
    mounts = (mount for container in pod.all_containers for mount in container["volumeMounts"])
    return [mount for mount in mounts if mount["name"].value == volume["name"].value]


@rule(
    "block-claim-mounted",
    "error",
    on="PodSpec",
    needs=("volumes",),
    reason="A claim with `volumeMode: Block` has no file system, so a pod that mounts it "
    "never starts.",
    fix="Remove `volumeMode` from the claim, or use it through `volumeDevices`.",
)
def block_claim_mounted(pod: Pod) -> Faults:
    for volume, claim in _claims(pod, "Block"):
        if _mounts(pod, volume):
            mode = claim["spec"]["volumeMode"]
            yield mode.fault(f"the `Block` claim {quoted(claim.name)} is mounted as a file system")


@rule(
    "read-only-claim-written",
    "warning",
    on="PodSpec",
    needs=("volumes",),
    reason="A ReadOnlyMany volume can be attached to several nodes only if every pod reads "
    "it only.",
    fix="Set `readOnly: true` beside `claimName`.",
)
def read_only_claim_written(pod: Pod) -> Faults:
    for volume, claim in _claims(pod, "ReadOnlyMany"):
        source = volume["persistentVolumeClaim"]
        if not (source["readOnly"] or all(m["readOnly"] for m in _mounts(pod, volume))):
            message = f"the `ReadOnlyMany` claim {quoted(claim.name)} is mounted for writing"
            yield source["claimName"].fault(message)


@rule(
    "unused-volume",
    "warning",
    on="Job.role",
    reason="What is written to the path of a volume that no container mounts is lost with the pod.",
    fix="Add it to the container's `volumeMounts`, or remove it.",
)
def unused_volume(role: Role) -> Faults:
    if not (volumes := role.pod["volumes"]):
        return
    used = {name.text for name in role.pod.mounted_names}
    # A mount without a volume is the same slip, and is reported already.
    if used <= {volume["name"].text for volume in volumes}:
        for volume in volumes:
            # An injected sidecar may be what mounts a scratch volume.
            if volume["name"].text not in used and not volume["emptyDir"].is_set:
                yield volume["name"].fault(f"no container mounts {quoted(volume['name'].text)}")


@rule(
    "unknown-medium",
    "error",
    on="EmptyDirVolumeSource",
    reason="The API server admits any medium, and the kubelet then cannot make the volume.",
    fix="Use `Memory`, `HugePages` or none.",
)
def unknown_medium(source: Field) -> Faults:
    medium = source["medium"]
    if medium.text not in ("", "Memory") and not medium.text.startswith("HugePages"):
        yield medium.fault(f"unknown `medium` {quoted(medium.text)}")


@rule(
    "bucket-without-sidecar",
    "warning",
    on="CSIVolumeSource",
    reason="GKE mounts a bucket through a sidecar, which it adds only to pods that ask for it.",
    fix='Give the pod template the annotation `gke-gcsfuse/volumes: "true"`.',
)
def bucket_without_sidecar(source: Field) -> Faults:
    pod, driver = source.enclosing(Pod), source["driver"]
    if pod is not None and driver.value == "gcsfuse.csi.storage.gke.io":
        key = "gke-gcsfuse/volumes"
        # The annotation on the job itself is reported as misplaced.
        if not (pod.metadata["annotations"][key] or pod.manifest.annotations[key]):
            yield driver.fault("the pod mounts a bucket without asking for the GCS FUSE sidecar")
