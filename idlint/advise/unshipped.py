"""Which tables are new, where there is no baseline to tell."""

from collections.abc import Sequence

from idlint.evidence.growth import is_known_to_code
from idlint.model.layout import Runner
from idlint.model.review import ReviewedMigration, Standing
from idlint.model.schema import Schema


def unshipped_tables(schema: Schema, reviewed: Sequence[ReviewedMigration]) -> set[str]:
    """Those that a migration creates which has not shipped, or all those of a draft."""
    if _is_draft(schema):
        return set(schema.table_names)
    new = [migration.revision for migration in reviewed if migration.standing is Standing.NEW]
    files = {statement.location.path for revision in new for statement in revision.up}
    created = (table.name for table in schema.tables if table.location.path in files)
    # A rebuild creates a table that was there before.
    return {name for name in created if new[0].before.find_table(name) is None}


def _is_draft(schema: Schema) -> bool:
    """Plain DDL with no history, no real rows, and no code that uses it."""
    if schema.layout.runner not in (Runner.SCHEMA_FILE, Runner.STDIN) or schema.queries:
        return False
    return not any(is_known_to_code(t) or (t.sample and t.sample.total) for t in schema.tables)
