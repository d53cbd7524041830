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
    """Fits a line, and goes on from the last epoch that was saved."""

    import argparse

    import numpy as np
    from tensorflow import keras


    def run(ctx):
        parser = argparse.ArgumentParser()
        parser.add_argument("--epochs", type=int)
        parser.add_argument("--checkpoints")
        options = parser.parse_args(ctx.args)

        with ctx.strategy().scope():
            model = keras.Sequential([keras.Input([1]), keras.layers.Dense(1)])
            model.compile(optimizer=keras.optimizers.SGD(0.1), loss="mse")

        x = np.linspace(-1, 1, 256).reshape(-1, 1)
        backup = keras.callbacks.BackupAndRestore(options.checkpoints, delete_checkpoint=False)
        model.fit(x, 3 * x + 2, epochs=options.epochs, callbacks=[backup], verbose=2)
immutable: true
kind: ConfigMap
metadata:
  name: checkpoints-code-c6eeff7f
  annotations:
    kustomize.toolkit.fluxcd.io/substitute: disabled
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: checkpoints-checkpoints
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
spec:
  accessModes:
  - ReadWriteMany
  resources:
    requests:
      storage: 10Gi
---
apiVersion: kubeflow.org/v1
kind: TFJob
metadata:
  name: checkpoints
spec:
  runPolicy:
    backoffLimit: 5
    cleanPodPolicy: Running
  tfReplicaSpecs:
    Worker:
      replicas: 2
      restartPolicy: OnFailure
      template:
        metadata:
          annotations:
            cluster-autoscaler.kubernetes.io/safe-to-evict: "false"
            karpenter.sh/do-not-disrupt: "true"
            sidecar.istio.io/inject: "false"
        spec:
          containers:
          - name: tensorflow
            args:
            - --checkpoints=/checkpoints/single
            - --epochs=2
            command:
            - python3
            - /tfgen/runtime/install.py
            - /tfgen/packages
            - tf_keras~=2.20.0
            - --
            - python3
            - -u
            - /tfgen/runtime/bootstrap.py
            - train:run
            env:
            - name: PYTHONPATH
              value: /tfgen/code
            - name: TF_USE_LEGACY_KERAS
              value: "1"
            image: tensorflow/tensorflow:2.20.0
            resources:
              limits:
                memory: 2Gi
              requests:
                cpu: "1"
                memory: 2Gi
            terminationMessagePolicy: FallbackToLogsOnError
            volumeMounts:
            - name: checkpoints
              mountPath: /checkpoints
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
          - name: checkpoints
            persistentVolumeClaim:
              claimName: checkpoints-checkpoints
          - name: tfgen-code
            configMap:
              name: checkpoints-code-c6eeff7f
              items:
              - key: train.py
                path: train.py
          - name: tfgen-packages
            emptyDir: {}
          - name: tfgen-runtime
            configMap:
              name: checkpoints-code-c6eeff7f
              items:
              - key: tfgen.bootstrap.py
                path: bootstrap.py
              - key: tfgen.install.py
                path: install.py
