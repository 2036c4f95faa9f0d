"""Evidence in the DDL itself: defaults, triggers, CHECKs and counters."""

import re
from collections.abc import Iterator, Sequence

from idlint.evidence.expressions import generator_named, is_affixed, made_by
from idlint.model.engine import Dialect
from idlint.model.evidence import Estimate, Evidence, Source
from idlint.model.generators import GENERATORS, Generator
from idlint.model.location import Location
from idlint.model.profile import Product, Target
from idlint.model.schema import Column, Kind, ObjectKind, Schema, SchemaObject, Table, fold
from idlint.sql.tokens import Token, closing, split_commas, tokenize, unenclosed

#: For a (table, column), both folded: each trigger that assigns it, with the expression.
Assignments = dict[tuple[str, str], list[tuple[SchemaObject, Sequence[Token]]]]

# What `uuid()` makes: MySQL's own function, or that of SQLite's uuid extension.
_BARE_UUID = {Dialect.MYSQL: GENERATORS["uuid1"], Dialect.SQLITE: GENERATORS["uuid4"]}
_CLAUSE_ENDS = frozenset({";", "WHERE", "FROM", "END", "ON", "RETURNING"})


def trigger_assignments(schema: Schema) -> Assignments:
    found: Assignments = {}
    for trigger in schema.objects:
        if trigger.kind is ObjectKind.TRIGGER:
            for table, column, value in assignments(schema, trigger):
                found.setdefault((fold(table), fold(column)), []).append((trigger, value))
    return found


def fillers(
    schema: Schema, table: Table, column: Column, assigned: Assignments
) -> Iterator[tuple[str, Location, Sequence[Token]]]:
    """The DEFAULT and each trigger that fills a column: what to call it, its place, and its expression."""
    # SQLite ignores the DEFAULT of a rowid alias, and gives it the next number.
    if column.name != table.rowid_alias and (expression := column.generated or column.default):
        yield "its DEFAULT", column.location, tokenize(expression, schema.dialect)
    for trigger, value in assigned.get((fold(table.name), fold(column.name)), ()):
        yield f"trigger {trigger.name}", trigger.location, value


def key_evidence(schema: Schema, table: Table, column: Column, assigned: Assignments) -> list[Evidence]:
    bare = _BARE_UUID.get(schema.dialect)
    found = [
        Evidence(Source.DDL, made.generator, place, note, size=made.size, affixed=is_affixed(value, bare))
        for note, place, value in fillers(schema, table, column, assigned)
        if (made := made_by(value, bare))
    ]
    if found:
        return found
    for check in _conjuncts(schema, table, column):
        # A CHECK such as `is_uuid_v7(id)` names the generator.
        if (match := re.match(r"(\w+) \( \0 \)", check)) and (generator := generator_named(match[1])):
            return [Evidence(Source.DDL, generator, column.location, "a CHECK")]
    counter = Evidence(Source.DDL, GENERATORS["sequence"], column.location, "the engine's counter")
    return [counter] if column.auto_increment or column.name == table.rowid_alias else []


def as_stored(generator: Generator, column: Column, target: Target) -> Generator:
    """MariaDB's UUID type stores a v1 time first. Before 10.11.5 it did the same to a v7, to its harm."""
    if target.product.dialect.engine.has_native_uuid or column.kind is not Kind.UUID:
        return generator
    if generator.name == "uuid1":
        return GENERATORS["uuid1-swapped"]
    if generator.name == "uuid7" and target.product is Product.MARIADB and target.older_than(10, 11, 5):
        return generator if target.version in ((10,), (10, 11)) else GENERATORS["uuid7-swapped"]
    return generator


def checked_size(schema: Schema, table: Table, column: Column) -> Estimate | None:
    """The length that a CHECK or a fixed-width default demands. An upper bound is no typical size."""
    pattern = re.compile(r"(?:\w+_)?length \( \0 \) (?:==?|>=?|between) (\d{1,9})\b")
    for check in _conjuncts(schema, table, column):
        if match := pattern.fullmatch(check.split(" and ")[0]):
            # `length(body) >= 2000` shows a typical size, and `length(a) > 0` does not.
            least = re.search(r"(?:>=?|between) (\d+)", check)
            is_telling = least is None or int(least[1]) >= 100
            return Estimate(int(match[1]), Source.DDL, column.location) if is_telling else None
    match = re.fullmatch(r"(?i)\(?\s*(?:zero|random)blob\s*\(\s*(\d{1,9})\s*\)\s*\)?", column.default or "")
    return Estimate(int(match[1]), Source.DDL, column.location) if match else None


def checked_rows(schema: Schema, table: Table) -> Estimate | None:
    """`CHECK (id = 1)` on the primary key makes a table of one row."""
    if len(table.primary_key) != 1:
        return None
    column = table.column(table.primary_key[0])
    is_single = any(re.fullmatch(r"\0 ==? \S+", check) for check in _conjuncts(schema, table, column))
    return Estimate(1, Source.DDL, column.location) if is_single else None


def _conjuncts(schema: Schema, table: Table, column: Column) -> Iterator[str]:
    """Each condition that the CHECKs put on a column's values, spaced evenly, with NUL for its name."""
    name = fold(column.name)
    for check in table.checks:
        if name not in fold(check):
            continue
        tokens = unenclosed(tokenize(check, schema.dialect))
        spelt = " ".join("\0" if fold(token.name) == name else token.text.lower() for token in tokens)
        spelt = spelt.removeprefix("\0 is null or ")
        if " or " not in spelt and "not " not in spelt and "case " not in spelt:
            yield from re.split(r" and (?!\d)", spelt)


def assignments(schema: Schema, trigger: SchemaObject) -> Iterator[tuple[str, str, Sequence[Token]]]:
    """Each table and column to which the trigger gives a value, with that value."""
    tokens = tokenize(trigger.sql, schema.dialect)
    for position, token in enumerate(tokens[:-2]):
        if token.word == "INTO":
            yield from _inserted(schema, tokens[position + 1 :])
        elif token.word == "SET":
            for item in split_commas(_clause(tokens[position + 1 :])):
                # MySQL: SET NEW.id = ...   SQLite: UPDATE t SET id = ...
                on_new = item[0].word == "NEW" and len(item) > 2
                name, *value = item[2:] if on_new else item
                yield trigger.table if on_new else tokens[position - 1].name, name.name, value[1:]


def _inserted(schema: Schema, tokens: Sequence[Token]) -> Iterator[tuple[str, str, Sequence[Token]]]:
    table = schema.find_table(tokens[0].name)
    if table is None:
        return
    columns, rest = [column.name for column in table.columns if not column.generated], tokens[1:]
    if rest[0].word == "(":
        end = closing(rest, 0)
        columns, rest = [item[0].name for item in split_commas(rest[1:end])], rest[end + 1 :]
    if len(rest) > 2:
        values = rest[2 : closing(rest, 1)] if rest[0].word == "VALUES" else _clause(rest[1:])
        for column, value in zip(columns, split_commas(values), strict=False):
            yield table.name, column, value


def _clause(tokens: Sequence[Token]) -> Sequence[Token]:
    depth = 0
    for position, token in enumerate(tokens):
        depth += (token.word in ("(", "CASE")) - (token.word == ")" or (token.word == "END" and depth > 0))
        if depth == 0 and token.word in _CLAUSE_ENDS:
            return tokens[:position]
    return tokens
