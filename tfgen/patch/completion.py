"""Fills in what an overlay leaves out from the job's current settings, as a job file would."""

from collections.abc import Iterator

from tfgen.documents import Object, dig
from tfgen.jobfile.consistency import IDENTITIES, MODE_FIELDS, MOUNT_FIELDS
from tfgen.jobfile.validation import without_nulls
from tfgen.patch.companions import merged


def completed(spec: Object, current: Object) -> Object:
    """`spec` with whole volumes, accounts, TPU slices, code and TensorBoard."""
    roles = current["roles"]
    usual = roles.get("worker") or next(iter(roles.values()))
    result = _completed_pod_fields(spec, usual)
    result["roles"] = {
        name: role and _completed_pod_fields(role, roles.get(name, usual))
        for name, role in (spec.get("roles") or {}).items()
    }
    for name, volume in (spec.get("storage") or {}).items():
        if users := volume and [role for role in roles if dig(roles[role], "storage", name)]:
            old = roles["worker" if "worker" in users else users[0]]["storage"][name]
            limit = {"roles": users} if len(users) < len(roles) else {}
            result["storage"][name] = whole = _volume(old | limit, volume)
            for role, own in _own_mounts(name, volume, whole, roles):
                if result["roles"].get(role, {}) is not None:
                    result["roles"][role] = merged(own, result["roles"].get(role, {}))
    for field in ("code", "tensorboard"):
        if spec.get(field):
            result[field] = without_nulls(_kept(current.get(field, {}), spec[field]) | spec[field])
    if spec.get("code") and current.get("code"):
        # Applying the code again would replace these.
        is_new = "entrypoint" in spec["code"] and "entrypoint" not in current["code"]
        fields = {"workingDir", *([] if is_new else ["command"])} - spec.keys()
        for role, settings in roles.items():
            if (own := result["roles"].get(role, {})) is not None:
                result["roles"][role] = {f: settings[f] for f in fields & settings.keys()} | own
    if isinstance(spec.get("scheduling"), dict):
        result["scheduling"] = _scheduling(current.get("scheduling", {}), spec["scheduling"])
    return result


def _completed_pod_fields(fields: Object, role: Object) -> Object:
    result = dict(fields)
    if fields.get("storage"):
        result["storage"] = {
            name: volume and _volume(dig(role, "storage", name) or {}, volume)
            for name, volume in fields["storage"].items()
        }
    if fields.get("tpu") and "name" not in fields["tpu"]:
        result["tpu"] = role.get("tpu", {}) | fields["tpu"]
    old, new = role.get("serviceAccount"), fields.get("serviceAccount")
    if isinstance(old, dict) and isinstance(new, dict) and "name" in new:
        # A renamed account keeps its cloud identity.
        is_same = new.keys().isdisjoint(IDENTITIES) and new.get("create") is not False
        result["serviceAccount"] = old | new if is_same else new
    return result


def _volume(old: Object, new: Object) -> Object:
    """Under another mode, only the old options that this mode has are kept."""
    required, optional = MODE_FIELDS.get(new.get("mode") or old.get("mode", ""), ([], []))
    kept = {key: old[key] for key in (*MOUNT_FIELDS, *required, *optional) if key in old}
    whole: Object = without_nulls(kept | new)
    return whole


def _own_mounts(
    name: str, change: Object, whole: Object, roles: Object
) -> Iterator[tuple[str, Object]]:
    """Role settings for the roles that lose the volume, or mount it in a way of their own."""
    for role, settings in roles.items():
        if (old := dig(settings, "storage", name)) is None:
            continue
        fields = {"mountPath", "subPath", "readOnly"} - change.keys()
        own = {field: old.get(field) for field in fields if old.get(field) != whole.get(field)}
        if role not in whole.get("roles", [role]):
            yield role, {"storage": {name: None}}
        elif own:
            yield role, {"storage": {name: own}}


def _kept(old: Object, new: Object) -> Object:
    """Code comes from files or from git, so a new source replaces all of the old one."""
    replaced = {"files": ("git", "revision", "secret"), "git": ("files",)}
    gone = {field for source, fields in replaced.items() if new.get(source) for field in fields}
    return {field: value for field, value in old.items() if field not in gone}


def _scheduling(old: Object, new: Object) -> Object:
    """Volcano takes the pods' priority class for the gang, and overrules their scheduler."""
    if "volcano" in old and new.keys() & {"priorityClass", "schedulerName"}:
        return {"volcano": old["volcano"]} | new
    return new
