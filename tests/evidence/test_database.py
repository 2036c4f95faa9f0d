"""Real rows as evidence, and the settings that `init` draws from them."""

import tomllib
import uuid
from contextlib import closing
from random import Random

import apsw
import pytest

import idlint
from idlint.report import FORMATS

EVENT = "CREATE TABLE event (id {} PRIMARY KEY, body TEXT) {};"
CLUSTERED = EVENT.format("BLOB", "WITHOUT ROWID")
LINK = """
CREATE TABLE post (id INTEGER PRIMARY KEY);
CREATE TABLE tag (id INTEGER PRIMARY KEY);
CREATE TABLE post_tag (post_id INT NOT NULL REFERENCES post, tag_id INT NOT NULL REFERENCES tag);
"""


def v4(n):
    return uuid.UUID(int=Random(n).getrandbits(128), version=4)


def v7(n):
    return uuid.UUID(int=(1_767_225_600_000 + n) << 80 | 7 << 76 | 2 << 62 | Random(n).getrandbits(62))


def database(folder, schema, table, rows):
    path = folder.root / "app.db"
    with closing(apsw.Connection(str(path))) as db, db:
        db.execute(schema)
        db.executemany(f"INSERT INTO {table} VALUES (?, ?)", rows)
    return path


@pytest.mark.parametrize(
    ("form", "storage", "make", "generator"),
    [
        ("BLOB", "WITHOUT ROWID", lambda n: v4(n).bytes, "uuid4"),
        ("BLOB", "WITHOUT ROWID", lambda n: v7(n).bytes, "uuid7"),
        ("TEXT", "", lambda n: f"evt_{v4(n)}", "uuid4"),
        ("TEXT", "", lambda n: Random(n).randbytes(10).hex(), "random"),
        ("TEXT", "", lambda n: Random(n).randbytes(32).hex(), "hash"),
        ("TEXT", "", lambda n: f"{n:06x}{Random(n).randbytes(8).hex()}", "timestamp"),
        ("TEXT", "", lambda n: str(v4(n) if n < 400 else v7(n)), "uuid7"),
        ("TEXT", "", lambda n: f"user {Random(n).random()}", None),
    ],
)
def test_sampled_keys_show_their_generator(folder, form, storage, make, generator):
    schema = EVENT.format(form, storage)
    database(folder, schema, "event", [(make(n), "") for n in range(500)])
    key = folder.check(schema, db="app.db").schemas[0].table("event").column("id").key
    assert (key.generator and key.generator.name) == generator


def test_the_benchmark_uses_the_real_count_and_sizes_and_the_file_is_untouched(folder):
    path = database(folder, CLUSTERED, "event", [(v4(n).bytes, "x" * 1500) for n in range(3000)])
    before = path.read_bytes()
    report = idlint.check("app.db", cwd=folder.root, rows=100)
    assert {f.rule for f in report.findings} == {"random-clustered-key", "oversize-without-rowid"}
    found = report.recommendations[0].outcome.measurement
    assert found.rows == 3000
    assert found.current.bytes_per_row == pytest.approx(len(before) / 3000, rel=0.05)
    assert (path.read_bytes(), list(folder.root.iterdir())) == (before, [path])


def test_a_large_tables_count_is_estimated(folder):
    database(folder, EVENT.format("INTEGER", ""), "event", [(n * 7, "abc") for n in range(200_000)])
    [schema] = idlint.check("app.db", cwd=folder.root, bench=False, rows=1000).schemas
    assert schema.table("event").rows.value == pytest.approx(200_000, rel=0.2)


@pytest.mark.parametrize(("repeats", "severity"), [(3, "error"), (60, "note")])
def test_real_duplicates_hold_the_unique_key_back(folder, repeats, severity):
    database(folder, LINK, "post_tag", [(n, 1) for n in (*range(100), *range(repeats))])
    report = folder.check(LINK, db="app.db", select="missing-uniqueness")
    [finding] = report.findings
    assert (finding.severity, report.recommendations) == (severity, ())
    assert finding.proposals[0].obstacle.startswith(f"{repeats} of {100 + repeats} rows")


@pytest.mark.parametrize(
    ("stored", "declared", "severity"),
    [(30, "", "error"), (30, "rows=50", "note"), (40_000, "rows=50", "error")],
)
def test_real_rows_raise_the_expected_size_and_only_a_declaration_lowers_it(
    folder, stored, declared, severity
):
    database(folder, CLUSTERED, "event", [(v4(n).bytes, "x" * 90) for n in range(stored)])
    [finding] = folder.check(f"-- idlint: key=uuid4 {declared}\n{CLUSTERED}", db="app.db").findings
    assert finding.severity == severity


@pytest.mark.parametrize(("stored", "recommended"), [(30, []), (1000, ["post_tag:add-unique"])])
def test_enough_rows_with_no_repeat_confirm_a_guessed_key(folder, stored, recommended):
    guessed = LINK.replace("REFERENCES tag", "")
    database(folder, guessed, "post_tag", [divmod(n, 10) for n in range(stored)])
    report = folder.check(guessed, db="app.db", select="missing-uniqueness")
    assert [p.id for advice in report.recommendations for p in advice.proposals] == recommended


@pytest.mark.parametrize(("odd", "found"), [(str(v4(0)), 1), ("system", 0), (f"evt_{v4(0)}", 0)])
def test_one_stored_id_that_is_no_uuid_keeps_the_column_text(folder, odd, found):
    schema = EVENT.format("TEXT", "")
    database(folder, schema, "event", [(odd, ""), *((str(v4(n)), "") for n in range(1, 50))])
    assert len(folder.check(schema, db="app.db", select="text-uuid").findings) == found


def test_no_stored_value_reaches_any_report(folder):
    schema = EVENT.format("TEXT", "WITHOUT ROWID")
    ids = [str(v4(n)) for n in range(2000)]
    database(folder, schema, "event", [(key, "confidential") for key in ids])
    report = idlint.check("app.db", cwd=folder.root, cache_size=10)
    assert report.count(idlint.Severity.ERROR) == 1
    for name in FORMATS:
        text = idlint.render(report, name, verbose=True)
        assert not any(value in text for value in ("confidential", *ids))


def test_a_database_of_other_tables_is_an_error(folder):
    database(folder, LINK, "post_tag", [])
    with pytest.raises(idlint.IdlintError, match=r"app\.db has none of the tables"):
        folder.check(CLUSTERED, db="app.db")


def test_init_keeps_what_the_rows_showed_for_a_run_without_them(folder):
    database(folder, CLUSTERED, "event", [(v4(n).bytes, "x" * 90) for n in range(30_000)])
    folder.write("schema.sql", CLUSTERED)
    assert folder.run("init", "--db", "app.db").returncode == 0
    written = (folder.root / "idlint.toml").read_text(encoding="utf-8")
    assert "# rows = 30000" in written
    assert tomllib.loads(written)["tables"]["event"] == {
        "columns": {"id": {"key": "uuid4"}, "body": {"bytes": 90}},
    }
    assert [finding.severity for finding in folder.check(CLUSTERED).findings] == ["error"]
    again = folder.run("init")
    assert (again.returncode, (folder.root / "idlint.toml").read_text(encoding="utf-8")) == (2, written)
