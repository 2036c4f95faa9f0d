"""Which tables grow and how their rows are written, from the schema and the application's queries."""

import re
from collections import defaultdict
from collections.abc import Container, Mapping
from dataclasses import replace

from idlint.evidence.references import implied_parent
from idlint.model import names
from idlint.model.evidence import Growth, Inserts, Source, Trend
from idlint.model.profile import Profile
from idlint.model.query import ApplicationQuery, QueryOrigin
from idlint.model.schema import Schema, Table, fold
from idlint.sql.names import names_in

#: A table that is declared or seen to have this many rows is not small, whatever it is called.
_MANY_ROWS = 10_000
#: The application's writes count as visible when it inserts into this many tables, and this share of all.
_LEAST_WRITTEN, _SHARE_WRITTEN = 5, 2 / 3

_EVENTS = names.vocabulary(
    "event log history audit activity message notification metric measurement reading sample trace span"
    " visit view hit click transaction post comment job run execution delivery revision"
)
_SETTINGS = names.vocabulary("setting config configuration preference option")
_SHORT_LISTS = names.vocabulary("role permission provider api apis currency country language locale")
_INSERT = re.compile(r"(?is)\s*(?:WITH\b.*?\)\s*)?(?:INSERT|REPLACE|MERGE)\b(?!\s*\()")


def with_growth(schema: Schema, profile: Profile, unused_models: Container[str] = ()) -> Schema:
    """The schema with `Table.growth` set. `Table.rows` and the keys' evidence must be set already."""
    usage = _Usage(schema, unused_models)
    parents = {table.name: _parents(schema, table) for table in schema.tables}
    found = {table.name: _own_growth(table, parents[table.name], usage, profile) for table in schema.tables}
    children = defaultdict(list)
    for child, own in parents.items():
        for parent in own:
            children[parent].append(child)
    found |= _lists_of_lists(schema, found, parents, profile)
    growing = [name for name, growth in found.items() if growth.trend is Trend.GROWS]
    for parent in growing:
        for child in children[parent]:
            if found[child].trend is Trend.UNKNOWN and _counted_rows(schema.table(child), profile) is None:
                found[child] = Growth(Trend.GROWS, f"its rows belong to those of {parent}, which grows")
                growing.append(child)
    tables = (replace(t, growth=replace(found[t.name], inserts=usage.manner(t))) for t in schema.tables)
    return replace(schema, tables=tuple(tables))


def known_rows(table: Table, profile: Profile) -> int | None:
    """The most rows that the table is declared or seen to have."""
    declared = table.rows.value if table.rows else profile.rows if profile.rows_declared else None
    seen = table.sample.total if table.sample else None
    return max((rows for rows in (declared, seen) if rows is not None), default=None)


def _counted_rows(table: Table, profile: Profile) -> int | None:
    """A count that overrules any guess. A few real rows do not: the database may be a developer's own."""
    rows = known_rows(table, profile)
    return rows if table.rows or profile.rows_declared or (rows or 0) >= _MANY_ROWS else None


class _Usage:
    """What the application's queries do with each table."""

    def __init__(self, schema: Schema, unused_models: Container[str]) -> None:
        self._unused_models = unused_models
        self._named = {name for query in schema.queries for name in query.tables}
        self._inserts: dict[str, list[ApplicationQuery]] = defaultdict(list)
        for query in schema.queries:
            # A log of tests shows neither the application's loops nor all of its writes.
            if query.tables and query.origin is not QueryOrigin.LOG and _INSERT.match(query.sql):
                self._inserts[query.tables[0]].append(query)
        self._are_visible = len(self._inserts) >= max(_LEAST_WRITTEN, _SHARE_WRITTEN * len(schema.tables))
        bodies = (*(item.sql for item in schema.objects), *schema.routines.values())
        self._in_objects = names_in("\n;".join(bodies), schema.dialect) if self._are_visible else set()

    def repeated_insert(self, table: Table) -> ApplicationQuery | None:
        return next((query for query in self._inserts.get(table.name, ()) if query.is_repeated), None)

    def manner(self, table: Table) -> Inserts:
        if self.repeated_insert(table):
            return Inserts.IN_BULK
        return Inserts.ONE_BY_ONE if table.name in self._inserts else Inserts.UNKNOWN

    def is_unwritten(self, table: Table) -> bool:
        """A table that is read has a writer somewhere, unless the schema itself gives it its rows."""
        if not self._are_visible or table.name in self._inserts or table.partition_of:
            return False
        is_seeded = bool(table.sample and table.sample.rows and table.sample.total is None)
        has_trigger = fold(table.name.rpartition(".")[2]) in self._in_objects
        is_used = is_known_to_code(table) and table.name not in self._unused_models
        return (is_seeded or table.name not in self._named) and not (has_trigger or is_used)


def is_known_to_code(table: Table) -> bool:
    """Whether the application has a model of the table, or makes one of its keys."""
    sources = {item.source for column in table.columns if column.key for item in column.key.evidence}
    return bool(table.model or sources & {Source.CODE, Source.MODEL})


def _parents(schema: Schema, table: Table) -> list[str]:
    """The other tables that its rows belong to. `created_by` names an author, and no owner."""
    declared = (key.parent for key in table.foreign_keys if "by" not in names.words(key.columns[0]))
    implied = (to[0] for column in table.columns if (to := implied_parent(schema, table, column)))
    found = filter(None, map(schema.find_table, (*declared, *implied)))
    return list(dict.fromkeys(parent.name for parent in found if parent is not table))


def _own_growth(table: Table, parents: list[str], usage: _Usage, profile: Profile) -> Growth:
    if (rows := _counted_rows(table, profile)) is not None:
        return (
            Growth(Trend.GROWS, f"it is expected to have {rows:,} rows") if rows >= _MANY_ROWS else Growth()
        )
    # These come before loops, since settings are commonly saved in one.
    if not parents and (kind := _short_list(table)):
        return Growth(Trend.FEW, f"it is named like {kind}, and belongs to no other table")
    if names.holds_credentials(table) and (expiry := names.expiry_column(table)):
        return Growth(Trend.EXPIRES, f"it holds credentials that expire ({expiry.name})")
    if insert := usage.repeated_insert(table):
        reason = f"its rows are inserted in a loop or a batch ({insert.location})"
        return Growth(Trend.GROWS, reason, location=insert.location)
    if usage.is_unwritten(table):
        return Growth(Trend.UNWRITTEN, "the application's inserts were found, and none is into it")
    if names.stem(table.name)[-1] in _EVENTS:
        return Growth(Trend.GROWS, "it is named like a record of events or messages")
    return Growth()


def _lists_of_lists(
    schema: Schema, found: Mapping[str, Growth], parents: Mapping[str, list[str]], profile: Profile
) -> dict[str, Growth]:
    """The tables that are named like short lists and belong only to others, as a role's permissions do."""
    short = [name for name, growth in found.items() if growth.trend is Trend.FEW]
    more = {}
    for parent in short:
        for child, _ in schema.references_to(parent):
            owners = parents[child.name]
            if child.name in short or not owners or not set(owners) <= set(short):
                continue
            keyed = {column for key in child.foreign_keys if key.parent in owners for column in key.columns}
            if _counted_rows(child, profile) is None and (kind := _short_list(child, keyed)):
                reason = f"it is named like {kind}, and belongs only to short lists ({', '.join(owners)})"
                more[child.name] = Growth(Trend.FEW, reason)
                short.append(child.name)
    return more


def _short_list(table: Table, keyed: Container[str] = ()) -> str:
    """What kind of short list the table is named like. One with an owner's id has rows for each owner.

    `keyed` are columns whose owners are known to be few.
    """
    others = (c for c in table.columns if c.name not in keyed and "by" not in names.words(c.name))
    if any(names.is_foreign_id(table, column) for column in others):
        return ""
    subject = names.stem(table.name)
    if subject[-1] in _SETTINGS or subject[-2:] == ("feature", "flag"):
        return "a table of settings"
    is_client = subject[-1] in ("client", "application") and subject[0] in ("oauth", "oauth2", "oidc")
    return "a list that an administrator keeps" if is_client or subject[-1] in _SHORT_LISTS else ""
