"""The SQLite experiments of four published articles, through idlint's own measuring code.

The default is a tenth of each published size. `server_articles` has the MySQL and PostgreSQL runs.
"""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

import idlint
from benchmarks.markdown import print_table
from benchmarks.pairs import schema_of
from idlint.engine.process import Worker
from idlint.engine.rows.candidates import NULL
from idlint.engine.rows.ids import EPOCH
from idlint.engine.rows.series import ROW, Series, scatter
from idlint.measure.proof import prove
from idlint.measure.run import Run, TableVersion, Tally
from idlint.measure.sqlite import SqliteEngine
from idlint.measure.sqlite.table import TableInSqlite
from idlint.measure.versions import table_version
from idlint.measure.workers import WorkerPool, cores
from idlint.model.finding import Claim, Fault
from idlint.model.measurement import Figures, Workload
from idlint.model.profile import Profile
from idlint.report.figures import count, row_count, significant, size

_BULK = Workload.BULK_INSERT
_CLUSTERED = "WITHOUT ROWID"

#: "The perils of UUID primary keys in SQLite": milliseconds for the first and the tenth million rows.
_PERILS = {"INT": (1208, 1081), "UUIDv4": (2649, 12586), "UUIDv7": (1372, 1258)}
#: "SQLite ID Benchmarks": thousands of inserts a second, megabytes, and microseconds for a lookup.
_STRATEGIES = {
    "integer": (4640.0, 55.47, 1.6541),
    "integer+uuid4-unindexed": (3696.0, 58.75, 1.7171),
    "snowflake": (3252.7, 63.04, 1.6940),
    "integer+uuid4": (510.91, 63.79, 1.7223),
    "snowflake+uuid4": (418.10, 72.43, 1.7853),
    "uuid4": (500.03, 80.10, 2.6851),
    "uuid4-without-rowid": (428.77, 75.10, 1.8997),
    "uuid7": (510.70, 80.15, 2.6551),
    "uuid7-without-rowid": (429.42, 75.05, 1.9021),
    "uuid7+uuid4": (206.57, 88.63, 2.7702),
    "uuid7+uuid4-without-rowid": (150.87, 86.56, 1.9777),
    "uuid7+uuid4-mapping": (98.808, 91.19, 1.9445),
}
_LINK = """
CREATE TABLE witches (id BLOB NOT NULL PRIMARY KEY); -- idlint: key=ulid rows=1000
CREATE TABLE watches (id BLOB NOT NULL PRIMARY KEY); -- idlint: key=ulid rows=10000
CREATE TABLE t (
  {id}
  witch BLOB NOT NULL REFERENCES witches, watch BLOB NOT NULL REFERENCES watches{key}
) {storage};
CREATE INDEX t_watch ON t (watch);
"""
_BY_WITCH = "CREATE INDEX t_witch ON t (witch);"
_ULID = "id BLOB NOT NULL PRIMARY KEY, -- idlint: key=ulid"
_PAIR = ", PRIMARY KEY (witch, watch)"


def run(full: bool) -> bool:
    return reproduce(1 if full else 10)


def reproduce(divisor: int) -> bool:
    """Each experiment says whether the article's finding showed, by counters or sizes."""
    return all(
        [
            _perils(1_000_000 // divisor),
            _strategies(200_000 // divisor),
            _disagreement(200_000 // min(divisor, 2)),
            _disk_io(1_000_000 // divisor),
            _link_table(100_000 // min(divisor, 2)),
        ]
    )


def _perils(batch: int) -> bool:
    print(f"### The perils of UUID primary keys in SQLite\n\nTen commits of {row_count(batch)} rows each.")
    print("The article states no cache or value size: these have 2,000 KiB and 40 bytes.")
    print("Its baseline is no rowid alias and is given no id, so every key in its index is NULL.")
    tables = {
        "INT": _table("INT", "sequence", batch * 10, ids=NULL),
        "INTEGER": _table("INTEGER", "sequence", batch * 10),
        "UUIDv4": _table("BLOB", "uuid4", batch * 10, _CLUSTERED),
        "UUIDv7": _table("BLOB", "uuid7", batch * 10, _CLUSTERED),
    }
    loads: dict[str, list[Tally]] = {}

    def rows() -> Iterator[Sequence[str]]:
        for name, table in tables.items():
            first, *_, last = loads[name] = _load(table, Profile(), batch)
            theirs = [
                _times(ms, base) for ms, base in zip(_PERILS.get(name, ()), _PERILS["INT"], strict=False)
            ]
            ours = (
                _times(first.times[0], loads["INT"][0].times[0]),
                _times(last.times[0], loads["INT"][-1].times[0]),
            )
            yield name, *(theirs or ["", ""]), *ours, count(last.writes / batch), count(last.reads / batch)

    headings = (
        "Key",
        "Published: first commit",
        "tenth",
        "Here: first",
        "tenth",
        "Page writes per row",
        "reads",
    )
    print_table(headings, rows())
    print(
        f"Times are against INT's. The cache sets the factor, as a commit of {row_count(batch)} rows shows:"
    )
    print_table(("Cache", "UUIDv4 time against UUIDv7", "UUIDv4 page writes per row"), _cache_sweep(batch))
    return loads["UUIDv4"][-1].writes > 10 * loads["UUIDv7"][-1].writes


def _cache_sweep(rows: int) -> Iterator[Sequence[str]]:
    for kib in (2000, 16_000, 128_000):
        [random], [ordered] = (
            _load(_table("BLOB", key, rows, _CLUSTERED), Profile(cache_kib=kib), rows)
            for key in ("uuid4", "uuid7")
        )
        yield f"{kib:,} KiB", _times(random.times[0], ordered.times[0]), count(random.writes / rows)


def _strategies(rows: int) -> bool:
    print(f"### SQLite ID Benchmarks\n\n`idlint compare`: {row_count(rows)} rows, 8 KiB pages.")
    print("The article omits its tables, so this is idlint's example. Figures are against the integer key's.")
    print("Where there are two ids, idlint looks a row up by the public one.")
    found = idlint.compare(strategies=_STRATEGIES, rows=rows, full=True, page_size=8192, cache=False)
    base, (rate, megabytes, lookup) = found.entry("integer").figures, _STRATEGIES["integer"]

    def row(name: str) -> Sequence[str]:
        figures, theirs = found.entry(name).figures, _STRATEGIES[name]
        insert, find = (
            _times(figures.costs[w].us_per_row, base.costs[w].us_per_row) for w in (_BULK, Workload.LOOKUP)
        )
        sizes = _times(theirs[1], megabytes), _times(figures.bytes_per_row, base.bytes_per_row)
        return name, _times(rate, theirs[0]), insert, *sizes, _times(theirs[2], lookup), find

    headings = (
        "Strategy",
        "Insert time: published",
        "here",
        "Size: published",
        "here",
        "Lookup time: published",
        "here",
    )
    print_table(headings, map(row, _STRATEGIES))
    return found.internal.strategy.name == "integer"


def _disagreement(rows: int) -> bool:
    """Both articles load in large commits, so what is left to differ is the cache and the ids themselves."""
    print("### Why the two disagree about UUIDv4 and UUIDv7\n")
    print("The first finds v4 ten times slower than v7. In the second they are equal, and nine times slower")
    print(f"than an integer. A cause must give both. {row_count(rows)} rows in one commit, 8 KiB pages:")
    usual, roomy = Profile(page_size=8192), Profile(page_size=8192, cache_kib=128_000)
    conditions = {
        "UUIDv7 in order": (usual, None),
        "1,000 UUIDv7 in each millisecond, with no counter": (usual, _crowded_uuid7(1000)),
        "a cache that holds the table": (roomy, None),
        "every UUIDv7 has one timestamp": (usual, _crowded_uuid7(rows)),
    }
    writes: list[float] = []

    def table() -> Iterator[Sequence[str]]:
        for label, (profile, ids) in conditions.items():
            keys = (("INTEGER", "sequence", None), ("BLOB", "uuid4", None), ("BLOB", "uuid7", ids))
            [integer], [v4], [v7] = (
                _load(_table(form, key, rows, ids=own), profile, rows) for form, key, own in keys
            )
            writes.append(v4.writes / v7.writes)
            times = (_times(tally.times[0], integer.times[0]) for tally in (v4, v7))
            yield label, *times, *(count(tally.writes / rows) for tally in (integer, v4, v7))

    headings = ("Condition", "Time against integer: v4", "v7", "Page writes per row: integer", "v4", "v7")
    print_table(headings, table())
    return writes[0] > 5 and writes[1] > 5 and 0.9 < writes[3] < 1.1


def _crowded_uuid7(per_millisecond: int) -> Series:
    """Ids that share a millisecond are in random order."""
    fields = f"{EPOCH * 1000}+{ROW}/{per_millisecond},{scatter(1)}"
    return Series(f"unhex(printf('%012x7000%08x00000000',{fields}))", 16)


def _disk_io(rows: int) -> bool:
    print("### Choose the right primary key to save a large amount of disk I/O\n")
    print(f"{row_count(rows)} rows, 16 KiB pages, a 10 MiB cache. The article works out that an ordered")
    print("key saves about 92% of a clustered table's writes, and finds that an index suffers less.")
    print("It states no commit or value size, and the saving depends on both:")
    profile, saved = Profile(page_size=16_384, cache_kib=10_240), []

    def table() -> Iterator[Sequence[str]]:
        for storage, value in ((_CLUSTERED, 100), (_CLUSTERED, 1000), ("", 100), ("", 1000)):
            pair = _measure(
                [_table("BIGINT", k, rows, storage, value=value) for k in ("random", "sequence")], profile
            )
            cells = []
            for workload in (_BULK, Workload.SINGLE_INSERT):
                random, ordered = (f.costs[workload].page_writes_per_row * profile.page_size for f in pair)
                saved.append(1 - ordered / random)
                cells += [size(random), size(ordered), f"{saved[-1]:.0%}"]
            yield f"{storage or 'rowid'}, {value:,}-byte values", *cells

    headings = ("Table", "Written per row, commits of 1,000: random", "ordered", "saved")
    print_table((*headings, "Commits of one: random", "ordered", "saved"), table())
    return saved[0] > 0.9


def _link_table(rows: int) -> bool:
    print(f"### A link table keyed by ULIDs\n\n{row_count(rows)} links of 1,000 users.")
    print("The article's sizes are of a whole database. These are of the link table and its indexes.")
    variants = {
        "an id": (_LINK.format(id=_ULID, key="", storage="") + _BY_WITCH, "the start"),
        "an id, WITHOUT ROWID": (_LINK.format(id=_ULID, key="", storage=_CLUSTERED) + _BY_WITCH, "5% larger"),
        "no key": (_LINK.format(id="", key="", storage="") + _BY_WITCH, "13 MB; admits duplicates"),
        "the pair as key": (_LINK.format(id="", key=_PAIR, storage="") + _BY_WITCH, "17 MB"),
        "the pair as key, WITHOUT ROWID, one index": (
            _LINK.format(id="", key=_PAIR, storage=_CLUSTERED),
            "not tried",
        ),
    }
    schemas = [schema_of(sql) for sql, _ in variants.values()]
    sizes = [
        f.bytes_per_row * rows
        for f in _measure([table_version(s, "t", rows, Profile()) for s in schemas], Profile())
    ]
    with Worker() as worker:
        repeats = [prove(schema, Claim(Fault.REPEATS, "t", ("witch", "watch")), worker) for schema in schemas]
    table = (
        (label, published, "yes" if proof else "no", f"{total / 1e6:.1f} MB", f"{total / sizes[0] - 1:+.0%}")
        for (label, (_, published)), proof, total in zip(variants.items(), repeats, sizes, strict=True)
    )
    print_table(("Table", "Published", "A pair can repeat", "Size", "Change"), table, text_columns=3)
    return sizes[1] > sizes[0] and repeats[2] is not None and repeats[4] is None


def _table(
    form: str, key: str, rows: int, storage: str = "", *, value: int = 40, ids: Series | None = None
) -> TableVersion:
    schema = schema_of(f"""
        CREATE TABLE t (
          id {form} PRIMARY KEY, -- idlint: key={key}
          data BLOB -- idlint: bytes={value}
        ) {storage};
    """)
    found = table_version(schema, "t", rows, Profile(rows=rows))
    found.plan.override("t", {"id": ids})
    return found


def _load(table: TableVersion, profile: Profile, commit_size: int) -> list[Tally]:
    """A plain load from empty, as the articles did it, with the counters of each commit."""
    tallies = [Tally() for _ in range(table.rows // commit_size)]
    with _bench(table, profile) as bench:
        for tally in tallies:
            bench.insert(commit_size, commit_size, tally)
    return tallies


@contextmanager
def _bench(table: TableVersion, profile: Profile) -> Iterator[TableInSqlite]:
    with (
        tempfile.TemporaryDirectory(prefix="idlint-") as folder,
        closing(TableInSqlite(table, Path(folder) / "load.db", profile, lambda _: None)) as bench,
    ):
        bench.prepare()
        bench.create()
        bench.open()
        yield bench


def _measure(tables: Sequence[TableVersion], profile: Profile) -> list[Figures]:
    with WorkerPool(SqliteEngine()) as workers:
        results = workers.measure(Run(tuple(tables), profile, threads=cores()), lambda _: None)
    return [result.figures for result in results]


def _times(value: float, base: float) -> str:
    return f"{significant(value / base)}x"
