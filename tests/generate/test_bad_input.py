import pytest

from tests.support.jobs import HEADER, errors, generated

VOLUME = "storage: {v: {mountPath: /v, %s}}"
OVERRIDDEN = "overridden-setting"

CASES = [
    ("roles: {wroker: 2}", "unknown role `wroker`; did you mean `worker`?"),
    ("roles: {worker: 1, Worker: 2}", "the same role"),
    ("roles: {worker: -1}", "is -1"),
    ("roles: {worker: 1.5}", "`1.5`"),
    ("roles: {worker: 0}", "every role has 0 replicas"),
    ("roles: {worker: }", "is empty"),
    ("roles: {chief: 1, master: 1}", "Master"),
    ("roles: {ps: 2}", "Worker"),
    ("roles: [worker]", "must be a map"),
    ("roles: {worker: '${n}'}", "Declare `n` under `parameters`"),
    ("image: twice", "appears twice"),
    ("workingdir: /a", "did you mean `workingDir`"),
    ("timeout: 1h", "`spec.run.timeout`"),
    ("workers: 4", "`spec.roles.worker`"),
    ("schedule: '0 2 * * *'", "`tfgen pipeline --schedule CRON`"),
    ("colour: red", "`tfgen explain spec` lists the fields"),
    ("gup: 1", "did you mean `gpu`"),
    ("args: {lr: ${lr}}", 'in quotes, as in `"${lr}"`'),
    ("args: [--out, /runs/${lr}]", "`${lr}` needs quotes"),
    ("tfReplicaSpecs: {}", "`spec.roles`"),
    ("command: python a.py", "must be a list"),
    ("command: [echo, {a: b}]", "Put it in quotes"),
    ("args: {a: [1]}", "must be text"),
    ("args: {'1': [1]}", "must be text"),
    ("args: [a, null]", "empty"),
    ("env: {A: }", "`env.A` is empty"),
    ("env: {A: {secret: s}}", "`env.A.key` is required"),
    ("env: {A: {key: k}}", "`secret`, `configMap` and `field`"),
    ("env: {'A=B': c}", "A=B"),
    ("resources: {memory: 2GiB}", "`2GiB`"),
    ("resources: {cpu: 4, limits: {cpu: 2}}", "limit"),
    ("gpu: 0.5", "`0.5`"),
    ("gpu: {type: 'a b'}", "a b"),
    ("run: {timeout: 6 hours}", "`6 hours`"),
    ("run: {timeout: 0}", "0"),
    ("run: {cleanPods: Runing}", "did you mean `Running`"),
    ("platform: gcp", "`gke`"),
    (VOLUME % "mode: shared", "`storage.v.size` is required for mode `shared`"),
    (VOLUME % "mode: scratch, server: a", "no meaning for mode `scratch`"),
    (VOLUME % "mode: bucket, url: 'https://a'", "`gs://BUCKET`"),
    (VOLUME % "mode: scratch, roles: [ps]", "no role of the job mounts"),
    (VOLUME % "mode: scratch, subPath: ../x", "../x"),
    *(
        (VOLUME % f"mode: shared, size: 1Gi, storageClass: {name}", "single-node")
        for name in ("gp2", "gp3", "standard-rwo", "managed-csi")
    ),
    (VOLUME % "mode: host-path, path: /a" + "\nsecurity: restricted", "allows no `host-path`"),
    ("storage: {a: {mode: scratch, mountPath: /v}, b: {mode: scratch, mountPath: /v}}", "/v"),
    ("serviceAccount: {awsRole: trainer}", "an ARN"),
    ("serviceAccount: {awsRole: 'arn:aws:iam::1:role/a', azureClientId: b}", "one cloud identity"),
    ("tpu: {type: v5e, topology: 3x3}", "no topology `3x3`"),
    ("tpu: {type: v5p, topology: 8x4x4}", "no topology"),
    ("tpu: {type: v5e}", "`tpu.topology` is required"),
    ("tpu: {type: v5e, name: a}", "reuses a TPU"),
    ("roles: {worker: 3}\ntpu: {type: v5e, topology: 4x4}", "Set it to 4"),
    ("gpu: 1\ntpu: {type: v5e, topology: 2x2}", "both GPUs and a TPU"),
    ("gpu: {type: MI300X, resource: amd.com/gpu}", "`scheduling.nodeSelector`"),
    (VOLUME % "mode: single-node, size: 1Gi" + "\ntpu: {type: v5e, topology: 4x4}", "4 hosts"),
    (
        "roles: {worker: 1, chief: {serviceAccount: {azureClientId: b}}}\n"
        "serviceAccount: {azureClientId: a}",
        "a `name` of its own",
    ),
    ("roles: {worker: {args: {v: null}}}\nargs: [--v, data.csv]", "`data.csv` is the value of"),
    (
        "run: {successPolicy: AllWorkers}\nroles: {worker: 2, ps: 1}\ncode: {entrypoint: 'a:b'}",
        "never end",
    ),
    ("prepare: [{name: a}, {name: a}]", "two steps"),
    ("mixins: [absent.libsonnet]", "no file `absent.libsonnet`"),
    ("podTemplate: {spec: {hostNetwrk: true}}", "hostNetwork"),
    ("podTemplate: {spec: {containers: [{name: proxy}]}}", "image"),
    ("podTemplate: {spec: {containers: [{image: a}]}}", "name"),
    ("podTemplate: {spec: {containers: text}}", "containers"),
    ("podTemplate: {spec: 3}", "spec"),
]


@pytest.mark.parametrize(("spec", "words"), CASES)
def test_one_fault_gives_one_error_with_its_line_and_fix(spec, words):
    [error] = errors(spec)
    assert words in f"{error.message} {error.fix}"
    assert (error.file, error.line) == ("job.yaml", 6)
    assert error.fix
    assert "libsonnet:" not in error.message


def test_all_faults_come_in_one_run():
    found = errors("""
        roles: {wroker: 2}
        resources: {memory: 1GB}
        env: {A: {secret: s}}
        tpu: {type: v4, topology: 1x1}
    """)
    assert [(error.line, error.column) for error in found] == [(6, 11), (7, 23), (8, 9), (9, 29)]


@pytest.mark.parametrize(
    ("old", "new", "line", "words"),
    [
        ("tfgen.dev/v1", "tfgen.dev/v2", 1, "`tfgen.dev/v1`"),
        ("TFJobGenerator", "TFJobGenertor", 2, "did you mean `TFJobGenerator`"),
        ("{name: mnist}", "{}", 3, "`metadata.name` is required"),
        ("name: mnist", "name: my_job", 3, "`my_job`"),
        ("name: mnist", "name: " + "a" * 55, 3, "63"),
        ("image:", "imgae:", 5, "did you mean `image`"),
        ("image: example.com/mnist:1", "", 4, "`spec` is required"),
    ],
)
def test_faults_in_the_header(old, new, line, words):
    [error] = errors(text=HEADER.replace(old, new))
    assert error.line == line
    assert words in f"{error.message} {error.fix}"


def test_the_longest_name_that_fits_a_service_is_accepted():
    manifests = generated(text=HEADER.replace("name: mnist", "name: " + "a" * 54))
    assert manifests.objects[0]["metadata"]["name"] == "a" * 54


def test_two_jobs_of_one_name_are_refused():
    [error] = errors(text=f"{HEADER}---\n{HEADER}")
    assert (error.line, error.message) == (9, "two jobs are named `mnist`")


@pytest.mark.parametrize(
    ("spec", "rule"),
    [
        ("tpu: {type: v6e, topology: 2x2}", "tpu-without-tensorflow"),
        (VOLUME % "mode: shared, size: 100", "tiny-size"),
        ("gpu: {shm: 8}", "tiny-size"),
        ("roles: {chief: 1, ps: 1}\ncode: {entrypoint: 'a:b'}", "entrypoint-roles"),
        (
            "roles: {chief: 1}\ntpu: {type: v5e, topology: 2x2}\ncode: {entrypoint: 'a:b'}",
            "entrypoint-roles",
        ),
        ("roles: {chief: {resources: {limits: {nvidia.com/gpu: 4}}}}\ngpu: 1", OVERRIDDEN),
        ("sweep: {args.lr: [1, 2]}\nroles: {worker: {args: {lr: 3}}}", OVERRIDDEN),
        ("scheduling: {volcano: a, schedulerName: b}", OVERRIDDEN),
        (
            VOLUME % "mode: single-node, size: 1Gi" + "\nsweep: {args.a: [1, 2]}",
            "sweep-shares-disk",
        ),
        (
            VOLUME % "mode: single-node, size: 1Gi"
            + "\ngpu: 1\nroles: {worker: 1, ps: 1}\nscheduling: {gang: true}",
            "gang-may-strand-gpus",
        ),
    ],
)
def test_warnings(spec, rule):
    assert [each.line for each in generated(spec).findings if each.rule == rule] == [6]
