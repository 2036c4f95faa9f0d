"""Places where the schema uses a part of a column's value, or counts on its being evenly spread.

The first characters of a random id are random too. Those of a time-ordered one stay the same for a minute.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

from idlint.evidence import ddl
from idlint.evidence.expressions import generator_named
from idlint.model.evidence import KeyUse, UseKind
from idlint.model.location import Location
from idlint.model.schema import Column, Kind, ObjectKind, Schema, SchemaObject, Table, fold
from idlint.model.server import ServerTable
from idlint.sql.names import names_in
from idlint.sql.tokens import Token, TokenKind, closing, tokenize

# The engines' own functions, and what applications call theirs.
_CUTTER = re.compile(
    r"SUBSTR(ING(_INDEX)?)?|LEFT|RIGHT|MID|SPLIT_PART|STRING_TO_ARRAY|REGEXP_(SUBSTR|REPLACE|MATCH(ES)?)|[LR]PAD"
    r"|GET_(BYTE|BIT)|UNICODE|ASCII|ORD|MOD|STARTS_WITH|\w*(SHORT|PREFIX|SHARD|BUCKET|SLUG|ABBREV)\w*"
)
#: Any part of a digest depends on the whole of what was digested.
_DIGEST = re.compile(r"MD5|SHA\d*|DIGEST|HMAC|CRC32|\w*HASH\w*")
#: A cast to a short type, or a format that keeps so many characters.
_NARROWING = re.compile(r"(?:::|AS) (?:VARCHAR|CHAR|CHARACTER(?: VARYING)?|BINARY) \( (?:[12]?\d|3[01]) \)")
_PRECISION = re.compile(r"%[-!\d]*\.\d+s")
_WHOLE_UUID = 32
# is_uuid_v4(id), id GLOB '*-4*', substr(id, 15, 1) = '4', uuid_extract_version(id) = 4
_VERSION_4 = re.compile(r"uuid_?v?4|[-'_?\]](?:4|\[1-[45]\])[\['_?%*]|version\W.*=\s*4\b", re.IGNORECASE)

#: A table's name and one of its columns', with what is done to that column.
Cut = tuple[str, str, KeyUse]


def demands_version_4(check: str, column: Column) -> bool:
    return bool(_VERSION_4.search(check)) and fold(column.name) in names_in(check)


class _Reader:
    """Reads the schema's SQL, seeing through its views and routines."""

    def __init__(self, schema: Schema) -> None:
        self._dialect = schema.dialect
        self._routines = {name: self._body(sql) for name, sql in schema.routines.items()}
        self._views = {_bare(item.name): item.sql for item in schema.objects if item.kind is ObjectKind.VIEW}
        self._tables: dict[str, list[Table]] = defaultdict(list)
        for table in schema.tables:
            self._tables[_bare(table.name)].append(table)

    def _body(self, sql: str) -> list[Token]:
        """PostgreSQL keeps a routine's body in the string after AS."""
        tokens = tokenize(sql, self._dialect)
        quoted = (b.name for a, b in pairwise(tokens) if a.word == "AS" and b.kind is TokenKind.STRING)
        return tokenize(next(quoted, ""), self._dialect) or tokens

    def tokens(self, sql: str) -> list[Token]:
        """The tokens, with SUBSTR in place of each call of a routine whose body cuts some value."""
        tokens = tokenize(sql, self._dialect)
        for place, (token, after) in enumerate(pairwise(tokens)):
            body = self._routines.get(fold(token.name), ()) if after.word == "(" else ()
            if any(b.word == "(" and _CUTTER.fullmatch(a.name.upper()) for a, b in pairwise(body)):
                tokens[place] = token._replace(kind=TokenKind.WORD, text="SUBSTR", word="SUBSTR")
        return tokens

    def cuts_in(self, item: SchemaObject) -> Iterator[Cut]:
        """In an object, and in each routine that it names, as a PostgreSQL trigger names its function."""
        called = sorted(self._routines.keys() & names_in(item.sql, self._dialect))
        bodies = (" ".join(token.text for token in self._routines[name]) for name in called)
        tokens = self.tokens("\n;".join((item.sql, *bodies)))
        tables = self._named(tokens)
        wanted = {fold(column.name) for table in tables for column in table.columns}
        for position, token in enumerate(tokens):
            if fold(token.name) in wanted and _is_name(tokens, position) and _is_cut(tokens, position):
                meant = _owners(item, tokens, position)
                for table in [table for table in tables if _bare(table.name) in meant] or tables:
                    if column := table.find_column(token.name):
                        reason = f"{item.kind} {item.name} uses a part of {table.name}.{column.name}"
                        yield table.name, column.name, KeyUse(UseKind.CUT, item.location, reason)

    def _named(self, tokens: Sequence[Token]) -> list[Table]:
        """The tables that are named, here or in a view that is."""
        named = list(dict.fromkeys(fold(token.name) for token in tokens))
        for name in named:
            if name in self._views:
                named += sorted(names_in(self._views[name], self._dialect).difference(named))
        return [table for name in named for table in self._tables.get(name, ())]


def cuts(schema: Schema, assigned: ddl.Assignments) -> Iterator[Cut]:
    reader = _Reader(schema)
    for table in schema.tables:
        for column, place, reason in _in_table(reader, schema, table, assigned):
            yield table.name, column.name, KeyUse(UseKind.CUT, place, reason)
    for item in schema.objects:
        yield from reader.cuts_in(item)


def _in_table(
    reader: _Reader, schema: Schema, table: Table, assigned: ddl.Assignments
) -> Iterator[tuple[Column, Location, str]]:
    for what, place, sql in _expressions(table):
        tokens = reader.tokens(sql)
        for position, token in enumerate(tokens):
            column = table.find_column(token.name) if _is_name(tokens, position) else None
            if column and _is_cut(tokens, position, filters=what != "a CHECK"):
                yield column, place, f"{what} uses a part of {table.name}.{column.name}"
    for index in table.indexes:
        for part in index.parts:
            column = table.column(part.column) if part.column and part.prefix else None
            if column and (part.prefix or 0) < (16 if column.kind is Kind.BLOB else _WHOLE_UUID):
                yield column, index.location, f"index {index.name} holds a part of {table.name}.{column.name}"
    is_by_value = (ServerTable.of(table).partitioning or "").upper().startswith(("RANGE", "LIST"))
    for column in table.columns:
        if is_by_value and column.name in table.partitioned_by:
            yield column, table.location, f"{table.name} is partitioned by the value of {column.name}"
        if any(demands_version_4(check, column) for check in table.checks):
            yield column, column.location, f"a CHECK admits only UUIDv4 in {table.name}.{column.name}"
        for what, place, value in ddl.fillers(schema, table, column, assigned) if column.key else ():
            if _keeps_a_part(value):
                yield column, place, f"{what} keeps only a part of the id that it makes"


def _expressions(table: Table) -> Iterator[tuple[str, Location, str]]:
    for column in table.columns:
        if sql := column.generated or column.default:
            yield f"column {column.name}", column.location, sql
    for index in table.indexes:
        for sql in filter(None, (index.where, *(part.expression for part in index.parts))):
            yield f"index {index.name}", index.location, sql
    yield from (("a CHECK", table.location, check) for check in table.checks)
    yield "the partitioning", table.location, ServerTable.of(table).partitioning or ""


def _bare(name: str) -> str:
    return fold(name.rpartition(".")[2])


def _owners(item: SchemaObject, tokens: Sequence[Token], position: int) -> set[str]:
    """The names of the tables that the word before this column's dot may stand for."""
    if tokens[position - 1].word != ".":
        return set()
    qualifier = fold(tokens[position - 2].name)
    if qualifier in ("new", "old"):
        return {_bare(item.table)}
    spelt = [fold(token.name) for token in tokens if token.word != "AS"]
    return {qualifier, *(name for name, alias in pairwise(spelt) if alias == qualifier)}


def _is_name(tokens: Sequence[Token], position: int) -> bool:
    after = tokens[position + 1].word if position + 1 < len(tokens) else ""
    return tokens[position].kind in (TokenKind.WORD, TokenKind.QUOTED) and after not in ("(", ".")


def _keeps_a_part(tokens: Sequence[Token]) -> bool:
    """Whether an expression cuts the id that it makes."""
    calls = [place for place in range(len(tokens) - 1) if tokens[place + 1].word == "("]
    makers = [place for place in calls if tokens[place].word == "UUID" or generator_named(tokens[place].name)]
    # A UUID that is made by hand joins several cut pieces of plain randomness.
    return any(_is_cut(tokens, place) for place in makers if len(makers) == 1 or "ID" in tokens[place].word)


def _is_cut(tokens: Sequence[Token], position: int, *, filters: bool = True) -> bool:
    """Whether the value here loses a part on its way out through the calls around it.

    `filters`: a pattern or a bound picks some of the rows. In a CHECK, it only describes them all.
    """
    is_call = position + 1 < len(tokens) and tokens[position + 1].word == "("
    start, end = position, closing(tokens, position + 1) if is_call else position
    while not _is_narrowed(tokens[end + 1 : end + 10], filters=filters):
        start = _opening(tokens, start)
        if start < 0:
            return False
        # pg_dump quotes "left" and "substring". What follows INTO or VIEW is a name, with its columns.
        is_function = start > 0 and tokens[max(0, start - 2)].word not in ("INTO", "VIEW")
        function = tokens[start - 1].name.upper() if is_function else ""
        if _DIGEST.fullmatch(function):
            return False
        if _CUTTER.fullmatch(function) or _PRECISION.search(tokens[start + 1].text):
            return True
        end = closing(tokens, start)
    return True


def _is_narrowed(after: Sequence[Token], *, filters: bool) -> bool:
    while len(after) > 1 and after[0].word == "::" and after[1].word in ("TEXT", "UUID"):
        after = after[2:]
    # pg_dump spells LIKE as ~~.
    after = after[1:] if [token.word for token in after[:2]] == ["~", "~"] else after
    if len(after) < 2:
        return False
    picks = after[0].word in ("LIKE", "ILIKE", "GLOB", "~", "<", ">", "BETWEEN") and filters
    return (
        after[0].word in ("%", "&", ">>", "MOD")
        or (picks and after[1].kind in (TokenKind.STRING, TokenKind.BLOB) and after[1].name != "")
        or bool(_NARROWING.match(" ".join(token.word or token.text for token in after)))
    )


def _opening(tokens: Sequence[Token], position: int) -> int:
    """The parenthesis that encloses this position, within its query; -1 if none does."""
    depth = 0
    for place in reversed(range(position)):
        depth += (tokens[place].word == ")") - (tokens[place].word == "(")
        if depth < 0:
            return place
        if depth == 0 and tokens[place].word in ("WHERE", "ON", ";"):
            break
    return -1
