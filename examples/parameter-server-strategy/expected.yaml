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
  train.py: |
    """Only the chief runs this. Workers and parameter servers wait for its orders."""

    import tensorflow as tf

    STEPS = 40


    def points(_):
        x = tf.random.uniform([256, 1], -1, 1)
        return tf.data.Dataset.from_tensor_slices((x, 3 * x + 2)).repeat().batch(32)


    def run(ctx):
        strategy = ctx.strategy()
        with strategy.scope():
            slope, offset = tf.Variable(0.0), tf.Variable(0.0)

        def learn(x, y):
            with tf.GradientTape() as tape:
                loss = tf.reduce_mean((slope * x + offset - y) ** 2)
            for variable, gradient in zip(
                (slope, offset), tape.gradient(loss, (slope, offset)), strict=True
            ):
                variable.assign_sub(0.1 * gradient)
            return loss

        @tf.function
        def step(batches):
            return strategy.reduce("MEAN", strategy.run(learn, next(batches)), axis=None)

        @tf.function
        def dataset():
            return strategy.distribute_datasets_from_function(points)

        coordinator = tf.distribute.coordinator.ClusterCoordinator(strategy)
        batches = iter(coordinator.create_per_worker_dataset(dataset))
        losses = coordinator.fetch([coordinator.schedule(step, [batches]) for _ in range(STEPS)])
        return {"first_loss": losses[0], "loss": losses[-1], "device": slope.device}
immutable: true
kind: ConfigMap
metadata:
  name: parameter-server-strategy-code-d17a928b
  annotations:
    kustomize.toolkit.fluxcd.io/substitute: disabled
---
apiVersion: kubeflow.org/v1
kind: TFJob
metadata:
  name: parameter-server-strategy
  annotations:
    tfgen.dev/outputs: first_loss,loss,device
spec:
  runPolicy:
    activeDeadlineSeconds: 1800
    cleanPodPolicy: Running
  tfReplicaSpecs:
    Chief:
      replicas: 1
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
          - name: tensorflow
            command:
            - python3
            - -u
            - /tfgen/runtime/bootstrap.py
            - train:run
            env:
            - name: PYTHONPATH
              value: /tfgen/code
            - name: TFGEN_OUTPUTS
              value: /dev/termination-log
            image: tensorflow/tensorflow:2.20.0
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
            - name: tfgen-runtime
              mountPath: /tfgen/runtime
              readOnly: true
            workingDir: /tfgen/code
          volumes:
          - name: tfgen-code
            configMap:
              name: parameter-server-strategy-code-d17a928b
              items:
              - key: train.py
                path: train.py
          - name: tfgen-runtime
            configMap:
              name: parameter-server-strategy-code-d17a928b
              items:
              - key: tfgen.bootstrap.py
                path: bootstrap.py
    PS:
      replicas: 1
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
          - name: tensorflow
            command:
            - python3
            - -u
            - /tfgen/runtime/bootstrap.py
            - train:run
            env:
            - name: PYTHONPATH
              value: /tfgen/code
            - name: TFGEN_OUTPUTS
              value: /dev/termination-log
            image: tensorflow/tensorflow:2.20.0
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
            - name: tfgen-runtime
              mountPath: /tfgen/runtime
              readOnly: true
            workingDir: /tfgen/code
          volumes:
          - name: tfgen-code
            configMap:
              name: parameter-server-strategy-code-d17a928b
              items:
              - key: train.py
                path: train.py
          - name: tfgen-runtime
            configMap:
              name: parameter-server-strategy-code-d17a928b
              items:
              - key: tfgen.bootstrap.py
                path: bootstrap.py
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
          - name: tensorflow
            command:
            - python3
            - -u
            - /tfgen/runtime/bootstrap.py
            - train:run
            env:
            - name: PYTHONPATH
              value: /tfgen/code
            - name: TFGEN_OUTPUTS
              value: /dev/termination-log
            image: tensorflow/tensorflow:2.20.0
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
            - name: tfgen-runtime
              mountPath: /tfgen/runtime
              readOnly: true
            workingDir: /tfgen/code
          volumes:
          - name: tfgen-code
            configMap:
              name: parameter-server-strategy-code-d17a928b
              items:
              - key: train.py
                path: train.py
          - name: tfgen-runtime
            configMap:
              name: parameter-server-strategy-code-d17a928b
              items:
              - key: tfgen.bootstrap.py
                path: bootstrap.py
