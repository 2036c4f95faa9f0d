"""`idlint migrate` on a server schema, as a user runs it."""

import pytest

from idlint.engine.servers import scratch
from tests.read.server.catalogues import run_sql
from tests.servers import DIALECTS, server_url

SQL = "CREATE TABLE t (id INT PRIMARY KEY, a INT);\nCREATE INDEX by_id ON t (id);\n"


@pytest.mark.parametrize("dialect", DIALECTS)
def test_only_an_unrehearsed_script_says_so_in_its_first_line(folder, dialect):
    folder.write("schema.sql", SQL)
    command = ["migrate", "schema.sql", "--dialect", dialect, "--no-bench"]
    assert "not rehearsed" in folder.run(*command).stdout.partition("\n")[0].lower()
    rehearsed = folder.run(*command, "--server", server_url(dialect))
    assert (rehearsed.returncode, "not rehearsed" in rehearsed.stdout.lower()) == (0, False)


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize(
    ("path", "name"), [("migrations", "migrations/001_t.sql"), ("schema.sql", "schema.sql")]
)
def test_what_is_written_runs_and_ends_the_finding(folder, dialect, path, name):
    folder.write(name, SQL)
    options = [path, "--dialect", dialect, "--no-bench"]
    done = folder.run("migrate", *options, "--write")
    assert done.returncode == 0, done.stderr
    assert folder.json(*options)["findings"] == []
    with scratch(server_url(dialect), dialect) as db:
        assert "CONCURRENTLY" not in (folder.root / name).read_text("utf-8").partition("DROP INDEX")[2]
        for file in sorted(folder.root.rglob("*.sql")):
            run_sql(db, file.read_text("utf-8"))
        db.execute("CREATE INDEX by_id ON t (a)")
