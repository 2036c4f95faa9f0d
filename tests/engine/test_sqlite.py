from contextlib import closing

import apsw
import pytest

from idlint.engine.sqlite import connect


@pytest.mark.parametrize(
    "sql",
    [
        "ATTACH '{}' AS other",
        "VACUUM INTO '{}'",
        "SELECT load_extension('{}')",
        "PRAGMA temp_store_directory = '{}'",
        "SELECT fts3_tokenizer('simple')",
        "PRAGMA writable_schema = ON",
        "PRAGMA hard_heap_limit = 0",
        "SELECT zeroblob(1000000000)",
    ],
)
def test_the_sandbox_refuses_files_code_and_huge_values(tmp_path, sql):
    with closing(connect()) as db, pytest.raises(apsw.Error):
        db.execute(sql.format(tmp_path / "made")).fetchall()
    assert list(tmp_path.iterdir()) == []


def test_a_benchmark_has_the_pragmas_and_page_counts_that_it_needs(tmp_path):
    with closing(connect(tmp_path / "a.db")) as db:
        db.execute("PRAGMA page_size = 8192; PRAGMA journal_mode = WAL; CREATE TABLE t (a)").fetchall()
        assert db.execute("SELECT pgsize FROM dbstat WHERE name = 't'").get == 8192
        assert db.pragma("journal_mode") == "wal"
