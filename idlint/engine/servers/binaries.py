"""Finding a server's programs on this machine."""

import os
import shutil
import sys
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path


def find_binary(names: Sequence[str], variable: str, usual_folders: Iterable[str]) -> Path | None:
    """The first of these programs in the variable's folder; without one, on the PATH or nearby."""
    chosen = os.environ.get(variable)
    for folder in [chosen] if chosen else chain(os.get_exec_path(), usual_folders):
        for name in names:
            # A relative entry would run a program from the project that is being checked.
            if (chosen or Path(folder).is_absolute()) and (found := shutil.which(name, path=folder)):
                return Path(found).resolve()
    return None


def is_root() -> bool:
    return sys.platform != "win32" and os.geteuid() == 0
