"""Holds rules about admitted objects to what the real controllers do with them."""

from tests.checks import container_examples
from tests.support.cluster.client import collection_path, eventually


def test_a_claim_binds_to_just_the_volumes_that_fit(live):
    def start(objects):
        disk, wanted = objects
        name = f"{live.name}-{len(made)}"
        disk = disk | {"metadata": {"name": name}}
        wanted = wanted | {
            "metadata": {"name": name},
            "spec": wanted["spec"] | {"volumeName": name},
        }
        made.append(live.cluster.create(disk))
        live.create(wanted)
        events = f"/api/v1/namespaces/{live.name}/events?fieldSelector=involvedObject.name={name}"
        return lambda: (
            "Bound"
            if live.get(wanted)["status"]["phase"] == "Bound"
            else any(
                each["reason"] == "VolumeMismatch" for each in live.cluster.get(events)["items"]
            )
            and "Mismatch"
        )

    made, pairs = [], container_examples.EXAMPLES["claim-volume-mismatch"]
    try:
        probes = [start(each) for pair in pairs for each in pair]
        verdicts = [eventually(probe, "the binder's verdict") for probe in probes]
    finally:
        for disk in made:
            live.cluster.request("DELETE", f"{collection_path(disk)}/{disk['metadata']['name']}")
    assert verdicts == ["Mismatch", "Bound"] * len(pairs)


def test_the_operator_makes_a_pod_for_a_role_with_no_replicas(live):
    [(empty, _)] = container_examples.EXAMPLES["empty-role"]
    live.create(empty)
    events = f"/api/v1/namespaces/{live.name}/events?fieldSelector=reason=SuccessfulCreatePod"
    eventually(lambda: "ranker-evaluator-0" in str(live.cluster.get(events)), "its pod")
