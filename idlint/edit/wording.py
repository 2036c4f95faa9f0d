"""A table's edits in the terms of the framework that owns its DDL."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from idlint.edit.frameworks import FRAMEWORKS, FrameworkTerms, Phrases
from idlint.edit.model import linked_columns
from idlint.model import edits as e
from idlint.model.edits import Edit
from idlint.model.schema import Index, Schema, Table


@dataclass(frozen=True, slots=True)
class ModelChange:
    framework: FrameworkTerms
    #: What to write, in order.
    steps: tuple[str, ...] = ()
    #: A clause that says what the framework cannot express, or would undo.
    limit: str = ""

    @property
    def advice(self) -> str:
        steps = f"In {self.framework.place}: {'; '.join(self.steps)}." if self.steps else ""
        return " ".join(filter(None, (steps, self.framework.remark)))


def model_change(before: Schema, after: Schema, table: str, edits: Sequence[Edit]) -> ModelChange | None:
    """None where the schema is plain SQL, and where no DDL changes."""
    framework, old, new = FRAMEWORKS.get(before.layout.runner), before.table(table), after.table(table)
    if framework is None or (old == new and all(isinstance(edit, e.TimeOrderKey) for edit in edits)):
        return None
    if (phrases := framework.phrases) is None:
        return ModelChange(framework)
    if phrases.own_table and re.search(phrases.own_table[0], f"{old.name}: {old.columns[0].location.text}"):
        why = f"{framework.title} makes {old.name} by itself, and would undo a change"
        return ModelChange(framework, limit=f"{why}; first {phrases.own_table[1]}")
    wording = _Wording(phrases, before, old, new)
    steps, limit = [step for edit in edits for step in wording.steps(edit)], ""
    if old.without_rowid != new.without_rowid and phrases.rowid:
        steps.append(phrases.rowid[old.without_rowid])
    elif new.without_rowid and not old.without_rowid:
        limit = (
            f"{framework.title} cannot say that a table is WITHOUT ROWID, so its next rebuild would undo that"
        )
    if len(new.primary_key) > 1 and new.primary_key != old.primary_key and not phrases.primary_key:
        limit = f"{framework.title} cannot migrate a table to a composite primary key"
    return ModelChange(framework, tuple(dict.fromkeys(steps)), limit)


@dataclass(frozen=True, slots=True)
class _Wording:
    phrases: Phrases
    schema: Schema
    old: Table
    new: Table

    def steps(self, edit: Edit) -> Iterator[str]:
        phrases, old, new, say = self.phrases, self.old, self.new, self._say
        binary, integer = phrases.binary[self.schema.dialect], phrases.integer_key[self.schema.dialect]
        match edit:
            case e.AddIndex() if new.find_index(edit.name):
                yield say(
                    phrases.unique_index if edit.unique else phrases.index, *edit.columns, name=edit.name
                )
            case e.DropIndex() if index := old.find_index(edit.name):
                yield self._drop(index)
            case e.NotNull():
                yield from (say(phrases.not_null, name) for name in edit.columns)
            case e.TimeOrderKey() if new.column(edit.column).default != old.column(edit.column).default:
                yield say(phrases.default, edit.column)
            case e.IntegerKey():
                yield f"add {edit.column} as {integer}, in place of the primary key"
                yield from [say(phrases.unique, *old.primary_key)] if old.primary_key else ()
            case e.RowidAlias():
                yield say(phrases.retype, edit.column, kind=integer)
            case e.BinaryUuid():
                linked = set(linked_columns(self.schema, old.name, edit.column)) - {(old.name, edit.column)}
                also = f", and likewise the {len(linked)} column(s) joined to it" if linked else ""
                yield say(phrases.retype, edit.column, kind=binary) + also.replace(
                    "(s)", "s" * (len(linked) > 1)
                )
            case e.AddPublicId():
                yield f"add {edit.column} as {binary}"
                yield from (say(phrase, edit.column) for phrase in (phrases.unique, phrases.default))
            case e.DropSurrogateKey() if phrases.primary_key:
                yield from (say(phrases.drop_column, edit.column), say(phrases.primary_key, *edit.key))
                gone = (index for index in old.indexes if not new.find_index(index.name))
                yield from (self._drop(index) for index in gone if index is not old.primary_index)
            case e.DropColumn():
                yield say(phrases.drop_column, edit.column)

    def _drop(self, index: Index) -> str:
        own = self.phrases.own_index
        is_own = own and len(index.parts) == 1 and not index.unique and re.search(own[0], index.name)
        return self._say(
            own[1] if own and is_own else self.phrases.drop_index, *index.columns, name=index.name
        )

    def _say(self, phrase: str, *columns: str, name: str = "", kind: str = "") -> str:
        column = self.new.find_column(columns[0])
        sql = (column and column.default) or ""
        texts = {
            "table": self.old.name,
            "column": columns[0],
            "name": name,
            "sql": sql,
            "enclosed": f"({sql})",
            "doubled": sql.replace("%", "%%"),
        }
        return phrase.format(
            field=self._field(columns[0]),
            fields=", ".join(self.phrases.item.format(self._field(each)) for each in columns),
            type=kind,
            **{key: json.dumps(text, ensure_ascii=False) for key, text in texts.items()},
        )

    def _field(self, name: str) -> str:
        column, pattern = self.old.find_column(name), self.phrases.field_name
        if column is None or not pattern:
            return name
        place = column.location
        written = self.schema.layout.is_code and re.match(pattern, place.text[place.column - 1 :])
        return written[1] if written else column.model_field or name
