"""The server parts of two published experiments, through idlint's own measuring code.

IDLINT_MYSQL_BIN and IDLINT_POSTGRES_BIN choose the servers.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from benchmarks.markdown import print_table
from benchmarks.pairs import schema_of
from benchmarks.servers import profile_at, servers_are_installed
from idlint.engine.servers import LOCAL
from idlint.measure.run import BoundStatement, Run, WorkloadPlan
from idlint.measure.server import engine_for
from idlint.measure.versions import table_version
from idlint.measure.workers import WorkerPool
from idlint.model.engine import Dialect
from idlint.model.measurement import Cost, Figures, Workload
from idlint.report.figures import count, duration, engine_name, row_count

_DISK_IO = """
CREATE TABLE t (
  id BIGINT PRIMARY KEY, -- idlint: key={key}
  time_created VARCHAR(64), -- idlint: bytes=26
  data TEXT -- idlint: bytes={size}
);
"""
_UUID_BENCH = """
CREATE TABLE t (
  id BINARY(16) PRIMARY KEY, -- idlint: key={key}
  payload VARCHAR(100) -- idlint: bytes=23
) ENGINE=InnoDB;
"""
_LATEST = WorkloadPlan(
    Workload.LATEST_ROWS, (BoundStatement("SELECT * FROM t ORDER BY id DESC LIMIT 100"),), 20
)
#: Seconds for UUIDv4 and for UUIDv7, by batch size.
_PUBLISHED_SECONDS = {10_000: (217.83, 28.58), 1000: (290.90, 55.84)}


@dataclass(frozen=True)
class _Run:
    engine: str
    page_size: int
    random: Figures
    ordered: Figures

    def written(self, cost: Cost) -> float:
        return cost.page_writes_per_row * self.page_size + (cost.wal_bytes_per_row or 0)

    def ratio(self, workload: Workload) -> float:
        return self.random.costs[workload].us_per_row / self.ordered.costs[workload].us_per_row


def run(full: bool) -> bool:
    return servers_are_installed() and all([_disk_io(full), _uuid7_in_innodb(full)])


def _measure(
    texts: Sequence[str],
    dialect: Dialect,
    rows: int,
    workloads: tuple[WorkloadPlan, ...] = (),
    **settings: int,
) -> _Run:
    schemas = [schema_of(text, dialect) for text in texts]
    profile = replace(profile_at(schemas[0], rows), cache_declared=True, **settings)
    with engine_for(schemas[0], profile, LOCAL) as engine, WorkerPool(engine) as workers:
        versions = tuple(
            replace(table_version(each, "t", rows, engine.profile), workloads=workloads) for each in schemas
        )
        results = workers.measure(Run(versions, engine.profile), lambda share: None)
    if reason := next((result for result in results if isinstance(result, str)), None):
        raise SystemExit(reason)
    figures = (result.with_workloads(workloads) for result in results)
    return _Run(engine_name(engine.name), engine.profile.page_size, *figures)


def _disk_io(full: bool) -> bool:
    print(
        "### Choose the right primary key to save a large amount of disk I/O\n\n"
        "Published: with a 10 MB cache, a sequential BIGINT saves about 92% of the bytes written at a million"
        " rows in a clustered index. That figure is from a formula; the measurements are given as charts."
        " InnoDB behaves like SQLite's WITHOUT ROWID, and PostgreSQL suffers far less. The article does not"
        " say how much of its TEXT(10240) it fills, so both ends are run.\n\n"
        "Ours: bytes written for each row at the end of the load. That is pages, and PostgreSQL's WAL."
    )
    sizes = {100: 1_000_000, 10_240: 100_000} if full else {100: 300_000, 10_240: 10_000}
    saved = {}

    def lines() -> Iterator[tuple[object, ...]]:
        for size, rows in sizes.items():
            for dialect in (Dialect.MYSQL, Dialect.POSTGRES):
                texts = [_DISK_IO.format(key=key, size=size) for key in ("random", "sequence")]
                found = _measure(texts, dialect, rows, cache_kib=10 * 1024)
                random, ordered = (
                    found.written(figures.costs[Workload.BULK_INSERT])
                    for figures in (found.random, found.ordered)
                )
                saved[dialect, size] = 1 - ordered / random
                share = f"{saved[dialect, size]:.0%}"
                yield found.engine, f"{size:,}", f"{rows:,}", f"{random:,.0f}", f"{ordered:,.0f}", share

    print_table(("Engine", "Data bytes", "Rows", "Random", "Sequential", "Saved"), lines())
    print("Target: with small rows InnoDB saves at least 85%, and PostgreSQL less than InnoDB.\n")
    return saved[Dialect.MYSQL, 100] >= max(0.85, saved[Dialect.POSTGRES, 100])


def _uuid7_in_innodb(full: bool) -> bool:
    rows, cache_mib = (5_000_000, 128) if full else (400_000, 10)
    print(
        "### UUIDv7 vs UUIDv4 as primary keys\n\n"
        "Published: 5,000,000 rows on MySQL, timed over the whole load. It names no cache;"
        " the default is 128 MiB."
        f" Ours: {rows:,} rows and {cache_mib} MiB, timed at the end of the load."
        " Each ratio is UUIDv4 over UUIDv7."
    )
    texts = [_UUID_BENCH.format(key=key) for key in ("uuid4", "uuid7")]
    runs = {
        batch: _measure(texts, Dialect.MYSQL, rows, (_LATEST,), cache_kib=cache_mib * 1024, commit_size=batch)
        for batch in _PUBLISHED_SECONDS
    }
    last = runs[1000]
    slower = {batch: found.ratio(Workload.BULK_INSERT) for batch, found in runs.items()}
    sizes = [figures.bytes_per_row * rows / 2**20 for figures in (last.random, last.ordered)]
    latest = [
        duration(figures.costs[Workload.LATEST_ROWS].us_per_row) for figures in (last.random, last.ordered)
    ]
    print_table(
        ("Figure", "Published", last.engine),
        [
            *(
                (f"Insert time, batches of {batch:,}", f"{v4 / v7:.1f}x", f"{slower[batch]:.1f}x")
                for batch, (v4, v7) in _PUBLISHED_SECONDS.items()
            ),
            (
                "Primary index",
                "1.58x: 140 and 89 MiB",
                f"{sizes[0] / sizes[1]:.2f}x: {sizes[0]:.0f} and {sizes[1]:.0f} MiB",
            ),
            ("Last 100 rows by id", "10.1 ms and 0.47 ms, run once", f"{' and '.join(latest)}, repeated"),
        ],
    )
    print(
        "The published sizes come to 29 and 19 bytes a row, less than a key and its payload, so they"
        " are probably stale statistics. The cost starts only when the table outgrows the cache, so a whole"
        " load's average is below the cost at its end. Page writes per row as the table grows:"
    )
    print_table(
        ("Rows", "UUIDv4", "UUIDv7"),
        (
            (row_count(v4.rows), *(count(point.bulk_insert.page_writes_per_row) for point in (v4, v7)))
            for v4, v7 in zip(last.random.growth, last.ordered.growth, strict=True)
            if v4.rows >= 10_000
        ),
    )
    print("Target: UUIDv4 is at least 2 times slower, and its index 1.35 to 1.75 times larger.")
    return min(slower.values()) >= 2 and 1.35 <= sizes[0] / sizes[1] <= 1.75
