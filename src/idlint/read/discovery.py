"""Finds the schemas in a folder tree, and passes over the SQL that only looks like one."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from idlint.model.layout import Runner
from idlint.read.layouts import is_sql
from idlint.read.project import Project
from idlint.read.selection import Selector
from idlint.read.source import SchemaSource
from idlint.read.versions import is_down

_NOT_THE_PROJECTS = (
    r"(?:.*[-_.])?(?:tests?|testing|specs?|e2e|fixtures?|mocks?|bench(?:es|marks?)?|seeds?|seeders?)_*"
    r"|tests?[-_]?(?:data|fixtures?|cases?|files|utils?|resources|support|suite|db)|__snapshots__"
    r"|vendor(?:ed)?|third[-_]?party|3rdparty|node_modules|site-packages|\.?venv|deps|pods"
    r"|down|downgrades?|rollbacks?|revert|undo|verify"
)
_ILLUSTRATIONS = r"(?:.*[-_.])?(?:examples?|samples?|demos?|docs?|documentation|tutorials?)"
_NOT_A_SCHEMA = r"(?:^|[-_. ])(?:tests?|spec|fixtures?|seeds?|query|queries)(?:[-_. ]|$)"
_SUPERSEDED = (
    r"(?:^|[-_. ])(?:old|legacy|archived?|backups?|bak|previous|upgrades?|updates?|patch(?:es)?|v?\d+)"
    r"(?=[-_. ]|$)"
)


def discover(selector: Selector, top: Path) -> list[SchemaSource]:
    """Examples and documentation count only where there is nothing else."""
    names = [name for name in _sql_files(selector.project, top) if not _lies_in(name, _NOT_THE_PROJECTS)]
    own = [name for name in names if not _lies_in(name, _ILLUSTRATIONS)]
    found = _schemas(selector, top, own)
    return found if found or own == names else _schemas(selector, top, names)


def _sql_files(project: Project, top: Path) -> list[str]:
    """Relative to `top`. One that is ignored or outside the project was named on purpose, so it is walked."""
    prefix = "" if top == project.root else project.name(top) + "/"
    inside = project.files() if top.is_relative_to(project.root) else ()
    names = [name[len(prefix) :] for name in inside if name.startswith(prefix)]
    return [name for name in (names or Project(top).files()) if is_sql(name.rpartition("/")[2])]


def _lies_in(name: str, folders: str) -> bool:
    # Java's source sets are called integTest, androidTest and so on. A numbered folder is a migration.
    parts = (re.sub(r"(?<=[a-z])(?=Test)", "-", part).lower() for part in name.split("/")[:-1])
    return any(re.fullmatch(folders, part) and not part[0].isdigit() for part in parts)


def _schemas(selector: Selector, top: Path, names: Sequence[str]) -> list[SchemaSource]:
    found: dict[str, SchemaSource] = {}
    loose: dict[Path, list[Path]] = {}
    for file in (top / name for name in names):
        around = selector.around(file)
        found.update((source.path, source) for source in around)
        if not around and not re.search(_NOT_A_SCHEMA, file.stem.lower()):
            loose.setdefault(file.parent, []).append(file)
    for files in loose.values():
        found.update((source.path, source) for source in selector.plain(list(_schema_files(selector, files))))
    sources = [
        s for s in found.values() if selector.surveyor.created(s.files) and not selector.other_engine(s)
    ]
    return sorted(_without_copies(selector, sources), key=lambda source: source.path)


def _schema_files(selector: Selector, files: list[Path]) -> Iterator[Path]:
    """Of one folder's files, those that make tables, and those that only index or constrain these."""
    surveyor = selector.surveyor
    names = {file.name for file in files}
    files = [file for file in files if not is_down(file.name, names)]
    current = [file for file in files if not re.search(_SUPERSEDED, file.stem.lower())]
    if not surveyor.created(current):
        current = _latest(selector, files)
    tables = surveyor.created(current)
    for file in files:
        found = surveyor(file)
        if file in current:
            is_part = bool(found.creates or (found.needs and not found.adds)) and found.needs <= tables
            is_part = is_part or len(found.creates) > 3 * len(found.needs)
        else:
            is_part = bool(found.creates) and tables.isdisjoint(found.creates | found.needs)
        if is_part:
            yield file


def _latest(selector: Selector, files: list[Path]) -> list[Path]:
    """Among versions of a schema, the one with the highest number."""
    whole = [file for file in files if selector.surveyor.stand_alone([file])]
    return sorted(whole, key=lambda file: _numbers(file.name))[-1:]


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
        if source.layout.runner is Runner.NUMBERED and "migrat" not in source.path.lower():
            return own < tables[other.path]  # Scripts that take some of its tables up or down.
        is_dump = other.layout.is_migrations and not source.layout.is_migrations
        return is_dump and shared >= 0.75 * len(own) and _same_package(source, other)

    return [source for source in sources if not any(gives_way(source, other) for other in sources)]


def _is_superseded(source: SchemaSource, other: SchemaSource) -> bool:
    """Whether a source lies in a folder for old things and the other does not, or has the lower version."""
    if re.sub(r"\d+", "0", source.path) == re.sub(r"\d+", "0", other.path):
        return _numbers(source.path) < _numbers(other.path) and not source.layout.is_migrations
    own, others = (set(each.path.lower().split("/")) for each in (source, other))
    return any(re.search(_SUPERSEDED, part) for part in own - others) and not any(
        re.search(_SUPERSEDED, part) for part in others - own
    )


def _numbers(name: str) -> list[int]:
    return [int(digits) for digits in re.findall(r"\d{1,30}", name)]


def _same_package(dump: SchemaSource, migrations: SchemaSource) -> bool:
    """Two services of one repository may well have the same tables. A dump lies near its migrations."""
    folder = dump.path.split("/")[:-1]
    while folder and folder[-1].lower() in ("schema", "schemas", "sql", "db", "database"):
        folder.pop()
    return migrations.path.split("/")[: len(folder)] == folder
