"""Creating and deleting objects in ways that are safe to repeat."""

import hashlib
import json
import re
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from tfgen.cluster.client import Cluster, Refused
from tfgen.workloads.kinds import is_claim
from tfgen.workloads.naming import runtime_of
from tfgen.workloads.objects import LaunchError, Object, add_metadata, annotation, dig, title

SPEC_HASH = "tfgen.dev/submitted-spec"
# Trainer's webhook and the quota's admission learn of a new runtime or quota a moment later.
_NOT_CACHED_YET = "[Rr]untime.* not found|status unknown for quota"
CACHE_SECONDS = 10


def stamp_spec(job: Object, objects: Sequence[Object]) -> None:
    """Records the spec as it was sent, since defaults, webhooks and queues all change it."""
    specs = [job.get("spec"), dig(runtime_of(job, objects), "spec")]
    digest = hashlib.sha256(json.dumps(specs, sort_keys=True).encode()).hexdigest()[:16]
    add_metadata(job, "annotations", {SPEC_HASH: digest})


def existing(cluster: Cluster, job: Object) -> Object | None:
    """The job that an earlier attempt created. Another job under its name is an error."""
    live = cluster.find(cluster.path(job))
    if live is None:
        return None
    if live["metadata"].get("deletionTimestamp"):
        raise LaunchError(
            f"{title(job)} is still being deleted\n  fix: Wait for that with "
            f"`tfgen wait {title(job)} --for delete`, or use another run id."
        )
    recorded = annotation(live, SPEC_HASH)
    difference = _difference(job.get("spec"), live.get("spec"), "spec")
    if recorded == annotation(job, SPEC_HASH) or not (recorded or difference):
        return live
    raise LaunchError(
        f"{title(job)} already exists with a different spec"
        + (f": {difference}" if difference else "")
        + "\n  fix: Use another run id or name, or replace it with `tfgen submit --replace`."
    )


def _difference(wanted: Any, live: Any, path: str) -> str | None:
    """The first wanted value that the live object lacks; the server may have added others."""
    if isinstance(wanted, dict) and isinstance(live, dict):
        # A queue owns `suspend`.
        parts = [(wanted[k], live.get(k), f"{path}.{k}") for k in wanted if k != "suspend"]
    elif isinstance(wanted, list) and isinstance(live, list) and len(wanted) == len(live):
        parts = [(item, live[i], f"{path}[{i}]") for i, item in enumerate(wanted)]
    elif _is_equivalent(wanted, live, path):
        return None
    elif path.endswith(".configMap.name") and "-code-" in str(wanted):
        return "its code has changed"
    else:
        return f"{path} is {json.dumps(live)[:120]} there and {json.dumps(wanted)[:120]} here"
    return next(filter(None, (_difference(*part) for part in parts)), None)


def _is_equivalent(wanted: Any, live: Any, path: str) -> bool:
    """The server drops empty values, and respells quantities: 0.5 becomes 500m."""
    from kubernetes import utils

    parse_quantity: Any = utils.parse_quantity
    if ".resources." in path:
        with suppress(ValueError):
            return bool(parse_quantity(str(wanted)) == parse_quantity(str(live)))
    return wanted in (live, None) or (live is None and not wanted)


def create(cluster: Cluster, manifest: Object) -> Object | None:
    """None if it is there already: another launcher made it, or a reply to this one was lost."""
    path, end = cluster.collection(manifest), time.monotonic() + CACHE_SECONDS
    while True:
        try:
            live = cluster.call("POST", path, manifest, fieldValidation="Strict")
            break
        except Refused as refusal:
            if refusal.status == 409 and "already exists" in str(refusal):
                return None
            if not re.search(_NOT_CACHED_YET, str(refusal)) or time.monotonic() >= end:
                raise LaunchError(f"cannot create {title(manifest)}: {refusal}") from None
            time.sleep(0.5)
    cluster.report(f"{title(manifest)}: created")
    return live


def create_or_reattach(cluster: Cluster, job: Object) -> Object:
    while not (live := existing(cluster, job)):
        if created := create(cluster, job):
            return created
    cluster.report(f"{title(job)}: exists already; reattached")
    return live


def apply(cluster: Cluster, manifest: Object, **query: str) -> None:
    query |= {"fieldManager": "tfgen", "force": "true", "fieldValidation": "Strict"}
    try:
        cluster.call("PATCH", cluster.path(manifest), manifest, **query)
    except Refused as refusal:
        raise Refused(refusal.status, f"cannot apply {title(manifest)}: {refusal}") from None


def provide(cluster: Cluster, companion: Object) -> None:
    """A claim that exists is left as it is. Anything else is brought up to date."""
    if not is_claim(companion):
        apply(cluster, companion)
        cluster.report(f"{title(companion)}: applied")
        return
    live = cluster.find(cluster.path(companion))
    is_ours = dig(live, "metadata", "labels", "tfgen.dev/storage")
    if is_ours and dig(live, "status", "phase") == "Released":
        # Kubernetes never binds a volume again once its claim has been deleted.
        freed = {"spec": {"claimRef": {"uid": None, "resourceVersion": None}}}
        cluster.call("PATCH", cluster.path(companion), freed)
        cluster.report(f"{title(companion)}: freed for its new claim")
    elif live or not create(cluster, companion):
        cluster.report(f"{title(companion)}: exists already; left as it is")


def delete(cluster: Cluster, live: Object, pods_first: bool = False) -> None:
    """With its pods, and never a newer object of the same name."""
    policy = "Foreground" if pods_first else "Background"
    options = {"propagationPolicy": policy, "preconditions": {"uid": live["metadata"]["uid"]}}
    try:
        cluster.call("DELETE", cluster.path(live), options)
    except Refused as refusal:
        if refusal.status not in (404, 409):
            raise
