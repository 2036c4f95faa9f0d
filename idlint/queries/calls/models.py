"""The table that an expression stands for, and the columns that its fields stand for."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from idlint.evidence.source.models import CallModel, ModelMatch, call_models, models_of, prisma_models
from idlint.evidence.source.tables import SchemaTable, Tables
from idlint.evidence.source.variables import local_bindings
from idlint.model.schema import Table
from idlint.queries.calls.orms import Mapper, Orm
from idlint.source.constants import constant
from idlint.source.definitions import Class, classes, functions_at
from idlint.source.files import Sources
from idlint.source.grammar import Syntax
from idlint.source.imports import imports_of
from idlint.source.names import pattern, plain
from idlint.source.nearness import nearness
from idlint.source.strings import text_of
from idlint.source.tree import Node

_RENAMED = r"""(?:db_column\s*=\s*["']|(?:Column|mapped_column)\(\s*["']|\bcolumn:)(\w+)"""
#: The name of a type, in a value or a declaration: `&model.User{}`, `make([]User, 0)`, `User(name=x)`.
_TYPE = r"(?:make\(|new\()?[&*\[\]]*(?:\w+\.)*(\w+)"
_MOST_ALIASES = 3


@dataclass(frozen=True, eq=False)
class MappedTable:
    """A table, as an ORM sees it."""

    target: SchemaTable
    #: Columns by the plain names of their fields, as far as the model says.
    fields: Mapping[str, str] = field(default_factory=dict)
    #: The model adds a filter of its own to every query.
    is_filtered: bool = False

    @property
    def table(self) -> Table:
        return self.target.table

    def column(self, name: str) -> str | None:
        """A field that holds another model stands for the column with its id."""
        word = plain(name)
        if word == "pk" and len(self.table.primary_key) == 1:
            return self.table.primary_key[0]
        return self._columns.get(plain(self.fields.get(word, word))) or self._columns.get(f"{word}id")

    @cached_property
    def _columns(self) -> dict[str, str]:
        return {plain(column.name): column.name for column in self.table.columns}


class ModelIndex:
    """The models of one ORM. A class is read when code first names it."""

    def __init__(self, orm: Orm, sources: Sources, tables: Tables) -> None:
        self._orm, self._sources, self._tables = orm, sources, tables
        self._known: dict[tuple[str, str], MappedTable | None] = {}

    @property
    def words(self) -> list[str] | None:
        """The names of all the models, where those are known before any call is read."""
        return list(self._declared) if self._orm.mapper in (Mapper.PRISMA, Mapper.VARIABLE) else None

    def of(self, node: Node, depth: int = 0) -> MappedTable | None:
        """For a model, or a table's variable or name; not for a row."""
        mapper, path = self._orm.mapper, node.file.path
        if text := text_of(node):
            return self.table(text, path) if self._orm.takes_sql else None
        if node.name in ("table", "c", "__table__") and node.receiver:
            return self.of(node.receiver, depth)
        if node.chain[0].name == "SqlName" and node.calls and node.calls[0].values:
            return self.of(node.calls[0].values[0], depth)
        if node.kind is Syntax.CALL:
            is_type = node.type == "composite_literal" and not node.items
            return self.named(node.name, path) if is_type else None
        if node.kind not in (Syntax.NAME, Syntax.MEMBER):
            return None
        may_be_alias = mapper is Mapper.CAPITALS and not (node.receiver and node.name.isupper())
        if may_be_alias and depth < _MOST_ALIASES and (value := constant(self._sources, node)):
            return self.of(value, depth + 1)
        if mapper is Mapper.PRISMA and not node.receiver:
            return None
        name = imports_of(node.file).get(node.text, node.name).rpartition(".")[2]
        found = self.named(node.name, path) or self.named(name, path)
        return None if found and is_local(node) else found

    def of_row(self, node: Node) -> MappedTable | None:
        """For a row, or a list of rows, that is made here or held by a variable."""
        values, names = [node], []
        if node.kind is Syntax.NAME:
            bound = local_bindings(node)
            values, names = [value for value, path in bound.values if not path], [bound.type]
            # Go's named results, and the types that are not exported.
            for function in functions_at(node)[-1:] if node.file.family == "go" else ():
                declared = function.node.search(rf"(?:\bvar |[(,] ?){node.name} +{_TYPE}")
                names += [match[1] for match in declared if match.start() < node.start][-1:]
        made = (pattern(_TYPE + r"[({,)]").match(value.text) for value in values)
        names += [match[1] for match in made if match]
        return next(filter(None, (self.named(name, node.file.path) for name in names)), None)

    def table(self, name: str, path: str, *, inflected: bool = False) -> MappedTable | None:
        return next(map(MappedTable, self._tables.named(name, path, inflected=inflected)), None)

    def named(self, name: str, path: str) -> MappedTable | None:
        key = name, path.rpartition("/")[0]
        if key not in self._known:
            self._known[key] = self._find(name, path) if name else None
        return self._known[key]

    def _find(self, name: str, path: str) -> MappedTable | None:
        if self._orm.mapper in (Mapper.NAME, Mapper.CAPITALS):
            is_spelt = name.isupper() if self._orm.mapper is Mapper.CAPITALS else name.islower()
            return self.table(name, path) if is_spelt else None
        found = [(ModelMatch.NAMED.value, home, model) for home, model in self._declared.get(name, ())]
        for home in self._class_files.get(name, ()):
            for each in (each for each in classes(self._sources.file(home)) if each.name == name):
                models = models_of(each, self._tables)[:1]
                found += [(m.match.value, home, self._from_class(each, m.target)) for m in models]
        return min(found, key=lambda each: (each[0], -nearness(path, each[1])))[2] if found else None

    def _from_class(self, found: Class, target: SchemaTable) -> MappedTable:
        renamed = ((each.name, pattern(_RENAMED).search(each.node.text)) for each in found.fields)
        fields = {plain(name): match[1] for name, match in renamed if match}
        hidden = self._orm.hidden_filter
        return MappedTable(target, fields, bool(hidden and pattern(hidden).search(found.file.text)))

    @cached_property
    def _class_files(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = defaultdict(list)
        for path in self._sources.paths[self._orm.family] if self._orm.mapper is Mapper.CLASS else ():
            text = self._sources.file(path).text
            for name in set(
                pattern(r"type (\w++) struct" if path.endswith(".go") else r"class (\w++)").findall(text)
            ):
                found[name].append(path)
        return found

    @cached_property
    def _declared(self) -> dict[str, list[tuple[str, MappedTable]]]:
        """The models that are no classes, each with the path of its file."""
        found: dict[str, list[tuple[str, MappedTable]]] = defaultdict(list)
        orm = self._orm
        if orm.mapper is Mapper.PRISMA:
            for model in prisma_models(self._sources):
                name, path = model.name.text, model.name.file.path
                fields = {plain(own): column for column, (own, _) in model.fields.items()}
                for target in self._tables.named(model.table, path, dialect=model.dialect)[:1]:
                    found[name[0].lower() + name[1:]].append((path, MappedTable(target, fields)))
        elif orm.family in ("javascript", "python"):
            for file in self._sources.holding_any(orm.family, orm.signs.split(), ("core", "table")):
                for call in call_models(file):
                    found[call.name.text] += [(file.path, table) for table in self._from_call(call)]
        return found

    def _from_call(self, model: CallModel) -> list[MappedTable]:
        place = model.name.location
        # A table creator changes the name, but a table that was read from this very call is known.
        here = [
            t
            for t in self._tables.all
            if (t.table.location.path, t.table.location.line) == (place.path, place.line)
        ]
        found = []
        for target in (self._tables.named(model.table, place.path, dialect=model.dialect) or here)[:1]:
            defined = ((column.name, model.definition(column.name)) for column in target.table.columns)
            found.append(MappedTable(target, {plain(own[0]): column for column, own in defined if own}))
        return found


def is_local(node: Node) -> bool:
    """Whether it is a variable or a parameter of the function that it stands in."""
    if node.kind is not Syntax.NAME or not functions_at(node):
        return False
    bound = local_bindings(node)
    return bool(bound.values or bound.parameter)
