"""The limits that Trainer puts on a TrainJob whose command is `tune run`."""

from tfgen.checks.amounts import gpu_count
from tfgen.checks.engine import Faults, rule
from tfgen.checks.kinds.trainjob import TrainJobSet
from tfgen.phrases import listed, quoted

# As the second and third word of the runtime's name.
_MODELS = ("llama3.2-1b", "llama3.2-3b", "llama3.3-70b", "qwen2.5-1.5b")
_SET_BY_THE_RUNTIME = (
    *("output_dir", "checkpointer.checkpoint_dir"),
    *("tokenizer.path", "tokenizer.merges_file"),
)


@rule(
    "torchtune-unsupported",
    "error",
    on="TrainJobSet",
    reason="For the command `tune run`, Trainer chooses a recipe by the runtime's name, the number "
    "of nodes and the arguments, and refuses what it has no recipe for.",
    fix="Change the setting, or write the whole command out.",
)
def torchtune_unsupported(job_set: TrainJobSet) -> Faults:
    job, role = job_set.train_job, job_set.trainer_role
    if job_set.runtime.framework != "torch" or job.trainer["command"].value != ["tune", "run"]:
        return
    name, nodes = job.reference["name"], job.trainer["numNodes"]
    model = name.text.partition("-")[2]
    if model not in _MODELS:
        fix = f"Use a runtime whose name is one word, `-` and {listed(_MODELS)}."
        yield name.fault(f"Trainer has no recipe for the runtime {quoted(name.text)}", fix)
        return
    settings = {}
    for argument in job.trainer["args"]:
        key, _, value = argument.text.partition("=")
        settings[key] = value.strip().lower()
        if key in _SET_BY_THE_RUNTIME:
            yield argument.fault(f"only the runtime may set {quoted(key)}", "Remove it.")
    is_qlora = settings.get("model.quantize_base") == "true" != settings.get("model.use_dora")
    if (nodes.value or 1) > 1:
        if model != "llama3.3-70b" or is_qlora or "model.lora_attn_modules" in settings:
            yield nodes.fault("this recipe runs on one node only", "Set `numNodes: 1`.")
    elif is_qlora and model != "llama3.3-70b" and role is not None and role.trainer is not None:
        is_one_device = 1 in (job.trainer["numProcPerNode"].value, gpu_count(role.trainer))
        if model.startswith("qwen") or not is_one_device:
            limit = "does not exist" if model.startswith("qwen") else "runs on one GPU only"
            yield job.trainer["args"].fault(f"the QLoRA recipe for {quoted(model)} {limit}")
