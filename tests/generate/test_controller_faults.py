"""Manifests that the real controllers, queues and clouds would take amiss."""

import pytest
import yaml

from tests.support.jobs import generated, job_text, of_kind, pod, tfjob, trainer
from tfgen import generate, validate
from tfgen.conversion import convert
from tfgen.documents import Source, parse

STEP = "prepare: [{name: fetch, command: [echo]%s}]\n"
SAFE_TO_EVICT = "cluster-autoscaler.kubernetes.io/safe-to-evict"
STAY_PUT = {SAFE_TO_EVICT: "false", "karpenter.sh/do-not-disrupt": "true"}


def only(kind, spec, **options):
    [found] = of_kind(generated(spec, **options), kind)
    return found


def converted(spec, api):
    documents, _ = convert(parse(Source("job.yaml", generated(spec).to_yaml())), api)
    return documents[0].data["spec"]


def annotations(job):
    return job["spec"]["tfReplicaSpecs"]["Worker"]["template"]["metadata"]["annotations"]


def test_restarts_in_place_get_a_limit_of_one_more_and_replaced_pods_do_not():
    spec = "run: {retries: 2}\nroles: {worker: 1, ps: {restartPolicy: ExitCode}}\n"
    assert tfjob(spec)["spec"]["runPolicy"]["backoffLimit"] == 3
    assert only("Job", spec + STEP % "")["spec"]["backoffLimit"] == 2
    roles = converted(spec, "jobset")["replicatedJobs"]
    limits = {role["name"]: role["template"]["spec"]["backoffLimit"] for role in roles}
    assert limits == {"worker": 3, "ps": 2}


def test_the_largest_count_of_retries_still_fits_the_field():
    assert tfjob("run: {retries: 2147483647}")["spec"]["runPolicy"]["backoffLimit"] == 2**31 - 1


def test_only_a_jobset_keeps_the_ttl():
    assert converted("run: {ttl: 5s}", "jobset")["ttlSecondsAfterFinished"] == 5
    assert "ttlSecondsAfterFinished" not in str(converted("run: {ttl: 5s}", "trainjob"))


def test_trainers_and_steps_ask_to_stay_and_tensorboard_does_not():
    spec = STEP % "" + 'tensorboard: {logDir: "gs://logs"}'
    step, board = (only(kind, spec)["spec"]["template"] for kind in ("Job", "Deployment"))
    assert STAY_PUT.items() <= annotations(tfjob(spec)).items()
    assert STAY_PUT.items() <= step["metadata"]["annotations"].items()
    assert not STAY_PUT.keys() & board["metadata"]["annotations"].keys()


@pytest.mark.parametrize(("platform", "is_kept"), [("gke", False), ("eks", True)])
def test_autopilot_would_add_no_spot_node_for_a_pod_that_must_stay(platform, is_kept):
    job = tfjob(f"platform: {platform}\nscheduling: {{spot: true}}")
    assert (SAFE_TO_EVICT in annotations(job)) == is_kept


@pytest.mark.parametrize("gang", ["{volcano: team-a}", "{gang: true}"])
def test_a_gang_requests_all_that_it_limits(gang):
    spec = "gpu: 4\nresources: {cpu: 4, limits: {cpu: 8, vpc.amazonaws.com/efa: 1}}\n"
    requests = trainer(tfjob(f"{spec}scheduling: {gang}"))["resources"]["requests"]
    assert requests == {"cpu": "4", "nvidia.com/gpu": 4, "vpc.amazonaws.com/efa": "1"}


def test_a_gang_requests_a_limit_from_the_pod_template_too():
    limit = "{name: tensorflow, resources: {limits: {amd.com/gpu: 2}}}"
    job = tfjob(f"scheduling: {{gang: true}}\npodTemplate: {{spec: {{containers: [{limit}]}}}}")
    assert trainer(job)["resources"]["requests"] == {"amd.com/gpu": "2"}


@pytest.mark.parametrize(
    ("own", "resources"),
    [
        ("", {"requests": {"cpu": "1", "memory": "2Gi"}, "limits": {"memory": "2Gi"}}),
        (
            ", resources: {requests: {memory: 8Gi}}",
            {"requests": {"cpu": "1", "memory": "8Gi"}},
        ),
    ],
)
def test_a_step_has_the_cpu_and_memory_that_it_does_not_name_and_no_gpu(own, resources):
    step = only("Job", "gpu: 1\nresources: {cpu: 1, memory: 2Gi}\n" + STEP % own)
    assert step["spec"]["template"]["spec"]["containers"][0]["resources"] == resources


def test_a_step_waits_in_the_queue_of_its_job():
    step = only("Job", "scheduling: {kueue: team-a}\n" + STEP % "")
    assert step["metadata"]["labels"]["kueue.x-k8s.io/queue-name"] == "team-a"
    template = only("Job", "scheduling: {volcano: team-a}\n" + STEP % "")["spec"]["template"]
    assert template["metadata"]["annotations"]["scheduling.volcano.sh/queue-name"] == "team-a"
    assert template["spec"]["schedulerName"] == "volcano"


def test_an_overlay_on_finished_manifests_puts_their_steps_in_the_queue():
    manifests = generated(STEP % "").to_yaml()
    step = only("Job", "", text=manifests, overlays=["scheduling: {kueue: team-a}"])
    assert step["metadata"]["labels"]["kueue.x-k8s.io/queue-name"] == "team-a"


def test_a_bucket_volume_is_reserved_only_where_the_namespace_is_known():
    spec = 'storage: {data: {mode: bucket, url: "s3://data", mountPath: /data}}'
    volume = only("PersistentVolume", spec, settings=["metadata.namespace=ml"])
    assert volume["spec"]["claimRef"] == {"name": "mnist-data", "namespace": "ml"}
    assert "claimRef" not in only("PersistentVolume", spec)["spec"]


@pytest.mark.parametrize(
    ("resource", "label", "value"),
    [
        ("mig-1g.5gb", "partition-size", "1g.5gb"),
        ("gpu.shared", "sharing-strategy", "time-sharing"),
    ],
)
def test_gke_offers_parts_of_a_gpu_by_a_node_label(resource, label, value):
    job = tfjob(f"platform: gke\ngpu: {{resource: nvidia.com/{resource}}}")
    assert trainer(job)["resources"] == {"limits": {"nvidia.com/gpu": 1}}
    assert pod(job)["nodeSelector"] == {f"cloud.google.com/gke-gpu-{label}": value}


def test_an_instance_type_finds_spot_gpus_in_a_managed_node_group():
    spec = pod(tfjob("platform: eks\ngpu: {type: g4dn.xlarge}\nscheduling: {spot: true}"))
    assert spec["nodeSelector"] == {"node.kubernetes.io/instance-type": "g4dn.xlarge"}
    assert "eks.amazonaws.com/capacityType" in str(spec["affinity"])


QUEUED = "scheduling: {kueue: team-a}\n"
CLAIM = "storage: {data: {mode: %s, size: 1Gi, mountPath: /data}}\n"
# Settings, and the warning that they must give.
PITFALLS = [
    ("run: {retries: 1, ttl: 1h}", None),
    ("roles: {worker: 3}\nrun: {retries: 2}", "backoff-limit-of-one"),
    ("roles: {worker: 3}\nrun: {retries: 3}", None),
    ("roles: {worker: 3, ps: 1}\nrun: {retries: 2}", None),
    ("scheduling: {spot: true}\nrun: {retries: 3}", "eviction-fails-job"),
    ("scheduling: {spot: true}", "spot-without-retries"),
    ("gpu: 4\nscheduling: {volcano: team-a}", None),
    ("tpu: {type: v5e, topology: 4x4}", None),
    ("roles: {worker: 3}\nrun: {dynamicWorkers: true}", "dynamic-workers-unconnected"),
    ("roles: {worker: 2, ps: 2}\nrun: {dynamicWorkers: true}", "dynamic-workers-unconnected"),
    ('storage: {data: {mode: bucket, url: "s3://data", mountPath: /data}}', None),
    (QUEUED + STEP % "", None),
    (QUEUED + "run: {suspend: true}", "kueue-overrides-suspend"),
    (
        QUEUED + "outputs: [a]\nafter: [{name: b, when: a > 1, command: [b]}]",
        "kueue-starts-held-step",
    ),
    (
        QUEUED + CLAIM % "shared" + "run: {managedBy: kueue.x-k8s.io/multikueue}",
        "multikueue-copies-only-job",
    ),
    (
        "platform: gke\ngpu: 1\n" + CLAIM % "single-node" + STEP % "",
        "autopilot-gpu-toleration",
    ),
    ("platform: gke\ngpu: {resource: nvidia.com/mig-1g.5gb}", None),
]


@pytest.mark.parametrize(("spec", "rule"), PITFALLS)
def test_a_job_file_an_overlay_and_the_validator_agree(spec, rule):
    plain, settings = "resources: {cpu: 1}\n", ["metadata.namespace=ml"]
    direct = generated(plain + spec, settings=settings)
    overlaid = generated(text=generated(plain, settings=settings).to_yaml(), overlays=[spec])
    assert overlaid.objects == direct.objects
    for result in (direct, overlaid, validate(direct)):
        assert {finding.rule for finding in result.findings} == {rule} - {None}


@pytest.mark.parametrize("api", ["jobset", "trainjob"])
def test_the_way_out_of_the_eviction_warning_has_no_warning(api):
    spec = "resources: {cpu: 1}\nscheduling: {spot: true}\nrun: {retries: 3}"
    assert generate(yaml.safe_load(job_text(spec)), api=api).findings == []
