"""The rules: `admission` for what a cluster refuses, `behaviour` for what it admits."""

from tfgen.checks.rules import admission, behaviour

__all__ = ["admission", "behaviour"]
