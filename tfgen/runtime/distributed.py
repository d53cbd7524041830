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
