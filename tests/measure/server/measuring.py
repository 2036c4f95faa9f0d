"""Measuring one change to a MySQL or PostgreSQL table."""

from dataclasses import replace

from idlint.config.profile import profile_for
from idlint.config.settings import Assumptions, Settings
from idlint.measure import Request, measure_all
from idlint.model.measurement import KEY_COSTS, Workload
from tests.measure.schemas import schema_of


def keyed(form, size=40, more=""):
    return f"""
        CREATE TABLE t (
          id {form} NOT NULL, -- idlint: key=uuid4
          data TEXT, -- idlint: bytes={size}
          PRIMARY KEY (id){more}
        );
    """


def measure(sql, dialect, *edits, on=KEY_COSTS, rows=1000, server=None, table="t", budget=None, **settings):
    schema = schema_of(sql, dialect)
    profile = replace(profile_for(schema, {}, Settings(), Assumptions(), full=True), rows=rows, **settings)
    [outcome] = measure_all(
        [Request(schema, table, edits, on, profile)], cache=False, server=server, budget=budget
    )
    return outcome


def bulk(figures):
    return figures.costs[Workload.BULK_INSERT]
