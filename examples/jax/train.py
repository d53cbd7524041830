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
