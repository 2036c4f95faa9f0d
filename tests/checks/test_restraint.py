"""Advice that would break the application is withheld, with its reason. Its safe twin is still given."""

import re
from dataclasses import replace

import pytest

import idlint
from idlint.advise.ranking import rank
from idlint.checks.registry import RULES
from idlint.checks.run import check_schema
from idlint.config.declarations import declarations_for
from idlint.config.settings import Settings
from idlint.evidence.gather import gather
from idlint.evidence.source import SourceFacts
from idlint.model.evidence import CodeChange, Evidence, KeyUse, Mention, MentionKind, Source, UseKind
from idlint.model.generators import GENERATORS
from idlint.model.location import Location
from idlint.model.profile import Profile
from idlint.report import FORMATS
from tests.edit.schemas import read

CODE = Location("app.py", 7, 5, 10)
KEYS = {
    "sqlite": "id TEXT NOT NULL PRIMARY KEY DEFAULT (lower(hex(randomblob(16))))",
    "mysql": "id CHAR(36) PRIMARY KEY DEFAULT (uuid())",
    "postgres": "id uuid PRIMARY KEY DEFAULT gen_random_uuid()",
}
CHILD = "); CREATE TABLE line (n INT PRIMARY KEY, order_id CHAR(36)"
TRIGGER = (
    "); CREATE FUNCTION fill() RETURNS trigger AS $$ BEGIN NEW.ref := {}; RETURN NEW; END $$ LANGUAGE"
    " plpgsql; CREATE TRIGGER g BEFORE INSERT ON orders FOR EACH ROW EXECUTE FUNCTION fill()"
)
LABEL = "CREATE FUNCTION label(uuid) RETURNS text AS 'SELECT left($1::text, 8)' LANGUAGE sql IMMUTABLE"


def offered(findings, kind):
    return sorted({p.table for f in findings for p in f.proposals if p.kind == kind and not p.obstacle})


def orders(folder, dialect, rest):
    return folder.check(f"CREATE TABLE orders ({KEYS[dialect]}, ref VARCHAR(40){rest};", dialect=dialect)


def with_facts(sql, **facts):
    """The findings, given what the source says of each table or (table, column)."""
    schema = read(sql)
    located = {
        kind: {(schema.path, *name.split(".")): tuple(said) for name, said in by_name.items()}
        for kind, by_name in facts.items()
    }
    schema = gather(schema, Profile(), declarations_for(schema, Settings()), SourceFacts(**located))
    return rank(check_schema(schema, Profile(), RULES))


def made(generator="uuid4", source=Source.CODE, altered=CODE):
    return Evidence(source, GENERATORS[generator], CODE, "", change=CodeChange(altered, "uuid7()"))


@pytest.mark.parametrize(
    ("dialect", "rest"),
    [
        ("sqlite", ", short AS (upper(substr(id, 1, 8))))"),
        ("sqlite", ", whole AS (upper(id)), short AS (printf('%.8s', whole)))"),
        ("sqlite", "); CREATE INDEX shard ON orders (unicode(id) % 4)"),
        ("sqlite", "); CREATE VIEW v AS SELECT substr(o.id, 1, 6) FROM orders AS o"),
        ("sqlite", "); CREATE VIEW v AS SELECT * FROM orders; CREATE VIEW w AS SELECT unicode(id) FROM v"),
        ("sqlite", "); CREATE VIEW sample AS SELECT * FROM orders WHERE id < '1'"),
        ("sqlite", "); CREATE TRIGGER g AFTER INSERT ON orders BEGIN SELECT substr(new.id, 1, 8); END"),
        ("sqlite", f"{CHILD} REFERENCES orders, folder AS (substr(order_id, 1, 2)))"),
        ("sqlite", f"{CHILD}, folder AS (substr(order_id, 1, 2)))"),
        ("mysql", ", short CHAR(8) DEFAULT (left(id, 8)))"),
        ("mysql", ", UNIQUE KEY short (id(8)))"),
        ("postgres", ", short text GENERATED ALWAYS AS (id::text::varchar(8)) STORED)"),
        ("postgres", "); CREATE UNIQUE INDEX short ON orders (split_part(id::text, '-', 1))"),
        ("postgres", '); CREATE INDEX short ON orders ("left"((id)::text, 8))'),
        ("postgres", "); CREATE INDEX shard ON orders (ref) WHERE ((id)::text ~~ 'a%'::text)"),
        ("postgres", ", CHECK (ref = left(id::text, 8)))"),
        ("postgres", ", CHECK (uuid_extract_version(id) = 4))"),
        ("postgres", ") PARTITION BY RANGE (id)"),
        ("postgres", TRIGGER.format("left(NEW.id::text, 8)")),
        ("postgres", f"{TRIGGER.format('label(NEW.id)')}; {LABEL}"),
        ("postgres", f"); {LABEL}; CREATE UNIQUE INDEX short ON orders (label(id))"),
    ],
)
def test_a_key_of_which_the_schema_uses_a_part_stays_as_it_is(folder, dialect, rest):
    findings = orders(folder, dialect, rest).findings
    assert offered(findings, "time-ordered-key") == []
    [finding] = [f for f in findings if f.rule.startswith("random-")]
    assert "(schema.sql:1)" in finding.help


@pytest.mark.parametrize(
    ("dialect", "rest"),
    [
        ("sqlite", ", short AS (substr(ref, 1, 8)), CHECK (length(id) = 32))"),
        ("sqlite", f"{CHILD}, id); CREATE VIEW v AS SELECT substr(l.id, 1, 6), o.id FROM orders o, line l"),
        ("sqlite", "); CREATE VIEW short_orders (id) AS SELECT id FROM orders"),
        ("mysql", ", shard CHAR(2) AS (left(md5(id), 2)))"),
        ("postgres", ") PARTITION BY HASH (id)"),
        ("postgres", TRIGGER.format("NEW.id || left(NEW.ref, 8)")),
    ],
)
def test_a_key_that_is_used_whole_becomes_time_ordered(folder, dialect, rest):
    assert offered(orders(folder, dialect, rest).findings, "time-ordered-key") == ["orders"]


@pytest.mark.parametrize(
    ("table", "is_secret"),
    [
        *((name, True) for name in ("sessions", "guest_sessions", "download_links", "email_verifications")),
        ("usersessions", True),
        *((name, False) for name in ("chat_sessions", "session_events", "links", "users")),
    ],
)
@pytest.mark.parametrize("dialect", ["mysql", "postgres"])
def test_a_credential_stays_as_it_is_whatever_stands_beside_it(folder, dialect, table, is_secret):
    report = folder.check(f"CREATE TABLE {table} ({KEYS[dialect]}, token_hash TEXT);", dialect=dialect)
    assert offered(report.findings, "time-ordered-key") == ([] if is_secret else [table])


@pytest.mark.parametrize(
    "columns",
    [
        f"{KEYS['postgres']}, max_downloads int",
        "id bigserial PRIMARY KEY, feed_uuid uuid UNIQUE DEFAULT gen_random_uuid()",
    ],
)
def test_an_id_that_is_handed_out_stays_as_it_is(folder, columns):
    assert folder.check(f"CREATE TABLE files ({columns});", dialect="postgres").findings == ()


@pytest.mark.parametrize(
    ("value", "tables"),
    [("hex(randomblob(16))", ["t"]), ("hex(randomblob(4))", []), ("substr(hex(randomblob(16)), 1, 8)", [])],
)
def test_a_trigger_that_makes_short_ids_is_left_alone(folder, value, tables):
    sql = f"""CREATE TABLE t (id TEXT PRIMARY KEY, a);
    CREATE TRIGGER g AFTER INSERT ON t BEGIN UPDATE t SET id = {value} WHERE id IS NULL; END;"""
    assert offered(folder.check(sql).findings, "time-ordered-key") == tables


@pytest.mark.parametrize("kind", UseKind)
@pytest.mark.parametrize("storage", ["", "WITHOUT ROWID"])
def test_what_the_code_does_with_a_key_is_given_as_the_reason(kind, storage):
    sql = f"CREATE TABLE t (id TEXT NOT NULL PRIMARY KEY, a) {storage};"
    findings = with_facts(sql, keys={"t.id": [made()]}, uses={"t.id": [KeyUse(kind, CODE, "it is so")]})
    assert offered(findings, "time-ordered-key") == []
    assert offered(findings, "binary-uuid") == ["t"] * (kind is UseKind.SHARED)
    assert any("since it is so (app.py:7)" in finding.help for finding in findings)


def test_a_shared_line_is_changed_only_if_that_is_safe_for_every_table_behind_it():
    sql = "".join(f"CREATE TABLE {t} (id TEXT NOT NULL PRIMARY KEY, a);" for t in ("note", "post", "invite"))
    keys = {"note.id": [made()], "post.id": [made(altered=replace(CODE, line=20))], "invite.id": [made()]}
    findings = with_facts(sql, keys=keys)
    assert offered(findings, "time-ordered-key") == ["post"]
    assert any(f.table == "note" and "also makes invite.id" in f.help for f in findings)
    del keys["invite.id"]
    assert offered(with_facts(sql, keys=keys), "time-ordered-key") == ["note", "post"]


@pytest.mark.parametrize(
    ("column", "comment", "tables"),
    [
        ("event_id", "", []),
        ("stripe_id", "", []),
        ("id", "", ["events"]),
        ("event_id", "key=uuid4", ["events"]),
    ],
)
def test_an_id_that_may_be_received_is_not_made_another_way(folder, column, comment, tables):
    sql = f"CREATE TABLE events ({column} BLOB PRIMARY KEY, a) WITHOUT ROWID; -- idlint: rows=1M {comment}"
    assert offered(folder.check(sql).findings, "time-ordered-key") == tables


@pytest.mark.parametrize("name", [name for name in FORMATS if name != "concise"])
def test_every_format_gives_each_obstacle_and_no_list_advises_what_was_withheld(folder, name):
    sql = "".join(f"CREATE TABLE t{n} (from{n}_id BLOB PRIMARY KEY, a) WITHOUT ROWID;\n" for n in range(6))
    text = " ".join(idlint.render(folder.check(sql), name).replace("\\", "").split())
    assert all(re.search(f"nothing shows that the application makes \\W*from{n}", text) for n in range(6))
    assert name == "sarif" or "Generate time-ordered ids" not in text


@pytest.mark.parametrize(
    ("default", "tables"),
    [
        ("gen_random_uuid()::text", ["t"]),
        ("replace(gen_random_uuid()::text, '-', '')", ["t"]),
        ("'cus_' || gen_random_uuid()::text", []),
        ("concat(uuidv7(), '.png')", []),
        ("left(uuidv7()::text, 13)", []),
    ],
)
def test_only_a_whole_bare_uuid_is_stored_as_bytes(folder, default, tables):
    report = folder.check(f"CREATE TABLE t (id text PRIMARY KEY DEFAULT ({default}));", dialect="postgres")
    assert [finding.table for finding in report.findings if finding.rule == "text-uuid"] == tables


@pytest.mark.parametrize(("second", "tables"), [("uuid7", ["t"]), ("cuid", [])])
def test_a_generator_that_is_outranked_must_make_uuids_too(second, tables):
    keys = {"t.id": [made(), made(second, Source.MODEL)]}
    findings = with_facts("CREATE TABLE t (id TEXT NOT NULL PRIMARY KEY);", keys=keys)
    assert offered(findings, "binary-uuid") == tables


@pytest.mark.parametrize(
    ("dialect", "indexes", "dropped"),
    [
        ("postgres", "INDEX a ON t (x DESC NULLS LAST); INDEX b ON t (x, y)", []),
        ("postgres", "INDEX a ON t (x DESC NULLS LAST); INDEX b ON t (x NULLS FIRST, y)", ["a"]),
        ("postgres", "INDEX a ON t (x); INDEX b ON t (x); ALTER TABLE t CLUSTER ON b", ["a"]),
        ("postgres", "UNIQUE INDEX a ON t (id); ALTER TABLE t REPLICA IDENTITY USING INDEX a", []),
        ("postgres", "UNIQUE INDEX a ON t (x) NULLS NOT DISTINCT; ALTER TABLE t ADD UNIQUE (x)", []),
        ("postgres", "UNIQUE INDEX a ON t (x); ALTER TABLE t ADD UNIQUE (x) DEFERRABLE", []),
        ("postgres", "UNIQUE INDEX a ON t (x); ALTER TABLE t ADD UNIQUE NULLS NOT DISTINCT (x)", ["a"]),
        ("mysql", "INDEX a ON t (x); INDEX b ON t (x, y) INVISIBLE", []),
        ("mysql", "INDEX a ON t (x); INDEX b ON t (x, y) IGNORED", []),
    ],
)
def test_an_index_with_a_duty_of_its_own_is_kept(folder, dialect, indexes, dropped):
    statements = (each if each.startswith("ALTER") else f"CREATE {each}" for each in indexes.split("; "))
    sql = f"CREATE TABLE t (id bigint PRIMARY KEY, x int, y int); {'; '.join(statements)};"
    report = folder.check(sql, dialect=dialect)
    assert ([finding.index for finding in report.findings], report.unchecked) == (dropped, ())


def test_a_unique_index_that_overrules_on_conflict_is_kept(folder):
    sql = "CREATE TABLE t (x UNIQUE ON CONFLICT REPLACE); CREATE UNIQUE INDEX a ON t (x);"
    assert folder.check(sql).findings == ()
    assert len(folder.check(sql.replace("ON CONFLICT REPLACE", "")).findings) == 1


@pytest.mark.parametrize(
    ("dialect", "wide", "says"),
    [
        ("sqlite", "x, y", True),
        ("mysql", "x, y", True),
        ("mysql", "x, id, y", False),
        ("postgres", "x, y", False),
    ],
)
def test_the_order_that_only_the_narrow_index_gives_is_said(folder, dialect, wide, says):
    sql = "CREATE TABLE t (id INTEGER PRIMARY KEY, x INT, y INT); CREATE INDEX a ON t (x);"
    sql += f"CREATE INDEX b ON t ({wide});"
    [finding] = folder.check(sql, dialect=dialect).findings
    assert ("the rows of one x in order of id" in finding.help) == says


LINK = """
CREATE TABLE a (id INTEGER PRIMARY KEY); CREATE TABLE b (id INTEGER PRIMARY KEY);
CREATE TABLE a_b (id INTEGER PRIMARY KEY, a_id INT NOT NULL REFERENCES a, b_id INT NOT NULL REFERENCES b {});
CREATE INDEX by_a ON a_b (a_id); CREATE INDEX by_b ON a_b (b_id);
"""


@pytest.mark.parametrize(
    ("sql", "table", "mention", "kind"),
    [
        (LINK.format(""), "a_b", MentionKind.INDEX_HINT, "drop-index"),
        (LINK.format(", UNIQUE (a_id, b_id)"), "a_b", MentionKind.INDEX_HINT, "drop-index"),
        (LINK.format(""), "a_b", MentionKind.INDEX_HINT, "drop-surrogate-key"),
        (LINK.format(""), "a_b", MentionKind.ROWID, "drop-surrogate-key"),
        ("CREATE TABLE t (id INT PRIMARY KEY NOT NULL);", "t", MentionKind.ROWID, "rowid-alias"),
        ("CREATE TABLE t (word TEXT PRIMARY KEY NOT NULL);", "t", MentionKind.ROWID, "use-without-rowid"),
    ],
)
def test_what_the_code_names_is_kept(sql, table, mention, kind):
    assert offered(with_facts(sql), kind) == [table]
    assert offered(with_facts(sql, mentions={table: [Mention(mention, ("BY_A",), CODE)]}), kind) == []


@pytest.mark.parametrize(
    "table",
    [
        "(id INT PRIMARY KEY NOT NULL REFERENCES users)",
        "(user_id INT PRIMARY KEY NOT NULL)",
        "(github_id BIGINT PRIMARY KEY NOT NULL)",
        "(id INT PRIMARY KEY NOT NULL DEFAULT 1)",
        "(id INT PRIMARY KEY); CREATE TRIGGER g AFTER INSERT ON t BEGIN UPDATE t SET id = 100 + id; END",
        "(id INT PRIMARY KEY); CREATE TRIGGER g BEFORE INSERT ON t WHEN new.id IS NULL BEGIN SELECT 1; END",
        "(id INT PRIMARY KEY NOT NULL); CREATE VIEW v AS SELECT rowid FROM t",
        "(id INT PRIMARY KEY NOT NULL); INSERT INTO t VALUES ('none')",
    ],
)
def test_a_key_that_sqlite_must_not_number_stays_beside_the_rowid(folder, table):
    sql = f"CREATE TABLE users (id INTEGER PRIMARY KEY); CREATE TABLE t {table};"
    report = folder.check(sql, select="not-rowid-alias")
    assert [finding.severity for finding in report.findings] == ["note"]
    assert (offered(report.findings, "rowid-alias"), report.recommendations) == ([], ())
