"""Fits a line to made-up points, of which each process has a share."""

import argparse

import torch
from torch.nn.parallel import DistributedDataParallel


def run(ctx):
    parser = argparse.ArgumentParser()
    parser.add_argument("--steps", type=int, default=50)
    options = parser.parse_args(ctx.args)
    print(f"Hello from rank {ctx.rank} of {ctx.world_size}, on {ctx.device}")

    model = DistributedDataParallel(torch.nn.Linear(1, 1).to(ctx.device))
    optimizer = torch.optim.SGD(model.parameters(), lr=0.3)
    x = torch.linspace(-1, 1, 256, device=ctx.device)[ctx.rank :: ctx.world_size, None]
    for _ in range(options.steps):
        optimizer.zero_grad()
        loss = torch.nn.functional.mse_loss(model(x), 3 * x + 2)
        loss.backward()
        optimizer.step()
    return {"world_size": ctx.world_size, "loss": loss}
