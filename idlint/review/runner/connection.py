"""Which of an application's foreign-key switches reach the connection on which it migrates.

A switch and the call that migrates are each followed outwards, to the places that use their function or their
variable. Where the two trails meet, the switch counts if it comes first and they share a variable.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from idlint.review.runner.branches import BRANCH, is_conditional, is_run_by
from idlint.review.runner.drivers import OPENS
from idlint.review.runner.files import RunnerFiles
from idlint.review.runner.switches import Switch
from idlint.source.definitions import SELF, function_of, functions_at, functions_named, read_binding
from idlint.source.grammar import Syntax
from idlint.source.names import plain
from idlint.source.tree import Node

_MOST_STEPS, _MOST_USES, _MOST_POINTS = 6, 8, 60
#: Calls that run the closure that they are given at once, or on each new connection.
_RUNS_CLOSURE = r"(?i)connect|^(?:with|apply|also|use|let|interact|call|spawn_blocking|forEach|for_each)$"
_NO_CONNECTION = frozenset({"_", "err", "ctx", "context", "sql", "fmt", "log", "diesel", "sqlx", *SELF})


@dataclass(frozen=True, slots=True)
class _Point:
    """A place at which a switch takes effect: its own line, or a use of what holds it."""

    switch: Switch
    node: Node
    #: It takes effect whenever this place is reached.
    is_certain: bool = True
    #: It belongs to a connection that is open, and is no longer only a part of a connection string.
    is_opened: bool = False
    #: A constant argument on the way here keeps the switch from running.
    is_skipped: bool = False


@dataclass(frozen=True, slots=True)
class Reach:
    """What one way to the call that migrates does about foreign keys."""

    #: The last switch on the way, if there is one.
    switch: Switch | None
    is_certain: bool = True
    #: The switch is in the same function as the call.
    is_direct: bool = False
    #: The connection is opened on the way, so that one which is opened elsewhere is another.
    opens_own: bool = False


class Trails:
    def __init__(self, files: RunnerFiles, switches: Sequence[Switch]) -> None:
        self._files, self._uses = files, dict[Node, list[Node]]()
        self._points = [point for switch in switches for point in self._trail(switch)]
        #: Those that are known to come before a call that migrates, or after it.
        self.placed: set[Switch] = set()

    def reaching(self, call: Node) -> list[Reach]:
        return list(self._reaching(call, 0, opens_own=False, seen=set()))

    def _reaching(self, call: Node, steps: int, *, opens_own: bool, seen: set[Node]) -> Iterator[Reach]:
        seen.add(call)
        names, opens_here = _sources_of(call)
        met = [p for p in self._points if p.node.file is call.file and _scope(p.node).holds(call.start)]
        before = []
        for point in (each for each in met if each.node is not call):
            is_inside = _expression(call).holds(point.node.start) and point.switch.node is not call
            if _is_deferred(point.node) or (point.node.start > call.start and not is_inside):
                if _scope(point.node) is _scope(call) or _scope(point.node).parent:
                    self.placed.add(point.switch)
            elif (is_inside or names & _gives(point)) and not (opens_own and point.is_opened):
                before.append(point)
        self.placed.update(point.switch for point in before)
        # Such a connection has the driver's default, or an option that came from further out.
        fresh = [point for point in before if point.is_skipped and point.is_opened]
        before = [point for point in before if not point.is_skipped]
        if fresh and (
            any(not p.is_certain or is_conditional(p.node, call) for p in fresh)
            or any(p.is_opened and p.node.start < fresh[-1].node.start for p in before)
        ):
            yield Reach(fresh[0].switch, is_certain=False)
            return
        opens_here = opens_here or bool(fresh)
        if before:
            last = max(before, key=lambda p: (p.switch.is_statement, p.node.start, p.is_certain))
            # Switches behind one call may act in either order. A user's option, passed on, is no rival.
            behind = (p for p in before if p.node is last.node)
            rivals = {p.switch.is_on for p in behind if p.is_certain or p.switch.is_on is not None}
            is_certain = last.is_certain and len(rivals) == 1 and not is_conditional(last.node, call)
            yield Reach(last.switch, is_certain, is_direct=not steps and last.node is last.switch.node)
            return
        callers = [use for use in self.uses(call) if use not in seen] if steps < _MOST_STEPS else []
        for caller in callers:
            yield from self._reaching(caller, steps + 1, opens_own=opens_own or opens_here, seen=seen)
        if not callers:
            yield Reach(None, opens_own=opens_own or opens_here)

    def _trail(self, switch: Switch) -> Iterator[_Point]:
        pending = [(_Point(switch, switch.node, is_opened=is_opened(switch)), 0)] if switch.node else []
        seen = set[Node]()
        while pending and len(seen) < _MOST_POINTS:
            point, steps = pending.pop(0)
            if point.node in seen or steps > _MOST_STEPS:
                continue
            seen.add(point.node)
            yield point
            if not _is_deferred(point.node):
                pending += ((each, steps + 1) for each in self._next(point))

    def _next(self, point: _Point) -> Iterator[_Point]:
        node, scope = point.node, _scope(point.node)
        opened = point.is_opened or bool(re.search(OPENS, _expression(node).text))
        was_certain = point.is_certain
        point = replace(point, is_certain=was_certain and not is_conditional(node), is_opened=opened)
        if not scope.parent:
            yield from (replace(point, node=use) for use in self.uses(node))
            return
        if point.switch.is_statement and node is point.switch.node:
            # A list of pragmas takes effect where it is used.
            uses = (use for name in _bound(node) for use in node.file.mentions(name, node.end, scope.end))
            yield from (replace(point, node=use) for use in uses)
        if function_of(scope).name and scope.holder.kind is not Syntax.COLLECTION:
            for use in self.uses(node):
                runs = is_run_by(node, use)
                # A connection that is opened only in a branch which is not taken is not opened here.
                is_known = runs or (runs is False and not point.is_skipped and _opens_anyway(node))
                is_skipped = point.is_skipped or runs is False
                yield replace(
                    point, node=use, is_certain=was_certain and bool(is_known), is_skipped=is_skipped
                )
        else:
            is_run = bool(re.search(_RUNS_CLOSURE, scope.holder.name))
            yield replace(point, node=scope, is_certain=point.is_certain and is_run)

    def uses(self, node: Node) -> list[Node]:
        """The places that use the function or the constant that holds a node, or that import its module."""
        function = next((each for each in functions_at(node) if each.name), None)
        holder = function.node if function else _expression(node)
        if holder not in self._uses:
            names = [function.name] if function else sorted(_bound(node))
            found = [
                u for name in names for u in self._named(name, holder, function.owner if function else "")
            ]
            self._uses[holder] = (found if names else list(self._imports(node)))[:_MOST_USES]
        return self._uses[holder]

    def _named(self, name: str, holder: Node, owner: str) -> Iterator[Node]:
        """The uses of a name. A short one such as `open` counts only on its own class or module."""
        home = holder.file
        homes = {plain(each) for each in (owner, _module(holder), home.folder.rpartition("/")[2], *SELF)}
        is_distinct = bool(re.search(r"[a-z]_?[A-Z]|[a-z]_[a-z]", name))
        marks = [mark for mark in (owner, _module(holder), home.folder.rpartition("/")[2]) if mark]
        files = self._files.programs(home.family, name)
        files = [f for f in files if is_distinct or f is home or any(mark in f.text for mark in marks)]
        # Only its own package can call a private method of Go's, so there the name may be enough.
        if owner and home.family == "go" and name[:1].islower():
            package = [f for f in files if f.folder == home.folder and re.search(rf"\b{name}\b", f.text)]
            if sum(len(functions_named(file, name)) for file in package) == 1:
                files, is_distinct = package, True
        # Parsing is the cost, and a name that so many files have is not followed with any certainty.
        for file in files if len(files) <= _MOST_USES else [home]:
            for use in file.mentions(name):
                receiver = use.holder.receiver if use.holder.label is use else None
                is_near = file.folder == home.folder or _module(holder) in file.text
                is_ours = plain(receiver.name or receiver.text) in homes if receiver else is_near
                is_own = (file is home and holder.holds(use.start)) or function_of(_scope(use)).label is use
                is_import = any(re.search("import|use_decl|export_clause", n.type) for n in use.ancestors())
                if (is_ours or is_distinct) and not (is_own or is_import):
                    yield use

    def _imports(self, node: Node) -> Iterator[Node]:
        module = re.escape(_module(node))
        wanted = (
            rf"""(?m)^(?:import\b[^;'"]*['"][^'"\n]*/{module}(?:\.\w+)?['"]|from [\w.]*\b{module} import)"""
        )
        for match, file in self._files.written(node.file.family, _module(node), wanted):
            yield file.at(match.start())


def is_opened(switch: Switch) -> bool:
    """Whether the function that has a switch opens a connection too, which is then the one that it is for."""
    node = switch.node
    if node is None:
        return False
    holder = _scope(node) if switch.is_statement or _scope(node).parent else _expression(node)
    return bool(re.search(OPENS, holder.text))


def _opens_anyway(node: Node) -> bool:
    """Whether the function around a node opens a connection outside any branch, if it opens one at all."""
    places = [node.file.at(match.start()) for match in _scope(node).search(OPENS)]
    return not any(map(is_conditional, places))


def _scope(node: Node) -> Node:
    """The function around a node, or its file's root."""
    return next((outer for outer in node.ancestors() if outer.kind is Syntax.FUNCTION), node.file.root)


def _is_deferred(node: Node) -> bool:
    return any(outer.type in ("defer_statement", "finally_clause") for outer in node.ancestors())


def _expression(node: Node) -> Node:
    """The binding or the simple statement that holds a node."""
    while node.kind is not Syntax.BINDING and (outer := node.parent) and outer.parent:
        if outer.kind in (Syntax.BLOCK, Syntax.FUNCTION) or re.fullmatch(BRANCH, outer.type):
            break
        node = outer
    return node


def _module(node: Node) -> str:
    *_, folder, name = f"/{node.file.path}".split("/")
    stem = name.partition(".")[0]
    return folder if stem in ("index", "mod", "__init__") else stem


def _variables(node: Node) -> set[str]:
    """The variables and fields of `self` that an expression uses."""
    found = set()
    for name in (each for each in (node, *node.walk()) if each.kind is Syntax.NAME):
        holder = name.holder
        is_own_field = holder.kind is Syntax.MEMBER and holder.receiver and holder.receiver.text in SELF
        if holder.label is not name or (is_own_field and not name.call):
            found.add(name.text)
    return found - _NO_CONNECTION


def _bound(node: Node) -> set[str]:
    holder = _expression(node)
    return _variables(read_binding(holder).left) if holder.kind is Syntax.BINDING else set()


def _gives(point: _Point) -> set[str]:
    """The variables that carry a switch onwards."""
    holder = _expression(point.node)
    is_executed = point.switch.is_statement and point.node is point.switch.node
    return (set() if is_executed else _bound(point.node)) or _variables(holder)


def _sources_of(call: Node) -> tuple[set[str], bool]:
    """The variables from which a call gets its connection, and whether one of them is opened in view."""
    names = _variables(_expression(call))
    for closure in functions_at(call):
        if not closure.name and (receiver := closure.node.holder.receiver):
            names |= _variables(receiver)
    pending, opens = list(names), bool(re.search(OPENS, _expression(call).text))
    while pending:
        name = pending.pop()
        for use in call.file.mentions(name, 0, call.start):
            if name in _bound(use) and _scope(use).holds(call.start):
                opens = opens or bool(re.search(OPENS, _expression(use).text))
                right = read_binding(_expression(use)).right
                found = _variables(right) - names if right else set()
                names |= found
                pending += found
    return names, opens
