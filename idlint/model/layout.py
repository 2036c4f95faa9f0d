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
        return self.runner not in (Runner.SCHEMA_FILE, Runner.DATABASE, Runner.STDIN)
