"""`code.requirements` puts `python3 install.py FOLDER REQUIREMENT... --` before a command."""

from typing import Any

INSTALLER = "/tfgen/runtime/install.py"


def installer_length(command: Any) -> int:
    """How many words come before the user's own command; 0 if nothing is installed."""
    is_wrapped = isinstance(command, list) and command[1:2] == [INSTALLER] and "--" in command
    return int(command.index("--") + 1) if is_wrapped else 0
