"""Adding a migration to a runner's folder. No file that is there is ever touched."""

import re
import shlex
from pathlib import Path, PurePosixPath

from idlint.migrate import text
from idlint.migrate.migration import Migration
from idlint.migrate.numbering import next_name
from idlint.migrate.saving import save
from idlint.model.layout import Runner
from idlint.model.schema import Schema
from idlint.read import flyway
from idlint.read.dialects import named_in
from idlint.read.project import Project
from idlint.read.text import TextFormat, text_format
from idlint.read.versions import is_flyway_style
from idlint.review.runner.conventions import CONVENTIONS

_JVM_CODE = (".java", ".kt", ".scala", ".groovy")


def add_migration(project: Project, schema: Schema, migration: Migration, up: str, title: str) -> list[str]:
    """Write the files, all or none, and return their names. `up` is the text of the up section."""
    # Flyway's repeatable migrations come last, and have no version.
    versioned = [name for name in schema.layout.files if not Path(name).name.startswith("R__")]
    last = project.path((versioned or schema.layout.files)[-1])
    files = _files(project, schema, migration, up, last, title)
    saved_as = TextFormat(newline=text_format(last).newline)
    save(project, {path: saved_as.encode(content) for path, content in files.items()}, replacing=False)
    return [project.name(path) for path in files]


def afterwards(project: Project, schema: Schema) -> list[str]:
    """What is left to do once the files are there."""
    runner, folder = schema.layout.runner, project.path(schema.layout.files[-1]).parent
    steps = [CONVENTIONS[runner].afterwards]
    # Atlas also keeps a sum of other runners' folders.
    if (folder / "atlas.sum").exists():
        url = f"file://{project.name(folder)}" + ("" if runner is Runner.ATLAS else f"?format={runner}")
        steps.append(f"Run `atlas migrate hash --dir {shlex.quote(url)}` to bring atlas.sum up to date.")
    return list(filter(None, steps))


def _files(
    project: Project, schema: Schema, migration: Migration, up: str, last: Path, title: str
) -> dict[Path, str]:
    runner, conventions = schema.layout.runner, CONVENTIONS[schema.layout.runner]
    down = text.down_section(migration, conventions, schema.dialect)
    has_folders = last.name in ("up.sql", "migration.sql")
    entry = last.parent if has_folders else last
    others = [path.name for path in entry.parent.iterdir()]
    if runner in (Runner.FLYWAY, Runner.REFINERY):
        others += _versions_elsewhere(project, entry.parent)
    stem = next_name(entry.name, others, title, runner=runner)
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


def _versions_elsewhere(project: Project, folder: Path) -> list[str]:
    """The migrations that share this folder's versions: in the folders around it, and in code."""
    top = flyway.location(project, folder)
    names = [path.name for path in (*top.iterdir(), *flyway.nested_files(top))]
    module, src, _ = f"/{project.name(folder)}".partition("/src/")
    code = (name for name in project.files() if name.endswith(_JVM_CODE))
    names += [PurePosixPath(name).name for name in code if not src or f"/{name}".startswith(module + src)]
    return list(filter(is_flyway_style, names))
