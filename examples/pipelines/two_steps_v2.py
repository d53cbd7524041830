"""Runs the steps of two job files in a row. For the KFP v2 SDK.

First: tfgen pipeline NAME.yaml --format kfp-v2 > NAME_step.py, for mnist and for evaluate.
"""

from evaluate_step import finish_evaluate, run_evaluate
from kfp import compiler, dsl
from mnist_step import finish_mnist, run_mnist


# A task cannot follow one that is under another exit handler, so one handler serves both.
@dsl.pipeline
def finish_all():
    finish_mnist()
    finish_evaluate().set_display_name("finish evaluate")


@dsl.pipeline(name="two-steps")
def pipeline():
    with dsl.ExitHandler(finish_all()):
        training = run_mnist()
        run_evaluate().after(training)


if __name__ == "__main__":
    compiler.Compiler().compile(pipeline, "two-steps-v2.yaml")
