"""Which TPU slices exist, from the table that the jsonnet library reads."""

import json
import math
import re
from typing import NamedTuple

from tfgen.bundled import bundled_folder

GENERATIONS = json.loads((bundled_folder("jsonnet-lib") / "tables/tpu.json").read_bytes())
# By the value of the node label `cloud.google.com/gke-tpu-accelerator`.
ACCELERATORS = {entry["accelerator"]: entry for entry in GENERATIONS.values()}

_CUBE_EDGE = 4


class Layout(NamedTuple):
    hosts: int
    chips_per_host: int


def layouts(accelerator: str, topology: str) -> list[Layout]:
    """The ways in which the slice's chips can be spread over hosts; none if it does not exist."""
    entry = ACCELERATORS.get(accelerator)
    if entry is None or not re.fullmatch(r"[1-9][0-9]{0,3}(x[1-9][0-9]{0,3}){1,2}", topology):
        return []
    edges = [int(edge) for edge in topology.split("x")]
    chips, cubes = math.prod(edges), entry["cubes"]
    is_made_of_cubes = (
        cubes is not None
        and len(edges) == 3
        and all(edge % _CUBE_EDGE == 0 for edge in edges)
        and chips <= cubes["maxChips"]
        and (edges == sorted(edges) or not cubes["ordered"])
    )
    sizes = [cubes["chipsPerHost"]] if is_made_of_cubes else entry["topologies"].get(topology, [])
    return [Layout(chips // size, size) for size in sizes]
