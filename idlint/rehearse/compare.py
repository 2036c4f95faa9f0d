"""Working out the `Difference` between two schemas of one dialect."""

from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from idlint.model.difference import Constraint, Difference, TableDifference
from idlint.model.engine import Dialect
from idlint.model.schema import Column, Index, Schema, SchemaObject, Table, fold
from idlint.sql.tokens import TokenKind, tokenize, unenclosed

_SYNONYMS = {"==": "=", "!=": "<>"}

#: The old name of each table or column, by its new name.
_Names = Mapping[str, str]


@dataclass(frozen=True, slots=True)
class Rename:
    """ALTER TABLE `table` RENAME TO `to`; or with a column, RENAME `column` TO `to`."""

    table: str
    to: str
    column: str | None = None


class _Meaning(NamedTuple):
    """What a constraint provides, in the old schema's names."""

    kind: str
    terms: tuple[tuple[object, ...], ...]
    where: tuple[str, ...] = ()


def compare(
    before: Schema,
    after: Schema,
    renames: Sequence[Rename] = (),
    *,
    infer: bool = False,
    converted: Collection[tuple[str, str]] = (),
) -> Difference:
    """`renames` are in the order in which they ran. One whose result does not last counts for nothing.

    With `infer`, a table or column that goes and one that comes are a rename too, if they are defined alike
    and no other is. `converted` are the (table, column)s whose UUIDs become bytes, which no schema shows.
    """
    shapes = ({t.name: tuple(_shapes(t).items()) for t in schema.tables} for schema in (before, after))
    tables = _paired(*shapes, told=lambda name: _last_names(renames, name)[0], infer=infer)
    columns = {
        new: _paired_columns(before.table(old), after.table(new), renames, infer)
        for new, old in tables.items()
    }
    kept = {
        old: _compare_table(before.table(old), after.table(new), before.dialect, tables, columns, converted)
        for new, old in tables.items()
    }
    # An object's text does not say whose column a name is, so each new name is replaced on both sides.
    names = {fold(n): fold(o) for each in (tables, *columns.values()) for n, o in each.items() if n != o}
    was, now = ({o: _purpose(o, names, before.dialect) for o in each.objects} for each in (before, after))
    return Difference(
        before,
        after,
        kept,
        added=tuple(table for table in after.tables if table.name not in tables),
        dropped=tuple(table for table in before.tables if table.name not in kept),
        gained=tuple(item for item in now if now[item] not in was.values()),
        lost=tuple(item for item in was if was[item] not in now.values()),
    )


def _last_names(renames: Sequence[Rename], table: str, column: str = "") -> tuple[str, str]:
    current = table
    for rename in renames:
        if rename.column is None:
            current = rename.to if fold(rename.table) == fold(current) else current
        # A table that was renamed to make way for a copy goes on under its first name.
        elif fold(rename.table) in (fold(table), fold(current)) and fold(rename.column) == fold(column):
            column = rename.to
    return current, column


def _shapes(table: Table) -> dict[str, Hashable]:
    return {c.name: (place, fold(c.type), c.not_null, c.default) for place, c in enumerate(table.columns)}


def _paired_columns(old: Table, new: Table, renames: Sequence[Rename], infer: bool) -> _Names:
    return _paired(
        _shapes(old), _shapes(new), told=lambda c: _last_names(renames, old.name, c)[1], infer=infer
    )


def _paired(
    old: Mapping[str, Hashable], new: Mapping[str, Hashable], *, told: Callable[[str], str], infer: bool
) -> _Names:
    """Pair names by the renames that were told, then by the same name, and then by their only like shape."""

    def unique(names: set[str], key: Callable[[str], Hashable]) -> dict[Hashable, str]:
        counts = Counter(map(key, names))
        return {key(name): name for name in names if counts[key(name)] == 1}

    moved = {name: fold(told(name)) for name in old if told(name) != name}
    keys: list[tuple[Callable[[str], Hashable], Callable[[str], Hashable]]]
    keys = [(moved.get, fold), (str, str), (fold, fold), *[(old.get, new.get)] * infer]
    pairs: dict[str, str] = {}
    for mine, theirs in keys:
        left, right = unique(old.keys() - pairs.values(), mine), unique(new.keys() - pairs, theirs)
        pairs |= {right[key]: left[key] for key in left.keys() & right.keys()}
    return {name: pairs[name] for name in new if name in pairs}


def _compare_table(
    old: Table,
    new: Table,
    dialect: Dialect,
    tables: _Names,
    columns: Mapping[str, _Names],
    converted: Collection[tuple[str, str]],
) -> TableDifference:
    kept = columns[new.name]
    # An added column must not pass for one that had its name before.
    names = {fold(c.name): fold(kept.get(c.name, f"+{c.name}")) for c in new.columns}
    # A new name may also be a keyword, such as `end`, and is then replaced in the old text too.
    keywords = {name: other for name, other in names.items() if name != other and not old.find_column(name)}
    was = dict(_meanings(old, keywords, {}, {}, dialect))
    now = dict(_meanings(new, names, tables, columns, dialect))
    gained = tuple(item for item in now if not any(_serves(other, now[item]) for other in was.values()))
    own = tuple(name for name in kept if (old.name, name) in converted)
    plain = (i for i in new.unique_indexes if all(part.column in kept for part in i.parts))
    pairs = {c.name: (old.column(kept[c.name]), c) for c in new.columns if c.name in kept}

    def differing(part: Callable[[Column, _Names], object]) -> tuple[str, ...]:
        return tuple(name for name, (a, b) in pairs.items() if part(a, keywords) != part(b, names))

    def definition(c: Column, names: _Names) -> object:
        texts = [_words(text, {}, dialect) for text in (c.type, c.default)]
        return (
            texts,
            _words(c.generated, names, dialect),
            c.not_null,
            c.collation,
            c.auto_increment,
            c.choices,
        )

    def only_in(table: Table, other: Table) -> tuple[Index, ...]:
        theirs = {(i.name, i.columns, i.origin, i.sql) for i in other.indexes}
        declared = (i for i in table.indexes if i.sql or not dialect.engine.is_embedded)
        return tuple(i for i in declared if (i.name, i.columns, i.origin, i.sql) not in theirs)

    return TableDifference(
        old,
        new,
        kept,
        added=tuple(c.name for c in new.columns if c.name not in kept),
        dropped=tuple(c.name for c in old.columns if c.name not in kept.values()),
        changed=differing(definition),
        redefaulted=tuple(n for n in differing(lambda c, _: _words(c.default, {}, dialect)) if n not in own),
        renulled=differing(lambda c, _: c.not_null),
        converted=own,
        added_indexes=only_in(new, old),
        dropped_indexes=only_in(old, new),
        gained=gained,
        lost=tuple(item for item in was if not any(_serves(other, was[item]) for other in now.values())),
        new_keys=tuple({i.columns: i for i in plain if i in gained or set(own) & set(i.columns)}.values()),
    )


def _meanings(
    table: Table, names: _Names, tables: _Names, columns: Mapping[str, _Names], dialect: Dialect
) -> Iterator[tuple[Constraint, _Meaning]]:
    def term(column: str | None, expression: str | None = None) -> tuple[str, ...]:
        return (names.get(fold(column), fold(column)),) if column else _words(expression, names, dialect)

    for index in table.indexes:
        parts = tuple(
            (term(p.column, p.expression), p.collation, p.prefix, p.operator_class, p.descending)
            for p in index.parts
        )
        yield index, _Meaning("unique" if index.unique else index.method, parts, term(None, index.where))
    for key in table.foreign_keys:
        targets = (fold(columns.get(key.parent, {}).get(name, name)) for name in key.parent_columns)
        links = frozenset(zip(map(term, key.columns), targets, strict=False)) or tuple(map(term, key.columns))
        parent = fold(tables.get(key.parent, key.parent))
        yield key, _Meaning("foreign key", ((parent, links, key.on_delete, key.on_update),))
    yield from ((check, _Meaning("check", (term(None, check),))) for check in table.checks)


def _serves(other: _Meaning, wanted: _Meaning) -> bool:
    """A unique key holds if one on some of its columns does. A B-tree does the work of its prefixes."""
    if other.where not in ((), wanted.where):
        return False
    if other.kind == wanted.kind == "unique":
        return {term[:3] for term in other.terms} <= {term[:3] for term in wanted.terms}
    if wanted.kind == "btree" and other.kind in ("btree", "unique"):
        return other.terms[: len(wanted.terms)] == wanted.terms
    return other == wanted


def _purpose(item: SchemaObject, names: _Names, dialect: Dialect) -> Hashable:
    """A view's or a trigger's definition, from after its own name."""
    tokens, own = tokenize(item.sql, dialect), fold(item.name.rpartition(".")[2])
    start = next((token.end for token in tokens if fold(token.name) in (fold(item.name), own)), 0)
    return item.kind, _words(item.sql[start:], names, dialect, qualifiers=True)


def _words(sql: str | None, names: _Names, dialect: Dialect, *, qualifiers: bool = False) -> tuple[str, ...]:
    """The text without layout, quotes, case and outer parentheses, and with the old names for the new."""
    tokens = unenclosed(tokenize(sql or "", dialect))
    words = []
    for token, after in zip(tokens, [*(token.word for token in tokens[1:]), ""], strict=False):
        if token.kind not in (TokenKind.WORD, TokenKind.QUOTED):
            word = _SYNONYMS.get(token.text, token.text)
        else:
            # In an expression, a name before a parenthesis is a function's.
            word = fold(token.name)
            word = word if after == "(" and not qualifiers else names.get(word, word)
        if qualifiers or "." not in (token.word, after):
            words.append(word)
    return tuple(words)
