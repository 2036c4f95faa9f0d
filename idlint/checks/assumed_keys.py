"""The unique keys that the application's queries count on."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from idlint.model import names
from idlint.model.query import ApplicationQuery
from idlint.model.schema import Index, Schema, Table
from idlint.queries.absence import sought_key

_RESOLVES = (
    r"(?is)^(?:REPLACE|INSERT\s+(?:OR\s+)?(?:IGNORE|REPLACE))\b"
    r"|^(?:INSERT|WITH)\b.*\bON\s+(?:CONFLICT|DUPLICATE)\b"
)
#: It stands for a partial index, or for a constraint by its name.
_SPECIAL_TARGET = r"(?i)\bON\s+CONFLICT\s*(?:\([^)]*\)\s*WHERE|ON\s+CONSTRAINT)\b"
_WHOLE_ROW = r"(?is)SELECT\s+(?:\S+\.)?\*\s+FROM\b.*\bLIMIT\s+1\s*"
#: What people call a thing by.
_NATURAL_KEYS = names.vocabulary("name username email slug path")


class Assumption(Enum):
    """How a query counts on a key, surest first."""

    #: An upsert names the columns.
    TARGET = auto()
    #: The code looks for a row, and inserts it if there is none.
    LOOKS_FIRST = auto()
    #: An insert skips or replaces a row that it conflicts with, and no row ever does.
    NO_CONFLICT = auto()
    #: A query takes any one row that has a given name.
    TAKES_ONE = auto()


class AssumedKey(NamedTuple):
    assumption: Assumption
    #: Empty if the query does not show them.
    columns: tuple[str, ...]
    query: ApplicationQuery


def assumed_keys(schema: Schema, table: Table) -> list[AssumedKey]:
    """Surest first. The table may have some of them."""
    own = [query for query in schema.queries_on(table.name) if query.tables[0] == table.name]
    found = (key for query in own for key in _assumed_by(query, schema, table))
    kept = (key for key in found if not _may_be_wider(key, own, schema))
    return sorted(kept, key=lambda key: (key.assumption.value, key.query.location))


def _may_be_wider(key: AssumedKey, queries: list[ApplicationQuery], schema: Schema) -> bool:
    """Whether the table's other queries show that the key has more columns."""
    if key.assumption is Assumption.TAKES_ONE:
        # Code that sometimes adds a filter gives several queries in one place.
        return any(other is not key.query and other.location == key.query.location for other in queries)
    return key.assumption is Assumption.LOOKS_FIRST and any(
        set(key.columns) < _checked_for_a_twin(other, schema) for other in queries
    )


def _checked_for_a_twin(query: ApplicationQuery, schema: Schema) -> set[str]:
    """The columns of a search for another row like a given one: `name = ? AND owner = ? AND id <> ?`."""
    own_key = schema.table(query.tables[0]).primary_key
    if len(own_key) != 1 or not re.search(rf"(?i)\b{re.escape(own_key[0])}\W? ?(?:<>|!=) ?\?", query.sql):
        return set()
    from idlint.queries.parsed import Predicate, parse

    parsed = parse(query, schema)
    is_look = parsed and parsed.verb == "SELECT" and len(parsed.uses) == 1
    return set(parsed.uses[0].columns(Predicate.EQUAL)) if parsed and is_look else set()


def _assumed_by(query: ApplicationQuery, schema: Schema, table: Table) -> Iterator[AssumedKey]:
    if query.assumed_key:
        yield AssumedKey(Assumption.LOOKS_FIRST, query.assumed_key, query)
    takes_one = re.fullmatch(_WHOLE_ROW, query.sql) and _NATURAL_KEYS.intersection(
        re.findall(r"\w+", query.sql.lower())
    )
    resolves = re.search(_RESOLVES, query.sql) and not re.search(_SPECIAL_TARGET, query.sql)
    if not (resolves or (takes_one and not query.is_partial)):
        return
    from idlint.queries.parsed import OnConflict, parse

    if (parsed := parse(query, schema)) is None:
        return
    if parsed.conflict_target and schema.engine.has_conflict_targets:
        yield AssumedKey(Assumption.TARGET, parsed.conflict_target, query)
    elif parsed.on_conflict and not re.search(r"(?i)\bON\s+CONFLICT\s*\(", query.sql):
        written = parsed.written_columns or tuple(column.name for column in table.columns)
        if not any(_can_conflict(table, index, written) for index in table.indexes):
            # An insert that is ignored loses nothing only if all its values are the key.
            values = tuple(name for name in written if not names.is_time(table.column(name)))
            is_key = parsed.on_conflict is OnConflict.IGNORE and len(values) == 1
            yield AssumedKey(Assumption.NO_CONFLICT, values if is_key else (), query)
    elif parsed.verb == "SELECT" and "ORDER" not in query.sql.upper().split():
        key = sought_key(parsed)
        if len(key) == 1 and key[0].lower() in _NATURAL_KEYS:
            yield AssumedKey(Assumption.TAKES_ONE, key, query)


def _can_conflict(table: Table, index: Index, written: tuple[str, ...]) -> bool:
    """A counter that an insert leaves to the engine is new each time."""
    columns = (table.find_column(name) for name in index.columns if name not in written)
    return index.unique and not any(c and (c.auto_increment or c.name == table.rowid_alias) for c in columns)
