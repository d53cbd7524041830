"""For each rule about JobSets: pairs of a faulty input and a sound one."""

from tests.checks.jobs import pair, value
from tests.checks.kinds.jobs import jobset, replicated

TWO_PODS = "parallelism: 2, completions: 2"
EXCLUSIVE = "alpha.jobset.sigs.k8s.io/exclusive-topology: cloud.google.com/gke-nodepool"
MOUNTS_DATA = "volumeMounts: [{name: data, mountPath: /data}]"
CLAIMS = """volumeClaimPolicies: [{templates: [{metadata: {name: data},
    spec: {accessModes: [$], resources: {requests: {storage: 1Gi}}}}]}]"""
SHARED_CLAIM = CLAIMS.replace("$", "ReadWriteMany")
TPU_POD = """nodeSelector: {cloud.google.com/gke-tpu-accelerator: tpu-v5-lite-podslice,
    cloud.google.com/gke-tpu-topology: 4x4}"""
TPU = "resources: {limits: {cpu: 1, google.com/tpu: 4}}"
STRATEGY = "failurePolicy: {restartStrategy: $}"
ENDLESS = "parallelism: 1, completions: 1, backoffLimit: 2147483647"
IN_PLACE = f"{ENDLESS}, podReplacementPolicy: Failed"


def with_spec(spec):
    return jobset(spec=spec)


def with_job(job, spec="", container=""):
    return jobset(replicated(job=job, container=container), spec=spec)


def with_second(fields="", spec="", container="", job=""):
    return jobset(replicated("first", "", job, container), replicated(fields=fields), spec=spec)


def addressing(host):
    return with_job(TWO_PODS, container=f"env: [{{name: LEADER, value: {host}}}]")


def marked(metadata, job):
    return job | {"metadata": job["metadata"] | value(metadata)}


def slices(metadata):
    role = replicated("slices", "replicas: 2", "parallelism: 4, completions: 4", TPU, TPU_POD)
    return marked(metadata, jobset(role))


# What the webhook or the API server refuses, in the JobSet or in its Jobs.
REFUSED = {
    "invalid-name": [(jobset(name="1st"), jobset())],
    "name-too-long": [
        tuple(jobset(replicated(job=TWO_PODS), name="a" * length) for length in (46, 45))
    ],
    "duplicate-entry": [(jobset(replicated(), replicated()), with_second())],
    "workload-restart-policy": [
        pair(lambda pod: jobset(replicated(pod=pod)), "restartPolicy: $", "Always", "Never")
    ],
    "invalid-indexes": [pair(with_job, "parallelism: 1, $", "", "completions: 1")],
    "unknown-replicated-job": [
        pair(with_spec, "successPolicy: {operator: All, targetReplicatedJobs: [$]}", "a", "workers")
    ],
    "invalid-dependency": [
        (
            jobset(replicated("a", "dependsOn: [{name: b, status: Ready}]"), replicated("b")),
            with_second("dependsOn: [{name: first, status: Ready}]"),
        ),
        pair(
            lambda spec: with_second("dependsOn: [{name: first, status: Ready}]", spec),
            "startupPolicy: {startupPolicyOrder: $}",
            "InOrder",
            "AnyOrder",
        ),
    ],
    "invalid-coordinator": [
        pair(
            lambda spec: with_job(TWO_PODS, spec),
            "coordinator: {replicatedJob: workers, podIndex: $}",
            "2",
            "1",
        )
    ],
    "invalid-claim-template": [(with_spec(SHARED_CLAIM), with_job("", SHARED_CLAIM, MOUNTS_DATA))],
    "needs-feature-gate": [
        pair(lambda spec: with_job(IN_PLACE, spec), STRATEGY, "InPlaceRestart", "Recreate")
    ],
    "in-place-restart": [
        pair(lambda spec: with_job(ENDLESS, spec), STRATEGY, "InPlaceRestart", "Recreate")
    ],
}

ADMITTED = {
    "jobset-not-indexed": [
        pair(
            lambda container: with_job("completionMode: NonIndexed", container=container),
            "args: [$]",
            "ranker-workers-0-0.ranker",
            "a",
        )
    ],
    "unknown-host": [
        (addressing(wrong), addressing("ranker-workers-0-1.ranker"))
        for wrong in ("old-workers-0-0.old", "ranker-workers-0-2.ranker", "ranker-workers-0-0")
    ],
    "backoff-hides-failure": [
        pair(
            lambda job: with_job(job, "failurePolicy: {maxRestarts: 2}"),
            TWO_PODS + ", $",
            "",
            "backoffLimit: 0",
        )
    ],
    "failure-rule-unused": [
        pair(
            with_spec, "failurePolicy: {rules: [{action: RestartJobSet}], $}", "", "maxRestarts: 1"
        ),
        pair(
            with_spec,
            "failurePolicy: {rules: [{action: FailJobSet, onJobFailureReasons: [$]}]}",
            "PodFailurePolicy",
            "BackoffLimitExceeded",
        ),
        pair(
            with_spec,
            "failurePolicy: {rules: [{action: FailJobSet, $}, {action: FailJobSet}]}",
            "",
            "targetReplicatedJobs: [workers]",
        ),
    ],
    "pods-not-together": [pair(with_job, "completions: 2, $", "", "parallelism: 2")],
    "jobset-never-completes": [
        pair(
            lambda spec: with_second("", spec, "command: [/usr/sbin/sshd, -De]"),
            "successPolicy: {operator: All, $}",
            "",
            "targetReplicatedJobs: [workers]",
        )
    ],
    "jobset-job-ttl": [
        (
            with_second(job="ttlSecondsAfterFinished: 9"),
            with_second(spec="ttlSecondsAfterFinished: 9"),
        )
    ],
    "tpu-slices-not-exclusive": [(slices(""), slices(f"annotations: {{{EXCLUSIVE}}}"))],
    "setting-ignored": [
        pair(
            slices,
            "$: {alpha.jobset.sigs.k8s.io/exclusive-topology: pool}",
            "labels",
            "annotations",
        )
    ],
    "one-node-volume-shared": [
        pair(
            lambda spec: with_job(TWO_PODS, spec, MOUNTS_DATA),
            CLAIMS,
            "ReadWriteOnce",
            "ReadWriteMany",
        )
    ],
    "gitops-ttl": [
        tuple(
            marked("annotations: {argocd.argoproj.io/sync-wave: '1'}", with_spec(spec))
            for spec in ("ttlSecondsAfterFinished: 9", "")
        )
    ],
    "variable-not-set": [
        pair(
            lambda container: with_job("", "", container),
            "args: ['$']",
            "$(RANK)",
            "$(JOB_COMPLETION_INDEX)",
        )
    ],
}
