"""Seeded rows for any table.

Every value is a SQL expression of the row's number. A table is therefore filled by INSERT ... SELECT, a
parent's key is known without reading it, and a run repeats exactly.
"""

from idlint.engine.rows.plan import RowPlan, UnfillableError

__all__ = ["RowPlan", "UnfillableError"]
