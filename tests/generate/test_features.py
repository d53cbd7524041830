import json

import pytest

from tests.support.jobs import generated, of_kind, pod, replicas, tfjob, trainer, variables
from tfgen import tpu

TYPED = ["1e-3", "0.1", "1.10", "y", "no", "09", "010", "2024-01-02", "0x1F", "1_000", ".inf"]


def test_the_defaults_end_well():
    job = tfjob()
    assert replicas(job) == {"Worker": 1}
    assert job["spec"]["runPolicy"] == {"cleanPodPolicy": "Running"}
    worker = job["spec"]["tfReplicaSpecs"]["Worker"]
    assert worker["restartPolicy"] == "Never"
    assert worker["template"]["metadata"]["annotations"]["sidecar.istio.io/inject"] == "false"
    assert trainer(job)["terminationMessagePolicy"] == "FallbackToLogsOnError"


def test_text_comes_back_from_the_api_server_as_typed(cluster):
    entries = ", ".join(f"k{n:02}: {text}" for n, text in enumerate([*TYPED, "'a: b # c'"]))
    manifests = generated(f"args: {{{entries}}}\nenv: {{{entries}}}\ncommand: [{', '.join(TYPED)}]")
    job = json.loads(cluster.admit_text(manifests.to_yaml()).stdout)
    assert [each.partition("=")[2] for each in trainer(job)["args"]] == [*TYPED, "a: b # c"]
    assert list(variables(job).values()) == [*TYPED, "a: b # c"]
    assert trainer(job)["command"] == TYPED


def test_a_role_overrides_the_job():
    job = tfjob("""
        args: {a: 1, b: 2}
        env: {KEPT: x, GONE: x}
        resources: {cpu: 4, memory: 8Gi}
        roles:
          CHIEF: {image: other:2, args: {b: 3}, env: {GONE: null}}
          Worker: 3
          ps: {replicas: 2, resources: {requests: {cpu: 0.5}}, args: [serve]}
          evaluator: 0
    """)
    assert replicas(job) == {"Chief": 1, "PS": 2, "Worker": 3}
    assert trainer(job, "Chief")["image"] == "other:2"
    assert trainer(job, "Chief")["args"] == ["--a=1", "--b=3"]
    assert variables(job, "Chief") == {"KEPT": "x"}
    assert trainer(job, "PS")["args"] == ["serve"]
    assert trainer(job, "PS")["resources"] == {
        "limits": {"memory": "8Gi"},
        "requests": {"cpu": "0.5", "memory": "8Gi"},
    }
    assert trainer(job)["args"] == ["--a=1", "--b=2"]


def test_a_roles_flags_add_to_the_jobs_list():
    job = tfjob("args: [fit, --lr, '1', -v]\nroles: {worker: {args: {lr: 2, seed: 7}}}")
    assert trainer(job)["args"] == ["fit", "--lr=2", "-v", "--seed=7"]


def test_a_variable_follows_those_it_refers_to():
    assert list(variables(tfjob("env: {A: $(B)/x, B: $(C), C: c, D: d}"))) == ["C", "D", "B", "A"]
    diamond = "A: $(B)$(D), B: $(C), C: $(C), D: $(C), E: $(F), F: $(G), G: $(F), H: $(Z)"
    assert "".join(variables(tfjob(f"env: {{{diamond}}}"))) == "CHBDAEFG"
    chain = ", ".join(f"V{n:03}: $(V{n + 1:03})" for n in range(1000))
    assert list(variables(tfjob(f"env: {{{chain}}}"))) == [f"V{n:03}" for n in range(999, -1, -1)]


def test_gpus_go_to_trainers_unless_a_role_asks():
    job = tfjob("gpu: 2\nroles: {chief: {gpu: 0}, worker: 2, ps: 1, evaluator: {gpu: 1}}")
    counts = {
        role: trainer(job, role).get("resources", {}).get("limits", {}).get("nvidia.com/gpu")
        for role in replicas(job)
    }
    assert counts == {"Chief": None, "Worker": 2, "PS": None, "Evaluator": 1}
    assert pod(job)["volumes"] == [{"name": "tfgen-shm", "emptyDir": {"medium": "Memory"}}]
    assert pod(job, "PS").keys() == pod(job, "Chief").keys() == {"containers"}


@pytest.mark.parametrize(
    ("resource", "taint"),
    [("amd.com/gpu", "amd.com/gpu"), ("nvidia.com/mig-1g.5gb", "nvidia.com/gpu")],
)
def test_other_gpu_resources(resource, taint):
    job = tfjob(f"gpu: {{resource: {resource}, shm: false}}")
    assert trainer(job)["resources"] == {"limits": {resource: 1}}
    assert [each["key"] for each in pod(job)["tolerations"]] == [taint]
    assert "volumes" not in pod(job)


@pytest.mark.parametrize(
    ("platform", "model", "label"),
    [
        ("gke", "nvidia-l4", "cloud.google.com/gke-accelerator"),
        ("aks", "Standard_NC6s_v3", "node.kubernetes.io/instance-type"),
        ("generic", "Tesla-T4", "nvidia.com/gpu.product"),
    ],
)
def test_the_gpu_type_is_the_platforms_label(platform, model, label):
    job = tfjob(f"platform: {platform}\ngpu: {{type: {model}}}")
    assert pod(job)["nodeSelector"] == {label: model}


def test_eks_accepts_either_provisioners_labels_but_needs_both_features():
    job = tfjob("platform: eks\ngpu: {type: t4}\nscheduling: {spot: true}")
    required = pod(job)["affinity"]["nodeAffinity"][
        "requiredDuringSchedulingIgnoredDuringExecution"
    ]
    wanted = [
        sorted(each["values"][0].lower() for each in term["matchExpressions"])
        for term in required["nodeSelectorTerms"]
    ]
    assert wanted == [["spot", "t4"]] * 4


SLICES = [
    (name, topology, layout)
    for name, entry in tpu.GENERATIONS.items()
    for topology in [*entry["topologies"], *(["4x4x8"] if entry["cubes"] else [])]
    for layout in tpu.layouts(entry["accelerator"], topology)
]


@pytest.mark.parametrize(("name", "topology", "layout"), SLICES)
def test_a_slice_has_one_worker_on_each_host(name, topology, layout):
    job = tfjob(f"tpu: {{type: {name}, topology: {topology}, hosts: {layout.hosts}}}")
    assert replicas(job) == {"Worker": layout.hosts}
    assert trainer(job)["resources"]["limits"] == {"google.com/tpu": layout.chips_per_host}
    assert len(variables(job)["TPU_WORKER_HOSTNAMES"].split(",")) == layout.hosts


def test_a_slice_gets_the_environment_that_gke_leaves_out():
    job = tfjob("tpu: {type: v5e, topology: 2x4}\nroles: {worker: 2}")
    env = variables(job)
    assert env["TPU_WORKER_HOSTNAMES"] == "$(TFGEN_JOB_NAME)-worker-0,$(TFGEN_JOB_NAME)-worker-1"
    assert list(env).index("TFGEN_JOB_NAME") < list(env).index("TPU_WORKER_HOSTNAMES")
    assert "replica-index" in env["TPU_WORKER_ID"]["fieldRef"]["fieldPath"]
    assert "mnist" not in json.dumps(pod(job)).replace("example.com/mnist", "")


def test_a_named_tpu_is_not_requested():
    assert variables(tfjob("tpu: {name: big}")) == {"TPU_NAME": "big"}
    job = tfjob("tpu: {name: big, zone: us-central2-b}")
    assert {name: json.loads(value) for name, value in variables(job).items()} == {
        "TPU_CONFIG": {"tpu_node_name": "big", "zone": "us-central2-b"}
    }
    assert "resources" not in trainer(job)


@pytest.mark.parametrize(
    ("options", "source", "kinds"),
    [
        (
            "shared, size: 1Gi",
            {"persistentVolumeClaim": {"claimName": "mnist-v"}},
            ["PersistentVolumeClaim"],
        ),
        ("claim, claimName: old", {"persistentVolumeClaim": {"claimName": "old"}}, []),
        ("nfs, server: nas, path: /x", {"nfs": {"server": "nas", "path": "/x"}}, []),
        ("HostPath, path: /x", {"hostPath": {"path": "/x"}}, []),
        ("scratch, size: 1Gi", {"emptyDir": {"sizeLimit": "1Gi"}}, []),
        ("config-map, name: c", {"configMap": {"name": "c"}}, []),
        ("secret, name: s", {"secret": {"secretName": "s"}}, []),
        (
            "bucket, url: 's3://data/x'",
            {"persistentVolumeClaim": {"claimName": "mnist-v"}},
            ["PersistentVolume", "PersistentVolumeClaim"],
        ),
    ],
)
def test_storage_modes(options, source, kinds):
    *companions, job = generated(f"storage: {{v: {{mountPath: /v, mode: {options}}}}}").objects
    assert pod(job)["volumes"] == [{"name": "v", **source}]
    assert trainer(job)["volumeMounts"] == [{"name": "v", "mountPath": "/v"}]
    assert [each["kind"] for each in companions] == kinds


def test_a_volume_goes_to_its_roles_and_a_role_may_change_the_mount():
    job = tfjob("""
        roles: {chief: 1, worker: {storage: {v: {readOnly: true}}}, ps: 1}
        storage: {v: {mode: shared, mountPath: /v, size: 1Gi, subPath: a, roles: [Chief, worker]}}
    """)
    mount = {"name": "v", "mountPath": "/v", "subPath": "a"}
    assert trainer(job, "Chief")["volumeMounts"] == [mount]
    assert trainer(job)["volumeMounts"] == [mount | {"readOnly": True}]
    assert "volumes" not in pod(job, "PS")


@pytest.mark.parametrize(
    ("field", "value", "annotation"),
    [
        ("gcpServiceAccount", "a@p.iam.gserviceaccount.com", "iam.gke.io/gcp-service-account"),
        ("awsRole", "arn:aws:iam::111122223333:role/a", "eks.amazonaws.com/role-arn"),
        ("azureClientId", "0123", "azure.workload.identity/client-id"),
    ],
)
def test_cloud_identities_reach_every_training_pod(field, value, annotation):
    spec = f"roles: {{worker: 1, ps: 1}}\nserviceAccount: {{name: trainer, {field}: '{value}'}}"
    account, job = generated(spec).objects
    assert account["metadata"] == {"name": "trainer", "annotations": {annotation: value}}
    for role in job["spec"]["tfReplicaSpecs"].values():
        assert role["template"]["spec"]["serviceAccountName"] == "trainer"
        labels = role["template"]["metadata"].get("labels", {})
        assert ("azure.workload.identity/use" in labels) == (field == "azureClientId")


def test_an_existing_account_or_a_key_creates_nothing():
    [job] = generated("serviceAccount: existing").objects
    assert pod(job)["serviceAccountName"] == "existing"
    [job] = generated("serviceAccount: {gcpKeySecret: gcp}").objects
    assert variables(job)["GOOGLE_APPLICATION_CREDENTIALS"] == "/secret/gcp-credentials/gcp.json"
    assert pod(job)["volumes"][0]["secret"] == {"secretName": "gcp"}


def test_queues_and_gangs():
    assert tfjob("scheduling: {kueue: a}")["metadata"]["labels"] == {
        "kueue.x-k8s.io/queue-name": "a"
    }
    job = tfjob("roles: {worker: 3, ps: 1}\nscheduling: {volcano: a, gang: yes}")
    assert job["spec"]["runPolicy"]["schedulingPolicy"] == {"queue": "a", "minAvailable": 4}
    assert pod(job, "PS")["schedulerName"] == "volcano"


def test_the_run_policy():
    job = tfjob(
        "run: {timeout: 1h30m, retries: 3, ttl: 7d, cleanPods: all, successPolicy: AllWorkers}"
    )
    assert job["spec"]["runPolicy"] == {
        "activeDeadlineSeconds": 5400,
        "backoffLimit": 4,
        "cleanPodPolicy": "All",
        "ttlSecondsAfterFinished": 604800,
    }
    assert job["spec"]["successPolicy"] == "AllWorkers"
    assert job["spec"]["tfReplicaSpecs"]["Worker"]["restartPolicy"] == "OnFailure"
    assert pod(job)["activeDeadlineSeconds"] == 5400


def test_a_hashed_name_follows_the_spec_and_claims_keep_theirs():
    spec = "run: {naming: hash}\nstorage: {v: {mode: shared, mountPath: /v, size: 1Gi}}"

    def names(*settings):
        return [each["metadata"]["name"] for each in generated(spec, settings=settings).objects]

    claim, job = names()
    assert (claim, job[:6], len(job)) == ("mnist-v", "mnist-", 14)
    assert names("run.suspend=true") == [claim, job]
    assert names("image=other:1")[0] == claim
    assert names("image=other:1")[1] != job


def test_a_pod_template_merges_by_kubernetes_keys_and_keeps_text():
    job = tfjob("""
        gpu: 1
        env: {A: a}
        security: restricted
        podTemplate:
          metadata: {labels: {version: 1.10}, annotations: {sidecar.istio.io/inject: null}}
          spec:
            securityContext: {runAsUser: 42}
            tolerations: [{key: dedicated, operator: Exists}]
            containers:
              - {name: tensorflow, env: [{name: B, value: 010}], tty: true}
              - {name: proxy, image: proxy:1}
    """)
    metadata = job["spec"]["tfReplicaSpecs"]["Worker"]["template"]["metadata"]
    assert metadata["labels"] == {"version": "1.10"}
    assert "sidecar.istio.io/inject" not in metadata["annotations"]
    assert variables(job) == {"A": "a", "B": "010"}
    assert trainer(job)["tty"] is True
    assert [each["key"] for each in pod(job)["tolerations"]] == ["nvidia.com/gpu", "dedicated"]
    assert pod(job)["securityContext"]["runAsUser"] == 42
    assert pod(job)["containers"][1]["securityContext"]["allowPrivilegeEscalation"] is False


def test_only_declared_parameters_are_replaced():
    spec = """
        parameters: {workers: 2, rate: 1.10, note: "${rate}"}
        roles: {worker: "${workers}"}
        command: [sh, -c, "cd ${HOME} && run ${rate} ${note}"]
    """
    assert trainer(tfjob(spec))["command"][2] == "cd ${HOME} && run 1.10 ${rate}"
    assert replicas(tfjob(spec)) == {"Worker": 2}
    assert replicas(tfjob(spec, settings=["parameters.workers=5"])) == {"Worker": 5}


def test_preparation_steps_have_the_jobs_storage_and_identity_but_no_gpu():
    manifests = generated("""
        gpu: 1
        serviceAccount: trainer
        storage: {data: {mode: shared, mountPath: /data, size: 1Gi, readOnly: true}}
        prepare: [{name: get, image: curl:8, args: {to: /data}}, {name: convert, command: [c]}]
    """)
    steps = of_kind(manifests, "Job")
    assert [each["metadata"]["name"] for each in steps] == ["mnist-get", "mnist-convert"]
    first, second = (each["spec"]["template"]["spec"] for each in steps)
    assert (first["containers"][0]["image"], first["containers"][0]["args"]) == (
        "curl:8",
        ["--to=/data"],
    )
    assert second["containers"][0]["image"] == "example.com/mnist:1"
    assert second["serviceAccountName"] == "trainer"
    assert {"name": "data", "mountPath": "/data"} in second["containers"][0]["volumeMounts"]
    assert "resources" not in second["containers"][0]
