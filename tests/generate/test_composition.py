"""Overlays, --set and sweeps."""

import json

import pytest

from tests.support.jobs import (
    errors,
    generated,
    of_kind,
    pod,
    replicas,
    tfjob,
    trainer,
    variables,
)

SHARED = "storage: {data: {mode: shared, mountPath: /data, size: 1Gi}}\n"


def names(manifests):
    return [job["metadata"]["name"] for job in of_kind(manifests, "TFJob")]


def test_an_overlay_merges_maps_and_null_removes():
    job = tfjob(
        "env: {A: a, B: b}\ngpu: 1\nroles: {Worker: {replicas: 2, image: w:1}, ps: 1}",
        overlays=["env: {B: null, C: c}\ngpu: null\nroles: {worker: 4, PS: null}"],
    )
    assert variables(job) == {"A": "a", "C": "c"}
    assert replicas(job) == {"Worker": 4}
    assert trainer(job)["image"] == "w:1"
    assert "resources" not in trainer(job)


def test_an_overlays_pod_template_keeps_the_jobs_sidecar():
    job = tfjob(
        "podTemplate: {spec: {containers: [{name: proxy, image: proxy:1}]}}",
        overlays=["podTemplate: {spec: {containers: [{name: logs, image: logs:1}]}}"],
        settings=["podTemplate.spec.terminationGracePeriodSeconds=5"],
    )
    assert [each["name"] for each in pod(job)["containers"]] == ["tensorflow", "proxy", "logs"]
    assert pod(job)["terminationGracePeriodSeconds"] == 5


def test_an_overlay_applies_only_to_its_target():
    assert replicas(tfjob(overlays=["target: other\nroles: {worker: 3}"])) == {"Worker": 1}
    assert replicas(tfjob(overlays=["target: {name: mn*}\nroles: {worker: 3}"])) == {"Worker": 3}
    assert replicas(tfjob(overlays=["target: {labels: {a: b}}\nroles: {worker: 3}"]))["Worker"] == 1


def test_a_fault_is_reported_in_the_layer_that_has_it():
    [error] = errors(SHARED, overlays=["storage:\n  data: {url: 'gs://data'}"])
    assert (error.file, error.line) == ("overlay.yaml", 6)
    [error] = errors(settings=["roles.wroker=2"])
    assert error.file == "--set roles.wroker=2"


def test_settings():
    job = tfjob(
        "roles: {worker: {replicas: 2, image: w:1}}\nresources: {requests: {cpu: 1}}\nenv: {X: x}",
        settings=[
            "roles.Worker=8",
            "resources.cpu=3",
            "args.model.depth=1.10",
            'env.JSON={"a": 1}',
            "env.X=null",
            "env.T.secret=hub",
            "env.T.key=token",
            "command=[run, 010]",
            "scheduling.nodeSelector.example.com/pool=a",
            "metadata.name=other",
            "metadata.labels.app.kubernetes.io/version=1.10",
        ],
    )
    assert job["metadata"] == {"name": "other", "labels": {"app.kubernetes.io/version": "1.10"}}
    assert (replicas(job), trainer(job)["image"]) == ({"Worker": 8}, "w:1")
    assert trainer(job)["resources"] == {"requests": {"cpu": "3"}}
    assert (trainer(job)["command"], trainer(job)["args"]) == (
        ["run", "010"],
        ["--model.depth=1.10"],
    )
    reference = {"secretKeyRef": {"name": "hub", "key": "token"}}
    assert variables(job) == {"JSON": '{"a": 1}', "T": reference}
    assert pod(job)["nodeSelector"] == {"example.com/pool": "a"}


def test_a_setting_never_drops_a_list_of_arguments():
    [error] = errors("args: [fit]", settings=["args.lr=1"])
    assert "list" in error.message


def test_a_setting_replaces_a_list_as_typed():
    assert trainer(tfjob("args: [a]", settings=["args=[-v, x, -v]"]))["args"] == ["-v", "x", "-v"]


def test_sweep_names_are_pinned_and_do_not_shift():
    before = names(generated("sweep: {args.lr: [0.1, 0.01], roles.worker: [1, 2]}"))
    after = names(generated("sweep: {roles.worker: [3, 2, 1], args.lr: [1, 0.1, 0.01]}"))
    assert len(set(before)) == 4
    assert len(set(after)) == 9
    assert set(before) < set(after)
    assert names(generated("sweep: {args.lr: [0.10]}")) == ["mnist-xxr6qe6l"]


def test_a_sweep_records_its_values_and_writes_companions_once():
    manifests = generated(
        SHARED + "serviceAccount: {name: a}\nprepare: [{name: get, command: [get]}]\n"
        "sweep: {args.note: [plain, 'two words']}"
    )
    kinds = [each["kind"] for each in manifests.objects]
    assert kinds == ["ServiceAccount", "PersistentVolumeClaim", "Job", "TFJob", "TFJob"]
    plain, spaced = (job["metadata"] for job in of_kind(manifests, "TFJob"))
    assert plain["labels"] == {"tfgen.dev/sweep": "mnist", "sweep.tfgen.dev/args.note": "plain"}
    assert spaced["labels"] == {"tfgen.dev/sweep": "mnist"}
    assert json.loads(spaced["annotations"]["tfgen.dev/sweep-values"]) == {"args.note": "two words"}


def test_a_sweeps_jobs_equal_the_same_jobs_made_one_by_one():
    spec = SHARED + "args: {z: 1}\nenv: {B: b}\nroles: {worker: 1, ps: {args: {ps: 1}}}\n"
    sweep = {"args.a": ['"q" \\ é', "0.1"], "env.A": ["$(B)", "x"], "resources.cpu": ["1", "2"]}
    for job in of_kind(generated(f"{spec}sweep: {json.dumps(sweep)}"), "TFJob"):
        values = json.loads(job["metadata"]["annotations"]["tfgen.dev/sweep-values"])
        alone = tfjob(spec, settings=[f"{path}={value}" for path, value in values.items()])
        assert job["spec"] == alone["spec"]


@pytest.mark.parametrize(
    ("sweep", "words"),
    [
        ("{args.a: [1, 1]}", "`1` twice"),
        ("{args.a: 1}", "must be a list"),
        ("{args.a: []}", "an empty list"),
        ("{arg.a: [1, 2]}", "did you mean `args`"),
        ("{roles.worker: [1, many]}", "`many`"),
        ("{metadata.name: [a, b]}", "cannot be swept"),
        ("{storage.data.size: [1Gi, 2Gi]}", "with different settings"),
        ("{" + ", ".join(f"args.a{n}: [1, 2, 3, 4]" for n in range(30)) + "}", "the limit is"),
    ],
)
def test_a_bad_sweep_gives_one_error(sweep, words):
    [error] = errors(f"{SHARED}sweep: {sweep}")
    assert words in error.message
    assert error.line in (6, 7)


def test_a_key_beside_an_existing_account_does_not_create_the_account():
    key = "serviceAccount: {gcpKeySecret: gcp}"
    for manifests in (
        generated("serviceAccount: existing", overlays=[key]),
        generated(f"serviceAccount: existing\nroles: {{worker: {{{key}}}}}"),
    ):
        [job] = manifests.objects
        assert pod(job)["serviceAccountName"] == "existing"
        assert "GOOGLE_APPLICATION_CREDENTIALS" in variables(job)


def test_the_default_worker_stays_when_a_later_layer_adds_a_role():
    assert replicas(tfjob(settings=["roles.ps=2"])) == {"PS": 2, "Worker": 1}
    assert replicas(tfjob(overlays=["roles: {chief: 1, worker: null}"])) == {"Chief": 1}
    assert replicas(tfjob("roles: {chief: 1}", settings=["roles.evaluator=1"])).keys() == {
        "Chief",
        "Evaluator",
    }


def test_a_variable_can_change_its_source():
    spec, change = "env: {T: {secret: a, key: k}}", "env: {T: {configMap: c}}"
    for job in tfjob(spec, overlays=[change]), tfjob(f"{spec}\nroles: {{worker: {{{change}}}}}"):
        assert variables(job) == {"T": {"configMapKeyRef": {"name": "c", "key": "k"}}}


def test_a_setting_that_a_sweep_replaces_gets_a_warning():
    def overridden(*settings):
        found = generated("args: {lr: 3}\nsweep: {args.lr: [1, 2]}", settings=settings).findings
        return [each.file for each in found if each.rule == "overridden-setting"]

    assert overridden("args.lr=5") == ["--set args.lr=5"]
    assert overridden("args.other=5") == overridden("sweep=null", "args.lr=5") == []
