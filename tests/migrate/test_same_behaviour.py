"""Over random schemas on every engine, an application's statements do the same after a migration as before.

The schema's own DDL runs on the real engine, triggers and all, and nothing here uses the rehearsal's probes.
"""

from collections import Counter
from contextlib import closing, contextmanager
from random import Random

import apsw
import pytest

from idlint.edit import EditError
from idlint.engine.servers import RejectedError, scratch
from idlint.errors import RefusedError
from idlint.migrate import server
from idlint.migrate.changes import TableEdits, apply_changes
from idlint.model import edits as e
from idlint.model.engine import Dialect
from tests.migrate.careless import database, migrate, plan
from tests.read.server.catalogues import read_sql
from tests.servers import server_url

SQLITE, MYSQL, POSTGRES = Dialect
RANDOM = {
    SQLITE: "lower(hex(randomblob(16)))",
    MYSQL: "lower(hex(random_bytes(16)))",
    POSTGRES: "gen_random_uuid()::text",
}


class Application:
    """A schema with a keyed table, a one-to-one child and a link, some rows, and statements to run on it."""

    def __init__(self, random, dialect):
        self.dialect, self._random = dialect, random
        self.ddl = ["CREATE TABLE audit (what VARCHAR(80))", "CREATE TABLE tag (id INTEGER PRIMARY KEY)"]
        self.rows = ["INSERT INTO tag VALUES (1), (2)"]
        self.statements = []
        self._item()
        self._sample()
        self._link()
        self.statements += ["UPDATE tag SET id = 3 WHERE id = 2", "DELETE FROM tag WHERE id = 1"]
        self.statements += ["DELETE FROM item WHERE n = 1", "DELETE FROM item"]

    def _maybe(self, text, odds=0.3):
        return text if self._random.random() < odds else ""

    def _joined(self, *pieces):
        return f"concat({', '.join(pieces)})" if self.dialect is MYSQL else " || ".join(pieces)

    def _item(self):
        whole = RANDOM[self.dialect]
        default = self._random.choice(
            [
                *[whole] * 3,
                f"upper({whole})",
                self._joined("'it_'", whole),
                self._joined(whole, "'.png'"),
                f"substr({whole}, 1, 12)",
            ]
        )
        short = ", short VARCHAR(8) GENERATED ALWAYS AS (substr(id, 4, 6)) STORED UNIQUE"
        nulls = " NULLS NOT DISTINCT" if self.dialect is POSTGRES else ""
        self.ddl += filter(
            None,
            [
                f"CREATE TABLE item (id VARCHAR(64) NOT NULL DEFAULT ({default})"
                f"{self._maybe(' CHECK (length(id) > 3)', 0.5)}, n INTEGER, code VARCHAR(9) UNIQUE"
                f"{self._maybe(short)}, PRIMARY KEY (id))",
                self._maybe(f"CREATE UNIQUE INDEX item_code ON item (code){nulls}", 0.5),
                self._maybe("CREATE INDEX item_n ON item (n)"),
                self._maybe("CREATE INDEX item_n_code ON item (n, code)", 0.6),
            ],
        )
        if self._maybe("a trigger", 0.4):
            self._trigger("item", self._random.choice(("new.id", "new.id", "substr(new.id, 4, 5)")))
        self.rows += ["INSERT INTO item (id, n, code) VALUES ('one-1', 1, 'a'), ('two-2', 2, 'b')"]
        self.statements += [
            "INSERT INTO item (n, code) VALUES (5, 'c'), (5, 'd'), (5, 'e'), (5, 'f')",
            "SELECT count(*), min(length(id)), max(length(id)) FROM item WHERE n = 5",
            "SELECT count(*) FROM item WHERE id LIKE 'it%' OR id LIKE '%.png'",
            "SELECT count(DISTINCT what) > 3 FROM audit",
            "INSERT INTO item (id, n, code) VALUES (NULL, 6, 'g')",
            "INSERT INTO item (id, n, code) VALUES ('x', 6, 'h')",
            "INSERT INTO item (id, n, code) VALUES ('three-3', 7, 'a')",
            "INSERT INTO item (id, n) VALUES ('four-4', 8), ('five-5', 8)",
            "UPDATE item SET id = 'moved-2' WHERE n = 2",
        ]

    def _trigger(self, table, value):
        body, head = f"INSERT INTO audit VALUES ({value});", f"CREATE TRIGGER g AFTER INSERT ON {table}"
        if self.dialect is POSTGRES:
            function = f"$$ BEGIN {body} RETURN new; END $$ LANGUAGE plpgsql"
            self.ddl += [f"CREATE FUNCTION f() RETURNS trigger AS {function}"]
        action = {SQLITE: f"BEGIN {body} END", MYSQL: body[:-1], POSTGRES: "EXECUTE FUNCTION f()"}
        self.ddl += [f"{head} FOR EACH ROW {action[self.dialect]}"]

    def _sample(self):
        refers = self._maybe(", FOREIGN KEY (id) REFERENCES tag (id) ON DELETE CASCADE", 0.5)
        self.ddl += [f"CREATE TABLE sample (id INT NOT NULL PRIMARY KEY, x INTEGER CHECK (x > 0){refers})"]
        self.rows += ["INSERT INTO sample VALUES (1, 1)"]
        self.statements += ["INSERT INTO sample VALUES (2, 0)", "INSERT INTO sample VALUES (1, 1)"]
        # To number a missing key is what a rowid alias is for, unless the key is a parent's.
        self.statements += ["INSERT INTO sample VALUES (NULL, 1)"] * bool(refers)

    def _link(self):
        payload = self._random.choice(("", "", "permission", "state", "seen_at", "created_at"))
        action = self._random.choice(("", " ON DELETE CASCADE", " ON DELETE CASCADE ON UPDATE CASCADE"))
        self.ddl += [
            "CREATE TABLE item_tag (item_id VARCHAR(64) NOT NULL, tag_id INTEGER NOT NULL,"
            f" {payload and payload + ' VARCHAR(20), '}FOREIGN KEY (item_id) REFERENCES item (id){action},"
            f" FOREIGN KEY (tag_id) REFERENCES tag (id){action})"
        ]
        self.rows += ["INSERT INTO item_tag (item_id, tag_id) VALUES ('one-1', 1), ('two-2', 2)"]
        self.statements += ["INSERT INTO item_tag (item_id, tag_id) VALUES ('nobody', 1)"]
        # To reject a repeat is what a unique key is for, unless something tells the rows apart.
        self.statements += ["INSERT INTO item_tag VALUES ('one-1', 1, 'again')"] * bool(payload)

    @property
    def sql(self):
        return "".join(f"{statement};\n" for statement in self.ddl)

    def results(self, steps=()):
        """What each statement gives, and the size of each table after it."""
        tables = ("audit", "tag", "item", "sample", "item_tag")
        sizes = "SELECT " + ", ".join(f"(SELECT count(*) FROM {table})" for table in tables)
        with connected(self.dialect) as query:
            for statement in (*self.ddl, *self.rows, *(step.sql for step in steps)):
                query(statement)
            found = []
            for statement in self.statements:
                try:
                    found.append((statement, query(statement), query(sizes)))
                except (apsw.ConstraintError, RejectedError):
                    found.append((statement, "rejected", query(sizes)))
            return found


@contextmanager
def connected(dialect):
    if dialect is SQLITE:
        with closing(database("PRAGMA foreign_keys = ON")) as db:
            yield lambda sql: db.execute(sql).fetchall()
    else:
        with scratch(server_url(dialect), dialect) as db:
            yield db.query


@pytest.mark.parametrize(("dialect", "seeds"), [(SQLITE, 20), (MYSQL, 8), (POSTGRES, 8)])
def test_the_default_migration_changes_no_result(folder, dialect, seeds):
    migrated = Counter()
    for seed in range(seeds):
        application = Application(Random(seed), dialect)
        folder.write("schema.sql", application.sql)
        target = "mariadb 10.11" if dialect is MYSQL else None
        migration = migrate(folder, dialect=dialect, target=target)
        assert application.results(migration.steps) == application.results(), (seed, migration.script)
        migrated.update(proposal.split(":")[1] for proposal in migration.proposals)
    assert migrated["time-ordered-key"] >= 2
    assert len(migrated) >= 2


@pytest.mark.parametrize(("dialect", "seeds"), [(SQLITE, 14), (MYSQL, 7), (POSTGRES, 7)])
def test_the_rehearsal_refuses_any_edit_that_would_change_a_result(dialect, seeds):
    """These edits pass no rule, so only the rehearsal stands in their way."""
    outcomes = Counter()
    for seed in range(105, 105 + seeds):
        application = Application(Random(seed), dialect)
        changes = [TableEdits("item", (e.TimeOrderKey("id"),))]
        changes += [TableEdits("item", (e.DropIndex("item_code"),))] * ("item_code ON" in application.sql)
        changes += [TableEdits("sample", (e.RowidAlias("id"),))] * (dialect is SQLITE)
        if dialect is not SQLITE and "substr(new.id" in application.sql:
            # No trigger is sent to a server. The rules hold this change back.
            changes = changes[1:]
        for change in changes:
            try:
                migration = rehearsed(application, change)
            except (RefusedError, EditError) as refusal:
                outcomes["by the rehearsal" if "would change what" in str(refusal) else "impossible"] += 1
                continue
            assert migration.rehearsal.statements
            assert application.results(migration.steps) == application.results(), (seed, change)
            outcomes["made"] += 1
    assert outcomes["by the rehearsal"], outcomes
    assert outcomes["made"] >= 3


def rehearsed(application, change):
    dialect = application.dialect
    if dialect is SQLITE:
        return plan(application.sql, *change.edits, table=change.table)
    with scratch(server_url(dialect), dialect) as db:
        target = db.target
    applied = apply_changes(read_sql(application.sql, dialect), [change], target)
    return server.plan(applied, target=target, server=server_url(dialect))
