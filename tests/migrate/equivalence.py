"""When two TFJobs are equivalent, stated apart from the importer's own comparison.

They must give the same run policy, restart policies, Pods and Services. Only these differences are
overlooked: a default written out, an empty field, a quantity as text or as a number, and the order
of volumes, mounts, tolerations and variables (each `$(NAME)` must still see the same variables).
"""

import json
import re

from tests.support.operator import derived_pods, derived_services

EMPTY_SAYS_NOTHING = {"annotations", "labels", "resources"}


def behaviour(job):
    spec, metadata = dict(job["spec"]), job["metadata"]
    roles = spec.pop("tfReplicaSpecs")
    policy = {"cleanPodPolicy": "None"} | spec.pop("runPolicy", {})
    derived = derived_pods(job) + derived_services(job)
    return tidy(
        {
            "metadata": metadata,
            "policy": policy,
            "rest": spec,
            "restarts": {name: role.get("restartPolicy", "Never") for name, role in roles.items()},
            "derived": {f"{each['kind']}/{each['metadata']['name']}": each for each in derived},
        }
    )


def tidy(value, field=None):
    if field == "env":
        return {each["name"]: variable(each, value[:index]) for index, each in enumerate(value)}
    if field in ("limits", "requests"):
        return {name: str(amount) for name, amount in value.items()}
    if isinstance(value, list):
        items = [tidy(item) for item in value]
        is_unordered = field in ("volumes", "volumeMounts", "tolerations")
        return sorted(items, key=lambda x: json.dumps(x, sort_keys=True)) if is_unordered else items
    if isinstance(value, dict):
        return {
            key: tidy(item, key)
            for key, item in value.items()
            if item != []
            and (key, item) != ("readOnly", False)
            and not (item == {} and key in EMPTY_SAYS_NOTHING)
        }
    return value


def variable(entry, earlier):
    if entry["name"] == "TF_CONFIG":
        return json.loads(entry["value"])
    names = re.findall(r"\$\((\w+)\)", entry.get("value", ""))
    return entry, [name for name in names if name in [each["name"] for each in earlier]]
