"""The part of a trace that asks what a type's field holds: its default, its hooks and its makers."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain

from idlint.evidence.source.catalog import BASE_MARKS, FIELD_MARKS, find_maker
from idlint.evidence.source.hints import is_id_type, is_in_preview
from idlint.evidence.source.origins import IdOrigin
from idlint.evidence.source.search import DEFAULT, Goal, Search
from idlint.evidence.source.variables import assigned_name, later_uses, local_bindings
from idlint.source import definitions
from idlint.source.definitions import SELF, Binding, Class, Function, annotated, class_at, function_at
from idlint.source.grammar import Syntax
from idlint.source.names import pattern, plain
from idlint.source.strings import text_of
from idlint.source.tree import File, Node, kept

_BUILT = r"(?:\s?[({]|\s+\{|(?:\.|::)(?:new|create|build|newBuilder|forceCreate|objects\.create))"
#: The methods by which a model tells its store how to make an id.
_ID_METHODS = ("newUniqueId", "generate_id")
_ID_MAKERS = ("new", "generate", "random", "create", "next")
_MAPPED = (
    r"(?:[cC]olumn(?:_name)?|name|key)\s*+[(=:]\s*+[\"'](\w++)[\"']|`[^`]*?(?:column:|(?:db|bun):\")(\w++)"
)


def field_for(part: Class, column: str) -> str:
    """What a model calls a column: its own name, unless an annotation or a tag maps another to it."""
    names = [field.name for field in _declarations(part, column)]
    return column if not names or plain(column) in map(plain, names) else names[0].lstrip("$")


def built(search: Search, types: list[Class], call: Node, goal: Goal) -> list[IdOrigin]:
    """A field of the value that one constructor call makes."""
    items = call.items
    constructors = [f for part in types for f in part.constructors]
    fitting = [f for f in constructors if len(f.parameters) >= len(items)]
    if items and not fitting:
        # A dataclass, or a model that takes a record of its fields.
        found = search.values((i.value for i in items if i.spread or (not i.key and len(items) == 1)), goal)
        if found or any(goal.wants(item.key) for item in items[0].value.items):
            return found
    chosen = ([f for f in fitting if len(f.parameters) == len(items)] or fitting)[:1]
    for function in chosen:
        goal = goal.enter(function, call)
    return defaults(search, types, goal, skip=[f for f in fitting if f not in chosen])


def of(search: Search, types: list[Class], goal: Goal) -> list[IdOrigin]:
    """A field of any value of a type."""
    if not (search.is_thorough and goal.field and types and goal.hops and search.is_new(types[0], goal.path)):
        return []
    goal, since = goal.fan_out()._replace(is_general=True), len(search.open_ends)
    found = defaults(search, types, goal)
    made = list(_constructions(search, types, goal)) or list(_set_elsewhere(search, types[0], goal))
    for field in () if found or made else _declarations(types[0], goal.field):
        made += of_id_type(search, field.type, types[0].file, goal.taken())
    del search.open_ends[since:]
    return [*found, *_active_models(search, types[0], goal), *made]


def of_id_type(search: Search, name: str, near: File, goal: Goal) -> list[IdOrigin]:
    """Any value of a type such as `OrderId`: what its own `new()` or `generate()` makes."""
    if not (search.is_thorough and goal.wants_whole and is_id_type(name)):
        return []
    types = search.symbols.types(name, near)
    makers = [method for part in types for method in part.methods if plain(method.name) in _ID_MAKERS]
    makers += (found for part in types[:1] for found in definitions.functions_named(part.file, f"New{name}"))
    goal = goal.fan_out()._replace(is_general=True)
    return search.values(
        (result for maker in makers if not maker.parameters for result in maker.results), goal
    )


def defaults(search: Search, types: list[Class], goal: Goal, skip: Sequence[Function] = ()) -> list[IdOrigin]:
    """What a type gives a field by itself, or its bases do."""
    if not types or goal.depth > 24 or not search.is_new(types[0], goal.path, goal.frames[-1:], "defaults"):
        return []
    heir, found = types[0], list[IdOrigin]()
    for part in types:
        is_passed = any(goal.wants(each.name) for each in definitions.function_of(part.node).parameters)
        for origin in _declared(search, part, goal):
            # What a caller passes to a primary constructor is no default.
            is_own = not is_passed or (origin.cited.file is part.file and part.node.holds(origin.cited.start))
            found.append(replace(origin, default_of=heir.name) if is_own else origin)
        found += _assigned(search, part, goal, skip)
    for base in () if found else (base for part in types for base in part.bases):
        if parents := [t for t in search.symbols.types(base.text, base.file) if t != heir]:
            found += defaults(search, parents, goal._replace(depth=goal.depth + 2))
        elif (maker := find_maker(BASE_MARKS, base.text)) and plain(goal.field) == _key_field(heir):
            found.append(IdOrigin(maker, base, maker.generator, default_of=heir.name))
    return found


def _key_field(part: Class) -> str:
    named = (text_of(f.right) for f in part.fields if f.name == "$primaryKey" and f.right)
    return plain(next(named, None) or "id")


def _declarations(part: Class, column: str) -> Iterator[Binding]:
    """Each field that is called like the column, or that an annotation or a tag maps to it."""
    is_named = column in part.body.text
    for field in part.fields:
        mapped = is_named and pattern(_MAPPED).search(annotated(field.node).text[:600])
        if plain(field.name) == plain(column) or (mapped and column in mapped.groups()):
            yield field


def _marks(declaration: Node) -> list[IdOrigin]:
    file, limit = declaration.file, declaration.start + 2000
    for maker in FIELD_MARKS:
        match = next(file.span(declaration.start, min(declaration.end, limit)).search(maker.pattern), None)
        if match and not file.is_comment(match.start()):
            return [IdOrigin(maker, file.span(*match.span()), maker.generator)]
    return []


def _declared(search: Search, part: Class, goal: Goal) -> Iterator[IdOrigin]:
    """From the field's own declaration: a mark, a default in an attribute, or an initial value."""
    primary, inner = definitions.function_of(part.node), goal.taken()
    for position, parameter in enumerate(primary.parameters):
        if goal.wants(parameter.name):
            yield from _marks(parameter.node) or search.argument(primary, position, inner)
            return
    for field in _declarations(part, goal.field):
        whole = annotated(field.node)
        if marked := _marks(whole):
            yield from marked
        elif field.right:
            yield from search.value(field.right, inner.take(DEFAULT)) or search.value(field.right, inner)
        else:
            marks = whole.start, field.left.start
            words = (at for word in ("default", "onCreate") for at in part.file.mentions(word, *marks))
            yield from search.values(filter(None, (word.following for word in words)), inner)
    for method in part.methods:
        if method.name in _ID_METHODS and not method.parameters and plain(goal.field) == _key_field(part):
            yield from search.values(method.results, inner)
    yield from _listed(search, part, goal)


def _listed(search: Search, part: Class, goal: Goal) -> Iterator[IdOrigin]:
    """Fields that are declared by a call: Rails's `attribute :id`, and ent's `field.UUID("id")`."""
    for call in part.body.parts if part.file.family == "ruby" else ():
        named = text_of(call.values[0]) if call.items else None
        if call.name in ("attribute", "has_secure_token") and goal.wants(named or "token"):
            yield from _marks(call) or search.literal(call.items[1:], goal.taken().take(DEFAULT))
    is_ent = part.file.family == "go" and any(base.text == "Schema" for base in part.bases)
    for method in search.symbols.methods(part) if is_ent else ():
        for value in (value for result in method.results for value in result.values):
            first = (given for call in value.calls[:1] for given in call.values)
            if method.name == "Mixin":
                yield from defaults(search, search.symbols.types(value.name, method.file), goal)
            elif method.name == "Fields" and any(goal.wants(text_of(v) or "") for v in first):
                yield from search.value(value, goal.taken().take(DEFAULT))


def _any_case(field: str) -> str:
    """A pattern for a name with any underscores in it."""
    return "_?".join(pattern(r"\W").sub("", plain(field)))


@kept
def _assignments(scope: Node, field: str, key: str = "") -> list[tuple[Node, Node]]:
    """The left and right of each `x.field = y`, `field = y` and `x.setField(y)`."""
    found = []
    spelt = _any_case(field) + r"|getKeyName\(\)\}" * (key == plain(field))
    setter = rf"(?i)(?:{spelt})(?=\s*+(?:\|\||\?\?)?=[^=>~])|set_?(?:{spelt})\(|SetColumn\(\"(?:{spelt})\""
    for match in scope.search(setter):
        node = scope.file.at(match.start())
        if match[0].endswith(("(", '"')):
            if (call := node.call) and call.items and node.start == match.start():
                found.append((call, call.values[-1]))
        elif (holder := node.within(Syntax.BINDING)) and "assignment" in holder.type:
            _, left, right, _ = definitions.read_binding(holder)
            is_meant = match[0].endswith("}") or plain(left.name) == plain(field)
            if right and is_meant and left.holds(node.start):
                found.append((left, right))
    return found


def _assigned(search: Search, part: Class, goal: Goal, skip: Sequence[Function]) -> Iterator[IdOrigin]:
    """From constructors and hooks, which assign to the field."""
    family = part.file.family
    scopes = [method.node for method in search.symbols.methods(part)] if family == "go" else [part.body]
    for scope in scopes if family != "rust" else ():
        for left, right in _assignments(scope, goal.field, _key_field(part)):
            method = function_at(left)
            is_setter = method and plain(method.name) == "set" + plain(goal.field)
            if method and method not in skip and not is_setter and _is_own(part, left):
                for origin in search.value(right, goal.taken()):
                    is_here = origin.cited.file is scope.file and scope.holds(origin.cited.start)
                    yield replace(origin, default_of=part.name) if is_here else origin


def _is_own(part: Class, left: Node) -> bool:
    """Whether `owner.field`, or a bare `field`, is a field of the type that it stands in."""
    owner = left.receiver
    if part.file.family == "go":
        return left.name == "SetColumn" or bool(owner and definitions.is_self(owner))
    if class_at(left) != part:
        return False
    if owner:
        # Laravel hands the new model to a closure: static::creating(function ($model) { ... }).
        return owner.text in SELF or any(outer.name in ("creating", "saving") for outer in left.ancestors())
    is_statement = left.holder.holder.kind is not Syntax.COLLECTION
    is_implied = part.file.language.implicit_this and part.file.family != "ruby"
    return left.text[0] == "@" or (is_implied and is_statement)


def _constructions(search: Search, types: list[Class], goal: Goal) -> Iterator[IdOrigin]:
    symbols = search.symbols
    own = [at for part in types for at in part.file.mentions("Self", part.node.start, part.node.end)]
    for site in chain(own, symbols.uses(types[0].name, types[0].file, _BUILT)):
        if search.is_spent:
            return
        call = next((call for call in site.outermost.calls if call.end > site.end), None)
        if call is None or (site in own and call.label is not site) or is_in_preview(site):
            continue
        named = site.holder if site.holder.label is site else site
        if site in own or types[0] in symbols.types_called(named):
            is_built = "builder" in plain(call.name) or call.outermost.text[-1] == "}"
            whole = call.outermost if is_built else call
            if plain(goal.field) in plain(whole.text) or site.file.family != "go":
                yield from search.value(whole, goal)
            # `user = new User(); user.setId(x)`.
            uses = list(later_uses(variable)) if (variable := assigned_name(call)) else []
            later = _assignments(site.file.span(call.end, uses[-1].end + 100), goal.field) if uses else ()
            yield from search.values((right for left, right in later if left.receiver in uses), goal.taken())


def _active_models(search: Search, model: Class, goal: Goal) -> Iterator[IdOrigin]:
    """SeaORM derives an `ActiveModel` beside each `Model`, and rows are made as that."""
    file = model.file
    if file.family == "rust" and model.name == "Model":
        module = file.path.rpartition("/")[2].removesuffix(".rs")
        own = [at for word in ("ActiveModel", "Self") for at in file.mentions(word)]
        for site in (*own, *search.symbols.uses(module, file, r"::ActiveModel \{")):
            for record in (link for link in site.outermost.chain if link.type == "struct_expression"):
                yield from search.literal(record.items, goal)


def _set_elsewhere(search: Search, owner: Class, goal: Goal) -> Iterator[IdOrigin]:
    """`void create(User user) { user.setId(x)`: on any variable that is declared to be of the type."""
    field = _any_case(goal.field)
    setter = pattern(rf"[.>](?i:set_?{field}\(|{field} =(?!=))")
    is_near = goal.hops >= 3 and not search.is_spent
    for file in search.symbols.mentioning(owner.name, owner.file, setter) if is_near else ():
        for left, right in _assignments(file.root, goal.field):
            is_typed = left.receiver and local_bindings(left.receiver).type == owner.name
            if is_typed and owner in search.symbols.types(owner.name, file):
                yield from search.value(right, goal.taken())
