"""Adding a migration to a runner's folder. No file that is there is ever touched."""

import re
from contextlib import suppress
from pathlib import Path

from idlint.errors import IdlintError
from idlint.migrate import text
from idlint.migrate.migration import Migration
from idlint.migrate.numbering import next_name
from idlint.migrate.runners import CONVENTIONS
from idlint.model.layout import Runner
from idlint.model.schema import Schema
from idlint.read.dialects import named_in
from idlint.read.project import Project
from idlint.read.text import TextFormat, text_format


def add_migration(project: Project, schema: Schema, migration: Migration, up: str, title: str) -> list[str]:
    """Write the files, all or none, and return their names. `up` is the text of the up section."""
    # Flyway's repeatable migrations come last, and have no version.
    versioned = [name for name in schema.layout.files if not Path(name).name.startswith("R__")]
    last = project.path((versioned or schema.layout.files)[-1])
    files = _files(schema, migration, up, last, title)
    saved_as = TextFormat(newline=text_format(last).newline)
    created: list[Path] = []
    try:
        for path, content in files.items():
            if project.leads_out(path):
                raise IdlintError(f"{project.name(path.parent)} is a link out of the project.")
            if not path.parent.exists():
                path.parent.mkdir()
                created.append(path.parent)
            with path.open("xb") as file:
                created.append(path)
                file.write(saved_as.encode(content))
    except BaseException as error:
        for made in reversed(created):
            with suppress(OSError):
                made.rmdir() if made.is_dir() else made.unlink()
        if isinstance(error, OSError):
            raise IdlintError(
                f"{project.name(path)} cannot be written: {(error.strerror or '').lower()}."
            ) from None
        raise
    return [project.name(path) for path in files]


def _files(schema: Schema, migration: Migration, up: str, last: Path, title: str) -> dict[Path, str]:
    runner, conventions = schema.layout.runner, CONVENTIONS[schema.layout.runner]
    down = text.down_section(migration, conventions, schema.dialect)
    has_folders = last.name in ("up.sql", "migration.sql")
    entry = last.parent if has_folders else last
    others = [path.name for path in entry.parent.iterdir()]
    stem = next_name(entry.name, others, title)
    if has_folders:
        files = {"up.sql": up, "down.sql": down} if last.name == "up.sql" else {last.name: up}
        if runner is Runner.DIESEL and migration.outside_transaction:
            files["metadata.toml"] = "run_in_transaction = false\n"
        return {entry.parent / stem / name: content for name, content in files.items()}
    # One folder can serve several dialects: 1_init.sqlite.sql.
    stem += "".join(f".{part}" for part in last.name.split(".")[1:-1] if named_in(part))
    if conventions.down:
        files = {f"{stem}.sql": f"{up}\n{down}"}
    elif re.search(r"\.up\.+sql$", last.name, re.IGNORECASE):
        files = {f"{stem}.up.sql": up, f"{stem}.down.sql": down}
    else:
        files = {f"{stem}.sql": up}
    if runner is Runner.FLYWAY:
        # Only the paid editions know undo files.
        files |= {f"U{stem[1:]}.sql": down} if any(re.match(r"U\d", name) for name in others) else {}
        files |= {f"{stem}.sql.conf": "executeInTransaction=false\n"} if migration.outside_transaction else {}
    return {entry.parent / name: content for name, content in files.items()}
