"""The algorithms that Katib v0.19 ships, and the settings that their services accept."""

import math
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from tfgen.checks.embedded.katib import Experiment
from tfgen.checks.engine import Faults, rule
from tfgen.checks.fields import Field
from tfgen.checks.rules.hosts.katib.experiments import parallel_trials
from tfgen.checks.rules.hosts.katib.search_space import RANGE_TYPES, number
from tfgen.phrases import closest, did_you_mean, listed, quoted


class Setting(NamedTuple):
    """`demand` follows "Use"."""

    demand: str
    accepts: Callable[[str], bool]


class Algorithm(NamedTuple):
    settings: Mapping[str, Setting]
    required: tuple[str, ...] = ()
    ignores_other_settings: bool = False


def _number(demand: str, holds: Callable[[float], bool], is_whole: bool = False) -> Setting:
    return Setting(demand, lambda text: (n := number(text, is_whole)) is not None and holds(n))


def _count(least: int) -> Setting:
    return _number(f"a whole number of at least {least}", lambda n: n >= least, is_whole=True)


def _word(*choices: str) -> Setting:
    return Setting(listed(choices), lambda text: text in choices)


_POSITIVE = _number("a number above 0", lambda n: n > 0)
_ANY_NUMBER = _number("a number", lambda _: True)
_SEED = {"random_state": _count(0)}
_TPE = {
    "gamma": _number("a number between 0 and 1", lambda n: 0 < n < 1),
    "prior_weight": _POSITIVE,
    "n_EI_candidates": _count(1),
}
_BAYESIAN = {
    "base_estimator": _word("GP", "RF", "ET", "GBRT"),
    "n_initial_points": _count(0),
    "acq_func": _word("gp_hedge", "LCB", "EI", "PI", "EIps", "PIps"),
    "acq_optimizer": _word("auto", "sampling", "lbfgs"),
}
_CMAES = {
    "random_state": _number("a whole number", lambda _: True, is_whole=True),
    "sigma": _ANY_NUMBER,
    "restart_strategy": _word("ipop", "bipop", "none"),
}
_PBT = {
    "n_population": _count(5),
    "truncation_threshold": _number("a number from 0 to 1", lambda n: 0 <= n <= 1),
}
_DARTS_COUNTS = ("num_epochs", "init_channels", "print_step", "num_nodes", "stem_multiplier")
_ARCHITECTURE_SEARCHES = ("enas", "darts")

# By the field of `spec` that names them.
_ALGORITHMS = {
    "algorithm": {
        "random": Algorithm(_SEED),
        "grid": Algorithm(_SEED),
        "tpe": Algorithm(_SEED | _TPE),
        "multivariate-tpe": Algorithm(
            _SEED | {"n_startup_trials": _count(0), "n_ei_candidates": _count(0)}
        ),
        "bayesianoptimization": Algorithm(_SEED | _BAYESIAN),
        "cmaes": Algorithm(_CMAES, (), True),
        "sobol": Algorithm({}, (), True),
        "hyperband": Algorithm(
            {"r_l": _POSITIVE, "eta": _ANY_NUMBER}, ("r_l", "resource_name"), True
        ),
        "pbt": Algorithm(_PBT, ("suggestion_trial_dir", *_PBT), True),
        "enas": Algorithm({}, (), True),
        "darts": Algorithm(dict.fromkeys(_DARTS_COUNTS, _count(1)), (), True),
    },
    "earlyStopping": {
        "medianstop": Algorithm({"min_trials_required": _count(1), "start_step": _count(1)})
    },
}


def _chosen(experiment: Experiment) -> Iterator[tuple[Field, Mapping[str, Algorithm]]]:
    """`algorithm` and `earlyStopping`, each with the algorithms that it can name.

    Nothing, if the input has Katib's configuration, which may give any name to any service.
    """
    if not experiment.neighbours.by_namespace("ConfigMap", "katib-config"):
        spec = experiment["spec"]
        yield from ((spec[key], _ALGORITHMS[key]) for key in spec.present(*_ALGORITHMS))


def _misspelt(name: str, known: Mapping[str, Algorithm]) -> str | None:
    """A name such as `my-random` may be a team's own version of an algorithm."""
    meant = closest(name, known)
    return None if meant and f"-{meant}-" in f"-{name}-" else meant


@rule(
    "katib-algorithm",
    "error",
    on="Experiment",
    reason="Each algorithm takes its own settings and kinds of parameter. With others the "
    "experiment fails before its first trial.",
    fix="Correct the algorithm's name or its settings.",
)
def algorithm(experiment: Experiment) -> Faults:
    for choice, known in _chosen(experiment):
        name = choice["algorithmName"]
        if name.text in known:
            faults = list(_setting_faults(choice, known[name.text]))
            yield from faults or (_demands(experiment) if choice.key == "algorithm" else ())
        elif meant := _misspelt(name.text, known):
            message = f"Katib has no algorithm {quoted(name.text)}; did you mean {quoted(meant)}?"
            yield name.fault(message, f"Write {quoted(meant)}.")


@rule(
    "katib-own-algorithm",
    "warning",
    on="Experiment",
    reason="Katib refuses an algorithm that it does not ship, unless `katib-config` adds it.",
    fix="Use an algorithm that Katib ships. If your cluster has this one, ignore this rule.",
)
def own_algorithm(experiment: Experiment) -> Faults:
    for choice, known in _chosen(experiment):
        name = choice["algorithmName"]
        if name.text not in known and not _misspelt(name.text, known):
            fix = f"Use {listed(known)}. If `katib-config` adds it, ignore this rule."
            yield name.fault(f"Katib ships no algorithm {quoted(name.text)}", fix)


def _setting_faults(choice: Field, algorithm: Algorithm) -> Faults:
    title, known = f"the algorithm {quoted(choice['algorithmName'].text)}", algorithm.settings
    for entry in choice["algorithmSettings"]:
        name, value = entry["name"].text, entry["value"]
        if name in known and not known[name].accepts(value.text):
            message = f"{title} cannot have {quoted(value.text)} as {quoted(name)}"
            yield value.fault(message, f"Use {known[name].demand}.")
        elif name not in known and not algorithm.ignores_other_settings:
            message = f"{title} has no setting {quoted(name)}{did_you_mean(name, known)}"
            yield entry["name"].fault(message, f"Use the name {listed(known)}, or remove it.")
    if absent := [name for name in algorithm.required if name not in _settings(choice)]:
        fix = "Add each to `algorithmSettings`, with its `name` and `value`."
        yield choice["algorithmName"].fault(f"{title} needs {listed(absent, 'and')}", fix)


def _settings(choice: Field) -> dict[str, Field]:
    return {entry["name"].text: entry["value"] for entry in choice["algorithmSettings"]}


def _demands(experiment: Experiment) -> Faults:
    """What the algorithm needs of the rest of the experiment."""
    spec, parameters = experiment["spec"], experiment.parameters
    name = spec["algorithm"]["algorithmName"]
    searches_architecture = name.text in _ARCHITECTURE_SEARCHES
    if bool(parameters) == bool(spec["nasConfig"]):
        return  # reported as `one-of`
    if searches_architecture == bool(parameters):
        needed = "nasConfig" if searches_architecture else "parameters"
        message = f"the algorithm {quoted(name.text)} searches only `{needed}`"
        yield name.fault(message, f"Use `{needed}`, or another algorithm.")
    elif name.text == "cmaes":
        if sum(each["parameterType"].text in RANGE_TYPES for each in parameters) < 2:
            message = "the algorithm `cmaes` needs two parameters of the type `int` or `double`"
            yield name.fault(message, "Add a parameter, or use `tpe`.")
    elif name.text == "hyperband":
        yield from _hyperband_faults(experiment, _settings(spec["algorithm"]))


def _hyperband_faults(experiment: Experiment, settings: dict[str, Field]) -> Faults:
    budget, names = settings["resource_name"], [each["name"].text for each in experiment.parameters]
    if budget.text not in names:
        message = f"the `resource_name` {quoted(budget.text)} is not in spec.parameters"
        yield budget.fault(message, f"Use {listed(names)}.")
    eta = int(float(settings["eta"].text)) if "eta" in settings else 0
    if eta == 1:
        yield settings["eta"].fault("Hyperband cannot have an `eta` of 1", "Use 2 or more.")
        return
    eta = eta if eta > 0 else 3
    needed = math.ceil(eta ** int(math.log(float(settings["r_l"].text)) / math.log(eta)))
    if (parallel := parallel_trials(experiment)) < needed:
        yield experiment["spec"]["parallelTrialCount"].fault(
            f"`parallelTrialCount` is {parallel}, and Hyperband's first round has {needed} trials",
            f"Set `parallelTrialCount: {needed}`, or lower `r_l`.",
        )
