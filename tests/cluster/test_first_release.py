"""What the first release offered for running jobs still works."""

import inspect
import pickle
from importlib import import_module

import pytest

import tfgen

# Where each public name could be imported from.
HOMES = {
    "tfgen.api.submit": "submit wait JobFailedError JobResult Outcome",
    "tfgen.api.pipeline": "pipeline Pipeline",
    "tfgen.launcher": "JobResult Outcome",
    "tfgen.launcher.results": "JobResult Outcome",
}
INPUTS = "overlays settings root api"
# The arguments that could be given by position, in order, and the keywords.
ARGUMENTS = {
    "submit": ("files", f"wait run_id namespace timeout logs maximize minimize report {INPUTS}"),
    "wait": ("target condition", "namespace timeout logs report"),
    "pipeline": (
        "file format",
        f"maximize minimize success failure outputs timeout service_account helper_image {INPUTS}",
    ),
    "JobResult": ("kind name namespace values outputs", ""),
    "Outcome": ("jobs best", ""),
    "Pipeline": ("text rbac findings", ""),
}


@pytest.mark.parametrize("module", HOMES)
def test_a_public_name_is_where_it_was(module):
    for name in HOMES[module].split():
        assert getattr(import_module(module), name) is getattr(tfgen, name)


@pytest.mark.parametrize("name", ARGUMENTS)
def test_a_call_takes_the_arguments_that_it_took(name):
    positional, keywords = map(str.split, ARGUMENTS[name])
    signature = inspect.signature(getattr(tfgen, name))
    bound = signature.bind(*positional, **dict.fromkeys(keywords))
    assert list(bound.arguments)[: len(positional)] == positional


def test_a_pickled_result_loads():
    fields = b"(Vkind\nVTFJob\nVname\nVa\nVnamespace\nVml\nVvalues\n}Voutputs\n}d"
    loaded = pickle.loads(b"ctfgen.launcher.results\nJobResult\n)\x81" + fields + b"b.")
    assert loaded == tfgen.JobResult("TFJob", "a", "ml", {}, {})
