"""For each rule about the kinds with a map of roles: pairs of a faulty input and a sound one."""

from tests.checks.jobs import pair
from tests.checks.kinds.jobs import MPIRUN, SHM, elastic, gpus, mpi, operator_job, pytorch

ONE = "replicas: 1"
TWO_PROCESSES = "nprocPerNode: '2'"
NOT_ROOT = "securityContext: {runAsUser: 1000}"
ENDS = "runPolicy: {activeDeadlineSeconds: 9, $}"
POD_ENDS = "activeDeadlineSeconds: 9"


def running(command, spec="nprocPerNode: '1'"):
    return pytorch(spec, f"command: [{command}]")


def with_gpus(command, spec="", count=2):
    return pytorch(spec, f"command: [{command}], {gpus(count)}", SHM)


def with_variables(variables):
    return pytorch(container=f"env: [{variables}]")


def jax(container="", spec="", worker="replicas: 2", pod=""):
    return operator_job("JAXJob", spec, container, pod, Worker=worker)


def xgboost(master, container=""):
    return operator_job("XGBoostJob", "", container, Master=master, Worker="")


def launching(command, spec="", worker="", pod=""):
    return mpi(spec, f"command: [{command}]", worker, pod)


def mpi_v1(spec="", **options):
    return mpi(spec, version="v1", **options)


def named(name, job):
    return job | {"metadata": {"name": name}}


def master_without_gpus():
    job = with_gpus("torchrun, a.py", "nprocPerNode: '1'", 1)
    job["spec"]["pytorchReplicaSpecs"]["Master"] = pytorch()["spec"]["pytorchReplicaSpecs"][
        "Master"
    ]
    return job


def on_fabric(variable, text, device):
    container = f"env: [{{name: {variable}, value: {text}}}], resources: {{limits: {{cpu: 1, $}}}}"
    return pair(jax, container, "", f"{device}: 1")


def retried_xgboost(policy):
    role = f"{ONE}, restartPolicy: {policy}"
    return operator_job("XGBoostJob", ENDS.replace("$", ""), "", POD_ENDS, Master=role)


# What a webhook, the API server or a controller refuses.
REFUSED = {
    "no-main-container": [
        pair(lambda name: pytorch(container=name), "name: $", "main", "pytorch"),
        pair(jax, "name: $", "main", "jax"),
    ],
    "unknown-role": [
        (pytorch(master=ONE), pytorch(Master=ONE)),
        (pytorch(Master=ONE, Chief=ONE), pytorch()),
    ],
    "missing-role": [
        (operator_job("XGBoostJob", Worker=""), xgboost(ONE)),
        (pytorch("elasticPolicy: {}", Master=ONE), elastic("")),
    ],
    "invalid-replicas": [
        (xgboost(""), xgboost(ONE)),
        (pytorch(Master="replicas: 2"), pytorch(Master=ONE)),
        (pytorch(Master=ONE, Worker="replicas: 0"), pytorch()),
    ],
    "invalid-elastic-policy": [
        (elastic("nProcPerNode: 2", spec=TWO_PROCESSES), elastic("", spec=TWO_PROCESSES))
    ],
}

ADMITTED = {
    "invalid-elastic-policy": [
        pair(elastic, "minReplicas: 2, maxReplicas: $", "1", "4"),
        pair(elastic, "minReplicas: $, maxReplicas: 4", "3", "2"),
        pair(elastic, "rdzvConf: [$]", "", "{key: timeout, value: '9'}"),
    ],
    "elastic-pods-left-out": [(elastic("", Master=ONE), elastic("maxReplicas: 3", Master=ONE))],
    "elastic-never-restarts": [
        (
            elastic("minReplicas: 1, maxReplicas: 2", "replicas: 2"),
            elastic("minReplicas: 1, maxReplicas: 2"),
        )
    ],
    "deprecated-field": [(elastic("nProcPerNode: 2"), elastic("", spec=TWO_PROCESSES))],
    "pytorch-no-rendezvous": [
        pair(
            lambda container: pytorch(container=container, Worker="replicas: 2"),
            "args: [$]",
            "'--rank=0'",
            "'--init-method=file:///a'",
        )
    ],
    "needs-torchrun": [
        pair(with_gpus, "$, a.py", "python", "torchrun"),
        pair(lambda command: running(command, TWO_PROCESSES), "$, a.py", "python3", "torchrun"),
    ],
    "torchrun-mismatch": [
        pair(running, "torchrun, --nnodes=$, a.py", "1", "2"),
        pair(running, "torchrun, $", "--standalone, a.py", "a.py, --standalone"),
        pair(running, "torchrun, --master_addr, $, a.py", "localhost", "ranker-master-0"),
        pair(running, "torchrun, --rdzv-backend=$, a.py", "c10d", "static"),
        pair(with_gpus, "torchrun, --nproc-per-node=$, a.py", "4", "2"),
        pair(lambda spec: with_gpus("torchrun, a.py", spec), "nprocPerNode: '$'", "1", "2"),
        (
            running("torchrun, '--nnodes=$(WORLD_SIZE)', a.py", TWO_PROCESSES),
            running("torchrun, '--nnodes=$(WORLD_SIZE)', a.py"),
        ),
    ],
    "process-per-node-cpu": [(running("torchrun, a.py", ""), with_gpus("torchrun, a.py"))],
    "nccl-without-gpu": [pair(running, "python, a.py, --backend, $", "nccl", "gloo")],
    "small-shared-memory": [pair(running, "python, a.py, --num-workers=$", "8", "0")],
    "uneven-gpus": [(master_without_gpus(), with_gpus("torchrun, a.py", count=1))],
    "unknown-host": [
        pair(running, "python, a.py, --master-addr, $", "old-master-0", "ranker-master-0"),
        pair(running, "python, a.py, 'tcp://ranker-worker-$:23456'", "1", "0"),
    ],
    "variable-replaced": [pair(with_variables, "{name: $, value: a}", "MASTER_ADDR", "ADDRESS")],
    "variable-not-set": [
        pair(running, "python, a.py, '--rank=$'", "$(NODE_RANK)", "$(RANK)"),
        pair(with_variables, "{name: A, value: '$'}", "$(RANK)", "0"),
    ],
    "address-without-port": [
        pair(jax, "args: ['$']", "$(COORDINATOR_ADDRESS)", "$(COORDINATOR_ADDRESS):6666")
    ],
    "port-not-used": [
        pair(
            lambda ports: xgboost(ONE, ports),
            "ports: [{containerPort: 9991, name: $}]",
            "xgboost-port",
            "xgboostjob-port",
        )
    ],
    "fabric-not-requested": [
        on_fabric("FI_PROVIDER", "efa", "vpc.amazonaws.com/efa"),
        on_fabric("NCCL_IB_HCA", "mlx5", "rdma/hca_shared_devices_a"),
    ],
    "ttl-misses-failure": [
        pair(
            lambda spec: jax("", spec, "restartPolicy: ExitCode", POD_ENDS),
            ENDS,
            "ttlSecondsAfterFinished: 600",
            "",
        )
    ],
    "xgboost-lost-pod": [pair(retried_xgboost, "$", "OnFailure", "ExitCode")],
    "setting-ignored": [
        (operator_job("PaddleJob", "elasticPolicy: {}", Worker=""), jax()),
        (elastic("standalone: true"), elastic("standalone: false")),
        pair(elastic, "rdzvBackend: etcd, $", "", "rdzvHost: etcd"),
        pair(mpi, "runPolicy: {cleanPodPolicy: Running, $}", "ttlSecondsAfterFinished: 9", ""),
        pair(mpi_v1, "cleanPodPolicy: $", "All", "Running"),
        (mpi_v1(Worker=""), mpi_v1()),
        (mpi_v1(worker="args: [a]"), mpi_v1(worker="command: [a]")),
        (mpi_v1(Launcher="restartPolicy: ExitCode"), mpi_v1(Launcher="restartPolicy: Never")),
        (mpi(Launcher="restartPolicy: Never"), mpi(Launcher="restartPolicy: OnFailure")),
    ],
    # An MPIJob has no webhook.
    "missing-role": [(mpi(Launcher=None), mpi(Worker=None))],
    "invalid-replicas": [
        (mpi(Launcher="replicas: 2"), mpi(Launcher=ONE)),
        (mpi(Worker=""), mpi(Worker=ONE)),
    ],
    "invalid-name": [(named("1st", mpi()), named("1st", mpi_v1()))],
    "name-too-long": [
        (named("a" * 55, job), named("a" * 54, job)) for job in (pytorch(), jax(), mpi())
    ],
    "no-main-container": [pair(mpi_v1, "mainContainer: $", "main", "mpi")],
    "duplicate-entry": [
        pair(
            lambda mount: mpi(worker=mount, pod="volumes: [{name: a, emptyDir: {}}]"),
            "volumeMounts: [{name: a, mountPath: $}]",
            "/root/.ssh",
            "/root/.cache",
        )
    ],
    "never-succeeds": [(mpi_v1(Launcher="restartPolicy: Always"), mpi_v1())],
    "pods-left-running": [(mpi("runPolicy: {}"), mpi())],
    "no-cluster-dns": [
        (
            mpi_v1(pod="hostNetwork: true"),
            mpi(pod="hostNetwork: true", worker="ports: [{containerPort: 2222}]"),
        )
    ],
    "mpi-versions-mixed": [([mpi_v1(), named("b", mpi())], [mpi(), named("b", mpi())])],
    "mpi-slots-mismatch": [
        pair(launching, MPIRUN + ", -np, '$', a", "4", "2"),
        pair(launching, MPIRUN + ", -np, '$', a", "1", "2"),
        pair(lambda spec: launching(MPIRUN, spec, gpus(2), SHM), "$", "", "slotsPerWorker: 2"),
    ],
    "mpi-workers-unused": [
        pair(launching, "$ python, a.py", "", MPIRUN + ","),
        pair(launching, "deepspeed, $ a.py", "", "--hostfile=/etc/mpi/hostfile,"),
    ],
    "mpi-implementation-mismatch": [
        pair(
            lambda spec: launching("mpirun, -ppn, '1', a", spec),
            "$",
            "",
            "mpiImplementation: Intel",
        ),
        pair(lambda spec: launching(MPIRUN + ", a", spec), "$", "mpiImplementation: MPICH", ""),
    ],
    "mpirun-as-root": [pair(launching, "$, a", "mpirun", MPIRUN)],
    "mpi-variable-not-forwarded": [
        pair(
            lambda command: launching(command, worker="env: [{name: NCCL_DEBUG, value: INFO}]"),
            MPIRUN + ", $ a",
            "",
            "-x, NCCL_DEBUG=INFO,",
        )
    ],
    "mpi-worker-without-sshd": [
        pair(
            lambda command: mpi(worker=command), "command: [$]", "sleep, 9d", "/usr/sbin/sshd, -De"
        )
    ],
    "mpi-ssh-keys-misplaced": [
        pair(lambda spec: mpi(spec, NOT_ROOT), "$", "", "sshAuthMountPath: /home/mpi/.ssh")
    ],
    "mpi-launcher-gpu-unused": [
        pair(
            lambda spec: mpi(spec, "resources: {limits: {cpu: 1, nvidia.com/gpu: 1}}"),
            "runLauncherAsWorker: $",
            "false",
            "true",
        )
    ],
    "host-network-clash": [
        pair(
            lambda ports: mpi("", "", ports, "hostNetwork: true"),
            "ports: [$]",
            "",
            "{containerPort: 2222}",
        )
    ],
    "mpi-launcher-starts-early": [
        pair(
            mpi,
            "runPolicy: {cleanPodPolicy: Running, backoffLimit: 0}, launcherCreationPolicy: $",
            "AtStartup",
            "WaitForWorkersReady",
        )
    ],
}
