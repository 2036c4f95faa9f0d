"""Inserts that are written as calls: Drizzle, Prisma, Kysely, Knex, Diesel, jOOQ, squirrel and more."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from idlint.evidence.source.origins import IdOrigin
from idlint.evidence.source.search import Goal
from idlint.evidence.source.symbols import Symbols
from idlint.evidence.source.trace import Trace
from idlint.evidence.source.variables import assigned_name, later_uses, local_bindings
from idlint.source.definitions import bindings_in
from idlint.source.grammar import Syntax
from idlint.source.imports import imports_of
from idlint.source.names import pattern, plain
from idlint.source.strings import is_joined, text_of
from idlint.source.tree import File, Item, Node

# Without their first letters, so that each search is for a literal.
_VERB_ENDS = ("nsert", "psert", "reate", "eplace_into", "eplaceInto")
# The rest are matched against plain names.
_INSERTS = r"(?:batch)?(?:insert|upsert|replace)(?:into|one|many|or\w+|ignore|getid|andgetid)?(?:into)?"
_CREATES = r"create(?:many(?:andreturn)?)?"
_NAMES_TABLE = frozenset({"into", "from", "table", "knex", "db", "trx", "tx", "database", "intotable"})
_GIVES_ROW = frozenset({"values", "rows", "setmap", "record", "valuespanic"})


class Write(NamedTuple):
    """A call that inserts rows."""

    #: Each may stand for the table: a string, a variable, or the receiver's last name.
    table: list[Node]
    #: The verb, unless it is given the table, and all the calls that follow it.
    calls: list[Node]
    #: The verb's own arguments that are not the table.
    rows: list[Item]

    @property
    def columns(self) -> list[str]:
        """The columns that it lists, for values that are given by position."""
        listed = [v for call in self.calls if plain(call.name) in ("columns", "cols") for v in call.values]
        if len(listed) == 1 and listed[0].kind is Syntax.COLLECTION:
            listed = listed[0].values
        listed = listed or [row.value for row in self.rows if len(self.rows) > 1]
        return [plain(text_of(value) or value.name) for value in listed]


def writes(file: File, table_words: set[str]) -> Iterator[Write]:
    text = file.text
    ends = (m for end in _VERB_ENDS for m in pattern(rf"{end}\w{{0,20}}+(?=!?\s?[({{<])").finditer(text))
    for match in islice(ends, 300):
        at = match.start() - (6 if text.endswith("batchI", 0, match.start()) else 1)
        word = plain(text[at : match.end()])
        inserts = bool(pattern(_INSERTS).fullmatch(word))
        receiver = pattern(r"\w+").findall(text[max(0, at - 80) : at])[-1:]
        creates = pattern(_CREATES).fullmatch(word) and table_words.intersection(map(plain, receiver))
        if not (inserts or creates):
            continue
        # Maps, sets and lists have an insert too.
        around = map(plain, pattern(r"\w+").findall(text[max(0, at - 200) : at + 160]))
        if any(name in table_words or "table" in name or "tbl" in name for name in around):
            verb = file.at(at)
            yield from _write(verb.call, inserts=inserts) if verb.start == at and verb.call else ()


def _write(verb: Node, *, inserts: bool) -> Iterator[Write]:
    whole = verb.outermost
    variable = assigned_name(whole) if inserts else None
    chains = (whole, *(use.outermost for use in islice(later_uses(variable) if variable else (), 8)))
    calls = [call for chain in chains for call in chain.calls if call.end >= verb.end]
    given = [item for item in verb.items if item.value.text not in ("ctx", "db", "tx", "conn")]
    named = [link.values[0] for link in whole.chain if plain(link.name) in _NAMES_TABLE and link.items]
    if inserts and given and not named and given[0].value.kind is not Syntax.COLLECTION and not given[0].key:
        yield Write([given[0].value], calls[1:], given[1:])
    # A bare `users.insert(x)` is more often a map's.
    receiver, is_row = verb.receiver, any(item.key or item.value.kind is Syntax.FUNCTION for item in given)
    is_table = receiver and receiver.kind is not Syntax.CALL and (receiver.receiver or is_row)
    if table := named or ([receiver] if receiver and is_table else []):
        yield Write(table, calls, given[:1])


def table_names(symbols: Symbols, node: Node, depth: int = 0) -> Iterator[str]:
    """What an expression may call a table: what its variable holds first, then its own name."""
    # A prefix from the settings may come before the name.
    node = node.parts[-1].inner if is_joined(node) else node
    named = [link for link in node.chain if link.name not in ("", "table", "Table", "dsl", "__table__")]
    if node.kind in (Syntax.STRING, Syntax.CALL, Syntax.INDEX):
        # The name may be passed through `Table("users")` or `prefixed("users")`.
        yield from filter(None, map(text_of, node.values[:1] or [node]))
    elif named and depth <= 2:
        name, file = named[-1].name, node.file
        local = [value for value, _ in local_bindings(node).values] if node.kind is Syntax.NAME else []
        for value in (local or symbols.constant(name, file))[:1]:
            yield from table_names(symbols, value, depth + 1)
        yield imports_of(file).get(name, name).rpartition(".")[2]


def row_origins(trace: Trace, write: Write, field: str) -> Iterator[IdOrigin]:
    goal, columns = Goal((field,)), write.columns
    for _, row, _ in write.rows if len(write.rows) == 1 and not write.rows[0].key else ():
        nested = row.keyed("data", "create") if row.kind is Syntax.COLLECTION else []
        yield from trace.values((*nested, row), goal)
    for call in write.calls:
        name, values = plain(call.name), call.values
        if name in _GIVES_ROW and plain(field) in columns:
            position = columns.index(plain(field))
            given, path = ([values[position]], ()) if len(values) == len(columns) else (values, (position,))
            yield from trace.values(given, Goal(path))
        elif name in _GIVES_ROW:
            yield from trace.literal(call.items, goal)
        else:
            yield from trace.values(_set_by(call, goal), Goal())


def _set_by(call: Node, goal: Goal) -> list[Node]:
    """The `x` of `.set("id", x)`, `.setId(x)`, `insert(id=x)` and Exposed's `insert { it[id] = x }`."""
    name, values = plain(call.name), call.values
    if name in ("set", "value") and len(values) == 2 and goal.wants(text_of(values[0]) or values[0].name):
        return values[1:]
    if name == "set" + plain(goal.field):
        return values
    blocks = (value for value in values if value.type in ("lambda_literal", "block"))
    bindings = bindings_in(blocks)
    found = [b.right for b in bindings if b.right and any(goal.wants(index.name) for index in b.left.values)]
    keyed = call.items if pattern(_INSERTS).fullmatch(name) else []
    return found + [item.value for item in keyed if goal.wants(item.key)]


def omits(write: Write, field: str) -> bool:
    """Whether the row is written out without this field. What is spread into it may still have one."""
    rows = [row.value for row in write.rows]
    rows += (value for call in write.calls if plain(call.name) in _GIVES_ROW for value in call.values)
    for row in (row for row in rows if row.text.startswith("{")):
        record = next(iter(row.keyed("data", "create")), row)
        items = record.items if record.text[0] == "{" else []
        return bool(items) and not any(plain(item.key) == plain(field) for item in items)
    return False
