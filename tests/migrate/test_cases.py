"""What the header of each file in tests/cases/migration says must be kept, or refused.

Each script is planned from the schema alone, so that only its own guards protect the rows.
"""

import pytest

from idlint.errors import RefusedError
from idlint.model import edits as e
from tests.conftest import CASES
from tests.migrate.careless import (
    SETTINGS,
    contents,
    database,
    ddl_in,
    migrate,
    plan,
    run,
    up,
)


def case(name):
    return database((CASES / "migration" / f"{name}.sql").read_text(encoding="utf-8"))


def migrated(name, *edits):
    db = case(name)
    assert run(db, up(plan(ddl_in(db), *edits))) == []
    assert db.execute("PRAGMA foreign_key_check").fetchall() == []
    return db


def rows_in(db):
    return {name: rows for name, rows in contents(db).items() if isinstance(name, str)}


def definition(db, name="t"):
    return db.execute("SELECT sql FROM sqlite_schema WHERE name = ?", (name,)).get


def offenders(name, *edits):
    """The script changes nothing, however it is run. Returns its reason, and what the query in that lists."""
    original = case(name)
    statements = up(plan(ddl_in(original), *edits))
    for setting in SETTINGS:
        db = case(name)
        reason, _, query = run(db, statements, setting)[0].partition(". To list them: ")
        assert contents(db) == contents(original)
    return reason.partition("idlint: ")[2], original.execute(query).fetchall()


def refusal(name, *edits):
    with pytest.raises(RefusedError) as caught:
        plan(ddl_in(case(name)), *edits)
    return str(caught.value)


def test_the_autoincrement_sequence_survives_a_rebuild():
    db = migrated("autoincrement", e.AddPublicId("public id"))
    assert db.execute("SELECT * FROM sqlite_sequence").fetchall() == [("t", 100)]


def test_an_id_that_is_referred_to_is_not_dropped():
    reason = refusal("autoincrement", e.DropSurrogateKey("id", ("user_id", "role_id")))
    assert "grant_log.t_id refers to t.id" in reason


def test_a_unique_index_needs_no_rebuild():
    db, page = case("autoincrement"), "SELECT rootpage FROM sqlite_schema WHERE name = 't'"
    after = migrated("autoincrement", e.AddIndex("pair", ("user_id", "role_id"), unique=True))
    assert definition(after, "pair") == "CREATE UNIQUE INDEX pair ON t (user_id, role_id)"
    assert after.execute(page).get == db.execute(page).get


def test_no_cascade_fires():
    db = migrated("cascade-on-drop", e.UseRowid())
    assert rows_in(db) == rows_in(case("cascade-on-drop"))


@pytest.mark.parametrize("setting", SETTINGS)
@pytest.mark.parametrize("legacy", [0, 1])
def test_the_connection_keeps_its_settings(setting, legacy):
    db = case("cascade-on-drop")
    db.pragma("legacy_alter_table", legacy)
    assert run(db, up(plan(ddl_in(db), e.UseRowid())), setting) == []
    assert rows_in(db) == rows_in(case("cascade-on-drop"))
    found = [db.pragma(name) for name in ("foreign_keys", "legacy_alter_table", "defer_foreign_keys")]
    assert found == [setting.startswith("keys on"), legacy, 0]


def test_checks_collations_comments_and_types_stay_as_they_were_written():
    db, original = migrated("check-collate-types", e.UseRowid()), case("check-collate-types")
    expected = definition(original).replace(" WITHOUT ROWID", "").replace("id BLOB", "id BLOB NOT NULL")
    assert definition(db) == expected
    assert rows_in(db) == rows_in(original)


def test_external_content_search_still_finds_the_right_row():
    db = migrated("fts5-implicit-rowid", e.TimeOrderKey("id"))
    found = "SELECT t.body FROM t_fts JOIN t ON t.rowid = t_fts.rowid WHERE t_fts MATCH 'banana'"
    assert db.execute(found).get == "banana"


def test_a_table_whose_rowids_are_indexed_keeps_them():
    assert "t_fts depends on the rowids of t" in refusal("fts5-implicit-rowid", e.UseWithoutRowid())


def test_generated_columns_stay_generated():
    db = migrated("generated-columns", e.IntegerKey("pk"))
    db.execute("UPDATE t SET qty = 5")
    assert db.execute("SELECT total, label FROM t").get == (15, "x5")


def test_references_with_no_column_do_not_follow_a_new_key():
    db = migrated("implicit-and-self-fk", e.IntegerKey("pk"))
    assert "REFERENCES t (id) DEFERRABLE INITIALLY DEFERRED" in definition(db)
    assert "REFERENCES t (id)" in definition(db, "kid")
    assert db.execute("SELECT count(*) FROM kid JOIN t ON t.id = kid.t_id").get == 2


def test_indexes_come_back_verbatim():
    indexes = "SELECT sql FROM sqlite_schema WHERE type = 'index' AND sql NOT NULL"
    db = migrated("indexes-and-stats", e.UseRowid())
    assert set(db.execute(indexes)) == set(case("indexes-and-stats").execute(indexes))


def test_statistics_are_gathered_again_where_the_database_has_them(tmp_path):
    db = database((CASES / "migration" / "indexes-and-stats.sql").read_text("utf-8"), tmp_path / "app.db")
    assert run(db, up(plan(ddl_in(db), e.UseRowid(), database=tmp_path / "app.db"))) == []
    analysed = db.execute("SELECT idx FROM sqlite_stat1 WHERE tbl = 't' ORDER BY 1").get
    assert analysed == ["sqlite_autoindex_t_1", "t_at", "t_live", "t_lower"]


def test_without_the_database_the_script_asks_for_statistics():
    assert any("ANALYZE" in note for note in plan(ddl_in(case("indexes-and-stats")), e.UseRowid()).notes)


@pytest.mark.parametrize(
    "edit", [e.AddIndex("pair", ("post_id", "tag_id"), True), e.DropSurrogateKey("id", ("post_id", "tag_id"))]
)
def test_duplicates_are_listed_and_never_removed(edit):
    assert offenders("link-duplicates", edit) == ("t has rows that repeat (post_id, tag_id)", [(1, 1, 2)])


@pytest.mark.parametrize(
    ("index", "reason"), [("t_code_u", "a foreign key of kid needs"), ("t_name", "view v is INDEXED BY")]
)
def test_an_index_that_something_needs_is_not_dropped(index, reason):
    assert reason in refusal("lookalike-redundant-index", e.DropIndex(index))


def test_only_the_index_that_repeats_the_key_is_offered_for_dropping(folder):
    report = folder.check(ddl_in(case("lookalike-redundant-index")))
    edits = [edit for finding in report.findings for proposal in finding.proposals for edit in proposal.edits]
    assert [edit.name for edit in edits if isinstance(edit, e.DropIndex)] == ["t_id"]


def test_a_rebuild_keeps_the_indexes_that_only_look_redundant():
    db = migrated("lookalike-redundant-index", e.UseRowid(), e.DropIndex("t_id"))
    kept = db.execute("SELECT name FROM pragma_index_list('t') WHERE origin = 'c' ORDER BY 1").get
    assert kept == ["t_code_name", "t_code_u", "t_name", "t_name_ci", "t_name_code"]
    assert db.execute("SELECT * FROM v").get == "n"


@pytest.mark.parametrize("edit", [e.UseWithoutRowid(), e.NotNull(("a_id", "b_id"))])
def test_nulls_in_a_key_stop_the_script(edit):
    assert offenders("null-in-pk", edit) == ("t.b_id holds NULL", [(1, None), (1, None)])


def test_ids_that_differ_only_in_case_are_not_merged():
    reason, listed = offenders("on-conflict", e.BinaryUuid("id"))
    assert (reason, listed) == ("t has rows that repeat (id)", [("aaaaaaaaaaaa4aaa8aaaaaaaaaaaaaaa", 2)])


def test_conflict_clauses_stay():
    db = migrated("on-conflict", e.IntegerKey("pk"))
    assert definition(db).count("ON CONFLICT") == 3
    assert db.execute("SELECT count(*) FROM t").get == 2


def test_triggers_stay_in_order_and_do_not_fire():
    db, original = migrated("triggers", e.UseRowid()), case("triggers")
    assert rows_in(db) == rows_in(original)
    for each in (db, original):
        each.execute("INSERT INTO inbox VALUES ('c'); DELETE FROM t WHERE name = 'c'")
    assert db.execute("SELECT * FROM audit").get == original.execute("SELECT * FROM audit").get


def test_text_that_is_no_uuid_is_listed_and_not_converted():
    reason, listed = offenders("uuid-malformed", e.BinaryUuid("id"))
    assert reason == "t.id holds a value that is not a UUID"
    assert [name for _, name in listed] == ["word", "braces", "short", "empty"]


def test_a_column_that_looks_like_a_reference_must_be_declared():
    assert "log.t_id" in refusal("uuid-text-dependents", e.BinaryUuid("id"))


@pytest.mark.parametrize(("view", "other"), [("admin", "api"), ("api", "admin")])
def test_a_view_that_treats_a_uuid_as_text_is_a_refusal(view, other):
    db = case("uuid-text-dependents")
    db.execute(f"DROP TABLE log; DROP VIEW {other}")
    with pytest.raises(RefusedError, match=f"view {view} .* uses id"):
        plan(ddl_in(db), e.BinaryUuid("id"))


def test_a_conversion_follows_declared_references_transitively(folder):
    db = case("uuid-text-dependents")
    db.execute("DROP VIEW admin; DROP VIEW api")
    folder.write(
        "schema.sql", ddl_in(db).replace("log(t_id TEXT);", "log(t_id TEXT); -- idlint: references=t.id")
    )
    assert run(db, up(migrate(folder, "t:binary-uuid"))) == []
    joined = (
        "SELECT typeof(id) FROM t JOIN profile ON profile.t_id = id JOIN photo ON p_id = id NATURAL JOIN log"
    )
    assert db.execute(joined).get == "blob"
    assert db.execute("INSERT INTO t (name) VALUES ('new') RETURNING typeof(id), length(id)").get == (
        "blob",
        16,
    )
