"""What the first commands that a new user runs cost, with nothing cached."""

import shutil
import tempfile
from pathlib import Path

from benchmarks.markdown import print_table
from benchmarks.process import IDLINT, typical, watch

_EXAMPLE = Path(__file__).parent.parent / "examples" / "events" / "schema.sql"
#: Arguments, and the targets in seconds and megabytes.
_COMMANDS = (("check schema.sql", 3, 300), ("check schema.sql --full", 30, 300), ("compare", 30, 400))


def run(full: bool) -> bool:
    rows, met = [], True
    with tempfile.TemporaryDirectory() as name:
        shutil.copy(_EXAMPLE, name)
        for arguments, seconds, megabytes in _COMMANDS:
            command = [*IDLINT, *arguments.split(), "--no-cache"]
            taken = typical([watch(command, Path(name), codes=(0, 1)) for _ in range(3 if full else 1)])
            met &= taken.seconds <= seconds and taken.megabytes <= megabytes
            time, memory = f"{taken.seconds:.1f} of {seconds} s", f"{taken.megabytes:.0f} of {megabytes} MB"
            rows.append((f"`idlint {arguments}`", time, memory))
    print_table(("Command", "Time", "Memory"), rows)
    return met
