"""Schemas for tests: read from text, or made at random, in every layout and with awkward names."""

import tempfile
import uuid
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from random import Random

from idlint.engine.process import Worker
from idlint.model import edits as e
from idlint.model.edits import Edit
from idlint.model.engine import Dialect
from idlint.model.profile import Product, Target
from idlint.model.schema import Origin, Schema, Table
from idlint.read.project import Project
from idlint.read.schemas import read_schemas
from idlint.sql.names import identifier, literal, quote

SQLITE = Target(Product.SQLITE)

_TABLES = ("item", "order", "Odd Name", "naïve", 'a"b', "x;--y", "it's", "note")
_KEYS = {
    "blob": ("BLOB", "DEFAULT (randomblob(16))"),
    "hex": ("TEXT", "DEFAULT (lower(hex(randomblob(16))))"),
    "uuid": ("CHAR(36)", ""),
    "int": ("INT", ""),
    "integer": ("INTEGER", ""),
}
_PAYLOADS = (
    ("name", "TEXT COLLATE NOCASE", ("Ann", "ann;", "", None)),
    ("anything", "", (3, 3.0, "3", b"3", None)),
    ("group", "DECIMAL(10, 2) NULL", (1.5, 3, "n/a")),
    ("created_at", "DATETIME DEFAULT CURRENT_TIMESTAMP", (1700000000, "2024-01-01")),
    ("age", "INT CONSTRAINT adult CHECK (age >= 0) NOT NULL ON CONFLICT REPLACE DEFAULT 0", (0, 7)),
    ("kind", "TEXT DEFAULT 'a, b) -- /*'", ("x", None)),
)
_ACTIONS = (
    "",
    " ON DELETE CASCADE",
    " ON DELETE SET NULL",
    " DEFERRABLE INITIALLY DEFERRED",
    " ON DELETE RESTRICT",
)


@cache
def worker() -> Worker:
    """One for all tests. It ends when this process does."""
    return Worker()


def read(sql: str) -> Schema:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "schema.sql")
        path.write_text(sql, encoding="utf-8")
        (schema,) = read_schemas(Project(Path(folder)), [path], dialect=Dialect.SQLITE, worker=worker())
    assert not schema.unchecked, (schema.unchecked, sql)
    return schema


@dataclass
class _Table:
    name: str
    key: str
    ids: list[object]
    items: list[str] = field(default_factory=list)
    constraints: list[str] = field(default_factory=list)
    values: dict[str, list[object]] = field(default_factory=dict)
    options: str = ""


class RandomSchema:
    """`ddl` makes the schema and `rows` fills it."""

    def __init__(self, random: Random) -> None:
        self._random = random
        self._tables: list[_Table] = []
        statements, inserts = [], []
        for name in random.sample(_TABLES, random.randint(1, 4)):
            table = self._table(name)
            statements += [self._create(table), *self._extras(table)]
            columns = ", ".join(map(quote, table.values))
            for row in zip(*table.values.values(), strict=True):
                inserts.append(
                    f"INSERT INTO {quote(name)} ({columns}) VALUES ({', '.join(map(literal, row))})"
                )
            # Gaps in the rowids, a sequence above the greatest id, and sometimes orphans.
            inserts += [
                f"DELETE FROM {quote(name)} WHERE id = {literal(i)}" for i in table.ids[:: len(table.ids) - 1]
            ]
            table.ids = table.ids[1:] if random.random() < 0.2 else table.ids[1:-1]
        self.ddl = "".join(f"{sql};\n" for sql in ("CREATE TABLE audit (what)", *statements))
        self.rows = "".join(f"{sql};\n" for sql in inserts)

    def edits(self, table: Table) -> list[Edit]:
        """One to four edits, which may or may not be possible together."""
        random, names = self._random, [column.name for column in table.columns if not column.generated]
        pair = tuple(random.sample(names[1:], min(2, len(names) - 1)))
        spare = [index.name for index in table.indexes if index.origin is not Origin.PRIMARY_KEY]
        choices: list[Edit] = [e.TimeOrderKey("id"), e.IntegerKey("pk"), e.AddPublicId("public id")]
        choices += [e.UseRowid() if table.without_rowid else e.UseWithoutRowid(), e.NotNull(("id",))]
        choices += [e.AddIndex("fresh", pair, random.random() < 0.5), e.DropSurrogateKey("id", pair)]
        choices += [e.DropColumn(random.choice(names[1:])), *map(e.DropIndex, spare)]
        kind = table.column("id").type.upper()
        choices += [e.BinaryUuid("id")] * 2 * (kind in ("TEXT", "CHAR(36)")) + [e.RowidAlias("id")] * (
            kind == "INT"
        )
        return random.sample(choices, random.randint(1, 4))

    def _chance(self, text: str, odds: float = 0.3) -> str:
        return text if self._random.random() < odds else ""

    def _spelt(self, name: str) -> str:
        return self._random.choice(
            (identifier(name), identifier(name), quote(name), f"`{name}`", f"[{name}]")
        )

    def _table(self, name: str) -> _Table:
        random, key = self._random, self._random.choice(list(_KEYS))
        made = [uuid.UUID(int=random.getrandbits(128), version=4) for _ in range(random.randint(3, 8))]
        forms = {"blob": [u.bytes for u in made], "hex": [u.hex for u in made], "uuid": list(map(str, made))}
        table = _Table(name, key, list(forms.get(key) or sorted(random.sample(range(1, 99), len(made)))))
        self._tables.append(table)
        table.options = self._chance(" WITHOUT ROWID", 0.4)
        clause = f"{self._chance('CONSTRAINT pk ')}{random.choice(('PRIMARY KEY', 'primary key'))}"
        conflict = self._chance(" ON CONFLICT REPLACE", 0.2)
        if key == "integer" and not table.options and random.random() < 0.6:
            clause += " AUTOINCREMENT"
        elif random.random() < 0.4:
            table.constraints.append(f"{clause} (id{self._chance(' DESC')}){conflict}")
            clause = ""
        else:
            clause += self._chance(" DESC", 0.2) + conflict
        check = self._chance("CHECK (length(id) = 32)") if key == "hex" else ""
        table.items.append(
            " ".join(filter(None, (self._spelt("id"), _KEYS[key][0], clause, _KEYS[key][1], check)))
        )
        table.values["id"] = list(table.ids)
        self._add_references(table)
        self._add_payload(table)
        return table

    def _add_references(self, table: _Table) -> None:
        random = self._random
        for number in range(random.randint(0, 2)):
            parent, column = random.choice(self._tables), f"ref{number}"
            target = (
                f"REFERENCES {self._spelt(parent.name)}{self._chance(' (id)', 0.6)}{random.choice(_ACTIONS)}"
            )
            definition = f"{column} {_KEYS[parent.key][0]}"
            if random.random() < 0.3:
                table.constraints.append(f"FOREIGN KEY ({column}) {target}")
            else:
                definition += f" {target}"
            table.items.append(definition)
            table.values[column] = [random.choice([*parent.ids * 4, None]) for _ in table.ids]

    def _add_payload(self, table: _Table) -> None:
        random = self._random
        for name, definition, values in random.sample(_PAYLOADS, random.randint(0, 3)):
            table.items.append(f"{self._spelt(name)} {definition}".rstrip())
            table.values[name] = [random.choice(values) for _ in table.ids]
        table.items.append(f"code TEXT{self._chance(' UNIQUE')}")
        table.values["code"] = [f"c{number}" for number in range(len(table.ids))]
        table.items += filter(
            None, [self._chance(f"loud AS (upper(code)){self._chance(' STORED', 0.5)}", 0.2)]
        )
        qualified = f"CHECK ({quote(table.name)}.code <> '')"
        table.constraints += filter(
            None, [self._chance("CONSTRAINT one UNIQUE (code)"), self._chance(qualified, 0.15)]
        )

    def _create(self, table: _Table) -> str:
        items = [*table.items, *self._random.sample(table.constraints, len(table.constraints))]
        remarks = [self._chance(self._random.choice((" -- why, (not)", " /* it's; */"))) for _ in items]
        commas = [*[","] * (len(items) - 1), ""]
        body = self._random.choice(
            (
                ", ".join(items),
                "".join(f"\n  {i}{c}{r}" for i, c, r in zip(items, commas, remarks, strict=True)) + "\n",
                "".join(f"\n\t{c}{i}{r}" for i, c, r in zip(items, commas[::-1], remarks, strict=True))
                + "\n",
            )
        )
        return (
            f"CREATE TABLE {self._chance('IF NOT EXISTS ')}{self._spelt(table.name)} ({body}){table.options}"
        )

    def _extras(self, table: _Table) -> list[str]:
        name, n = quote(table.name), len(self._tables)
        extras = [
            f"CREATE INDEX by_code_{n} ON {name} (code DESC)",
            f"CREATE UNIQUE INDEX live_{n} ON {name} (lower(code)) WHERE code > ''",
            f"CREATE VIEW view_{n} AS SELECT code FROM {name}",
            f"CREATE TRIGGER z_{n} AFTER INSERT ON {name} BEGIN INSERT INTO audit VALUES (new.code); END",
            f"CREATE TRIGGER a_{n} AFTER DELETE ON {name} BEGIN INSERT INTO audit VALUES ('gone'); END",
            f"CREATE TRIGGER u_{n} AFTER UPDATE ON {name} BEGIN INSERT INTO audit VALUES ('new'); END",
        ]
        return [sql for sql in extras if self._random.random() < 0.3]
