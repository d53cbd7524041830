"""For each rule about a cluster's objects: pairs of a faulty input and a sound one.

The examples of limit ranges, quotas and nodes are a list of facts, and then the job.
"""

from tests.checks.jobs import built_in, claim, job, role, value, with_pod

GPU = "nvidia.com/gpu"
SIDECAR = "restartPolicy: Always, "


def asking(resources, pod="", replicas=1):
    return job(Worker=role(f"replicas: {replicas}", pod, f"resources: {{{resources}}}"))


def with_init(resources, fields=""):
    return f"initContainers: [{{name: fetch, image: a, {fields}resources: {{{resources}}}}}]"


def limit_range(fields, type="Container"):
    return built_in("LimitRange", "caps", f"spec: {{limits: [{{type: {type}, {fields}}}]}}")


def quota(hard, fields=""):
    return built_in("ResourceQuota", "team", f"spec: {{hard: {{{hard}}}, {fields}}}")


def node(name, offers="", labels="", taints=""):
    status = {"allocatable": {"cpu": "8", "memory": "32Gi"} | value(offers)}
    fields = f"spec: {{taints: [{taints}]}}"
    return built_in("Node", name, fields, f"labels: {{{labels}}}") | {"status": status}


def under(facts, faulty, sound):
    facts = facts if isinstance(facts, list) else [facts]
    return [*facts, faulty], [*facts, sound]


def resources_under(facts, faulty, sound):
    return under(facts, asking(faulty), asking(sound))


def selecting(text, resources="requests: {cpu: 1}"):
    return asking(resources, f"nodeSelector: {{{text}}}")


def requiring(*expressions):
    terms = ", ".join(f"{{matchExpressions: [{{{each}}}]}}" for each in expressions)
    required = f"requiredDuringSchedulingIgnoredDuringExecution: {{nodeSelectorTerms: [{terms}]}}"
    return with_pod(f"affinity: {{nodeAffinity: {{{required}}}}}")


ONE_CPU = "requests: {cpu: 1}"
BOTH = "requests: {cpu: 1}, limits: {cpu: 2}"
POOLS = [
    node("small", f"{GPU}: '1'", "pool: small, gen: '3'"),
    node("large", "cpu: '32', memory: 16Gi", "pool: large, disk: ssd, gen: '5'"),
]
RESERVED = node("reserved", taints="{key: team, value: a, effect: NoSchedule}")

ADMISSION = {
    "limit-range": [
        resources_under(limit_range("default: {cpu: 2}"), "requests: {cpu: 4}", "limits: {cpu: 4}"),
        resources_under(limit_range("max: {cpu: 2}"), "requests: {cpu: 3}", "requests: {cpu: 2}"),
        resources_under(limit_range("max: {cpu: 2}"), "limits: {cpu: 2001m}", "limits: {cpu: 2}"),
        resources_under(limit_range("min: {memory: 1Gi}"), "limits: {memory: 1G}", ONE_CPU),
        resources_under(
            limit_range("maxLimitRequestRatio: {cpu: 2}"),
            "requests: {cpu: 1}, limits: {cpu: 3}",
            BOTH,
        ),
        resources_under(limit_range("maxLimitRequestRatio: {cpu: 2}"), ONE_CPU, "limits: {cpu: 1}"),
        resources_under(limit_range("max: {cpu: 2}", "Pod"), ONE_CPU, BOTH),
        resources_under(limit_range("min: {cpu: 2}", "Pod"), BOTH, "limits: {cpu: 2}"),
        under(
            limit_range("max: {cpu: 3}", "Pod"),
            asking(BOTH, with_init(BOTH, SIDECAR)),
            asking(BOTH, with_init(BOTH)),
        ),
        under(
            limit_range("max: {cpu: 2}"),
            asking(ONE_CPU, with_init("limits: {cpu: 3}")),
            asking(ONE_CPU, with_init("")),
        ),
        under(
            limit_range("max: {storage: 1Gi}", "PersistentVolumeClaim"),
            claim("ReadWriteOnce", size="2Gi"),
            claim("ReadWriteOnce"),
        ),
    ],
    "quota-needs-amount": [
        resources_under(quota("limits.cpu: 9"), ONE_CPU, BOTH),
        resources_under(quota("memory: 9Gi"), ONE_CPU, "limits: {memory: 1Gi}"),
        under(quota("cpu: 9"), asking(ONE_CPU, with_init("")), asking(ONE_CPU, with_init(ONE_CPU))),
        (
            [quota("limits.cpu: 9"), limit_range("min: {cpu: 1}"), asking(ONE_CPU)],
            [quota("limits.cpu: 9"), limit_range("default: {cpu: 1}"), asking(ONE_CPU)],
        ),
        under(
            quota("limits.cpu: 9", "scopes: [NotTerminating]"),
            asking(ONE_CPU),
            asking(ONE_CPU, "activeDeadlineSeconds: 600"),
        ),
    ],
    "over-quota": [
        under(quota("cpu: 2"), asking(ONE_CPU, replicas=3), asking(ONE_CPU, replicas=2)),
        under(quota("pods: 1"), asking(ONE_CPU, replicas=2), asking(ONE_CPU)),
        under(quota("services: 1"), asking(ONE_CPU, replicas=2), asking(ONE_CPU)),
        resources_under(quota(f"requests.{GPU}: 0"), f"limits: {{cpu: 1, {GPU}: 1}}", ONE_CPU),
        (
            [quota("limits.cpu: 3"), limit_range("default: {cpu: 2}"), asking(ONE_CPU, replicas=2)],
            [quota("limits.cpu: 4"), limit_range("default: {cpu: 2}"), asking(ONE_CPU, replicas=2)],
        ),
        (
            [quota("cpu: 0", "scopes: [NotBestEffort]"), asking(ONE_CPU)],
            [quota("pods: 0", "scopes: [PriorityClass]"), asking(ONE_CPU)],
        ),
        under(
            quota("requests.storage: 1Gi"),
            claim("ReadWriteOnce", size="2Gi"),
            claim("ReadWriteOnce"),
        ),
        under(
            quota("fast.storageclass.storage.k8s.io/persistentvolumeclaims: 0"),
            claim("ReadWriteOnce", "storageClassName: fast"),
            claim("ReadWriteOnce", "storageClassName: slow"),
        ),
    ],
}

SCHEDULING = {
    "unknown-node-label": [
        under(POOLS, selecting("pool: lagre"), selecting("pool: large")),
        under(
            POOLS,
            requiring("key: pool, operator: In, values: [tiny]"),
            requiring("key: pool, operator: In, values: [tiny]", "key: disk, operator: Exists"),
        ),
    ],
    "fits-no-node": [
        resources_under(POOLS, "requests: {cpu: 33}", "requests: {cpu: 32}"),
        resources_under(POOLS, f"limits: {{cpu: 9, {GPU}: 1}}", f"limits: {{cpu: 1, {GPU}: 1}}"),
        resources_under(POOLS, "limits: {cpu: 9, memory: 17Gi}", "limits: {cpu: 8, memory: 17Gi}"),
        under(POOLS, selecting("pool: small", "requests: {cpu: 9}"), selecting("pool: small")),
        under(POOLS, selecting("pool: small, disk: ssd"), selecting("pool: large, disk: ssd")),
        under(
            POOLS,
            requiring("key: gen, operator: Gt, values: ['5']"),
            requiring("key: gen, operator: Lt, values: ['4']"),
        ),
        under(
            POOLS,
            asking("requests: {cpu: 20}", with_init("requests: {cpu: 20}", SIDECAR)),
            asking("requests: {cpu: 20}", with_init("requests: {cpu: 20}")),
        ),
        under(
            RESERVED,
            with_pod("tolerations: [{key: team, value: b}]"),
            with_pod("tolerations: [{key: team, operator: Exists}]"),
        ),
    ],
}
