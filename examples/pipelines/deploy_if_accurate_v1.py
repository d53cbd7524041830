"""Trains, and deploys the model only if it is accurate enough. For the KFP v1 SDK.

First: tfgen pipeline mnist.yaml --format kfp-v1 > mnist_step.py
"""

from kfp import compiler, components, dsl
from mnist_step import finish_mnist, run_mnist


@components.create_component_from_func
def deploy(model: str):
    print("deploying", model)


@dsl.pipeline(name="deploy-if-accurate")
def pipeline(workers: int = 4):
    with dsl.ExitHandler(finish_mnist()):
        training = run_mnist(workers=workers, learning_rate="3e-4")
        with dsl.Condition(training.outputs["accuracy"] > 0.8):
            deploy(training.outputs["model"])


if __name__ == "__main__":
    compiler.Compiler().compile(pipeline, "deploy-if-accurate-v1.yaml")
