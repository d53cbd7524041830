"""Follows a page of the manual as a reader would.

`sh` and `python` blocks must succeed. `console` blocks must print what they show, where `...` is
any text. A `bash` block needs the reader's own files or cluster, and is not run.
"""

import re
import shutil

from tests.support.programs import REPOSITORY, program, run

BLOCK = re.compile(r"^```(sh|console|python)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
PROGRAM = re.compile(
    r"(?:^|[|$] +)(kustomize|kubectl|helm3?|argo|flux|jq|jsonnet|python-\w+) ", re.MULTILINE
)
NOT_COPIED = shutil.ignore_patterns(".git", ".venv", "tests", "tfgen", ".*_cache")
FIRST_TUTORIAL = REPOSITORY / "docs/tutorials/first-job.md"


def runnable_blocks(text):
    # A Python block that does not import tfgen is part of the reader's own program.
    blocks = BLOCK.findall(text)
    return [(kind, code) for kind, code in blocks if kind != "python" or is_offline_program(code)]


def is_offline_program(code):
    return code.startswith("import tfgen") and not re.search(r"tfgen\.(submit|wait)\(", code)


def tensorflow_as_python3(home):
    """A folder for the PATH, whose `python3` has TensorFlow."""
    (home / "bin").mkdir()
    (home / "bin/python3").symlink_to(program("python-tensorflow"))
    return str(home / "bin")


class Reader:
    """A terminal in a copy of the checkout. It keeps its folder from one block to the next."""

    def __init__(self, home, **variables):
        clone = shutil.copytree(REPOSITORY, home / "clone", ignore=NOT_COPIED)
        (clone / ".git").mkdir()
        self._place = home / "place"
        self._place.write_text(str(clone))
        self._variables = {f"XDG_{name}_HOME": home / name for name in ("CONFIG", "DATA", "CACHE")}
        for role in ("AUTHOR", "COMMITTER"):
            self._variables |= {f"GIT_{role}_NAME": "test", f"GIT_{role}_EMAIL": "a@example.com"}
        self._variables |= {"GIT_CONFIG_GLOBAL": home / "gitconfig", "PLACE": self._place}
        self._variables |= {"TMPDIR": home} | variables

    def follow(self, text, launcher=()):
        for kind, code in runnable_blocks(text):
            for name in PROGRAM.findall(code):
                program(name)
            if kind == "python":
                self._run(*launcher, "python", "-c", code, check=True)
            elif kind == "sh":
                self.type(f"set -e -o pipefail\n{code}", launcher)
            else:
                for command, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", code, re.M):
                    printed = self.type(f"exec 2>&1; {command}", launcher)
                    pattern = ".*".join(map(re.escape, re.split(r"\n?\.\.\.\n?", shown.strip())))
                    assert re.fullmatch(pattern, printed.strip(), re.S), f"$ {command}\n{printed}"

    def type(self, commands, launcher=()):
        return self._run(*launcher, "bash", "-c", f'{commands}\npwd > "$PLACE"', check=True).stdout

    def _run(self, *command, **options):
        folder = self._place.read_text().rstrip("\n")
        return run(*command, cwd=folder, env=self._variables, timeout=900, **options)
