"""How each framework says what idlint's edits say in SQL, and what it cannot say."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from idlint.model.engine import Dialect
from idlint.model.layout import Runner

_SQLITE, _MYSQL, _POSTGRES = Dialect.SQLITE, Dialect.MYSQL, Dialect.POSTGRES


@dataclass(frozen=True, slots=True, kw_only=True)
class Phrases:
    """Templates for the changes to a model.

    `field` is what the model calls a column, and `fields` a list of `item`s. `table`, `column`, `name` and
    `sql` are as the database has them, in double quotes.
    """

    item: str = '"{}"'
    #: Finds a field's name at the place where its column is defined. Without it, the two are the same.
    field_name: str = ""
    index: str
    unique_index: str
    drop_index: str = "remove the index {name}"
    #: A pattern for the name of an index that the framework adds by itself, and how to do without that.
    own_index: tuple[str, str] | None = None
    not_null: str
    default: str
    unique: str
    retype: str = "make {field} {type}"
    drop_column: str = "remove {field}"
    #: With none, a key cannot have several columns.
    primary_key: str | None
    binary: Mapping[Dialect, str]
    integer_key: Mapping[Dialect, str]
    #: How to make a table WITHOUT ROWID, and how to stop. With none, that cannot be said.
    rowid: tuple[str, str] | None = None
    #: A pattern for "table: line" of a link table that has no model, and how to give it one.
    own_table: tuple[str, str] | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class FrameworkTerms:
    title: str
    #: Where the change is written, to follow "In".
    place: str = "the model"
    #: None where the schema is SQL, so that the proposed DDL is the change.
    phrases: Phrases | None = None
    #: How to make the migration. `title` is a name for it.
    generate: str
    #: The same for a change that leaves the model as it is.
    generate_empty: str = ""
    #: What to add to each piece of advice.
    remark: str = ""


def _everywhere(phrase: str) -> dict[Dialect, str]:
    return dict.fromkeys(Dialect, phrase)


_IN_PLACE = ", and put this script in place of the SQL in the file that it makes."
_AS_MEASURE = " idlint rehearsed this script, and not that migration: compare the two."

_PRISMA = FrameworkTerms(
    title="Prisma",
    phrases=Phrases(
        item="{}",
        field_name=r"(\w+)",
        index="add `@@index([{fields}], map: {name})`",
        unique_index="add `@@unique([{fields}], map: {name})`",
        drop_index="remove the `@@index` or `@unique` on {fields}",
        not_null="make {field} a required field, with no ?",
        default="give {field} `@default(dbgenerated({enclosed}))`",
        unique="make [{fields}] `@@unique`",
        primary_key="add `@@id([{fields}])`",
        binary={_SQLITE: "`Bytes`", _MYSQL: "`Bytes @db.Binary(16)`", _POSTGRES: "`String @db.Uuid`"},
        integer_key=_everywhere("`BigInt @id @default(autoincrement())`") | {_SQLITE: "`Int @id`"},
        own_table=(r"^(?:\w+\.)?_\w+: (?:.*\[\]|\s*(?:\"[AB]\"|`[AB]`))", "declare a model for the relation"),
    ),
    generate="Run `prisma migrate dev --create-only --name {title}`" + _IN_PLACE,
)
_DRIZZLE = FrameworkTerms(
    title="Drizzle",
    phrases=Phrases(
        item="table.{}",
        field_name=r"[\"']?([\w$]+)",
        index="add `index({name}).on({fields})`",
        unique_index="add `uniqueIndex({name}).on({fields})`",
        not_null="make {field} `.notNull()`",
        default="give {field} `.default(sql.raw({enclosed}))`",
        unique="add `unique().on({fields})`",
        primary_key="add `primaryKey({{ columns: [{fields}] }})`",
        binary={
            _SQLITE: '`blob({ mode: "buffer" })`',
            _MYSQL: "`binary({ length: 16 })`",
            _POSTGRES: "`uuid()`",
        },
        integer_key={
            _SQLITE: "`integer().primaryKey()`",
            _MYSQL: '`bigint({ mode: "number" }).autoincrement().primaryKey()`',
            _POSTGRES: '`bigint({ mode: "number" }).generatedByDefaultAsIdentity().primaryKey()`',
        },
    ),
    generate="Run `drizzle-kit generate --name {title}`" + _IN_PLACE,
    generate_empty="Run `drizzle-kit generate --custom --name {title}`" + _IN_PLACE,
)
_RAILS = FrameworkTerms(
    title="Rails",
    place="a new migration",
    phrases=Phrases(
        index="`add_index {table}, [{fields}], name: {name}`",
        unique_index="`add_index {table}, [{fields}], unique: true, name: {name}`",
        drop_index="`remove_index {table}, name: {name}`",
        not_null="`change_column_null {table}, {column}, false`",
        default="`change_column_default {table}, {column}, -> {{ {enclosed} }}`",
        unique="`add_index {table}, [{fields}], unique: true`",
        retype="convert {field} to {type}",
        drop_column="`remove_column {table}, {column}`",
        primary_key="create the table anew with `primary_key: [{fields}]`, which models take since Rails 7.1",
        binary=_everywhere("`:binary, limit: 16`, with an attribute type that packs it")
        | {_POSTGRES: "`:uuid`"},
        integer_key=_everywhere("`:primary_key`"),
    ),
    generate="Run `bin/rails generate migration {title}`, and write those changes in it;"
    " `bin/rails db:migrate` then rewrites the schema file." + _AS_MEASURE,
)
_EF_CORE = FrameworkTerms(
    title="EF Core",
    place="OnModelCreating, for the entity",
    phrases=Phrases(
        field_name=r'\w+\.Property<.*?>\("(\w+)"',
        index="add `HasIndex({fields})`",
        unique_index="add `HasIndex({fields}).IsUnique()`",
        drop_index="remove the `HasIndex` or `[Index]` on {fields}",
        not_null='add `Property("{field}").IsRequired()`',
        default='add `Property("{field}").HasDefaultValueSql({sql})`',
        unique="add `HasAlternateKey({fields})`",
        primary_key="add `HasKey({fields})`",
        binary={
            _SQLITE: "a `Guid` with `HasConversion(id => id.ToByteArray(true), b => new Guid(b, true))`",
            _MYSQL: 'a `Guid` with `HasColumnType("binary(16)")` and `GuidFormat=Binary16`',
            _POSTGRES: "a `Guid`",
        },
        integer_key=_everywhere("a `long`, named in `HasKey`"),
    ),
    generate="Run `dotnet ef migrations add {title}`, which also rewrites the snapshot." + _AS_MEASURE,
)
_DJANGO = FrameworkTerms(
    title="Django",
    phrases=Phrases(
        # The column of a relation ends in `_id`, and Django takes that name for the field too.
        field_name=r"(\w+)\s*(?::[^=]*)?=\s*[\w.]*(?:Field|Key)\(",
        # An index's name has at most 30 characters, so Django is left to make one.
        index="add `models.Index(fields=[{fields}])` to Meta.indexes",
        unique_index="add `models.UniqueConstraint(fields=[{fields}], name={name})` to Meta.constraints",
        drop_index="remove the index on {fields} from Meta",
        own_index=(r"_[0-9a-f]{8}$", "give {field} `db_index=False`, or Django keeps its own index"),
        not_null="give {field} `null=False`",
        default="give {field} `db_default=RawSQL({doubled}, [])`, which needs Django 5.0",
        unique="give {fields} `unique=True`, and name it in the `to_field` of each relation to it",
        primary_key=None,
        binary=_everywhere("a field of your own that stores 16 bytes, since `UUIDField` stores text here")
        | {_POSTGRES: "a `UUIDField`"},
        integer_key=_everywhere("a `BigAutoField(primary_key=True)`"),
        own_table=(r"ManyToManyField", "give the field a `through` model"),
    ),
    generate="Run `manage.py makemigrations --name {title}`; `manage.py sqlmigrate` shows its SQL."
    + _AS_MEASURE,
)
_SQLALCHEMY = FrameworkTerms(
    title="SQLAlchemy",
    phrases=Phrases(
        index="add `Index({name}, {fields})` to `__table_args__` or the Table",
        unique_index="add `UniqueConstraint({fields}, name={name})` to `__table_args__` or the Table",
        drop_index="remove the `Index` or `UniqueConstraint` on {fields}",
        own_index=(r"^ix_", "take `index=True` off {field}, or remove its `Index`"),
        not_null="give {field} `nullable=False`",
        default="give the column {field} `server_default=text({enclosed})`",
        unique="add `UniqueConstraint({fields})`",
        primary_key="give {fields} `primary_key=True`",
        binary={
            _SQLITE: "a `TypeDecorator` over `LargeBinary(16)`, since `Uuid` stores text here",
            _MYSQL: "a `TypeDecorator` over `BINARY(16)`, since `Uuid` stores text here",
            _POSTGRES: "a `Uuid`",
        },
        integer_key=_everywhere("a `BigInteger` with `primary_key=True`")
        | {_SQLITE: "an `Integer` with `primary_key=True`"},
        rowid=("add the table option `sqlite_with_rowid=False`", "remove `sqlite_with_rowid=False`"),
    ),
    generate="`create_all()` changes no table that exists, so run this script on each database that has one.",
)
_ROOM = FrameworkTerms(
    title="Room",
    place="the entity",
    phrases=Phrases(
        index="add `Index(value = [{fields}], name = {name})` to `indices`",
        unique_index="add `Index(value = [{fields}], name = {name}, unique = true)` to `indices`",
        drop_index="remove the `Index`, or `index = true`, on {fields}",
        not_null="give {field} a type that is not nullable",
        default="give {field} `@ColumnInfo(defaultValue = {enclosed})`",
        unique="add `Index(value = [{fields}], unique = true)` to `indices`",
        primary_key="set `primaryKeys = [{fields}]`",
        binary=_everywhere("a `java.util.UUID`, which Room stores as 16 bytes"),
        integer_key=_everywhere("a `Long` with `@PrimaryKey`"),
    ),
    generate="Raise the version in `@Database`, and add a `Migration` that passes each statement of"
    " this script to `execSQL`. The build then exports the new schema.",
)
_TYPEORM = FrameworkTerms(
    title="TypeORM",
    place="the entity",
    phrases=Phrases(
        index="add `@Index({name}, [{fields}])`",
        unique_index="add `@Index({name}, [{fields}], {{ unique: true }})`",
        drop_index="remove the `@Index` or `@Unique` on {fields}",
        not_null="give {field} `nullable: false`",
        default="give {field} `default: () => {sql}`",
        unique="add `@Unique([{fields}])`",
        primary_key="make each of {fields} a `@PrimaryColumn()`",
        binary={
            _SQLITE: 'a `"blob"` column with a transformer',
            _MYSQL: 'a `"binary"` column of length 16 with a transformer',
            _POSTGRES: 'a `"uuid"` column',
        },
        integer_key=_everywhere("a `@PrimaryGeneratedColumn()`"),
        rowid=("give `@Entity` the option `withoutRowid: true`", "remove `withoutRowid: true`"),
    ),
    generate="Run `typeorm migration:create {title}`, and pass each statement of this script to"
    " `queryRunner.query` in `up()`.",
    remark="Where a property or a relation is not named like its column, write its own name.",
)
_PUSHED = " If you keep no migrations, run the script on each database before `{}`."

FRAMEWORKS = {
    Runner.PRISMA: _PRISMA,
    Runner.PRISMA_MODELS: replace(_PRISMA, generate=_PRISMA.generate + _PUSHED.format("prisma db push")),
    Runner.DRIZZLE: _DRIZZLE,
    Runner.DRIZZLE_MODELS: replace(
        _DRIZZLE, generate=_DRIZZLE.generate + _PUSHED.format("drizzle-kit push"), generate_empty=""
    ),
    Runner.RAILS: _RAILS,
    Runner.EF_CORE: _EF_CORE,
    Runner.DJANGO: _DJANGO,
    Runner.SQLALCHEMY: _SQLALCHEMY,
    Runner.ALEMBIC: replace(
        _SQLALCHEMY,
        generate="Run `alembic revision --autogenerate -m {title}`. It does not notice a new primary key,"
        " table option or, by default, server default: write those in `upgrade()` yourself." + _AS_MEASURE,
    ),
    Runner.ROOM: _ROOM,
    Runner.TYPEORM: _TYPEORM,
    Runner.SQLDELIGHT: FrameworkTerms(
        title="SQLDelight",
        generate="Put this script in the next numbered .sqm file, and make the same change in the .sq file.",
        remark="Change the .sq file, and add a .sqm migration for the databases that exist.",
    ),
    Runner.SOURCE: FrameworkTerms(
        title="the program",
        generate="Change the statements in the program's strings, for new databases, and have it run this"
        " script once on each that exists.",
    ),
    Runner.SOURCE_MIGRATIONS: FrameworkTerms(
        title="the program",
        generate="Add this script at the end of the program's list of migrations. Change none of the others.",
    ),
}
