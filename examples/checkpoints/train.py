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
