import pytest

from idlint.read.dialects import detect
from idlint.read.project import Project
from idlint.read.survey import survey

PLAIN = "CREATE TABLE t (id BIGINT PRIMARY KEY, name VARCHAR(20))"


def detected(workspace, sql, name="db/schema.sql", files=None):
    workspace.write({name: sql} | (files or {}))
    return detect(Project(workspace.root), workspace.root / name, name, [survey(sql)])


@pytest.mark.parametrize(
    ("sql", "dialect"),
    [
        (PLAIN, "sqlite"),
        ("CREATE TABLE `t` (`id` text PRIMARY KEY NOT NULL)", "sqlite"),
        ("CREATE TABLE t (serial BLOB PRIMARY KEY, doc JSONB, key VARCHAR(9)) WITHOUT ROWID", "sqlite"),
        ("-- AUTO_INCREMENT\nCREATE TABLE t (a DEFAULT 'x::y ENGINE=InnoDB')", "sqlite"),
        ("CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY)", "mysql"),
        ("CREATE TABLE t (id CHAR(36) PRIMARY KEY) ENGINE=InnoDB", "mysql"),
        ("CREATE TABLE t (id INT, a INT, KEY by_a (a))", "mysql"),
        ("CREATE TABLE `t` (`id` int, `at` timestamp DEFAULT now())", "mysql"),
        ("CREATE TABLE t (id uuid PRIMARY KEY DEFAULT gen_random_uuid())", "postgres"),
        ("CREATE TABLE t (id SERIAL PRIMARY KEY)", "postgres"),
        ("CREATE TABLE t (id uuid PRIMARY KEY, at timestamptz)", "postgres"),
        ("CREATE TYPE mood AS ENUM ('a'); CREATE TABLE t (m mood)", "postgres"),
    ],
)
def test_the_words_show_the_dialect_and_sqlite_breaks_a_tie(workspace, sql, dialect):
    assert detected(workspace, sql) == dialect


def test_a_path_settles_plain_sql(workspace):
    assert detected(workspace, PLAIN, "server-postgres/mariadb/schema.sql") == "mysql"


def test_a_runners_settings_settle_plain_sql(workspace):
    assert (
        detected(workspace, PLAIN, files={"db/migration_lock.toml": 'provider = "postgresql"'}) == "postgres"
    )


def test_the_projects_driver_settles_plain_sql_but_does_not_outvote_the_words(workspace):
    files = {"go.mod": "require github.com/jackc/pgx/v5 v5.7.1"}
    assert detected(workspace, PLAIN, files=files) == "postgres"
    assert detected(workspace, PLAIN + " WITHOUT ROWID", files=files) == "sqlite"


def test_a_driver_that_only_a_library_requires_gives_way_to_the_projects_own(workspace):
    own, other = "github.com/lib/pq v1.10.9\n", "github.com/mattn/go-sqlite3 v1.14.22 // indirect\n"
    assert detected(workspace, PLAIN, files={"go.mod": own + other}) == "postgres"
    assert detected(workspace, PLAIN, files={"go.mod": own.replace("\n", " // indirect\n")}) == "postgres"
