import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.migrate.equivalence import behaviour
from tests.migrate.jobs import list_job, map_job, role
from tests.support.programs import REPOSITORY, tfgen
from tfgen.api.generate import generate
from tfgen.api.import_job import import_job
from tfgen.documents import Source, parse, to_yaml
from tfgen.findings import InputError

V1 = "kubeflow.org/v1"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("import")


def saved(folder, *objects):
    (folder / "input.yaml").write_text(to_yaml(objects), encoding="utf-8")
    return folder / "input.yaml"


def round_trip(folder, *objects):
    """The documents that `import` writes, and the objects that they generate."""
    text = import_job(saved(folder, *objects)).text
    (folder / "job.yaml").write_text(text, encoding="utf-8")
    return [each.data for each in parse(Source("", text))], generate(folder / "job.yaml").objects


def job_file(spec):
    head = {"apiVersion": "tfgen.dev/v1", "kind": "TFJobGenerator", "metadata": {"name": "job"}}
    return head | {"spec": {"image": "example.com/train:1"} | yaml.safe_load(spec)}


@pytest.mark.golden
def test_the_command(golden):
    result = tfgen("import", REPOSITORY / "examples/migrate/v1alpha1.yaml", check=True)
    golden.check(REPOSITORY / "tests/migrate/imported.yaml", result.stdout)


@pytest.mark.parametrize(
    "spec",
    [
        "{}",
        "{command: [python, train.py], args: {epochs: '10', rate: '1e-3'}, workingDir: /app}",
        "{args: [--rate=1, --epochs=2], imagePullSecrets: [registry], imagePullPolicy: Always}",
        "{env: {A: 'no', B: {secret: s, key: k}},"
        " roles: {worker: 2, ps: {replicas: 1, env: {C: c}}}}",
        "{resources: {cpu: '4', memory: 8Gi}, gpu: 2, roles: {chief: 1, worker: 2, ps: 1}}",
        "{roles: {chief: 1, worker: {replicas: 2, gpu: {count: 1, resource: amd.com/gpu}}}}",
        "{roles: {chief: 1, worker: 2, ps: {replicas: 1, image: ps, restartPolicy: ExitCode}}}",
        "{tpu: {type: v5e, topology: 4x4}, roles: {worker: 4}}",
        "{run: {timeout: 6h, retries: 3, cleanPods: All, ttl: 90, successPolicy: AllWorkers}}",
        "{storage: {data: {mode: shared, mountPath: /data, size: 1Gi, storageClass: efs}}}",
        "{storage: {data: {mode: single-node, mountPath: /data, size: 1Gi}}, roles: {worker: 2}}",
        "{storage: {tmp: {mode: per-replica, mountPath: /tmp, size: 1Gi}}}",
        "{storage: {data: {mode: bucket, mountPath: /data, url: 'gs://photos'}}}",
        "{storage: {c: {mode: config-map, mountPath: /c, name: c, roles: [ps]}},"
        " roles: {worker: 1, ps: 1}}",
        "{serviceAccount: {name: trainer, awsRole: 'arn:aws:iam::111122223333:role/trainer'}}",
        "{scheduling: {nodeSelector: {pool: big}, kueue: team}, security: restricted}",
        "{scheduling: {volcano: team, gang: true}, roles: {worker: 2}}",
        "{scheduling: {gang: {minAvailable: 1, minResources: {cpu: 500m}, priorityClass: low}}}",
        "{run: {retries: 0}, roles: {worker: {replicas: 1, restartPolicy: OnFailure}}}",
        "{platform: gke, scheduling: {spot: true}, outputs: [accuracy]}",
    ],
)
def test_features_are_recognised(folder, spec):
    objects = generate(saved(folder, job_file(spec))).objects
    assert round_trip(folder, *objects) == ([job_file(spec)], objects)


def claim(mode, **spec):
    spec |= {"accessModes": [mode], "resources": {"requests": {"storage": "1Gi"}}}
    metadata = {"name": "data"}
    return {"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": metadata, "spec": spec}


MOUNTING = role(
    {"volumeMounts": [{"name": "data", "mountPath": "/data"}]},
    {"volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]},
)


@pytest.mark.parametrize("kept", [claim("ReadWriteOnce"), claim("ReadWriteMany", volumeName="pv")])
def test_a_claim_that_no_storage_mode_makes_follows_the_job_file(folder, kept):
    (imported, rest), objects = round_trip(folder, kept, map_job(V1, {"Worker": MOUNTING}))
    assert imported["spec"]["storage"]["data"]["mode"] == "claim"
    assert rest == kept
    assert kept in objects


def test_two_jobs_that_share_a_claim_make_it_once(folder):
    first = map_job(V1, {"Worker": MOUNTING})
    second = first | {"metadata": {"name": "other"}}
    documents, objects = round_trip(folder, claim("ReadWriteMany"), first, second)
    assert [each["spec"]["storage"]["data"]["mode"] for each in documents] == ["shared", "claim"]
    assert [each["kind"] for each in objects] == ["PersistentVolumeClaim", "TFJob", "TFJob"]


def test_an_exported_job_loses_only_what_the_cluster_added(folder):
    job = map_job(V1, {"Worker": role(), "PS": role(replicas=0)}, runPolicy={"suspend": False})
    job["metadata"] = {"generateName": "job-", "uid": "1", "resourceVersion": "2"}
    imported = import_job(saved(folder, job | {"status": {"conditions": []}}))
    assert yaml.safe_load(imported.text)["metadata"] == {"name": "job"}
    assert [each.message for each in imported.findings] == [
        "dropped `generateName`: the job is named `job`",
        "dropped the role `PS`, which has no replicas",
    ]


@pytest.mark.parametrize(
    ("manifest", "words"),
    [
        (claim("ReadWriteOnce"), "holds no TFJob"),
        (list_job(role(), {"tfReplicaType": "PS"}), "`PS` has no `template`"),
        (map_job(V1, {"Worker": role({"comand": ["a"]})}), "comand"),
    ],
)
def test_what_cannot_be_imported_is_named(folder, manifest, words):
    with pytest.raises(InputError, match=words):
        import_job(saved(folder, manifest))


def optional(**fields):
    return st.fixed_dictionaries({}, optional={k: st.sampled_from(v) for k, v in fields.items()})


def variables(*pairs):
    return [{"name": name, "value": value} for name, value in pairs]


POD_NAME = {"name": "POD", "valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}}
CONTAINERS = optional(
    image=["example.com/other:1"],
    command=[["sh", "-c", "echo ${HOME}\n  a: b\n"], ["no", "", "010", "é\u2028"]],
    args=[["--a=1.10", "--b=x y"], ["--b=1", "--a=2"], ["--a=1", "--a=2"]],
    env=[
        variables(("B", "1"), ("A", "$(B)")),
        variables(("A", "$(B)"), ("B", "1")),
        [POD_NAME, *variables(("A", "$(POD)"), ("EMPTY", "")), {"name": "BARE"}],
    ],
    resources=[
        {"limits": {"nvidia.com/gpu": 1}},
        {"requests": {"cpu": 1, "memory": "1Gi"}},
        {"requests": {"memory": "1Gi"}, "limits": {"memory": "1Gi"}},
    ],
    volumeMounts=[
        [{"name": "data", "mountPath": "/data", "readOnly": True}],
        [{"name": "data", "mountPath": "/a", "subPath": "a"}, {"name": "data", "mountPath": "/b"}],
        [{"name": "data", "mountPath": "/data", "mountPropagation": "HostToContainer"}],
    ],
    ports=[[{"name": "tfjob-port", "containerPort": 3333}]],
    terminationMessagePolicy=["File", "FallbackToLogsOnError"],
)
PODS = optional(
    nodeSelector=[{"pool": "a"}, {"pool": "b", "disk": "ssd"}],
    tolerations=[[{"operator": "Exists"}]],
    serviceAccountName=["trainer"],
    activeDeadlineSeconds=[60],
    initContainers=[[{"name": "z", "image": "z"}, {"name": "a", "image": "a"}]],
)
SOURCES = [{"emptyDir": {}}, {"secret": {"secretName": "s", "defaultMode": 256}}]
POLICIES = optional(cleanPodPolicy=["Running"], backoffLimit=[2], activeDeadlineSeconds=[90])


@st.composite
def roles(draw):
    volumes = [{"name": "data"} | draw(st.sampled_from(SOURCES))]
    made = role(draw(CONTAINERS), draw(PODS) | {"volumes": volumes})
    made["template"]["spec"]["containers"] += draw(st.sampled_from([[], [SIDECAR]]))
    return made | draw(optional(replicas=[2], restartPolicy=["OnFailure", "ExitCode"]))


SIDECAR = {"name": "proxy", "image": "proxy", "env": variables(("Z", "1"), ("A", "2"))}


@settings(max_examples=30)
@given(roles(), st.none() | roles(), POLICIES)
def test_any_job_comes_back_equivalent(folder, worker, ps, policy):
    job = map_job(V1, {"Worker": worker, "PS": ps or worker}, runPolicy=policy)
    _, (generated,) = round_trip(folder, job)
    assert behaviour(generated) == behaviour(job)


def with_logs(log_dir):
    mount = {"volumeMounts": [{"name": "logs", "mountPath": "/logs"}]}
    volume = {"volumes": [{"name": "logs", "persistentVolumeClaim": {"claimName": "logs"}}]}
    return list_job(role(mount, volume), tensorboard={"logDir": log_dir, "serviceType": "NodePort"})


@pytest.mark.parametrize("log_dir", ["/logs/run", "gs://experiments/run"])
def test_an_old_tensorboard_becomes_the_job_files(folder, log_dir):
    [written], objects = round_trip(folder, with_logs(log_dir))
    assert written["spec"]["tensorboard"] == {"logDir": log_dir}
    assert {each["kind"] for each in objects} == {"TFJob", "Deployment", "Service"}
    notes = [each.message for each in import_job(folder / "input.yaml").findings]
    [note] = [each for each in notes if "tensorboard" in each]
    assert "dropped its `serviceType`" in note


def test_a_tensorboard_that_could_not_read_its_logs_is_dropped_with_the_reason(folder):
    result = import_job(saved(folder, with_logs("/tmp/run")))
    assert "tensorboard" not in result.text
    assert any("on none of the job's volumes" in each.message for each in result.findings)


@pytest.mark.parametrize(
    ("policy", "limit", "retries", "limit_after", "is_reported"),
    [("OnFailure", 3, 2, 3, False), ("OnFailure", 1, 0, 0, True), ("ExitCode", 1, 1, 2, False)],
)
def test_a_limit_on_restarts_keeps_its_meaning(
    folder, policy, limit, retries, limit_after, is_reported
):
    [job] = generate(saved(folder, job_file("{}"))).objects
    job["spec"]["runPolicy"]["backoffLimit"] = limit
    job["spec"]["tfReplicaSpecs"]["Worker"]["restartPolicy"] = policy
    assert bool(import_job(saved(folder, job)).findings) == is_reported
    [written], [again] = round_trip(folder, job)
    assert written["spec"]["run"] == {"retries": retries}
    assert again["spec"]["runPolicy"]["backoffLimit"] == limit_after
