"""Inserts that are written as calls: Drizzle, Prisma, Kysely, Knex, Diesel, jOOQ, squirrel and more."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

from idlint.evidence.source.code import File, Span, pattern
from idlint.evidence.source.expressions import (
    Chain,
    Form,
    chain_at,
    chain_of,
    chain_start,
    entries,
    last_name,
    text_of,
)
from idlint.evidence.source.imports import imports_of
from idlint.evidence.source.names import plain
from idlint.evidence.source.origins import Origin
from idlint.evidence.source.symbols import Symbols
from idlint.evidence.source.trace import Trace
from idlint.evidence.source.variables import assigned_name, global_bindings, later_uses, local_bindings
from idlint.evidence.source.way import Way

# Without their first letters, so that each search is for a literal.
_VERB_ENDS = ("nsert", "psert", "reate", "eplace_into", "eplaceInto")
# The rest are matched against plain names.
_INSERTS = r"(?:batch)?(?:insert|upsert|replace)(?:into|one|many|or\w+|ignore|getid|andgetid)?(?:into)?"
_CREATES = r"create(?:many(?:andreturn)?)?"
_NAMES_TABLE = frozenset({"into", "from", "table", "knex", "db", "trx", "tx", "database", "intotable"})
_GIVES_ROW = frozenset({"values", "rows", "setmap", "record", "valuespanic"})


@dataclass(frozen=True, slots=True)
class Write:
    """A call that inserts rows."""

    #: Each may stand for the table: a string, a variable, or the receiver's last name.
    table: tuple[Span, ...]
    #: The verb and all that follows it, as (plain name, arguments).
    calls: tuple[tuple[str, Span], ...]
    #: The verb's own arguments that are not the table.
    rows: tuple[Span, ...]

    @property
    def columns(self) -> list[str]:
        """The columns that it lists, for values that are given by position."""
        listed = [part for name, given in self.calls if name in ("columns", "cols") for part in given.split()]
        if len(listed) == 1 and listed[0].code.startswith("["):
            listed = listed[0].file.inside(listed[0].start).split()
        return [
            text_of(part) or last_name(part) for part in listed or (self.rows if len(self.rows) > 1 else ())
        ]


def writes(file: File, table_words: set[str]) -> Iterator[Write]:
    text = file.text
    ends = (m for end in _VERB_ENDS for m in pattern(rf"{end}\w{{0,20}}+(?=\s?[({{<])").finditer(text))
    for match in list(ends)[:300]:
        at = match.start() - (6 if text.endswith("batchI", 0, match.start()) else 1)
        word = text[at : match.end()]
        inserts = pattern(_INSERTS).fullmatch(plain(word))
        if not (inserts or pattern(_CREATES).fullmatch(plain(word))):
            continue
        receiver = pattern(r"\w+").findall(text[max(0, at - 80) : at])[-1:]
        if not (inserts or table_words.intersection(map(plain, receiver))):
            continue
        # Maps, sets and lists have an insert too.
        around = map(plain, pattern(r"\w+").findall(text[max(0, at - 200) : at + 160]))
        if not any(name in table_words or "table" in name or "tbl" in name for name in around):
            continue
        if next(file.mentions(word, at, match.end()), None) is not None:
            yield from _write(chain_at(file, chain_start(file, at)), at, inserts=bool(inserts))


def _write(steps: Chain, verb: int, *, inserts: bool) -> Iterator[Write]:
    position = next((n for n, step in enumerate(steps[:-1]) if step.start == verb), None)
    if position is None:
        return
    calls = _calls(steps[position:])
    variable = assigned_name(Span(steps[0].span.file, steps[0].start, steps[-1].end)) if inserts else None
    for use in list(later_uses(variable))[:8] if variable else ():
        calls += _calls(chain_at(use.file, use.start))
    given = calls[0][1].split() if calls else []
    while given and given[0].code in ("ctx", "db", "tx", "conn"):
        given = given[1:]
    named = [a.split()[0] for name, a in _calls(steps) if name in _NAMES_TABLE and a.code.strip()]
    if inserts and given and not named and given[0].code[0] not in "{[":
        yield Write((given[0],), tuple(calls[1:]), tuple(given[1:]))
    receiver = (
        [steps[position - 1].span]
        if position > 1 or (position and steps[1 + position].form is Form.BLOCK)
        else []
    )
    if table := named or [span for span in receiver if span.code.isidentifier() or text_of(span)]:
        yield Write(tuple(table), tuple(calls), tuple(given[:1]))


def _calls(steps: Chain) -> list[tuple[str, Span]]:
    pairs = itertools.pairwise(steps)
    return [(plain(a.name), b.span) for a, b in pairs if a.name and b.form in (Form.CALL, Form.BLOCK)]


def table_names(symbols: Symbols, expression: Span, depth: int = 0) -> Iterator[str]:
    """What an expression may call a table: its own text first, then what its variable holds."""
    if text := text_of(expression):
        yield text
        return
    if len(parts := expression.split(r"\+|\s\.\s")) > 1:
        # A prefix from the settings, then the name.
        yield from table_names(symbols, parts[-1], depth + 1)
        return
    steps, file = chain_of(expression), expression.file
    names = [
        step.name for step in steps if step.name and step.name not in ("table", "Table", "dsl", "__table__")
    ]
    if not names or depth > 2:
        return
    name = names[-1]
    if steps[-1].form is Form.CALL:
        # A table's name may be passed through `Table("users")` or `prefixed("users")`.
        yield from filter(None, map(text_of, steps[-1].span.split()[:1]))
        return
    values = local_bindings(file, name, expression.start).values or global_bindings(file, name).values
    if not values and len(steps) == 1 and file.language.family != "javascript":
        word, files = symbols.exporters(name, file)
        values = [value for other in files for value in global_bindings(other, word).values]
    for value, _ in values[:1]:
        yield from table_names(symbols, value, depth + 1)
    yield imports_of(file).get(name, name).rpartition(".")[2]


def row_origins(trace: Trace, write: Write, field: str) -> Iterator[Origin]:
    way, columns = Way((field,)), [plain(name) for name in write.columns]
    for row in write.rows if len(write.rows) == 1 else ():
        for path in (
            (("data", field), ("create", field), (field,)) if row.code.startswith("{") else ((field,),)
        ):
            yield from trace.value(row, Way(path))
    for name, given in write.calls:
        parts = given.split()
        if name in _GIVES_ROW and plain(field) in columns:
            position = columns.index(plain(field))
            if len(parts) == len(columns):
                yield from trace.value(parts[position], Way())
            elif len(parts) == 1:
                yield from trace.value(parts[0], Way((position,)))
        elif name in _GIVES_ROW:
            yield from trace.literal(given, way)
        elif (
            name in ("set", "value")
            and len(parts) == 2
            and way.wants(text_of(parts[0]) or last_name(parts[0]))
        ):
            yield from trace.value(parts[1], Way())
        elif pattern(_INSERTS).fullmatch(name) and given.file.code[given.start - 1] == "(":
            yield from trace.values((item.value for item in entries(given) if way.wants(item.key)), Way())
        elif name == "set" + plain(field):
            yield from trace.values(parts, Way())
        elif given.file.code[given.start - 1] == "{":
            yield from trace.values(_assignments(given, way), Way())


def _assignments(given: Span, way: Way) -> Iterator[Span]:
    """Exposed's `it[id] = x`."""
    file = given.file
    for match in pattern(r"(?<!\w)(\w++)\]\s*+=(?!=)").finditer(file.code, given.start, given.end):
        if way.wants(match[1]):
            yield from Span(file, match.end(), given.end).split("[\n;]")[:1]


def omits(write: Write, field: str) -> bool:
    """Whether the row is written out in full, without this field."""
    rows = [*write.rows, *(given.cut(0) for name, given in write.calls if name in _GIVES_ROW)]
    for row in (row for row in rows if row.code.startswith("{")):
        items = entries(row.file.inside(row.start))
        if nested := [item.value for item in items if item.key in ("data", "create")]:
            items = entries(row.file.inside(nested[0].start)) if nested[0].code.startswith("{") else []
        return bool(items) and not any(
            item.spread or plain(item.key or item.value.code) == plain(field) for item in items
        )
    return False
