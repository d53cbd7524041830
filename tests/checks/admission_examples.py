"""For each rule about what a cluster refuses: pairs of a faulty input and a sound one."""

from tests.checks.jobs import (
    built_in,
    claim,
    job,
    pair,
    role,
    with_container,
    with_pod,
    with_resources,
    with_volume,
)

OWNER = "{apiVersion: v1, kind: Pod, name: a, uid: %s, controller: %s}"
POD = "containers: [{name: main, image: main}]"
INIT = "initContainers: [{name: fetch, image: fetch, $}]"
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
NODE_TERM = f"affinity: {{nodeAffinity: {{{REQUIRED}: {{nodeSelectorTerms: [{{$}}]}}}}}}"
POD_TERM = f"affinity: {{podAffinity: {{{REQUIRED}: [{{topologyKey: zone, $}}]}}}}"
VARIABLE = "env: [{name: A, valueFrom: {$}}]"
EXIT_CODES = """podFailurePolicy: {rules: [
    {action: FailJob, onExitCodes: {operator: In, values: [$]}}]}"""
CLAIM_SPEC = "spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}"


def with_head(fields):
    return job() | built_in("TFJob", "ranker", fields, api_version="kubeflow.org/v1")


def with_spec(fields):
    return job(spec=fields)


def with_template_metadata(fields):
    return job(Worker=role(metadata=fields))


def batch_job(policy, fields=""):
    spec = f"spec: {{template: {{spec: {{{POD}, restartPolicy: {policy}}}}}, {fields}}}"
    return built_in("Job", "fetch", spec, api_version="batch/v1")


def deployment(label):
    template = f"template: {{metadata: {{labels: {{app: {label}}}}}, spec: {{{POD}}}}}"
    spec = f"spec: {{selector: {{matchLabels: {{app: board}}}}, {template}}}"
    return built_in("Deployment", "board", spec, api_version="apps/v1")


def service(spec):
    return built_in("Service", "board", f"spec: {{{spec}}}")


def config_map(data):
    return built_in("ConfigMap", "settings", f"data: {{{data}}}")


def job_with(fields):
    return batch_job("Never", fields)


EXAMPLES = {
    "old-api-version": [pair(with_head, "apiVersion: kubeflow.org/$", "v1beta1", "v1")],
    "unserved-kind": [
        pair(with_head, "kind: $", "TfJob", "TFJob"),
        pair(with_head, "apiVersion: $", "v1", "kubeflow.org/v1"),
    ],
    "unknown-field": [
        pair(with_container, "$: /app", "working_dir", "workingDir"),
        pair(with_template_metadata, "$", "creationTimestamp: null", "name: ranker"),
    ],
    "misplaced-field": [pair(with_spec, "$", "suspend: true", "runPolicy: {suspend: true}")],
    "retired-field": [pair(with_spec, "$", "tfImage: tensorflow", "")],
    "wrong-type": [
        pair(with_resources, "requests: {cpu: $}", "0.5", "'0.5'"),
        pair(with_container, "args: [$]", "yes", "'yes'"),
    ],
    "missing-field": [
        pair(with_container, "image: $", "''", "ranker"),
        pair(with_container, "args: [$]", "null", "''"),
        pair(with_head, "kind: $", "null", "TFJob"),
    ],
    "unknown-value": [pair(with_container, "imagePullPolicy: $", "always", "Always")],
    "out-of-range": [pair(with_volume, "secret: {secretName: a, defaultMode: $}", "644", "0644")],
    "invalid-format": [
        pair(with_template_metadata, "labels: {team: $}", "a b", "a_b"),
        pair(with_template_metadata, "labels: {$: a}", "a/b/c", "a/b"),
        pair(config_map, "$: text", "src/train.py", "train.py"),
    ],
    "invalid-quantity": [
        pair(with_resources, "requests: {memory: $}", "2GB", "2G"),
        (claim("ReadWriteOnce", size="1gi"), claim("ReadWriteOnce")),
    ],
    "invalid-name": [
        pair(job, "name: $", "1st", "first"),
        pair(job, "name: null, $", "", "generateName: ranker-"),
        (built_in("ServiceAccount", "Trainer"), built_in("ServiceAccount", "1.trainer")),
    ],
    "name-too-long": [
        pair(job, "name: $", "x" * 55, "x" * 54),
        pair(job, "name: null, generateName: $", "x" * 50, "x" * 49),
    ],
    "too-large": [pair(job, "annotations: {note: $}", "x" * 2**18 + "x", "x" * 2**17)],
    "several-controllers": [
        pair(job, f"ownerReferences: [{OWNER % ('a', 'true')}, {OWNER % ('b', '$')}]", "on", "off")
    ],
    "invalid-pod-metadata": [pair(with_template_metadata, "finalizers: [$]", "keep", "a.io/keep")],
    "no-tensorflow-container": [pair(with_container, "name: $", "trainer", "tensorflow")],
    "duplicate-entry": [
        pair(with_container, "env: [{name: A}, {name: $}]", "A", "B"),
        pair(with_pod, "initContainers: [{name: $, image: a}]", "tensorflow", "fetch"),
    ],
    "one-of": [
        pair(with_container, "livenessProbe: {$}", "periodSeconds: 5", "tcpSocket: {port: 80}"),
        pair(with_container, "envFrom: [{secretRef: {name: a}, $}]", "configMapRef: {name: a}", ""),
    ],
    "no-nameservers": [
        pair(with_pod, "dnsPolicy: None, $", "", "dnsConfig: {nameservers: ['::1']}")
    ],
    "server-set-field": [pair(with_pod, "priority: $", "100", "0")],
    "workload-restart-policy": [pair(batch_job, "$", "Always", "Never")],
    "selector-mismatch": [pair(deployment, "$", "other", "board")],
    "invalid-probe": [
        pair(
            with_container, "$Probe: {grpc: {port: 1}, successThreshold: 2}", "startup", "readiness"
        )
    ],
    "init-container-probe": [
        pair(
            with_pod,
            INIT.replace("$", "startupProbe: {grpc: {port: 1}}, $"),
            "",
            "restartPolicy: Always",
        )
    ],
    "resize-needs-restart": [
        pair(
            with_container,
            "resizePolicy: [{resourceName: cpu, restartPolicy: $}]",
            "RestartContainer",
            "NotRequired",
        )
    ],
    "sleep-too-long": [
        pair(with_container, "lifecycle: {preStop: {sleep: {seconds: $}}}", "31", "30")
    ],
    "value-and-source": [
        pair(
            with_container,
            "env: [{name: A, value: $, valueFrom: {fieldRef: {fieldPath: metadata.uid}}}]",
            "a",
            "''",
        )
    ],
    "invalid-field-path": [
        pair(
            with_container,
            VARIABLE,
            "fieldRef: {fieldPath: status.podIp}",
            "fieldRef: {fieldPath: status.podIP}",
        )
    ],
    "invalid-resource-field": [
        pair(
            with_container,
            VARIABLE.replace("$", "resourceFieldRef: {resource: $}"),
            "cpu",
            "limits.cpu",
        )
    ],
    "duplicate-port-name": [
        pair(service, "ports: [{name: a, port: 1}, {name: $, port: 2}]", "a", "b")
    ],
    "invalid-service-ports": [
        pair(with_container, "ports: [{containerPort: 6006, $}]", "", "name: board"),
        pair(with_container, "ports: [{containerPort: 2222, name: $}]", "grpc", "tfjob-port"),
        pair(service, "$", "", "clusterIP: None"),
    ],
    "host-port-conflict": [
        (
            with_pod("hostNetwork: true", "ports: [{name: a, containerPort: 1, hostPort: 2}]"),
            with_pod("hostNetwork: true", "ports: [{name: a, containerPort: 1, hostPort: 1}]"),
        )
    ],
    "unknown-resource": [pair(with_resources, "limits: {cpu: 1, $: 1}", "gpu", "nvidia.com/gpu")],
    "invalid-amount": [
        pair(with_resources, "limits: {cpu: 1, nvidia.com/gpu: $}", "500m", "1"),
        pair(with_resources, "limits: {cpu: $}", "-1", "0"),
    ],
    "request-above-limit": [
        pair(with_resources, "requests: {memory: 1Gi}, limits: {memory: $}", "1G", "1024Mi")
    ],
    "request-needs-equal-limit": [
        pair(
            with_resources,
            "requests: {amd.com/gpu: 1}, limits: {cpu: 1, $}",
            "",
            "amd.com/gpu: '1'",
        )
    ],
    "huge-pages-alone": [pair(with_resources, "limits: {hugepages-2Mi: 4Mi, $}", "", "cpu: 1")],
    "pod-resources-too-small": [pair(with_pod, "resources: {limits: {cpu: $}}", "500m", "1")],
    "undeclared-resource-claim": [
        (
            with_resources("claims: [{name: gpu}], limits: {cpu: 1}"),
            with_pod(
                "resourceClaims: [{name: gpu, resourceClaimName: gpu}]",
                "resources: {claims: [{name: gpu}], limits: {cpu: 1}}",
            ),
        )
    ],
    "invalid-toleration": [
        pair(with_pod, "tolerations: [{key: a, operator: $, value: b}]", "Exists", "Equal"),
        pair(with_pod, "tolerations: [{$}]", "effect: NoSchedule", "operator: Exists"),
    ],
    "selector-values": [
        pair(
            with_pod,
            NODE_TERM.replace("$", "matchExpressions: [{key: a, operator: $}]"),
            "In",
            "Exists",
        )
    ],
    "invalid-node-field": [
        pair(
            with_pod,
            NODE_TERM.replace("$", "matchFields: [{key: $, operator: In, values: [a]}]"),
            "zone",
            "metadata.name",
        )
    ],
    "invalid-label-keys": [
        pair(with_pod, POD_TERM, "matchLabelKeys: [a]", "matchLabelKeys: [a], labelSelector: {}")
    ],
    "soft-min-domains": [
        pair(
            with_pod,
            "topologySpreadConstraints: [{maxSkew: 1, minDomains: 2, topologyKey: a, "
            "whenUnsatisfiable: $}]",
            "ScheduleAnyway",
            "DoNotSchedule",
        )
    ],
    "gated-with-node-name": [pair(with_pod, "schedulingGates: [{name: a}], $", "nodeName: a", "")],
    "privilege-conflict": [
        pair(
            with_container,
            "securityContext: {privileged: $, allowPrivilegeEscalation: no}",
            "yes",
            "no",
        )
    ],
    "invalid-profile": [
        pair(with_pod, "securityContext: {seccompProfile: {type: $}}", "Localhost", "Unconfined")
    ],
    "host-namespace-conflict": [
        pair(with_pod, "shareProcessNamespace: yes, hostPID: $", "yes", "no")
    ],
    "wrong-operating-system": [
        pair(with_pod, "os: {name: $}, securityContext: {fsGroup: 1}", "windows", "linux")
    ],
    "several-volume-sources": [
        pair(with_volume, "hostPath: {path: /a}, emptyDir: $", "{}", "null")
    ],
    "mount-without-volume": [
        (
            with_container("volumeMounts: [{name: data, mountPath: /data}]"),
            with_volume("emptyDir: {}"),
        )
    ],
    "mount-option-conflict": [
        pair(
            lambda mount: with_volume("emptyDir: {}", mount), "subPath: a, $", "subPathExpr: b", ""
        )
    ],
    "invalid-device": [
        pair(
            lambda pod: with_pod(pod, "volumeDevices: [{name: a, devicePath: /dev/a}]"),
            "volumes: [{name: a, $}]",
            "emptyDir: {}",
            "persistentVolumeClaim: {claimName: a}",
        )
    ],
    "duplicate-file": [
        pair(
            with_volume,
            "projected: {sources: [{secret: {name: a, "
            "items: [{key: a, path: a}, {key: b, path: $}]}}]}",
            "a",
            "b",
        )
    ],
    "unnamed-driver-secret": [
        pair(with_volume, "csi: {driver: a, nodePublishSecretRef: {$}}", "", "name: a")
    ],
    "invalid-claim": [
        pair(claim, "ReadWriteOncePod, $", "ReadWriteOnce", ""),
        (claim("ReadWriteOnce", size="0"), claim("ReadWriteOnce", size="0.5")),
    ],
    "invalid-indexes": [
        pair(job_with, "completionMode: Indexed, parallelism: 2, $", "", "completions: 2"),
        pair(job_with, "backoffLimitPerIndex: 1, completions: 2, $", "", "completionMode: Indexed"),
    ],
    "invalid-pod-failure-policy": [
        pair(job_with, EXIT_CODES, "2, 1", "1, 2"),
        pair(
            lambda policy: batch_job(policy, EXIT_CODES.replace("$", "1")),
            "$",
            "OnFailure",
            "Never",
        ),
    ],
    "named-claim-template": [
        pair(
            with_volume,
            f"ephemeral: {{volumeClaimTemplate: {{metadata: {{$}}, {CLAIM_SPEC}}}}}",
            "name: a",
            "",
        )
    ],
}
