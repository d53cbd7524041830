"""For each rule about the labels of a job's pods: pairs of a faulty input and a sound one."""

from tests.checks.jobs import built_in, job, pair, role

OPERATOR = "training.kubeflow.org/"
APP = "labels: {app: ranker}"


def service(selector):
    return built_in("Service", "a", f"spec: {{clusterIP: None, selector: {{{selector}}}}}")


def spread(selector, fields="", on_job="", on_pods=""):
    term = f"topologyKey: zone, labelSelector: {{{selector}}}, {fields}"
    affinity = f"podAntiAffinity: {{requiredDuringSchedulingIgnoredDuringExecution: [{{{term}}}]}}"
    return job(on_job, Worker=role(pod=f"affinity: {{{affinity}}}", metadata=on_pods))


def reading(label, on_job="", on_pods=""):
    source = f"""fieldRef: {{fieldPath: "metadata.labels['{label}']"}}"""
    variable = f"env: [{{name: A, valueFrom: {{{source}}}}}]"
    return job(on_job, Worker=role(container=variable, metadata=on_pods))


def served(selector, on_job="", on_pods=""):
    return [service(selector), job(on_job, Worker=role(metadata=on_pods))]


DASHBOARD = built_in("Pod", "a", "spec: {containers: [{name: a, image: a}]}", APP)

EXAMPLES = {
    "operator-label-replaced": [
        pair(lambda m: job(Worker=role(metadata=m)), "labels: {$job-name: a}", OPERATOR, "")
    ],
    "renamed-label": [
        pair(service, "$job-name: a", "tf-", OPERATOR),
        pair(lambda m: served("tf-job-name: a", "", m), "$", "", "labels: {tf-job-name: a}"),
        pair(reading, "$replica-index", "tf-", OPERATOR),
        pair(lambda m: reading("task_index", "", m), "$", "", "labels: {task_index: a}"),
        pair(lambda keys: spread("", keys), "matchLabelKeys: [$job-name]", "tf-", OPERATOR),
    ],
    "operator-label-value": [
        pair(service, OPERATOR + "replica-type: $", "Worker", "worker"),
        pair(service, OPERATOR + "job-role: $", "chief", "master"),
        pair(
            spread,
            f"matchExpressions: [{{key: {OPERATOR}replica-type, operator: In, values: [ps, $]}}]",
            *("Worker", "worker"),
        ),
    ],
    "label-only-on-job": [
        pair(lambda m: served("app: ranker", APP, m), "$", "", APP),
        pair(lambda selector: served(selector, APP), "app: $", "ranker", "database"),
        (served("app: ranker", APP), [*served("app: ranker", APP), DASHBOARD]),
        pair(lambda m: spread("matchLabels: {app: ranker}", "", APP, m), "$", "", APP),
        pair(lambda m: reading("app", APP, m), "$", "", APP),
    ],
}
