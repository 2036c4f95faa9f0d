"""The edited model is what the reader makes of the edited text, whatever the table and the edits."""

from collections import Counter
from dataclasses import replace
from random import Random

from idlint import edit
from idlint.model.edits import DropColumn, DropIndex, DropSurrogateKey, Edit
from idlint.model.location import Location
from idlint.model.schema import Table
from idlint.sql.tokens import TokenKind, scan
from tests.edit.schemas import SQLITE, RandomSchema, read

NOWHERE = Location("")


def facts(table: Table) -> dict[str, object]:
    columns = [replace(c, location=NOWHERE, key=None, type=c.type.upper()) for c in table.columns]
    return {
        "sql": table.sql,
        "storage": (table.storage, table.rowid_alias),
        "columns": columns,
        "primary key": table.primary_key,
        "indexes": {replace(index, location=NOWHERE) for index in table.indexes},
        "foreign keys": {replace(key, location=NOWHERE) for key in table.foreign_keys},
        "checks": table.checks,
    }


def comments(sql: str) -> list[str]:
    return [token.text for token in scan(sql) if token.kind is TokenKind.COMMENT]


def test_the_edited_model_is_what_the_edited_text_says() -> None:
    made: Counter[type] = Counter()
    for seed in range(250):
        random = RandomSchema(Random(seed))
        schema = read(random.ddl)
        table = schema.tables[1 + seed % (len(schema.tables) - 1)]
        edits = random.edits(table)
        try:
            edited = edit.apply(schema, table.name, edits, SQLITE)
        except edit.EditError:
            continue
        made.update(map(type, edits))
        again = read(edit.ddl_of(edited.schema, [table.name for table in schema.tables]))
        for ours, theirs in zip(edited.schema.tables, again.tables, strict=True):
            assert facts(ours) == facts(theirs), (seed, edits)
        if not any(isinstance(item, DropColumn | DropIndex | DropSurrogateKey) for item in edits):
            assert comments(edited.ddl) == comments(edited.current_ddl), (seed, edits)
    assert all(made[kind] >= 5 for kind in Edit.__args__), made
