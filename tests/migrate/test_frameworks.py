"""Advice and migrations for a schema that a framework owns."""

from dataclasses import replace

import pytest

import idlint
from idlint.checks.registry import RULES
from idlint.checks.run import check_schema
from idlint.model.finding import Severity
from idlint.model.layout import Layout, Runner
from idlint.pipeline import migrate as pipeline
from tests.migrate.careless import migrate
from tests.migrate.test_write import tree
from tests.repository import Repo

SQL = """
CREATE TABLE post (id INTEGER PRIMARY KEY);
CREATE TABLE tag (id INTEGER PRIMARY KEY);
CREATE TABLE post_tag (
  id INTEGER PRIMARY KEY,
  post_id INTEGER NOT NULL REFERENCES post,
  tag_id INTEGER NOT NULL REFERENCES tag
);
"""
PRISMA = """datasource db {
  provider = "sqlite"
}
model Post {
  id    Int    @id
  notes Note[]
}
model Note {
  id     Int  @id
  postId Int  @map("post_id")
  post   Post @relation(fields: [postId], references: [id], onDelete: Cascade)
}
"""
IN_CODE = [runner for runner in Runner if Layout(runner, ()).is_code]
UNIQUE = {
    Runner.RAILS: 'add_index "post_tag", ["post_id", "tag_id"], unique: true',
    Runner.EF_CORE: 'HasIndex("post_id", "tag_id").IsUnique()',
    Runner.DJANGO: 'models.UniqueConstraint(fields=["post_id", "tag_id"], name=',
    Runner.SQLALCHEMY: 'UniqueConstraint("post_id", "tag_id", name=',
    Runner.ALEMBIC: 'UniqueConstraint("post_id", "tag_id", name=',
    Runner.ROOM: 'Index(value = ["post_id", "tag_id"]',
    Runner.TYPEORM: '["post_id", "tag_id"], { unique: true })',
    Runner.PRISMA: "@@unique([post_id, tag_id]",
    Runner.PRISMA_MODELS: "@@unique([post_id, tag_id]",
    Runner.DRIZZLE: ".on(table.post_id, table.tag_id)",
    Runner.DRIZZLE_MODELS: ".on(table.post_id, table.tag_id)",
    Runner.SQLDELIGHT: ".sqm",
}


def owned_by(schema, runner):
    return replace(schema, layout=replace(schema.layout, runner=runner))


def findings(report, runner):
    schema = report.schemas[0]
    return {f.rule: f for f in check_schema(owned_by(schema, runner), report.profiles[schema.path], RULES)}


def test_a_unique_key_is_shown_in_each_frameworks_terms(folder):
    report = folder.check(SQL)
    for runner, written in UNIQUE.items():
        assert written in findings(report, runner)["missing-uniqueness"].proposals[0].advice
    assert "`" not in findings(report, Runner.SCHEMA_FILE)["missing-uniqueness"].proposals[0].advice


def test_what_a_framework_cannot_express_is_said_and_not_advised(folder):
    report = folder.check(SQL + "CREATE UNIQUE INDEX pair ON post_tag (post_id, tag_id);")
    django, rails, prisma, sqlalchemy = (
        findings(report, runner)["needless-surrogate-key"]
        for runner in (Runner.DJANGO, Runner.RAILS, Runner.PRISMA, Runner.SQLALCHEMY)
    )
    assert "composite primary key" in django.proposals[0].obstacle
    assert "WITHOUT ROWID" in rails.proposals[0].obstacle
    assert django.severity is rails.severity is Severity.NOTE
    assert "cannot say that a table is WITHOUT ROWID" in prisma.proposals[0].advice
    assert "sqlite_with_rowid=False" in sqlalchemy.proposals[0].advice
    assert prisma.proposals[0].obstacle is sqlalchemy.proposals[0].obstacle is None


def test_djangos_own_index_is_switched_off_on_its_field(folder):
    indexes = """CREATE UNIQUE INDEX pair ON post_tag (post_id, tag_id);
        CREATE INDEX post_tag_post_id_1a2b3c4d ON post_tag (post_id);"""
    advice = findings(folder.check(SQL + indexes), Runner.DJANGO)["redundant-index"].proposals[0].advice
    assert "give post_id `db_index=False`" in advice


def test_no_file_is_written_for_any_schema_in_code(folder, monkeypatch):
    report = folder.check(SQL)
    before, schema = tree(folder), report.schemas[0]
    proposal = next(p for f in report.findings for p in f.proposals if p.id == "post_tag:add-unique")
    changes = (pipeline.TableEdits(proposal.table, proposal.edits),)
    planned = migrate(folder, proposal.id)
    # Choosing and rehearsing are the same for all, and would take a process each.
    monkeypatch.setattr(pipeline, "_plan", lambda *_: planned)
    for runner in IN_CODE:
        choice = pipeline._Choice(
            owned_by(schema, runner), report.profiles[schema.path], (proposal,), changes
        )
        monkeypatch.setattr(pipeline, "_asked_for", lambda *_, choice=choice: choice)
        migration = migrate(folder, proposal.id, write=True)
        assert (migration.written, tree(folder)) == ((), before), runner
        assert "CREATE UNIQUE INDEX" in migration.script
        assert any("this script" in step for step in migration.to_do)


def test_models_are_measured_and_migrated_without_a_file(folder):
    folder.write("schema.prisma", PRISMA)
    (finding,) = idlint.check(cwd=folder.root, rows=2000).findings
    assert str(finding.location) == "schema.prisma:11"
    assert finding.proposals[0].measurement
    migration = migrate(folder, "Note:add-index", path="schema.prisma", write=True)
    assert migration.rehearsal
    assert tree(folder) == {"schema.prisma": PRISMA}
    assert "@@index([postId], map:" in migration.to_do[0]


def test_with_migrations_the_advice_still_names_the_models_field(folder):
    folder.write("prisma/schema.prisma", PRISMA)
    sql = """CREATE TABLE Post (id INTEGER PRIMARY KEY);
        CREATE TABLE Note (id INTEGER PRIMARY KEY, post_id INT REFERENCES Post);"""
    folder.write("prisma/migrations/1_init/migration.sql", sql)
    (finding,) = idlint.check(cwd=folder.root, bench=False).findings
    assert "@@index([postId], map:" in finding.proposals[0].advice


@pytest.mark.parametrize("paths", [(), ("schema.prisma",)])
def test_models_are_compared_with_a_baseline(tmp_path, paths):
    repo = Repo.create(tmp_path, {"schema.prisma": PRISMA})
    repo.write({"schema.prisma": PRISMA + PRISMA[PRISMA.index("model Note") :].replace("Note", "Like")})
    report = idlint.check(*paths, cwd=tmp_path, bench=False, baseline="HEAD")
    assert ([finding.table for finding in report.findings], report.known) == (["Like"], 1)
    assert report.new_tables == {("schema.prisma", "Like")}


def test_a_proposal_does_not_word_the_edits_of_the_one_that_it_requires(folder):
    models = """-- shop/models.py --
from django.db import models
class Order(models.Model):
    pass
class Tag(models.Model):
    pass
class OrderTag(models.Model):
    order = models.ForeignKey(Order, on_delete=models.CASCADE)
    tag = models.ForeignKey(Tag, on_delete=models.CASCADE)
"""
    [finding] = folder.project(models, select="missing-uniqueness").findings
    [drop] = [proposal for proposal in finding.proposals if proposal.requires]
    assert "UniqueConstraint" in finding.proposals[0].advice
    assert "UniqueConstraint" not in drop.advice
    assert "db_index=False" in drop.advice
