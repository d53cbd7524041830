"""Installs packages, then becomes a command: install.py FOLDER REQUIREMENT... -- COMMAND..."""

import os
import site
import subprocess
import sys
from pathlib import Path


def prepend(variable: str, folder: Path) -> None:
    os.environ[variable] = os.pathsep.join(filter(None, [str(folder), os.environ.get(variable)]))


def main() -> None:
    end = sys.argv.index("--")
    folder, requirements, command = Path(sys.argv[1]), sys.argv[2:end], sys.argv[end + 1 :]
    # The folder may be all that this user can write to.
    if not os.access(os.environ.get("HOME", ""), os.W_OK):
        os.environ["HOME"] = str(folder)
    if site.ENABLE_USER_SITE:
        # Unlike --target, this keeps the image's packages, such as TensorFlow's NumPy, if they fit.
        os.environ["PYTHONUSERBASE"] = str(folder)
        options = ["--user"]
        prepend("PATH", folder / "bin")
    else:  # a virtual environment
        options = [f"--target={folder / 'site'}"]
        prepend("PYTHONPATH", folder / "site")
        prepend("PATH", folder / "site" / "bin")
    pip = [sys.executable, "-m", "pip", "install", "--no-cache-dir", "--disable-pip-version-check"]
    environment = dict(os.environ, TMPDIR=str(folder), PIP_BREAK_SYSTEM_PACKAGES="1")
    if subprocess.call([*pip, *options, *requirements], env=environment):
        sys.exit(f"tfgen: pip could not install {' '.join(requirements)}")
    try:
        os.execvp(command[0], command)
    except OSError as error:
        sys.exit(f"tfgen: cannot run {command[0]}: {error.strerror}")


if __name__ == "__main__":
    main()
