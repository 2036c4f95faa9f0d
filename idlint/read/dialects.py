"""Which engine some SQL was written for, from its words, its path and the project's own settings."""

import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from idlint.model.engine import Dialect
from idlint.read.drivers import drivers_in
from idlint.read.manifests import manifests
from idlint.read.project import Project
from idlint.read.survey import Survey

_SQLITE, _MYSQL, _POSTGRES = Dialect.SQLITE, Dialect.MYSQL, Dialect.POSTGRES

_NAMES = {
    **dict.fromkeys(("sqlite", "sqlite3", "libsql", "turso", "d1"), _SQLITE),
    **dict.fromkeys(("mysql", "mysql8", "mariadb", "maria", "tidb"), _MYSQL),
    **dict.fromkeys(("postgres", "postgresql", "pg", "pgsql", "psql", "supabase", "neon"), _POSTGRES),
}
_OTHER_NAME = (
    r"bigquery|cassandra|clickhouse|cockroach(?:db)?|crdb|db2|derby|duckdb|firebird|h2|hive|hsqldb|mssql"
    r"|oracle|redshift|snowflake|spanner|sqlserver|tsql"
)
_OTHER_SIGNS = {
    "ClickHouse": ("mergetree ", " lowcardinality ( ", " engine = kafka ", " datetime64 ( "),
    "SQL Server": (" identity ( 1 , 1 ) ", " nvarchar ( max ) ", " nonclustered ( ", " [ dbo ] . "),
    "Oracle": (" varchar2 ( ",),
    "Windows Installer": (" not null localizable ", " ) localizable ", " longchar not null "),
    "Cassandra": (" create keyspace ", " with clustering order "),
}

# What a sign weighs; what a dialect's name in the path does; and a driver among the dependencies.
_STRONG, _FAIR, _WEAK, _NAMED, _DRIVER = 4, 2, 1, 5, 2
# A sign is a run of tokens, spelt as in `Survey.words`, and counts once however often it occurs. A strong one
# is an error in the other engines. SQLite takes any word for a type, so most types count for less.
_SIGNS = (
    (
        (_SQLITE,),
        _STRONG,
        "autoincrement|without rowid|; pragma|create virtual table|collate nocase|insert or|"
        "randomblob (|strftime (|datetime ( '|unixepoch (|julianday (|) strict|sqlite_sequence|"
        "sqlite_master|sqlite_schema|raise ( abort|on conflict replace|on conflict ignore|"
        "create table [|create table if not exists [",
    ),
    (
        (_MYSQL,),
        _STRONG,
        "auto_increment|) engine|= innodb|default charset|character set|/*!|; delimiter|unique key|"
        ", key `|on update current_timestamp|uuid_to_bin (|enum ( '|modify column|change column|"
        "modify `|add key|add index|drop foreign key|drop primary key|rename table|insert ignore|"
        "on duplicate key|comment '|lock tables|algorithm =|lock = none|, index (|, key (|utf8mb4|"
        "default uuid (|default uuid_v7 (|default uuid_v4 (|default sys_guid (",
    ),
    (
        (_POSTGRES,),
        _STRONG,
        "::|create extension|create type|create sequence|create domain|alter table only|comment on|"
        "owner to|plpgsql|do $$|as identity|default gen_random_uuid (|default uuid_generate_v4 (|"
        "default uuidv7 (|default uuid_generate_v7 (|default uuid_generate_v1mc (|default nextval (|"
        "using gin|using gist|index concurrently|row level security|partition of|from stdin|"
        "pg_catalog|table public .|text [ ]|nulls not distinct|unlogged table|set data type|bigserial|"
        "smallserial|serial primary key|) include (|using btree (|using hash (|using brin|using index|"
        "exclude using|uuid [ ]|integer [ ]|int [ ]|as enum",
    ),
    (
        (_MYSQL, _POSTGRES),
        _STRONG,
        "default now (|add constraint|add primary key|add foreign key|add unique|create database|"
        "create schema|default current_timestamp (|create or replace|create function|create procedure|"
        "partition by range|partition by hash|partition by list|alter column|add column if not exists",
    ),
    ((_MYSQL,), _FAIR, "binary ( 16 )|varbinary (|longtext|mediumtext|longblob|mediumblob|datetime ( 6 )"),
    ((_POSTGRES,), _FAIR, "bytea|timestamptz|with time zone|without time zone|citext|tsvector"),
    ((_MYSQL,), _WEAK, "unsigned|tinyint (|int ( 11 )|datetime ( 3 )|default ( uuid ("),
    (
        (_POSTGRES,),
        _WEAK,
        "jsonb|uuid primary key|uuid not null|uuid references|character varying|serial not null",
    ),
    ((_SQLITE, _MYSQL), _FAIR, "`|blob|datetime"),
    ((_SQLITE, _POSTGRES), _WEAK, 'text primary key|text not null primary key|table "'),
    ((_SQLITE,), _WEAK, "integer primary key"),
)
# `KEY name (column)`, as against a column called `key` whose type has a length.
_INLINE_INDEX = r", (?:key|index) \w+ \( [a-z`]"

# Where Laravel and Rails name their engine.
_SETTINGS = {
    "config/database.php": r"'DB_CONNECTION',\s*'",
    "config/database.yml": r"adapter:\s*",
}


def named_in(part: str) -> Dialect | None:
    """The dialect that one file or folder name speaks of."""
    found = {_NAMES[word] for word in _words(part) if word in _NAMES}
    return found.pop() if len(found) == 1 else None


def without_dialect(part: str) -> list[str]:
    return [word for word in _words(part) if word not in _NAMES]


def other_engine(name: str, surveys: Iterable[Survey]) -> str | None:
    """The engine that idlint does not read, if these files are plainly for one."""
    words = "".join(found.words for found in surveys)
    for engine, signs in _OTHER_SIGNS.items():
        if any(sign in words for sign in signs):
            return engine
    for part in reversed(name.split("/")):
        if named_in(part):
            return None
        if other := next((word for word in _words(part) if re.fullmatch(_OTHER_NAME, word)), None):
            return other
    return None


def evident(name: str, surveys: Iterable[Survey]) -> Dialect | None:
    """The dialect that the text and the path show by themselves, if they show one."""
    (first, best), (_, second) = _scores(name, surveys).most_common(2)
    return first if best - second >= _STRONG else None


def detect(project: Project, path: Path, name: str, surveys: Iterable[Survey]) -> Dialect:
    """The likeliest dialect of a schema's file or folder. SQLite breaks a tie."""
    folder = path if path.is_dir() else path.parent
    if configured := _configured(project, folder):
        return configured
    scores = _scores(name, surveys)
    (_, best), (_, second) = scores.most_common(2)
    if best - second <= _DRIVER + _WEAK:
        scores.update(dict.fromkeys(_drivers(project, folder), _DRIVER))
    # One weak sign is not enough to leave the default.
    scores[_SQLITE] += _WEAK
    return scores.most_common(1)[0][0]


def is_guess(project: Project, path: Path, name: str, surveys: Iterable[Survey], dialect: Dialect) -> bool:
    """Whether nothing settles the dialect: not the text, the path, a runner's record or a sole driver."""
    folder = path if path.is_dir() else path.parent
    known = (_configured(project, folder), _named_by_path(name), evident(name, surveys))
    return dialect not in known and _drivers(project, folder) != [dialect]


def candidates(project: Project, folder: Path) -> list[Dialect]:
    """The engines that an application with no SQL may run on, by its settings or else its drivers."""
    for above in project.upwards(folder):
        for file, key in _SETTINGS.items():
            match = re.search(rf"{key}(\w+)", project.read_hints(above / file))
            if dialect := match and named_in(re.sub(r"\d+$", "", match[1])):
                return [dialect]
    return _drivers(project, folder) or [_SQLITE, _MYSQL, _POSTGRES]


def _words(part: str) -> list[str]:
    return re.findall(r"[a-z0-9]+", part.lower())


def _scores(name: str, surveys: Iterable[Survey]) -> Counter[Dialect]:
    words = "".join(f" ;{found.words}" for found in surveys)
    present = set(words.split())
    scores = Counter(dict.fromkeys((_SQLITE, _POSTGRES, _MYSQL), 0))
    scores[_MYSQL] += _STRONG if re.search(_INLINE_INDEX, words) else 0
    for dialects, weight, signs in _SIGNS:
        count = sum(present.issuperset(sign.split()) and f" {sign} " in words for sign in signs.split("|"))
        scores.update(dict.fromkeys(dialects, weight * count))
    if named := _named_by_path(name):
        scores[named] += _NAMED
    return scores


def _named_by_path(name: str) -> Dialect | None:
    # Outside the project, the folders far above a file say nothing about it.
    parts = name.split("/")[-2:] if Path(name).is_absolute() else name.split("/")
    return next(filter(None, map(named_in, reversed(parts))), None)


def _configured(project: Project, folder: Path) -> Dialect | None:
    """Prisma and Drizzle write the dialect down beside their migrations."""
    for file, key in (("migration_lock.toml", "provider"), ("meta/_journal.json", "dialect")):
        if match := re.search(rf'{key}"?\s*[=:]\s*"(\w+)"', project.read_hints(folder / file)):
            return named_in(match[1])
    return None


def _drivers(project: Project, folder: Path) -> list[Dialect]:
    for _, text in manifests(project, folder):
        # go.mod also lists what its libraries require, and an ORM requires every driver.
        direct = "\n".join(line for line in text.splitlines() if "// indirect" not in line)
        if found := drivers_in(direct) or drivers_in(text):
            return found
    return []
