"""The library or service through which migrations reach SQLite, and what it does by itself."""

import re
from dataclasses import dataclass, replace

from idlint.model.layout import Runner
from idlint.model.location import Location
from idlint.model.review import Host
from idlint.read.drivers import OPENING_CALL
from idlint.review.runner.files import RunnerFiles

_D1 = r"d1_databases|d1-http|@prisma/adapter-d1"
_LIBSQL = r"(?i)libsql(?!ite)|turso|\bsqld\b"
#: A call that opens a connection, or gathers the options for one.
OPENS = (
    rf"(?:{OPENING_CALL}|OpenDBWithDriver|migrate\.New(?:WithSourceInstance)?|dbmate\.New|::establish"
    r"|sqlite\.Open|getConnection|Options::(?:new|from_str))\("
)
#: D1 has no driver for the others, so a project that has both has two databases.
_MAY_USE_D1 = (Runner.SCHEMA_FILE, Runner.DATABASE, Runner.STDIN, Runner.NUMBERED, Runner.ATLAS)


@dataclass(frozen=True, slots=True)
class Driver:
    title: str
    #: Whether a new connection enforces foreign keys. None if that depends on how it was built.
    foreign_keys: bool | None
    takes_quoted_strings: bool = True
    #: The option of a connection string that it obeys. It ignores other drivers' options in silence.
    option: str = ""
    #: The line that shows that the project uses it.
    location: Location | None = None


D1 = Driver("D1", foreign_keys=True)
BETTER_SQLITE3 = Driver("better-sqlite3", foreign_keys=True, takes_quoted_strings=False)
#: Drizzle migrates through a call that turns them off around its transaction.
LIBSQL_CLIENT = Driver("@libsql/client", foreign_keys=False, takes_quoted_strings=False)
_NODE = Driver("node:sqlite", foreign_keys=True, takes_quoted_strings=False)
_BUN = Driver("bun:sqlite", foreign_keys=False)
_MATTN = Driver("go-sqlite3", foreign_keys=False, option=r"_fk=|_foreign_keys=")
_MODERNC = Driver("modernc.org/sqlite", foreign_keys=False, option=r"_pragma=")
_NCRUCES = Driver("ncruces/go-sqlite3", foreign_keys=True, takes_quoted_strings=False, option=r"_pragma=")
_SQLX = Driver("sqlx", foreign_keys=True)
_JDBC = Driver("sqlite-jdbc", foreign_keys=False, option=r"(?<!_)foreign_keys=")
UNKNOWN = Driver("the driver", foreign_keys=None)

#: Those that a runner brings along, or that its own command is built with.
_BUILT_IN = {
    Runner.SQLX: _SQLX,
    Runner.PRISMA: Driver("Prisma", foreign_keys=True),
    Runner.FLYWAY: _JDBC,
    Runner.GOOSE: _MODERNC,
    Runner.DBMATE: _MATTN,
    Runner.SQL_MIGRATE: _MATTN,
    Runner.GOLANG_MIGRATE: replace(_MATTN, option=r"_fk=|_foreign_keys=|_pragma="),
    Runner.ATLAS: _MATTN,
}
#: For each family of languages, what a manifest calls each driver.
_DEPENDENCIES = {
    "go": {
        r"mattn/go-sqlite3 \S+\n": _MATTN,
        r"modernc\.org/sqlite \S+\n|glebarez/(?:go-)?sqlite ": _MODERNC,
        r"ncruces/go-sqlite3 ": _NCRUCES,
    },
    "javascript": {r'"better-sqlite3"\s*:': BETTER_SQLITE3, r'"sqlite3"\s*:': Driver("sqlite3", False)},
    "jvm": {r"sqlite-jdbc": _JDBC},
}
_DRIZZLE_MIGRATORS = {
    "better-sqlite3": BETTER_SQLITE3,
    "libsql": LIBSQL_CLIENT,
    "d1": D1,
    "node-sqlite": _NODE,
    "bun-sqlite": _BUN,
}
_MIGRATOR = r"drizzle-orm/([\w-]*(?:sqlite|libsql|d1|sql-js|turso)[\w-]*)/migrator"


def host_of(files: RunnerFiles) -> Host:
    """What runs a SQLite schema. A script for the wrong one is rejected before it changes anything."""
    runner = files.schema.layout.runner
    # An ORM's package is often apart from the worker that uses it.
    is_orm = runner in (Runner.DRIZZLE, Runner.PRISMA)
    may_use_d1 = is_orm or runner in _MAY_USE_D1
    if runner is Runner.D1 or (may_use_d1 and any(files.configured(_D1, above=not is_orm))):
        return Host.D1
    return Host.LIBSQL if any(files.configured(_LIBSQL)) else Host.SQLITE


def drivers_of(files: RunnerFiles, host: Host, family: str) -> list[Driver]:
    """The drivers that may run the migrations. `family` is the migrating code's; a command has none."""
    runner = files.schema.layout.runner
    if runner is Runner.DRIZZLE:
        return _of_drizzle(files, host)
    if host is Host.D1:
        return [D1]
    if runner in (Runner.DIESEL, Runner.REFINERY) or (family == "rust" and runner is not Runner.SQLX):
        return [_of_rust(files)]
    if host is Host.LIBSQL and runner not in _BUILT_IN:
        return [UNKNOWN]
    named = ((files.depends_on(name), driver) for name, driver in _DEPENDENCIES.get(family, {}).items())
    found = [replace(driver, location=place) for place, driver in named if place]
    if family == "go" and not any(re.search(OPENS, file.text) for file in files.programs(family, "")):
        # A library that the application depends on opens the connection, with options of its own.
        return [UNKNOWN]
    if family == "python" and files.programs(family, "sqlite3.connect"):
        found.append(Driver("Python's sqlite3", foreign_keys=False))
    return found or [_BUILT_IN.get(runner, UNKNOWN)]


def _of_drizzle(files: RunnerFiles, host: Host) -> list[Driver]:
    imports = list(files.written("javascript", "/migrator", _MIGRATOR))
    nearest = max((files.nearness(file.path) for _, file in imports), default=0)
    found = [
        replace(_DRIZZLE_MIGRATORS.get(match[1], UNKNOWN), location=file.locate(*match.span()))
        for match, file in imports
        if files.nearness(file.path) == nearest
    ]
    if host is Host.D1:
        return [*found, replace(D1, location=next(files.configured(_D1))[1])]
    # drizzle-kit takes the first of these that is installed.
    for driver in () if found else (LIBSQL_CLIENT, BETTER_SQLITE3):
        if place := files.depends_on(rf'"{re.escape(driver.title)}"\s*:'):
            return [replace(driver, location=place)]
    return found or [UNKNOWN]


def _of_rust(files: RunnerFiles) -> Driver:
    """A Rust project's SQLite: the system's, or the copy that libsqlite3-sys builds with foreign keys on."""
    crate = r"(?:rusqlite|libsqlite3-sys|(?:deadpool|r2d2)[-_]sqlite)"
    features = rf'{crate}(?:\s*=\s*\{{[^{{}}]*|\][^\[]*\[[^\]]*)"bundled|refinery\b.*"rusqlite-bundled'
    if place := files.depends_on(features):
        is_optional = files.depends_on(rf"{crate}\s*=.*optional\s*=\s*true")
        return Driver("the bundled SQLite", None if is_optional else True, location=place)
    # Any crate of the build can turn the feature on, and sqlx does.
    may_bundle = any(files.configured(r"sql.*bundled|bundled.*sql|\bsqlx\b|\blibsql\b"))
    place = files.depends_on(rf"{crate}|\bdiesel\b")
    return Driver("the system's SQLite", False, location=place) if place and not may_bundle else UNKNOWN
