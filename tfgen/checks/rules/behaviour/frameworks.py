"""Jobs whose pods do not get what their framework needs to find each other."""

import re

from tfgen.checks.engine import Faults, rule
from tfgen.checks.views import Job, Role
from tfgen.phrases import quoted

_PYTORCH_LAUNCHER = re.compile(
    r"(?<![\w.=-])(torchrun|torch\.distributed\.(run|launch))(?![\w./-])"
)
_TENSORFLOW_1 = re.compile(r"(tensorflow|tf)[^/]*[:-]v?1\.\d")


def runs_tensorflow_1(role: Role) -> bool:
    return role.trainer is not None and bool(_TENSORFLOW_1.search(role.trainer["image"].text))


@rule(
    "wrong-framework",
    "warning",
    on="TFJob.role",
    mentions=("torch",),
    reason="A TFJob's pods get only TF_CONFIG. torchrun finds no rank or address there, so each "
    "pod trains alone or waits for ever.",
    fix="Set `framework: pytorch` in the job file, or write a PyTorchJob.",
)
def wrong_framework(role: Role) -> Faults:
    if role.trainer is None:
        return
    for word in role.trainer.words:
        if not word.is_unknown and (found := _PYTORCH_LAUNCHER.search(word.text)):
            yield word.fault(f"{quoted(found[0])} starts PyTorch, and this is a TensorFlow job")
            return


@rule(
    "dynamic-workers-unconnected",
    "warning",
    on="TFJob",
    mentions=("enableDynamicWorker",),
    reason="With `enableDynamicWorker`, each worker's TF_CONFIG lists only itself and the "
    "parameter servers. Only TensorFlow 1's asynchronous training works with that.",
    fix="Remove `enableDynamicWorker` (`run.dynamicWorkers` in a job file).",
)
def dynamic_workers_unconnected(job: Job) -> Faults:
    field, worker = job["spec"]["enableDynamicWorker"], job.role("Worker")
    if not field or worker is None or job.is_converted:
        return
    if "PS" not in [role.name for role in job.active_roles]:
        if worker.replicas > 1:
            yield field.fault("with no parameter server, each dynamic worker trains alone")
    elif not runs_tensorflow_1(worker):
        yield field.fault("TensorFlow 2's ParameterServerStrategy fails on dynamic workers")
