"""The order of a test run, the tests that it leaves out, and its last words."""

import re
from pathlib import Path

from tests.support.programs import DOWNLOADABLE

# These start first, so that no worker is left alone with one at the end.
SLOW = ("tests/live/test_training.py", "tests/installation/", "tests/robustness/", "tests/live/")


class RunPlugin:
    def __init__(self, config):
        self._is_worker = hasattr(config, "workerinput")
        self._record = Path(name) if (name := config.getoption("--passed")) else None

    def pytest_collection_modifyitems(self, config, items):
        if self._record and self._record.exists():
            passed = set(self._record.read_text().splitlines())
            config.hook.pytest_deselected(items=[item for item in items if item.nodeid in passed])
            items[:] = [item for item in items if item.nodeid not in passed]
        live = {item.path for item in items if "live_cluster" in item.fixturenames}

        def rank(item):
            ranks = [rank for rank, start in enumerate(SLOW) if item.nodeid.startswith(start)]
            return min(ranks, default=len(SLOW)), item.path not in live

        items.sort(key=rank)

    def pytest_unconfigure(self, config):
        reporter = config.pluginmanager.get_plugin("terminalreporter")
        if self._is_worker or not reporter:
            return
        if self._record:
            with self._record.open("a") as record:
                record.writelines(f"{each.nodeid}\n" for each in reporter.stats.get("passed", []))
        for line in skipped_lines([each.longrepr[2] for each in reporter.stats.get("skipped", [])]):
            reporter.write_line(line)


def skipped_lines(reasons):
    """What `program` and `shared` found missing, in two lines at most."""
    needs = [
        m[1] for each in reasons if (m := re.search(r"(\S+) is (not installed|missing)", each))
    ]
    folders = [name for name in needs if name.startswith("../shared/")]
    private = [name for name in folders if Path(name).name not in DOWNLOADABLE]
    public = [name for name in needs if name not in private]
    remedies = (
        (public, "`make programs manifests` brings them"),
        (private, "those files are not published"),
    )
    return [
        f"Skipped {len(names)} tests for want of {', '.join(sorted(set(names)))}: {remedy}."
        for names, remedy in remedies
        if names
    ]
