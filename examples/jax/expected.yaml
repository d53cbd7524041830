apiVersion: v1
data:
  tfgen.bootstrap.py: |
    """Calls a function as one replica of a TFJob: bootstrap.py MODULE:FUNCTION [ARGUMENT]..."""

    from __future__ import annotations

    import contextlib
    import importlib
    import inspect
    import json
    import os
    import signal
    import sys
    import tempfile
    import time
    import traceback
    from pathlib import Path
    from typing import Any, NoReturn

    MESSAGE_BYTES = 4096  # all that Kubernetes keeps of a termination message
    TPU_VARIABLES = ("KUBE_GOOGLE_CLOUD_TPU_ENDPOINTS", "TPU_NAME", "TPU_CONFIG")


    class Failure(Exception):
        """Its message says it all, without a traceback."""


    class Context:
        """This pod's place in the job."""

        def __init__(self, args: list[str]) -> None:
            # The operator sets no TF_CONFIG in a job of one pod.
            config = json.loads(os.environ.get("TF_CONFIG") or "{}")
            task = config.get("task", {})
            self.args = args
            self.cluster: dict[str, Any] = config.get("cluster", {})
            self.role: str = task.get("type", "worker")
            self.index = int(task.get("index", 0))
            leader = next((role for role in ("chief", "master") if role in self.cluster), "worker")
            self.is_chief = not self.cluster or (self.role, self.index) == (leader, 0)
            self._task_type = "chief" if self.role == "master" else self.role
            self._strategy: Any = None

        def strategy(self) -> Any:
            """The strategy for the job's roles and devices. Call it before any other TensorFlow op."""
            if self._strategy is None:
                self._strategy = self._new_strategy()
            return self._strategy

        def serve(self) -> NoReturn:
            """Runs a TensorFlow server for others to use, until the pod is stopped."""
            _server = self._start_server()
            while True:  # Server.join() would keep signals from being handled
                time.sleep(3600)

        def _new_strategy(self) -> Any:
            import tensorflow as tf

            if "," in os.environ.get("TPU_WORKER_HOSTNAMES", ""):
                raise Failure("ctx.strategy() cannot drive a TPU slice of several hosts; make your own")
            if any(os.environ.get(name) for name in TPU_VARIABLES):
                return tpu_strategy(tf)
            if self.role == "evaluator" or sum(map(len, self._trainers().values())) < 2:
                has_gpus = len(tf.config.list_physical_devices("GPU")) > 1
                return tf.distribute.MirroredStrategy() if has_gpus else tf.distribute.get_strategy()
            if not self.cluster.get("ps"):
                return tf.distribute.MultiWorkerMirroredStrategy(self._resolver(self._task_type))
            if self.role == "worker":  # with no chief, worker 0 both works and coordinates
                self._server = self._start_server()
                return tf.distribute.ParameterServerStrategy(self._resolver(None))
            return tf.distribute.ParameterServerStrategy(self._resolver("chief"))

        def _trainers(self) -> dict[str, Any]:
            """The cluster as strategies want it: with `chief` for `master`, and no evaluator."""
            return {
                "chief" if role == "master" else role: hosts
                for role, hosts in self.cluster.items()
                if hosts and role != "evaluator"
            }

        def _resolver(self, task_type: str | None) -> Any:
            import tensorflow as tf

            return tf.distribute.cluster_resolver.SimpleClusterResolver(
                tf.train.ClusterSpec(self._trainers()),
                task_type=task_type,
                task_id=self.index,
                num_accelerators={"GPU": len(tf.config.list_physical_devices("GPU"))},
                rpc_layer="grpc",
            )

        def _start_server(self) -> Any:
            import tensorflow as tf

            # With dynamic workers, a role's addresses are a map by index.
            cluster = {
                role: {int(key): hosts[key] for key in hosts} if isinstance(hosts, dict) else hosts
                for role, hosts in self._trainers().items()
            }
            role = self._task_type
            server = tf.distribute.Server(cluster or {role: ["localhost:2222"]}, role, self.index)
            print(f"tfgen: serving as {role} {self.index}", file=sys.stderr)
            return server

        def _wait_for_peers(self) -> None:
            """A mirrored worker that left early would bring down one that is still saving."""
            if type(self._strategy).__name__ == "CollectiveAllReduceStrategy":
                import tensorflow as tf

                self._strategy.reduce("SUM", self._strategy.run(lambda: tf.ones([])), axis=None)


    def tpu_strategy(tf: Any) -> Any:
        # The resolver knows `local` only as its argument.
        resolver = tf.distribute.cluster_resolver.TPUClusterResolver(os.environ.get("TPU_NAME"))
        tf.config.experimental_connect_to_cluster(resolver)
        tf.tpu.experimental.initialize_tpu_system(resolver)
        return tf.distribute.TPUStrategy(resolver)


    def load(entrypoint: str) -> Any:
        module_name, _, name = entrypoint.partition(":")
        module = importlib.import_module(module_name)
        if not callable(getattr(module, name, None)):
            raise Failure(f"the module {module_name} has no function {name}")
        return getattr(module, name)


    def as_scalar(value: Any) -> Any:
        """NumPy's and TensorFlow's scalars as Python's."""
        plain = value.numpy() if hasattr(value, "numpy") else value
        if isinstance(plain, bytes):
            return plain.decode()
        if getattr(plain, "shape", None) != ():
            raise TypeError(f"it holds a value of type {type(value).__name__}")
        return plain.item()


    def encoded(result: Any) -> bytes:
        if not isinstance(result, dict):
            raise Failure(f"the outputs must be returned as a dict, not {type(result).__name__}")
        try:
            data = json.dumps(result, default=as_scalar, allow_nan=False, ensure_ascii=False).encode()
        except (TypeError, ValueError) as error:
            raise Failure(f"the result is not JSON: {error}: {result!r:.500}") from None
        if len(data) > MESSAGE_BYTES:
            raise Failure(
                f"the result takes {len(data)} bytes, and outputs hold {MESSAGE_BYTES}; "
                "save it on a volume and return its path"
            )
        return data


    def run(entrypoint: str, args: list[str]) -> None:
        context = Context(args)
        if context.cluster.get("ps"):
            os.environ.setdefault("GRPC_FAIL_FAST", "use_caller")  # lets a worker restart
            if context.role in ("ps", "worker") and not context.is_chief:
                context.serve()
        function = load(entrypoint)
        result = function(context) if inspect.signature(function).parameters else function()
        context._wait_for_peers()
        if context.is_chief and result is not None:
            print(f"tfgen: {entrypoint} returned {result!r:.1000}", file=sys.stderr)
            if outputs := os.environ.get("TFGEN_OUTPUTS"):
                Path(outputs).write_bytes(encoded(result))


    def fail(summary: str, status: int = 1, details: str = "") -> NoReturn:
        print(details or f"tfgen: {summary}", file=sys.stderr, flush=True)
        head = summary.encode(errors="replace")[: MESSAGE_BYTES // 2] + b"\n\n"
        message = head + details.encode(errors="replace")[len(head) - MESSAGE_BYTES :]
        path = Path(os.environ.get("TFGEN_OUTPUTS") or "/dev/termination-log")
        with contextlib.suppress(OSError):
            if os.environ.get("TFGEN_OUTPUTS") or path.exists():
                path.write_bytes(message.decode(errors="ignore").strip().encode())
            sys.stdout.flush()
        os._exit(status)  # TensorFlow's exit handlers would wait for the other replicas


    def keras_advice(details: str) -> str:
        is_keras_3 = getattr(sys.modules.get("keras"), "__version__", "2")[0] != "2"
        if not (is_keras_3 and os.environ.get("TF_CONFIG") and "/keras/src/" in details):
            return ""
        return (
            "tfgen: Keras 3 cannot run model.fit on several pods. Use tf.keras, add tf_keras to "
            "code.requirements, and set TF_USE_LEGACY_KERAS=1 in env.\n"
        )


    def main() -> None:
        del sys.argv[0]
        sys.path[0] = str(Path.cwd())
        if not os.access(os.environ.get("HOME", ""), os.W_OK):  # a user that the image does not know
            with contextlib.suppress(OSError):
                os.environ["HOME"] = tempfile.mkdtemp()
        # A container's first process ignores signals that it does not handle.
        signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
        try:
            run(sys.argv[0], sys.argv[1:])
        except Failure as error:
            fail(str(error))
        except SystemExit as stop:
            if isinstance(stop.code, int) and stop.code:
                fail(f"exited with status {stop.code}", stop.code)
            elif stop.code:
                fail(str(stop.code))
        except Exception as error:
            details = traceback.format_exc()
            fail(f"{type(error).__name__}: {error}", details=details + keras_advice(details))


    if __name__ == "__main__":
        main()
  tfgen.distributed.py: |
    """Calls a function in each process of a job: distributed.py pytorch|jax MODULE:FUNCTION [ARG]..."""

    from __future__ import annotations

    import functools
    import inspect
    import json
    import os
    import signal
    import sys
    from pathlib import Path
    from typing import Any

    import bootstrap  # type: ignore[import-not-found]

    # Holds the command line in the processes that torchrun starts, which would rewrite a `$` in it.
    ARGUMENTS = "TFGEN_ARGUMENTS"
    SCRIPT = str(Path(__file__).absolute())


    class Context:
        """This process's place in the job."""

        def __init__(
            self, args: list[str], rank: int, world_size: int, local_rank: int, device: Any
        ) -> None:
            self.args = args
            self.rank = rank
            self.world_size = world_size
            self.local_rank = local_rank
            self.device = device
            self.is_chief = rank == 0


    def call(entrypoint: str, context: Context) -> None:
        function = bootstrap.load(entrypoint)
        result = function(context) if inspect.signature(function).parameters else function()
        if context.is_chief and result is not None:
            if isinstance(result, dict):  # `item` works on any device, and beside a gradient
                result = {
                    name: value.item() if getattr(value, "shape", None) == () else value
                    for name, value in result.items()
                }
            print(f"tfgen: {entrypoint} returned {result!r:.1000}", file=sys.stderr)
            if outputs := os.environ.get("TFGEN_OUTPUTS"):
                Path(outputs).write_bytes(bootstrap.encoded(result))


    def start_pytorch_processes() -> None:
        """One for each GPU. torchrun reads the pod's place in the job from the PET_ variables."""
        import torch
        from torch.distributed import run as torchrun
        from torch.distributed.elastic.multiprocessing.errors import ChildFailedError

        # The operator's `auto` would start one for each of the node's cores in a pod without GPUs.
        wanted = os.environ.get("PET_NPROC_PER_NODE", "")
        count = int(wanted) if wanted.isdigit() else max(1, torch.cuda.device_count())
        os.environ[ARGUMENTS] = json.dumps(["pytorch", *sys.argv])
        try:
            torchrun.main([f"--nproc_per_node={count}", SCRIPT])
        except ChildFailedError as error:
            status = error.get_first_failure()[1].exitcode
            if status < 0:
                bootstrap.fail(f"a process was killed by signal {-status}", 128 - status)
            os._exit(status)  # that process has left the termination message
        except Exception as error:
            if hasattr(error, "sigval"):  # torchrun was told to stop, and has stopped the processes
                sys.exit(128 + error.sigval)
            raise


    def run_pytorch(entrypoint: str, args: list[str], is_started_by_torchrun: bool) -> None:
        if not is_started_by_torchrun:
            start_pytorch_processes()
            return
        import torch
        from torch import distributed

        # When one process fails, torchrun stops the others. They must not replace its message.
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        local_rank = int(os.environ["LOCAL_RANK"])
        device = torch.device("cpu")
        if torch.cuda.is_available():
            device = torch.device("cuda", local_rank % torch.cuda.device_count())
            torch.cuda.set_device(device)
        distributed.init_process_group("nccl" if device.type == "cuda" else "gloo")
        rank, world_size = distributed.get_rank(), distributed.get_world_size()
        call(entrypoint, Context(args, rank, world_size, local_rank, device))
        if distributed.is_initialized():
            distributed.barrier()  # a process that left early would bring down one that is still saving
            distributed.destroy_process_group()


    def run_jax(entrypoint: str, args: list[str]) -> None:
        os.environ.setdefault("JAX_CPU_COLLECTIVES_IMPLEMENTATION", "gloo")
        import jax

        address = os.environ["COORDINATOR_ADDRESS"] + ":" + os.environ["COORDINATOR_PORT"]
        count, index = int(os.environ["NUM_PROCESSES"]), int(os.environ["PROCESS_ID"])
        jax.distributed.initialize(address, count, index)
        device = jax.local_devices()[0]
        call(entrypoint, Context(args, jax.process_index(), jax.process_count(), 0, device))
        jax.distributed.shutdown()


    def main() -> None:
        passed = os.environ.pop(ARGUMENTS, None)
        framework, *sys.argv[1:] = json.loads(passed) if passed else sys.argv[1:]
        pytorch = functools.partial(run_pytorch, is_started_by_torchrun=passed is not None)
        # bootstrap.py prepares the process and reports failures. Only its `run` is TensorFlow's.
        bootstrap.run = run_jax if framework == "jax" else pytorch
        bootstrap.main()


    if __name__ == "__main__":
        main()
  tfgen.install.py: |
    """Installs packages, then becomes a command: install.py FOLDER REQUIREMENT... -- COMMAND..."""

    import os
    import site
    import subprocess
    import sys
    from pathlib import Path


    def prepend(variable: str, folder: Path) -> None:
        os.environ[variable] = os.pathsep.join(filter(None, [str(folder), os.environ.get(variable)]))


    def main() -> None:
        end = sys.argv.index("--")
        folder, requirements, command = Path(sys.argv[1]), sys.argv[2:end], sys.argv[end + 1 :]
        # The folder may be all that this user can write to.
        if not os.access(os.environ.get("HOME", ""), os.W_OK):
            os.environ["HOME"] = str(folder)
        if site.ENABLE_USER_SITE:
            # Unlike --target, this keeps the image's packages, such as TensorFlow's NumPy, if they fit.
            os.environ["PYTHONUSERBASE"] = str(folder)
            options = ["--user"]
            prepend("PATH", folder / "bin")
        else:  # a virtual environment
            options = [f"--target={folder / 'site'}"]
            prepend("PYTHONPATH", folder / "site")
            prepend("PATH", folder / "site" / "bin")
        pip = [sys.executable, "-m", "pip", "install", "--no-cache-dir", "--disable-pip-version-check"]
        environment = dict(os.environ, TMPDIR=str(folder), PIP_BREAK_SYSTEM_PACKAGES="1")
        if subprocess.call([*pip, *options, *requirements], env=environment):
            sys.exit(f"tfgen: pip could not install {' '.join(requirements)}")
        try:
            os.execvp(command[0], command)
        except OSError as error:
            sys.exit(f"tfgen: cannot run {command[0]}: {error.strerror}")


    if __name__ == "__main__":
        main()
  train.py: |
    """Fits a line to made-up points, of which each process has a share."""

    import argparse

    import jax
    import numpy as np
    from jax.sharding import Mesh, NamedSharding, PartitionSpec


    @jax.jit
    def step(line, x):
        def loss_of(line):
            return ((line[0] * x + line[1] - (3 * x + 2)) ** 2).mean()

        loss, gradient = jax.value_and_grad(loss_of)(line)
        return line - 0.3 * gradient, loss


    def run(ctx):
        parser = argparse.ArgumentParser()
        parser.add_argument("--steps", type=int, default=50)
        options = parser.parse_args(ctx.args)
        print(f"Hello from rank {ctx.rank} of {ctx.world_size}, on {ctx.device}")

        across_devices = NamedSharding(Mesh(jax.devices(), "points"), PartitionSpec("points"))
        points = np.linspace(-1, 1, 64 * jax.device_count(), dtype="float32")
        x = jax.make_array_from_callback(points.shape, across_devices, lambda share: points[share])
        line = np.zeros(2, "float32")
        for _ in range(options.steps):
            line, loss = step(line, x)
        return {"world_size": ctx.world_size, "loss": float(loss)}
immutable: true
kind: ConfigMap
metadata:
  name: hello-jax-code-5b03f412
  annotations:
    kustomize.toolkit.fluxcd.io/substitute: disabled
---
apiVersion: kubeflow.org/v1
kind: JAXJob
metadata:
  name: hello-jax
  annotations:
    tfgen.dev/outputs: world_size,loss
spec:
  jaxReplicaSpecs:
    Worker:
      replicas: 2
      restartPolicy: Never
      template:
        metadata:
          annotations:
            cluster-autoscaler.kubernetes.io/safe-to-evict: "false"
            karpenter.sh/do-not-disrupt: "true"
            sidecar.istio.io/inject: "false"
        spec:
          activeDeadlineSeconds: 1800
          containers:
          - name: jax
            args:
            - --steps=50
            command:
            - python3
            - /tfgen/runtime/install.py
            - /tfgen/packages
            - jax==0.10.2
            - --
            - python3
            - -u
            - /tfgen/runtime/distributed.py
            - jax
            - train:run
            env:
            - name: PYTHONPATH
              value: /tfgen/code
            - name: TFGEN_OUTPUTS
              value: /dev/termination-log
            image: python:3.12-slim
            resources:
              limits:
                memory: 2Gi
              requests:
                cpu: "1"
                memory: 2Gi
            terminationMessagePolicy: FallbackToLogsOnError
            volumeMounts:
            - name: tfgen-code
              mountPath: /tfgen/code
              readOnly: true
            - name: tfgen-packages
              mountPath: /tfgen/packages
            - name: tfgen-runtime
              mountPath: /tfgen/runtime
              readOnly: true
            workingDir: /tfgen/code
          volumes:
          - name: tfgen-code
            configMap:
              name: hello-jax-code-5b03f412
              items:
              - key: train.py
                path: train.py
          - name: tfgen-packages
            emptyDir: {}
          - name: tfgen-runtime
            configMap:
              name: hello-jax-code-5b03f412
              items:
              - key: tfgen.bootstrap.py
                path: bootstrap.py
              - key: tfgen.distributed.py
                path: distributed.py
              - key: tfgen.install.py
                path: install.py
  runPolicy:
    activeDeadlineSeconds: 1800
    cleanPodPolicy: Running
