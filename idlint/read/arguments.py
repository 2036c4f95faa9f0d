"""What the paths on a command line stand for."""

import shutil
import stat
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from idlint.engine.database import MAGIC
from idlint.errors import IdlintError
from idlint.model.engine import Dialect
from idlint.model.layout import Layout, Runner
from idlint.read.discovery import discover
from idlint.read.project import STDIN
from idlint.read.scripts import SchemaSource, SqlFile
from idlint.read.selection import Selector
from idlint.read.text import BinaryFileError, explained, first_bytes, read_chunks
from idlint.read.versions import version_of


def sources_of(selector: Selector, paths: Sequence[Path], scratch: Callable[[], Path]) -> list[SchemaSource]:
    """Each schema once. `scratch` gives a new file name, for the copy of a stream."""
    project = selector.project
    sources: list[SchemaSource] = []
    plain: list[Path] = []
    for name in dict.fromkeys(map(project.name, paths)):
        path = project.path(name)
        mode = stat.S_IFIFO if name == STDIN else _mode(selector, path, name)
        if stat.S_ISDIR(mode):
            sources += _in_folder(selector, path, name)
        # /dev/stdin and /dev/fd/3 would mean something else in the Worker.
        elif not stat.S_ISREG(mode) or path.as_posix().startswith(("/dev/std", "/dev/fd/", "/proc/")):
            copy = _copied(path, name, scratch())
            sources.append(_database(copy, name) or selector.stream(copy, name))
        elif database := _database(path, name):
            sources.append(database)
        elif around := _around(selector, path):
            sources += around
        else:
            plain.append(path)
    taken = {file for source in sources for file in source.files}
    sources += selector.plain([file for file in plain if file not in taken])
    return list({source.layout.files: source for source in sources}.values())


def _mode(selector: Selector, path: Path, name: str) -> int:
    with explained(name):
        mode = path.stat().st_mode
    # A hook passes whatever a commit holds, and an error would quote the file that the link leads to.
    if selector.project.leads_out(path):
        raise IdlintError(f"{name} is a link out of the project; name its target if you mean to check it.")
    if not (stat.S_ISDIR(mode) or stat.S_ISREG(mode) or stat.S_ISFIFO(mode)):
        raise IdlintError(f"{name} is not a file or a folder.")
    return mode


def _in_folder(selector: Selector, folder: Path, name: str) -> list[SchemaSource]:
    found = selector.folder(folder)
    if not found and (
        step := next((f for f in (folder / "up.sql", folder / "migration.sql") if f.exists()), None)
    ):
        found = selector.around(step)
    if found := found or discover(selector, folder):
        return found
    raise IdlintError(f"no schema was found in {name}.")


def _around(selector: Selector, file: Path) -> list[SchemaSource]:
    """The migration folder by which a file is judged, unless it is a schema that only lies there."""
    around = selector.around(file)
    if holding := [source for source in around if file in source.files]:
        return holding
    is_step = bool(version_of(file.name)) or file.name == "down.sql"
    if any(source.layout.is_migrations for source in around):
        return around if is_step or not selector.surveyor(file).creates else []
    return [] if selector.surveyor.stand_alone([file]) else around


def _copied(path: Path, name: str, copy: Path) -> Path:
    if name == STDIN and (sys.stdin is None or sys.stdin.closed):
        raise IdlintError("standard input is closed.")
    with explained(name), copy.open("wb") as target:
        if name != STDIN:
            with path.open("rb") as pipe:
                shutil.copyfileobj(pipe, target)
        elif hasattr(sys.stdin, "buffer"):
            shutil.copyfileobj(sys.stdin.buffer, target)
        else:
            target.write(sys.stdin.read().encode())
    return copy


def _database(file: Path, name: str) -> SchemaSource | None:
    """The file as a database; None if it is text. Anything else is refused."""
    if first_bytes(file, name, len(MAGIC)) == MAGIC:
        return SchemaSource(name, Dialect.SQLITE, Layout(Runner.DATABASE, (name,)), (SqlFile(name, file),))
    try:
        next(read_chunks(file, name, size=1), None)
    except BinaryFileError:
        if first_bytes(file, name, 5) == b"PGDMP":
            raise IdlintError(
                f"{name} is a pg_dump archive; run `pg_restore --schema-only -f - FILE | idlint check -`."
            ) from None
        raise IdlintError(
            f"{name} is neither SQL text nor a SQLite database; is it encrypted or compressed?"
        ) from None
    return None
