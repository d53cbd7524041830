"""The Jobs that download a TrainJob's data set and model before it trains."""

from tfgen.checks.engine import Faults, rule
from tfgen.checks.kinds.jobset import INITIALIZERS, STEP_LABEL
from tfgen.checks.kinds.trainjob import TrainJobSet
from tfgen.phrases import listed, quoted

_VOLUME = "initializer"
# What Trainer's own images can download.
_SCHEMES = {"dataset": ("hf", "s3", "cache"), "model": ("hf", "s3")}


@rule(
    "initializer-not-in-runtime",
    "error",
    on="TrainJobSet",
    reason="A TrainJob's `initializer` only configures a role that the runtime has: "
    "`dataset-initializer` or `model-initializer`, with a container of the same name that mounts "
    "the volume `initializer`.",
    fix="Use a runtime with that role, or remove the `initializer`.",
)
def initializer_not_in_runtime(job: TrainJobSet) -> Faults:
    settings = job.train_job["spec"]["initializer"]
    for key in settings.present(*INITIALIZERS):
        name, role = INITIALIZERS[key], job.role(INITIALIZERS[key])
        container = None if role is None else role.pod.container(name)
        if role is None or container is None:
            missing = "role" if role is None else "container"
            yield settings[key].fault(f"the runtime has no {missing} `{name}`", at_key=True)
        elif _VOLUME not in [mount["name"].value for mount in container["volumeMounts"]]:
            message = f"`{name}` mounts no volume named `initializer`"
            yield container["volumeMounts"].fault(message, "Give its volume that name.")
        elif role.step_label.value != name:
            message = f"`{name}` lacks Trainer's label, so it does not get these settings"
            fix = f"Give its Job template the label `{STEP_LABEL}: {name}`."
            yield settings[key].fault(message, fix, at_key=True)


@rule(
    "unknown-storage-scheme",
    "warning",
    on="TrainJobSet",
    reason="Trainer's initializers download from Hugging Face and S3, and fail on any other URI.",
    fix="Use `hf://` or `s3://`, or give the runtime an initializer image of your own.",
)
def unknown_storage_scheme(job: TrainJobSet) -> Faults:
    for key, name in INITIALIZERS.items():
        uri, role = job.train_job["spec"]["initializer"][key]["storageUri"], job.role(name)
        container = None if role is None else role.pod.container(name)
        is_trainers = container is not None and "kubeflow/trainer/" in container["image"].text
        if uri and is_trainers and (scheme := uri.text.partition(":")[0]) not in _SCHEMES[key]:
            yield uri.fault(f"`{name}` reads {listed(_SCHEMES[key], 'and')}, not {quoted(scheme)}")


@rule(
    "initializer-data-lost",
    "warning",
    on="TrainJobSet",
    reason="An initializer is a Job of its own. The trainer gets its files only if it waits for "
    "that Job, and mounts the same claim.",
    fix="Make the volume `initializer` a claim that both roles mount.",
)
def initializer_data_lost(job: TrainJobSet) -> Faults:
    trainer, settings = job.trainer_role, job.train_job["spec"]["initializer"]
    for key in settings.present(*INITIALIZERS):
        role = job.role(INITIALIZERS[key])
        is_served = settings[key]["storageUri"].text.startswith("cache:")
        if role is None or trainer is None or is_served:
            continue
        for volume in role.pod["volumes"]:
            if volume["name"].text == _VOLUME and volume["emptyDir"].is_set:
                message = f"the `emptyDir` of {quoted(role.name)} is gone when its pod ends"
                yield volume["emptyDir"].fault(message, at_key=True)
        if role.pod.mounted_names and not trainer.pod.mounted_names:
            yield trainer["name"].fault("the trainer does not mount the initializer's volume")
        is_ordered = job.set_spec["startupPolicy"].is_set or trainer.pod["initContainers"]
        if not (trainer["dependsOn"] or is_ordered):
            fix = f"Add `dependsOn: [{{name: {role.name}, status: Complete}}]`."
            yield trainer["name"].fault(f"training does not wait for {quoted(role.name)}", fix)
