"""The one place that calls jsonnet."""

from tfgen.render.jobs import render
from tfgen.render.library import call_library
from tfgen.render.user_code import evaluate_user_code, read_jsonnet

__all__ = ["call_library", "evaluate_user_code", "read_jsonnet", "render"]
