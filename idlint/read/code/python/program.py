"""What the names of a Python project stand for, across its modules, classes and functions.

Nothing is imported or run. A call of the project's own function is followed through its syntax, for a
limited number of steps. Any other call is only noted.
"""

import ast
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import NamedTuple

from idlint.model.engine import Dialect
from idlint.model.location import Cause, Location, Unchecked
from idlint.read.code.python import constants
from idlint.read.code.python.engines import NAMES
from idlint.read.code.python.expressions import TooLongError
from idlint.read.code.python.modules import PythonFiles, folder_of
from idlint.read.code.python.statements import LazyImport, StatementReader
from idlint.read.code.python.values import (
    MORE,
    UNKNOWN,
    Dotted,
    EnumMember,
    ExternalName,
    Namespace,
    PyCall,
    PyClass,
    PyFunction,
    PyModule,
    Value,
    chain,
    is_known,
    label,
)

#: For one module, or one migration.
MOST_STEPS = 200_000
_DEEPEST = 12
_COMPUTED = frozenset({"property", "cached_property", "declared_attr", "classproperty"})
#: Outside its class, such an attribute stands for the column of that very class's table.
_COLUMNS = frozenset({"Column", "mapped_column", "Field", "deferred"})
#: Attributes that give the name of the engine.
_ENGINE_NAMES = {("dialect", "name"), ("engine", "name"), ("url", "drivername"), ("connection", "vendor")}
_MISSING: Value = object()


class _Parent(NamedTuple):
    after: PyClass
    instance: Value


class PythonProgram(StatementReader):
    def __init__(self, files: PythonFiles, dialect: Dialect) -> None:
        super().__init__()
        self.files, self.dialect = files, dialect
        #: Is told of each call that leaves the project, and gives its result.
        self.on_call: Callable[[PyCall], Value] = lambda made: made
        #: Attributes that were given to things outside the project.
        self.stored: dict[Dotted, Value] = {}
        #: The modules that some of those things stand for, as Django's `settings` does.
        self.aliases: dict[Dotted, PyModule] = {}
        self._depth = 0

    @contextmanager
    def following(self, place: Location) -> Iterator[None]:
        """Gives some code its own allowance of steps, and reports it if that is not enough."""
        before = self.steps_left, self.unsure, self.guarded, self._depth
        self.steps_left, self.unsure, self.guarded, self._depth = MOST_STEPS, 0, 0, 0
        try:
            yield
        except (TooLongError, RecursionError):
            self._give_up(place, "this code is too long or too deeply nested to follow", Cause.LIMIT)
        except (LookupError, ValueError, TypeError, AttributeError):
            self._give_up(place, "this code has a form that idlint does not know", Cause.NOT_FOLLOWED)
        finally:
            self.steps_left, self.unsure, self.guarded, self._depth = before

    def _give_up(self, place: Location, reason: str, cause: Cause) -> None:
        self.files.unread[place.path.removeprefix(self.files.prefix)] = Unchecked(place, reason, cause)

    def load(self, module: PyModule) -> Namespace:
        if module.scope is None:
            module.scope = Namespace(module, names={"__name__": module.stem.replace("/", ".")})
            with self.following(Location(self.files.prefix + self.files.path_of(module))):
                self.block(self.files.statements(module), module.scope)
        return module.scope

    def bind_imports(self, node: ast.Import | ast.ImportFrom, scope: Namespace) -> None:
        for alias in node.names:
            if isinstance(node, ast.Import):
                name = alias.name if alias.asname else alias.name.partition(".")[0]
                scope.names[alias.asname or name] = self.imported(name, scope.module)
            elif alias.name == "*":
                scope.stars.insert(0, self.imported(node.module or "", scope.module, node.level))
            else:
                module = self.imported(node.module or "", scope.module, node.level)
                scope.names[alias.asname or alias.name] = LazyImport(module, alias.name)

    def imported(self, dotted: str, importer: PyModule, level: int = 0) -> Value:
        names, folder = dotted.split(".") if dotted else [], self.files.path_of(importer)
        for _ in range(level):
            folder = folder_of(folder)
        found: Value = self.files.module(folder) if level else self.files.top_level(names.pop(0), importer)
        for name in names:
            found = (isinstance(found, PyModule) and self.files.child(found, name)) or Dotted(found, name)
        return found

    def lookup(self, name: str, scope: Namespace) -> Value:
        around: Namespace | None = scope
        while around:
            if (found := self._bound(name, around, set())) is not _MISSING:
                return found
            around = around.parent
        stars = scope.module.scope.stars if scope.module.scope else []
        outer = [star for star in stars if not isinstance(star, PyModule)]
        return Dotted(outer[0], name) if outer and name[0].isupper() else ExternalName(name)

    def _bound(self, name: str, scope: Namespace, seen: set[Namespace]) -> Value:
        found = scope.names.get(name, _MISSING)
        if isinstance(found, LazyImport):
            # Out of the way meanwhile: a package may import its own module under the same name.
            del scope.names[name]
            found = scope.names[name] = self.attribute(found.module, found.name)
        seen.add(scope)
        for star in scope.stars:
            if found is _MISSING and isinstance(star, PyModule) and self.load(star) not in seen:
                found = self._bound(name, self.load(star), seen)
        return found

    def attribute(self, owner: Value, name: str) -> Value:
        if isinstance(owner, PyModule):
            found = self._bound(name, self.load(owner), set())
            return self.files.child(owner, name) or Dotted(owner, name) if found is _MISSING else found
        if isinstance(owner, PyClass):
            return self._of_class(owner, name)
        if isinstance(owner, PyCall) and isinstance(owner.callee, PyClass):
            own = self.initialised(owner)
            return own[name] if name in own else self._inherited(owner.callee.lineage, owner, name)
        if isinstance(owner, _Parent):
            made = owner.instance.callee if isinstance(owner.instance, PyCall) else owner.instance
            lineage = made.lineage if isinstance(made, PyClass) and owner.after in made.mro else [owner.after]
            return self._inherited(lineage[lineage.index(owner.after) + 1 :], owner.instance, name)
        if isinstance(owner, EnumMember) and name in ("name", "value"):
            return getattr(owner, name)
        if (label(owner), name) in _ENGINE_NAMES:
            return NAMES[self.dialect]
        dotted = Dotted(owner, name)
        if isinstance(owner, Dotted) and (module := self.aliases.get(owner)):
            found = self._bound(name, self.load(module), set())
            return dotted if found is _MISSING or found is UNKNOWN else found
        return self.stored.get(dotted, dotted)

    def _of_class(self, owner: PyClass, name: str) -> Value:
        if name == "__name__":
            return owner.name
        if owner.is_enum and (member := next((m for m in owner.members if m.name == name), None)):
            return member
        found = self._inherited(owner.lineage, owner, name)
        return Dotted(owner, name) if isinstance(found, PyCall) and label(found) in _COLUMNS else found

    def _inherited(self, lineage: list[PyClass], owner: Value, name: str) -> Value:
        holder = next((each for each in lineage if name in each.scope.names), None)
        if holder is None:
            return owner.callee if name == "__class__" and isinstance(owner, PyCall) else Dotted(owner, name)
        found = self._bound(name, holder.scope, set())
        if not isinstance(found, PyFunction) or "staticmethod" in found.decorators:
            return found
        if found.decorators & _COMPUTED:
            return self.call(found, [owner], {}, holder.location)
        if "classmethod" in found.decorators:
            return replace(found, bound=(owner.callee if isinstance(owner, PyCall) else owner,))
        return replace(found, bound=(owner,)) if isinstance(owner, PyCall) else found

    def initialised(self, made: PyCall) -> dict[str, Value]:
        """The attributes of an instance of one of the project's classes."""
        if made.attributes is None:
            made.attributes = {}
            if isinstance(start := made.callee.get("__init__"), PyFunction):
                self.call(start, [made, *made.args], dict(made.kwargs), made.location)
            else:
                fields = dict.fromkeys(n for c in made.callee.lineage[::-1] for n in c.scope.annotations)
                made.attributes |= dict(zip(fields, made.args, strict=False)) | made.kwargs
        return made.attributes

    def store(self, owner: Value, name: str, value: Value) -> None:
        if isinstance(owner, PyClass):
            owner.scope.names[name] = value
            owner.scope.places.setdefault(
                name, value.location if isinstance(value, PyCall) else owner.location
            )
        elif isinstance(owner, PyCall) and isinstance(owner.callee, PyClass):
            self.initialised(owner)[name] = value
        elif isinstance(owner, PyCall | Dotted):
            self.stored[Dotted(owner, name)] = value

    def parent_of(self, scope: Namespace) -> Value:
        return _Parent(*scope.method_of) if scope.method_of else UNKNOWN

    def annotation(self, node: ast.expr | str, scope: Namespace) -> Value:
        """The value of an annotation, also of one in quotes."""
        if not isinstance(node, str):
            return self.value(node, scope)
        with suppress(SyntaxError, ValueError):
            parsed = ast.parse(node.strip(), mode="eval").body
            return self.value(parsed, scope)
        return UNKNOWN

    def call(self, callee: Value, args: list[Value], kwargs: dict[str, Value], place: Location) -> Value:
        if isinstance(callee, PyFunction):
            return self._follow(callee, [*callee.bound, *args], kwargs)
        if isinstance(callee, PyCall) and label(callee) == "partial" and callee.args:
            return self.call(callee.args[0], [*callee.args[1:], *args], callee.kwargs | kwargs, place)
        if isinstance(callee, Dotted) and isinstance(callee.owner, str | list | tuple | dict):
            return constants.method(callee.owner, callee.name, args, kwargs)
        made = PyCall(callee, args, kwargs, place, is_certain=not self.unsure)
        if isinstance(callee, Dotted) and callee.name == "__init__":
            instance, rest = (
                (callee.owner, args) if isinstance(callee.owner, PyCall) else (made.argument(0, ""), args[1:])
            )
            if isinstance(instance, PyCall):
                instance.handed_on = replace(made, args=rest)
        name = ".".join(label(link) or "?" for link in list(chain(callee))[::-1])
        if name in ("getattr", "hasattr", "setattr") and len(args) > 1 and isinstance(args[1], str):
            return self._reflect(name, *args[:3])
        if name == "str" and args and label(args[0]) == "url":
            return f"{NAMES[self.dialect]}://"
        found = constants.function(name, args, kwargs)
        return self.on_call(made) if found is NotImplemented else found

    def _reflect(self, verb: str, owner: Value, name: str, other: Value = _MISSING) -> Value:
        if verb == "setattr" and is_known(name):
            self.store(owner, name, other)
        found = self.attribute(owner, name) if is_known(name) else UNKNOWN
        is_absent = found == Dotted(owner, name)
        if verb == "hasattr":
            return UNKNOWN if is_absent or found is UNKNOWN else True
        return other if is_absent and other is not _MISSING and label(owner) != "op" else found

    def _follow(self, function: PyFunction, args: list[Value], kwargs: dict[str, Value]) -> Value:
        if self._depth >= _DEEPEST:
            return UNKNOWN
        outer = function.scope.parent if function.scope.is_class else function.scope
        scope = Namespace(function.scope.module, outer, names=self._parameters(function, args, dict(kwargs)))
        scope.method_of = (function.owner, args[0]) if function.owner and args else None
        body, unsure = function.node.body, self.unsure
        self._depth += 1
        leaving = self.block(body if isinstance(body, list) else [ast.Return(body)], scope)
        self._depth, self.unsure = self._depth - 1, unsure
        if scope.yielded:
            return scope.yielded[0] if "contextmanager" in function.decorators else scope.yielded
        return UNKNOWN if scope.may_have_returned else leaving.value if leaving else None

    def _parameters(
        self, function: PyFunction, args: list[Value], kwargs: dict[str, Value]
    ) -> dict[str, Value]:
        wanted = function.node.args
        ordered = [each.arg for each in (*wanted.posonlyargs, *wanted.args)]
        defaults: dict[str, ast.expr | None] = dict(zip(ordered[::-1], wanted.defaults[::-1], strict=False))
        defaults |= {
            each.arg: default for each, default in zip(wanted.kwonlyargs, wanted.kw_defaults, strict=True)
        }
        found = dict(zip(ordered, args, strict=False))
        for name in (*ordered[len(args) :], *(each.arg for each in wanted.kwonlyargs)):
            if name in kwargs:
                found[name] = kwargs.pop(name)
            else:
                default = None if MORE in kwargs else defaults.get(name)
                found[name] = self.value(default, function.scope) if default else UNKNOWN
        if wanted.vararg:
            found[wanted.vararg.arg] = tuple(args[len(ordered) :])
        if wanted.kwarg:
            found[wanted.kwarg.arg] = kwargs
        return found

    def outward(self, value: Value) -> Value:
        """An instance of a class of the project, as the call that its base outside the project receives."""
        if not (isinstance(value, PyCall) and isinstance(value.callee, PyClass)):
            return value
        self.initialised(value)
        given = value.handed_on or value
        return replace(value, args=given.args, kwargs=given.kwargs)
