"""`run.retries` and `run.ttl`, as the real controllers count them."""

import time

import pytest

from tests.support.jobs import job_text
from tfgen import generate

# Succeeds on the try that its argument names.
COUNTING = """
image: alpine:3
command: [sh, -c, 'echo >> /data/tries; sleep 2; test $(wc -l < /data/tries) = %d']
storage: {data: {mode: shared, size: 1Gi, mountPath: /data}}
"""


def start(live, folder, spec, api, name="mnist"):
    file = folder / "job.yaml"
    file.write_text(job_text(spec).replace("  image: example.com/mnist:1\n", ""))
    return live.create(*generate(file, settings=[f"metadata.name={name}"], api=api).objects)


def tries(live, name="mnist"):
    return len((live.claim_folder(f"{name}-data") / "tries").read_text())


@pytest.mark.parametrize("api", ["tfjob", "jobset", "trainjob"])
def test_one_retry_is_one_more_try(live, tmp_path, api):
    spec = COUNTING + "run: {retries: 1}"
    recovers = start(live, tmp_path, spec % 2, api)
    hopeless = start(live, tmp_path, spec % 0, api, "hopeless")
    assert (live.ending(recovers), tries(live)) == ("Succeeded", 2)
    assert live.ending(hopeless) == "Failed"
    # The controller notices the limit when the third try starts, and stops it.
    assert tries(live, "hopeless") in (2, 3)


def test_a_failed_trainjob_with_a_ttl_runs_once(live, tmp_path):
    job = start(live, tmp_path, COUNTING % 0 + "run: {ttl: 1s}", "trainjob")
    assert live.ending(job) == "Failed"
    [first] = live.all("JobSet")
    time.sleep(5)  # with the TTL, Trainer would have a new JobSet by now
    assert [each["metadata"]["uid"] for each in live.all("JobSet")] == [first["metadata"]["uid"]]
    assert tries(live) == 1


def test_a_jobset_survives_the_eviction_that_fails_a_tfjob(live, tmp_path):
    spec = "image: alpine:3\ncommand: [sleep, '600']\nrun: {retries: 3}"
    tfjob, jobset = (start(live, tmp_path, spec, api, api) for api in ("tfjob", "jobset"))
    evicted = live.running_pods(2)
    for pod in evicted:
        live.evict(pod)
    assert live.ending(tfjob) == "Failed"
    [replacement] = live.running_pods(1, "jobset.sigs.k8s.io/jobset-name=jobset")
    assert replacement["metadata"]["uid"] not in [pod["metadata"]["uid"] for pod in evicted]
    assert not live.get(jobset)["status"].get("terminalState")
