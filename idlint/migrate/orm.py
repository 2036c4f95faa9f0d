"""What to do where an ORM generates the migrations. Only it can keep its snapshot in step with the model."""

import json
from collections.abc import Iterator
from dataclasses import dataclass

from idlint.migrate.changes import Applied
from idlint.model import edits as e
from idlint.model.edits import Edit
from idlint.model.engine import Dialect
from idlint.model.layout import Runner
from idlint.model.schema import Table


@dataclass(frozen=True, slots=True)
class _Syntax:
    """Templates for one ORM's models. Fields go by their columns' names."""

    field: str
    index: str
    unique_index: str
    primary_key: str
    not_null: str
    default: str
    unique: str
    binary: dict[Dialect, str]
    integer_key: dict[Dialect, str]
    generate: str
    #: For a change that the model cannot express.
    generate_empty: str


ORMS = {
    Runner.PRISMA: _Syntax(
        field="{}",
        index="@@index([{fields}], map: {name})",
        unique_index="@@unique([{fields}], map: {name})",
        primary_key="@@id([{fields}])",
        not_null="a required field, with no ?",
        default="@default(dbgenerated({quoted}))",
        unique="@unique",
        binary={
            Dialect.SQLITE: "Bytes",
            Dialect.MYSQL: "Bytes @db.Binary(16)",
            Dialect.POSTGRES: "String @db.Uuid",
        },
        integer_key=dict.fromkeys(Dialect, "BigInt @id @default(autoincrement())")
        | {Dialect.SQLITE: "Int @id"},
        generate="prisma migrate dev --create-only --name {title}",
        generate_empty="prisma migrate dev --create-only --name {title}",
    ),
    Runner.DRIZZLE: _Syntax(
        field="table.{}",
        index="index({name}).on({fields})",
        unique_index="uniqueIndex({name}).on({fields})",
        primary_key="primaryKey({{ columns: [{fields}] }})",
        not_null=".notNull()",
        default=".default(sql`({sql})`)",
        unique=".unique()",
        binary={
            Dialect.SQLITE: 'blob({ mode: "buffer" })',
            Dialect.MYSQL: "binary({ length: 16 })",
            Dialect.POSTGRES: "uuid()",
        },
        integer_key={
            Dialect.SQLITE: "integer().primaryKey()",
            Dialect.MYSQL: 'bigint({ mode: "number" }).autoincrement().primaryKey()',
            Dialect.POSTGRES: 'bigint({ mode: "number" }).generatedByDefaultAsIdentity().primaryKey()',
        },
        generate="drizzle-kit generate --name {title}",
        generate_empty="drizzle-kit generate --custom --name {title}",
    ),
}


def instructions(applied: Applied, title: str) -> list[str]:
    schema, steps = applied.difference.before, []
    syntax, dialect = ORMS[schema.layout.runner], schema.dialect
    for change in applied.changes:
        old, new = schema.table(change.table), applied.difference.after.table(change.table)
        parts = [part for edit in change.edits for part in _model_change(syntax, dialect, old, new, edit)]
        if parts:
            steps.append(f"In the model of {_place(old)}: {'; '.join(parts)}.")
        if old.storage is not new.storage:
            steps.append(
                f"The model cannot say whether {old.name} is WITHOUT ROWID; a later rebuild may undo that."
            )
    for name, column in sorted(applied.difference.converted):
        steps.append(f"In the model of {_place(schema.table(name))}: make {column} {syntax.binary[dialect]}.")
    changes_model = any(step.startswith("In the model") for step in steps)
    command = (syntax.generate if changes_model else syntax.generate_empty).format(title=title)
    return [*steps, f"Run `{command}`, and put this script in place of the SQL in the file that it makes."]


def _place(table: Table) -> str:
    return f"{table.name} ({table.model})" if table.model else table.name


def _model_change(syntax: _Syntax, dialect: Dialect, old: Table, new: Table, edit: Edit) -> Iterator[str]:
    def fields(columns: tuple[str, ...]) -> str:
        return ", ".join(map(syntax.field.format, columns))

    def default(name: str) -> str:
        sql = new.column(name).default or ""
        return syntax.default.format(sql=sql, quoted=json.dumps(f"({sql})"))

    match edit:
        case e.AddIndex() if new.find_index(edit.name):
            template = syntax.unique_index if edit.unique else syntax.index
            yield "add " + template.format(name=json.dumps(edit.name), fields=fields(edit.columns))
        case e.DropIndex() if index := old.find_index(edit.name):
            yield f"remove the index {edit.name}, on {', '.join(index.columns)}"
        case e.NotNull():
            yield from (f"make {name} {syntax.not_null}" for name in edit.columns)
        case e.TimeOrderKey() if new.column(edit.column).default != old.column(edit.column).default:
            yield f"give {edit.column} {default(edit.column)}"
        case e.IntegerKey():
            yield f"add {edit.column} as {syntax.integer_key[dialect]}"
            yield f"make {', '.join(old.primary_key)} {syntax.unique} and no longer the primary key"
        case e.RowidAlias():
            yield f"make {edit.column} {syntax.integer_key[dialect]}"
        case e.AddPublicId():
            yield f"add {edit.column} as {syntax.binary[dialect]} {syntax.unique} {default(edit.column)}"
        case e.DropSurrogateKey():
            yield f"remove {edit.column}; add " + syntax.primary_key.format(fields=fields(edit.key))
            yield from (f"remove the index {i.name}" for i in old.indexes[1:] if not new.find_index(i.name))
        case e.DropColumn():
            yield f"remove {edit.column}"
