"""The values that an experiment searches."""

import math
from collections.abc import Iterator

from tfgen.checks.embedded.katib import Experiment
from tfgen.checks.engine import Faults, extends, rule
from tfgen.checks.fields import Field, Undecided
from tfgen.phrases import counted, quoted

RANGE_TYPES = ("int", "double")
_RANGE_FIELDS = ("min", "max", "step")
# These read the bounds of an `int` as doubles.
_HYPEROPT = ("random", "tpe")
_OPTUNA = ("grid", "multivariate-tpe")


def number(text: str, is_whole: bool = False) -> float | None:
    try:
        value = float(int(text) if is_whole else text)
    except (ValueError, OverflowError):
        return None
    return value if math.isfinite(value) else None


@extends("duplicate-entry", on="Experiment")
def repeated_parameter(experiment: Experiment) -> Faults:
    for entries in experiment.parameters, experiment.template["trialParameters"]:
        seen = set()
        for name in (each["name"] for each in entries):
            if name.text in seen:
                yield name.fault(f"two parameters are named {quoted(name.text)}")
            seen.add(name.text)


@rule(
    "katib-search-space",
    "error",
    on="Experiment",
    reason="An `int` or a `double` is searched from `min` to `max`, and a `categorical` or "
    "`discrete` in a `list`. Katib refuses any other space, or its algorithm fails on it.",
    fix="Correct `feasibleSpace`, or `parameterType`.",
)
def search_space(experiment: Experiment) -> Faults:
    for parameter in experiment.parameters:
        try:
            yield from _space_faults(parameter, experiment.algorithm_name)
        except Undecided:
            continue


def _space_faults(parameter: Field, algorithm: str) -> Faults:
    kind, space = parameter["parameterType"].text, parameter["feasibleSpace"]
    is_range = kind in RANGE_TYPES
    needed, refused = (("min", "max"), ("list",)) if is_range else (("list",), _RANGE_FIELDS)
    if wrong := [key for key in refused if space[key]]:
        fix = f"Remove it, or make the type {'`categorical`' if is_range else '`int` or `double`'}."
        message = f"a parameter of the type `{kind}` takes no `{wrong[0]}`"
        yield space[wrong[0]].fault(message, fix, at_key=True)
    elif absent := [key for key in needed if not space[key]]:
        message = f"a parameter of the type `{kind}` needs `{absent[0]}`"
        yield space.fault(message, f"Add `{absent[0]}` to `feasibleSpace`.", at_key=True)
    elif is_range:
        yield from _range_faults(space, kind, algorithm)


def _range_faults(space: Field, kind: str, algorithm: str) -> Faults:
    is_whole = kind == "int" and algorithm not in _HYPEROPT
    values = {key: number(space[key].text, is_whole) for key in _RANGE_FIELDS if space[key]}
    for key in (key for key, value in values.items() if value is None):
        noun = "a whole number" if kind == "int" else "a number"
        yield space[key].fault(f"`{key}` is {quoted(space[key].text)}", f"Write {noun}, in quotes.")
    least, most, step = map(values.get, _RANGE_FIELDS)
    if least is None or most is None:
        return
    distribution = space["distribution"]
    # scikit-optimize is always told to search a double on a logarithmic scale.
    is_bayesian = algorithm == "bayesianoptimization"
    takes_logarithm = is_bayesian and kind == "double"
    takes_logarithm |= algorithm in _HYPEROPT and distribution.text.startswith("log")
    if least > most or (least == most and is_bayesian):
        message = f"`min` is {space['min'].text}, which is not below `max`, {space['max'].text}"
        yield space["min"].fault(message, "Make `min` the smaller of the two.")
    elif least <= 0 and takes_logarithm:
        message = f"`min` is {space['min'].text}, and this search takes its logarithm"
        yield space["min"].fault(message, "Use a `min` above 0.")
    elif step is not None and step <= 0 and not is_bayesian:
        yield space["step"].fault(f"`step` is {space['step'].text}", "Use a `step` above 0.")
    elif "step" not in values and (algorithm, kind) in (("grid", "double"), ("pbt", "double")):
        message = f"the algorithm `{algorithm}` needs a `step` for a `double`"
        yield space.fault(message, "Add `step`, in quotes.", at_key=True)
    elif algorithm in _OPTUNA and distribution.text in ("normal", "logNormal"):
        message = f"the algorithm `{algorithm}` has no {quoted(distribution.text)} distribution"
        yield distribution.fault(message, "Use `uniform` or `logUniform`.")


@extends("katib-trial-counts", on="Experiment")
def more_trials_than_grid(experiment: Experiment) -> Faults:
    most = experiment["spec"]["maxTrialCount"]
    if experiment.algorithm_name != "grid" or not most or not experiment.parameters:
        return
    if 0 < (points := math.prod(_grid_sizes(experiment))) < most.value:
        yield most.fault(
            f"`maxTrialCount` is {most.value}, and the grid has only {counted(points, 'point')}",
            f"Set `maxTrialCount: {points}`, or widen the grid.",
        )


def _grid_sizes(experiment: Experiment) -> Iterator[int]:
    """The number of values of each parameter; 0 for one that has a fault."""
    for parameter in experiment.parameters:
        space, kind = parameter["feasibleSpace"], parameter["parameterType"].text
        if any(_space_faults(parameter, "grid")):
            yield 0
        elif kind not in RANGE_TYPES:
            yield len(space["list"].value)
        else:
            least, most, step = (float(space[key].text or 1) for key in _RANGE_FIELDS)
            yield _steps(least, most, step)


def _steps(least: float, most: float, step: float) -> int:
    """As Katib counts them with `numpy.arange`, whose rounding may lose the last value."""
    count = math.ceil(min((most + step - least) / step, 2**53))
    last = least + (count - 1) * (least + step - least)
    return count - (last > most)
