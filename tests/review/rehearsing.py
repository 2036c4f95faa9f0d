"""A migration under a runner that the test describes."""

from dataclasses import replace

from idlint.model.engine import Dialect
from idlint.model.review import ReviewedMigration, RunnerSetup, Standing
from idlint.read.project import Project
from idlint.read.schemas import read_schemas

WRAPPED = {"title": "the runner", "in_transaction": True, "foreign_keys": True}
KEYS_OFF = {**WRAPPED, "foreign_keys": False}


def migration(folder, worker, start, change, database=None, **setup):
    folder.write("migrations/001_start.sql", start)
    folder.write("migrations/002_change.sql", change)
    [schema] = read_schemas(
        Project(folder.root),
        [folder.root / "migrations"],
        dialect=Dialect.SQLITE,
        worker=worker,
        keep=lambda layout: layout.files[-1:],
    )
    [revision] = schema.history
    return ReviewedMigration(revision, Standing.NEW, replace(RunnerSetup(revision.up), **setup), database)


def summary(seen):
    """Each harm as text, such as `error SWAPPED parcel sender receiver`."""
    harms = (each.harm for each in seen)
    return [" ".join(filter(None, [h.severity, h.kind.name, h.table, *h.columns])) for h in harms]


def rebuild(table, columns, copy):
    return f"""CREATE TABLE {table}_new ({columns});
{copy.replace("$", f"INTO {table}_new")};
DROP TABLE {table};
ALTER TABLE {table}_new RENAME TO {table};
"""
