"""INSERT statements in strings and in query files, and what the program binds to their placeholders."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from idlint.evidence.source import members
from idlint.evidence.source.hints import is_distinctive_name
from idlint.evidence.source.origins import IdOrigin
from idlint.evidence.source.search import Goal
from idlint.evidence.source.symbols import Symbols
from idlint.evidence.source.trace import Trace
from idlint.evidence.source.variables import assigned_name, later_uses
from idlint.model.location import HOLE
from idlint.model.schema import Column, Table
from idlint.source.definitions import Function, binding_of, function_at
from idlint.source.grammar import Syntax
from idlint.source.names import pattern, plain
from idlint.source.strings import String, read_string, string_at
from idlint.source.tree import File, Item, Node
from idlint.sql.tokens import Token, TokenKind, blanked, closing, split_commas, tokenize

_LONGEST = 12_000
_INSERT = r"(?:NSERT|nsert|EPLACE|eplace|GNORE|gnore)(?:\(.)?\s++(?i:into)[\s\\]"
_PLACEHOLDER = (
    r"\?\d{0,4}|\$\d{1,4}|%s|(?<![:\w])[:@$][A-Za-z_][\w.]*+|%\(\w++\)s|#\{[\w.]++|sqlc\.n?arg\(\W?\w++"
)

# Matched against plain names.
_ONE_BY_ONE = r"bind|pushbind|param|addbindvalue"
_BINDS = (
    r"bind\w*|run\w*|exec\w*|get\w*|all|query\w*|first|insert|namedexec\w*|mustexec\w*|params|values|iterate"
    r"|with|step|update"
)
_REWRITES = r"sprintf|format|replace\w*|printf|println|log|debug|info|error|errorf"
_LISTS = ("args", "arguments", "values", "params", "bind")


class Slot(NamedTuple):
    """What a statement gives one column."""

    sql: Node
    #: An expression of the program that is written into the statement.
    hole: Node | None = None
    position: int | None = None
    name: str = ""


class Insert(NamedTuple):
    #: The string, or the strings joined together, that hold it.
    node: Node
    #: Empty where the program puts the name in.
    table: str
    table_hole: Node | None
    #: Empty where they are not listed.
    columns: tuple[str, ...]
    #: Empty where the program builds the VALUES.
    slots: tuple[Slot, ...]
    #: How many values a call must bind for one row.
    arity: int

    def slot_for(self, table: Table, column: Column) -> Slot | None:
        listed = [plain(name) for name in self.columns or (c.name for c in table.columns)]
        if plain(column.name) not in listed or (self.slots and len(self.slots) != len(listed)):
            return None
        position = listed.index(plain(column.name))
        return self.slots[position] if self.slots else Slot(self.node, position=position)


def inserts(file: File) -> Iterator[Insert]:
    found = (string_at(file, verb.end() - 2) for verb in islice(pattern(_INSERT).finditer(file.text), 500))
    if file.family == "sql":
        queries = pattern(rf"{_INSERT}[^;]*+").finditer(blanked(file.text, _is_comment))
        texts = (excerpt(file, query[0], query.start()) for query in queries)
    else:
        texts = (read_string(node) for node in dict.fromkeys(found) if node)
    for string in texts:
        # A builder's `insert(...)` may supply the verb.
        heads = pattern(rf"{_INSERT}|^\s*+(?i:into)\s").finditer(string.text)
        yield from filter(None, (_parse(string, head.end()) for head in islice(heads, 50)))


def excerpt(file: File, text: str, start: int) -> String:
    """A statement of a query file, in the form of one that is held in a string."""
    return String(file.span(start, start + len(text)), text, list(range(start, start + len(text))), {})


def _is_comment(token: Token) -> bool:
    return token.kind is TokenKind.COMMENT


def _parse(string: String, start: int) -> Insert | None:
    sql = string.text[: start + _LONGEST]
    head = pattern(r"(?i)\s*+([^\s(]++)(?:\s++as\s++\w++)?\s*+(?:\(([^()]*+)\))?").match(sql, start)
    if not head or pattern(rf"[{HOLE}%{{]").search(head[2] or ""):
        return None
    names = pattern(r"\w+").findall(blanked(head[2] or "", _is_comment))
    is_computed = pattern(rf"[{HOLE}%{{]").search(head[1])
    table = "" if is_computed else next(reversed(pattern(r"[\w-]+").findall(head[1])), "")
    code = sql[:start] + blanked(
        sql[start:], lambda token: token.kind in (TokenKind.COMMENT, TokenKind.STRING)
    )
    marks = list(pattern(_PLACEHOLDER).finditer(code, start))
    anonymous = [mark.start() for mark in marks if mark[0] in ("?", "%s") and mark.start() >= head.end()]

    def hole(first: int, last: int) -> Node | None:
        return next((node for at, node in string.holes.items() if first <= at < last), None)

    slots = []
    for first, last in _values(sql, head.end()):
        mark = next((mark for mark in marks if first <= mark.start() < last), None)
        span = string.span(first, last)
        if mark is None:
            slots.append(Slot(span, hole(first, last)))
        elif mark.start() in anonymous or mark[0][1:].isdecimal():
            position = int(mark[0][1:]) - 1 if mark[0][1:].isdecimal() else anonymous.index(mark.start())
            slots.append(Slot(span, position=position))
        else:
            name = pattern(r"[\w.]+").findall(mark[0].removesuffix(")s"))[-1]
            slots.append(Slot(span, None, list(dict.fromkeys(m[0] for m in marks)).index(mark[0]), name))
    arity = max((slot.position + 1 for slot in slots if slot.position is not None), default=len(names))
    # A statement that is formatted takes its table from the first argument.
    is_formatted = head[1].strip('"`') in ("%s", "%v", "{}") and set("%{").isdisjoint(sql[: head.start(1)])
    table_hole = string.node.following if is_formatted else hole(*head.span(1))
    return Insert(string.node, table, table_hole, tuple(names), tuple(slots), arity)


def _values(sql: str, start: int) -> list[tuple[int, int]]:
    """Where each value of the first row stands."""
    tokens = tokenize(sql[start:].replace("#", " "))
    first = next((n for n, t in enumerate(tokens[:6]) if t.word in ("VALUES", "VALUE", "SELECT")), None)
    if first is None:
        return []
    row = tokens[first + 1 :]
    if [token.word for token in row[:3]] == ["*", "FROM", "UNNEST"]:
        row = row[3:]
    if row and row[0].word == "(":
        row = row[1 : closing(row, 0)]
    elif tokens[first].word == "SELECT":
        row = row[: next((n for n, token in enumerate(row) if token.word in ("FROM", "WHERE")), len(row))]
    else:
        return []
    return [
        (start + item[0].start - (item[0].word == "{"), start + item[-1].end) for item in split_commas(row)
    ]


def bound_origins(trace: Trace, insert: Insert, slot: Slot) -> Iterator[IdOrigin]:
    """The generators of the value that reaches a slot."""
    if slot.hole:
        yield from trace.value(slot.hole, Goal())
    elif insert.node.within(Syntax.ANNOTATION) and (method := function_at(insert.node)):
        yield from _from_parameters(trace, method, slot)
    else:
        paired = (_paired(start, slot) for start in _starts(insert.node))
        yield from trace.values(filter(None, paired), Goal())
        for items in _argument_lists(trace.symbols, insert.node, 0):
            yield from _from_arguments(trace, items, insert, slot)


def query_origins(
    trace: Trace, query: str, families: list[str], near: Node, field: str
) -> Iterator[IdOrigin]:
    """For a named query in a SQL file: from the callers of the method that is generated from it."""
    for family in families:
        for name in dict.fromkeys((query, query[:1].lower() + query[1:])):
            for call in trace.symbols.calls(name, near.file, family):
                given = [value for value in call.values if value.text not in ("ctx", "db", "tx")]
                yield from trace.values(given[-1:], Goal((field,)))


def _from_arguments(trace: Trace, items: list[Item], insert: Insert, slot: Slot) -> list[IdOrigin]:
    if items and items[0].value.name in ("ctx", "context", "Context", "Background", "TODO"):
        items = items[1:]
    if slot.name:
        *_, name = path = slot.name.split(".")
        named = [item.value for item in items if item.key and plain(item.key) == plain(name)]
        found = trace.values(named or (i.value for i in items[:2]), Goal(() if named else tuple(path)))
        if found or len(items) < insert.arity:
            return found
    if slot.position is None or not items:
        return []
    if len(items) >= insert.arity and not any(item.spread for item in items[: slot.position + 1]):
        return trace.value(items[slot.position].value, Goal())
    listed = next((item.value for item in items if item.key in _LISTS), items[0].value)
    return trace.value(listed, Goal((slot.position,))) if len(items) <= 2 else []


def _argument_lists(symbols: Symbols, statement: Node, depth: int) -> Iterator[list[Item]]:
    """The values given to each call that an expression for the statement takes part in."""
    whole = statement.outermost
    calls = [call for call in whole.calls if call.end > statement.end and call.items]
    singly = [call.items for call in calls if pattern(_ONE_BY_ONE).fullmatch(plain(call.name))]
    if len(singly) > 1 and all(len(items) == 1 for items in singly):
        yield [items[0] for items in singly]
    elif given := next((call for call in calls if pattern(_BINDS).fullmatch(plain(call.name))), None):
        yield given.items
    elif depth < 5 and (variable := assigned_name(whole)):
        for use in _uses(symbols, variable)[:12]:
            yield from _argument_lists(symbols, use, depth + 1)
    elif depth < 5 and whole in whole.holder.values:
        holder = whole.holder
        rest = [item for item in holder.items if item.value.start >= whole.end]
        is_bound = rest and not pattern(_REWRITES).fullmatch(plain(holder.name))
        if is_bound and (holder.kind is Syntax.CALL or rest[0].key):
            yield rest
        if holder.kind is Syntax.CALL and not (is_bound and len(rest) > 1):
            yield from _argument_lists(symbols, holder, depth + 1)


def _uses(symbols: Symbols, variable: Node) -> list[Node]:
    """Where a statement's variable is used: in its own file, else in those that import it."""
    own, file = list(later_uses(variable)), variable.file
    if own or function_at(variable) or not is_distinctive_name(variable.text):
        return own
    _, homes = symbols.exporters(variable.text, file)
    return [] if homes else [use for use in symbols.uses(variable.text, file, r"\b") if use.file is not file]


def _starts(statement: Node) -> list[Node]:
    """The statement, or the uses of the constant that holds it."""
    constant = None if function_at(statement) else assigned_name(statement.outermost)
    return list(later_uses(constant))[:6] if constant else [statement]


def _paired(start: Node, slot: Slot) -> Node | None:
    """A value that is set on its own before the next statement: `setString(1, x)` or `bind("id", x)`."""
    file, function = start.file, function_at(start)
    if function is None or slot.position is None:
        return None
    statement = r"(?i)\b(?:insert\s+(?:or\s+\w+\s+)?into|update\s+\S+\s+set|delete\s+from)\s"
    following = pattern(statement).search(file.text, start.end, function.node.end)
    numbered = rf"(?:\.set[A-Z]\w*+\(|bind(?:Value|Param)\(|sqlite3_bind_\w++\(\w++, ?)({slot.position + 1}),"
    named = rf"[(,{{\[]\s*+([\"'])[:@$]?{slot.name}\1\s*+(?:,|:|=>|to\b|[\])](?:\.Value)?\s*+=)"
    scope = file.span(start.end, following.start() if following else function.node.end)
    for match in scope.search(named if slot.name else numbered):
        if not file.is_comment(match.start()):
            key = file.at(match.start(1))
            key = key.within(Syntax.STRING) or key
            bound = binding_of(key.holder.outermost)
            return bound.right if bound else key.following
    return None


def _from_parameters(trace: Trace, method: Function, slot: Slot) -> Iterator[IdOrigin]:
    """For the method under `@SqlUpdate("...")`, `@Insert("...")` or `@Query("...")`."""
    name, *fields = slot.name.split(".")
    for position, parameter in enumerate(method.parameters):
        is_named = plain(parameter.name) == plain(name) or f'"{name}"' in parameter.node.text
        is_meant = is_named if name else position == slot.position
        if is_meant or (name and len(method.parameters) == 1):
            goal = Goal(tuple(fields) if is_meant else (name, *fields))
            types = trace.symbols.types(parameter.type, method.file)
            yield from trace.argument(method, position, goal) or members.of(trace, types, goal)
