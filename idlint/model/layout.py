"""How a schema is kept on disk."""

from dataclasses import dataclass
from enum import StrEnum


class Runner(StrEnum):
    """The tool whose conventions the files follow."""

    #: Plain DDL, in one file or several; `.schema` output and dumps too.
    SCHEMA_FILE = "schema file"
    DATABASE = "database"
    STDIN = "stdin"
    #: Numbered files with no sign of a particular tool.
    NUMBERED = "numbered"
    SQLX = "sqlx"
    GOLANG_MIGRATE = "golang-migrate"
    GOOSE = "goose"
    DBMATE = "dbmate"
    SQL_MIGRATE = "sql-migrate"
    DIESEL = "diesel"
    PRISMA = "prisma"
    DRIZZLE = "drizzle"
    FLYWAY = "flyway"
    REFINERY = "refinery"
    D1 = "d1"
    SUPABASE = "supabase"
    ATLAS = "atlas"
    #: SQL in the application's strings: a whole schema, or an ordered list of migrations.
    SOURCE = "source"
    SOURCE_MIGRATIONS = "migrations in source"
    TYPEORM = "typeorm"
    RAILS = "rails"
    ROOM = "room"
    SQLDELIGHT = "sqldelight"
    EF_CORE = "ef core"
    DJANGO = "django"
    SQLALCHEMY = "sqlalchemy"
    ALEMBIC = "alembic"
    PRISMA_MODELS = "prisma models"
    DRIZZLE_MODELS = "drizzle models"


_SQL_SCHEMAS = (Runner.SCHEMA_FILE, Runner.DATABASE, Runner.STDIN)
_CODE_MIGRATIONS = (Runner.SOURCE_MIGRATIONS, Runner.TYPEORM)
_CODE_SCHEMAS = (
    *(Runner.SOURCE, Runner.RAILS, Runner.ROOM, Runner.SQLDELIGHT, Runner.EF_CORE, Runner.DJANGO),
    *(Runner.SQLALCHEMY, Runner.ALEMBIC, Runner.PRISMA_MODELS, Runner.DRIZZLE_MODELS),
)


#: The runners that idlint knows, by their names in prose. Other migrations are run by the application's loop.
TITLES = {
    Runner.SQLX: "sqlx",
    Runner.GOLANG_MIGRATE: "golang-migrate",
    Runner.GOOSE: "goose",
    Runner.DBMATE: "dbmate",
    Runner.SQL_MIGRATE: "sql-migrate",
    Runner.REFINERY: "refinery",
    Runner.DIESEL: "Diesel",
    Runner.PRISMA: "Prisma",
    Runner.DRIZZLE: "Drizzle",
    Runner.FLYWAY: "Flyway",
    Runner.D1: "D1",
    Runner.SUPABASE: "Supabase",
    Runner.ATLAS: "Atlas",
    Runner.TYPEORM: "TypeORM",
}


@dataclass(frozen=True, slots=True)
class Layout:
    runner: Runner
    #: The files that were read, in the order in which they apply.
    files: tuple[str, ...]
    #: Folders beside this one that hold the same schema for other dialects.
    siblings: tuple[str, ...] = ()
    #: Nothing settled which engine the files are for, so the schema's dialect is only the likeliest.
    guessed_dialect: bool = False

    @property
    def is_migrations(self) -> bool:
        """Each of `files` is one step, whose SQL is known."""
        return self.runner not in (*_SQL_SCHEMAS, *_CODE_SCHEMAS)

    @property
    def is_described(self) -> bool:
        """A framework describes its tables, and nobody writes its SQL."""
        return self.runner in _CODE_SCHEMAS and self.runner is not Runner.SOURCE

    @property
    def is_code(self) -> bool:
        """It was read from a program or a framework's description, so idlint edits none of its files."""
        return self.runner in (*_CODE_MIGRATIONS, *_CODE_SCHEMAS)
