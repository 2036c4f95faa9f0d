"""Nothing is measured twice, and no state of the cache can spoil a run."""

import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest

import idlint
from idlint.measure import Request, measure_all
from idlint.measure.budget import Budget
from idlint.measure.cache import Cache, cache_folder
from idlint.measure.sqlite import SqliteEngine
from idlint.model.edits import TimeOrderKey
from idlint.model.measurement import KEY_COSTS, Verdict, Workload
from idlint.model.profile import Profile
from tests.measure.schemas import schema_of

PROFILE = Profile(rows=2000)


@pytest.fixture(scope="module")
def schema():
    return schema_of("""
        CREATE TABLE a (id BLOB PRIMARY KEY, x INT); -- idlint: key=uuid4
        CREATE INDEX a_x ON a (x);
        CREATE TABLE "b b" (id BLOB PRIMARY KEY, y INT); -- idlint: key=uuid4
        CREATE INDEX by_y ON "b b" (y);
        CREATE TABLE c (id TEXT PRIMARY KEY, x INT); -- idlint: key=uuid4
    """)


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("IDLINT_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def runs(monkeypatch):
    """The table of each run that reached the engine."""
    tables, measure = [], SqliteEngine.measure

    def counted(self, run, *rest):
        tables.append(run.versions[0].table)
        return measure(self, run, *rest)

    monkeypatch.setattr(SqliteEngine, "measure", counted)
    return tables


def measure(schema, *tables, profile=PROFILE, **options):
    requests = [Request(schema, table, (TimeOrderKey("id"),), KEY_COSTS, profile) for table in tables]
    return measure_all(requests, **options)


def test_tables_that_differ_only_in_names_share_a_run_and_keep_their_names(schema, runs, home):
    first, second, _ = (o.measurement.current for o in measure(schema, "a", "b b", "c", cache=False))
    assert len(runs) == 2
    assert first.costs == second.costs
    assert [(tree.name, tree.columns) for tree in second.trees][::2] == [("b b", ()), ("by_y", ("y",))]
    assert not home.exists()


def test_a_second_run_measures_nothing_until_the_profile_changes(schema, runs):
    assert measure(schema, "a") == measure(schema, "a")
    assert len(runs) == 1
    measure(schema, "a", profile=replace(PROFILE, page_size=8192))
    assert len(runs) == 2


def test_a_cached_change_still_names_its_workload_by_the_enum(schema):
    small = replace(PROFILE, commit_size=20)
    for _ in ("measured", "cached"):
        assert measure(schema, "a", profile=small)[0].measurement.changes[0].workload is Workload.BULK_INSERT


@pytest.mark.skipif(sys.platform != "linux", reason="each system has its own place")
def test_the_folder_is_the_chosen_one_or_else_the_systems(home, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert cache_folder() == home
    monkeypatch.delenv("IDLINT_CACHE_DIR")
    assert cache_folder() == tmp_path / "idlint"


def test_a_spent_budget_leaves_unmeasured_only_what_is_not_cached(schema):
    measure(schema, "a")
    known, late = measure(schema, "a", "c", budget=Budget(0))
    assert known.measurement
    assert (late.verdict, late.reason) == (Verdict.UNMEASURED, "the time budget ran out")
    assert measure(schema, "c")[0].measurement


def test_the_bound_on_servers_leaves_sqlite_alone(schema):
    assert measure(schema, "a", budget=Budget(0, is_default=True))[0].measurement


def test_a_cached_check_does_not_load_pydantic(folder):
    folder.write("schema.sql", "CREATE TABLE t (id BLOB PRIMARY KEY) WITHOUT ROWID; -- idlint: key=uuid4")
    check = "idlint.check('schema.sql', rows=2000).findings[0].proposals[0].measurement.current"
    program = f"import idlint, sys; print({check}, 'pydantic' in sys.modules)"
    measured, cached = (
        subprocess.check_output([sys.executable, "-c", program], cwd=folder.root) for _ in "12"
    )
    assert cached == measured
    assert cached.split()[-1] == b"False"


def test_any_change_to_the_package_changes_the_key(tmp_path):
    package = tmp_path / "idlint"
    shutil.copytree(Path(idlint.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__"))

    def key():
        program = "from idlint.measure.cache import digest; print(digest())"
        return subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path)

    keys = [key()]
    assert key() == keys[0]
    with (package / "sql" / "names.py").open("a") as module:
        module.write("# edited")
    keys.append(key())
    (package / "sql" / "new.py").touch()
    keys.append(key())
    (package / "sql" / "new.py").rename(package / "model" / "new.py")
    assert len({*keys, key()}) == 4


def test_damaged_entries_are_measured_again(schema, runs, home):
    [first] = measure(schema, "a")
    for path in home.iterdir():
        path.write_bytes(path.read_bytes().replace(b"1", b"2"))
    [second] = measure(schema, "a")
    assert len(runs) == 2
    assert second.measurement.current.trees == first.measurement.current.trees


@pytest.mark.parametrize("damage", [b"", b"\xff\x00", b"[]", b'{"check": 1, "value": 2}', b"[" * 100_000])
def test_an_unreadable_entry_is_a_miss(tmp_path, damage):
    (tmp_path / "key.json").write_bytes(damage)
    assert Cache(tmp_path).get("key") is None


def test_a_cache_that_cannot_be_written_is_no_error(schema, home):
    home.write_text("a file is in the way")
    assert measure(schema, "a")[0].measurement


def test_readers_see_only_whole_entries_while_others_write(tmp_path):
    values = [(str(n),) * 5000 for n in range(4)]

    def use(value):
        Cache(tmp_path).put("key", value)
        return Cache(tmp_path).get("key")

    with ThreadPoolExecutor(4) as threads:
        assert all(found in values for found in threads.map(use, values * 20))
    assert [path.name for path in tmp_path.iterdir()] == ["key.json"]
