"""UUIDv4 against UUIDv7 on each server, and the SQLite stand-in against real InnoDB.

IDLINT_MYSQL_BIN and IDLINT_POSTGRES_BIN choose the servers.
"""

from collections.abc import Iterator
from dataclasses import replace

from benchmarks.markdown import print_table
from benchmarks.pairs import Pair, schema_of
from idlint.config.profile import profile_for
from idlint.config.settings import Assumptions, Settings
from idlint.engine.servers import LOCAL, is_installed
from idlint.measure.cache import Cache
from idlint.measure.schedule import measure_on
from idlint.measure.server import engine_for
from idlint.measure.verdict import LEAST_PAGES, figure, verdict
from idlint.model.edits import DropIndex, IntegerKey, TimeOrderKey
from idlint.model.engine import Dialect
from idlint.model.measurement import INDEX_COSTS, KEY_COSTS, Counter, Figures, Measurement, Workload
from idlint.model.profile import Profile
from idlint.model.progress import no_progress
from idlint.model.schema import Schema
from idlint.report.figures import count, engine_name

#: The stand-in holds while each of its counts is within this factor of InnoDB's, or within LEAST_PAGES.
TOLERANCE = 1.5

_COUNTS = (
    (Workload.BULK_INSERT, Counter.WRITES),
    (Workload.BULK_INSERT, Counter.READS),
    (Workload.LOOKUP, Counter.READS),
)
_ORDERED = (TimeOrderKey("id"),)


def run(full: bool) -> bool:
    if not servers_are_installed():
        return False
    return all([_random_against_ordered(1_000_000 if full else 500_000), _stand_in(3 if full else 1)])


def servers_are_installed() -> bool:
    missing = [dialect for dialect in (Dialect.MYSQL, Dialect.POSTGRES) if not is_installed(dialect)]
    if missing:
        print(f"No {' or '.join(missing)} server is installed.")
    return not missing


def profile_at(schema: Schema, rows: int) -> Profile:
    return replace(profile_for(schema, {}, Settings(), Assumptions(), full=True), rows=rows)


def _measure(pair: Pair, rows: int, server: str | None) -> Measurement:
    with engine_for(pair.schema, profile_at(pair.schema, rows), server) as engine:
        [outcome] = measure_on([pair.request(engine.profile)], engine, Cache(None), None, no_progress)
    if outcome.measurement is None:
        raise SystemExit(f"{pair.title}: {outcome.reason}")
    return outcome.measurement


def _random_against_ordered(rows: int) -> bool:
    print(
        f"### UUIDv4 against UUIDv7\n\n{rows:,} rows of a key and 40 bytes, 10 MiB cache."
        " Bulk insert, per row."
    )
    innodb, postgres = (
        _measure(Pair("v4 against v7", schema_of(_keyed(form, 40), dialect), "t", _ORDERED), rows, LOCAL)
        for dialect, form in ((Dialect.MYSQL, "BINARY(16)"), (Dialect.POSTGRES, "uuid"))
    )
    print_table(
        ("Engine", "Key", "Page writes", "Page reads", "WAL bytes", "Key's B-tree", "All", "Time"),
        (
            (
                engine_name(found.engine),
                key,
                *(count(figure(figures, criterion) or 0) for criterion in _COUNTS[:2]),
                count(wal) if (wal := figures.costs[Workload.BULK_INSERT].wal_bytes_per_row) else "",
                f"{_key_bytes(figures) / 1e6:.1f} MB",
                f"{figures.bytes_per_row * rows / 1e6:.1f} MB",
                f"{_time(figures) / _time(found.proposed):.1f}x",
            )
            for found in (innodb, postgres)
            for key, figures in (("UUIDv4", found.current), ("UUIDv7", found.proposed))
        ),
        text_columns=2,
    )
    larger = _key_bytes(innodb.current) / _key_bytes(innodb.proposed)
    slower, postgres_slower = (_time(found.current) / _time(found.proposed) for found in (innodb, postgres))
    print(f"InnoDB: {larger:.2f} times larger (target: 1.35 to 1.65), {slower:.1f} times slower (target: 2).")
    print(f"PostgreSQL: {postgres_slower:.1f} times slower (target: less than InnoDB).\n")
    return 1.35 <= larger <= 1.65 and slower >= 2 and postgres_slower < slower


def _stand_in(scale: int) -> bool:
    print(
        "### The stand-in against InnoDB\n\nPages per row, 10 MiB cache."
        " Each cell is InnoDB, then the stand-in."
    )
    held = []

    def lines() -> Iterator[tuple[str, ...]]:
        for pair, rows in _shapes():
            both = [_measure(pair, rows * scale, server) for server in (LOCAL, None)]
            sides = {"now": [each.current for each in both], "then": [each.proposed for each in both]}
            verdicts = [verdict(c for c in each.changes if c.counter) for each in both]
            held.append(verdicts[0] is verdicts[1])
            for side, versions in sides.items():
                counts = [[figure(figures, criterion) or 0 for figures in versions] for criterion in _COUNTS]
                held.extend(max(c) <= min(c) * TOLERANCE or max(c) - min(c) < LEAST_PAGES for c in counts)
                yield (
                    *((pair.title, f"{rows * scale:,}") if side == "now" else ("", "")),
                    side,
                    *(" / ".join(f"{value:.2f}" for value in values) for values in counts),
                    " / ".join(f"{figures.growth[-1].bytes_per_row:.0f}" for figures in versions),
                    " / ".join(verdicts) if side == "then" else "",
                )

    headings = (
        "Shape",
        "Rows",
        "Table",
        "Bulk writes",
        "Bulk reads",
        "Lookup reads",
        "Bytes",
        "Verdict on pages",
    )
    print_table(headings, lines(), text_columns=3)
    print(f"{sum(held)} of {len(held)} counts and verdicts hold (target: all, within {TOLERANCE} times).")
    return all(held)


def _shapes() -> Iterator[tuple[Pair, int]]:
    """Each with the rows that make it about three times the cache."""
    indexed = ", a_id BIGINT, b_id BIGINT, KEY a (a_id), KEY b (b_id)"
    doubled = (
        "CREATE TABLE t (id BIGINT PRIMARY KEY, email VARCHAR(60), UNIQUE KEY (email), KEY again (email))"
    )
    for title, sql, edits, rows in (
        ("BINARY(16), 40 bytes: v4, v7", _keyed("BINARY(16)", 40), _ORDERED, 300_000),
        ("The same: v4, an integer key", _keyed("BINARY(16)", 40), (IntegerKey("number"),), 400_000),
        ("CHAR(36), 200 bytes, two indexes: v4, v7", _keyed("CHAR(36)", 200, indexed), _ORDERED, 100_000),
        ("BINARY(16), 750 bytes: v4, v7", _keyed("BINARY(16)", 750), _ORDERED, 30_000),
        ("(tenant, id), 100 tenants: v4, v7", _tenants(100), _ORDERED, 100_000),
        ("(tenant, id), 5,000 tenants: v4, v7", _tenants(5000), _ORDERED, 100_000),
        ("A second index on a random column: kept, dropped", doubled, (DropIndex("again"),), 300_000),
    ):
        criteria = INDEX_COSTS if sql is doubled else KEY_COSTS
        yield Pair(title, schema_of(sql, Dialect.MYSQL), "t", edits, criteria), rows


def _keyed(form: str, size: int, more: str = "") -> str:
    return f"""
        CREATE TABLE t (
          id {form} NOT NULL, -- idlint: key=uuid4
          data TEXT, -- idlint: bytes={size}
          PRIMARY KEY (id){more}
        );
    """


def _tenants(number: int) -> str:
    return f"""
        CREATE TABLE tenant (id INT PRIMARY KEY); -- idlint: rows={number}
        CREATE TABLE t (
          tenant_id INT NOT NULL,
          id BINARY(16) NOT NULL, -- idlint: key=uuid4
          data TEXT, -- idlint: bytes=200
          PRIMARY KEY (tenant_id, id),
          FOREIGN KEY (tenant_id) REFERENCES tenant (id)
        );
    """


def _key_bytes(figures: Figures) -> int:
    return next(tree.bytes for tree in figures.trees if tree.columns == ("id",))


def _time(figures: Figures) -> float:
    return figures.costs[Workload.BULK_INSERT].us_per_row
