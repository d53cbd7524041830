"""What a job's pods can tell: why they wait, what they print, and how they failed."""

from tfgen.cluster.client import Cluster, Refused
from tfgen.workloads.kinds import KINDS
from tfgen.workloads.objects import Object, condition, dig, explanation

LAST_LINES = 30
TRAINING_CONTAINERS = ("tensorflow", "pytorch", "node")


def pods_of(cluster: Cluster, job: Object, deciding: bool = False) -> list[Object]:
    """Oldest first, and without those left over from an earlier job of the same name."""
    kind, metadata = KINDS[job["kind"]], job["metadata"]
    labels = {kind.name_label: metadata["name"], **(kind.deciding_labels(job) if deciding else {})}
    selector = ",".join(f"{key}={value}" for key, value in labels.items())
    path = f"/api/v1/namespaces/{metadata['namespace']}/pods"
    pods = [
        pod
        for pod in cluster.call("GET", path, labelSelector=selector)["items"]
        if not any(
            owner["kind"] == job["kind"] and owner["uid"] != metadata["uid"]
            for owner in pod["metadata"].get("ownerReferences") or []
        )
    ]
    return sorted(pods, key=lambda pod: pod["metadata"]["creationTimestamp"])


def training_container(pod: Object) -> str:
    names: list[str] = [container["name"] for container in pod["spec"]["containers"]]
    return next((name for name in names if name in TRAINING_CONTAINERS), names[0])


def container_statuses(pod: Object) -> list[Object]:
    status = pod.get("status") or {}
    return [*status.get("initContainerStatuses", []), *status.get("containerStatuses", [])]


def obstacles(pods: list[Object]) -> list[str]:
    """What keeps pods from running, such as no node with room or an image that is not there."""
    lines = []
    for pod in pods:
        states = [dig(each, "state", "waiting") for each in container_statuses(pod)]
        for state in [condition(pod, "PodScheduled", "False"), *states]:
            if dig(state, "reason") not in (None, "ContainerCreating", "PodInitializing"):
                lines.append(f"pod {pod['metadata']['name']} waits: {explanation(state)}")
    return lines


def _read_log(cluster: Cluster, pod: Object, **query: object) -> str:
    path = "/api/v1/namespaces/{namespace}/pods/{name}/log".format_map(pod["metadata"])
    return cluster.text(path, **query)


def post_mortem(cluster: Cluster, job: Object) -> list[str]:
    """The last lines of the container that failed first or, if none did, of the deciding pod."""
    try:
        pods = pods_of(cluster, job)
        crashes = [
            (ending, pod, status["name"], state == "lastState")
            for pod in pods
            for status in container_statuses(pod)
            for state in ["state" if dig(status, "state", "terminated") else "lastState"]
            if (ending := dig(status, state, "terminated")) and ending.get("exitCode")
        ]
        if crashes:
            # The others usually fail only because this one is gone.
            first = min(crashes, key=lambda crash: crash[0].get("finishedAt") or "")
            return _last_lines(cluster, *first)
        lines = obstacles(pods) + [
            f"pod {pod['metadata']['name']} failed: {explanation(pod['status'])}"
            for pod in pods
            if dig(pod, "status", "phase") == "Failed"
        ]
        for pod in pods_of(cluster, job, deciding=True)[-1:]:
            lines += _last_lines(cluster, {}, pod, training_container(pod), False)
        return lines
    except Refused as refusal:
        return [f"its pods cannot be read: {refusal}"]


def _last_lines(
    cluster: Cluster, ending: Object, pod: Object, container: str, previous: bool
) -> list[str]:
    heading = f"pod {pod['metadata']['name']}, container {container}"
    if ending:
        heading += f", exited with code {ending['exitCode']} ({ending.get('reason') or 'Error'})"
    log, notes = "", []
    try:
        query = {"container": container, "tailLines": LAST_LINES, "previous": str(previous).lower()}
        log = _read_log(cluster, pod, **query)
    except Refused as refusal:
        notes.append(f"its log cannot be read: {refusal}")
    # With FallbackToLogsOnError the termination message is the end of the log.
    lines = (log or ending.get("message") or "").splitlines()[-LAST_LINES:]
    return [heading + (":" if lines else ""), *(f"  | {line}" for line in lines), *notes]


class LogFollower:
    """Reports the deciding pod's lines, each once, however often the connection breaks."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._last_stamps: dict[str, str] = {}

    def catch_up(self, job: Object) -> None:
        for pod in pods_of(self._cluster, job, deciding=True)[-1:]:
            uid = pod["metadata"]["uid"]
            seen = self._last_stamps.get(uid, "")
            query = {"container": training_container(pod), "timestamps": "true"}
            if seen:
                query["sinceTime"] = seen
            try:
                log = _read_log(self._cluster, pod, **query)
            except Refused as refusal:
                if refusal.status == 403:
                    raise
                return  # the container has not started, or its node is out of reach for now
            for line in filter(None, log.split("\n")):
                stamp, _, text = line.partition(" ")
                if stamp > seen:
                    self._cluster.report(f"[{pod['metadata']['name']}] {text}")
                    self._last_stamps[uid] = stamp
