"""No image is pulled. A word in an image's name chooses among the programs installed here."""

import sys
from pathlib import Path

from tests.support.programs import PROGRAMS, program

# Any other image has the tests' own Python, which starts quickly and has the kubernetes client.
ENVIRONMENTS = ("tensorflow", "pytorch", "jax", "kfp2")
ENTRYPOINTS = {
    "training-operator": "training-operator.v1",
    "jobset/jobset": "jobset",
    "trainer-controller-manager": "trainer-controller-manager",
}
SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib64", "/sys")
SETTINGS = ("alternatives", "group", "ld.so.cache", "passwd", "protocols", "services", "ssl")


def write_tools(folder):
    """What every image has, beside the system's programs."""
    folder.mkdir()
    (folder / "nslookup").write_text('#!/bin/sh\nexec getent ahostsv4 "$1"\n')
    (folder / "nslookup").chmod(0o755)
    for name in ("kubectl", "jq", "workflow-controller", "argoexec"):
        (folder / name).symlink_to(Path(program(name)).resolve())


def exists(image):
    return "missing" not in image


def command(image, given):
    if entrypoint := next((name for word, name in ENTRYPOINTS.items() if word in image), None):
        return [program(entrypoint)]
    return given


def contents(image, tools):
    """The folders that the container sees read-only, and its PATH."""
    named = [PROGRAMS / name for name in ENVIRONMENTS if name in image]
    python = named[0] if named else Path(sys.prefix)
    interpreter = (python / "bin/python").resolve().parents[1]
    settings = [f"/etc/{name}" for name in SETTINGS]
    folders = [*SYSTEM, *settings, PROGRAMS, python, interpreter, tools]
    return folders, f"{python / 'bin'}:{tools}:/usr/local/bin:/usr/bin:/bin:/usr/sbin"
