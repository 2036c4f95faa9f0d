"""Which of Drizzle's tables make one database: those that a config lists, else those of one package."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from idlint.model.engine import Dialect
from idlint.model.layout import Runner
from idlint.read.code.description import MALFORMED, Description, UnfollowedError
from idlint.read.code.drizzle.calls import TableCall, table_call
from idlint.read.code.drizzle.tables import DrizzleTables
from idlint.read.code.drizzle.values import Imported, JsObject, Modules
from idlint.read.project import Project
from idlint.read.scripts import SchemaSource
from idlint.source.tree import File, Node

_DEFINES = rb"=\s*[\w.]*(?:[tT]able|withRLS)\("
_CORE = rb"drizzle-orm/\w+-core"
_CASING = r"""\bcasing:\s*["'](snake_case|camelCase)"""


@dataclass(eq=False)
class _DrizzleDatabase:
    #: The folder of its package.
    home: str
    dialect: Dialect | None = None
    casing: str = ""
    #: Those of the packages that define its tables.
    homes: set[str] = field(default_factory=set)
    #: By the identity of the call, since several modules may export one table.
    tables: dict[int, TableCall] = field(default_factory=dict)
    files: dict[str, File] = field(default_factory=dict)
    #: Exports that look like tables, and could not be followed.
    lost: list[Node] = field(default_factory=list)

    @property
    def names(self) -> set[str]:
        return {str(call.values[0]) for call in self.tables.values()}


def read_databases(project: Project, names: Sequence[str]) -> list[SchemaSource]:
    """`names` are the JavaScript files that may hold them."""
    modules, data = Modules(project), project.sources.data
    defining = [name for name in names if re.search(_DEFINES, data(name)) or re.search(_CORE, data(name))]
    databases, seen = list[_DrizzleDatabase](), set[int]()
    for config in (name for name in names if re.search(r"(?:^|/)drizzle[^/]*\.config\.\w+$", name)):
        listed, casing = _configured(project, modules, config, names)
        database = _gathered(
            project, modules, listed, _DrizzleDatabase(_home(project, config), casing=casing)
        )
        if database.tables.keys() - seen:
            databases.append(database)
            seen |= database.tables.keys()
    configured = list(databases)
    # A stray file with a table of the same name must not split the folder that holds the schema.
    sizes = Counter(map(posixpath.dirname, defining))
    for name in sorted(defining, key=lambda name: -sizes[posixpath.dirname(name)]):
        own = _gathered(project, modules, [name], _DrizzleDatabase(_home(project, name)))
        kin = [each for each in databases if each.dialect is own.dialect and own.home in each.homes]
        # An introspected copy of what a config lists is no database of its own.
        is_copy = any(own.names & each.names for each in kin if each in configured)
        own.tables = {key: call for key, call in own.tables.items() if key not in seen}
        is_listed = any(name in each.files for each in databases)
        if is_copy or not (own.tables or (own.files and not is_listed and re.search(_CORE, data(name)))):
            continue
        seen |= own.tables.keys()
        if same := next(
            (each for each in kin if each not in configured and not own.names & each.names), None
        ):
            same.tables |= own.tables
            same.files |= own.files
            same.lost += own.lost
        else:
            databases.append(own)
    folders = [posixpath.commonpath(list(each.files)) for each in databases]
    return [
        _described(project, modules, database, names).source(
            min(database.files) * (folders.count(folder) > 1)
        )
        for database, folder in zip(databases, folders, strict=True)
    ]


def _gathered(
    project: Project, modules: Modules, names: Iterable[str], into: _DrizzleDatabase
) -> _DrizzleDatabase:
    """With the tables that these files export, which are all that drizzle-kit sees."""
    for file in map(project.sources.file, names):
        for node in modules.exports(file).values():
            try:
                call = table_call(modules.declared(node))
            except (UnfollowedError, *MALFORMED):
                call = None
            if call and not call.rest:
                home = call.steps[-1].node.file
                into.tables[id(call.values)], into.files[home.path] = call, home
                into.homes |= {into.home, _home(project, home.path)}
                into.dialect = into.dialect or call.dialect
            elif re.match(r"""\w+\s*=\s*[\w.]*[tT]able\(\s*["'`][^,]*,""", node.text):
                into.lost.append(node)
                into.files[node.file.path] = node.file
        if file.syntax_error and re.search(_DEFINES.decode(), file.text):
            into.files[file.path] = file
    return into


def _described(
    project: Project, modules: Modules, database: _DrizzleDatabase, names: Sequence[str]
) -> Description:
    found = Description(Runner.DRIZZLE_MODELS, database.dialect or Dialect.SQLITE, sorted(database.files))
    # The client must be given the same casing as drizzle-kit.
    texts = (project.sources.data(name) for name in names if name.startswith(database.home))
    casings = (
        re.search(_CASING, text.decode()) for text in texts if b"casing" in text and b"drizzle" in text
    )
    reader = DrizzleTables(found, modules, database.casing or next((m[1] for m in casings if m), ""))
    for call in database.tables.values():
        with found.following(call.location):
            if call.dialect is found.dialect:
                reader.add(call)
    for node in database.lost:
        found.report(node.location, "this table is made by code that idlint cannot follow")
    for file in database.files.values():
        found.require_syntax(file)
    return found


def _configured(project: Project, modules: Modules, name: str, names: Sequence[str]) -> tuple[list[str], str]:
    """The files that a config lists, and its casing. It lists none if they are known only at run time."""
    from pathspec import GitIgnoreSpec

    file = project.sources.file(name)
    try:
        config = modules.declared(modules.exports(file)["default"])
        config = (
            config.steps[-1].values[0] if isinstance(config, Imported) and config.steps[-1].values else config
        )
    except (UnfollowedError, *MALFORMED):
        return [], ""
    if not isinstance(config, JsObject):
        return [], ""
    # Paths start from where drizzle-kit is run, which is usually the package's folder.
    for start in (file.folder, _home(project, name), ""):
        patterns = [
            "/" + posixpath.normpath(posixpath.join(start, path)) for path in _paths(config.get("schema"))
        ]
        spec = GitIgnoreSpec.from_lines(patterns)
        if listed := [each for each in names if spec.match_file(each)]:
            break
    casing = config.get("casing")
    return listed, casing if isinstance(casing, str) else ""


def _paths(value: Any) -> Iterator[str]:
    if isinstance(value, list):
        yield from (path for item in value for path in _paths(item))
    elif isinstance(value, Imported) and value.package.endswith("path") and value.steps:
        # `path.join(__dirname, "db", "schema.ts")`
        yield "/".join(part for part in value.steps[-1].values or () if isinstance(part, str))
    elif isinstance(value, str) and not value.endswith("\\"):
        yield value


def _home(project: Project, name: str) -> str:
    folder = posixpath.dirname(name)
    while folder.strip("/") and not project.path(f"{folder}/package.json").is_file():
        folder = posixpath.dirname(folder)
    return folder and f"{folder}/"
