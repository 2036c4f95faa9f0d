"""What only Django's migrations know: raw SQL, and the fields that libraries' bases bring."""

import re
from dataclasses import replace

from idlint.model.location import HOLE
from idlint.read.code.python import raw_sql
from idlint.read.code.python.database import DatabaseState
from idlint.read.code.python.django.fields import DjangoField, field_of
from idlint.read.code.python.django.tables import DjangoTables
from idlint.read.code.python.program import PythonProgram
from idlint.read.code.python.values import (
    UNKNOWN,
    UNSETTLED,
    Dotted,
    PyCall,
    PyClass,
    PyFunction,
    Value,
    as_list,
    as_text,
    label,
)

#: Only a migration with one of these can change a table behind the models' back.
_RAW = r"RunSQL|database_operations|\.execute\(|schema_editor\.add_"
#: These take an index of raw SQL's along with its column.
_MOVES = ("RemoveField", "RenameField")


class DjangoHistory:
    def __init__(self, program: PythonProgram, database: DatabaseState, tables: DjangoTables) -> None:
        """`database` receives the raw SQL."""
        self.program, self.database, self.tables = program, database, tables
        #: The fields of each model, by its app and its name in lower case.
        self.fields: dict[tuple[str, str], dict[str, DjangoField]] = {}

    def read(self, app: str, paths: list[str], *, wants_fields: bool) -> None:
        files = self.program.files
        texts = {path: files.text(path) for path in paths}
        squashed = re.findall(r"\breplaces\s*=\s*\[([^]]*)\]", "\n".join(texts.values()))
        replaced = set(re.findall(r"\w+", " ".join(squashed)))
        for path in sorted(paths):
            has_raw_keys = any(table.keys for table in self.database.named.values() if table.is_partial)
            is_wanted = wants_fields or re.search("|".join((_RAW, *_MOVES * has_raw_keys)), texts[path])
            if path.rpartition("/")[2][:-3] in replaced or not is_wanted:
                continue
            migration = self.program.load(files.at(path)).names.get("Migration")
            if isinstance(migration, PyClass):
                with self.program.following(migration.location), self.database.following(migration.location):
                    self._operations(app, migration.get("operations"))

    def _operations(self, app: str, operations: Value, *, is_hidden: bool = False) -> None:
        for given in as_list(operations):
            if not isinstance(made := self.program.outward(given), PyCall):
                continue
            name = label(made.callee.foreign_bases[0] if isinstance(made.callee, PyClass) else made)
            with self.database.following(made.location):
                if name in _MOVES:
                    self._move(app, made, is_renamed=name == "RenameField")
                if name == "SeparateDatabaseAndState":
                    self._operations(app, made.argument(0, "database_operations"), is_hidden=True)
                    self._operations(app, made.argument(1, "state_operations"))
                elif name == "RunSQL":
                    sql = made.argument(0, "sql")
                    for each in sql if isinstance(sql, list | tuple) else [sql]:
                        self._execute(each[0] if isinstance(each, list | tuple) else each, made)
                    self._operations(app, made.argument(2, "state_operations"))
                elif name == "RunPython":
                    self._run(made)
                elif not is_hidden:
                    self._state(app, name, made)

    def _move(self, app: str, made: PyCall, *, is_renamed: bool) -> None:
        """Remove or rename a field's column, in what raw SQL has added to its table."""
        model = self.tables.models.get((app, as_text(made.argument(0, "model_name")).lower()))
        table = self.database.named.get(self.tables.name(model)) if model and self.database.named else None
        if table is None or not table.is_partial:
            return
        old = as_text(made.argument(1, "old_name" if is_renamed else "name"))
        for ending in ("", "_id"):
            if is_renamed:
                self.database.rename_column(
                    table, old + ending, as_text(made.argument(2, "new_name")) + ending
                )
            else:
                table.drop_column(old + ending)

    def _execute(self, sql: Value, made: PyCall) -> None:
        if label(sql) != "noop":
            raw_sql.execute(self.database, sql if isinstance(sql, str) else HOLE, made.location)

    def _run(self, operation: PyCall) -> None:
        def on_call(made: PyCall) -> Value:
            if label(made) == "execute" and isinstance(sql := made.argument(0, "sql"), str):
                self._execute(sql, made)
            elif label(made) in ("add_index", "add_constraint"):
                self.database.doubts[made.location] = UNSETTLED
            return made

        if isinstance(code := operation.argument(0, "code"), PyFunction):
            before, self.program.on_call = self.program.on_call, on_call
            try:
                self.program.call(code, [UNKNOWN, Dotted(UNKNOWN, "schema_editor")], {}, operation.location)
            finally:
                self.program.on_call = before

    def _state(self, app: str, name: str, made: PyCall) -> None:
        if name == "RenameModel":
            old, new = (as_text(made.argument(*each)).lower() for each in ((0, "old_name"), (1, "new_name")))
            self.fields[app, new] = self.fields.pop((app, old), {})
        elif name == "CreateModel":
            given = (
                field_of(self.program, n, f, made.location) for n, f in as_list(made.argument(1, "fields"))
            )
            self.fields[app, as_text(made.argument(0, "name")).lower()] = {f.name: f for f in given if f}
        elif name in ("AddField", "AlterField", "RemoveField", "RenameField"):
            fields = self.fields.get((app, as_text(made.argument(0, "model_name")).lower()), {})
            own = as_text(made.argument(1, "old_name" if name == "RenameField" else "name"))
            field = fields.pop(own, None)
            if name == "RenameField":
                field = field and replace(field, name=as_text(made.argument(2, "new_name")))
            else:
                field = field_of(self.program, own, made.argument(2, "field"), made.location)
            fields |= {field.name: field} if field else {}
