"""Works out the constant values of a JavaScript module from its syntax. Nothing is run.

Strings, numbers, arrays and objects become Python's own. What comes from a package stays an `Imported`: the
members and calls that were applied to it, in order.
"""

import json
import posixpath
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from idlint.read.code.description import UnfollowedError
from idlint.read.project import Project
from idlint.source.definitions import function_of, read_binding
from idlint.source.grammar import Syntax
from idlint.source.strings import read_string, text_of
from idlint.source.tree import File, Node

ENDINGS = (".ts", ".js", ".mts", ".mjs", ".cts", ".cjs", ".tsx")
_CONSTANTS = {"true": True, "false": False, "null": None, "undefined": None}
_MOST_STEPS = 500_000
_Scope = Mapping[str, Any]


class ChainStep(NamedTuple):
    """A member, or a call. The name is empty where a call's result is itself called."""

    name: str
    #: None if it is not called. A tagged template has its texts and its values, by turns.
    values: list[Any] | None
    node: Node


@dataclass(frozen=True, eq=False)
class Imported:
    package: str
    steps: tuple[ChainStep, ...] = ()


@dataclass(frozen=True, eq=False)
class Closure:
    node: Node
    scope: _Scope


@dataclass(frozen=True, eq=False)
class Opaque:
    """A value that is known only at run time."""

    node: Node


class JsObject(dict[str, Any]):
    def __init__(self) -> None:
        #: Where each property is written.
        self.nodes: dict[str, Node] = {}
        #: Spreads and computed keys that could not be followed.
        self.gaps: list[Node] = []


class Modules:
    def __init__(self, project: Project) -> None:
        self._project, self._steps = project, 0
        self._values: dict[Node, Any] = {}
        self._scopes: dict[Node, dict[str, Node]] = {}
        #: The files that have had a part in some value.
        self.used: dict[str, File] = {}

    def exports(self, file: File, seen: tuple[File, ...] = ()) -> dict[str, Node]:
        """What declares each name that a module exports."""
        found: dict[str, Node] = {}
        for statement in (part for part in file.root.parts if part.type == "export_statement"):
            source = statement.field("source")
            if default := statement.field("value"):
                found["default"] = default
            elif not source or len(statement.parts) > 1:
                found.update(_declared(statement))
            elif isinstance(other := self._module(source), File) and other not in seen:
                found = self.exports(other, (*seen, file)) | found
        return found

    def declared(self, node: Node, scope: _Scope | None = None) -> Any:
        """The value that a declaration gives to its name."""
        if scope:
            return self._declared(node, scope)
        if node not in self._values:
            self.used[node.file.path] = node.file
            # It stays so in a definition that refers to itself.
            self._values[node] = Opaque(node)
            self._values[node] = self._declared(node, {})
        return self._values[node]

    def call(self, function: Any, *values: Any) -> Any:
        """The result of a function that only returns one expression."""
        if not isinstance(function, Closure):
            raise UnfollowedError("this function is known only at run time")
        definition, scope = function_of(function.node), dict(function.scope)
        for place, parameter in enumerate(definition.parameters):
            given = values[place] if place < len(values) else None
            given = self.value(parameter.right, scope) if given is None and parameter.right else given
            scope[parameter.name] = given
            scope |= {
                name.name or key: self._member(given, key, name) for key, name, _ in parameter.left.items
            }
        # A body with other statements may change what it has declared.
        body = definition.body
        parts = body.parts if body and body.kind is Syntax.BLOCK else []
        is_plain = all(part.type in ("lexical_declaration", "return_statement") for part in parts)
        results = definition.results
        return self.value(results[0], scope) if is_plain and len(results) == 1 else Opaque(function.node)

    def value(self, node: Node, scope: _Scope) -> Any:
        self._steps += 1
        if self._steps > _MOST_STEPS:
            raise UnfollowedError("this takes too many steps to follow")
        node = node.inner
        if node.type in _CONSTANTS:
            return _CONSTANTS[node.type]
        if node.type in ("number", "unary_expression") and re.fullmatch(r"-?[\d_.]+(?:e-?\d+)?n?", node.text):
            return json.loads(re.sub(r"[_n]", "", re.sub(r"(?<!\d)\.", "0.", node.text)))
        match node.kind:
            case Syntax.NAME:
                return scope[node.text] if node.text in scope else self._named(node, scope)
            case Syntax.FUNCTION:
                return Closure(node, scope)
            case Syntax.STRING:
                pieces = self._pieces(node, scope)
                return (
                    "".join(map(str, pieces)) if all(type(p) in (str, int) for p in pieces) else Opaque(node)
                )
            case Syntax.OPERATION:
                return self._operation(node, scope)
            case Syntax.COLLECTION:
                return self._object(node, scope) if node.type == "object" else self._list(node, scope)
            case Syntax.MEMBER:
                return self._member(self.value(node.parts[0], scope), node.name, node)
            case Syntax.INDEX:
                return self._member(self.value(node.parts[0], scope), self.value(node.parts[-1], scope), node)
            case Syntax.CALL if node.type == "call_expression":
                given = node.parts[-1]
                values = (
                    self._pieces(given, scope) if given.kind is Syntax.STRING else self._list(given, scope)
                )
                return self._called(node.parts[0].inner, values, node, scope)
        return Opaque(node)

    def _called(self, callee: Node, values: Any, node: Node, scope: _Scope) -> Any:
        if not isinstance(values, list):
            return Opaque(node)
        if callee.text in ("Object.values", "Object.keys") and isinstance(values[0], dict):
            return list(values[0].values() if callee.name == "values" else values[0])
        function = self.value(callee, scope)
        if isinstance(function, Closure):
            return self.call(function, *values)
        if callee.text == "JSON.stringify":
            return as_json(values[0]) or Opaque(node)
        if not isinstance(function, Imported):
            return Opaque(node)
        if function.steps and function.steps[-1].values is None:
            return Imported(
                function.package, (*function.steps[:-1], ChainStep(function.steps[-1].name, values, node))
            )
        return Imported(function.package, (*function.steps, ChainStep("", values, node)))

    def _operation(self, node: Node, scope: _Scope) -> Any:
        first, last = node.parts[0], node.parts[-1]
        if node.operator == ">" and last.type == "template_string" and first.operator == "<":
            # The grammar takes sql<T>`...` for two comparisons.
            return self._called(first.parts[0], self._pieces(last, scope), node, scope)
        left, right = self.value(first, scope), self.value(last, scope)
        if node.operator in ("??", "||") and isinstance(left, str | int | None):
            return right if left is None or (node.operator == "||" and not left) else left
        if node.operator == "+" and type(left) is type(right) and isinstance(left, str | int):
            return left + right
        is_product = node.operator == "*" and isinstance(left, int) and isinstance(right, int)
        return left * right if is_product and abs(left) < 2**64 else Opaque(node)

    def _pieces(self, node: Node, scope: _Scope) -> list[Any]:
        string, start, pieces = read_string(node), 0, []
        for place, hole in string.holes.items():
            pieces += [string.text[start:place], self.value(hole, scope)]
            start = place + 1
        return [*pieces, string.text[start:]]

    def _list(self, node: Node, scope: _Scope) -> list[Any]:
        found: list[Any] = []
        for _, item, is_spread in node.items:
            value = self.value(item, scope)
            found += [value] if not is_spread else value if isinstance(value, list) else [Opaque(item)]
        return found

    def _object(self, node: Node, scope: _Scope) -> JsObject:
        found = JsObject()
        for part in node.parts:
            is_short = part.kind in (Syntax.NAME, Syntax.FUNCTION)
            value = self.value(part if is_short else part.parts[-1], scope)
            if part.kind is not Syntax.SPREAD and isinstance(key := self._key(part, scope), str):
                found[key], found.nodes[key] = value, part
            elif part.kind is Syntax.SPREAD and isinstance(value, JsObject):
                found.update(value)
                found.nodes |= value.nodes
                found.gaps += value.gaps
            else:
                found.gaps.append(part)
        return found

    def _key(self, part: Node, scope: _Scope) -> Any:
        key = part if part.kind is Syntax.NAME else part.parts[0]
        if key.type == "computed_property_name":
            return self.value(key.parts[0], scope)
        return text_of(key) or key.text

    def _member(self, owner: Any, name: Any, node: Node) -> Any:
        if isinstance(owner, Imported) and isinstance(name, str):
            return Imported(owner.package, (*owner.steps, ChainStep(name, None, node)))
        if isinstance(owner, File) and name in (exported := self.exports(owner)):
            return self.declared(exported[name])
        if isinstance(owner, JsObject) and isinstance(name, str) and (name in owner or not owner.gaps):
            return owner.get(name)
        is_item = isinstance(owner, list) and isinstance(name, int) and 0 <= name < len(owner)
        return owner[name] if is_item else None if owner is None else Opaque(node)

    def _named(self, name: Node, scope: _Scope, word: str = "") -> Any:
        for block in (each for each in name.ancestors() if each.type in ("statement_block", "file")):
            if block not in self._scopes:
                own = (
                    part
                    for part in block.parts
                    if not (part.type == "export_statement" and not part.field("declaration"))
                )
                self._scopes[block] = {key: node for part in own for key, node in _declared(part)}
            if found := self._scopes[block].get(word or name.text):
                return self.declared(found, scope if block.parent else None)
        return Opaque(name)

    def _declared(self, node: Node, scope: _Scope) -> Any:
        statement = next(
            (n for n in node.ancestors() if n.type in ("import_statement", "export_statement")), None
        )
        if node.type.endswith("_specifier"):
            source, name = statement and statement.field("source"), node.parts[0]
            return self._member(self._module(source), name.text, node) if source else self._named(name, {})
        if statement and (source := statement.field("source")):
            module = self._module(source)
            return (
                self._member(module, "default", node)
                if node.kind is Syntax.NAME and isinstance(module, File)
                else module
            )
        if node.type == "enum_declaration":
            labels = JsObject()
            for place, part in enumerate(node.parts[-1].parts):
                labels[self._key(part, scope)] = self.value(part.parts[-1], scope) if part.parts else place
            return labels
        if node.type == "shorthand_property_identifier_pattern":
            whole = read_binding(node.holder.holder).right
            return self._member(self.value(whole, scope), node.text, node) if whole else Opaque(node)
        right = read_binding(node).right if node.kind is Syntax.BINDING else node
        if right and right.kind is Syntax.CALL and right.text.startswith("require("):
            return self._module(right.values[0])
        return self.value(right, scope) if right else Opaque(node)

    def _module(self, source: Node) -> File | Imported:
        """The file that an import names, else a package. An alias is matched by the rest of its path."""
        path, above = (
            re.sub(r"\.[cm]?[jt]sx?$", "", text_of(source) or ""),
            set(Path(source.file.path).parents),
        )
        if path.startswith("."):
            base = posixpath.normpath(posixpath.join(source.file.folder, path))
            choices = (f"{base}{index}{ending}" for index in ("", "/index") for ending in ENDINGS)
            found = [name for name in choices if self._is_file(name)]
        else:
            rest = "" if path.startswith("drizzle-") else path.partition("/")[2]
            rests = [path, rest, *([rest.partition("/")[2]] if path.startswith("@") else ())] if rest else []
            # A module may hand on all of a workspace package's namesake.
            others = ([n for n in self._by_ending.get(each, ()) if n != source.file.path] for each in rests)
            found = next(filter(None, others), [])
        nearest = max(found, key=lambda name: len(set(Path(name).parents) & above), default=None)
        return self._project.sources.file(nearest) if nearest else Imported(path)

    def _is_file(self, name: str) -> bool:
        path = self._project.path(name)
        return path.is_file() and not self._project.leads_out(path)

    @cached_property
    def _by_ending(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for name in (name for name in self._project.files() if name.endswith(ENDINGS)):
            parts = name.rpartition(".")[0].removesuffix("/index").split("/")
            for start in range(len(parts)):
                found.setdefault("/".join(parts[start:]), []).append(name)
        return found


def _declared(statement: Node) -> Iterator[tuple[str, Node]]:
    """Each name that a statement brings in or hands on, with the node that gives its value."""
    if statement.type in ("function_declaration", "enum_declaration"):
        yield statement.parts[0].text, statement
    elif statement.type == "variable_declarator":
        left = statement.parts[0]
        yield from ((part.text, part) for part in left.parts if part.kind is Syntax.NAME)
        yield left.text, statement
    elif statement.type.endswith(("_specifier", "namespace_import", "namespace_export")):
        yield statement.parts[-1].text, statement
    elif statement.kind is Syntax.NAME and statement.parent and statement.parent.type == "import_clause":
        yield statement.text, statement
    elif re.search(r"import|export|lexical_|variable_", statement.type):
        yield from (pair for part in statement.parts for pair in _declared(part))


def as_json(value: Any) -> str | None:
    """None unless all of the value is known."""
    try:
        return json.dumps(value, separators=(",", ":"), ensure_ascii=False)
    except TypeError:
        return None
