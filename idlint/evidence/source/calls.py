"""The part of a trace that goes through a call, to what it returns."""

import re
from dataclasses import replace

from idlint.evidence.source import members
from idlint.evidence.source.hints import is_id_type
from idlint.evidence.source.origins import IdOrigin, Wrapper, recognise
from idlint.evidence.source.search import DEFAULT, Goal, Search
from idlint.evidence.source.steps import drops_dashes, is_cut, keeps_order, operand
from idlint.model.names import vocabulary, words
from idlint.source.definitions import SELF, Class, Function, bindings_in, owner_at
from idlint.source.grammar import Syntax
from idlint.source.imports import imports_of
from idlint.source.names import pattern, plain
from idlint.source.strings import text_of
from idlint.source.tree import Node

# All are matched against plain names.
#: Methods that give their receiver's value in another form, or one of its elements.
_SAME_VALUE = (
    r"(?:to|as|into|tryinto)\w*|(?:hex)?digest|finalize|sum|update|encode|decode|trim\w*|r?strip|replace(?:all)?"
    r"|gsub|slice|take|filter|chunks|values|first|build|get|next\w*|copy|dict|modeldump|unix\w*|utc|padstart|join"
    r"|reversed?|rev"
)
#: Methods that give their receiver's value or their argument's, and those that give only the argument's.
_EITHER = r"unwrapor\w*|orelse(?:get)?|or|getorelse|ifempty|ifblank"
_MAPS = r"map|flatmap|select|let|andthen|then"
#: Functions that give an argument's value in another form.
_PASSES = (
    r"str|string|some|ok|from|make|of|ofnullable|valueof|parse|fromstring|must|mustparse|set|ptr|toptr|array|list"
    r"|tuple|dict|asdict|listof|arrayof|aslist|mapof|assign|freeze|resolve|cast|bytes|uuid|tolower|toupper"
    r"|strtolower|bin2hex|hexlify|btoa|\w*encode\w*|tohex\w*|tobase\d+\w*|base\d+\w*|paramsfromiter|json"
    r"|unsafemake|all|int|parseint|floor|round|hex|formatint|itoa|strrev|slugify|statementarguments"
)
_READS_ROW = (
    r"(?:find|map|select|query|first|fetch(?:one|all|optional)"
    r"|exec|scan|where|filter|load|lookup|get(?!env))\w*"
)
_FACTORIES = vocabulary("new create build builder newbuilder forcecreate make objects query")
_MAKES_ROW = vocabulary("create new build values construct of make")
_ID_WORDS = vocabulary(
    "id uid uuid guid nanoid cuid ulid key token secret random rand code identifier generate gen hash nonce"
)
_RANDOM_WORDS = vocabulary("random rand generate gen new make create secure")
_SHAPE_PARAMETER = (
    r"(?i)\$?(?:[klns]|\w*(?:len|length|size|bytes|bits|count|num|prefix"
    r"|alphabet|chars|charset|characters|letters|runes))"
)


def result(search: Search, call: Node, goal: Goal) -> list[IdOrigin]:
    receiver, is_given = call.receiver, any(goal.wants(item.key) for item in call.items)
    if "array" in call.type or (call.type == "macro_invocation" and call.text[-1] == "]"):
        return search.literal(call.items, goal)
    if goal.wants_whole and len(call.items) == 1 and _makes_own_id_type(call):
        return search.through(call, call.values, goal)
    if not call.name:
        # `make()()`, and a record or a list whose type is not written out.
        is_called = receiver and receiver.kind is not Syntax.OTHER and not is_given
        return search.through(call, [receiver], goal) if is_called else search.literal(call.items, goal)
    if call.type in ("composite_literal", "struct_expression"):
        types = search.symbols.types_called(call) if goal.field and not is_given else []
        return search.literal(call.items, goal) or members.defaults(search, types, goal)
    if goal.field and receiver and (given := _set_by(call, goal)):
        return search.values(given, goal.taken())
    if functions := search.symbols.functions(call) if _may_be_own(call) else []:
        return enter(search, functions, call, goal)
    return _foreign(search, call, goal)


def enter(search: Search, functions: list[Function], call: Node, goal: Goal) -> list[IdOrigin]:
    origins = []
    for function in (f for f in functions[:4] if all(frame.function != f for frame in goal.frames)):
        inner = goal.enter(function, call)
        is_short = not function.parameters and len(function.node.text) < 200
        makes_ids = not _ID_WORDS.isdisjoint((*words(function.name), words(function.owner)[-1]))
        is_outermost = goal.wants_whole and goal.wrapper is None
        if is_outermost and (is_short or makes_ids or _is_named_for_ids(function)):
            home = function.label or function.node
            inner = inner._replace(wrapper=Wrapper(function.name, call, home, function))
        found = search.values(function.results, inner)
        if function.parameters and not call.items:
            # A function that hashes its arguments, if it has any, was given none.
            found = [o for o in found if o.generator not in ("hash", "uuid3", "uuid5")] or found
        if not found and goal.wants_whole:
            found = _assembled(function, inner)
        if not found and inner.wrapper and not goal.wrapper and _is_named_as_generator(function):
            search.unexplained.add(inner.wrapper)
        origins += found
    return origins


def imported(search: Search, node: Node, goal: Goal) -> list[IdOrigin]:
    """A generator that is called by a name from one of the project's modules."""
    found = (recognise(node, head=head) for head in search.symbols.passed_on(node.chain[0].name, node.file))
    return search.arrive(next(filter(None, found), None), goal)


def _makes_own_id_type(call: Node) -> bool:
    """`cls(x)` or `new(x)`, in a type such as `OrderId`."""
    is_own = call.type == "implicit_object_creation_expression" or (
        call.name in ("cls", "self", "static", "this", "new") and not call.receiver
    )
    return is_own and is_id_type(owner_at(call))


def _may_be_own(call: Node) -> bool:
    owner, name = call.receiver.name if call.receiver else "", plain(call.name)
    if not call.receiver or owner[:1].isupper() or owner in imports_of(call.file) or owner in SELF:
        return True
    is_common = re.fullmatch(f"{_SAME_VALUE}|{_EITHER}|{_MAPS}", name) or keeps_order(call) or is_cut(call)
    return not is_common or name.startswith(("next", "generate", "getuuid"))


def _set_by(call: Node, goal: Goal) -> list[Node]:
    """The value in `.id(x)`, `.setId(x)`, `.withId(x)`, `.copy(id = x)` or `.apply { id = x }`."""
    if len(call.items) == 1 and any(map(goal.wants, (call.name, re.sub(r"(?i)^set|^with", "", call.name)))):
        return call.values
    if call.name in ("apply", "also", "tap"):
        bindings = bindings_in(call.values)
        return [found.right for found in bindings if found.right and goal.wants(found.name)]
    is_copy = call.name in ("copy", "replace", "merge", "_replace")
    return [item.value for item in call.items if is_copy and goal.wants(item.key)]


def _foreign(search: Search, call: Node, goal: Goal) -> list[IdOrigin]:
    """A call of a constructor, of a variable, or of something outside the project."""
    receiver, name = call.receiver, plain(call.name)
    is_static = not receiver or call.name[:1].isupper() or receiver.name[:1].isupper()
    is_method = not is_static and goal.field != DEFAULT
    if goal.field and (keyed := _keyed(call, goal)) and not (is_method and name not in _MAKES_ROW):
        return search.value(keyed[0], goal.taken())
    if goal.field and (types := _constructed(search, call)):
        return members.built(search, types, call, goal)
    if receiver and pattern(_EITHER).fullmatch(name):
        since = len(search.open_ends)
        return search.note_fallback(search.values([*call.values, receiver], goal), since, call)
    if receiver and pattern(_MAPS).fullmatch(name):
        return search.values(call.values, goal)
    if goal.wants_whole and (is_cut(call) or drops_dashes(call)):
        return search.through(call, [operand(call)], goal)
    if _passes(call, goal):
        is_list = goal.path and name in ("listof", "arrayof", "aslist")
        return search.literal(call.items, goal) if is_list else search.through(call, call.values[:3], goal)
    if receiver and (getter := _getter(call)):
        return search.value(receiver, goal.take(getter))
    if receiver and (pattern(_SAME_VALUE).fullmatch(name) or keeps_order(call) or _is_fluent(call, goal)):
        return search.through(call, [receiver], goal)
    return _unresolved(search, call, goal)


def _unresolved(search: Search, call: Node, goal: Goal) -> list[IdOrigin]:
    found, since = list[IdOrigin](), len(search.open_ends)
    if goal.wants_whole and call.label:
        found = imported(search, call, goal)
        if not found and not (call.receiver and call.items):
            # A variable or a field that holds a function.
            held = (call.receiver, goal.take(call.name)) if call.receiver else (call.label, goal)
            found = search.value(*held)
        found = found or search.arrive(recognise(call, by_name=True), goal)
    del search.open_ends[since:]
    if not found and not any(pattern(_READS_ROW).fullmatch(plain(link.name)) for link in call.chain):
        search.open_ends.append(call)
    return found


def _constructed(search: Search, call: Node) -> list[Class]:
    """The type that a call such as `User(`, `User.new(` or `User::builder(` makes."""
    node = call
    while node.receiver and plain(node.name) in _FACTORIES:
        node = node.receiver
    is_named = all(link.kind in (Syntax.NAME, Syntax.MEMBER) for link in call.chain[:-1])
    is_type = node.name[:1].isupper() or node.name in SELF
    return search.symbols.types_called(node) if is_named and is_type else []


def _assembled(function: Function, goal: Goal) -> list[IdOrigin]:
    """A short function that builds its id piece by piece, from one source of randomness and no clock."""
    body = function.body
    if not body or len(body.text) > 1500 or not _is_named_for_ids(function):
        return []
    if not all(pattern(_SHAPE_PARAMETER).fullmatch(parameter.name) for parameter in function.parameters):
        return []
    nodes = list(body.walk())
    found = [o for n in nodes if n.kind in (Syntax.CALL, Syntax.MEMBER) and (o := recognise(n.outermost))]
    code = " ".join((function.name, *(node.text for node in nodes if node.kind is Syntax.NAME)))
    if pattern(r"(?i)time|now|date|millis|counter|seq|v7|uuid7").search(code):
        return []
    if not found or not {origin.generator for origin in found} <= {"random", "secret"}:
        return []
    # Hand-written UUIDv4s set the version in a template or with a mask.
    is_uuid = pattern(r"xxxx-4xxx|\| ?0x40\b|10000000-1000-4000").search(body.text)
    generator = "uuid4" if is_uuid else found[0].generator
    return [replace(found[0], wrapper=goal.wrapper, size=None, generator=generator, intact=False, cut=None)]


def _is_named_for_ids(function: Function) -> bool:
    """`generateId`, `random_string`, `uuid`, or `String` in a package called `random`."""
    own = {*words(function.name), *words(function.owner), function.file.folder.rpartition("/")[2]}
    if not own.isdisjoint(("random", "rand", "uuid", "guid", "nanoid", "uid")):
        return True
    return not (_RANDOM_WORDS.isdisjoint(own) or _ID_WORDS.isdisjoint(own))


def _is_named_as_generator(function: Function) -> bool:
    own = {*words(function.name), *words(function.owner)}
    return bool(own & {"new", "next", "gen", "generate", "generator"} and own & {"id", "uid", "uuid", "guid"})


def _keyed(call: Node, goal: Goal) -> list[Node]:
    """The arguments that are named for the wanted field: `id=x`, or `"id", x` in `Map.of`."""
    pairs = zip(call.values[::2], call.values[1::2], strict=False) if call.name == "of" else ()
    named = [item.value for item in call.items if goal.wants(item.key)]
    return named + [value for key, value in pairs if goal.wants(text_of(key) or "")]


def _passes(call: Node, goal: Goal) -> bool:
    """A conversion, or a type such as `UserId(x)` that wraps one value."""
    name, receiver, values = call.name, call.receiver, call.values
    if values and pattern(_PASSES).fullmatch(plain(name)):
        return text_of(values[0]) is None
    named = receiver.name if receiver and name == "new" else name
    is_id = words(named)[-1] in _ID_WORDS and not name.startswith(("Get", "Find"))
    is_bare = not receiver and call.file.family != "go"
    return len(values) == 1 and goal.wants_whole and named[:1].isupper() and (is_bare or is_id)


def _getter(call: Node) -> str:
    """`id` for `.getId()`, `.id()` and `.get("id")`."""
    if call.name == "get":
        return next((text_of(value) or "" for value in call.values), "")
    is_step = keeps_order(call) and "uuid" not in call.name.lower()
    if call.items or is_step or pattern(_SAME_VALUE).fullmatch(plain(call.name)):
        return ""
    name = pattern(r"^[gG]et_?").sub("", call.name)
    return name if name != call.name or words(name)[-1] in ("id", "uuid") else ""


def _is_fluent(call: Node, goal: Goal) -> bool:
    """A step of a builder or of a column's definition, which leaves the wanted field as it was."""
    builds = any("builder" in link.name.lower() or link.name == "Create" for link in call.chain[:-1])
    is_setter = call.name.startswith(("with", "With", "Set")) or call.name in ("apply", "also", "tap")
    return (
        bool(goal.field) and call.chain[-2] in call.calls and (goal.field == DEFAULT or builds or is_setter)
    )
