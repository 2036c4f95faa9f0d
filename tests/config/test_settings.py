import json
import shutil

import pytest

import idlint
from tests.conftest import CASES

SCHEMA = """
CREATE TABLE event (id BLOB PRIMARY KEY, data BLOB) WITHOUT ROWID;
CREATE TABLE event_copy (id BLOB PRIMARY KEY, data BLOB) WITHOUT ROWID;
CREATE TABLE country (code TEXT PRIMARY KEY) WITHOUT ROWID;
"""


def errors(folder, settings, name="idlint.toml", **options):
    folder.write(name, settings)
    return [f.table for f in folder.check(SCHEMA, **options).findings if f.severity == "error"]


@pytest.mark.parametrize(
    ("settings", "tables"),
    [
        ('key = "uuid4"', ["event", "event_copy"]),
        ('tables."*_copy".key = "uuid4"', ["event_copy"]),
        ('tables.event.columns.id.key = "UUIDv4"', ["event"]),
        ("tables.event.columns.data.bytes = 2000", ["event"]),
        ('key = "uuid4"\ntables.event.key = "ulid"', ["event_copy"]),
        ('key = "uuid4"\ntables.event.rows = 100', ["event_copy"]),
        ('key = "uuid4"\ntables.event.exposed = true', ["event_copy"]),
        ('key = "uuid4"\ntables.event.ignore = "random-clustered-key"', ["event_copy"]),
        ('key = "uuid4"\nignore = ["random-clustered-key"]', []),
        ('key = "uuid4"\nignore-files = ["*.sql"]', []),
        ('key = "uuid4"\nselect = ["text-uuid"]', []),
        ('[schemas."schema.sql"]\nkey = "uuid4"', ["event", "event_copy"]),
        ('[schemas."other/*"]\nkey = "uuid4"', []),
    ],
)
def test_a_setting_applies_to_a_column_a_glob_a_schema_or_the_project(folder, settings, tables):
    assert errors(folder, settings) == tables


def test_pyproject_holds_settings_too(folder):
    assert errors(folder, '[tool.idlint.tables.event]\nkey = "uuid4"', "pyproject.toml") == ["event"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("ending", ["\r\n", "\r"])
def test_settings_may_be_saved_in_any_common_way(folder, encoding, ending):
    text = '# caf\xe9\n[tables.event]\nkey = "uuid4"\n'.replace("\n", ending)
    (folder.root / "idlint.toml").write_bytes(text.encode(encoding))
    assert folder.check(SCHEMA).count(idlint.Severity.ERROR) == 1


def test_a_flag_beats_the_settings_which_beat_the_inputs_pragmas(folder):
    folder.write("idlint.toml", "page-size = 8192\ncommit-size = 50")
    sql = f"PRAGMA page_size = 1024; PRAGMA cache_size = -500; {SCHEMA}"
    profile = folder.check(sql, commit_size=7).profiles["schema.sql"]
    assert (profile.page_size, profile.cache_kib, profile.commit_size) == (8192, 500, 7)


def test_a_cache_size_that_is_given_is_known_to_be_the_users(folder):
    profiles = [folder.check(SCHEMA, **given).profiles["schema.sql"] for given in ({}, {"cache_size": 2000})]
    assert [profile.cache_declared for profile in profiles] == [False, True]


def test_what_the_first_release_wrote_still_means_the_same(folder):
    """Its `init` wrote the settings, and its `check` the report."""
    shutil.copytree(CASES / "released-settings", folder.root, dirs_exist_ok=True)

    def within(old, new):
        if isinstance(old, dict):
            return all(within(value, new[name]) for name, value in old.items() if name not in prose)
        return len(old) == len(new) and all(map(within, old, new)) if isinstance(old, list) else old == new

    prose = ("message", "label", "help", "advice", "reason", "version")
    assert within(json.loads((folder.root / "report.json").read_bytes()), folder.json("--no-bench"))


def test_paths_and_fail_on_come_from_the_settings(folder):
    folder.write("odd/place.sql", SCHEMA)
    folder.write("schema.sql", "CREATE TABLE other (id INTEGER PRIMARY KEY);")
    folder.write("idlint.toml", 'paths = ["odd/place.sql"]\nfail-on = "warning"')
    report = idlint.check(cwd=folder.root, bench=False)
    assert ([schema.path for schema in report.schemas], report.exit_code) == (["odd/place.sql"], 1)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("\nfail_on = 'never'", "idlint.toml:2: unknown setting 'fail_on'; did you mean 'fail-on'?"),
        ("[tables.event]\nkey = 'uuid44'", "idlint.toml:2: .* did you mean 'uuid4'"),
        ("[tables.evnt]\nrows = 5", "idlint.toml:1: there is no table 'evnt'; did you mean 'event'"),
        ("tables.event.columns.dta.bytes = 5", "event has no column 'dta'; did you mean 'data'"),
        ("ignore = ['text-uid']", "did you mean 'text-uuid'"),
        ("[schemas.'shema.sql']", "did you mean 'schema.sql'"),
        ("rows = -4", "not a count"),
        ("page-size = 1000", "power of two"),
        ("tables = 3", "must be a section"),
        ("rows = ", "idlint.toml is not valid TOML"),
    ],
)
def test_a_mistake_is_an_error_that_names_its_place_and_the_nearest_word(folder, settings, message):
    with pytest.raises(idlint.IdlintError, match=message):
        errors(folder, settings)


def test_settings_for_a_schema_file_hold_for_the_migrations_that_build_on_it(folder):
    folder.write("db/schema.sql", "CREATE TABLE t (id INTEGER PRIMARY KEY);")
    folder.write("db/migrations/001_name.sql", "ALTER TABLE t ADD COLUMN name TEXT;")
    folder.write("idlint.toml", '[schemas."db/schema.sql".tables.t]\nrows = 7')
    [schema] = idlint.check(cwd=folder.root, bench=False).schemas
    assert (schema.table("t").rows.value, len(schema.table("t").columns)) == (7, 2)
