"""Which TPU slices exist, as the jsonnet library says."""

import json
from typing import NamedTuple

from tfgen.bundled import bundled_folder
from tfgen.library_functions import call_function

GENERATIONS = json.loads((bundled_folder("jsonnet-lib") / "tables/tpu.json").read_bytes())
# By the value of the node label `cloud.google.com/gke-tpu-accelerator`.
ACCELERATORS = {entry["accelerator"]: entry for entry in GENERATIONS.values()}


class Layout(NamedTuple):
    hosts: int
    chips_per_host: int


def layouts(accelerator: str, topology: str) -> list[Layout]:
    """The ways in which the slice's chips can be spread over hosts; none if it does not exist."""
    if accelerator not in ACCELERATORS:
        return []
    generation = ACCELERATORS[accelerator]
    found = call_function("util/tpu-layouts.libsonnet", "layouts", generation, topology)
    return [Layout(each["hosts"], each["chipsPerHost"]) for each in found]
