"""Which expression of the program is bound to a placeholder of a statement."""

import itertools
from collections.abc import Iterator

from idlint.evidence.source.code import CLOSE, FILL, OPEN, Span, pattern
from idlint.evidence.source.expressions import (
    Form,
    chain_at,
    chain_start,
    entries,
    expression_at,
    word_before,
)
from idlint.evidence.source.hints import is_distinctive_name
from idlint.evidence.source.names import plain
from idlint.evidence.source.origins import Origin
from idlint.evidence.source.outline import Function, outline_of
from idlint.evidence.source.statements import Insert, Slot
from idlint.evidence.source.symbols import Symbols
from idlint.evidence.source.trace import Trace
from idlint.evidence.source.variables import assigned_name, later_uses
from idlint.evidence.source.way import Way

# Matched against plain names.
_ONE_BY_ONE = r"bind|pushbind|param|addbindvalue"
_BINDS = (
    r"bind\w*|run\w*|exec\w*|get\w*|all|query\w*|first|insert|namedexec\w*|mustexec\w*|params|values|iterate"
    r"|with|step|update"
)
_REWRITES = r"sprintf|format|replace\w*|printf|println|log|debug|info|error|errorf"


def bound_origins(trace: Trace, insert: Insert, slot: Slot) -> Iterator[Origin]:
    """The generators of the value that reaches a slot."""
    if slot.hole:
        yield from trace.value(slot.hole, Way())
        return
    if method := _annotated_method(insert.span):
        yield from _from_parameters(trace, method, slot)
        return
    for scope in _scopes(insert.span):
        yield from trace.values(_paired(scope, slot), Way())
    for arguments in _argument_lists(trace.symbols, insert.span, 0):
        yield from _from_arguments(trace, arguments, insert, slot)


def query_origins(
    trace: Trace, query: str, families: list[str], near: Span, slot: Slot, column: str
) -> Iterator[Origin]:
    """For a named query in a SQL file: from the callers of the method that is generated from it."""
    for family in families:
        for name in {query, query[:1].lower() + query[1:]}:
            for call in trace.symbols.calls(name, near.file, family):
                given = [
                    item.value
                    for item in entries(call.arguments)
                    if item.value.code not in ("ctx", "db", "tx")
                ]
                found = list(trace.values(given[-1:], Way((slot.name or column,))))
                yield from found


def _from_arguments(trace: Trace, arguments: list[Span], insert: Insert, slot: Slot) -> Iterator[Origin]:
    items = [item for argument in arguments for item in entries(argument)]
    if items and pattern(r"ctx|(?:\w++\.)?(?:[cC]ontext|ctx|Background|TODO)(?:\(\))?").fullmatch(
        items[0].value.code
    ):
        del items[0]
    if slot.name:
        *_, name = path = slot.name.split(".")
        named = [item.value for item in items if item.key and plain(item.key) == plain(name)]
        found = list(
            trace.values(named, Way())
            if named
            else trace.values((i.value for i in items[:2]), Way(tuple(path)))
        )
        yield from found
        if found or len(items) < insert.arity:
            return
    if slot.position is None or not items:
        return
    first = items[0].value
    if len(items) >= insert.arity and not any(item.spread for item in items[: slot.position + 1]):
        yield from trace.value(items[slot.position].value, Way())
    elif len(items) <= 2:
        listed = next((i.value for i in items if i.key in ("args", "values", "params", "bind")), first)
        yield from trace.value(listed, Way((slot.position,)))


def _argument_lists(symbols: Symbols, statement: Span, depth: int) -> Iterator[list[Span]]:
    """The values given to each call that an expression for the statement takes part in."""
    file = statement.file
    if depth > 5:
        return
    steps = chain_at(file, statement.start)
    later = [step for step in steps if step.start >= statement.end]
    calls = [(plain(a.name), b.span) for a, b in itertools.pairwise(later) if b.form is Form.CALL]
    singly = [arguments for name, arguments in calls if pattern(_ONE_BY_ONE).fullmatch(name)]
    if len(singly) > 1 and all(len(arguments.split()) == 1 for arguments in singly):
        yield singly
        return
    if given := next((a for name, a in calls if pattern(_BINDS).fullmatch(name) and a.code.strip()), None):
        yield [given]
        return
    start = chain_start(file, statement.start)
    whole = Span(file, start, max(statement.end, steps[-1].end if steps else 0))
    if variable := assigned_name(whole):
        opener = next(file.enclosing(variable.start), -1)
        if (
            opener < 0
            or file.code[opener] != "("
            or word_before(file, opener) in ("const", "var", "try", "using")
        ):
            for use in _uses(symbols, variable)[:12]:
                yield from _argument_lists(symbols, use, depth + 1)
            return
    yield from _as_argument(symbols, whole, depth)


def _uses(symbols: Symbols, variable: Span) -> list[Span]:
    """Where a statement's variable is used: in its own file, else in those that import it."""
    own, file = list(later_uses(variable)), variable.file
    if own or outline_of(file).function_at(variable.start) or not is_distinctive_name(variable.text):
        return own
    _, homes = symbols.exporters(variable.text, file)
    return [] if homes else [use for use in symbols.uses(variable.text, file, r"\b") if use.file is not file]


def _as_argument(symbols: Symbols, statement: Span, depth: int) -> Iterator[list[Span]]:
    file = statement.file
    opener = next(file.enclosing(statement.start), -1)
    if opener < 0 or not (file.code[opener] == "(" or file.before(statement.start).endswith(":")):
        return
    inside, name = file.inside(opener), word_before(file, opener)
    rest = [part for part in inside.split() if part.start >= statement.end]
    if rest and not pattern(_REWRITES).fullmatch(plain(name)):
        yield rest
        if len(rest) > 1 or depth > 3:
            return
    at = file.code.rfind(name, 0, opener) if name else opener
    yield from _argument_lists(symbols, Span(file, at, inside.end + 1), depth + 1)


def _scopes(statement: Span) -> list[Span]:
    """Where a statement's parameters may be set one by one: from each use to the next statement."""
    file, outline = statement.file, outline_of(statement.file)
    starts = [statement]
    if not outline.function_at(statement.start) and (constant := assigned_name(statement)):
        starts = list(later_uses(constant))[:6]
    scopes = []
    for start in starts:
        if function := outline.function_at(start.start):
            following = pattern(
                r"(?i)\b(?:insert\s+(?:or\s+\w+\s+)?into|update\s+\S+\s+set|delete\s+from)\s"
            ).search(file.text, start.end, function.body.end)
            scopes.append(Span(file, start.end, following.start() if following else function.body.end))
    return scopes


def _paired(scope: Span, slot: Slot) -> Iterator[Span]:
    """`setString(1, x)` in JDBC, and `bind("id", x)` or `":id": x` elsewhere."""
    file = scope.file
    if slot.name:
        pair = rf"(?:(?<=[(,{{\[])\s*+){OPEN}({FILL}++){CLOSE}(?:\s*+(?:,|:|=>|to\b)|[\])](?:\.Value)?\s*+=)"
        for match in pattern(pair).finditer(file.code, scope.start, scope.end):
            if file.text[slice(*match.span(1))].lstrip(":@$") == slot.name:
                yield expression_at(file, match.end())
                return
    elif slot.position is not None:
        numbered = r"(?:\.set[A-Z]\w*+|bindValue|bindParam)\((\d{1,3}),"
        for match in pattern(numbered).finditer(file.code, scope.start, scope.end):
            if int(match[1]) == slot.position + 1:
                yield expression_at(file, match.end())
                return


def _annotated_method(statement: Span) -> Function | None:
    """The method under `@SqlUpdate("...")`, `@Insert("...")` or `@Query("...")`."""
    file = statement.file
    if not any(pattern(r"@\w+$").search(file.before(opener)) for opener in file.enclosing(statement.start)):
        return None
    return next((f for f in outline_of(file).functions if f.signature.start > statement.end), None)


def _from_parameters(trace: Trace, method: Function, slot: Slot) -> Iterator[Origin]:
    name, *fields = slot.name.split(".")
    for position, parameter in enumerate(method.parameters):
        if (
            (plain(parameter.name) == plain(name) or f'"{name}"' in parameter.span.text)
            if name
            else position == slot.position
        ):
            path = tuple(fields)
        elif name and len(method.parameters) == 1:
            path = (name, *fields)
        else:
            continue
        found = list(trace.calls.argument(method, position, Way(path)))
        yield from found or trace.members.of(trace.symbols.types(parameter.type, method.file), Way(path))
