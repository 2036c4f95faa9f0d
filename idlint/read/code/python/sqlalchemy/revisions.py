"""Alembic's revisions: which files they are, their order, and the tables that they leave."""

import re
from graphlib import CycleError, TopologicalSorter

from idlint.model.location import Location
from idlint.read.code.python.database import DatabaseState, TableState, take_additions
from idlint.read.code.python.modules import PythonFiles, folder_of
from idlint.read.code.python.sqlalchemy.operations import AlembicOperations
from idlint.read.code.python.values import PyFunction
from idlint.read.code.tables import ModelKey

_REVISION = r"(?m)^down_revision\b"


def revision_folders(files: PythonFiles, paths: list[str]) -> dict[str, list[str]]:
    """The revisions among some files, by their `versions` folder."""
    found: dict[str, list[str]] = {}
    homes = tuple(f"{folder_of(path)}/".lstrip("/") for path in paths if path.rpartition("/")[2] == "env.py")
    for path in paths:
        inner = re.match(r"(?:.*/)?versions(?=/)", path)
        is_near = inner or any(home and path.startswith(home) for home in homes)
        if is_near and re.search(_REVISION, files.text(path)):
            found.setdefault(inner[0] if inner else folder_of(path), []).append(path)
    return found


def apply_revisions(operations: AlembicOperations, paths: list[str]) -> None:
    program, database = operations.models.program, operations.database
    scopes = {path: program.load(program.files.at(path)).names for path in paths}
    known = {
        names["revision"]: path for path, names in scopes.items() if isinstance(names.get("revision"), str)
    }
    graph: dict[str, list[str]] = {}
    for path, names in scopes.items():
        given = [names.get("down_revision"), names.get("depends_on")]
        earlier = [
            each for value in given for each in (value if isinstance(value, list | tuple) else [value])
        ]
        graph[path] = [known[each] for each in earlier if isinstance(each, str) and each in known]
    try:
        order = list(TopologicalSorter(graph).static_order())
    except CycleError as error:
        database.doubts[Location(program.files.prefix + error.args[1][0])] = (
            "these revisions depend on each other in a circle"
        )
        order = paths
    before, program.on_call = program.on_call, operations.on_call
    for path in order:
        place = Location(program.files.prefix + path)
        with program.following(place):
            upgrade = program.attribute(program.files.at(path), "upgrade")
            if isinstance(upgrade, PyFunction) and not upgrade.node.args.args:
                program.call(upgrade, [], {}, place)
            elif isinstance(upgrade, PyFunction):
                # Flask-Migrate's template for several databases: the default one has the empty name.
                if isinstance(default := scopes[path].get("upgrade_"), PyFunction):
                    program.call(default, [], {}, place)
                else:
                    database.doubts[place] = "revisions for several databases at once are not followed"
    program.on_call = before


def join_models(database: DatabaseState, models: DatabaseState, *, is_stamped: bool) -> None:
    """Point what the revisions made at the models' lines, and add the tables that only the models make.

    `is_stamped` says that the application makes a new database from its models, and skips the revisions.
    """
    for name, model in models.named.items():
        table = database.named.get(name)
        if table and not (table.is_partial or is_stamped):
            _point_at(table, model)
        elif is_stamped or name not in database.gone:
            database.named[name] = model
            database.enums = models.enums | database.enums
            if table:
                take_additions(model, table)


def _point_at(table: TableState, model: TableState) -> None:
    def shape(key: ModelKey) -> object:
        return key.terms, key.kind == "INDEX", key.kind == "PRIMARY KEY", bool(key.where)

    # A finding that the table lacks a key would look false beside a model that declares one.
    if model.primary_key and not table.primary_key:
        return
    table.location = model.location
    for name in table.columns.keys() & model.columns.keys():
        table.columns[name].location = model.columns[name].location
    for key in table.keys:
        alike = sorted(
            (each for each in model.keys if shape(each) == shape(key)), key=lambda k: k.name != key.name
        )
        key.location = alike[0].location if alike else key.location
    for own in table.references:
        own.location = next((r.location for r in model.references if r.columns == own.columns), own.location)
