"""The tables of `Table(...)` calls and of mapped classes, in a database for each `MetaData`."""

from dataclasses import dataclass

from idlint.model.layout import Runner
from idlint.model.location import Location
from idlint.read.code.description import UnfollowedError
from idlint.read.code.python.database import DatabaseState
from idlint.read.code.python.program import PythonProgram
from idlint.read.code.python.sqlalchemy.attributes import ABSENT, declarative_column, sqlmodel_column
from idlint.read.code.python.sqlalchemy.mapping import (
    PLAIN_BASES,
    default_name,
    is_table,
    may_be_mapped,
    owners_of,
)
from idlint.read.code.python.sqlalchemy.tables import COLUMNS, TableBuilder
from idlint.read.code.python.sqlalchemy.types import SqlalchemyTypes
from idlint.read.code.python.values import (
    MORE,
    UNKNOWN,
    UNSETTLED,
    Dotted,
    PyCall,
    PyClass,
    PyFunction,
    Value,
    as_text,
    chain,
    label,
    package,
)


def table_name(name: Value, schema: Value) -> str:
    return f"{as_text(schema)}.{as_text(name)}".removeprefix("public.") if schema else as_text(name)


@dataclass(eq=False, slots=True)
class MetaDataState:
    database: DatabaseState
    convention: Value
    schema: Value


class SqlalchemyModels:
    def __init__(self, program: PythonProgram) -> None:
        self.program, self.types = program, SqlalchemyTypes(program)
        #: By the object that stands for it, and Flask's bind key.
        self.metadata: dict[tuple[Value, str], MetaDataState] = {}
        #: By the class or the `Table` call.
        self.builders: dict[Value, TableBuilder] = {}
        self._loose: list[PyCall] = []
        self._used: set[PyCall] = set()

    def note(self, made: PyCall) -> Value:
        if is_table(made) or label(made) in (
            "Index",
            "UniqueConstraint",
            "append_constraint",
            "append_column",
        ):
            self._loose.append(made)
        return made

    def read(self) -> None:
        declared: list[PyCall | PyClass] = [*filter(is_table, self._loose), *self.program.classes]
        for made in declared:
            with self.program.following(made.location):
                self.table_of(made)
        for made in (each for each in self._loose if not is_table(each) and each not in self._used):
            with self.program.following(made.location):
                self._attach(made)

    def state_of(self, value: Value, bind: Value = None) -> MetaDataState:
        """For a `MetaData`, or something that has one."""
        owners = owners_of(self.program, value)
        key = owners[-1], bind if isinstance(bind, str) else ""
        if key not in self.metadata:
            stored = self.program.stored
            holders = [*owners, *(Dotted(owner, "metadata") for owner in owners)]
            given = [stored.get(Dotted(holder, "naming_convention")) for holder in holders]
            options = owners[-1].kwargs if isinstance(owners[-1], PyCall) else {}
            convention = next(filter(None, [*given, options.get("naming_convention")]), None)
            database = DatabaseState(Runner.SQLALCHEMY, self.program.dialect, [])
            self.metadata[key] = MetaDataState(database, convention, options.get("schema"))
        return self.metadata[key]

    def table_of(self, made: PyCall | PyClass) -> TableBuilder | None:
        if made in self.builders or (isinstance(made, PyClass) and not may_be_mapped(made)):
            return self.builders.get(made)
        if isinstance(made, PyCall):
            is_flask = package(made) == "flask_sqlalchemy"
            state = self.state_of(
                made.callee if is_flask else made.argument(1, "metadata"), made.kwargs.get("bind_key")
            )
        else:
            state = self.state_of(made, made.get("__bind_key__"))
        with state.database.following(made.location):
            if isinstance(made, PyClass):
                self._class(made, state)
            else:
                items = [each for each in made.args[1:] if label(each) not in ("MetaData", "metadata")]
                self._start(made, state, made.argument(0, "name"), made.kwargs).fill(
                    items, made.kwargs, made.location
                )
                self._used.update(each for each in items if isinstance(each, PyCall))
        return self.builders.get(made)

    def _start(
        self, made: PyCall | PyClass, state: MetaDataState, name: Value, options: dict[str, Value]
    ) -> TableBuilder:
        name, database = table_name(name, options.get("schema") or state.schema), state.database
        table = database.named.get(name) if options.get("extend_existing") else None
        table = table or database.create(name, made.location)
        self.builders[made] = TableBuilder(database, self.types, table, state.convention, self._resolve)
        return self.builders[made]

    def _class(self, made: PyClass, state: MetaDataState) -> None:
        parents = [found for base in made.lineage[1:] if (found := self.table_of(base))]
        if (given := made.scope.names.get("__table__")) is not None:
            if is_table(given) and (builder := self.table_of(given)):
                self.builders[made] = builder
            return
        mapped = [base for base in made.lineage[1:] if base in self.builders]
        items, options = _table_arguments(self._directive(made, "__table_args__"))
        is_concrete = (
            isinstance(how := self._directive(made, "__mapper_args__"), dict) and how.get("concrete") is True
        )
        taken = [] if is_concrete else [each for base in mapped for each in base.mro]
        columns, doubts = self._columns(made, taken)
        name = self._directive(made, "__tablename__")
        if name is ABSENT:
            has_key = any(column.kwargs.get("primary_key") for column, _ in columns.values())
            name = default_name(made) if has_key or not parents or "table" in made.keywords else None
        if name is None and not parents:
            return
        builder = self._start(made, state, name, options) if name is not None else parents[0]
        self.builders[made] = builder
        builder.table.doubts |= doubts
        if name is not None and parents:
            builder.aliases |= {k: v for k, v in parents[0].aliases.items() if isinstance(k, str)}
        for attribute, (column, original) in columns.items():
            with builder.table.following(column.location):
                try:
                    builder.column(column, attribute)
                finally:
                    builder.aliases |= (
                        {original: builder.aliases.get(column, "")} if isinstance(original, PyCall) else {}
                    )
        if name is not None:
            self._used.update(each for each in items if isinstance(each, PyCall))
            builder.fill(items, options, made.scope.places.get("__table_args__", made.location))

    def _directive(self, made: PyClass, name: str) -> Value:
        """A mapped class passes such an attribute on only if a function computes it."""
        for holder in made.lineage:
            found = holder.scope.names.get(name, ABSENT)
            if found is not ABSENT and (holder not in self.builders or isinstance(found, PyFunction)):
                return self.program.attribute(made, name)
        return ABSENT

    def _columns(
        self, made: PyClass, taken: list[Value]
    ) -> tuple[dict[str, tuple[PyCall, Value]], dict[Location, str]]:
        """By attribute: the column, and the value that stands in the class. Then what is in doubt."""
        strangers = [b for b in made.foreign_bases if label(b) not in PLAIN_BASES and b not in taken]
        reason = "{} is not in this project, so the columns that it brings are not known"
        doubts = {made.location: reason.format(label(strangers[0]) or "a base class")} if strangers else {}
        holders: dict[str, PyClass] = {}
        for holder in made.lineage:
            for name in holder.scope.places:
                holders.setdefault(name, holder)
        is_sqlmodel = "table" in made.keywords
        columns: dict[str, tuple[PyCall, Value]] = {}
        owners = owners_of(self.program, made)
        maps = [
            o.get("type_annotation_map")
            if isinstance(o, PyClass)
            else getattr(o, "kwargs", {}).get("type_annotation_map")
            for o in owners
        ]
        for name, holder in holders.items():
            value = holder.scope.names.get(name, ABSENT)
            is_cascading = isinstance(value, PyFunction) and "cascading" in value.decorators
            if name.startswith("__") or (holder in taken and not is_cascading):
                continue
            if isinstance(value, PyFunction) and "declared_attr" in value.decorators:
                value = self.program.call(value, [made], {}, holder.location)
            try:
                if is_sqlmodel and label(value) not in COLUMNS:
                    column = sqlmodel_column(self.program, holder, name, value)
                else:
                    column = declarative_column(
                        self.program, holder, name, self._called(value), next(filter(None, maps), None)
                    )
            except UnfollowedError as error:
                doubts[holder.scope.places[name]] = str(error)
                continue
            columns |= {name: (column, value)} if column else {}
        return columns, doubts

    def _called(self, value: Value) -> Value:
        """An instance of the project's own subclass of `Column`, as a call of that."""
        if isinstance(value, PyCall) and isinstance(value.callee, PyClass):
            base = next((base for base in value.callee.foreign_bases if label(base) == "Column"), None)
            given = self.program.outward(value) if base else value
            return PyCall(base, given.args, given.kwargs, value.location) if base else value
        return value

    def _holder(self, value: Value) -> TableBuilder | None:
        for link in chain(value):
            if is_table(link) or isinstance(link, PyClass):
                return self.table_of(link)
            if isinstance(link, PyCall) and label(link) in COLUMNS:
                return next((each for each in self.builders.values() if link in each.aliases), None)
        return next(filter(None, map(self._holder, value.args)), None) if isinstance(value, PyCall) else None

    def _resolve(self, value: Value) -> tuple[str, str]:
        if not (builder := self._holder(value)) or not (name := builder.column_name(value)):
            raise UnfollowedError(UNSETTLED)
        return builder.table.name, name

    def _attach(self, made: PyCall) -> None:
        """An index or a constraint that stands outside its table."""
        is_appended = label(made).startswith("append")
        if builder := self._holder(made.callee if is_appended else made):
            with builder.table.following(made.location):
                builder.add(made.args[0] if is_appended else made)


def _table_arguments(given: Value) -> tuple[list[Value], dict[str, Value]]:
    if given is ABSENT or given is None:
        return [], {}
    items = list(given) if isinstance(given, list | tuple) else [given]
    if not isinstance(given, list | tuple | dict):
        return [], {MORE: UNKNOWN}
    return (items[:-1], items[-1]) if items and isinstance(items[-1], dict) else (items, {})
