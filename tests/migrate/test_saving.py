"""--write changes everything or nothing, and one run at a time."""

import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from idlint.errors import IdlintError
from idlint.migrate.saving import save
from idlint.read.project import Project
from tests.migrate.careless import migrate
from tests.migrate.test_write import LAYOUTS, SCHEMA, project, tree

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals, limits and locks")
TWO_FILES = {
    "db/a.sql": "CREATE TABLE a (id INT PRIMARY KEY, name TEXT);\n",
    "db/b.sql": "CREATE TABLE b (id INT PRIMARY KEY, name TEXT);\n" + "-- padding\n" * 500,
}
_SAVE = """
import os, resource, signal, sys
from pathlib import Path
from idlint.migrate.saving import save
from idlint.read.project import Project
{}
root = Path.cwd()
save(Project(root), {{root / "db/a.sql": b"new", root / "db/b.sql": b"new" * 999}}, replacing=True)
"""


def saved_in_a_process(folder, preparation):
    project(folder, TWO_FILES)
    command = [sys.executable, "-c", _SAVE.format(preparation)]
    return subprocess.run(command, cwd=folder.root, capture_output=True, text=True)


def test_several_schema_files_are_edited_together(folder):
    project(folder, TWO_FILES)
    migration = migrate(folder, "a:rowid-alias", "b:rowid-alias", path="db", write=True)
    assert set(migration.written) == set(TWO_FILES)
    assert all("id INTEGER" in text for text in tree(folder).values())


@pytest.mark.parametrize("name", TWO_FILES)
def test_one_read_only_file_keeps_the_others_as_they_were(folder, monkeypatch, name):
    project(folder, TWO_FILES)
    # Root may write to any file, so its mode alone would show nothing.
    monkeypatch.setattr("idlint.migrate.saving.os.access", lambda path, _: path != folder.root / name)
    with pytest.raises(IdlintError, match=f"{name} is read-only"):
        migrate(folder, "a:rowid-alias", "b:rowid-alias", path="db", write=True)
    assert tree(folder) == TWO_FILES


@posix
def test_running_out_of_room_at_the_second_file_changes_neither(folder):
    done = saved_in_a_process(folder, "resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))")
    assert "db/b.sql cannot be written: file too large. No file was changed." in done.stderr
    assert tree(folder) == TWO_FILES


@posix
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
@pytest.mark.parametrize(("event", "finishes"), [("shutil.copymode", False), ("os.rename", True)])
def test_a_signal_comes_before_all_the_changes_or_after_them(folder, name, event, finishes):
    hook = f"sys.addaudithook(lambda event, _: event == {event!r} and signal.raise_signal(signal.{name}))"
    done = saved_in_a_process(folder, f"signal.signal(signal.SIGINT, signal.default_int_handler)\n{hook}")
    assert done.returncode in (-signal.Signals[name], 128 + signal.Signals[name])
    assert tree(folder) == ({"db/a.sql": "new", "db/b.sql": "new" * 999} if finishes else TWO_FILES)


def test_a_file_that_was_replaced_is_put_back_if_the_next_cannot_be(folder):
    refuse = "event == 'os.rename' and given[1].endswith('a.sql') and os.rmdir('missing')"
    done = saved_in_a_process(folder, f"sys.addaudithook(lambda event, given: {refuse})")
    assert "db/a.sql cannot be written" in done.stderr
    assert tree(folder) == TWO_FILES


def test_a_new_folder_is_removed_if_another_file_cannot_be_made(folder):
    taken = folder.write("taken.sql", "mine")
    with pytest.raises(IdlintError, match=r"taken\.sql cannot be written"):
        save(
            Project(folder.root), {taken: b"up", folder.root / "step" / "down.sql": b"down"}, replacing=False
        )
    assert (os.listdir(folder.root), taken.read_text()) == (["taken.sql"], "mine")  # noqa: PTH208


@posix
@pytest.mark.parametrize("files", [LAYOUTS["dbmate"][0], {"schema.sql": SCHEMA}], ids=["folder", "file"])
def test_concurrent_runs_make_the_change_once(folder, files):
    project(folder, files)
    with ThreadPoolExecutor() as pool:
        runs = list(pool.map(lambda _: folder.run("migrate", "--no-bench", "--write"), range(3)))
    assert [done.returncode for done in runs] == [0, 0, 0]
    assert sum("Wrote " in done.stderr for done in runs) == 1
    assert sum("kid_t_id_idx" in text for text in tree(folder).values()) == 1
