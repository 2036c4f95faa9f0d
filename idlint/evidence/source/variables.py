"""What a function puts into a variable before a given point."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice

from idlint.source.definitions import Binding, Function, binding_of, function_at, functions_at, read_binding
from idlint.source.grammar import Syntax
from idlint.source.names import pattern
from idlint.source.strings import text_of
from idlint.source.tree import File, Node, kept

#: The fields and positions to take from a value, outermost first.
Path = tuple[str | int, ...]

_EACH = r"(?i)(?:flat_?|filter_?|compact)?map|(?:for_?)?each|select|let|also|push_values|and_then"
_FILLS = r"(?i)read(?:full)?|(?:try_)?fill(?:_bytes)?|getrandom(?:values)?|(?:next|get)bytes"
_AROUND_BINDINGS = r".*(?:declaration(?:_statement)?|_list|_specification)|let_chain|export_statement"


@dataclass(slots=True)
class Bindings:
    #: Whole values, each with the part of it that the variable takes.
    values: list[tuple[Node, Path]] = field(default_factory=list)
    #: What is put into its fields, last first, and whether that always happens.
    fields: list[tuple[str, Node, bool]] = field(default_factory=list)
    #: The values of each call that adds to it, as a list.
    added: list[list[Node]] = field(default_factory=list)
    #: The function and position of the parameter that it is, or is taken from.
    parameter: tuple[Function, int, Path] | None = None
    type: str = ""
    #: Its declaration was reached.
    closed: bool = False


@kept
def local_bindings(use: Node) -> Bindings:
    """Read backwards from a use of a variable, to the assignment that always precedes it."""
    functions, found = functions_at(use), Bindings()
    start = functions[-1].node.start if functions else 0
    # A comprehension names its variable after using it.
    end = next((n.end for n in use.ancestors() if n.parts and n.parts[-1].type == "for_in_clause"), use.start)
    if use.text in ("it", "$0") and functions:
        _element(functions[0], (), found)
        found.closed = True
        return found
    for mention in reversed(list(use.file.mentions(use.text, max(start, use.start - 30_000), end))[-60:]):
        function = function_at(mention)
        if function is None or function.node.holds(use.start) or not function.name:
            _read(mention, function, use, found)
        if found.closed:
            break
    return found


@kept
def global_bindings(file: File, name: str) -> list[Node]:
    """What the file assigns to a name outside its functions."""
    mentions = (at for at in islice(file.mentions(name), 200) if not function_at(at))
    outside = (at for at in mentions if file.language.implicit_this or not at.within(Syntax.CLASS))
    return [found.right for found in map(binding_of, outside) if found and found.right]


def assigned_name(value: Node) -> Node | None:
    """The variable or field to which a value is assigned."""
    if value.parent and value.parent.type == "pair" and value.holder.holder.kind is Syntax.BINDING:
        return value.parent.parts[0].label
    found = read_binding(value.holder)
    return (found.left.values or [found.left])[0].label if found.right is value else None


def later_uses(name: Node) -> Iterator[Node]:
    """Each use of a variable from its assignment to the next one; all of them, for a constant or a field."""
    function = function_at(name) if name.holder.kind is not Syntax.MEMBER else None
    for at in name.file.mentions(name.text, *((name.end, function.node.end) if function else ())):
        found = binding_of(_pattern(at)[0])
        if found is None and at is not name:
            yield at
        elif found and found.right and function and at.within(Syntax.BLOCK) is name.within(Syntax.BLOCK):
            # `query = query.bind(x)` goes on with the same statement.
            if name.text in found.right.text:
                continue
            return


def _pattern(name: Node) -> tuple[Node, Path, list[Node]]:
    """The whole pattern that a name stands in, the path from there to the name, and the name's defaults."""
    node, path, defaults = name, list[str | int](), []
    while True:
        holder = node.holder.holder if node.holder.kind is Syntax.SPREAD else node.holder
        if holder.type.endswith("assignment_pattern") and holder.parts[0] is node:
            defaults.append(holder.parts[-1].inner)
        elif holder.kind is Syntax.COLLECTION and node in holder.values:
            position = holder.values.index(node)
            key, _, spread = holder.items[position]
            path[:0] = [key or position] if not spread and (key or len(holder.items) > 1) else []
        else:
            return node, tuple(path), defaults
        node = holder


def _read(mention: Node, function: Function | None, use: Node, found: Bindings) -> None:
    whole, path, defaults = _pattern(mention)
    for position, parameter in enumerate(function.parameters if function else ()):
        is_rest = parameter.left.kind is Syntax.SPREAD and whole.parent is parameter.left
        if function and (whole is parameter.left or is_rest):
            if function.node.holds(use.start):
                found.closed, found.type = True, "" if path else parameter.type
                found.values += ((default, ()) for default in defaults)
                if not _element(function, path, found):
                    found.parameter = function, position, path
            return
    if bound := binding_of(whole):
        _assign(bound, path, defaults, use, found)
    else:
        _change(mention, use, found)


def _always_precedes(statement: Node, use: Node) -> bool:
    is_loop = statement.kind is Syntax.LOOP and "clause" not in statement.type
    scope = statement if is_loop else statement.holder
    while scope.kind is not Syntax.BLOCK and pattern(_AROUND_BINDINGS).fullmatch(scope.type):
        scope = scope.holder
    return scope.holds(use.start)


def _assign(bound: Binding, path: Path, defaults: list[Node], use: Node, found: Bindings) -> None:
    node, value = bound.node, bound.right
    declares, always = "assignment" not in node.type, _always_precedes(node, use)
    if (declares and not always) or (value and value.holds(use.start)):
        return
    if node.type == "range_clause":
        # Go gives a position, and then the element.
        value, path = value if path == (1,) else None, ()
    found.type = found.type or ("" if path else bound.type)
    if value and value.name == "append" and node.file.family == "go":
        found.added.append(value.values[1:])
        return
    if value:
        found.values += [(value, path), *((default, ()) for default in defaults)]
    found.closed = always and (declares or node.operator == "=")


def _change(mention: Node, use: Node, found: Bindings) -> None:
    """`x.id = y`, `x.setId(y)`, `x.push(y)` and `fill(x)`."""
    call = mention.holder.holder if mention.holder.kind in (Syntax.MEMBER, Syntax.INDEX) else mention.holder
    if call.items and pattern(_FILLS).fullmatch(call.name) and not call.chain[0].holds(mention.start):
        found.values.append((call.values[0] if call.name == "ReadFull" else call, ()))
        found.closed = _always_precedes(call, use)
        return
    whole = mention.outermost
    if whole.chain[0] is not mention or whole.holds(use.start) or len(whole.chain) < 2:
        return
    if len(whole.chain) > 2 and (len(whole.chain) > 3 or whole.chain[1].kind is not Syntax.INDEX):
        return
    if (bound := binding_of(whole)) and bound.right and not bound.right.holds(use.start):
        if name := whole.name or "".join(text_of(index) or "" for index in whole.values):
            always = bound.node.operator == "=" and _always_precedes(bound.node, use)
            found.fields.append((name, bound.right, always))
        else:
            found.added.append([bound.right])
    elif whole.values and (match := pattern(r"[sS]et_?(\w+)|push|append|[aA]dd").fullmatch(whole.name)):
        if match[1]:
            found.fields.append((match[1], whole.values[0], _always_precedes(whole, use)))
        else:
            found.added.append(whole.values)


def _element(closure: Function, path: Path, found: Bindings) -> bool:
    """A closure's parameter is an element of the list that `map` or `each` was called on."""
    call = closure.node.holder
    if call.kind is not Syntax.CALL or not call.receiver or not pattern(_EACH).fullmatch(call.name):
        return False
    found.values.append((call.values[0] if call.name == "push_values" else call.receiver, path))
    return True
