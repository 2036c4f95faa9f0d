"""`check --no-bench` on ten times the tables: whether its time grows in step with the schema."""

import tempfile
from pathlib import Path

from benchmarks.markdown import print_table
from benchmarks.process import IDLINT, Run, typical, watch
from benchmarks.speed import generated_tables

_FEW, _MANY, _MOST_TIMES = 400, 4000, 12


def run(full: bool) -> bool:
    """With `full`, also on tables that each have a foreign key with no index, and so one more proposal."""
    cases = [(d, related) for related in (False, True)[: 1 + full] for d in ("sqlite", "postgres")]
    with tempfile.TemporaryDirectory() as name:
        times = {case: _few_and_many(Path(name), *case, repeats=3 if full else 1) for case in cases}
    print_table(
        ("Dialect", "Foreign keys", f"{_FEW} tables", f"{_MANY:,} tables", "Ratio", "At most", "Memory"),
        (
            (
                dialect,
                "one each" if related else "none",
                f"{few.seconds:.2f} s",
                f"{many.seconds:.2f} s",
                f"{many.seconds / few.seconds:.3g}",
                _MOST_TIMES,
                f"{many.megabytes:.0f} MB",
            )
            for (dialect, related), (few, many) in times.items()
        ),
        text_columns=2,
    )
    return all(many.seconds <= _MOST_TIMES * few.seconds for few, many in times.values())


def _few_and_many(folder: Path, dialect: str, related: bool, *, repeats: int) -> tuple[Run, Run]:
    """The two sizes take turns, after one run that warms the caches."""

    def check(count: int) -> Run:
        (folder / "schema.sql").write_text(_schema(count, related), encoding="utf-8")
        return watch([*IDLINT, "check", "--no-bench", "--dialect", dialect, "schema.sql"], folder)

    check(1)
    few, many = zip(*((check(_FEW), check(_MANY)) for _ in range(repeats)), strict=True)
    return typical(few), typical(many)


def _schema(count: int, related: bool) -> str:
    """Related tables form one binary tree."""
    parts = []
    for number, (table, index) in enumerate(generated_tables(count), 1):
        parent = f"parent_id TEXT REFERENCES t{number // 2} (id),\n    " if related and number > 1 else ""
        parts.append(table.replace("created_at", f"{parent}created_at") + index)
    return "\n".join(parts)
