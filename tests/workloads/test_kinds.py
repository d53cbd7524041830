import json

import pytest

from tests.support.programs import REPOSITORY
from tfgen.render import call_library
from tfgen.workloads.durations import format_duration, parse_duration
from tfgen.workloads.kinds import KINDS


@pytest.mark.golden
def test_the_library_has_the_same_table_of_kinds(golden):
    """Jsonnet cannot import Python, and the KFP component that embeds the table reads no files."""
    table = {
        name: {
            "apiVersion": kind.api_version,
            "replicaField": kind.replicas.field,
            "roles": kind.replicas.roles,
            "container": kind.replicas.container,
            "portName": kind.replicas.port_name,
            "port": kind.replicas.port,
            "defaultRestartPolicy": kind.replicas.default_restart_policy,
        }
        for name, kind in KINDS.items()
        if kind.replicas
    }
    golden.check(REPOSITORY / "jsonnet-lib/tables/kinds.json", json.dumps(table, indent=2) + "\n")


@pytest.mark.parametrize(
    ("text", "seconds"),
    [(90, 90), ("45m", 2700), ("1H30m", 5400), ("1.5d", 129600), ("1h30", None), ("", None)],
)
def test_durations(text, seconds):
    assert parse_duration(text) == seconds


def test_the_library_reads_a_job_files_durations_alike():
    texts = ["0", "90", "90s", "45m", "1h30m", "2d", "1d2h3m4s"]
    seconds = call_library("(import 'util/values.libsonnet').seconds", texts)
    assert seconds == list(map(parse_duration, texts))
    assert seconds == [parse_duration(format_duration(each)) for each in seconds]
