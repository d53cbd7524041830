"""The JobSet. Its roles are its `replicatedJobs`, each a number of batch Jobs."""

from functools import cached_property

from tfgen.checks.fields import Field
from tfgen.checks.views import Container, Job, Role
from tfgen.workloads.kinds import KINDS, ReplicaLayout

# Trainer's label on a Job's template, which says what the Job is for.
STEP_LABEL = "trainer.kubeflow.org/trainjob-ancestor-step"
INITIALIZERS = {"dataset": "dataset-initializer", "model": "model-initializer"}
NODE = "node"
_USUAL_TRAINERS = (NODE, *(row.replicas.container for row in KINDS.values() if row.replicas))


class ReplicatedJob(Role):
    job: "JobSet"
    template_path = ("template", "spec", "template")

    @cached_property
    def name(self) -> str:
        return self["name"].text

    @property
    def job_spec(self) -> Field:
        return self["template"]["spec"]

    @property
    def step_label(self) -> Field:
        return self["template"]["metadata"]["labels"][STEP_LABEL]

    @property
    def job_count(self) -> int:
        """JobSet's webhook turns 0 into 1."""
        return int(self["replicas"].value or 1)

    @property
    def pods_per_job(self) -> int:
        count: int | None = self.count_field.value
        return 1 if count is None else count

    @property
    def count_field(self) -> Field:
        return self.job_spec["parallelism"]

    @property
    def replicas(self) -> int:
        return self.job_count * self.pods_per_job

    @property
    def is_active(self) -> bool:
        return bool(self.count_field.raw != 0)

    @property
    def is_indexed(self) -> bool:
        return self.job_spec["completionMode"].text != "NonIndexed"

    @property
    def restart_policy(self) -> str:
        return self.pod["restartPolicy"].text or self.job.layout.default_restart_policy

    @cached_property
    def trainer(self) -> Container | None:
        """No name is fixed, so this is the likeliest container. An initializer has none."""
        if self.step_label.value in INITIALIZERS.values():
            return None
        containers = self.pod.containers
        named = [each for each in containers if each["name"].value in _USUAL_TRAINERS]
        with_devices = [each for each in containers if any("/" in key for key in each.amounts)]
        return next(iter(named + with_devices + containers), None)

    @property
    def added_volumes(self) -> list[str]:
        return self.job.added_volumes


class JobSet(Job):
    groups: tuple[str, ...] = ("Manifest", "Job")
    role_class = ReplicatedJob
    layout = ReplicaLayout("replicatedJobs", (), None, None, None, "OnFailure")
    roles: list[ReplicatedJob]

    @property
    def set_spec(self) -> Field:
        assert self.roles_field.parent is not None
        return self.roles_field.parent

    @property
    def run_policy(self) -> Field:
        """A JobSet has its TTL, `managedBy` and `suspend` directly in its spec."""
        return self.set_spec

    @property
    def claim_templates(self) -> list[Field]:
        policies = self.set_spec["volumeClaimPolicies"]
        return [claim for policy in policies for claim in policy["templates"]]

    @property
    def added_volumes(self) -> list[str]:
        return [claim["metadata"]["name"].text for claim in self.claim_templates]

    @property
    def deciding_names(self) -> tuple[str, ...]:
        """The roles whose success the JobSet waits for."""
        targets = self.set_spec["successPolicy"]["targetReplicatedJobs"]
        return tuple(each.text for each in targets) or tuple(role.name for role in self.roles)

    def role(self, name: str) -> ReplicatedJob | None:
        return next((role for role in self.roles if role.name == name), None)
