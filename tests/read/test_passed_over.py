"""What is read in an odd form gives the same report, and what is not read is listed."""

import pytest

SCHEMA = "CREATE TABLE note (id INTEGER PRIMARY KEY);\nCREATE TABLE tag (id INTEGER PRIMARY KEY);\n"
MODELS = """import uuid
from django.db import models

class Order(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    code = models.TextField()

    class Meta:
        constraints = [models.CheckConstraint(condition=models.Q(code__regex="^a"), name="shape")]
"""
ALCHEMY = """import sqlalchemy as sa

order = sa.Table(
    "order", sa.MetaData(), sa.Column("id", sa.Integer, primary_key=True),
    sa.CheckConstraint(sa.column("id").between(1, 9)),
)
"""
PRISMA = 'datasource db {\n  provider = "sqlite"\n}\n// Ids\nmodel A {\n  id String @id @default(uuid())\n}\n'


def report_of(folder, files):
    for name, text in files.items():
        folder.write(name, text)
    return folder.json("--no-bench")


def places(entries):
    return [(entry["path"], entry["line"]) for entry in entries]


@pytest.mark.parametrize(
    ("sql", "skipped"),
    [
        ("CREATE TABLE job (id INTEGER PRIMARY KEY)", [("jobs.py", 2)]),
        ("ALTER TABLE note ADD title TEXT", [("jobs.py", 2)]),
        ("CREATE TEMP TABLE job (id INTEGER PRIMARY KEY)", []),
        ("CREATE TABLE schema_migrations (version TEXT)", []),
    ],
)
def test_ddl_in_a_program_beside_the_schema_is_listed(folder, sql, skipped):
    report = report_of(
        folder, {"schema.sql": SCHEMA, "jobs.py": f'def start(db):\n    db.execute("{sql}")\n'}
    )
    assert [schema["path"] for schema in report["schemas"]] == ["schema.sql"]
    assert (places(report["skipped"]), report["schemas"][0]["unchecked"]) == (skipped, [])


@pytest.mark.parametrize(("models", "line"), [(MODELS, 9), (ALCHEMY, 5)], ids=["django", "sqlalchemy"])
def test_a_check_that_has_no_sql_is_listed(folder, models, line):
    report = report_of(folder, {"shop/models.py": models})
    assert (places(report["skipped"]), report["schemas"][0]["unchecked"]) == ([("shop/models.py", line)], [])


@pytest.mark.parametrize(
    ("name", "text", "line"),
    [("shop/models.py", MODELS, 5), ("schema.prisma", PRISMA, 6)],
    ids=["py", "prisma"],
)
def test_source_whose_lines_end_in_cr_shows_its_generators(folder, name, text, line):
    findings = report_of(folder, {name: text.replace("\n", "\r")})["findings"]
    assert places(each for each in findings if each["rule"] == "random-index-key") == [(name, line)]


@pytest.mark.parametrize(
    ("name", "text"),
    [("idlint.toml", 'dialect =\xa0"sqlite"'), ("models.py", MODELS.replace("d =", "d\xa0="))],
)
def test_a_non_breaking_space_is_named_in_settings_and_models(folder, name, text):
    folder.write(name, text)
    result = folder.run("check", "--no-bench")
    assert (result.returncode, "non-breaking space" in result.stderr) == (2, True)
