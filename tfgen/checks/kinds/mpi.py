"""The MPIJob. The training operator serves it as v1, and the MPI operator as v2beta1."""

from tfgen.checks.views import Job, Role

ROOT_KEY_FOLDER = "/root/.ssh"


class MPIRole(Role):
    job: "MPIJob"

    @property
    def replicas(self) -> int:
        count: int | None = self["replicas"].value
        return int(self.name != "Worker") if count is None else count

    @property
    def restart_policy(self) -> str:
        is_batch_job = self.job.uses_ssh and self.name == "Launcher"
        return self["restartPolicy"].text or ("OnFailure" if is_batch_job else "Never")

    @property
    def dns_policy(self) -> str:
        is_replaced = self.job.uses_ssh and self.pod["hostNetwork"]
        return "ClusterFirstWithHostNet" if is_replaced else super().dns_policy

    @property
    def added_mounts(self) -> dict[str, str]:
        """The controller's own volumes, each with its path in the first container."""
        config, is_launcher = {"mpi-job-config": "/etc/mpi"}, self.name == "Launcher"
        if self.job.uses_ssh:
            return {"ssh-auth": self.job.key_folder} | (config if is_launcher else {})
        return config | ({"mpi-job-kubectl": "/opt/kube"} if is_launcher else {})

    @property
    def added_volumes(self) -> list[str]:
        return list(self.added_mounts)


class MPIJob(Job):
    groups = ("Manifest", "Job", "ReplicaJob")
    role_class = MPIRole

    @property
    def uses_ssh(self) -> bool:
        """v2beta1 reaches the workers through SSH, and v1 through `kubectl exec`."""
        return self.document.api_version == "kubeflow.org/v2beta1"

    @property
    def key_folder(self) -> str:
        return self["spec"]["sshAuthMountPath"].text or ROOT_KEY_FOLDER

    @property
    def clean_pod_policy(self) -> str:
        fields = self.run_policy["cleanPodPolicy"], self["spec"]["cleanPodPolicy"]
        return next((field.text for field in fields if field), "None")

    @property
    def deciding_names(self) -> tuple[str, ...]:
        return ("Launcher",)
