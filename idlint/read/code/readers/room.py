"""Room's exported schemas: a folder for each database, with a JSON file for each version."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from idlint.model.engine import Dialect
from idlint.model.layout import Layout, Runner
from idlint.model.location import Cause, Location, Unchecked
from idlint.read.code.embedded.listing import names_under
from idlint.read.scripts import SchemaSource, SqlText
from idlint.read.selection import Selector
from idlint.source.languages import Language
from idlint.source.paths import may_hold_schema
from idlint.source.tree import File


def find(selector: Selector, top: Path) -> list[SchemaSource]:
    project = selector.project
    if not top.is_dir() and top.suffix != ".json":
        return []
    prefix, names = names_under(project, top)
    versions = [
        name for name in names if name.endswith(".json") and re.search(r"(?:^|/)\d{1,9}\.json$", name)
    ]
    # The database's folder is named after its class, whose package may be called anything.
    versions = [name for name in versions if may_hold_schema(re.sub(r"[^/]*/?\d+\.json$", "", name))]
    newest = {Path(name).parent: name for name in sorted(versions, key=lambda name: int(Path(name).stem))}
    paths = [prefix + name for name in newest.values()] if top.is_dir() else [project.name(top)]
    found: dict[tuple[str, str], SchemaSource] = {}
    for path in sorted(paths, key=lambda path: (len(path.rpartition("/")[2]), path.rpartition("/")[2])):
        text = project.read_hints(project.path(path))
        if '"identityHash"' in text and '"formatVersion"' in text:
            # Build variants, and a class that moved, leave folders for the same database.
            module = re.split(r"(?:^|/)(?:schemas?|src)/", path)[0]
            database = project.path(path).parent.name.rpartition(".")[2]
            found[module, database] = _source(File(path, text, Language("JSON", "json")))
    return sorted(_in_use(selector, found), key=lambda source: source.path)


def _in_use(selector: Selector, found: dict[tuple[str, str], SchemaSource]) -> Iterator[SchemaSource]:
    """Of the exports, by module and class, all but those that a class left behind when it was renamed."""

    def is_declared(name: str) -> bool:
        files = selector.project.sources.holding("jvm", name)
        return any(re.search(rf"\bclass\s+{re.escape(name)}\b", file.text) for file in files)

    def tables(source: SchemaSource) -> set[str]:
        return {name for each in selector.surveys(source) for name in each.creates}

    for (module, name), source in found.items():
        heirs = (
            other
            for (its_module, its_name), other in found.items()
            if its_module == module and its_name != name and tables(source) & tables(other)
            if is_declared(its_name) and not is_declared(name)
        )
        if heir := next(heirs, None):
            reason = f"no class {name} is left, so this was taken for an older form of {heir.path}"
            selector.skipped.append(Unchecked(Location(source.path), reason, Cause.NOT_FOLLOWED))
        else:
            yield source


def _source(file: File) -> SchemaSource:
    layout = Layout(Runner.ROOM, (file.path,))
    try:
        script = SqlText.rendered(file.path, list(_statements(file, json.loads(file.text)["database"])))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        place = Location(file.path, getattr(error, "lineno", 1))
        problem = Unchecked(place, "this is not a schema as Room exports it", Cause.UNREADABLE)
        return SchemaSource(file.path, Dialect.SQLITE, layout, (), (problem,))
    return SchemaSource(file.path, Dialect.SQLITE, layout, (script,))


def _statements(file: File, database: dict[str, Any]) -> Iterator[tuple[str, Location]]:
    def place(key: str, name: str, start: int) -> tuple[int, Location]:
        found = re.compile(rf'"{key}"\s*:\s*"{re.escape(name)}"').search(file.text, start)
        span = found.span() if found else (start, start)
        return span[0], file.locate(*span)

    for entity in database["entities"]:
        name = entity["tableName"]
        start, table = place("tableName", name, 0)
        sql = entity["createSql"].replace("${TABLE_NAME}", name) + ";\n"
        # Each column is shown at its entry under "fields".
        for piece in re.split(r"(?<=[(,])(?= ?`[^`]+` [A-Z])|(?=, (?:PRIMARY|FOREIGN) KEY)", sql):
            column = re.match(r" ?`([^`]+)`", piece)
            yield piece, place("columnName", column[1], start)[1] if column else table
        for index in entity.get("indices", ()):
            sql = index["createSql"].replace("${TABLE_NAME}", name)
            yield f"{sql};\n", place("name", index["name"], start)[1]
    for entity in database["entities"]:
        _, table = place("tableName", entity["tableName"], 0)
        yield from ((f"{trigger};\n", table) for trigger in entity.get("contentSyncTriggers", ()))
    for view in database.get("views", ()):
        sql = view["createSql"].replace("${VIEW_NAME}", view["viewName"])
        yield f"{sql}\n;\n", place("viewName", view["viewName"], 0)[1]
