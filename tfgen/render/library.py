"""Runs the bundled library: a few inputs in this process or a fork, and many in several at once."""

import json
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from tfgen.bundled import bundled_folder
from tfgen.documents import Object
from tfgen.findings import TfgenError
from tfgen.parallel import WHILE_RENDERING, Reply, can_fork, cores, forked
from tfgen.progress import tracked
from tfgen.render import fast_engine

LIBRARY = bundled_folder("jsonnet-lib")
# Starting a process costs about as much as rendering this many jobs.
_MOST_IN_THIS_PROCESS = 6
# The engine frees nothing until a call ends, and a job leaves 1 to 2 MB.
_LARGEST_BATCH = 40


class LibraryError(TfgenError):
    """The library refused one of its inputs, which is `index` in the list. It may give a fix."""

    def __init__(self, message: str, index: int) -> None:
        reason, _, self.fix = message.partition("; fix: ")
        super().__init__(reason)
        self.index = index


def call_library(function: str, inputs: Sequence[Any]) -> list[Any]:
    """The results of a jsonnet function on each input. Raises LibraryError.

    `function` is source text, in which `tf` is the library and imports start at its folder.
    """
    return list(each_result(function, inputs))


def each_result(function: str, inputs: Sequence[Any]) -> Iterator[Any]:
    """As `call_library`, without holding all the results at once."""
    size = min(max(-(-len(inputs) // cores()), _MOST_IN_THIS_PROCESS), _LARGEST_BATCH)
    starts = range(0, len(inputs), size)
    batches = [inputs[start : start + size] for start in starts]
    answers = tracked(_answers(function, batches), "Rendering batches of jobs:", len(batches))
    for start, batch, answer in zip(starts, batches, answers, strict=False):
        if answer is None:
            yield from (_call_once(function, each, start + n) for n, each in enumerate(batch))
        else:
            yield from loads(answer)


def loads(text: str) -> Any:
    """Jsonnet sorts keys, and a reader wants to see an item's name first."""
    return json.loads(text, object_hook=_name_first)


def _name_first(fields: Object) -> Object:
    return {"name": fields["name"], **fields} if "name" in fields else fields


def _answers(function: str, batches: list[Sequence[Any]]) -> Iterator[str | None]:
    """Each batch's results as JSON, or None if one of its inputs was refused."""
    if sum(map(len, batches)) > _MOST_IN_THIS_PROCESS:
        from concurrent.futures import ThreadPoolExecutor

        with ThreadPoolExecutor(cores()) as threads:
            yield from threads.map(lambda batch: _in_new_process(function, batch), batches)
    elif batches and (other_work := WHILE_RENDERING.get()) and cores() > 1 and can_fork():
        WHILE_RENDERING.set(None)
        yield _in_child(function, batches[0], other_work)
    elif batches:
        try:
            yield _in_this_process(function, batches[0])
        except RuntimeError:
            yield None


def _call_once(function: str, argument: Any, index: int) -> Any:
    try:
        return loads(_in_this_process(function, [argument]))[0]
    except RuntimeError as error:
        reason = str(error).partition("\n")[0].removeprefix("assert failed: ")
        raise LibraryError(reason, index) from None


def _in_this_process(function: str, batch: Sequence[Any]) -> str:
    answers: list[str] = []
    inputs = json.dumps(batch, ensure_ascii=False)
    fast_engine.evaluate(str(LIBRARY), function, inputs, answers.append)
    return answers[0]


def _in_child(function: str, batch: Sequence[Any], meanwhile: Callable[[], object]) -> str | None:
    """A thread would not do, since the engine holds Python's lock."""

    def work(reply: Reply) -> None:
        inputs = json.dumps(batch, ensure_ascii=False)
        fast_engine.evaluate(str(LIBRARY), function, inputs, lambda text: reply(text.encode()))

    with forked(work) as answer:
        meanwhile()
        return answer().decode() or None


def _in_new_process(function: str, batch: Sequence[Any]) -> str | None:
    import subprocess

    # -P keeps the repository that is being rendered off Python's import path.
    command = [sys.executable, "-P", fast_engine.__file__, str(LIBRARY), function]
    inputs = json.dumps(batch, ensure_ascii=False).encode()
    process = subprocess.run(command, input=inputs, capture_output=True)
    return process.stdout.decode() if process.returncode == 0 else None
