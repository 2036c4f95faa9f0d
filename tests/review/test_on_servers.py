"""What a review says of MySQL's and PostgreSQL's migrations without rows, against what the servers do."""

import pytest

import idlint
from idlint.engine.servers import RejectedError, scratch
from idlint.model.engine import Dialect
from tests.servers import server_url

MY, PG = Dialect.MYSQL, Dialect.POSTGRES
START = """CREATE TABLE shelf (id int PRIMARY KEY, title varchar(9), room int);
CREATE TABLE book (id int PRIMARY KEY, shelf_id int, isbn varchar(13), note text);
"""
DROP = "ALTER TABLE book DROP COLUMN isbn;"
RENAME = "ALTER TABLE book RENAME COLUMN isbn TO code;"
JOINED = "FROM book b JOIN shelf s ON s.id = b.shelf_id"


def view(query):
    return f"CREATE VIEW v AS {query};\n"


PLAIN = view("SELECT isbn FROM book")


def review(folder, dialect, first, second, rule, more="", **options):
    text = f"-- migrations/1_a.up.sql --\n{first}\n-- migrations/2_b.up.sql --\n{second}\n{more}"
    return folder.project(text, dialect=dialect.value, select=rule, **options).findings


def review_all(folder, dialect, histories, rule):
    """The findings of each (first, second), from one run."""
    for n, history in enumerate(histories):
        for name, text in zip(("1_a", "2_b"), history, strict=True):
            folder.write(f"m{n}/{name}.up.sql", text)
    paths = [f"m{n}" for n in range(len(histories))]
    report = idlint.check(*paths, cwd=folder.root, bench=False, latest=1, dialect=dialect.value, select=rule)
    return [[finding for finding in report.findings if finding.schema == path] for path in paths]


def apply(db, script):
    for statement in filter(str.strip, script.split(";")):
        db.execute(statement)


#: The start, the migration, and the servers on which it fails or breaks the view.
VIEWS = [
    (PLAIN, DROP, (MY, PG)),
    (PLAIN, RENAME, (MY,)),
    (PLAIN, f"UPDATE book SET note = isbn;\n{DROP}", (MY, PG)),
    (PLAIN, "ALTER TABLE book DROP COLUMN note;", ()),
    (PLAIN, "ALTER TABLE book DROP COLUMN isbn CASCADE;", (MY,)),
    (PLAIN, f"DROP VIEW v;\n{DROP}\n{view('SELECT id FROM book')}", ()),
    (PLAIN, f"{DROP}\nDROP VIEW v;", (PG,)),
    (PLAIN, f"{DROP}\nALTER TABLE book ADD isbn text;", (PG,)),
    (PLAIN, f"CREATE OR REPLACE VIEW v AS SELECT CAST(note AS {{text}}) AS isbn FROM book;\n{DROP}", ()),
    (
        PLAIN + "ALTER TABLE book DROP isbn CASCADE; ALTER TABLE book ADD isbn text;",
        "DROP VIEW IF EXISTS v;",
        (),
    ),
    (view("SELECT * FROM book"), DROP, (MY, PG)),
    (view("SELECT * FROM book") + "ALTER TABLE book ADD late int;", "ALTER TABLE book DROP late;", ()),
    (view("SELECT count(*) AS n FROM book"), DROP, ()),
    (view(f"SELECT s.* {JOINED}"), DROP, ()),
    (view(f"SELECT title {JOINED} WHERE b.isbn > ''"), DROP, (MY, PG)),
    (view(f"SELECT title, lower(isbn) AS isbn {JOINED}"), DROP, (MY, PG)),
    (view(f"SELECT title AS isbn {JOINED} ORDER BY isbn"), DROP, ()),
    (view("SELECT 'isbn' AS isbn FROM book"), DROP, ()),
    (view("WITH book AS (SELECT title AS isbn FROM shelf) SELECT isbn FROM book"), DROP, ()),
    (view("SELECT b.isbn FROM (SELECT note AS isbn FROM book) b"), DROP, ()),
    (view("SELECT title FROM shelf UNION SELECT isbn FROM book"), DROP, (MY, PG)),
    (view("SELECT id FROM shelf WHERE title IN (SELECT isbn FROM book)"), DROP, (MY, PG)),
    ("", view("SELECT titel FROM shelf"), (MY, PG)),
    ("", view(f"SELECT b.id {JOINED} WHERE s.titel > ''"), (MY, PG)),
    ("", view("SELECT current_user AS who, title FROM shelf"), ()),
    ("", "ALTER TABLE book ADD isbn2 text;\n" + view("SELECT isbn2 FROM book"), ()),
    ("", PLAIN + "ALTER TABLE book RENAME COLUMN note TO notes;", ()),
]


@pytest.mark.parametrize("dialect", [MY, PG])
def test_a_views_column_is_reported_just_where_the_server_fails(folder, dialect):
    text = "char(13)" if dialect is MY else "varchar(13)"
    histories = [(START + first, second.format(text=text)) for first, second, _ in VIEWS]
    reviews = review_all(folder, dialect, histories, "broken-reference")
    with scratch(server_url(dialect), dialect) as db:
        for (first, second), (*_, broken_on), found in zip(histories, VIEWS, reviews, strict=True):
            apply(db, f"DROP VIEW IF EXISTS v; DROP TABLE IF EXISTS book, shelf; {first}")
            try:
                apply(
                    db,
                    second + "SELECT * FROM v" * ("VIEW IF" not in second and not second.endswith("VIEW v;")),
                )
                fails = False
            except RejectedError as error:
                # CASCADE takes PostgreSQL's view along, as it was asked to.
                fails = 'relation "v" does not exist' not in str(error)
            assert fails == (dialect in broken_on) == len(found), (first, second)


def test_the_finding_names_the_column_and_the_statement(folder):
    [left], [refused] = (
        review(folder, d, START + PLAIN, f"SELECT 1;\n{DROP}", "broken-reference") for d in (MY, PG)
    )
    assert left.message == "the view v names the column book.isbn, which does not exist"
    assert refused.message == "the view v names the column book.isbn, so PostgreSQL refuses to drop it"
    assert {(f.table, str(f.location)) for f in (left, refused)} == {("v", "migrations/2_b.up.sql:2")}


@pytest.mark.parametrize(
    "since",
    [
        "ALTER TABLE book DROP COLUMN note CASCADE;",
        "ALTER TABLE book RENAME isbn TO code; ALTER TABLE book RENAME shelf_id TO isbn;",
    ],
)
def test_a_view_that_postgresql_has_since_dropped_or_redirected_is_left_alone(folder, since):
    first = START + view("SELECT isbn, note FROM book") + since
    with scratch(server_url(PG), PG) as db:
        apply(db, first + DROP)
    assert review(folder, PG, first, DROP, "broken-reference") == ()


@pytest.mark.parametrize(("later", "count"), [("SELECT 1;", 1), ("DROP VIEW v;", 0)])
def test_a_shipped_migration_is_blamed_while_mysqls_view_stays_broken(folder, later, count):
    more = f"-- migrations/3_c.up.sql --\n{later}"
    assert len(review(folder, MY, START + PLAIN, DROP, "broken-reference", more, latest=None)) == count


MEMBER = """CREATE TABLE team (id int PRIMARY KEY);
CREATE TABLE member (id int PRIMARY KEY, email varchar(99), age int, CONSTRAINT one_email UNIQUE (email));
CREATE INDEX by_age ON member (age);
"""
BARE = "CREATE TABLE next (id bigint PRIMARY KEY, email varchar(99), age int);\n"
COPY = "INSERT INTO next SELECT * FROM member;\n"
SWAP = "DROP TABLE member;\nALTER TABLE next RENAME TO member;\n"
ASIDE = "ALTER TABLE member RENAME TO old;\nALTER TABLE next RENAME TO member;\n"
UNIQUE, INDEX = (
    "ALTER TABLE member ADD UNIQUE (email);\n",
    "CREATE INDEX IF NOT EXISTS by_age ON member (age);\n",
)
#: The migration, the columns that lose their index, and the finding's severity.
REBUILDS = [
    (BARE + COPY + SWAP, {"email", "age"}, "error"),
    (BARE + COPY + SWAP + UNIQUE, {"age"}, "warning"),
    (BARE + COPY + SWAP + UNIQUE + INDEX, set(), None),
    ("CREATE TABLE next AS SELECT * FROM member;\n" + SWAP + INDEX, {"id", "email"}, "error"),
    ("-- The email is no longer unique.\n" + BARE + COPY + SWAP + INDEX, {"email"}, None),
    ("ALTER TABLE member DROP CONSTRAINT one_email;\n" + BARE + COPY + SWAP + INDEX, {"email"}, None),
    (BARE + SWAP, {"email", "age"}, None),
]
OWN_REBUILDS = {
    MY: [
        ("CREATE TABLE next LIKE member;\n" + COPY + SWAP, set(), None),
        ("CREATE TABLE next LIKE member;\nALTER TABLE next DROP KEY by_age;\n" + COPY + SWAP, {"age"}, None),
        (BARE + COPY + "RENAME TABLE `member` TO old, next TO `member`;\n" + INDEX, {"email"}, "error"),
    ],
    PG: [
        ("CREATE TABLE next (LIKE member INCLUDING ALL);\n" + COPY + SWAP, set(), None),
        (
            "CREATE TABLE next (LIKE member INCLUDING ALL);\nDROP INDEX next_age_idx;\n" + COPY + SWAP,
            {"age"},
            None,
        ),
        ("CREATE TABLE next (LIKE member);\n" + COPY + SWAP, {"id", "email", "age"}, "error"),
        # The old table still has the index's name, so IF NOT EXISTS does nothing.
        (BARE + COPY + ASIDE + UNIQUE + INDEX, {"age"}, "warning"),
    ],
}
INDEXED = {
    MY: "SELECT column_name FROM information_schema.statistics"
    " WHERE table_schema = DATABASE() AND table_name = 'member'",
    PG: "SELECT attname FROM pg_index JOIN pg_attribute ON attrelid = indexrelid"
    " WHERE indrelid = 'member'::regclass",
}


@pytest.mark.parametrize("dialect", [MY, PG])
def test_a_rebuild_is_reported_for_what_the_server_loses_unasked(folder, dialect):
    with scratch(server_url(dialect), dialect) as db:
        for second, lost, severity in (*REBUILDS, *OWN_REBUILDS[dialect]):
            found = review(folder, dialect, MEMBER, second, "migration-loses-object")
            apply(db, f"DROP TABLE IF EXISTS member, old, team; {MEMBER}{second}")
            assert {"id", "email", "age"} - {name for (name,) in db.query(INDEXED[dialect])} == lost, second
            assert [f.severity for f in found] == [severity] * bool(severity), second
            assert all(f"on ({column})" in f.message for f in found for column in lost), second


def test_like_does_not_copy_a_foreign_key(folder):
    first = MEMBER + "ALTER TABLE member ADD FOREIGN KEY (age) REFERENCES team (id);"
    for dialect in (MY, PG):
        second = OWN_REBUILDS[dialect][0][0]
        with scratch(server_url(dialect), dialect) as db:
            apply(db, f"{first}{second} INSERT INTO member VALUES (1, 'orphan', 7)")
        [finding] = review(folder, dialect, first, second, "migration-loses-object")
        assert finding.message == "the rebuild of member loses the foreign key from (age) to team"


def test_an_index_that_the_next_migration_builds_is_not_lost(folder):
    more = "-- migrations/3_c.up.sql --\nCREATE INDEX CONCURRENTLY later ON member (age);"
    assert (
        review(folder, PG, MEMBER, BARE + COPY + SWAP + UNIQUE, "migration-loses-object", more, latest=3)
        == ()
    )
