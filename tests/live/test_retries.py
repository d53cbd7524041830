"""`run.retries` and `run.ttl`, as the real controllers count them."""

import pytest
import yaml

from tests.support.cluster import eventually
from tests.support.cluster.namespace import slow_to_stop
from tests.support.jobs import job_text
from tfgen import generate

# Succeeds on the try that its argument names. A third try waits until it is stopped.
COUNTING = """
command:
- sh
- -c
- echo >>/data/tries; n=$(wc -l </data/tries); [ $n -lt 3 ] || sleep 600; sleep 2; [ $n = %d ]
storage: {data: {mode: shared, size: 1Gi, mountPath: /data}}
"""


def objects(spec, api, name="mnist"):
    return generate(
        yaml.safe_load(job_text(spec)), settings=[f"metadata.name={name}"], api=api
    ).objects


def tries(live, name="mnist"):
    file = live.claim_folder(f"{name}-data") / "tries"
    return len(file.read_text()) if file.exists() else 0


@pytest.mark.parametrize("api", ["tfjob", "jobset", "trainjob"])
def test_one_retry_is_one_more_try(live, api):
    spec = COUNTING + "run: {retries: 1}"
    recovers = live.create(*objects(spec % 2, api))
    hopeless = live.create(*objects(spec % 0, api, "hopeless"))
    assert (live.ending(recovers), tries(live)) == ("Succeeded", 2)
    assert live.ending(hopeless) == "Failed"
    # The controller notices the limit when the third try starts, and stops it.
    assert tries(live, "hopeless") in (2, 3)


def test_a_failed_trainjob_with_a_ttl_runs_once(live):
    spec = COUNTING % 0 + "run: {ttl: 1s}"
    job = live.create(*objects(spec, "trainjob"))
    assert live.ending(job) == "Failed"
    # A later job, whose runtime does have the TTL, shows how long Trainer takes to train again.
    *claims, runtime, control = objects(spec, "trainjob", "control")
    runtime["spec"]["template"]["spec"]["ttlSecondsAfterFinished"] = 1
    live.create(*claims, runtime, control)
    eventually(lambda: tries(live, "control") > 1, "the control's second run", seconds=300)
    assert tries(live) == 1


def test_a_jobset_survives_the_eviction_that_fails_a_tfjob(live):
    spec = f"command: [sleep, '600']\nrun: {{retries: 3}}\npodTemplate: {slow_to_stop(20)}"
    tfjob, jobset = (live.create(*objects(spec, api, api)) for api in ("tfjob", "jobset"))
    evicted = live.running_pods(2)
    for pod in evicted:
        live.evict(pod)
    assert live.ending(tfjob) == "Failed"
    [replacement] = live.running_pods(1, "jobset.sigs.k8s.io/jobset-name=jobset")
    assert replacement["metadata"]["uid"] not in [pod["metadata"]["uid"] for pod in evicted]
    assert not live.get(jobset)["status"].get("terminalState")
