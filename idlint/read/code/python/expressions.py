"""The value of a Python expression."""

import ast
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

from idlint.model.location import HOLE, Location
from idlint.read.code.python import constants
from idlint.read.code.python.values import MORE, UNKNOWN, Formula, Namespace, PyFunction, Value, truth

SIGNS: dict[type[ast.AST], str] = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.FloorDiv: "//",
    ast.Div: "/",
    ast.Mod: "%",
    ast.BitOr: "|",
    ast.BitAnd: "&",
    ast.Eq: "==",
    ast.NotEq: "!=",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.Is: "is",
    ast.IsNot: "is not",
    ast.In: "in",
    ast.NotIn: "not in",
}


class TooLongError(Exception):
    """Following the code has taken more steps than any schema needs."""


class ExpressionReader(ABC):
    def __init__(self) -> None:
        self.steps_left = 0
        #: How many conditions that are not known the present code lies under.
        self.unsure = 0

    @abstractmethod
    def lookup(self, name: str, scope: Namespace) -> Value: ...

    @abstractmethod
    def attribute(self, owner: Value, name: str) -> Value: ...

    @abstractmethod
    def call(self, callee: Value, args: list[Value], kwargs: dict[str, Value], place: Location) -> Value: ...

    @abstractmethod
    def assign(self, target: ast.expr, value: Value, scope: Namespace) -> None: ...

    @abstractmethod
    def parent_of(self, scope: Namespace) -> Value:
        """What `super()` gives."""

    def step(self) -> None:
        self.steps_left -= 1
        if self.steps_left < 0:
            raise TooLongError

    @contextmanager
    def perhaps(self) -> Iterator[None]:
        before, self.unsure = self.unsure, self.unsure + 1
        try:
            yield
        finally:
            self.unsure = before

    def value(self, node: ast.expr | None, scope: Namespace) -> Value:
        self.step()
        match node:
            case None:
                return None
            case ast.Constant():
                return node.value
            case ast.Name():
                return self.lookup(node.id, scope)
            case ast.Attribute():
                return self.attribute(self.value(node.value, scope), node.attr)
            case ast.Call(func=ast.Name(id="super")):
                return self.parent_of(scope)
            case ast.Call():
                callee, args = self.value(node.func, scope), self._values(node.args, scope)
                kwargs = self._pairs(((k.arg and ast.Constant(k.arg), k.value) for k in node.keywords), scope)
                return self.call(callee, args, kwargs, scope.module.locate(node))
            case ast.Lambda():
                return PyFunction(node, scope)
            case ast.Await():
                return self.value(node.value, scope)
            case ast.NamedExpr():
                self.assign(node.target, found := self.value(node.value, scope), scope)
                return found
            case ast.Yield():
                scope.yielded = [*(scope.yielded or ()), self.value(node.value, scope)]
                return UNKNOWN
        return self._collection(node, scope)

    def _collection(self, node: ast.expr, scope: Namespace) -> Value:
        match node:
            case ast.List() | ast.Set():
                return self._values(node.elts, scope)
            case ast.Tuple():
                return tuple(self._values(node.elts, scope))
            case ast.Dict():
                return self._pairs(zip(node.keys, node.values, strict=True), scope)
            case ast.ListComp() | ast.SetComp() | ast.GeneratorExp():
                return list(self._comprehend(node.elt, node.generators, Namespace(scope.module, scope)))
            case ast.DictComp():
                pair = ast.Tuple([node.key, node.value])
                pairs = self._comprehend(pair, node.generators, Namespace(scope.module, scope))
                return constants.function("dict", [list(pairs)], {})
            case ast.JoinedStr():
                return constants.bounded("".join(constants.shown(self.value(v, scope)) for v in node.values))
            case ast.FormattedValue():
                return (
                    HOLE if node.format_spec or node.conversion == ord("r") else self.value(node.value, scope)
                )
            case ast.Subscript():
                return constants.subscript(self.value(node.value, scope), self.value(node.slice, scope))
            case ast.Slice():
                return slice(*(self.value(part, scope) for part in (node.lower, node.upper, node.step)))
        return self._operation(node, scope)

    def _operation(self, node: ast.expr, scope: Namespace) -> Value:
        match node:
            case ast.BinOp():
                left, right = self.value(node.left, scope), self.value(node.right, scope)
                return constants.combine(SIGNS.get(type(node.op), "?"), left, right)
            case ast.Compare(ops=[sign], comparators=[other]):
                return constants.compare(
                    SIGNS[type(sign)], self.value(node.left, scope), self.value(other, scope)
                )
            case ast.UnaryOp(op=ast.Not()):
                return UNKNOWN if (holds := truth(self.value(node.operand, scope))) is None else not holds
            case ast.UnaryOp(op=ast.USub()):
                return constants.combine("-", 0, self.value(node.operand, scope))
            case ast.UnaryOp(op=ast.Invert()):
                return Formula("~", (self.value(node.operand, scope),))
            case ast.BoolOp():
                return self._first_deciding(node, scope)
            case ast.IfExp():
                if (holds := truth(self.value(node.test, scope))) is not None:
                    return self.value(node.body if holds else node.orelse, scope)
                with self.perhaps():
                    self._values([node.body, node.orelse], scope)
        return UNKNOWN

    def _first_deciding(self, node: ast.BoolOp, scope: Namespace) -> Value:
        deciding, is_open = isinstance(node.op, ast.Or), False
        for operand in node.values:
            found = self.value(operand, scope)
            if truth(found) is deciding:
                return found if not is_open or isinstance(found, bool) else UNKNOWN
            is_open = is_open or truth(found) is None
        return UNKNOWN if is_open else found

    def _values(self, nodes: Iterable[ast.expr], scope: Namespace) -> list[Value]:
        found = []
        for node in nodes:
            if isinstance(node, ast.Starred):
                more = constants.elements(self.value(node.value, scope))
                found += [UNKNOWN] if more is None else more
                self.steps_left -= len(more or ())
            else:
                found.append(self.value(node, scope))
        return found

    def _pairs(self, pairs: Iterable[tuple[ast.expr | str | None, ast.expr]], scope: Namespace) -> Value:
        found: dict[Value, Value] = {}
        for key, node in pairs:
            value = self.value(node, scope)
            if not isinstance(key, ast.expr):
                found |= value if isinstance(value, dict) else {MORE: UNKNOWN}
                continue
            with suppress(TypeError):
                found[self.value(key, scope)] = value
        return found

    def _comprehend(
        self, result: ast.expr, loops: list[ast.comprehension], scope: Namespace
    ) -> Iterator[Value]:
        if not loops:
            yield self.value(result, scope)
            return
        given = constants.elements(self.value(loops[0].iter, scope))
        for each in [UNKNOWN] if given is None else given:
            self.step()
            self.assign(loops[0].target, each, scope)
            tests = [truth(self.value(test, scope)) for test in loops[0].ifs]
            if each is UNKNOWN or None in tests:
                with self.perhaps():
                    list(self._comprehend(result, loops[1:], scope))
                yield UNKNOWN
            elif all(tests):
                yield from self._comprehend(result, loops[1:], scope)
