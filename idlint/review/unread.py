"""Whether a table that a schema lacks is certainly absent, or may come from something that was not read."""

from difflib import get_close_matches

from idlint.model.layout import Runner
from idlint.model.location import Location
from idlint.model.schema import Schema, fold
from idlint.read.project import Project
from idlint.review.files import file_of, once_had, other_files, own_files, says, word

#: PostgreSQL's extensions, but for the common ones that bring no table.
_EXTENSION = (
    r"create\s+extension\s+(?:if\s+not\s+exists\s+)?+\W?+"
    r"(?!uuid-ossp|pgcrypto|citext|pg_trgm|hstore|ltree|unaccent|btree_gi|vector|plpgsql|moddatetime)"
)
#: SQL's way to make a table, and those of ORMs and migration libraries.
_CREATING = r"(?:create[\s_]*(?:virtual\s+|temp\w*\s+)?(?:table|view)|table\w*\s*[(=:])"
#: The tables of engines and of runners.
_FOREIGN = ("sqlite_", "pg_", "pragma_", "_cf_", "dbstat", "dual", "schema_version", "flyway_", "goose_db_")


def is_absent(project: Project, state: Schema, name: str, place: Location) -> bool:
    """Whether the real database too must lack a table that `state` lacks, and that `place` names."""
    qualifier, _, bare = fold(name).rpartition(".")
    if state.unchecked or bare.startswith(_FOREIGN) or "migrations" in bare:
        return False
    if state.layout.runner is Runner.DATABASE:
        return True
    if qualifier and not any(table.startswith(f"{qualifier}.") for table in map(fold, state.table_names)):
        return False
    own = own_files(project, state)
    if not state.engine.is_embedded:
        unmodelled = rf"create\s+(?:foreign\s+table|sequence)\b[^;(]{{0,80}}{word(bare)}"
        if (not qualifier and is_qualified(project, bare, place)) or says(project, own, unmodelled):
            return False
    created = rf"{_CREATING}[^;\n]{{0,40}}{word(bare)}"
    if bare in once_had(project, state.layout):
        return not says(project, (f for f in other_files(project, state) if not f.endswith(".sql")), created)
    if namesake(state, name):
        return not says(project, other_files(project, state), created)
    # A schema file may be one part of a schema, and a first migration may build on a database that exists.
    if not state.layout.is_migrations or place.path == file_of(project, state.layout.files[0]):
        return False
    return not (says(project, own, _EXTENSION) or says(project, other_files(project, state), word(bare)))


def is_qualified(project: Project, table: str, place: Location) -> bool:
    """Whether the file puts a database before the table's name. MySQL's reader keeps only the name."""
    return says(project, [place.path], rf"""(?<!public)(?<!public")\.[`"]?{word(table)}""")


def namesake(state: Schema, name: str) -> str | None:
    """The table that a name is a misspelling of, or was a passing name of."""
    tables, wanted = {fold(table): table for table in state.table_names}, fold(name)
    passing = ("old", "new", "tmp", "temp", "backup", "bak")
    for own, table in tables.items():
        if own in wanted and wanted.replace(own, "", 1).strip("_") in passing:
            return table
    return next((tables[near] for near in get_close_matches(wanted, tables, 1, 0.85)), None)
