"""A database's URL in the wrong place is never repeated."""

import traceback
from pathlib import Path

import pytest

import idlint
from idlint.engine.servers.address import parse_url
from idlint.github.action import Inputs

SQL = "CREATE TABLE t (id INTEGER PRIMARY KEY);"
URL = "postgres://ann:hunter2@db.invalid/shop"
CONNECTIONS = [
    URL,
    "postgresql+psycopg://ann:a@b/c:hunter2@db.invalid:5432/shop",
    "postgres://ann:/../hunter2@db.invalid",
    "mysql://db.invalid/shop?user=ann&password=hunter2",
    "libsql://db.invalid?authToken=hunter2",
    "jdbc:postgresql://db.invalid/shop?password=hunter2",
    "jdbc:oracle:thin:ann/hunter2@db.invalid:1521:shop",
    "host=db.invalid password = 'a hunter2'",
    "Driver={MySQL};Server=db.invalid;PWD={hunter2}",
    "ann:hunter2@tcp(db.invalid:3306)/shop",
    "ann:hunter2:@db.invalid/shop",
    "postgres//ann:hunter2@db.invalid/shop",
    f"DATABASE_URL={URL}",
]


def refusal(call):
    with pytest.raises(idlint.IdlintError, match=r"pg_dump.*--server") as raised:
        call()
    assert "hunter2" not in "".join(traceback.format_exception(raised.value))


@pytest.mark.parametrize("text", CONNECTIONS)
def test_the_api_refuses_each_form_in_each_place(tmp_path, text):
    for value in (text, Path(text), tmp_path / text):
        refusal(lambda value=value: idlint.check(value, cwd=tmp_path))
    for name in ("db", "baseline", "cwd", "dialect", "rows"):
        refusal(lambda name=name: idlint.check(**{"cwd": tmp_path, name: text}))


@pytest.mark.parametrize(
    "arguments",
    [
        "URL",
        "check --output URL",
        "check --budget=URL",
        "check --sever URL",
        "migrate schema.sql URL",
        "migrate schema.sql --db --server URL",
        "migrate -- --server URL",
        "explain URL",
    ],
)
def test_the_command_line_refuses_it_before_a_usage_error_can_quote_it(folder, arguments):
    done = folder.run(*arguments.replace("URL", URL).split())
    assert (done.returncode, done.stdout) == (2, "")
    assert "hunter2" not in done.stderr
    assert "pg_dump" in done.stderr


@pytest.mark.parametrize("settings", ['paths = ["{}"]', 'dialect = "{}"', '[schemas."{}"]\nrows = 5'])
def test_the_settings_refuse_it(folder, settings):
    folder.write("idlint.toml", settings.format(URL))
    refusal(lambda: folder.check(SQL))


def test_the_action_refuses_it(monkeypatch):
    for name, value in {"PATHS": URL, "BENCH": "false"}.items():
        monkeypatch.setenv(f"INPUT_{name}", value)
    refusal(Inputs.from_environment)


def test_the_server_flag_and_oddly_named_files_still_work(folder):
    folder.write("user=ann/schema.sql", SQL)
    arguments = ("user=ann/schema.sql", "--output", "user=ann/report.txt", "--no-bench", "--server", URL)
    assert folder.run("check", *arguments).returncode == 0


@pytest.mark.parametrize("rest", ["shop;password=hunter2", "shop&password=hunter2", "?user=ann;pwd=hunter2"])
def test_a_password_after_a_wrong_separator_does_not_become_a_name(rest):
    with pytest.raises(idlint.IdlintError, match="malformed"):
        parse_url(f"mysql://db.invalid/{rest}")
