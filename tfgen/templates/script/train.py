"""Fits a line to made-up points."""

import argparse

import numpy as np
from tensorflow import keras


def run(ctx):
    parser = argparse.ArgumentParser()
    parser.add_argument("--epochs", type=int, default=5)
    options = parser.parse_args(ctx.args)
    print(f"Hello from {ctx.role} {ctx.index}")

    with ctx.strategy().scope():
        model = keras.Sequential([keras.Input([1]), keras.layers.Dense(1)])
        model.compile(optimizer=keras.optimizers.SGD(0.1), loss="mse")

    x = np.linspace(-1, 1, 256).reshape(-1, 1)
    losses = model.fit(x, 3 * x + 2, epochs=options.epochs, verbose=2).history["loss"]
    return {"first_loss": losses[0], "loss": losses[-1]}
