"""Runs tfgen and its peers in turn on the same objects, and prints the ratios.

Every figure is for a whole process, validation included. tfgen keeps no cache between runs; its
bytecode is compiled first, as pip does when it installs a package.
"""

import compileall
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[1]
JOB = REPOSITORY / "examples/parameter-server/job.yaml"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
INSTALLED = Path(os.environ.get("TFGEN_PROGRAMS") or CACHE / "tfgen-programs") / "bin"
PROGRAMS = os.pathsep.join([str(Path(sys.executable).parent), str(INSTALLED), os.environ["PATH"]])


def measure(command, output):
    """Seconds of wall time, and peak memory in MB."""
    program = shutil.which(command[0], path=PROGRAMS)
    if program is None:
        sys.exit(f"{command[0]} is not installed (`make programs` installs it)")
    with output.open("wb") as file:
        start = time.perf_counter()
        process = subprocess.Popen([program, *command[1:]], stdout=file, stderr=subprocess.STDOUT)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"{command} failed:\n{output.read_text()[:2000]}")
    return seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def compare(title, ours, peer, target, rounds, scratch):
    runs = [[measure(each, scratch) for each in (ours, peer)] for _ in range(rounds)]
    our_time, peer_time = (statistics.median(run[n][0] for run in runs) for n in (0, 1))
    memory = max(run[0][1] for run in runs)
    ratio = our_time / peer_time
    verdict = "" if target is None else f"{target}{'' if ratio <= target else ', missed'}"
    print(
        f"| {title} | {our_time:.2f} s, {memory:.0f} MB | {peer_time:.2f} s "
        f"| {ratio:.2f} | {verdict} |",
        flush=True,
    )


def sweep_file(folder, seeds):
    """100 jobs for each seed."""
    axes = {"args.layers": range(1, 11), "args.epochs": range(1, 11), "env.SEED": range(seeds)}
    lines = "".join(f"    {path}: {list(values)}\n" for path, values in axes.items())
    file = folder / f"sweep-{seeds}.yaml"
    file.write_text(f"{JOB.read_text()}  sweep:\n{lines}")
    return file


def main(folder):
    os.environ["KUBECONFIG"] = str(folder / "no-cluster")
    compileall.compile_dir(REPOSITORY / "tfgen", quiet=1)
    one, thousand, ten_thousand = (
        ["tfgen", "generate", file]
        for file in (JOB, sweep_file(folder, 10), sweep_file(folder, 100))
    )

    (folder / "chart/templates").mkdir(parents=True)
    (folder / "chart/Chart.yaml").write_text("apiVersion: v2\nname: job\nversion: 1.0.0\n")
    measure(one, folder / "chart/templates/job.yaml")
    (folder / "jobs").mkdir()
    (folder / "jobs/kustomization.yaml").write_text("resources: [jobs.yaml]\n")
    measure(thousand, folder / "jobs/jobs.yaml")

    helm = ["helm", "template", folder / "chart"]
    kustomize = ["kustomize", "build", folder / "jobs"]
    validate = ["tfgen", "validate", folder / "jobs/jobs.yaml"]
    libraries = ["python", "-c", "import click, jsonschema_rs, rjsonnet, yaml"]
    scratch = folder / "output"
    print("| Work, and its peer | tfgen | Peer | Ratio | Target |\n|---|---|---|---|---|")
    compare("One job; `helm template`", one, helm, 2.5, 21, scratch)
    compare("Importing tfgen's libraries alone; the same", libraries, helm, None, 21, scratch)
    compare("A sweep of 1,000; `kustomize build`", thousand, kustomize, 0.6, 5, scratch)
    compare("Validating those 1,000; `kustomize build`", validate, kustomize, 0.4, 5, scratch)
    compare("A sweep of 10,000; the sweep of 1,000", ten_thousand, thousand, 12, 3, scratch)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
