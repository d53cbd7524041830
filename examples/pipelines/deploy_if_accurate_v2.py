"""Trains, and deploys the model only if it is accurate enough. For the KFP v2 SDK.

First: tfgen pipeline mnist.yaml --format kfp-v2 > mnist_step.py
"""

from kfp import compiler, dsl
from mnist_step import as_number, finish_mnist, run_mnist


@dsl.component(base_image="docker.io/library/python:3.12-slim")
def deploy(model: str):
    print("deploying", model)


@dsl.pipeline(name="deploy-if-accurate")
def pipeline(workers: int = 4):
    with dsl.ExitHandler(finish_mnist()):
        training = run_mnist(workers=workers, learning_rate="3e-4")
        accuracy = as_number(text=training.outputs["accuracy"])
        with dsl.If(accuracy.output > 0.8):
            deploy(model=training.outputs["model"])


if __name__ == "__main__":
    compiler.Compiler().compile(pipeline, "deploy-if-accurate-v2.yaml")
