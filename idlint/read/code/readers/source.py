"""SQL in the application's own strings, TypeORM's migrations among them."""

import re
from collections.abc import Iterator
from pathlib import Path
from posixpath import dirname
from typing import TYPE_CHECKING

from idlint.read.code.embedded.listing import names_under
from idlint.read.manifests import are_nested, package_of
from idlint.read.outdated import RETIRED, is_marked
from idlint.read.project import Project
from idlint.read.scripts import SchemaSource
from idlint.read.selection import Selector
from idlint.read.versions import version_of
from idlint.source.files import LARGEST_FILE
from idlint.source.languages import language_of
from idlint.source.paths import may_hold_schema
from idlint.source.tree import File

if TYPE_CHECKING:
    from idlint.read.code.embedded.programs import Program

# Each starts with a literal, which is found many times faster than a choice of words.
_DDL = (re.compile(rb"create\s+(?:\w+\s+)?(?:table|index)\s"), re.compile(rb"alter\s+table\s"))
#: Migrations that only add to what a framework's own description gives.
_FRAMEWORKS = (
    rb"from django\b|from alembic\b|ActiveRecord::(?:Migration|Schema)|EntityFrameworkCore\.Migrations"
    rb"|androidx\.room|SupportSQLiteDatabase|Illuminate\\"
)
#: Grammars for the strings of languages in which idlint follows nothing else.
_GRAMMARS = {"c": "cpp", "scala": "scala", "elixir": "elixir", "dart": "dart", "groovy": "java"}


def find(selector: Selector, top: Path) -> list[SchemaSource]:
    project = selector.project
    named = None if top.is_dir() else project.name(top)
    if named and not _is_program(named):
        return []
    # A named file is one part of its database, whose other parts may lie anywhere.
    prefix, names = names_under(project, project.root if named in project.files() else top)
    programs = (prefix + name for name in names if _is_program(name))
    wanted = (path for path in programs if may_hold_schema(path[len(prefix) :]) or _goes_with(path, named))
    paths = [path for path in wanted if _has_ddl(project, path)]
    if not paths:
        return []

    from idlint.read.code.embedded.databases import Databases, is_schema, passed_over, source_of

    databases = Databases(selector)
    found = databases.of(_programs(project, paths, [prefix + name for name in names]))
    if named:
        found = [d for d in found if any(file.path == named for p in d.programs for file in p.files)]
        return [source for source in map(source_of, found) if source.scripts or source.unchecked]
    sql = [prefix + name for name in names if name.endswith(".sql") and may_hold_schema(name)]
    packages = _by_package(project, sql)
    schemas = [each for each in found if is_schema(each, _in_files(selector, each.path, packages))]
    others = (*(each for each in found if each not in schemas), *databases.strays)
    selector.skipped += (entry for each in others for entry in passed_over(each))
    sources = map(source_of, schemas)
    return sorted((s for s in sources if s.scripts or s.unchecked), key=lambda source: source.path)


def _by_package(project: Project, names: list[str]) -> dict[Path, list[str]]:
    packages = {folder: package_of(project, folder or ".") for folder in set(map(dirname, names))}
    found: dict[Path, list[str]] = {}
    for name in names:
        found.setdefault(packages[dirname(name)], []).append(name)
    return found


def _in_files(selector: Selector, path: str, sql: dict[Path, list[str]]) -> set[str]:
    """The tables of the SQL files that are in use, and belong to the same application as a program."""
    project = selector.project
    own = package_of(project, path)
    related = (name for package, names in sql.items() if are_nested(own, package) for name in names)
    return selector.surveyor.created(project.path(n) for n in related if not is_marked(n, path, RETIRED))


def _is_program(path: str) -> bool:
    return (language := language_of(path)) is not None and language.is_program


def _goes_with(path: str, named: str | None) -> bool:
    """Whether it is the file that was named, or a migration beside that."""
    return named is not None and (path == named or (dirname(path) == dirname(named) and bool(_number(path))))


def _data(project: Project, path: str) -> bytes:
    """A tool may write a migration, with lines so long that it looks minified."""
    data = project.sources.data(path)
    return data or (project.read_hints(project.path(path)).encode() if _number(path) else b"")


def _has_ddl(project: Project, path: str) -> bool:
    # A copy of SQLite's own source is too large to read, and that is no news.
    if path.endswith((".c", ".cc", ".cpp")) and project.path(path).stat().st_size > LARGEST_FILE:
        return False
    data = _data(project, path)
    lower = data.lower()
    return any(ddl.search(lower) for ddl in _DDL) and not re.search(_FRAMEWORKS, data)


def _number(path: str) -> tuple[int, ...]:
    """The version of a file that is one migration."""
    name = path.rpartition("/")[2]
    number = version_of(re.sub(r"^(?:_|m_?)(?=\d)", "", name))
    return (
        number
        if number and re.search(r"(?i)migrat|upgrade|version|schema|patch|update|db|database", path)
        else ()
    )


def _file(project: Project, path: str) -> File:
    file = project.sources.file(path)
    if file.text and file.language.grammar:
        return file
    language = file.language._replace(grammar=file.language.grammar or _GRAMMARS[file.family])
    return File(path, _data(project, path).decode().replace("\r\n", "\n"), language)


def _programs(project: Project, paths: list[str], names: list[str]) -> Iterator["Program"]:
    from idlint.read.code.embedded.literals import Literals
    from idlint.read.code.embedded.programs import Program
    from idlint.read.code.embedded.purpose import Numbering, SourceStep

    literals = Literals(project.sources)
    for path in (path for path in paths if not _number(path)):
        program = Program(path)
        program.read(_file(project, path), literals, None)
        yield program
    for folder in dict.fromkeys(dirname(path) for path in paths if _number(path)):
        steps = [name for name in names if dirname(name) == folder and _number(name)]
        # Among SQL files, the folder is theirs.
        if any(name.endswith(".sql") for name in steps):
            continue
        program = Program(folder or ".")
        for path in steps:
            if _is_program(path) and not re.search(r"[._](?:test|spec|d)\.\w+$", path):
                program.read(_file(project, path), literals, SourceStep(path, Numbering.FILE, _number(path)))
        yield program
