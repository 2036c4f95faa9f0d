"""Functions, classes, and the statements that bind a name."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple

from idlint.source.grammar import Syntax
from idlint.source.names import pattern
from idlint.source.tree import File, Node, kept

SELF = frozenset({"self", "this", "$this", "Self", "static", "cls"})
CONSTRUCTORS = frozenset({"__init__", "constructor", "__construct", "initialize", "init"})
_ASSIGNS = ("=", ":=", "||=", "??=")
_PARAMETER_LISTS = ("function_value_parameters", "lambda_parameters", "primary_constructor", "parameter_list")
TYPE_WORDS = ("class", "struct", "interface", "record", "object", "trait", "module", "type")
_CLASS_WORDS = (*TYPE_WORDS, "impl", "extension")


class Binding(NamedTuple):
    """An assignment, a declaration, a parameter, a field or a loop's variable."""

    node: Node
    #: A name, a member, or a pattern.
    left: Node
    right: Node | None
    #: The capitalised names in its written type: `List` and `User` for `List<User>`.
    types: list[str]

    @property
    def name(self) -> str:
        return self.left.name

    @property
    def type(self) -> str:
        return self.types[-1] if self.types else ""


@kept
def read_binding(node: Node) -> Binding:
    if node.kind not in (Syntax.BINDING, Syntax.LOOP) or not node.parts:
        return Binding(node, node.inner, None, [])
    left = node.field("left", "pattern", "name", "target") or node.parts[0]
    right = node.after(*_ASSIGNS) or node.field("value")
    if node.kind is Syntax.LOOP:
        left = node.after("as") or left
        right = node.parts[0] if node.after("as") else node.field("right", "value") or node.after("in")
        left = left.parts[-1] if left.type == "pair" else left
    written = node.field("type") or (left.after(":") if left.kind is Syntax.WRAPPER else None)
    if not written and node.kind is Syntax.BINDING and node.parent:
        written = node.after(":") if node.file.family in ("jvm", "swift") else None
        written = written or (node.parent.field("type") if node.type == "variable_declarator" else None)
    types = pattern(r"\b(?!None\b)[A-Z]\w*").findall(written.text[:200].partition("{")[0]) if written else []
    return Binding(node, left.inner, right.inner if right else None, types)


def binding_of(left: Node) -> Binding | None:
    """The binding that has this on its left."""
    found = read_binding(left.holder)
    return found if found.left is left else None


def bindings_in(nodes: Iterable[Node]) -> list[Binding]:
    return [read_binding(inner) for node in nodes for inner in node.walk() if inner.kind is Syntax.BINDING]


def annotated(node: Node) -> Node:
    """The whole of a declaration, with the annotations that stand before it."""
    while node.parent and node.type in ("variable_declarator", "variable_declaration", "property_element"):
        node = node.parent
    earlier = [child for child in node.parent.children if child.end <= node.start] if node.parent else []
    marks = takewhile(
        lambda n: n.kind in (Syntax.ANNOTATION, Syntax.COMMENT) or n.type == "export", earlier[::-1]
    )
    start = min((mark.start for mark in marks if mark.kind is Syntax.ANNOTATION), default=node.start)
    return node.file.span(start, node.end)


@dataclass(frozen=True, eq=False)
class Function:
    """A function, method or closure; or the parameters that a class lists after its name."""

    node: Node

    @property
    def file(self) -> File:
        return self.node.file

    @cached_property
    def label(self) -> Node | None:
        """Its name, or that of the variable or key to which it is given."""
        node, holder = self.node, self.node.holder
        if node.type.endswith(("_declaration", "_definition", "_item", "_statement", "method", "_elem")):
            return node.field("name") or next((p for p in node.parts if p.kind is Syntax.NAME), None)
        if node.parent and node.parent.type == "pair":
            return node.parent.parts[0].label
        return read_binding(holder).left.label if holder.kind is Syntax.BINDING else None

    @cached_property
    def name(self) -> str:
        unnamed = "constructor" if self.node.type == "secondary_constructor" else ""
        return self.label.text.rstrip("!?") if self.label else unnamed

    @cached_property
    def receiver(self) -> Binding | None:
        """What a Go method calls its own value."""
        listed = self.node.field("receiver") if self.file.family == "go" else None
        return read_binding(listed.parts[0]) if listed and listed.parts else None

    @cached_property
    def owner(self) -> str:
        if written := self.node.field("receiver"):
            return str(next(reversed(pattern(r"\w+").findall(written.text.partition("[")[0])), ""))
        return found.name if (found := class_at(self.node)) else ""

    @cached_property
    def parameters(self) -> list[Binding]:
        """Without `self`. The right of each is its default."""
        node, found = self.node, list[Binding]()
        lists = (part for part in node.parts if part.type in _PARAMETER_LISTS)
        listed = node.field("parameters", "parameter") or next(lists, None)
        if typed := node.type == "lambda_literal" and node.field("type"):
            listed = next(iter(typed.parts), None)
        if listed and listed.kind is Syntax.NAME:
            return [read_binding(listed)]
        # Swift lists them in the function's own node, and like Kotlin puts a default after its parameter.
        children = (listed or node).children
        for earlier, child in zip((node, *children), children, strict=False):
            if earlier.type == "=" and found:
                found[-1] = found[-1]._replace(right=child.inner)
            elif child in listed.parts if listed else child.type == "parameter":
                parameter = read_binding(child)
                names = [n for n in child.parts if n.type == "identifier"] if self.file.family == "go" else []
                found += [parameter._replace(left=name) for name in names] or [parameter]
        return found[1:] if found and found[0].name in ("self", "cls") else found

    @cached_property
    def body(self) -> Node | None:
        body = self.node.field("body") or next((p for p in self.node.parts if p.kind is Syntax.BLOCK), None)
        return body.inner if body else None

    @cached_property
    def results(self) -> list[Node]:
        """The expressions that it returns, and its body where that has a value."""
        body = self.body
        if body is None:
            return []
        words = self.file.mentions("return", body.start, body.end)
        returns = (word.parent for word in words if word.within(Syntax.FUNCTION) is self.node)
        found = [statement.parts[-1].inner for statement in returns if statement and statement.parts]
        return [*found, body] if body.kind is not Syntax.BLOCK or self.file.language.tail_value else found


@dataclass(frozen=True, eq=False)
class Class:
    """Also a struct, an interface, and a block that adds methods to one."""

    node: Node

    @property
    def file(self) -> File:
        return self.node.file

    @cached_property
    def label(self) -> Node:
        named = self.node.field("name", "type") or next(iter(self.node.parts), self.node)
        return named.inner.label or named

    @property
    def name(self) -> str:
        return self.label.text

    @cached_property
    def keyword(self) -> str:
        shape = self.node.field("type") if self.node.type == "type_spec" else None
        return next((c.type for c in (shape or self.node).children if c.type in _CLASS_WORDS), "")

    @cached_property
    def body(self) -> Node:
        last = self.node.parts[-1] if self.node.parts else self.node
        is_body = last.type in ("class_body", "struct_type", "interface_type", "object_type")
        return self.node.field("body") or (last if is_body else self.label)

    @cached_property
    def members(self) -> list[Node]:
        """Its own fields, methods and inner classes, and the calls in its body."""
        kinds = (Syntax.BINDING, Syntax.FUNCTION, Syntax.CLASS, Syntax.CALL, Syntax.ANNOTATION)
        return [n for n in self.body.walk(into=lambda node: node.kind not in kinds) if n.kind in kinds]

    @cached_property
    def fields(self) -> list[Binding]:
        return [read_binding(member) for member in self.members if member.kind is Syntax.BINDING]

    @cached_property
    def methods(self) -> list[Function]:
        return [function_of(member) for member in self.members if member.kind is Syntax.FUNCTION]

    @cached_property
    def constructors(self) -> list[Function]:
        own = [method for method in self.methods if method.name in (self.name, *CONSTRUCTORS)]
        return [function_of(self.node), *own] if function_of(self.node).parameters else own

    @cached_property
    def bases(self) -> list[Node]:
        """The names of what it extends, implements, embeds or includes."""
        own = (self.body, self.node.field("name", "type"), self.label, self.node.field("parameters"))
        listed = [part for part in self.node.parts if part not in own and part.type not in _PARAMETER_LISTS]
        listed += (part for part in self.body.parts if part.type == "use_declaration")
        listed += (value for call in self.members if call.name == "include" for value in call.values)
        if self.file.family == "go":
            listed += (field.left for field in self.fields if not field.node.field("name"))
        names = (node for part in listed for node in (part, *part.walk()) if node.kind is Syntax.NAME)
        return [name for name in names if name.holder.receiver is not name][:24]


function_of, _class_of = kept(Function), kept(Class)


def function_at(node: Node) -> Function | None:
    return function_of(found) if (found := node.within(Syntax.FUNCTION)) else None


def functions_at(node: Node) -> list[Function]:
    """Those around a node, innermost first."""
    return [function_of(outer) for outer in node.ancestors() if outer.kind is Syntax.FUNCTION]


def is_self(name: Node) -> bool:
    return name.text in SELF or any(f.receiver and f.receiver.name == name.text for f in functions_at(name))


def class_at(node: Node) -> Class | None:
    return _class_of(found) if (found := node.within(Syntax.CLASS)) else None


def owner_at(node: Node) -> str:
    """The name of the class whose method holds a node."""
    found = class_at(node)
    return found.name if found else next((f.owner for f in functions_at(node) if f.owner), "")


def classes(file: File) -> Iterator[Class]:
    words = (word for keyword in _CLASS_WORDS for word in file.mentions(keyword) if word.is_token)
    yield from sorted(set(filter(None, map(class_at, words))), key=lambda found: found.node.start)


@kept
def functions_named(file: File, name: str) -> list[Function]:
    parents = (at.parent for at in file.mentions(name) if at.parent and at.parent.parts)
    nodes = (node.inner for parent in parents for node in (parent, parent.parts[-1]))
    found = dict.fromkeys(function_of(node) for node in nodes if node.kind is Syntax.FUNCTION)
    return [function for function in found if function.name == name]
