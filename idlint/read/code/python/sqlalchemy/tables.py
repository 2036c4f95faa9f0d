"""A table from the arguments of `Table`: columns, constraints and indexes."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from hashlib import md5

from idlint.model.location import Location
from idlint.read.code.description import UnfollowedError, joined
from idlint.read.code.python.database import ColumnState, DatabaseState, TableState
from idlint.read.code.python.engines import NAMES, for_engine
from idlint.read.code.python.sqlalchemy.expressions import SqlalchemySql
from idlint.read.code.python.sqlalchemy.types import SqlalchemyTypes
from idlint.read.code.python.values import (
    MORE,
    UNKNOWN,
    UNSETTLED,
    Dotted,
    Formula,
    PyCall,
    PyClass,
    Value,
    as_flag,
    as_list,
    as_text,
    constant,
    label,
)
from idlint.read.code.tables import ModelKey, ModelReference, Sql
from idlint.sql.types import SERIAL_FOR

COLUMNS = ("Column", "mapped_column")
_OF_COLUMN = ("ForeignKey", "Identity", "Computed", "CheckConstraint", "Sequence", "DefaultClause")
_KINDS = {"PrimaryKeyConstraint": "PRIMARY KEY", "UniqueConstraint": "UNIQUE"}
_PREFIXES = {"PRIMARY KEY": "pk", "UNIQUE": "uq", "INDEX": "ix", "UNIQUE INDEX": "ix"}


@dataclass(slots=True)
class TableBuilder:
    database: DatabaseState
    types: SqlalchemyTypes
    table: TableState
    convention: Value
    #: Gives the table and the column that an object stands for, as `Parent.id` does.
    resolve: Value = None
    #: The column of each attribute of a model, and of each `Column` object.
    aliases: dict[Value, str] = field(default_factory=dict)
    #: The columns that say `primary_key=True`, and each column's options.
    _key: list[str] = field(default_factory=list)
    _options: dict[str, dict[str, Value]] = field(default_factory=dict)

    @property
    def sql(self) -> SqlalchemySql:
        return SqlalchemySql(self.database.dialect, self.column_name)

    def column_name(self, value: Value) -> str:
        if isinstance(name := constant(value), str):
            return as_text(name) if name in self.table.columns else self.aliases.get(name) or as_text(name)
        if isinstance(value, PyCall):
            return self.aliases.get(value) or (
                as_text(value.args[0]) if label(value) in ("column", "Column") else ""
            )
        if (
            isinstance(value, Formula)
            and value.operator == "[]"
            and label(value.operands[0]) in ("c", "columns")
        ):
            return self.column_name(value.operands[1])
        if isinstance(value, Dotted) and (
            isinstance(value.owner, PyClass) or label(value.owner) in ("c", "columns")
        ):
            return self.aliases.get(value.name) or value.name
        return ""

    def fill(self, items: list[Value], options: dict[str, Value], place: Location) -> None:
        for item in sorted(items, key=lambda item: label(item) not in COLUMNS):
            with self.table.following(item.location if isinstance(item, PyCall) else place):
                self.add(item)
        with self.table.following(place):
            self.finish_key()
            self.set_options(options)

    def set_options(self, options: dict[str, Value]) -> None:
        engine = self.database.dialect.engine
        if engine.has_rowid:
            words = ["WITHOUT ROWID"] * (not as_flag(options.get("sqlite_with_rowid", True)))
            self.table.options = ", ".join(words + ["STRICT"] * as_flag(options.get("sqlite_strict")))
            self.table.never_reuses_ids = as_flag(options.get("sqlite_autoincrement"))
        elif engine.has_storage_engines and options.get("mysql_engine"):
            self.table.options = f"ENGINE={self.database.quoted(as_text(options['mysql_engine']))}"
        elif engine.has_own_types and options.get("postgresql_partition_by"):
            self.table.options = f"PARTITION BY {as_text(options['postgresql_partition_by'])}"
        if MORE in options or options.get("autoload_with") or options.get("autoload"):
            raise UnfollowedError(UNSETTLED)

    def add(self, item: Value) -> None:
        if isinstance(item, PyCall) and label(item) == "ddl_if":
            wanted = item.argument(0, "dialect")
            if wanted and NAMES[self.database.dialect] not in wanted:
                return
            item = item.callee.owner
        name = label(item)
        if not isinstance(item, PyCall) or (MORE in item.kwargs and name not in COLUMNS):
            raise UnfollowedError(UNSETTLED)
        if name in COLUMNS:
            self.column(item)
        elif name in _KINDS:
            self.key(_KINDS[name], item.kwargs.get("name"), item.args, item)
        elif name == "Index":
            self.index(item.argument(0, "name"), item.args[1:], item)
        elif name == "ForeignKeyConstraint":
            targets = [self._target(each) for each in as_list(item.argument(1, "refcolumns"))]
            columns = [self.column_name(each) for each in as_list(item.argument(0, "columns"))]
            self.reference(item.argument(2, "name"), columns, targets[0][0], [c for _, c in targets], item)
        elif name == "CheckConstraint":
            self.check(item.argument(1, "name"), item.argument(0, "sqltext"), item.location)
        else:
            raise UnfollowedError(f"{name or 'this part of the table'} is not followed")

    def column(self, made: PyCall, attribute: str = "") -> None:
        args, options, place = list(made.args), made.kwargs, made.location
        given = args.pop(0) if args and isinstance(constant(args[0]), str) else options.get("name")
        name = as_text(given or attribute or UNKNOWN)
        self.aliases |= {made: name, options.get("key") or attribute: name}
        column = self.table.columns[name] = ColumnState(name, "", place)
        self._options[name] = options
        is_key = as_flag(options.get("primary_key"))
        self._key += [name] * is_key
        column.not_null = is_key if options.get("nullable") is None else not as_flag(options["nullable"])
        type_ = next((a for a in args if label(a) not in _OF_COLUMN), options.get("type_"))
        if type_ is not None:
            column.type = self.types.declared(type_, self.database, place)
        with suppress(*[UnfollowedError] * (not is_key)):
            column.default = self.sql.default(options.get("server_default"))
        for part in (each for each in args if label(each) in _OF_COLUMN):
            self._part_of_column(column, part)
        if as_flag(options.get("index")):
            self.key("UNIQUE INDEX" if as_flag(options.get("unique")) else "INDEX", None, [name], made)
        elif as_flag(options.get("unique")):
            self.key("UNIQUE", None, [name], made)
        if MORE in options or any(each is UNKNOWN for each in args[1:]) or not made.is_certain:
            raise UnfollowedError(UNSETTLED)

    def _part_of_column(self, column: ColumnState, part: PyCall) -> None:
        name, engine = label(part), self.database.dialect.engine
        if name == "ForeignKey":
            parent, theirs = self._target(part.argument(0, "column"))
            self.reference(part.kwargs.get("name"), [column.name], parent, [theirs], part, column.location)
        elif name == "CheckConstraint":
            self.check(part.argument(1, "name"), part.argument(0, "sqltext"), column.location)
        elif name == "Identity" and engine.has_own_types:
            column.not_null = True
            column.clauses = (
                f"GENERATED {'ALWAYS' if part.kwargs.get('always') is True else 'BY DEFAULT'} AS IDENTITY"
            )
        elif name == "Computed":
            is_stored = part.kwargs.get("persisted") is True or engine.has_own_types
            column.clauses = joined(
                [f"GENERATED ALWAYS AS ({self.sql.condition(part.args[0])})", is_stored and "STORED"]
            )

    def finish_key(self) -> None:
        """Make the primary key, and let the engine number it where SQLAlchemy does."""
        table = self.table
        if self._key and not table.primary_key:
            place = table.columns[self._key[0]].location
            self.key("PRIMARY KEY", None, self._key, PyCall(None, [], {}, place))
        for name in table.primary_key:
            column, options = table.column(name), self._options.get(name, {})
            column.not_null |= options.get("nullable") is not True
            is_plain = len(table.primary_key) == 1 and not any(name in r.columns for r in table.references)
            is_plain = is_plain and not (column.default or options.get("default") is not None)
            wanted = options.get("autoincrement", "auto")
            if (
                (is_plain if wanted == "auto" else wanted is True)
                and column.type in SERIAL_FOR
                and not column.clauses
            ):
                column.type = for_engine(
                    self.database.dialect, (column.type, SERIAL_FOR[column.type], column.type)
                )
                column.clauses = for_engine(self.database.dialect, ("", "", "AUTO_INCREMENT"))

    def key(self, kind: str, name: Value, terms: list[Value], made: PyCall) -> ModelKey:
        key = ModelKey([self.sql.term(each) for each in terms or self._key], made.location, kind)
        key.name = self.name(_PREFIXES[kind], name, [self._first_column(term) for term in key.terms])
        self.database.add_key(self.table, key)
        return key

    def index(self, name: Value, terms: list[Value], made: PyCall) -> None:
        prefix = f"{NAMES[self.database.dialect]}_"
        own = {
            k.removeprefix(prefix): v
            for k, v in made.kwargs.items()
            if k.startswith(prefix) and v is not None
        }
        where = self.sql.condition(own["where"]) if "where" in own else ""
        key = self.key("UNIQUE INDEX" if as_flag(made.kwargs.get("unique")) else "INDEX", name, terms, made)
        key.where, quoted = where, self.database.quoted
        if self.database.dialect.engine.has_own_types:
            key.using = (own.get("using") and quoted(as_text(own["using"]).lower())) or ""
            included = ", ".join(quoted(self.column_name(each)) for each in as_list(own.get("include")))
            key.clauses = included and f"INCLUDE ({included})"
        for place, term in enumerate(key.terms):
            length = own["length"].get(term) if isinstance(own.get("length"), dict) else own.get("length")
            after = f"({length})" if isinstance(length, int) else as_text(own.get("ops", {}).get(term, ""))
            key.terms[place] = Sql(f"{quoted(term)} {after}") if after and isinstance(term, str) else term

    def reference(
        self,
        name: Value,
        columns: list[str],
        parent: str,
        theirs: list[str],
        made: PyCall,
        place: Location | None = None,
    ) -> None:
        actions = (("ON DELETE", "ondelete"), ("ON UPDATE", "onupdate"))
        clauses = [
            f"{words} {as_text(made.kwargs[key]).upper()}" for words, key in actions if made.kwargs.get(key)
        ]
        if made.kwargs.get("deferrable") is True:
            clauses += ["DEFERRABLE", f"INITIALLY {as_text(made.kwargs.get('initially') or 'IMMEDIATE')}"]
        named = self.name("fk", name, columns, parent, theirs)
        reference = ModelReference(columns, parent, theirs, place or made.location, joined(clauses), named)
        self.database.add_reference(self.table, reference)

    def check(self, name: Value, condition: Value, place: Location) -> None:
        named = ""
        with suppress(UnfollowedError):
            named = self.name("ck", name, [])
        self.table.add_check(named, lambda: self.sql.condition(condition), place)

    def name(self, kind: str, given: Value, columns: list[str], parent: str = "", theirs: Value = ()) -> str:
        """A constraint's name under the naming convention."""
        if label(given) in ("f", "conv"):
            return self._shortened(as_text(given.args[0]))
        convention = self.convention if isinstance(self.convention, dict) else {"ix": "ix_%(column_0_label)s"}
        template = convention.get(kind) or ("ix_%(column_0_label)s" if kind == "ix" else "")
        if not isinstance(template, str) or bool(given) != ("%(constraint_name)s" in template):
            return as_text(given) if given else ""
        words = {"table_name": self.table.bare_name, "constraint_name": as_text(given or "")}
        words["referred_table_name"] = parent.rpartition(".")[2]
        labels = [f"{self.table.name.replace('.', '_')}_{column}" for column in columns]
        for stem, names in (
            ("column_%s_name", columns),
            ("column_%s_key", columns),
            ("column_%s_label", labels),
            ("referred_column_%s_name", theirs),
        ):
            words |= {stem % "0N": "".join(names), stem % "0_N": "_".join(names), stem % 0: ""}
            words |= {stem % place: name for place, name in enumerate(names)}
        return self._shortened(re.sub(r"%\((\w+)\)s", lambda match: words.get(match[1], match[1]), template))

    def _shortened(self, name: str) -> str:
        longest = for_engine(self.database.dialect, (9999, 63, 64))
        digest = md5(name.encode(), usedforsecurity=False).hexdigest()
        return name if len(name) <= longest else f"{name[: longest - 8]}_{digest[-4:]}"

    def _first_column(self, term: str | Sql) -> str:
        words = re.findall(r"\w+", term.text) if isinstance(term, Sql) else []
        return term if isinstance(term, str) else next((w for w in words if w in self.table.columns), "")

    def _target(self, value: Value) -> tuple[str, str]:
        if not isinstance(constant(value), str):
            if not self.resolve:
                raise UnfollowedError(UNSETTLED)
            found: tuple[str, str] = self.resolve(value)
            return found
        parent, _, column = as_text(value).removeprefix("public.").rpartition(".")
        return (parent, column) if parent else (column, "")


def settle_types(database: DatabaseState) -> None:
    """A column with no type has that of the column that it refers to."""
    tables = database.named
    for _ in range(3):
        for table, reference in ((t, r) for t in tables.values() for r in t.references):
            schema = table.name.rpartition(".")[0]
            if reference.parent not in tables and f"{schema}.{reference.parent}" in tables:
                reference.parent = f"{schema}.{reference.parent}"
            reference.parent_columns = [name for name in reference.parent_columns if name]
            parent = tables.get(reference.parent)
            for own, theirs in zip(reference.columns, reference.parent_columns, strict=False):
                if (
                    parent
                    and own in table.columns
                    and theirs in parent.columns
                    and not table.columns[own].type
                ):
                    found = parent.columns[theirs].type
                    table.columns[own].type = next((k for k, v in SERIAL_FOR.items() if v == found), found)
    for table, column in ((t, c) for t in tables.values() for c in t.columns.values() if not c.type):
        column.type = "unknown_type"
        if column.name in table.primary_key:
            table.doubts.setdefault(column.location, "the type of this column is not known")
