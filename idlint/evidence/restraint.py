"""Which keys must not become time-ordered, and why."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace

from idlint.evidence import ddl
from idlint.evidence.cuts import cuts
from idlint.evidence.references import implied_parent
from idlint.model import names
from idlint.model.evidence import Evidence, Key, KeyUse, Source, UseKind
from idlint.model.generators import Order
from idlint.model.location import Location
from idlint.model.schema import Column, Kind, Schema, Table, fold
from idlint.sql.names import names_in

#: More random bytes than any id needs to be unique: they are there to stop guessing.
_SECRET_BYTES = 24
HANDED_OUT = "it is a second id beside the primary key, of the kind that is handed out"


def restrain(schema: Schema, assigned: ddl.Assignments) -> Schema:
    """The schema with the uses that it shows itself added to each key, and `Key.stays_random` set."""
    uses = _uses(schema, assigned)

    def judged(table: Table, column: Column, key: Key) -> Key:
        key = replace(key, uses=tuple(dict.fromkeys((*key.uses, *uses[table.name, column.name]))))
        return replace(key, stays_random=_reason(table, column, key))

    schema = _with_keys(schema, judged)
    fixed = _fixed_sites(schema)
    return _with_keys(schema, lambda _table, _column, key: _sharing(key, fixed))


def _keys(schema: Schema) -> Iterator[tuple[Table, Column, Key]]:
    return ((table, column, column.key) for table in schema.tables for column in table.columns if column.key)


def _with_keys(schema: Schema, change: Callable[[Table, Column, Key], Key]) -> Schema:
    def columns(table: Table) -> tuple[Column, ...]:
        return tuple(replace(c, key=change(table, c, c.key)) if c.key else c for c in table.columns)

    return replace(schema, tables=tuple(replace(table, columns=columns(table)) for table in schema.tables))


def _uses(schema: Schema, assigned: ddl.Assignments) -> dict[tuple[str, str], list[KeyUse]]:
    """By table and column. What is done with a copy of a key is done with the key."""
    in_code = (
        (table.name, column.name, use)
        for table, column, key in _keys(schema)
        for use in key.uses
        if use.kind in (UseKind.CUT, UseKind.CREDENTIAL)
    )
    found: dict[tuple[str, str], list[KeyUse]] = defaultdict(list)
    for table, column, use in (*in_code, *cuts(schema, assigned)):
        reached = [(table, column)]
        for each in reached:
            found[each].append(use)
            reached += [origin for origin in _origins(schema, *each) if origin not in reached]
    return found


def _origins(schema: Schema, name: str, column_name: str) -> list[tuple[str, str]]:
    """The columns that this one takes its value from, or may."""
    table = schema.find_table(name)
    if table is None or (column := table.find_column(column_name)) is None:
        return []
    read = names_in(column.generated or column.default or "", schema.dialect)
    return [
        *(
            parent
            for child, parent in schema.references_at(name, column_name)
            if child == (name, column_name)
        ),
        *filter(None, [implied_parent(schema, table, column)]),
        *((name, other.name) for other in table.columns if fold(other.name) in read),
    ]


def _reason(table: Table, column: Column, key: Key) -> str:
    if key.order in (Order.ORDERED, Order.NATURAL):
        return ""
    for item in key.evidence:
        if item.generator.stays_random:
            what = "a secret" if item.generator.name == "secret" else "derived from the content"
            return f"it is {what}" + ("" if item.generator is key.generator else f" at {item.location}")
    if use := next((use for use in key.uses if use.kind is not UseKind.SHARED), None):
        return str(use)
    if key.exposed:
        return "clients see it"
    characters_per_byte = 1 if column.kind is Kind.BLOB else 2
    is_long = any(
        item.generator.name == "random" and (item.size or 0) >= _SECRET_BYTES * characters_per_byte
        for item in key.evidence
    )
    if is_long or names.looks_secret(table, column):
        return "it looks like a secret, which lets in whoever holds it"
    return HANDED_OUT if _is_handed_out(table, column, key) else next(map(str, key.uses), "")


def _is_handed_out(table: Table, column: Column, key: Key) -> bool:
    """Whether it is a second id of the row, which a table has so that outsiders cannot guess it."""
    is_second = bool(table.primary_key) and column.name not in table.primary_key
    is_unique = any(index.columns == (column.name,) for index in table.unique_indexes)
    has_own_name = key.generator is not None and not names.is_own_id(table, column)
    return names.is_public_id(table, column) or (is_second and is_unique and has_own_name)


def _sites(item: Evidence) -> tuple[Location, ...]:
    """Where the value is made; first, the place that making it time-ordered would alter."""
    if item.source not in (Source.CODE, Source.MODEL, Source.DDL):
        return ()
    return (item.change.location, item.location) if item.change else (item.location,)


def _fixed_sites(schema: Schema) -> dict[tuple[str, int], list[tuple[Location, str]]]:
    """By file and line: where ids are made that must stay as they are, and which ids those are."""
    found: dict[tuple[str, int], list[tuple[Location, str]]] = defaultdict(list)
    for table, column, key in _keys(schema):
        if key.stays_random:
            for site in (site for item in key.evidence for site in _sites(item)):
                found[site.path, site.line].append((site, f"{table.name}.{column.name}"))
    return found


def _sharing(key: Key, fixed: dict[tuple[str, int], list[tuple[Location, str]]]) -> Key:
    """The key, held back if what would be altered for it also makes an id that must stay as it is."""
    if key.stays_random or key.order in (Order.ORDERED, Order.NATURAL):
        return key
    for site in (site for item in key.evidence for site in _sites(item)[:1]):
        for other, name in fixed.get((site.path, site.line), ()):
            if site.column <= other.column + other.length and other.column <= site.column + site.length:
                reason = f"what makes it also makes {name}, which must stay as it is"
                use = KeyUse(UseKind.SHARED, site, reason)
                return replace(key, uses=(*key.uses, use), stays_random=str(use))
    return key
