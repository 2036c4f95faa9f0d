"""Which expression of the program is bound to a placeholder of a statement."""

from collections.abc import Iterator

from idlint.evidence.source import members
from idlint.evidence.source.arguments import argument
from idlint.evidence.source.hints import is_distinctive_name
from idlint.evidence.source.origins import IdOrigin
from idlint.evidence.source.search import Goal
from idlint.evidence.source.statements import Insert, Slot
from idlint.evidence.source.symbols import Symbols
from idlint.evidence.source.trace import Trace
from idlint.evidence.source.variables import assigned_name, later_uses
from idlint.source.definitions import Function, binding_of, function_at
from idlint.source.grammar import Syntax
from idlint.source.names import pattern, plain
from idlint.source.tree import Item, Node

# Matched against plain names.
_ONE_BY_ONE = r"bind|pushbind|param|addbindvalue"
_BINDS = (
    r"bind\w*|run\w*|exec\w*|get\w*|all|query\w*|first|insert|namedexec\w*|mustexec\w*|params|values|iterate"
    r"|with|step|update"
)
_REWRITES = r"sprintf|format|replace\w*|printf|println|log|debug|info|error|errorf"
_LISTS = ("args", "arguments", "values", "params", "bind")


def bound_origins(trace: Trace, insert: Insert, slot: Slot) -> Iterator[IdOrigin]:
    """The generators of the value that reaches a slot."""
    if slot.hole:
        yield from trace.value(slot.hole, Goal())
    elif insert.node.within(Syntax.ANNOTATION) and (method := function_at(insert.node)):
        yield from _from_parameters(trace, method, slot)
    else:
        yield from trace.values(
            filter(None, (_paired(start, slot) for start in _starts(insert.node))), Goal()
        )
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
            yield from argument(trace, method, position, goal) or members.of(trace, types, goal)
