"""Workflows under the real Argo and operators, with only the Role that `--rbac` prints.

A workflow spends most of its time waiting for pods, so the scenarios run side by side, each in
its own namespace.
"""

import json
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
import yaml

from tests.pipelines import samples
from tests.pipelines.live_run import PATIENCE, Run
from tests.pipelines.samples import job_file, trainer
from tests.support.cluster import eventually
from tests.support.cluster.namespace import Namespace, slow_to_stop
from tests.support.programs import REPOSITORY, program
from tfgen.api.generate import generate

STORAGE = {"data": {"mode": "shared", "mountPath": "/data", "size": "1Gi", "storageClass": "a"}}
TRAINERS = "training.kubeflow.org/job-name"
SCENARIOS = {}


def scenario(function):
    SCENARIOS[function.__name__] = function
    return function


def shell(script):
    return ["sh", "-c", script, "sh"]


def prepares_trains_and_exports(run, format):
    program("python-tensorflow")
    example = yaml.safe_load((REPOSITORY / "examples/hello-world/job.yaml").read_text())
    note = 'it\'s "so" \\ $(A) $$ {{x}} é\u2028'
    (run.folder / "train.py").write_text(
        "import json, os, sys, tensorflow as tf\n"
        "w, target = tf.Variable(0.0), float(open('/data/target').read())\n"
        "for _ in range(200):\n"
        "    with tf.GradientTape() as tape:\n"
        "        loss = (w - target) ** 2\n"
        "    w.assign_sub(float(sys.argv[1]) * tape.gradient(loss, w))\n"
        f"outputs = dict(weight=round(float(w), 2), model={note!a})\n"
        "json.dump(outputs, open(os.environ['TFGEN_OUTPUTS'], 'w'))\n"
    )
    spec = {
        "image": example["spec"]["image"],
        "code": {"files": ["train.py"]},
        "command": ["python", "train.py"],
        "parameters": {"rate": "0", "least": "9"},
        "args": ["${rate}"],
        "storage": STORAGE,
        "outputs": ["weight", "model"],
        "prepare": [{"name": "fetch", "command": shell("echo 3 >/data/target")}],
        "after": [
            {"name": "never", "when": "weight > 5", "command": shell("touch /data/never")},
            {
                "name": "export",
                "when": "weight > ${least}",
                "command": shell('printf %s "$TFGEN_RESULTS" >/data/exported'),
            },
        ],
    }
    workflow = run.write(job_file(run.folder, **spec), format)
    if format == "argo-template":
        spec = {"workflowTemplateRef": {"name": run.space.create(workflow)["metadata"]["name"]}}
        spec["arguments"] = workflow["spec"]["arguments"]
        workflow = samples.manifest("argoproj.io/v1alpha1", "Workflow", "caller", spec=spec)
    run.submit(workflow, rate="1e-1", least="2.5")
    assert run.ending() == "Succeeded"
    [step] = run.attempts("outputs" if format == "kfp-v1" else "results")
    assert format == "kfp-v1" or float(step["outputs"]["parameters"][0]["value"]) == 3
    assert json.loads((run.data / "exported").read_text()) == {"weight": 3, "model": note}
    assert not (run.data / "never").exists()


for each in "argo", "argo-template", "kfp-v1":
    SCENARIOS[f"{each}_trains_with_tensorflow"] = partial(prepares_trains_and_exports, format=each)


def sweeps_two_pods(run, framework, format, api):
    """Only the outputs of rank 0 count."""
    train = """rank=${RANK:-${PROCESS_ID:-$JOB_COMPLETION_INDEX}}
        echo "{\\"sum\\": $1, \\"rank\\": $rank}" >$TFGEN_OUTPUTS"""
    spec = {"command": shell(train), "args": ["${n}"], "outputs": ["sum", "rank"]}
    spec |= {"parameters": {"n": 0}, "sweep": {"parameters.n": [4, 3]}, "trials": {"parallel": 1}}
    options = {"api": api, "minimize": "sum"}
    run.start(format, options, framework=framework, roles={"worker": 2}, **spec)
    assert run.ending() == "Succeeded"
    rows = [line.split()[1:] for line in run.log("results").splitlines()]
    assert rows.index(["3", "3", "0"]) + 1 == rows.index(["4", "4", "0"])


SCENARIOS["a_pytorch_sweep"] = partial(
    sweeps_two_pods, framework="pytorch", format="argo", api=None
)
SCENARIOS["a_jax_sweep_of_jobsets"] = partial(
    sweeps_two_pods, framework="jax", format="kfp-v1", api="jobset"
)


@scenario
def a_template_gets_text_as_typed_and_survives_a_lost_step(run):
    env = {f"V{n}": text for n, text in enumerate(samples.AWKWARD_TEXT)}
    env |= {"WHOLE": "${note}", "PART": ' {"a": ${note}}\n  b\n', "NUMBER": "1e-${workers}"}
    train = "until [ -e /data/go ]; do sleep 1; done; echo '{\"accuracy\": 0.9}' >$TFGEN_OUTPUTS"
    spec = {"env": env, "command": shell(train), "storage": STORAGE, "outputs": ["accuracy"]}
    spec |= {"parameters": {"note": "n", "workers": 1}, "roles": {"worker": "${workers}"}}
    run.space.create(run.write(job_file(run.folder, **spec), "argo-template"))
    given = {"note": ' it\'s "so": \\ #{a} ', "workers": "2", "run-suffix": "fold1"}
    call = {"name": "train", "templateRef": {"name": "mnist", "template": "main"}}
    call["arguments"] = {"parameters": [{"name": k, "value": v} for k, v in given.items()]}
    source = {"parameter": "{{steps.train.outputs.parameters.accuracy}}"}
    outputs = {"parameters": [{"name": "got", "globalName": "got", "valueFrom": source}]}
    main = {"name": "main", "steps": [[call]], "outputs": outputs}
    spec = {"entrypoint": "main", "templates": [main]}
    run.submit(samples.manifest("argoproj.io/v1alpha1", "Workflow", "caller", spec=spec))
    [job] = run.until(lambda: run.space.all("TFJob"), "the job")
    assert job["metadata"]["name"].endswith(f"{run.workflow['metadata']['uid']}fold1")
    assert job["spec"]["tfReplicaSpecs"]["Worker"]["replicas"] == 2
    found = {each["name"]: each.get("value", "") for each in trainer(job)["env"]}
    for name, text in env.items():
        assert found[name] == text.replace("${note}", given["note"]).replace("${workers}", "2")
    run.lose_step("results")
    (run.data / "go").touch()
    assert run.ending() == "Succeeded"
    assert run.outputs() == {"got": "0.9"}
    assert [each["metadata"]["uid"] for each in run.space.all("TFJob")] == [job["metadata"]["uid"]]


@scenario
def a_lost_step_reattaches_and_a_deleted_workflow_takes_only_its_job(run):
    run.start(command=shell("echo started >>/data/log; sleep 900"), storage=STORAGE)
    run.until(lambda: run.lines("log"), "the job to start")
    [job] = run.space.all("TFJob")
    run.lose_step("train")
    assert run.space.get(job)["metadata"]["uid"] == job["metadata"]["uid"]
    run.space.delete(run.workflow)
    eventually(lambda: not run.space.all("Pod", TRAINERS), "the job's pods to go", PATIENCE)
    assert run.space.all("TFJob") == []
    assert run.lines("log") == ["started"]
    assert len(run.space.all("PersistentVolumeClaim")) == 1


@scenario
def an_evicted_job_starts_again_within_its_retries(run):
    command = shell("echo started >>/data/log; exec sleep 900")
    run.start(command=command, storage=STORAGE, run={"retries": 1}, podTemplate=slow_to_stop(60))
    for count in (1, 2):
        run.until(lambda count=count: len(run.lines("log")) == count, f"start {count}")
        run.space.evict(run.space.running_pods(1, TRAINERS)[0])
    assert run.ending() == "Failed"
    assert len(run.lines("log")) == 2
    assert "starting the job again" in run.log("wait-for-train")
    [attempt] = run.attempts("wait-for-train")
    assert "failed because a pod was evicted" in attempt["message"]


def fails_once(run, format, step, policy):
    script = "echo started >>/data/log; until [ -e /data/go ]; do sleep 1; done"
    command = shell(f"{script}; echo ValueError: bad shape; exit 2")
    run.start(format, command=command, storage=STORAGE, run=policy)
    # On a slow machine, a TTL could take the job before the step has started.
    run.until(lambda: run.running(step), f"{step} to run")
    (run.data / "go").touch()
    assert run.ending() == "Failed"
    assert len(run.attempts(step)) == 1
    assert run.lines("log") == ["started"]
    report = run.log(step) + run.log("finish")
    for words in ("replica(s) failed", "exit code 2", "ValueError: bad shape"):
        assert words in report
    assert "evicted" not in report


@scenario
def a_failed_job_with_a_ttl_fails_the_run_at_once(run):
    fails_once(run, "argo", "wait-for-train", {"ttl": "60s"})


@scenario
def a_failed_job_fails_a_kfp_v1_run_at_once(run):
    fails_once(run, "kfp-v1", "train", {"retries": 0})


@scenario
def a_job_that_runs_out_of_retries_shows_its_crash(run):
    """The operator deletes the pod."""
    script = "echo bad shape; [ ! -e /data/crashed ] || until [ -e /data/go ]; do sleep 1; done"
    run.start(
        command=shell(f"{script}; touch /data/crashed; exit 2"), storage=STORAGE, run={"retries": 1}
    )
    run.until(
        lambda: run.pods("wait-for-train") and "crashed" in run.log("wait-for-train"), "a crash"
    )
    (run.data / "go").touch()
    assert run.ending() == "Failed"
    assert "exit code 2:\n" in (log := run.log("wait-for-train")) and log.count("bad shape") == 1


@scenario
def a_large_step_runs_once_its_warning_is_followed(run):
    code = "# $$ $(A) {{workflow.name}}\n" + "# filler\n" * 15_000 + "cp $0 /data/copy\n"
    (run.folder / "train.sh").write_text(code)
    rbac = "rbac.authorization.k8s.io"
    rule = {"apiGroups": [""], "resources": ["configmaps"], "verbs": ["create"]}
    binding = {
        "roleRef": {"apiGroup": rbac, "kind": "Role", "name": "wrapped"},
        "subjects": [{"kind": "ServiceAccount", "name": "argo", "namespace": "argo"}],
    }
    run.space.create(
        samples.manifest(f"{rbac}/v1", "Role", rules=[rule]),
        samples.manifest(f"{rbac}/v1", "RoleBinding", **binding),
    )
    run.start(code={"files": ["train.sh"]}, command=["sh", "train.sh"], storage=STORAGE)
    assert run.ending() == "Succeeded"
    assert (run.data / "copy").read_text() == code


@scenario
def a_katib_trial_runs(run):
    """As Katib would create it: named, and with its parameter filled in."""
    file = samples.EXAMPLES / "katib/job.yaml"
    [job] = generate(file, settings=["command=[echo]"]).objects
    job = json.loads(json.dumps(job).replace("${trialParameters.rate}", "0.003"))
    assert run.space.ending(run.space.create(job), PATIENCE) == "Succeeded"
    [pod] = run.space.all("Pod", "training.kubeflow.org/job-role=master")
    assert run.space.log(pod).strip() == "--learning-rate=0.003"


def sweep(values, trials, **more):
    """A job fails if its value is 0. Its file in /data/running shows that it is under way.

    The first jobs wait for each other, so that they overlap however slowly their steps start.
    """
    train = """mkdir -p /data/running; touch /data/running/$1; ls /data/running | wc -l >>/data/log
        until [ $(wc -l </data/log) -ge $PARALLEL ]; do sleep 1; done
        sleep 3; rm /data/running/$1; [ $1 != 0 ] || exit 1
        echo "{\\"accuracy\\": $1, \\"model\\": \\"$OUT\\"}" >$TFGEN_OUTPUTS"""
    export = shell('echo "$1 $TFGEN_RESULTS" >>/data/exported')
    return {
        "command": shell(train),
        "env": {"OUT": "/data/${sweep.id}", "PARALLEL": str(trials["parallel"])},
        "parameters": {"value": "0"},
        "args": ["${value}"],
        "sweep": {"parameters.value": values},
        "trials": trials,
        "storage": STORAGE,
        "outputs": ["accuracy", "model"],
        "after": [
            {"name": "export", "when": "accuracy > 0.8", "command": export, "args": ["${sweep.id}"]}
        ],
        **more,
    }


def assert_exported(run, accuracy):
    [line] = run.lines("exported")
    sweep_id, _, results = line.partition(" ")
    assert json.loads(results) == {"accuracy": accuracy, "model": f"/data/{sweep_id}"}


@scenario
def a_sweep_of_six_runs_two_at_once_and_exports_its_best(run):
    values = ["0.1", "0", "0.5", "0.9", "1e-3", "0.85"]
    spec = sweep(values, trials={"parallel": 2, "maxFailed": 1})
    run.start(options={"maximize": "accuracy"}, **spec)
    assert run.ending() == "Succeeded"
    jobs = run.space.all("TFJob")
    spans = [
        (job["metadata"]["creationTimestamp"], job["status"]["completionTime"]) for job in jobs
    ]
    assert max(sum(a <= start < b for a, b in spans) for start, _ in spans) == 2
    outputs = run.outputs()
    assert json.loads(outputs["best_values"]) == {"parameters.value": "0.9"}
    results = json.loads(outputs["sweep_results"])
    assert [each["values"]["parameters.value"] for each in results] == values
    assert [each["state"] == "Failed" for each in results] == [each == "0" for each in values]
    assert f"best: {results[3]['name']}" in run.log("results")
    assert_exported(run, 0.9)


@scenario
def a_failed_sweep_starts_no_more_jobs_and_keeps_its_results(run):
    spec = sweep(["0.9", "0", "0.5"], trials={"parallel": 1})
    run.start(options={"maximize": "accuracy"}, **spec)
    assert run.ending() == "Failed"
    results = json.loads(run.outputs()["sweep_results"])
    assert [each["outputs"].get("accuracy") for each in results] == [0.9, None]
    assert len(run.space.all("TFJob")) == 2
    assert run.lines("exported") == []


@scenario
def a_kfp_v1_sweep_runs_each_distinct_step(run):
    prepare = [{"name": "fetch", "command": shell("echo $1 >>/data/fetched"), "args": ["${value}"]}]
    spec = sweep(["0.9", "1e-3"], trials={"parallel": 1}, prepare=prepare)
    run.start("kfp-v1", {"maximize": "accuracy"}, **spec)
    assert run.ending() == "Succeeded"
    assert sorted(run.lines("fetched")) == ["0.9", "1e-3"]
    assert [line.strip() for line in run.lines("log")] == ["1", "1"]
    assert_exported(run, 0.9)


@scenario
def a_cron_workflow_starts_a_run_of_a_train_job(run):
    spec = {"command": shell("echo '{\"loss\": 0.5}' >$TFGEN_OUTPUTS"), "outputs": ["loss"]}
    options = {"schedule": "* * * * *", "timezone": "Asia/Tokyo", "api": "trainjob"}
    cron = run.space.create(run.write(job_file(run.folder, **spec), **options))
    [run.workflow] = eventually(lambda: run.space.all("Workflow"), "a scheduled run", PATIENCE)
    run.space.patch(cron, {"spec": {"suspend": True}})
    assert run.ending() == "Succeeded"
    assert run.outputs() == {"loss": "0.5"}


@pytest.fixture(scope="module")
def runs(live_cluster, tmp_path_factory, request):
    def play(name, folder):
        with Namespace(live_cluster, folder) as space:
            run = Run(space, folder)
            try:
                SCENARIOS[name](run)
            except Exception as error:
                # Printed, it would go to whichever test pytest is running just now.
                error.add_note(space.describe())
                raise

    chosen = [item for item in request.session.items if item.module is request.module]
    names = [item.callspec.params["name"] for item in chosen]
    with ThreadPoolExecutor(len(names)) as pool:
        yield {name: pool.submit(play, name, tmp_path_factory.mktemp("run")) for name in names}


@pytest.mark.parametrize("name", SCENARIOS)
def test_scenario(runs, name):
    runs[name].result()
