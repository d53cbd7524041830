"""A job's pods: finding them, and reading their logs and outputs."""

from collections import defaultdict
from collections.abc import Sequence

from tfgen.cluster.client import Cluster, Refused
from tfgen.workloads.kinds import KINDS
from tfgen.workloads.naming import LONGEST_LABEL
from tfgen.workloads.objects import JobFailed, Object, dig, title
from tfgen.workloads.results import MESSAGE_BYTES, parse_outputs

# The kubelet splits this evenly among the termination messages of a pod's containers.
POD_MESSAGE_BYTES = 12288
# With more jobs than this, a selector that names each would make the URL too long.
MOST_NAMES = 30


def pods_by_job(cluster: Cluster, jobs: Sequence[Object]) -> list[list[Object]]:
    """For each job, oldest first, and without those of another job of the same name."""

    def key(job: Object) -> tuple[str, str]:
        return job["metadata"]["namespace"], KINDS[job["kind"]].name_label

    found = defaultdict(list)
    for namespace, label in dict.fromkeys(map(key, jobs)):
        names = [job["metadata"]["name"] for job in jobs if key(job) == (namespace, label)]
        can_name = len(names) <= MOST_NAMES and max(map(len, names)) <= LONGEST_LABEL
        selector = f"{label} in ({','.join(names)})" if can_name else label
        pods = cluster.items("v1", "Pod", namespace, labelSelector=selector)
        for pod in sorted(pods, key=lambda pod: pod["metadata"]["creationTimestamp"]):
            found[namespace, label, pod["metadata"]["labels"][label]].append(pod)
    return [
        [pod for pod in found[(*key(job), job["metadata"]["name"])] if _may_belong(pod, job)]
        for job in jobs
    ]


def _may_belong(pod: Object, job: Object) -> bool:
    return not any(
        owner["name"] == job["metadata"]["name"] and owner["uid"] != job["metadata"]["uid"]
        for owner in pod["metadata"].get("ownerReferences") or []
    )


def pods_of(cluster: Cluster, job: Object) -> list[Object]:
    return pods_by_job(cluster, [job])[0]


def deciding_pods(job: Object, pods: Sequence[Object]) -> list[Object]:
    """The chief or the first worker; several if it was replaced."""
    labels = KINDS[job["kind"]].deciding_labels(job)
    return [pod for pod in pods if labels.items() <= pod["metadata"]["labels"].items()]


def training_container(pod: Object) -> str:
    known = ["node", *(kind.replicas.container for kind in KINDS.values() if kind.replicas)]
    names: list[str] = [container["name"] for container in pod["spec"]["containers"]]
    return next((name for name in names if name in known), names[0])


def container_statuses(pod: Object) -> list[Object]:
    status = pod.get("status") or {}
    return [*status.get("initContainerStatuses", []), *status.get("containerStatuses", [])]


def outputs_from(job: Object, pods: Sequence[Object]) -> Object:
    endings = [
        (pod, ending)
        for pod in deciding_pods(job, pods)
        for status in container_statuses(pod)
        if status["name"] == training_container(pod)
        and (ending := dig(status, "state", "terminated"))
        and not ending.get("exitCode")
    ]
    if not endings:
        raise JobFailed(
            f"{title(job)} succeeded, but the finished pod that holds its outputs is gone\n"
            "  fix: Keep finished pods: do not use `cleanPods: All` or a very short `ttl`."
        )
    pod, ending = endings[-1]
    containers = len(pod["spec"]["containers"]) + len(pod["spec"].get("initContainers", []))
    limit = min(MESSAGE_BYTES, POD_MESSAGE_BYTES // containers)
    return parse_outputs(job, ending.get("message") or "", pod["metadata"]["name"], limit)


def read_log(cluster: Cluster, pod: Object, **query: object) -> str:
    path = "/api/v1/namespaces/{namespace}/pods/{name}/log".format_map(pod["metadata"])
    return cluster.text(path, **query)


def _current_container(pod: Object) -> str:
    """The trainer, unless the pod has not got past an init container, such as the git clone."""
    statuses = {each["name"]: each for each in container_statuses(pod)}
    for each in pod["spec"].get("initContainers") or []:
        status, is_sidecar = statuses.get(each["name"]), each.get("restartPolicy") == "Always"
        if status and not is_sidecar and dig(status, "state", "terminated", "exitCode") != 0:
            return str(each["name"])
    return training_container(pod)


class LogReader:
    """Gives each line of a pod's log once, however often the connection breaks."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        # By pod and container: the last line's time, and the number of lines with that time.
        self._positions: dict[tuple[str, str], tuple[str, int]] = {}

    def new_lines(self, pod: Object) -> list[str]:
        key = pod["metadata"]["uid"], _current_container(pod)
        last, count = self._positions.get(key, ("", 0))
        query = {"container": key[1], "timestamps": "true"}
        try:
            log = read_log(self._cluster, pod, **query, **({"sinceTime": last} if last else {}))
        except Refused as refusal:
            if refusal.status == 403:
                raise
            return []  # the container has not started, or its node is out of reach for now
        # A line without a time is the kubelet's own, such as "unable to retrieve container logs".
        timed = (line for line in log.split("\n") if line[:4].isdecimal())
        lines = [line.partition(" ") for line in timed if line >= last]
        if stamps := [stamp for stamp, _, _ in lines]:
            self._positions[key] = max(stamps), stamps.count(max(stamps))
        return [text for _, _, text in lines[count if stamps[:1] == [last] else 0 :]]
