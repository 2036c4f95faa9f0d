"""`idlint check` as a process: exit codes, streams, terminals and bad input."""

import json
import os
import re
import signal
import subprocess
import sys
import time
from contextlib import closing, suppress

import apsw
import psutil
import pytest

from idlint import rules

RANDOM = "CREATE TABLE event (\n  id BLOB PRIMARY KEY, -- idlint: key=uuid4\n  data BLOB\n) WITHOUT ROWID;\n"
WARNED = "CREATE TABLE t (id INT NOT NULL PRIMARY KEY);\n"
COMMAND = [sys.executable, "-m", "idlint", "check", "schema.sql"]
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and terminals")


@pytest.mark.parametrize(
    ("sql", "flags", "code"),
    [
        (RANDOM, [], 1),
        (RANDOM, ["--fail-on", "never"], 0),
        (RANDOM, ["--ignore", "random-clustered-key"], 0),
        (RANDOM.replace("uuid4", "uuid7"), ["--fail-on", "note"], 0),
        (WARNED, [], 0),
        (WARNED, ["--fail-on", "warning"], 1),
        (WARNED + "CREATE TABEL u (a);", ["--strict"], 2),
    ],
)
def test_the_exit_code_follows_fail_on(folder, sql, flags, code):
    folder.write("schema.sql", sql)
    assert folder.run("check", "schema.sql", "--no-bench", *flags).returncode == code


def test_a_syntax_error_is_placed_and_the_rest_is_still_checked(folder):
    done = folder.run("check", "-", "--no-bench", input="\nCREATE TABEL u (a);\n" + RANDOM)
    assert done.returncode == 1
    assert 'unchecked: <stdin>:2: syntax error near "TABEL"' in done.stdout


@pytest.mark.parametrize(
    ("content", "arguments", "cause"),
    [
        (None, ["schema.sql"], "does not exist"),
        (None, [], "no schema found"),
        (b"", ["schema.sql"], "is empty"),
        (bytes(range(256)) * 16, ["schema.sql"], "encrypted"),
        (b"SQLite format 3\0" + b"\xff" * 4080, ["schema.sql"], "schema.sql"),
        (WARNED.encode(), ["--select", "text-uid"], "did you mean 'text-uuid'"),
        (WARNED.encode(), ["--format", "jsn"], "did you mean 'json'"),
        (WARNED.encode(), ["--rows", "lots"], "not a count"),
        (WARNED.encode(), ["--no-bench", "--output", "no/where"], "cannot write"),
    ],
    ids=range(9),
)
def test_bad_input_gets_one_sentence_and_exit_2(folder, content, arguments, cause):
    if content is not None:
        (folder.root / "schema.sql").write_bytes(content)
    done = folder.run("check", *arguments)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert cause in done.stderr


def test_a_locked_database_gets_one_sentence(folder):
    with closing(apsw.Connection(str(folder.root / "app.db"))) as db:
        db.execute(f"{WARNED} BEGIN EXCLUSIVE")
        done = folder.run("check", "app.db")
    assert (done.returncode, done.stderr.count("\n"), "locked" in done.stderr) == (2, 1, True)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
@pytest.mark.parametrize("ending", ["\r\n", "\r"])
def test_a_file_saved_in_any_common_way_gives_the_same_finding(folder, encoding, ending):
    text = "-- caf\xe9\n" + RANDOM.lower().replace("event", '"\xe9v\xe9nement"').rstrip(";\n")
    (folder.root / "my schema.SQL").write_bytes(text.replace("\n", ending).encode(encoding))
    [finding] = folder.json("--no-bench")["findings"]
    assert [finding[key] for key in ("table", "path", "line", "column")] == [
        "\xe9v\xe9nement",
        "my schema.SQL",
        3,
        3,
    ]


def test_an_ascii_terminal_gets_escapes_and_json_stays_exact(folder):
    folder.write("schema.sql", RANDOM.replace("event", "\u8868"))
    environment = os.environ | {"PYTHONIOENCODING": "ascii", "LC_ALL": "C"}
    assert "\\u8868 is stored" in folder.run("check", "--no-bench", env=environment).stdout
    done = folder.run("check", "--no-bench", "--format", "json", env=environment)
    assert json.loads(done.stdout)["findings"][0]["table"] == "\u8868"


@posix
def test_a_closed_pipe_changes_nothing_about_the_result(folder):
    folder.write("schema.sql", RANDOM)
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*COMMAND, "--no-bench"], cwd=folder.root, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (1, b"")


def on_terminal(folder, *flags, stdout=None, **variables):
    import pty

    ours, theirs = pty.openpty()
    environment = os.environ | {"TERM": "xterm", **variables}
    streams = {"stdout": stdout or theirs, "stderr": theirs}
    with subprocess.Popen([*COMMAND, *flags], cwd=folder.root, env=environment, **streams):
        os.close(theirs)
        shown = b""
        with suppress(OSError):
            while chunk := os.read(ours, 65536):
                shown += chunk
    os.close(ours)
    return shown.decode()


@posix
def test_a_terminal_gets_colour_and_a_progress_bar_unless_told_otherwise(folder):
    folder.write("schema.sql", RANDOM)
    shown = on_terminal(folder, "--no-cache", "--rows", "40k")
    assert "\x1b[1;31merror" in shown
    assert "/100" in shown
    assert "\x1b" not in on_terminal(folder, "--no-bench", NO_COLOR="1")


def left_on_screen(shown, height):
    """The lines that stay, scrolled off or not. The cursor cannot go up past the top of the screen."""
    lines, row = [""], 0
    for piece in re.findall(r"\x1b\[[\d;?]*[A-Za-z]|[^\r]", shown):
        if piece == "\n":
            row += 1
            lines += [""] * (row == len(lines))
        elif piece == "\x1b[1A":
            row = max(row - 1, len(lines) - height, 0)
        elif piece == "\x1b[2K":
            lines[row] = ""
        elif not piece.startswith("\x1b"):
            lines[row] += piece
    return "\n".join(lines).rstrip("\n") + "\n"


@posix
def test_a_terminal_shows_the_findings_before_they_are_measured_and_is_left_with_the_report(folder):
    folder.write("schema.sql", "".join(RANDOM.replace("event", f"event{n}") for n in range(8)))
    flags = ["--rows", "5k", "--cache-size", "20", "--format", "concise"]
    shown = on_terminal(folder, *flags, "--no-cache", LINES="12", COLUMNS="60")
    early = shown[: re.search(r"\d+/\d+", shown).start()]
    assert all(said in early for said in ("Found 8 errors", "event0 is stored", "schema.sql:2", "and 5 more"))
    with (folder.root / "report").open("wb") as file:
        assert "Found" not in on_terminal(folder, *flags, stdout=file)
    report = (folder.root / "report").read_text("utf-8")
    assert report.count("error[random-clustered-key]") == len(report.splitlines()) == 8
    assert left_on_screen(shown, 12) == report


@posix
@pytest.mark.parametrize(("number", "code"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_an_interrupted_run_leaves_no_file_and_no_process(folder, number, code):
    folder.write("schema.sql", RANDOM)
    scratch = folder.root / "tmp"
    scratch.mkdir()
    process = psutil.Popen(
        [*COMMAND, "--full", "--rows", "20M"],
        cwd=folder.root,
        env=os.environ | {"TMPDIR": str(scratch)},
        stderr=subprocess.PIPE,
    )
    while process.poll() is None and not any(scratch.rglob("*.db")):
        time.sleep(0.02)
    children = process.children(recursive=True)
    process.send_signal(number)
    assert (process.communicate()[1], process.returncode) == (b"", code)
    assert children
    assert (list(scratch.iterdir()), [child for child in children if child.is_running()]) == ([], [])


def test_an_unmeasured_check_of_one_file_imports_only_what_it_needs(folder):
    folder.write("schema.sql", RANDOM)
    # `-X importtime` would miss what `import_module` loads.
    code = (
        "import atexit, sys; atexit.register(lambda: print(*sys.modules, file=sys.stderr));"
        " from idlint.cli import main; main()"
    )
    command = [sys.executable, "-c", code, "check", "schema.sql", "--no-bench"]
    imported = subprocess.run(command, cwd=folder.root, capture_output=True, text=True).stderr.split()
    assert {"idlint.checks.run", "idlint.report.text"} <= set(imported)
    libraries = "pydantic sqlglot sqlite_utils rich.console rich.text pygal ast_grep_py"
    own = (
        "measure migrate rehearse github engine.rows engine.servers model.comparison read.server edit.server"
        " read.code.readers review.runner review.lost_objects queries.calls queries.source"
        " evidence.source.survey"
    )
    assert {*libraries.split(), *(f"idlint.{name}" for name in own.split())}.intersection(imported) == set()


def test_explain_lists_the_rules_and_tells_of_one(folder):
    assert folder.run("explain").stdout.count("at most") == len(rules.names())
    assert "WITHOUT ROWID" in folder.run("explain", "random-clustered-key").stdout
    assert "did you mean 'text-uuid'" in folder.run("explain", "text-uid").stderr


def test_source_that_is_not_text_is_named_where_no_schema_is_found(folder):
    folder.write("models.py", "from django.db import models\0")
    assert "models.py was not read: it is not text." in folder.run("check").stderr


def test_the_list_of_commands_cuts_no_summary_short(folder):
    summaries = folder.run("--help").stdout.partition("Commands:\n")[2].splitlines()
    assert len(summaries) == 5
    assert [line for line in summaries if line.endswith("...")] == []


@pytest.mark.parametrize(
    ("level", "said"),
    [("error", ""), ("warning", "idlint: 1 warning in 1 table; the report is in found.json.\n")],
)
def test_a_run_that_fails_into_a_file_says_why(folder, level, said):
    folder.write("schema.sql", WARNED)
    done = folder.run("check", "--no-bench", "--fail-on", level, "--format", "json", "--output", "found.json")
    assert (done.stdout, done.stderr) == ("", said)
