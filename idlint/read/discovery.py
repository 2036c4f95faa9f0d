"""Finds the SQL schemas in a folder tree, and passes over the SQL that only looks like one."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from idlint.model.layout import Runner
from idlint.read.layouts import is_sql
from idlint.read.outdated import SUPERSEDED, is_marked
from idlint.read.project import Project
from idlint.read.scripts import SchemaSource
from idlint.read.selection import Selector
from idlint.read.survey import Surveyor
from idlint.read.versions import is_down, numbers_in
from idlint.source.paths import is_foreign, is_illustration, is_test_script

_NOT_DDL = r"(?:^|[-_. ])(?:seeds?|query|queries)(?:[-_. ]|$)"
_A_SCHEMA = r"(?:^|[-_. ])(?:schema|structure|dump)(?:[-_. ]|$)"
_WHOLE = r"^(?:\w+[-_.])?(?:schema|structure)$"
_OTHER_ENDINGS = r"(?i)(?!\._).*\.(?:pgsql|mysql|mariadb|dump|pgdump|sql\.(?:gz|bz2|xz|zst|zip))"


def in_sql_files(selector: Selector, top: Path) -> list[SchemaSource]:
    """The schemas in SQL files. Examples and documentation count only where there is nothing else."""
    names = [name for name in _sql_files(selector.project, top) if not is_foreign(name)]
    own = [name for name in names if not is_illustration(name)]
    found = _schemas(selector, top, own)
    return found if found or own == names else _schemas(selector, top, names)


def under_any_name(selector: Selector, top: Path) -> list[SchemaSource]:
    """For a named folder with nothing else: also files that are called tests, seeds or queries."""
    names = [name for name in _sql_files(selector.project, top) if not is_foreign(name)]
    return _schemas(selector, top, names, any_name=True)


def _sql_files(project: Project, top: Path) -> list[str]:
    return [name for name in project.files_under(top) if _may_hold_sql(name.rpartition("/")[2])]


def _may_hold_sql(name: str) -> bool:
    return is_sql(name) or re.fullmatch(_OTHER_ENDINGS, name) is not None


def _is_named(file: Path, words: str) -> bool:
    return re.search(words, file.stem.lower()) is not None


def _schemas(
    selector: Selector, top: Path, names: Sequence[str], *, any_name: bool = False
) -> list[SchemaSource]:
    found: dict[str, SchemaSource] = {}
    loose: dict[Path, list[Path]] = {}
    for file in (top / name for name in names):
        around = selector.around(file)
        found.update((source.path, source) for source in around)
        is_ddl = _is_named(file, _A_SCHEMA) or not _is_named(file, _NOT_DDL)
        if not around and (any_name or (is_ddl and not is_test_script(file.stem))):
            loose.setdefault(file.parent, []).append(file)
    for files in loose.values():
        found.update((source.path, source) for source in selector.plain(list(_schema_files(selector, files))))
    sources = [
        s for s in found.values() if selector.surveyor.created(s.files) and not selector.other_engine(s)
    ]
    sources = _without_copies(selector, sources)
    sources += _archives(selector, [file for files in loose.values() for file in files], sources)
    return sorted(sources, key=lambda source: source.path)


def _archives(selector: Selector, files: list[Path], found: list[SchemaSource]) -> list[SchemaSource]:
    """Binary files that are named as a schema, for the reader to report, unless they may be mere copies."""
    named = (file for file in files if _is_named(file, _A_SCHEMA) and not _is_named(file, SUPERSEDED))
    return [
        source
        for file in named
        if selector.surveyor(file).is_binary
        for source in selector.plain([file])
        if not any(_could_be_copy(source, other) for other in found)
    ]


def _could_be_copy(source: SchemaSource, other: SchemaSource) -> bool:
    beside = source.files[0].parent == other.files[0].parent
    return beside or (other.layout.is_migrations and _same_package(source, other))


def _schema_files(selector: Selector, files: list[Path]) -> Iterator[Path]:
    """Of one folder's files, those that make tables, and those that only index or constrain these."""
    surveyor = selector.surveyor
    names = {file.name for file in files}
    files = [file for file in files if not is_down(file.name, names)]
    current = [file for file in files if not _is_named(file, SUPERSEDED)]
    if not surveyor.created(current):
        current = _latest(selector, files)
    tables = surveyor.created(current)
    for file in files:
        found = surveyor(file)
        if file in current:
            is_part = bool(found.creates or (found.needs and not found.adds)) and found.needs <= tables
            # A schema may also change tables that a platform or an extension brings.
            is_part = is_part or len(found.creates) > (0 if _is_named(file, _WHOLE) else 3) * len(found.needs)
        elif found.is_dump:
            # Dumps of two databases can both have `users`, or a runner's own table.
            is_part = 2 * len(found.creates & tables) < len(found.creates)
        else:
            is_part = bool(found.creates) and tables.isdisjoint(found.creates | found.needs)
        if is_part:
            yield file


def _latest(selector: Selector, files: list[Path]) -> list[Path]:
    """Among versions of a schema, the one with the highest number."""
    whole = [file for file in files if selector.surveyor.stand_alone([file])]
    return sorted(whole, key=lambda file: numbers_in(file.name))[-1:]


def _without_copies(selector: Selector, sources: list[SchemaSource]) -> list[SchemaSource]:
    """Leave out old versions, upgrade scripts, and dumps of what a migration folder makes."""
    surveyor = selector.surveyor
    tables = {source.path: surveyor.created(source.files) for source in sources}
    whole = {source.path: surveyor.stand_alone(source.files) for source in sources}

    def gives_way(source: SchemaSource, other: SchemaSource) -> bool:
        if source is other or source.dialect is not other.dialect or not whole[other.path]:
            return False
        own = tables[source.path]
        shared = len(own & tables[other.path])
        if _is_superseded(source, other):
            return 2 * shared >= len(own) or not whole[source.path]
        if source.layout.runner is Runner.NUMBERED and _upgrades_to(surveyor, source, tables[other.path]):
            return True
        if source.layout.runner is Runner.NUMBERED and "migrat" not in source.path.lower():
            return own < tables[other.path]  # Scripts that take some of its tables up or down.
        is_dump = other.layout.is_migrations and not source.layout.is_migrations
        return is_dump and shared >= 0.75 * len(own) and _same_package(source, other)

    return [source for source in sources if not any(gives_way(source, other) for other in sources)]


def _upgrades_to(surveyor: Surveyor, source: SchemaSource, tables: set[str]) -> bool:
    """Whether scripts change a schema's tables without making them, and add little that it lacks."""
    missing, made = surveyor.missing(source.files), surveyor.created(source.files)
    if 2 * len(missing & tables) <= len(missing):
        return False
    if surveyor.stand_alone(source.files) and len(made & tables) >= 0.75 * len(tables):
        return False  # They are its history, and it is their dump.
    # A rebuild's new table is renamed or dropped again.
    passing = (surveyor(file).names("(?:drop table|alter table(?= \\w+ rename to))") for file in source.files)
    lasting = made.difference(*passing)
    return 2 * len(lasting & tables) >= len(lasting)


def _is_superseded(source: SchemaSource, other: SchemaSource) -> bool:
    """Whether a source lies in a folder for old things and the other does not, or has the lower version."""
    if re.sub(r"\d+", "0", source.path) == re.sub(r"\d+", "0", other.path):
        return numbers_in(source.path) < numbers_in(other.path) and not source.layout.is_migrations
    return is_marked(source.path, other.path, SUPERSEDED)


def _same_package(dump: SchemaSource, migrations: SchemaSource) -> bool:
    """Whether a dump lies beside or above the migrations. Two services may well have the same tables."""
    folder = dump.path.split("/")[:-1]
    while folder and folder[-1].lower() in ("schema", "schemas", "sql", "db", "database"):
        folder.pop()
    return migrations.path.split("/")[: len(folder)] == folder
