"""A claim, and the PersistentVolumes of the same input that it is meant to bind to."""

from tfgen.checks.amounts import amount_of
from tfgen.checks.engine import Faults, rule
from tfgen.checks.fields import Fault
from tfgen.checks.views import Manifest
from tfgen.phrases import listed, quoted


@rule(
    "volume-not-reserved",
    "warning",
    on="PersistentVolumeClaim",
    reason="A PersistentVolume binds to the claim that its `claimRef` names or, without one, to "
    "the first claim that fits, from any namespace.",
    fix="Put this claim's name and namespace in the volume's `spec.claimRef`. Under Kustomize, the "
    "`references` Component keeps them in step.",
)
def volume_not_reserved(claim: Manifest) -> Faults:
    field = claim["spec"]["volumeName"]
    volume = claim.neighbours.find("PersistentVolume", field.text) if claim.namespace else None
    if volume is None:
        return
    reference = volume["spec"]["claimRef"]
    owner = reference["namespace"].text, reference["name"].text
    if not reference:
        yield field.fault(f"another claim may take the volume {quoted(field.text)} first")
    elif owner != (claim.namespace, claim.name):
        yield field.fault(
            f"the volume {quoted(field.text)} is reserved for {quoted('/'.join(owner))}"
        )


@rule(
    "claim-volume-mismatch",
    "error",
    on="PersistentVolumeClaim",
    reason="A claim binds to the volume that it names only if that has its class, its modes and "
    "its size. Until then the claim and its pods stay Pending.",
    fix="Make the claim and the volume agree.",
)
def claim_volume_mismatch(claim: Manifest) -> Faults:
    volume = claim.neighbours.find("PersistentVolume", claim["spec"]["volumeName"].text)
    # Kubernetes compares nothing if each of the two names the other.
    if volume is not None and not volume["spec"]["claimRef"]:
        yield from _mismatches(claim, volume)[:1]


@rule(
    "claim-fits-no-volume",
    "warning",
    on="PersistentVolumeClaim",
    reason="The input has volumes of the claim's class, and none has the claim's modes and size. "
    "The claim stays Pending, or gets a new, empty volume.",
    fix="Make the claim and the volume agree.",
)
def claim_fits_no_volume(claim: Manifest) -> Faults:
    spec = claim["spec"]
    if spec["volumeName"] or not spec["storageClassName"].is_set:
        return
    mismatches = [
        _mismatches(claim, volume)
        for volume in claim.neighbours.of_kind("PersistentVolume")
        if volume["spec"]["storageClassName"].text == spec["storageClassName"].text
        and volume["spec"]["claimRef"]["name"].text in ("", claim.name)
    ]
    if mismatches and all(mismatches):
        yield mismatches[0][0]


def _mismatches(claim: Manifest, volume: Manifest) -> list[Fault]:
    wanted, offered = claim["spec"], volume["spec"]
    has, found = f"the volume {quoted(volume.name)} has", []
    # A claim with no class gets the cluster's default, which may be any.
    for key in wanted.present("storageClassName"):
        if wanted[key].text != offered[key].text:
            found.append(wanted[key].fault(f"{has} the `{key}` {quoted(offered[key].text)}"))
    modes = [each.text for each in offered["accessModes"]]
    for mode in (each for each in wanted["accessModes"] if each.text not in modes):
        found.append(mode.fault(f"{has} only the `accessModes` {listed(modes, 'and')}"))
    volume_mode = offered["volumeMode"].text or "Filesystem"
    if volume_mode != (wanted["volumeMode"].text or "Filesystem"):
        found.append(wanted["volumeMode"].fault(f"{has} the `volumeMode` {quoted(volume_mode)}"))
    size, capacity = wanted["resources"]["requests"]["storage"], offered["capacity"]["storage"]
    if size and capacity and amount_of(size) > amount_of(capacity):
        found.append(size.fault(f"{has} a `capacity` of only {capacity.value}"))
    return found
