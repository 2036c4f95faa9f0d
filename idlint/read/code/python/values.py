"""What a Python expression stands for: a constant, a list or dict of values, or one of the classes here."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from idlint.model.location import HOLE, Location
from idlint.read.code.description import UnfollowedError
from idlint.source.tree import File

Value = Any
#: The keyword under which a call holds a `**` that is not known.
MORE = "**"
UNSETTLED = "this depends on a value that only running the program would give"


class _Unknown:
    pass


UNKNOWN: Value = _Unknown()


@dataclass(frozen=True, slots=True)
class ExternalName:
    """A module outside the project, or a built-in name."""

    name: str


@dataclass(frozen=True, slots=True)
class Dotted:
    """An attribute whose value is not known, such as `sqlalchemy.Column`."""

    owner: Value
    name: str

    def __hash__(self) -> int:
        return hash(self.name)


@dataclass(frozen=True, slots=True)
class Formula:
    """An operator on values that are not constants. `[]` is a subscript."""

    operator: str
    operands: tuple[Value, ...]

    def __hash__(self) -> int:
        return hash(self.operator)


@dataclass(frozen=True, slots=True)
class EnumMember:
    name: str
    value: Value

    def __hash__(self) -> int:
        return hash(self.name)


@dataclass(eq=False, slots=True)
class PyCall:
    """The result of calling a class, or anything outside the project."""

    callee: Value
    args: list[Value]
    kwargs: dict[str, Value]
    location: Location
    #: False under a condition that is not known.
    is_certain: bool = True
    #: For a class of the project: None until its `__init__` has been followed.
    attributes: dict[str, Value] | None = None
    #: The call by which that `__init__` reached a base class outside the project.
    handed_on: "PyCall | None" = None

    def argument(self, place: int, name: str, default: Value = None) -> Value:
        return self.args[place] if place < len(self.args) else self.kwargs.get(name, default)


@dataclass(eq=False, slots=True)
class Namespace:
    module: "PyModule"
    parent: "Namespace | None" = None
    is_class: bool = False
    names: dict[str, Value] = field(default_factory=dict)
    #: In a class: the statement that binds or annotates each name, in order.
    places: dict[str, Location] = field(default_factory=dict)
    annotations: dict[str, ast.expr] = field(default_factory=dict)
    #: Modules from which it imports `*`.
    stars: list[Value] = field(default_factory=list)
    #: In a method: its class and its first argument, for `super()`.
    method_of: "tuple[PyClass, Value] | None" = None
    yielded: list[Value] | None = None
    may_have_returned: bool = False


@dataclass(eq=False, slots=True)
class PyModule:
    #: Its path with no `.py` or `/__init__.py`.
    stem: str
    file: File | None = None
    scope: Namespace | None = None
    lines: list[tuple[int, str]] = field(default_factory=list)
    tree: ast.Module | None = None

    def locate(self, node: ast.expr | ast.stmt) -> Location:
        assert self.file
        end = self._offset(node.end_lineno or node.lineno, node.end_col_offset or 0)
        return self.file.locate(self._offset(node.lineno, node.col_offset), end)

    def _offset(self, number: int, column: int) -> int:
        start, line = self.lines[min(number, len(self.lines)) - 1]
        # The parser counts bytes.
        return start + (column if line.isascii() else len(line.encode()[:column].decode(errors="ignore")))


@dataclass(eq=False, slots=True)
class PyFunction:
    node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
    scope: Namespace
    #: Every word of its decorators, which are not applied.
    decorators: frozenset[str] = frozenset()
    owner: "PyClass | None" = None
    #: `self` or `cls`, once it is bound.
    bound: tuple[Value, ...] = ()


@dataclass(eq=False)
class PyClass:
    name: str
    bases: list[Value]
    keywords: dict[str, Value]
    decorators: list[Value]
    scope: Namespace
    location: Location

    @cached_property
    def mro(self) -> list[Value]:
        """Itself and all its bases, each before its own bases."""
        found = [each for b in self.bases for each in (b.mro if isinstance(b, PyClass) else [b])]
        return [self, *(each for n, each in enumerate(found) if each not in found[n + 1 :])]

    @property
    def lineage(self) -> "list[PyClass]":
        return [each for each in self.mro if isinstance(each, PyClass)]

    @property
    def foreign_bases(self) -> list[Value]:
        return [each for each in self.mro if not isinstance(each, PyClass)]

    @property
    def is_enum(self) -> bool:
        return any(label(base).endswith(("Enum", "Choices", "Flag")) for base in self.foreign_bases) and all(
            package(base) not in ("sqlalchemy", "sqlmodel") for base in self.foreign_bases
        )

    @property
    def members(self) -> list[EnumMember]:
        names = self.scope.names.items()
        own = ((k, v) for k, v in names if k[0] != "_" and not isinstance(v, PyFunction | PyClass))
        # Django's choices follow a value with its label.
        return [EnumMember(k, v[0] if isinstance(v, tuple) and v else v) for k, v in own]

    def get(self, name: str, default: Value = None) -> Value:
        return next((c.scope.names[name] for c in self.lineage if name in c.scope.names), default)


def label(value: Value) -> str:
    """The last name of something outside the project, called or not: `Column` for `sa.Column(...)`."""
    value = value.callee if isinstance(value, PyCall) else value
    return value.name if isinstance(value, ExternalName | Dotted) else ""


def chain(value: Value) -> Iterator[Value]:
    """`a.b(c)`, `a.b` and `a`, for the first of them."""
    while isinstance(value, PyCall | Dotted):
        yield value
        value = value.callee if isinstance(value, PyCall) else value.owner
    yield value


def package(value: Value) -> str:
    """The package outside the project that a value comes from."""
    *_, root = chain(value)
    if isinstance(root, PyClass):
        return next(filter(None, map(package, root.foreign_bases)), "")
    return root.name if isinstance(root, ExternalName) else ""


def constant(value: Value) -> Value:
    return value.value if isinstance(value, EnumMember) else value


def is_known(value: Value) -> bool:
    """Whether it is a constant, or a collection of modest size that holds only constants."""
    pending, room = [value], 5000
    while pending and (room := room - 1):
        each = constant(pending.pop())
        if isinstance(each, list | tuple | dict):
            pending += each.items() if isinstance(each, dict) else each
        elif HOLE in each if isinstance(each, str) else not isinstance(each, int | float | bytes | None):
            return False
    return not pending


def truth(value: Value) -> bool | None:
    value = constant(value)
    if isinstance(value, list | tuple | dict):
        return None if len(value) == 1 and next(iter(value)) in (UNKNOWN, MORE) else bool(value)
    if is_known(value):
        return bool(value)
    is_object = isinstance(value, PyCall) and (
        isinstance(value.callee, PyClass) or label(value)[:1].isupper()
    )
    return True if is_object or isinstance(value, PyClass | PyFunction | PyModule) else None


def as_text(value: Value) -> str:
    if not isinstance(value := constant(value), str) or HOLE in value:
        raise UnfollowedError(UNSETTLED)
    return value


def as_flag(value: Value) -> bool:
    if (found := truth(value)) is None:
        raise UnfollowedError(UNSETTLED)
    return found


def as_list(value: Value) -> list[Value]:
    if not isinstance(value, list | tuple | None):
        raise UnfollowedError(UNSETTLED)
    return list(value or ())


def as_texts(value: Value) -> list[str]:
    return [as_text(each) for each in as_list(value)]
