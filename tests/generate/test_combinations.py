"""One feature does not undo another."""

import pytest

from tests.support.jobs import generated, job_text, of_kind, pod, tfjob, trainer, variables

REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
DISK = "storage: {data: {mode: single-node, mountPath: /data, size: 1Gi}}\n"


def demands(job, role="Worker"):
    terms = pod(job, role)["affinity"]["nodeAffinity"][REQUIRED]["nodeSelectorTerms"]
    return [sorted(each["values"][0].lower() for each in t["matchExpressions"]) for t in terms]


def in_zone(zone):
    term = f"{{matchExpressions: [{{key: zone, operator: In, values: [{zone}]}}]}}"
    affinity = f"{{nodeAffinity: {{{REQUIRED}: {{nodeSelectorTerms: [{term}]}}}}}}"
    return f"podTemplate: {{spec: {{affinity: {affinity}}}}}"


@pytest.mark.parametrize("other", ["nvidia.com/mlnxnics", "nvidia.com/gpumem"])
def test_a_vendors_other_device_is_not_its_gpu(other):
    job = tfjob(f"gpu: 8\nresources: {{limits: {{{other}: 2}}}}")
    assert trainer(job)["resources"]["limits"] == {"nvidia.com/gpu": 8, other: "2"}


def test_a_node_affinity_adds_to_the_gpu_type_and_spot_and_replaces_its_own_label():
    spec = "platform: eks\ngpu: {type: t4}\nscheduling: {spot: true}\n" + in_zone("a")
    assert demands(tfjob(spec)) == [["a", "spot", "t4"]] * 4
    assert demands(tfjob(spec, overlays=[in_zone("b")])) == [["b", "spot", "t4"]] * 4


@pytest.mark.parametrize("gpu", ["1", "{resource: example.com/npu}"])
def test_a_network_card_does_not_make_parameter_servers_lead(gpu):
    cards = "resources: {limits: {vpc.amazonaws.com/efa: 1}}\n"
    job = tfjob(f"{DISK}{cards}gpu: {gpu}\nroles: {{worker: 1, ps: 3}}")
    parts = {
        role: spec["template"]["metadata"]["labels"]["tfgen.dev/single-node"]
        for role, spec in job["spec"]["tfReplicaSpecs"].items()
    }
    assert parts == {"PS": "follower", "Worker": "leader"}


def test_in_a_gang_the_gpu_type_binds_every_role_on_the_disk():
    spec = "platform: eks\ngpu: {type: t4}\nscheduling: {gang: true}\nroles: {worker: 1, ps: 1}"
    job = tfjob(DISK + spec)
    assert demands(job, "PS") == demands(job) == [["t4"], ["t4"]]


@pytest.mark.parametrize(
    ("old", "change", "new"),
    [
        ("[--verbose, data.csv]", "{verbose: false}", ["--verbose=false", "data.csv"]),
        ("[--verbose, 'True', a]", "{verbose: false}", ["--verbose=false", "a"]),
        ("[--model, small, a]", "{model: big}", ["--model=big", "a"]),
        ("[--rate, '-1e-3', a]", "{rate: null}", ["a"]),
        ("[--verbose, -e]", "{verbose: null}", ["-e"]),
    ],
)
def test_a_flag_takes_only_its_own_value_along(old, change, new):
    assert trainer(tfjob(f"args: {old}\nroles: {{worker: {{args: {change}}}}}"))["args"] == new


def test_variables_follow_a_pod_template():
    container = """{name: tensorflow, terminationMessagePath: /tmp/end, workingDir: 1.10,
      env: [{name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]}"""
    fragment = f"podTemplate: {{spec: {{containers: [{container}]}}}}"
    job = tfjob(f"env: {{OUT: /out/$(POD)}}\noutputs: [accuracy]\n{fragment}")
    assert list(variables(job)) == ["POD", "TFGEN_OUTPUTS", "OUT"]
    assert variables(job)["TFGEN_OUTPUTS"] == "/tmp/end"
    assert trainer(job)["workingDir"] == "1.10"


def test_flux_spares_the_code_and_all_that_works_beside_a_job_that_it_spares():
    key = "kustomize.toolkit.fluxcd.io/substitute"
    text = job_text(
        "code: {entrypoint: 'a:b'}\nprepare: [{name: get}]\ntensorboard: {logDir: 'gs://logs'}"
    )

    def spared(*settings):
        objects = generated(text=text, settings=settings).objects
        return {each["kind"] for each in objects if key in each["metadata"].get("annotations", {})}

    assert spared() == {"ConfigMap"}
    everything = {"ConfigMap", "Job", "TFJob", "Deployment"}
    assert spared(f"metadata.annotations.{key}=disabled") == everything


def test_roles_may_have_identities_under_different_names():
    chief = "{serviceAccount: {name: b, azureClientId: b}}"
    spec = f"serviceAccount: {{azureClientId: a}}\nroles: {{worker: 1, chief: {chief}}}"
    assert len(of_kind(generated(spec), "ServiceAccount")) == 2
