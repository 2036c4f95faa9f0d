"""The tables that Django makes for models, with its own names for them and for their indexes."""

import re
from contextlib import suppress
from dataclasses import replace
from hashlib import md5

from idlint.model.location import Location
from idlint.read.code.description import UnfollowedError, joined
from idlint.read.code.python.constants import sql_literal
from idlint.read.code.python.database import ColumnState, DatabaseState, TableState
from idlint.read.code.python.django.expressions import DjangoSql
from idlint.read.code.python.django.fields import DjangoField, column_type
from idlint.read.code.python.django.models import DjangoModel
from idlint.read.code.python.engines import for_engine
from idlint.read.code.python.program import PythonProgram
from idlint.read.code.python.values import (
    MORE,
    UNSETTLED,
    PyCall,
    PyClass,
    Value,
    as_list,
    as_text,
    as_texts,
    label,
    package,
)
from idlint.read.code.tables import ModelKey, ModelReference, Sql

_METHODS = ("Gin", "Gist", "Brin", "Hash", "SpGist", "Bloom", "Hnsw", "IvfFlat")


class DjangoTables:
    def __init__(
        self, program: PythonProgram, database: DatabaseState, models: list[DjangoModel], user: str
    ) -> None:
        self.program, self.database, self.user = program, database, user
        self.dialect, self.engine = database.dialect, database.dialect.engine
        self.models = {model.key: model for model in models}
        self._of_class = {model.source: model for model in models}
        self._longest = for_engine(self.dialect, (200, 63, 64))

    def name(self, model: DjangoModel) -> str:
        if given := model.options.get("db_table"):
            return as_text(given).replace('"', "").removeprefix("public.")
        return self._shortened(f"{model.app}_{model.name.lower()}")

    def add(self, model: DjangoModel, automatic: str) -> None:
        """Add a model's table and its link tables. `automatic` is the kind of their ids."""
        if model.is_managed:
            self._table(model)
        for field in model.fields.values():
            if field.kind == "ManyToManyField" and not field.options.get("through"):
                with self.database.following(field.location):
                    self._link(model, field, automatic)

    def _table(self, model: DjangoModel) -> None:
        table = self.database.create(self.name(model), model.location)
        table.doubts |= model.doubts
        for field in model.fields.values():
            with table.following(field.location):
                if field.kind == "CompositePrimaryKey":
                    columns = [self._column_of(model, name) for name in as_texts(field.args)]
                    table.keys.append(ModelKey(list(columns), field.location, "PRIMARY KEY"))
                elif field.kind != "ManyToManyField":
                    self._field(table, model, field)
        for option in ("unique_together", "index_together", "indexes", "constraints"):
            place = model.places.get(option, model.location)
            with table.following(place):
                given = as_list(model.options.get(option))
                for each in [given] if given and isinstance(given[0], str) else given:
                    with table.following(each.location if isinstance(each, PyCall) else place):
                        self._option(table, model, option, self.program.outward(each), place)

    def _link(self, model: DjangoModel, field: DjangoField, automatic: str) -> None:
        other, theirs = self._related(model, field.target)
        if not (model.is_managed or other is None or other.is_managed):
            return
        own = model.name.lower()
        names = (f"from_{own}", f"to_{theirs}") if own == theirs else (own, theirs)
        name = field.options.get("db_table") or self._shortened(f"{self.name(model)}_{field.name}")
        link = DjangoModel(
            model.app, "", field.location, options={"db_table": name, "unique_together": [names]}
        )
        link.fields["id"] = DjangoField("id", automatic, [], {"primary_key": True}, field.location)
        options = {"db_index": True, "db_constraint": field.options.get("db_constraint", True)}
        for end, target in zip(names, (model, other or field.target), strict=True):
            link.fields[end] = DjangoField(end, "ForeignKey", [target], options, field.location)
        self._table(link)
        self.database.implicit.add(self.name(link).rpartition(".")[2])

    def _related(self, model: DjangoModel, target: Value) -> tuple[DjangoModel | None, str]:
        """The model that a relation names, unless it is a library's, and that name in lower case."""
        if isinstance(target, DjangoModel):
            return target, target.name.lower()
        if isinstance(target, PyClass):
            return self._of_class.get(target), target.name.lower()
        target = self.user if label(target) in ("AUTH_USER_MODEL", "get_user_model") else target
        if isinstance(target, PyCall) and label(target) in ("get_model_name", "get_model"):
            target = ".".join(as_texts(target.args))
        if (
            label(target)
            and package(target)
            and not label(target).isupper()
            and not isinstance(target, PyCall)
        ):
            return None, label(target).lower()
        app, _, name = as_text(model.name if target == "self" else target).rpartition(".")
        return self.models.get((app or model.app, name.lower())), name.lower()

    def _target(self, model: DjangoModel, field: DjangoField) -> tuple[DjangoModel, DjangoField] | None:
        other = self._related(model, field.target)[0]
        while other and other.is_proxy:
            other = self._of_class.get(other.parents[0]) if other.parents else None
        if other is None:
            return None
        if not (wanted := field.options.get("to_field")):
            return other, [each for each in other.fields.values() if _is_key(each)][:1].pop()
        holders = [
            self._of_class[c] for c in (other.source.lineage if other.source else ()) if c in self._of_class
        ]
        holder = next((each for each in holders if wanted in each.fields), other)
        return holder, holder.fields[as_text(wanted)]

    def _type(self, model: DjangoModel, field: DjangoField, *, is_reference: bool = False) -> str:
        if field.is_relation:
            target = self._target(model, field)
            # Django's own models, and most of its libraries', have an AutoField.
            return self._type(*target, is_reference=True) if target else "integer"
        found = column_type(self.program, field)
        if field.is_automatic and not is_reference and self.engine.has_rowid:
            return "integer"
        return found.removesuffix(" unsigned") if is_reference and self.engine.has_rowid else found

    def _field(self, table: TableState, model: DjangoModel, field: DjangoField) -> None:
        name, place, is_key = _column(field), field.location, field.has("primary_key")
        column = ColumnState(name, self.database.quoted(field.kind.lower()), place, not field.has("null"))
        table.columns[name] = column
        is_unique = is_key or field.has("unique")
        if is_unique:
            table.keys.append(ModelKey([name], place, "PRIMARY KEY" if is_key else "UNIQUE"))
        known = self._type(model, field)
        column.type = known or column.type
        self._clauses(table, column, field)
        target = self._target(model, field) if field.is_relation else None
        is_constrained = field.is_relation and field.has("db_constraint", default=True)
        if target and is_constrained:
            parent, theirs = self.name(target[0]), _column(target[1])
            named = self._index_name(table, [name], f"_fk_{parent.rpartition('.')[2]}_{theirs}")
            deferred = "" if self.engine.indexes_foreign_keys else "DEFERRABLE INITIALLY DEFERRED"
            table.references.append(ModelReference([name], parent, [theirs], place, deferred, named))
        is_left_to_engine = self.engine.indexes_foreign_keys and (
            (target and is_constrained) or re.search("text|blob|json", known)
        )
        if field.has("db_index") and not is_unique and not is_left_to_engine:
            table.keys.append(ModelKey([name], place, name=self._index_name(table, [name])))
        text = re.match(r"(varchar|text)[^\[]*$", known)
        if text and self.engine.has_own_types and (is_unique or field.has("db_index")):
            term = Sql(f"{self.database.quoted(name)} {text[1]}_pattern_ops")
            table.keys.append(ModelKey([term], place, name=self._index_name(table, [name], "_like")))
        if MORE in field.options:
            raise UnfollowedError(UNSETTLED)
        if not known and (is_unique or field.has("db_index")):
            raise UnfollowedError(f"the column type of {field.kind} is not known")

    def _clauses(self, table: TableState, column: ColumnState, field: DjangoField) -> None:
        counter = for_engine(self.dialect, ("", "GENERATED BY DEFAULT AS IDENTITY", "AUTO_INCREMENT"))
        collation = field.options.get("db_collation")
        collation = collation and f"COLLATE {self.database.quoted(as_text(collation))}"
        column.clauses = joined([collation, field.is_automatic and counter])
        table.never_reuses_ids |= field.is_automatic
        if field.kind.startswith("Positive"):
            table.checks.append(("", f"{self.database.quoted(column.name)} >= 0", field.location))
        if "db_default" in field.options:
            given = field.options["db_default"]
            known = {"Now": "CURRENT_TIMESTAMP", "RandomUUID": "(gen_random_uuid())"}
            with suppress(UnfollowedError):
                column.default = known.get(label(given)) or sql_literal(given, self.dialect)

    def _option(
        self, table: TableState, model: DjangoModel, option: str, given: Value, place: Location
    ) -> None:
        if option.endswith("together"):
            columns = [self._column_of(model, name) for name in as_texts(given)]
            is_unique = option.startswith("unique")
            kind = ("UNIQUE INDEX" if self.engine.is_embedded else "UNIQUE") if is_unique else "INDEX"
            name = self._index_name(table, columns, "_uniq" if is_unique else "_idx")
            table.keys.append(ModelKey(list(columns), place, kind, name))
            return
        if not isinstance(given, PyCall) or MORE in given.kwargs:
            raise UnfollowedError(UNSETTLED)
        sql = DjangoSql(self.dialect, lambda name: self._column_of(model, name))
        kind = label(given.callee.foreign_bases[0] if isinstance(given.callee, PyClass) else given)
        name = as_text(given.kwargs.get("name") or "").replace("%(app_label)s", model.app.lower())
        name = name.replace("%(class)s", model.name.lower())
        condition = given.kwargs.get("condition") or given.kwargs.get("check")
        if kind == "CheckConstraint":
            table.add_check(name, lambda: sql.expression(condition), given.location)
        elif kind != "UniqueConstraint" and not kind.endswith("Index"):
            raise UnfollowedError(f"{kind or 'this constraint'} is not followed")
        elif key := self._key(table, sql, kind, given, condition):
            key.name = name or key.name
            table.keys.append(key)

    def _key(
        self, table: TableState, sql: DjangoSql, kind: str, given: PyCall, condition: Value
    ) -> ModelKey | None:
        is_unique, is_postgres = kind == "UniqueConstraint", self.engine.has_own_types
        has_conditions = for_engine(self.dialect, (True, True, False))
        only_postgres = any(given.kwargs.get(k) for k in ("deferrable", "include")) or (
            given.kwargs.get("nulls_distinct") is not None
        )
        if is_unique and ((condition and not has_conditions) or (only_postgres and not is_postgres)):
            return None
        fields = as_texts(given.kwargs.get("fields"))
        columns = [sql.column(name.removeprefix("-")) for name in fields]
        classes = as_texts(given.kwargs.get("opclasses")) if is_postgres else []
        key = ModelKey([], given.location, "UNIQUE INDEX" if is_unique else "INDEX")
        for place, (name, column) in enumerate(zip(fields, columns, strict=True)):
            after = joined(
                [*map(self.database.quoted, classes[place : place + 1]), name[0] == "-" and "DESC"]
            )
            key.terms.append(Sql(f"{self.database.quoted(column)} {after}") if after else column)
        key.terms += [Sql(_enclosed(sql.expression(each))) for each in given.args]
        key.where = sql.expression(condition) if condition and has_conditions else ""
        if is_postgres:
            key.using = next((m.lower() for m in _METHODS if kind == f"{m}Index"), "")
            included = ", ".join(map(sql.expression, as_list(given.kwargs.get("include"))))
            key.clauses = included and f"INCLUDE ({included})"
        if is_unique and not (condition or given.args or classes or key.clauses):
            key.kind = "UNIQUE"
        if columns:
            ordered = ("-" * (name[0] == "-") + column for name, column in zip(fields, columns, strict=True))
            suffix = key.using[:3] or "idx"
            digest = _digest(table.bare_name, *ordered, suffix)[:6]
            name = f"{table.bare_name[:11]}_{columns[0][:7]}_{digest}_{suffix}"
            key.name = re.sub(r"^[_\d]", "D", name)
        return key

    def _column_of(self, model: DjangoModel, name: str) -> str:
        for field in model.fields.values():
            if name in (field.name, field.is_relation and f"{field.name}_id", _is_key(field) and "pk"):
                return _column(field)
        raise UnfollowedError(f"no field {name} of {model.name} was found")

    def _shortened(self, name: str) -> str:
        fits = len(name) <= self._longest or self.engine.is_embedded
        return name if fits else name[: self._longest - 4] + _digest(name)[:4]

    def _index_name(self, table: TableState, columns: list[str], suffix: str = "") -> str:
        tail = _digest(table.bare_name, *columns)[:8] + suffix
        if len(name := f"{table.bare_name}_{'_'.join(columns)}_{tail}") <= self._longest:
            return name
        tail = tail[: self._longest // 3]
        room = (self._longest - len(tail)) // 2 - 1
        name = f"{table.bare_name[:room]}_{'_'.join(columns)[:room]}_{tail}"
        return f"D{name[:-1]}" if re.match(r"[_\d]", name) else name


def complete(model: DjangoModel, automatic: str) -> None:
    """Add the fields that Django adds: a link to each parent, an id, and an order."""
    added: list[DjangoField] = []
    for parent in model.parents if not model.is_proxy else ():
        links = (f for f in model.fields.values() if f.options.get("parent_link") is True)
        link = next((f for f in links if f.target is parent or _is_called(f.target, parent.name)), None)
        link = link or DjangoField(
            f"{parent.name.lower()}_ptr", "OneToOneField", [parent], {}, model.location
        )
        is_first = not any(map(_is_key, (*model.fields.values(), *added)))
        added.append(
            replace(link, options=link.options | {"unique": True, "primary_key": is_first or _is_key(link)})
        )
    if not any(map(_is_key, (*model.fields.values(), *added))):
        added.append(DjangoField("id", automatic, [], {"primary_key": True}, model.location))
    new = {field.name: field for field in added}
    model.fields = new | model.fields | new
    if model.options.get("order_with_respect_to"):
        model.fields["_order"] = DjangoField("_order", "IntegerField", [], {}, model.location)


def _is_called(target: Value, name: str) -> bool:
    return isinstance(target, str) and target.rpartition(".")[2] == name


def _is_key(field: DjangoField | None) -> bool:
    return bool(field and (field.options.get("primary_key") is True or field.kind == "CompositePrimaryKey"))


def _column(field: DjangoField) -> str:
    return as_text(field.options.get("db_column") or field.name + "_id" * field.is_relation)


def _enclosed(term: str) -> str:
    """MySQL needs an expression in parentheses, before its order."""
    return re.sub(r"^(\w+\(.*\))((?: \w+)*)$", r"(\1)\2", term)


def _digest(*names: str) -> str:
    return md5("".join(names).encode(), usedforsecurity=False).hexdigest()
