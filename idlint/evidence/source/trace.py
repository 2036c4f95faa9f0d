"""Follows a value backwards, from where it is stored to the generator that made it.

A trace carries a path: the fields and positions still to be taken from the expression in hand. `row.id` is
`row` with the path `id`, and `{id: x}` with that path is `x`. So a generator counts only if its value is
what reaches the column.
"""

from dataclasses import replace

from idlint.evidence.source import calls, members
from idlint.evidence.source.origins import IdOrigin, Wrapper, as_part, recognise
from idlint.evidence.source.search import Goal, Search, is_list
from idlint.evidence.source.steps import Joined, is_constant, is_cut, joined, keeps_order, operand, reorders
from idlint.evidence.source.variables import Bindings, local_bindings
from idlint.model.names import DIGEST, vocabulary, words
from idlint.source.definitions import function_of, is_self, owner_at
from idlint.source.grammar import Syntax
from idlint.source.imports import imports_of
from idlint.source.names import plain
from idlint.source.strings import text_of
from idlint.source.tree import Item, Node

# Counted in expressions and not in seconds, so that every machine gives the same answer.
THOROUGH, BRIEF = 400, 80
_DEEPEST = 40
_REQUEST = vocabulary(
    "req request body payload input dto form formdata formvalue postformvalue searchparams pathvalue urlparam"
    " param argv webhook headers cookies"
)
_WRAPPED = vocabulary("value val inner raw rawvalue")
_GLOBALS = (("$_POST", "php"), ("$_GET", "php"), ("params", "ruby"))


class Trace(Search):
    """One search. It visits no expression twice, so a new question needs a new Trace."""

    def value(self, node: Node, goal: Goal) -> list[IdOrigin]:
        state = node, goal.path, goal.frames[-1:]
        if goal.depth > _DEEPEST or len(goal.path) > 4 or not self.is_new(*state):
            return self._known.get(state, [])
        goal = goal._replace(depth=goal.depth + 1, is_explicit=goal.is_explicit or not goal.path)
        found = self._known[state] = list(dict.fromkeys(self._follow(node, goal)))
        if not found and not goal.path:
            names = [link.name for link in node.chain]
            if DIGEST.intersection(words(node.name)):
                self.supply(node, "it is derived from other values", goal)
            elif _REQUEST.intersection(map(plain, names)) or (names[0], node.file.family) in _GLOBALS:
                self.supply(node, "it is received in a request", goal)
        return found

    def _follow(self, node: Node, goal: Goal) -> list[IdOrigin]:
        since = len(self.open_ends)
        if node.kind is Syntax.NAME:
            return self._variable(node, goal)
        if (options := _choices(node)) is not None:
            found = self.values(options, goal)
            is_choice = len(options) > 1 and node.kind is not Syntax.FUNCTION
            return self.note_fallback(found, since, node) if is_choice else found
        if goal.wants_whole and (text := joined(node)):
            return self.text(text, goal._replace(path=()))
        if origin := recognise(node):
            return self.arrive(origin, goal)
        if node.kind is Syntax.CALL:
            return calls.result(self, node, goal)
        if node.kind is Syntax.COLLECTION:
            return self.literal(node.items, goal)
        if node.kind is Syntax.MEMBER:
            return self._member(node, goal)
        if node.receiver and node.items and (key := text_of(node.values[0])):
            return self.value(node.receiver, goal.take(key))
        return self.through(node, [operand(node)], goal) if node.kind is Syntax.INDEX or is_cut(node) else []

    def _member(self, node: Node, goal: Goal) -> list[IdOrigin]:
        name, head = node.name, node.chain[0].name
        is_static = head in imports_of(node.file) or head[:1].isupper()
        # Before the steps: `Guid.generate` is the project's own function, if it has one of that name.
        if goal.wants_whole and is_static and (functions := self.symbols.functions(node)):
            return calls.enter(self, functions, node, goal)
        is_step = keeps_order(node) or is_cut(node) or reorders(node) or name in ("0", "int")
        if goal.wants_whole and is_step and plain(name) not in ("uuid", "text"):
            return self.through(node, [node.receiver], goal)
        found = self.values(filter(None, [node.receiver]), goal.take(int(name) if name.isdecimal() else name))
        # An id's own type is followed as if it were the value in it.
        is_unwrapped = not found and goal.wants_whole and plain(name) in _WRAPPED
        return self.through(node, [node.receiver], goal) if is_unwrapped else found

    def _variable(self, name: Node, goal: Goal) -> list[IdOrigin]:
        file, word = name.file, name.text
        if is_self(name):
            return members.of(self, self.symbols.types(owner_at(name), file), goal)
        bound = local_bindings(name)
        found = self._bound(bound, name, goal)
        if bound.closed or bound.values:
            return found
        if word in imports_of(file) and (origin := recognise(name)):
            return self.arrive(origin, goal)
        if functions := self.symbols.functions(name) if goal.wants_whole else []:
            return calls.enter(self, functions, name, goal)
        if file.language.implicit_this and (owner := owner_at(name)):
            found += members.of(self, self.symbols.types(owner, file), goal.take(word))
        for value in () if found else self.symbols.constant(word, file):
            found += self._held(value, name, goal._replace(frames=()))
        return found or calls.imported(self, name, goal)

    def _bound(self, bound: Bindings, name: Node, goal: Goal) -> list[IdOrigin]:
        since, made, supplied = len(self.open_ends), list[IdOrigin](), len(self.supplied)
        for field, value, always in bound.fields:
            if goal.wants(field):
                made += self.value(value, goal.taken())
                if always:
                    return made
        found = [o for value, path in bound.values for o in self._held(value, name, goal.take(*path))]
        is_overridden = bool(made) or (bool(found) and len(bound.values) + bool(bound.parameter) > 1)
        for added in bound.added:
            if goal.position is None or len(added) > 1 or all(map(is_list, added)):
                found += self.literal([Item("", value) for value in added], goal)
        if bound.parameter:
            function, position, path = bound.parameter
            found += self.argument(function, position, goal.take(*path))
        if not found and goal.field and bound.type:
            found = members.of(self, self.symbols.types(bound.type, name.file), goal)
            since = len(self.open_ends) if found else since
        if not (found or made) and goal.wants_whole and len(self.supplied) == supplied:
            found = members.of_id_type(self, bound.type, name.file, goal)
        return self.note_fallback(made + found, since, name) if is_overridden else found

    def _held(self, value: Node, name: Node, goal: Goal) -> list[IdOrigin]:
        """A variable's value. One that is called, as in `const newId = customAlphabet(...)`, is a wrapper."""
        if goal.wrapper is None and goal.wants_whole and name.call:
            goal = goal._replace(wrapper=Wrapper(name.text, name.call, value))
        return self.value(value, goal)

    def text(self, text: Joined, goal: Goal) -> list[IdOrigin]:
        """The generators of a joined string: those of its first part that has any."""
        unknown = False
        for _, value, is_short in text.parts:
            if found := self.value(value, goal):
                return [_put_into(text, origin, value if is_short else None, unknown) for origin in found]
            unknown = unknown or not (is_constant(value) or goal.is_given_text(value))
        return []


def _choices(node: Node) -> list[Node] | None:
    """The expressions of which this one yields one; None if it is not a choice, a block or a closure."""
    parts = [part.inner for part in node.parts]
    if node.kind is Syntax.FUNCTION:
        return function_of(node).results
    if node.kind is Syntax.BLOCK or node.type == "argument_list":
        return parts[-1:]
    if node.kind is Syntax.CHOICE:
        arms = [arm for part in parts for arm in (part.parts if part.type.endswith("_block") else [part])]
        if node.file.family == "python" or node.type.endswith("_modifier"):
            return arms[::2]
        # In `a ?: b` the condition is a value too.
        return arms[1:] if len(arms) > 2 or node.operator != "?" else arms
    if node.kind is Syntax.OPERATION and node.operator in ("??", "||", "?:", "or"):
        return parts
    return parts[:1] if node.kind is Syntax.OPERATION and node.operator in ("*", "/", "//") else None


def _put_into(text: Joined, origin: IdOrigin, cut: Node | None, follows_unknown: bool) -> IdOrigin:
    intact, weak = origin.intact and not (follows_unknown or cut), origin.weak or follows_unknown
    origin = replace(origin, weak=weak, intact=intact, cut=cut or origin.cut)
    if cut or len(text.parts) > 1:
        return replace(origin, generator=as_part(origin.generator), size=None)
    return replace(origin, size=origin.length + text.constant if origin.length else None)
