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

import yaml

REPOSITORY = Path(__file__).resolve().parents[1]
JOB = REPOSITORY / "examples/parameter-server/job.yaml"
OLD_JOB = REPOSITORY / "examples/migrate/v1alpha1.yaml"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
INSTALLED = Path(os.environ.get("TFGEN_PROGRAMS") or CACHE / "tfgen-programs") / "bin"
PROGRAMS = os.pathsep.join([str(Path(sys.executable).parent), str(INSTALLED), os.environ["PATH"]])
# For ten times the input, with room for noise.
GROWTH = 12


def measure(command, output):
    """Seconds of wall time, and the largest process's peak memory in MB."""
    program = shutil.which(command[0], path=PROGRAMS)
    if program is None:
        sys.exit(f"{command[0]} is not installed (`make programs` installs it)")
    with output.open("wb") as file, tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        process = subprocess.Popen([program, *command[1:]], stdout=file, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            errors.seek(0)
            sys.exit(f"{command} failed:\n{errors.read(2000)}")
    return seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def in_turn(rounds, scratch, *commands):
    """For each command, the median of its seconds and its peak memory."""
    runs = [[measure(each, scratch) for each in commands] for _ in range(rounds)]
    return [
        (statistics.median(seconds for seconds, _ in own), max(memory for _, memory in own))
        for own in zip(*runs, strict=True)
    ]


def print_row(title, ours, peer, target=None):
    (seconds, memory), (peer_seconds, _) = ours, peer
    ratio = seconds / peer_seconds
    verdict = "" if target is None else f"{target}{'' if ratio <= target else ', **missed**'}"
    print(
        f"| {title} | {seconds:.2f} s, {memory:.0f} MB | {peer_seconds:.2f} s "
        f"| {ratio:.2f} | {verdict} |",
        flush=True,
    )


def differing_jobs(folder, count):
    """A folder of job files. Each is the example with another choice of these changes."""
    changes = [
        {"roles": {"worker": 2}},
        {"gpu": None},
        {"storage": {"cache": {"mode": "scratch", "mountPath": "/cache"}}},
        {"serviceAccount": "trainer"},
        {"scheduling": {"nodeSelector": {"pool": "training"}}},
        {"security": "restricted"},
        {"outputs": ["accuracy"]},
        {"imagePullSecrets": ["registry"]},
        {"envFrom": [{"configMapRef": {"name": "settings"}}]},
    ]
    example = yaml.safe_load(JOB.read_text())
    folder.mkdir()
    for number in range(count):
        spec = dict(example["spec"])
        for bit, change in enumerate(changes):
            spec |= change if number >> bit & 1 else {}
        name = f"job-{number}"
        if isinstance(spec["serviceAccount"], dict):
            spec["serviceAccount"] = spec["serviceAccount"] | {"name": name}
        spec = {field: value for field, value in spec.items() if value is not None}
        job = example | {"metadata": {"name": name, "namespace": "ml"}, "spec": spec}
        (folder / f"{name}.yaml").write_text(yaml.dump(job))
    return folder


def sweep_file(folder, seeds):
    """100 jobs for each seed."""
    axes = {"args.layers": range(1, 11), "args.epochs": range(1, 11), "env.SEED": range(seeds)}
    lines = "".join(f"    {path}: {list(values)}\n" for path, values in axes.items())
    file = folder / f"sweep-{seeds}.yaml"
    file.write_text(f"{JOB.read_text()}  sweep:\n{lines}")
    return file


def small_job(file, **fields):
    spec = {"image": "example.com/train:1", "command": ["python", "train.py"]} | fields
    spec["resources"] = {"cpu": 1, "memory": "1Gi"}
    file.write_text(yaml.dump(yaml.safe_load(JOB.read_text()) | {"spec": spec}))
    return ["tfgen", "generate", file]


def sweep_with_script(folder, count):
    (folder / "train.py").write_text("print('one line of a long script')\n" * 3000)
    sweep = {"args.seed": list(range(count))}
    return small_job(folder / f"script-{count}.yaml", code={"files": ["train.py"]}, sweep=sweep)


def chained_variables(folder, count):
    env = {f"V{number:04}": f"$(V{number + 1:04})" for number in range(count - 1)}
    return small_job(folder / f"chain-{count}.yaml", env=env | {f"V{count - 1:04}": "end"})


def migration(folder, count):
    job = yaml.safe_load(OLD_JOB.read_text())
    file = folder / f"old-{count}.yaml"
    texts = (yaml.dump(job | {"metadata": {"name": f"job-{number}"}}) for number in range(count))
    file.write_text("---\n".join(texts))
    return ["tfgen", "migrate", file]


def kustomize_build(command, folder):
    """The peer's command, on a kustomization of what ours prints."""
    folder.mkdir()
    (folder / "kustomization.yaml").write_text("resources: [jobs.yaml]\n")
    measure(command, folder / "jobs.yaml")
    return ["kustomize", "build", folder]


def helm_template(command, folder):
    (folder / "templates").mkdir(parents=True)
    (folder / "Chart.yaml").write_text("apiVersion: v2\nname: job\nversion: 1.0.0\n")
    measure(command, folder / "templates/job.yaml")
    return ["helm", "template", folder]


def main(folder):
    os.environ["KUBECONFIG"] = str(folder / "no-cluster")
    compileall.compile_dir(REPOSITORY / "tfgen", quiet=1)
    scratch = folder / "output"
    print("| Work, and its peer | tfgen | Peer | Ratio | Target |\n|---|---|---|---|---|")

    generate = ["tfgen", "generate", differing_jobs(folder / "differing", 500)]
    ours, peer = in_turn(3, scratch, generate, kustomize_build(generate, folder / "500"))
    print_row("500 job files that all differ in shape; `kustomize build`", ours, peer, 1.5)

    generate = ["tfgen", "generate", JOB]
    libraries = ["python", "-c", "import click, jsonschema_rs, rjsonnet, yaml"]
    helm = helm_template(generate, folder / "chart")
    ours, imports, peer = in_turn(15, scratch, generate, libraries, helm)
    print_row("One job; `helm template`", ours, peer, 3.3)
    print_row("Importing tfgen's libraries alone; the same", imports, peer)

    generate = ["tfgen", "generate", sweep_file(folder, 10)]
    kustomize = kustomize_build(generate, folder / "1000")
    validate = ["tfgen", "validate", folder / "1000/jobs.yaml"]
    sweep, validating, peer = in_turn(3, scratch, generate, validate, kustomize)
    print_row("A sweep of 1,000; `kustomize build`", sweep, peer, 0.35)
    print_row("Validating those 1,000; `kustomize build`", validating, peer, 0.4)

    pipelines = (["tfgen", "pipeline", file] for file in (generate[-1], JOB))
    print_row(
        "A pipeline of that sweep; a pipeline of one job", *in_turn(3, scratch, *pipelines), 10
    )

    [tenfold] = in_turn(1, scratch, ["tfgen", "generate", sweep_file(folder, 100)])
    print_row("A sweep of 10,000; the sweep of 1,000", tenfold, sweep, GROWTH)
    for title, command, count in (
        ("3,000 swept jobs with a 100 KB script; 300", sweep_with_script, 3000),
        ("1,000 chained `$(VAR)`; 100", chained_variables, 1000),
        ("Migrating a file of 2,000 jobs; 200", migration, 2000),
    ):
        large, small = in_turn(1, scratch, command(folder, count), command(folder, count // 10))
        print_row(title, large, small, GROWTH)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
