"""What Python's statements do to names. Under a condition that is not known, both branches are followed."""

import ast
from abc import abstractmethod
from contextlib import suppress
from typing import NamedTuple

from idlint.read.code.python import constants
from idlint.read.code.python.expressions import SIGNS, ExpressionReader
from idlint.read.code.python.values import (
    UNKNOWN,
    Formula,
    Namespace,
    PyClass,
    PyFunction,
    Value,
    is_known,
    label,
    truth,
)


class Leaving(NamedTuple):
    """How a block ended early."""

    by: type[ast.stmt]
    value: Value = UNKNOWN


class StatementReader(ExpressionReader):
    def __init__(self) -> None:
        super().__init__()
        #: Every class that was defined, in order.
        self.classes: list[PyClass] = []
        #: How many `try` blocks with a handler the present code lies in.
        self.guarded = 0

    @abstractmethod
    def bind_imports(self, node: ast.Import | ast.ImportFrom, scope: Namespace) -> None: ...

    @abstractmethod
    def store(self, owner: Value, name: str, value: Value) -> None: ...

    def block(self, statements: list[ast.stmt], scope: Namespace) -> Leaving | None:
        for statement in statements:
            self.step()
            if leaving := self._statement(statement, scope):
                return leaving
        return None

    def assign(self, target: ast.expr, value: Value, scope: Namespace) -> None:
        match target:
            case ast.Name():
                scope.names[target.id] = value
            case ast.Tuple() | ast.List():
                given = constants.elements(value) or []
                for place, part in enumerate(target.elts):
                    self.assign(part, given[place] if len(given) == len(target.elts) else UNKNOWN, scope)
            case ast.Starred():
                self.assign(target.value, UNKNOWN, scope)
            case ast.Attribute():
                self.store(self.value(target.value, scope), target.attr, value)
            case ast.Subscript() if isinstance(whole := self.value(target.value, scope), dict | list):
                with suppress(TypeError, LookupError, ValueError):
                    whole[self.value(target.slice, scope)] = value

    def _statement(self, node: ast.stmt, scope: Namespace) -> Leaving | None:
        match node:
            case ast.Expr():
                self.value(node.value, scope)
            case ast.Assign() | ast.AnnAssign() | ast.AugAssign():
                self._assignment(node, scope)
            case ast.Import() | ast.ImportFrom():
                self.bind_imports(node, scope)
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                self._function(node, scope)
            case ast.ClassDef():
                self._class(node, scope)
            case ast.Return():
                return Leaving(ast.Return, self.value(node.value, scope))
            case ast.Break() | ast.Continue() | ast.Raise():
                # A module that refuses its default settings still defines what follows.
                return Leaving(type(node)) if scope.parent or not isinstance(node, ast.Raise) else None
            case _ if type(node).__name__ == "TypeAlias":
                self.assign(vars(node)["name"], self.value(vars(node)["value"], scope), scope)
            case _:
                return self._compound(node, scope)
        return None

    def _compound(self, node: ast.stmt, scope: Namespace) -> Leaving | None:
        match node:
            case ast.If():
                test = self.value(node.test, scope)
                if label(test) == "TYPE_CHECKING":
                    imports = [each for each in node.body if isinstance(each, ast.Import | ast.ImportFrom)]
                    return self.block([*imports, *node.orelse], scope)
                if (holds := truth(test)) is None:
                    return self._either(node.body, node.orelse, scope)
                return self.block(node.body if holds else node.orelse, scope)
            case ast.For() | ast.AsyncFor() | ast.While():
                return self._loop(node, scope)
            case ast.With() | ast.AsyncWith():
                return self._with(node, scope)
            case ast.Try():
                return self._try(node, scope)
            case ast.Match():
                return self.block(_as_conditions(node.subject, node.cases), scope)
        return None

    def _assignment(self, node: ast.Assign | ast.AnnAssign | ast.AugAssign, scope: Namespace) -> None:
        value = self.value(node.value, scope)
        if isinstance(node, ast.AugAssign):
            value = constants.combine(SIGNS.get(type(node.op), "?"), self.value(node.target, scope), value)
        for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
            if node.value:
                self.assign(target, value, scope)
            if scope.is_class and isinstance(target, ast.Name):
                scope.places[target.id] = scope.module.locate(node)
                if isinstance(node, ast.AnnAssign):
                    scope.annotations[target.id] = node.annotation

    def _function(self, node: ast.FunctionDef | ast.AsyncFunctionDef, scope: Namespace) -> None:
        parts = (part for decorator in node.decorator_list for part in ast.walk(decorator))
        words = frozenset(vars(part).get("id") or vars(part).get("attr") or "" for part in parts)
        if words.isdisjoint(("setter", "deleter", "expression", "overload")):
            scope.names[node.name] = PyFunction(node, scope, words)
        if scope.is_class and "declared_attr" in words:
            scope.places[node.name] = scope.module.locate(node)
            scope.annotations |= {node.name: node.returns} if node.returns else {}

    def _class(self, node: ast.ClassDef, scope: Namespace) -> None:
        given = [self.value(base, scope) for base in node.bases]
        bases = [b.operands[0] if isinstance(b, Formula) and b.operator == "[]" else b for b in given]
        keywords = {each.arg or "": self.value(each.value, scope) for each in node.keywords}
        decorators = [self.value(each, scope) for each in node.decorator_list]
        body = Namespace(scope.module, scope, is_class=True)
        heading = ast.Pass(lineno=node.lineno, col_offset=node.col_offset, end_lineno=node.lineno)
        heading.end_col_offset = node.col_offset + len(f"class {node.name}".encode())
        made = PyClass(node.name, bases, keywords, decorators, body, scope.module.locate(heading))
        self.block(node.body, body)
        for member in body.names.values():
            if isinstance(member, PyFunction) and member.scope is body:
                member.owner = made
        scope.names[node.name] = made
        self.classes.append(made)

    def _either(self, one: list[ast.stmt], other: list[ast.stmt], scope: Namespace) -> Leaving | None:
        before, ends = scope.names, []
        for branch in (one, other):
            scope.names = dict(before)
            with self.perhaps():
                ends.append((self.block(branch, scope), scope.names))
        going_on = [names for leaving, names in ends if not leaving]
        left = [leaving for leaving, _ in ends if leaving and leaving.by is not ast.Raise]
        scope.names = before
        for names in going_on:
            before.update(names)
        for name, value in going_on[0].items() if len(going_on) == 2 else ():
            before[name] = _common(value, before[name])
        if not going_on:
            return Leaving(left[0].by, _common(left[0].value, left[-1].value)) if left else ends[0][0]
        scope.may_have_returned |= any(leaving.by is ast.Return for leaving in left)
        self.unsure += bool(left) or scope.may_have_returned
        return None

    def _loop(self, node: ast.For | ast.AsyncFor | ast.While, scope: Namespace) -> Leaving | None:
        given = None if isinstance(node, ast.While) else constants.elements(self.value(node.iter, scope))
        before, leaving = self.unsure, None
        for each in [UNKNOWN] if given is None else given:
            if not isinstance(node, ast.While):
                self.assign(node.target, each, scope)
            leaving = self._either(node.body, [], scope) if each is UNKNOWN else self.block(node.body, scope)
            self.unsure = before + scope.may_have_returned
            if leaving and leaving.by is not ast.Continue:
                return None if leaving.by is ast.Break else leaving
        return self.block(node.orelse, scope)

    def _with(self, node: ast.With | ast.AsyncWith, scope: Namespace) -> Leaving | None:
        guards = 0
        for item in node.items:
            entered = self.value(item.context_expr, scope)
            guards += label(entered) == "suppress"
            if item.optional_vars:
                self.assign(item.optional_vars, entered, scope)
        self.guarded += guards
        leaving = self.block(node.body, scope)
        self.guarded -= guards
        return leaving

    def _try(self, node: ast.Try, scope: Namespace) -> Leaving | None:
        self.guarded += bool(node.handlers)
        leaving = self.block(node.body, scope)
        self.guarded -= bool(node.handlers)
        if leaving and leaving.by is ast.Raise and node.handlers:
            leaving = self.block(node.handlers[0].body, scope)
        elif leaving and leaving.by is ast.Return and any(_returns(each.body) for each in node.handlers):
            # Such a function asks whether its own statements fail.
            leaving = Leaving(ast.Return) if _returns(node.body[1:], constant=True) else leaving
        elif not leaving:
            leaving = self.block(node.orelse, scope)
        return self.block(node.finalbody, scope) or leaving


def _returns(statements: list[ast.stmt], *, constant: bool = False) -> bool:
    last = statements[-1] if statements else None
    return isinstance(last, ast.Return) and (not constant or isinstance(last.value, ast.Constant))


def _common(one: Value, other: Value) -> Value:
    """What a name holds after two branches."""
    if one is other or (is_known(one) and is_known(other) and one == other):
        return one
    is_definition = type(one) is type(other) and isinstance(one, PyClass | PyFunction | LazyImport)
    return one if is_definition else UNKNOWN


class LazyImport(NamedTuple):
    """An imported name, whose module is read when the name is first used."""

    module: Value
    name: str


def _as_conditions(subject: ast.expr, cases: list[ast.match_case]) -> list[ast.stmt]:
    if not cases:
        return []
    pattern = cases[0].pattern
    choices = pattern.patterns if isinstance(pattern, ast.MatchOr) else [pattern]
    values = [choice.value for choice in choices if isinstance(choice, ast.MatchValue)]
    test: ast.expr = ast.Constant(...)
    if isinstance(pattern, ast.MatchAs) and not pattern.pattern:
        test = ast.Constant(True)
    elif len(values) == len(choices):
        test = ast.Compare(subject, [ast.In()], [ast.List(values)])
    test = ast.BoolOp(ast.And(), [test, cases[0].guard or ast.Constant(True)])
    return [ast.If(test, cases[0].body, _as_conditions(subject, cases[1:]))]
