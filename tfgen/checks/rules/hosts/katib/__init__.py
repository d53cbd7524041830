"""Katib experiments, as its webhook, its algorithms and its metrics collectors judge them."""

from tfgen.checks.rules.hosts.katib import algorithms, experiments, metrics, search_space, trials

__all__ = ["algorithms", "experiments", "metrics", "search_space", "trials"]
