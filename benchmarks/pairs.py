"""Varied pairs of a table and a change to it, on which the method is tested."""

import os
import tempfile
from dataclasses import dataclass
from pathlib import Path

import idlint
from idlint.config.declarations import declarations_for
from idlint.config.settings import Settings
from idlint.engine.process import Worker
from idlint.evidence.gather import gather
from idlint.evidence.source import SourceFacts
from idlint.measure import Request
from idlint.model.edits import (
    AddIndex,
    BinaryUuid,
    DropIndex,
    DropSurrogateKey,
    Edit,
    IntegerKey,
    RowidAlias,
    TimeOrderKey,
    UseRowid,
    UseWithoutRowid,
)
from idlint.model.engine import Dialect
from idlint.model.measurement import INDEX_COSTS, KEY_COSTS, SIZE_ALONE, Criteria, Workload
from idlint.model.profile import Profile
from idlint.model.schema import Schema
from idlint.read.project import Project
from idlint.read.schemas import read_schemas


@dataclass(frozen=True)
class Pair:
    title: str
    schema: Schema
    table: str
    edits: tuple[Edit, ...]
    criteria: Criteria = KEY_COSTS

    def request(self, profile: Profile) -> Request:
        return Request(self.schema, self.table, self.edits, self.criteria, profile)


def schema_of(sql: str, dialect: Dialect = Dialect.SQLITE) -> Schema:
    """The schema in this text, with the evidence of its annotations."""
    with tempfile.TemporaryDirectory() as folder, Worker() as worker:
        path = Path(folder).resolve() / "schema.sql"
        path.write_text(sql, encoding="utf-8")
        [schema] = read_schemas(Project(path.parent), [path], dialect=dialect, worker=worker)
    return gather(schema, Profile(), declarations_for(schema, Settings()), SourceFacts())


def _keyed(key: str, size: int, *, form: str = "BLOB", clustered: bool = True, indexes: int = 0) -> str:
    references = "".join(f", r{n}_id INTEGER" for n in range(indexes))
    return f"""
        CREATE TABLE t (
          id {form} NOT NULL PRIMARY KEY, -- idlint: key={key}
          data BLOB -- idlint: bytes={size}
          , created_at INTEGER{references}
        ) {"WITHOUT ROWID" if clustered else ""};
        {"".join(f"CREATE INDEX t_{n} ON t (r{n}_id);" for n in range(indexes))}
    """


def _tenants(count: int) -> str:
    return f"""
        CREATE TABLE tenant (id INTEGER PRIMARY KEY); -- idlint: rows={count}
        CREATE TABLE t (
          tenant_id INTEGER NOT NULL REFERENCES tenant,
          id BLOB NOT NULL, -- idlint: key=uuid4
          data BLOB, -- idlint: bytes=40
          PRIMARY KEY (tenant_id, id)
        ) WITHOUT ROWID;
    """


_LINK = """
    CREATE TABLE a (id INTEGER PRIMARY KEY);
    CREATE TABLE b (id INTEGER PRIMARY KEY);
    CREATE TABLE t (
      id INTEGER PRIMARY KEY, a_id INTEGER NOT NULL REFERENCES a, b_id INTEGER NOT NULL REFERENCES b
    );
"""
_INDEXED_LINK = _LINK + "CREATE UNIQUE INDEX t_pair ON t (a_id, b_id); CREATE INDEX t_a ON t (a_id);"
_ORDER = (TimeOrderKey("id"),)
_ROWID = (UseRowid(),)

_DELETES = INDEX_COSTS | Criteria((Workload.PARENT_DELETE,))

#: A title, a schema, edits to its table t, and their criteria unless those are a key's.
_PAIRS = [
    ("clustered v4: to v7", _keyed("uuid4", 40), _ORDER),
    ("clustered v4: to an integer key", _keyed("uuid4", 40), (IntegerKey("pk"),)),
    ("clustered v4, 8-byte rows: to rowid", _keyed("uuid4", 8), _ROWID),
    ("clustered v4, 150-byte rows: to rowid", _keyed("uuid4", 150), _ROWID),
    ("clustered v4, 600-byte rows: to rowid", _keyed("uuid4", 600), _ROWID),
    ("clustered v7, 300-byte rows: to rowid", _keyed("uuid7", 300), _ROWID),
    (
        "clustered v7, 1,100-byte rows: to rowid",
        # Each row overflows into a page of its own, so a million would take 4.7 GB.
        _keyed("uuid7", 1100).replace("TABLE t (", "TABLE t ( -- idlint: rows=200000"),
        _ROWID,
    ),
    ("clustered v1: to v7", _keyed("uuid1", 40), _ORDER),
    ("clustered text v7, 3 indexes: to rowid", _keyed("uuid7", 8, form="TEXT", indexes=3), _ROWID),
    ("random rowid: to time-led", _keyed("random", 40, form="INTEGER", clustered=False), _ORDER),
    ("indexed v4: to v7", _keyed("uuid4", 40, clustered=False), _ORDER),
    ("indexed v4: to WITHOUT ROWID", _keyed("uuid4", 40, clustered=False), (UseWithoutRowid(),)),
    ("indexed v7: to WITHOUT ROWID", _keyed("uuid7", 8, clustered=False), (UseWithoutRowid(),)),
    (
        "indexed text v4, 2 indexes: to v7",
        _keyed("uuid4", 200, form="TEXT", clustered=False, indexes=2),
        _ORDER,
    ),
    (
        "indexed text v4, 7 indexes: to v7",
        _keyed("uuid4", 20, form="TEXT", clustered=False, indexes=7),
        _ORDER,
    ),
    (
        "text v4: to 16 bytes",
        _keyed("uuid4", 20, form="TEXT", clustered=False),
        (BinaryUuid("id"),),
        SIZE_ALONE,
    ),
    (
        "text v7, 300-byte rows: to 16 bytes",
        _keyed("uuid7", 300, form="TEXT"),
        (BinaryUuid("id"),),
        SIZE_ALONE,
    ),
    ("(tenant, v4), 100 tenants: to v7", _tenants(100), _ORDER),
    ("(tenant, v4), 1,000 tenants: to v7", _tenants(1000), _ORDER),
    ("(tenant, v4), 10,000 tenants: to v7", _tenants(10_000), _ORDER),
    ("INT key: to the rowid", _keyed("sequence", 40, form="INT", clustered=False), (RowidAlias("id"),)),
    (
        "link table: add a unique pair",
        _LINK,
        (AddIndex("t_pair", ("a_id", "b_id"), unique=True),),
        INDEX_COSTS,
    ),
    ("link table: index a foreign key", _LINK, (AddIndex("t_b", ("b_id",)),), _DELETES),
    ("link table: drop a prefix index", _INDEXED_LINK, (DropIndex("t_a"),), INDEX_COSTS),
    ("link table: drop the id", _INDEXED_LINK, (DropSurrogateKey("id", ("a_id", "b_id")),)),
]


def from_applications() -> list[Pair]:
    """The first proposal for each schema that IDLINT_SCHEMAS lists, as PATH would list folders."""
    pairs = []
    for path in map(Path, filter(None, os.environ.get("IDLINT_SCHEMAS", "").split(os.pathsep))):
        report = idlint.check(path.resolve(), cwd=path.parent, dialect="sqlite", bench=False)
        if finding := next((finding for finding in report.findings if finding.proposals), None):
            proposal = finding.proposals[0]
            title = f"an application's {proposal.id}"
            pairs.append(Pair(title, report.schemas[0], finding.table, proposal.edits, proposal.criteria))
    return pairs


def built_in() -> list[Pair]:
    schemas = {sql: schema_of(sql) for sql in dict.fromkeys(sql for _, sql, *_ in _PAIRS)}
    return [Pair(title, schemas[sql], "t", *change) for title, sql, *change in _PAIRS]
