"""TPU slices, quotas and bucket volumes, under the real scheduler and controllers."""

import tfgen
from tests.support.cluster import eventually
from tests.support.jobs import generated, job_text, of_kind

SLICE = {
    "cloud.google.com/gke-tpu-accelerator": "tpu-v5-lite-podslice",
    "cloud.google.com/gke-tpu-topology": "2x4",
}
GATE = "podTemplate: {spec: {schedulingGates: [{name: example.com/wait}]}}"


def test_two_waiting_jobs_do_not_split_a_tpu_slice(live):
    for host in "ab":
        pool = {"cloud.google.com/gke-nodepool": live.name}
        live.add_node(host, SLICE | pool, {"google.com/tpu": "4"})
    spec = "command: [sleep, '600']\ntpu: {type: v5e, topology: 2x4, hosts: 2}\n" + GATE
    for name in ("first", "second"):
        live.create(*generated(spec, settings=[f"metadata.name={name}", "image=alpine:3"]).objects)
    pods = eventually(lambda: len(found := live.all("Pod")) == 4 and found, "the pods")
    # One pod of each job comes first, which is the order that splits the slice.
    for pod in sorted(pods, key=lambda pod: pod["metadata"]["name"][-1]):
        live.patch(pod, {"spec": {"schedulingGates": None}})
        eventually(
            lambda pod=pod: "SchedulingGated" not in str(live.get(pod)["status"]), "a verdict"
        )
    running = sorted(pod["metadata"]["name"] for pod in live.running_pods(2))
    assert running == ["first-worker-0", "first-worker-1"]


def test_a_namespace_with_a_quota_runs_a_step_that_names_no_resources(live):
    hard = {"requests.cpu": "4", "requests.memory": "8Gi", "limits.memory": "8Gi"}
    quota = {"apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"name": "team"}}
    live.create(quota | {"spec": {"hard": hard}})
    eventually(lambda: live.get(quota)["status"].get("hard"), "the quota")
    spec = (
        "resources: {cpu: 100m, memory: 64Mi}\nprepare: [{name: a, image: alpine, command: [ls]}]"
    )
    [step] = of_kind(generated(spec), "Job")
    assert live.ending(live.create(step), seconds=90) == "Succeeded"


def test_a_bucket_volume_binds_again_after_its_claim_was_deleted(live, tmp_path):
    file = tmp_path / "job.yaml"
    storage = 'storage: {data: {mode: bucket, url: "s3://data", mountPath: /data}}\n'
    file.write_text(job_text(storage + "run: {suspend: true}"))
    settings = [f"metadata.namespace={live.name}"]
    [claim] = of_kind(tfgen.generate(file, settings=settings), "PersistentVolumeClaim")
    volume = f"/api/v1/persistentvolumes/{claim['spec']['volumeName']}"
    for _ in range(2):
        tfgen.submit(file, settings=settings)
        eventually(lambda: live.get(claim)["status"]["phase"] == "Bound", "the claim to bind")
        live.delete(claim)
        eventually(lambda: live.cluster.get(volume)["status"]["phase"] == "Released", "the release")
    live.cluster.request("DELETE", volume)
