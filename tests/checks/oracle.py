"""Why a cluster would refuse a job, or the Pods, Services and Jobs that are made of it.

The real webhooks judge the job, and the real Trainer makes the JobSet of a TrainJob. The objects
below those are made here, from the templates, and judged by a real API server.
"""

import copy
import json
import secrets
import zlib

from tests.support.cluster.client import collection_path, eventually
from tfgen.checks.schema.trainer import RUNTIME_KINDS
from tfgen.documents import dig
from tfgen.workloads.kinds import KINDS, OPERATOR_LABEL, replica_specs


class Oracle:
    """`live` is a namespace under the controllers. `plain` is an API server without them, which
    does not ask whether a pod's ServiceAccount exists."""

    def __init__(self, live, plain):
        self.live = live
        self.plain = plain
        self._runtimes = set()

    def refusal(self, objects, served_as=None):
        """For a job, or a runtime with or without a TrainJob after it.

        `served_as` has the apiVersion and kind of each object, if a mutation may have changed them.
        """
        stored = []
        for each, address in zip(objects, served_as or objects, strict=True):
            if address["kind"] == "TrainJob" and stored:
                each = self._referring_to(stored[0], each)
            status, answer = self._dry_run(each, address)
            if status != 201:
                return dig(answer, "message") or answer
            stored.append(answer)
        job = stored[-1]
        if job["kind"] in RUNTIME_KINDS:
            return None
        if job["kind"] == "TrainJob" and isinstance(job := self._job_set_of(job), str):
            return job
        derived = _of_job_set(job) if job["kind"] == "JobSet" else _of_replicas(job)
        return next(filter(None, map(self.plain.refusal, derived)), None)

    def _dry_run(self, manifest, address):
        cluster, namespace = self.live.cluster, dig(manifest, "metadata", "namespace")
        if namespace and isinstance(namespace, str):
            own = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": namespace}}
            if "is invalid" in (reason := self.plain.refusal(own) or ""):
                return 422, {"message": reason}
            manifest = self.live.placed(manifest)
        path = collection_path(self.live.placed(address))
        reply = cluster.request("POST", f"{path}?dryRun=All&fieldValidation=Strict", manifest)
        # A defaulting webhook puts the kind right, but a client must first find the path by it.
        if reply[0] == 201 and manifest["kind"] != address["kind"]:
            text = json.dumps(manifest)
            result = self.live.kubectl("create", "--dry-run=server", "-f-", stdin=text, check=False)
            return (404, result.stderr) if result.returncode else reply
        return reply

    def _referring_to(self, runtime, job):
        """Stores the runtime under a name of its own, which the job then uses if it meant it."""
        reference = dig(job, "spec", "runtimeRef")
        kind, name = dig(reference, "kind") or "ClusterTrainingRuntime", dig(reference, "name")
        if (kind, name) != (runtime["kind"], runtime["metadata"]["name"]) or "spec" not in runtime:
            return job
        spec = copy.deepcopy(runtime["spec"])
        # JobSet's controller would only be kept busy: the Jobs are made here.
        if isinstance(job_set := dig(spec, "template", "spec"), dict):
            job_set.setdefault("managedBy", "example.com/nobody")
        own = {"kind": "TrainingRuntime", "name": f"team-{zlib.crc32(str(spec).encode()):x}"}
        head = {"apiVersion": runtime["apiVersion"], "metadata": {"name": own["name"]}}
        stored = self.live.placed(head | {"kind": own["kind"], "spec": spec})
        probe = self.live.placed(head | {"kind": "TrainJob", "spec": {"runtimeRef": own}})
        if own["name"] not in self._runtimes:
            status, answer = self.live.cluster.request("POST", collection_path(stored), stored)
            assert status in (201, 409), answer
            # The webhook reads runtimes from a cache, which lags a moment.
            eventually(
                lambda: "created before" not in (self.live.cluster.refusal(probe) or ""), own
            )
            self._runtimes.add(own["name"])
        return job | {"spec": job["spec"] | {"runtimeRef": reference | own}}

    def _job_set_of(self, job):
        """The JobSet that Trainer makes, or why it makes none."""
        length = len(job["metadata"]["name"])
        name = f"t{secrets.token_hex(32)}"[:length]
        spec = {key: value for key, value in job["spec"].items() if key != "activeDeadlineSeconds"}
        job = job | {"metadata": {"name": name}, "spec": spec | {"suspend": True}}
        job_set = {
            "apiVersion": KINDS["JobSet"].api_version,
            "kind": "JobSet",
            "metadata": {"name": name},
        }
        events = f"/api/v1/namespaces/{self.live.name}/events?fieldSelector="
        events += f"involvedObject.name={name},involvedObject.kind=TrainJob,type=Warning"
        self.live.cluster.create(self.live.placed(job))
        try:
            return eventually(
                lambda: (
                    self.live.get(job_set)
                    or dig(self.live.cluster.get(events), "items", 0, "message")
                ),
                f"the JobSet of {job}",
            )
        finally:
            self.live.cluster.request("DELETE", self.live.path(job))


def _pod(name, template, restart_policy):
    spec = template["spec"] | {"restartPolicy": restart_policy}
    # As the admission plugin does, which is off in the plain server.
    spec["serviceAccountName"] = spec.get("serviceAccountName") or "default"
    metadata = (template.get("metadata") or {}) | {"name": name, "namespace": "default"}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}


def _of_replicas(job):
    """The last replica stands for all, also in a role that has none."""
    layout = KINDS[job["kind"]].replicas
    for role, spec in copy.deepcopy(replica_specs(job)).items():
        name = f"{job['metadata']['name']}-{role.lower()}-{max(spec.get('replicas', 1) - 1, 0)}"
        containers = spec["template"]["spec"]["containers"]
        trainer = next(each for each in containers if each["name"] == layout.container)
        ports = trainer.setdefault("ports", [])
        if not any(port.get("name") == layout.port_name for port in ports):
            ports.append({"name": layout.port_name, "containerPort": layout.port})
        policy = spec.get("restartPolicy") or layout.default_restart_policy
        metadata = spec["template"].setdefault("metadata", {})
        own = {
            f"{OPERATOR_LABEL}{key}": "a" for key in ("job-name", "replica-type", "replica-index")
        }
        metadata["labels"] = metadata.get("labels", {}) | own
        yield _pod(name, spec["template"], policy.replace("ExitCode", "Never"))
        # The operator keeps the ports in a map by name.
        by_name = {port.get("name", ""): port["containerPort"] for port in ports}
        service = {
            "clusterIP": "None",
            "ports": [{"name": n, "port": p} for n, p in by_name.items()],
        }
        yield {"apiVersion": "v1", "kind": "Service", "metadata": {"name": name}, "spec": service}


def _of_job_set(job_set):
    name, spec = job_set["metadata"]["name"], copy.deepcopy(job_set["spec"])
    claims = [
        t for policy in spec.get("volumeClaimPolicies", []) for t in policy.get("templates", [])
    ]
    for claim in claims:
        metadata = claim["metadata"] | {"name": f"{claim['metadata']['name']}-{name}"}
        yield claim | {"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": metadata}
    for role in spec.get("replicatedJobs", []):
        job = role["template"]
        pod = job["spec"]["template"]["spec"]
        pod["volumes"] = pod.get("volumes", []) + [
            {"name": claim["metadata"]["name"], "persistentVolumeClaim": {"claimName": "a"}}
            for claim in claims
        ]
        metadata = job.get("metadata", {}) | {
            "name": f"{name}-{role['name']}-0",
            "namespace": "default",
        }
        yield job | {"apiVersion": "batch/v1", "kind": "Job", "metadata": metadata}
        yield _pod(metadata["name"], job["spec"]["template"], pod["restartPolicy"])
