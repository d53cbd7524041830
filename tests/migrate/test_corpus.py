"""Manifests as others published them, in every version."""

import csv
import re
from functools import cache

import pytest

from tests.migrate.equivalence import behaviour
from tests.support.operator import refusals
from tests.support.programs import shared
from tfgen.api.generate import generate
from tfgen.api.import_job import import_job
from tfgen.api.migrate import migrate_files
from tfgen.checks.embedded.placeholders import PLACEHOLDER
from tfgen.checks.embedded.sites import find_sites
from tfgen.documents import Source, dig, parse

# By the number that starts the file's name: words of the error that refuses it.
REFUSED = {
    "018": "${NAMESPACE}",
    **dict.fromkeys(["022", "023", "024", "025", "027"], "$(trainingName)"),
    "026": "`name` appears twice",
    "041": "`image` is missing",
    **dict.fromkeys(["050", "051"], "`PS` has no `template`"),
    "109": "job1_q1",
}


@cache
def corpus():
    folder = shared("corpus")
    with (folder / "index.tsv").open(encoding="utf-8") as index:
        rows = list(csv.DictReader(index, delimiter="\t"))
    return [(row, migrate_files(folder / row["file"])[0]) for row in rows]


def migrated(*shapes):
    return [result for row, result in corpus() if row["shape"] in shapes and result.ok]


def objects_of(result):
    return [document.data for document in parse(Source(result.name, result.text))]


def embedded_jobs(holder):
    """With a parameter's value where it has one, and a likely value elsewhere."""
    for site in find_sites(holder):
        manifest = dig(holder, *site.path)
        if isinstance(manifest, dict):
            yield manifest | {"metadata": {"name": "trial"}}
        elif "TFJob" in manifest:
            text = re.sub(r"replicas: \{\{.*", "replicas: 1", manifest)
            text = re.sub(r"(?m)^( *)\{\{.*\}\}$", r"\1{}", text)
            yield parse(Source("", PLACEHOLDER.sub("filled", text)))[0].data


def test_each_file_migrates_or_is_refused_for_its_real_fault():
    for row, result in corpus():
        group = row["apiVersion"].partition("/")[0]
        words = group if group.startswith("training.") else REFUSED.get(row["file"][:3])
        errors = [each.message for each in result.findings if each.severity == "error"]
        assert any(words in each for each in errors) if words else not errors, result.name


def test_most_plain_files_migrate():
    plain = [r for r, _ in corpus() if r["shape"] == "plain" and "training." not in r["apiVersion"]]
    assert len(migrated("plain")) >= 0.8 * len(plain)


def test_the_api_server_admits_each_job_with_its_pods_and_services(cluster):
    for result in migrated("plain", "multi"):
        assert refusals(cluster, objects_of(result)) == [], result.name


def test_the_api_server_admits_each_embedded_job(cluster):
    for result in migrated("argo", "katib"):
        jobs = [job for holder in objects_of(result) for job in embedded_jobs(holder)]
        assert jobs, result.name
        assert refusals(cluster, jobs) == [], result.name


def test_comments_and_placeholders_survive_and_a_second_run_changes_nothing(tmp_path):
    for result in migrated("plain", "multi", "argo", "katib"):
        kept = result.original.partition("  onExit:\n")[0]  # a dropped block takes its comments
        for pattern in (re.compile(r"(?<!\S)#.*"), PLACEHOLDER):
            assert pattern.findall(result.text) == pattern.findall(kept), result.name
        (file := tmp_path / "again.yaml").write_bytes(result.content)
        (again,) = migrate_files(file)
        assert (again.ok, again.changed) == (True, False), result.name


@pytest.mark.parametrize("shape", ["plain", "multi"])
def test_import_then_generate_gives_an_equivalent_job(tmp_path, shape):
    for result in migrated(shape):
        (file := tmp_path / "job.yaml").write_text(import_job(result.name).text, encoding="utf-8")
        before, after = objects_of(result), generate(file).objects
        (old,), (new,) = ([o for o in each if o["kind"] == "TFJob"] for each in (before, after))
        if prefix := old["metadata"].pop("generateName", None):
            old["metadata"]["name"] = prefix.rstrip("-")
        assert behaviour(new) == behaviour(old), result.name
        added = [each for each in after if each["metadata"]["name"].endswith("-tensorboard")]
        assert len(after) - len(added) == len(before), result.name
