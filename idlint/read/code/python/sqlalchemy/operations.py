"""Alembic's operations, applied to tables. Its questions about the database are answered from the same."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import replace

from idlint.model.location import HOLE, Location
from idlint.read.code.description import UnfollowedError
from idlint.read.code.python import raw_sql
from idlint.read.code.python.database import DatabaseState, TableState
from idlint.read.code.python.sqlalchemy.mapping import is_table
from idlint.read.code.python.sqlalchemy.models import SqlalchemyModels, table_name
from idlint.read.code.python.sqlalchemy.tables import TableBuilder
from idlint.read.code.python.values import (
    MORE,
    UNKNOWN,
    UNSETTLED,
    Dotted,
    PyCall,
    Value,
    as_flag,
    as_list,
    as_text,
    as_texts,
    chain,
    is_known,
    label,
    package,
)
from idlint.read.code.tables import Sql
from idlint.sql.types import SERIAL_FOR

#: The parameters of each operation on a table. In a batch the table is left out.
_SIGNATURES = {
    "create_table": "table_name",
    "drop_table": "table_name",
    "rename_table": "table_name new_table_name",
    "add_column": "table_name column",
    "drop_column": "table_name column_name",
    "alter_column": "table_name column_name nullable",
    "create_index": "index_name table_name columns",
    "drop_index": "index_name table_name",
    "create_primary_key": "constraint_name table_name columns",
    "create_unique_constraint": "constraint_name table_name columns",
    "create_check_constraint": "constraint_name table_name condition",
    "create_foreign_key": "constraint_name table_name referent_table local_cols remote_cols",
    "create_exclude_constraint": "constraint_name table_name",
    "drop_constraint": "constraint_name table_name type_",
}
_SYNONYMS = {"source_table": "table_name", "old_table_name": "table_name", "source_schema": "schema"}
#: SQLite does these in place. For any other, a batch copies the table.
_IN_PLACE = ("add_column", "create_index", "drop_index")
_DATA = ("insert", "update", "delete", "select", "values", "where", "filter")
_CONDITIONAL = "this operation depends on a condition that is not followed"


class AlembicOperations:
    def __init__(self, models: SqlalchemyModels, database: DatabaseState, convention: Value) -> None:
        self.models, self.database, self.convention = models, database, convention
        #: Whether the revisions build the database from nothing, so that a table which is not here is absent.
        self.knows_all = True

    def on_call(self, made: PyCall) -> Value:
        name, owner = label(made), made.callee.owner if isinstance(made.callee, Dotted) else None
        batch = owner if isinstance(owner, PyCall) and label(owner) == "batch_alter_table" else None
        is_own = batch or (label(owner) == "op" and package(owner) == "alembic")
        try:
            if name in _SIGNATURES and is_own:
                self._operate(name, made, batch)
            elif name in ("execute", "exec_driver_sql"):
                self._execute(made, is_own=bool(is_own))
            elif name in ("create_all", "create", "drop"):
                self._from_model(name, owner, made.location)
            elif name.startswith(("get_", "has_")) and not is_own:
                return self._inspect(name, made)
            elif any(label(each) == "op" and package(each) == "alembic" for each in made.args):
                raise UnfollowedError("a library is given the migration here, and is not followed")
        except (UnfollowedError, LookupError, ValueError, TypeError, AttributeError) as error:
            self.database.doubts[made.location] = (
                str(error) if isinstance(error, UnfollowedError) else UNSETTLED
            )
        return made

    def _execute(self, made: PyCall, *, is_own: bool) -> None:
        given = made.args[0] if made.args else next(iter(made.kwargs.values()), None)
        texts = (each for each in chain(given) if isinstance(each, PyCall) and label(each) in ("text", "DDL"))
        sql = next((each.argument(0, "text") for each in texts), given)
        if isinstance(sql, str):
            raw_sql.execute(self.database, sql, made.location)
        elif is_own and not any(label(link) in _DATA for link in chain(given)):
            raw_sql.execute(self.database, HOLE, made.location)

    def _from_model(self, verb: str, owner: Value, place: Location) -> None:
        """`metadata.create_all()`, `table.create()` and `table.drop()`."""
        subject = owner.owner if label(owner) == "__table__" else owner
        if verb == "create_all":
            self.knows_all = False
        elif is_table(subject) or subject is not owner:
            if not (builder := self.models.table_of(subject)):
                raise UnfollowedError(UNSETTLED)
            if verb == "drop":
                self.database.drop(builder.table.name)
            else:
                self.database.named.setdefault(builder.table.name, deepcopy(builder.table))
                self.database.enums |= builder.database.enums

    def _inspect(self, question: str, made: PyCall) -> Value:
        tables = self.database.named
        if question == "get_table_names" and not made.args and not made.kwargs:
            return [*tables, *([] if self.knows_all else [UNKNOWN])]
        name = next(
            (each for each in (*made.args, made.kwargs.get("table_name")) if isinstance(each, str)), HOLE
        )
        table = tables.get(name)
        if question == "has_table" and is_known(name) and (table or self.knows_all):
            return table is not None
        if table is None or table.is_partial:
            return made
        keys = [
            {"name": k.name or None, "column_names": k.terms, "unique": k.kind != "INDEX", "": k.kind}
            for k in table.keys
        ]
        answers: dict[str, Value] = {
            "get_columns": [{"name": c.name, "nullable": not c.not_null} for c in table.columns.values()],
            "get_indexes": [key for key in keys if str(key[""]).endswith("INDEX")],
            "get_unique_constraints": [key for key in keys if key[""] == "UNIQUE"],
            "get_foreign_keys": [
                {
                    "name": r.name or None,
                    "constrained_columns": r.columns,
                    "referred_table": r.parent,
                    "referred_columns": r.parent_columns,
                }
                for r in table.references
            ],
        }
        return deepcopy(answers[question]) if question in answers else made

    def _operate(self, name: str, made: PyCall, batch: PyCall | None) -> None:
        names = [each for each in _SIGNATURES[name].split() if not (batch and each == "table_name")]
        given = dict(zip(names, made.args, strict=False)) | {
            _SYNONYMS.get(k, k): v for k, v in made.kwargs.items()
        }
        if batch:
            given |= {"table_name": batch.argument(0, "table_name"), "schema": batch.argument(1, "schema")}
        if name == "drop_index" and not given.get("table_name"):
            self.database.drop_index(_name(given["index_name"]))
            return
        full, place = table_name(given["table_name"], given.get("schema")), made.location
        if name == "create_table":
            self._create_table(full, made)
            return
        table = self.database.table(full, place)
        self.knows_all &= not table.is_partial or name == "drop_table"
        builder = TableBuilder(self.database, self.models.types, table, self.convention)
        is_guarded = self.models.program.guarded or given.get("if_exists") or not made.is_certain
        with table.following(place):
            if batch and self.database.dialect.engine.is_embedded:
                self._copy(name, builder, batch)
            try:
                _OPERATIONS[name](builder, given, made)
            except UnfollowedError:
                if not (is_guarded and name.startswith("drop")):
                    raise
            # Of a table that the models make, a condition only asks whether it is up to date.
            if not (made.is_certain or table.is_partial) or MORE in given:
                raise UnfollowedError(UNSETTLED if made.is_certain else _CONDITIONAL)

    def _create_table(self, name: str, made: PyCall) -> None:
        known = self.database.named.get(name)
        is_guarded = not made.is_certain or made.kwargs.get("if_not_exists") or self.models.program.guarded
        if not (known and known.columns and is_guarded):
            table = self.database.create(name, made.location)
            # Under a condition, a table is made if it is missing; either way it is there afterwards.
            items = [
                replace(each, is_certain=True) if isinstance(each, PyCall) else each for each in made.args[1:]
            ]
            TableBuilder(self.database, self.models.types, table, self.convention).fill(
                items, made.kwargs, made.location
            )

    def _copy(self, operation: str, builder: TableBuilder, batch: PyCall) -> None:
        """On SQLite a batch rebuilds the table from what it can reflect, and loses the rest."""
        table, recreate = builder.table, batch.argument(2, "recreate", "auto")
        if batch.attributes or recreate == "never" or (operation in _IN_PLACE and recreate != "always"):
            return
        batch.attributes = {"copied": True}
        if (source := batch.kwargs.get("copy_from")) is not None:
            if not (known := is_table(source) and self.models.table_of(source)):
                raise UnfollowedError(UNSETTLED)
            copy = deepcopy(known.table)
            table.columns, table.keys, table.references, table.checks = (
                copy.columns,
                copy.keys,
                copy.references,
                copy.checks,
            )
        table.keys = [
            key for key in table.keys if not any(isinstance(t, Sql) and "(" in t.text for t in key.terms)
        ]
        table.checks = [check for check in table.checks if check[0]]
        self.database.drop_triggers(table.name)
        if "naming_convention" in batch.kwargs:
            _name_constraints(replace(builder, convention=batch.kwargs["naming_convention"]))
        builder.fill(
            as_list(batch.kwargs.get("table_args")), batch.kwargs.get("table_kwargs", {}), batch.location
        )


def _name(value: Value) -> str:
    return as_text(value.args[0] if label(value) in ("f", "conv") else value)


def _name_constraints(builder: TableBuilder) -> None:
    for key in builder.table.keys:
        kind = {"PRIMARY KEY": "pk", "UNIQUE": "uq"}.get(key.kind, "")
        key.name = key.name or builder.name(kind, None, list(map(str, key.terms)))
    for each in builder.table.references:
        each.name = each.name or builder.name("fk", None, each.columns, each.parent, each.parent_columns)


def _add_column(builder: TableBuilder, given: dict[str, Value], made: PyCall) -> None:
    builder.add(replace(given["column"], is_certain=True))


def _alter_column(builder: TableBuilder, given: dict[str, Value], made: PyCall) -> None:
    column = builder.table.column(as_text(given["column_name"]))
    if given.get("nullable") is not None:
        column.not_null = not as_flag(given["nullable"])
    if given.get("type_") is not None:
        found = builder.types.declared(given["type_"], builder.database, made.location)
        # The sequence stays with the column.
        column.type = SERIAL_FOR.get(found, found) if column.type.endswith("SERIAL") else found
    if given.get("server_default", False) is not False:
        column.default = builder.sql.default(given["server_default"])
    if given.get("new_column_name"):
        builder.database.rename_column(builder.table, column.name, as_text(given["new_column_name"]))


def _create_key(kind: str) -> Callable[[TableBuilder, dict[str, Value], PyCall], None]:
    def create(builder: TableBuilder, given: dict[str, Value], made: PyCall) -> None:
        table: TableState = builder.table
        table.keys = [key for key in table.keys if not kind == key.kind == "PRIMARY KEY"]
        builder.key(kind, given.get("constraint_name"), as_list(given["columns"]), made)
        for name in table.primary_key if kind == "PRIMARY KEY" else ():
            table.column(name).not_null = True

    return create


def _create_foreign_key(builder: TableBuilder, given: dict[str, Value], made: PyCall) -> None:
    parent = table_name(given["referent_table"], given.get("referent_schema"))
    builder.reference(
        given.get("constraint_name"),
        as_texts(given["local_cols"]),
        parent,
        as_texts(given["remote_cols"]),
        made,
    )


def _drop_constraint(builder: TableBuilder, given: dict[str, Value], made: PyCall) -> None:
    table, value = builder.table, given.get("constraint_name") or given.get("index_name") or UNKNOWN
    if given.get("type_") == "primary" and table.primary_key:
        table.keys = [key for key in table.keys if key.kind != "PRIMARY KEY"]
        return
    kind = {"foreignkey": "fk", "unique": "uq", "check": "ck"}.get(given.get("type_", ""), "ix")
    names = (_name(value), builder.name(kind, value, []), _name(value)[:63])
    # Only MySQL looks at the table that is named with an index.
    is_anywhere = "index_name" in given and not builder.database.dialect.engine.indexes_foreign_keys
    drop = builder.database.drop_index if is_anywhere else table.drop_constraint
    if not any(map(drop, names)) and not table.is_partial and kind != "ck":
        raise UnfollowedError(f"no constraint or index {names[0]} of {table.name} was found")


def _unknown(builder: TableBuilder, given: dict[str, Value], made: PyCall) -> None:
    raise UnfollowedError(f"{label(made)} is not followed")


_OPERATIONS: dict[str, Callable[[TableBuilder, dict[str, Value], PyCall], None]] = {
    "drop_table": lambda b, given, made: b.database.drop(b.table.name),
    "rename_table": lambda b, given, made: b.database.rename(
        b.table, table_name(given["new_table_name"], given.get("schema"))
    ),
    "add_column": _add_column,
    "drop_column": lambda b, given, made: b.table.drop_column(as_text(given["column_name"])),
    "alter_column": _alter_column,
    "create_index": lambda b, given, made: b.index(given.get("index_name"), as_list(given["columns"]), made),
    "drop_index": _drop_constraint,
    "create_primary_key": _create_key("PRIMARY KEY"),
    "create_unique_constraint": _create_key("UNIQUE"),
    "create_check_constraint": lambda b, given, made: b.check(
        given.get("constraint_name"), given["condition"], made.location
    ),
    "create_foreign_key": _create_foreign_key,
    "create_exclude_constraint": _unknown,
    "drop_constraint": _drop_constraint,
}
