"""Makes the jobs of a large sweep by filling in a pattern, which is far quicker than building each.

The pattern is the sweep built with stand-ins for its arguments, variables and parameters. It is
used only if it gives back a sample of the jobs, which is built and checked as usual.
"""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

from tfgen.build import Build, Inputs
from tfgen.build.overlays import Component
from tfgen.documents import Document, Object, dig
from tfgen.findings import Finding, InputError
from tfgen.jobfile.coercion import as_text
from tfgen.jobfile.compose import stacked
from tfgen.jobfile.layers import Layer
from tfgen.jobfile.setting import parse_path
from tfgen.jobfile.sweep import LABEL_TEXT, swept_name
from tfgen.pipelines.placeholders import Text
from tfgen.pipelines.work import Resource, Work
from tfgen.workloads.steps import is_training_job
from tfgen.workloads.sweeps import sweep_id, swept_values, written

# Up to this many jobs are all built. So many values of one field are, if the rest are numbers.
MOST_BUILT = 50
_TEXT_MAPS = [("spec", "args"), ("spec", "env"), ("spec", "parameters")]
_NUMBER = re.compile(r"[0-9][0-9.e-]*")
_STAND_IN = "tfgen0stand0in"

# By the key in `sweep`, its values.
Axes = Mapping[str, list[Any]]
# Takes the text to put in place of each word, and gives a value.
Filler = Callable[[Mapping[str, str]], Any]


def filled_sweep(
    given: Inputs,
    checked: Callable[[Inputs], Build],
    unchecked: Callable[[Inputs, Collection[str]], Work],
) -> tuple[Work, list[Finding]] | None:
    """None if each job has to be built. `given` is one job file with a sweep.

    `unchecked` also takes the swept fields, since a swept parameter is no input of the pipeline.
    """
    sweep = _Sweep(given)
    if not sweep.text_axes:
        return None
    samples = [checked(sweep.limited_to(axes)) for axes in sweep.samples()]
    try:
        pattern = unchecked(sweep.limited_to(sweep.stand_ins), list(map(_field, sweep.text_axes)))
    except InputError:
        return None
    resources = _filled(pattern, sweep)
    if resources is None:
        return None
    made = {_identity(each.plain): each.plain for each in resources}
    if any(made.get(_identity(each)) != each for sample in samples for each in sample.objects):
        return None
    return Work(resources, pattern.inputs), [each for sample in samples for each in sample.findings]


class _Sweep:
    def __init__(self, given: Inputs) -> None:
        [job_file] = given.documents
        self._given = given
        self._stack = stacked(Layer(job_file, job_file.as_typed()), given.overlays, given.settings)
        axes = dig(self._stack.data, "spec", "sweep")
        self.axes: Axes = {key: axes[key] for key in sorted(axes)}
        # Code can compute with a value, in a way that no sample need show.
        has_code = dig(self._stack.data, "spec", "mixins") or "mixins" in map(_field, axes)
        has_code = has_code or any(isinstance(each, Component) for each in given.overlays)
        is_sound = all(isinstance(values, list) and _differ(values) for values in axes.values())
        usable = self.axes.items() if is_sound and not has_code else ()
        self.text_axes = {key: values for key, values in usable if _is_text(key, values)}
        # The first has two, so that a step which differs from job to job is named as it will be.
        self.stand_ins = {
            key: [f"{_STAND_IN}{number}a", f"{_STAND_IN}{number}b"][: 1 if number else 2]
            for number, key in enumerate(self.text_axes)
        }

    def samples(self) -> list[Axes]:
        """Each text field varies alone, and then all other fields together."""
        firsts = {key: values[:1] for key, values in self.axes.items()}
        found: list[Axes] = []
        for key, values in self.text_axes.items():
            are_numbers = all(_NUMBER.fullmatch(as_text(each)) for each in values)
            found.append(firsts | {key: values[:MOST_BUILT] if are_numbers else values})
        others = {key: self.axes[key][: len(words)] for key, words in self.stand_ins.items()}
        return [*found, others] if len(self.text_axes) < len(self.axes) else found

    def limited_to(self, axes: Axes) -> Inputs:
        data = {"spec": {"sweep": dict(axes)}}
        source = self._stack.layer_of(("spec", "sweep")).document.source
        layer = Layer(Document(data, self._stack.locate, source=source), data)
        return replace(self._given, settings=[*self._given.settings, layer])


def _filled(pattern: Work, sweep: _Sweep) -> list[Resource] | None:
    """None if an object holds a stand-in but is not named for a job."""
    stand_ins = {_field(key): words[0] for key, words in sweep.stand_ins.items()}
    values = [swept_values(job.plain) for job in pattern.jobs]
    models = {sweep_id(each): each for each in values if each.items() >= stand_ins.items()}
    spare_ids = set(map(sweep_id, values)) - models.keys()
    replacements = [
        {stand_ins[field]: text for field, text in chosen.items()}
        | {own_id: sweep_id(model | chosen) for own_id, model in models.items()}
        for chosen in _combinations(sweep.text_axes)
    ]
    words = re.compile(f"({'|'.join(replacements[0])})")
    resources = []
    for each in pattern.resources:
        if any(own_id in each.name for own_id in models):
            fill = _filler([each.plain, each.manifest, each.largest], words)
            assert fill
            for plain, manifest, largest in map(fill, replacements):
                resources.append(Resource(each.document.with_data(plain), manifest, largest))
        elif not any(own_id in each.name for own_id in spare_ids):
            if _filler(each.plain, words):
                return None
            resources.append(each)
    jobs = {written(swept_values(job.plain)): job for job in Work(resources).jobs}
    others = [each for each in resources if not is_training_job(each.plain)]
    return others + [jobs[written(each)] for each in _combinations(sweep.axes)]


def _filler(value: Any, words: re.Pattern[str]) -> Filler | None:
    """None if the value holds no word. Filled values share the parts that hold none."""
    if isinstance(value, str):
        pieces = words.split(value)
        return (lambda texts: "".join(texts.get(p, p) for p in pieces)) if pieces[1:] else None
    if isinstance(value, Text):
        fill = _filler(list(value.parts), words)
        return fill and (lambda texts: Text(tuple(fill(texts))))
    if not isinstance(value, dict | list):
        return None
    entries = value.items() if isinstance(value, dict) else enumerate(value)
    fillers = [(key, inner) for key, each in entries if (inner := _filler(each, words))]

    def filled(texts: Mapping[str, str]) -> Any:
        copy = value.copy()
        for key, inner in fillers:
            copy[key] = inner(texts)
        return copy

    return filled if fillers else None


def _combinations(axes: Axes) -> list[Object]:
    fields = list(map(_field, axes))
    return [dict(zip(fields, each, strict=True)) for each in product(*map(as_text, axes.values()))]


def _is_text(key: str, values: Sequence[Any]) -> bool:
    """Whether each value is passed on as it is. `true` and `false` may make or remove a flag."""
    path = parse_path(key)
    if path[:-1] not in _TEXT_MAPS or len(values) < 2:
        return False
    return all(
        isinstance(text, str) and LABEL_TEXT.fullmatch(text) and text not in ("true", "false")
        for text in map(as_text, values)
    )


def _differ(values: list[Any]) -> bool:
    return len({str(as_text(each)) for each in values}) == len(values) > 0


def _field(key: str) -> str:
    return swept_name(parse_path(key))


def _identity(manifest: Object) -> tuple[str, str]:
    return manifest["kind"], manifest["metadata"]["name"]
