"""Integer primary keys that the application fills itself, so that the engine's counter is never used."""

from collections.abc import Iterator

from idlint.evidence.source.origins import IdOrigin
from idlint.evidence.source.tables import SchemaTable, Tables, bare_name
from idlint.model.schema import Column, Kind
from idlint.source.files import Sources
from idlint.source.names import pattern
from idlint.source.tree import File

_LISTED = r"into\s++[\\\"`\[]*+(\w++)[\\\"`\]]*+\s*+\(([^()]{0,4000}+)\)"


def given_integers(sources: Sources, tables: Tables) -> Iterator[tuple[SchemaTable, Column, list[File]]]:
    """Each key that all of its table's INSERTs list, with their files. Judged by the bare text."""
    keys = [(target, key) for target in tables.all if (key := _integer_key(target))]
    written: dict[str, list[tuple[str, list[str]]]] = {}
    for path in (path for family in sources.families for path in sources.paths[family] if keys):
        if b"into" in (data := sources.data(path).lower()):
            for table, columns in pattern(_LISTED).findall(data.decode()):
                written.setdefault(table, []).append((path, pattern(r"\w+").findall(columns)))
    for target, key in keys:
        inserts = written.get(bare_name(target.table.name), [])
        if inserts and all(key.name.lower() in columns for _, columns in inserts):
            yield target, key, [sources.file(path) for path in dict(inserts)]


def is_random_number(origin: IdOrigin) -> bool:
    """A generator with a replacement makes text, so a trace that ends at one has lost its way."""
    return origin.maker.generator in ("random", "secret", "hash") and not (origin.weak or origin.maker.fix)


def _integer_key(target: SchemaTable) -> Column | None:
    table = target.table
    if len(table.primary_key) != 1 or any(key.columns == table.primary_key for key in table.foreign_keys):
        return None
    column = table.column(table.primary_key[0])
    return column if column.kind is Kind.INTEGER else None
