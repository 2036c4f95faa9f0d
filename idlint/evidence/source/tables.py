"""Which table, of which schema, a piece of code speaks of."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

from idlint.model.engine import Dialect
from idlint.model.names import words
from idlint.model.schema import Column, Kind, Schema, Table
from idlint.read.dialects import named_in
from idlint.source.files import Sources
from idlint.source.names import pattern, plain, spellings, stem
from idlint.source.nearness import nearness

_ID_KINDS = (Kind.TEXT, Kind.BLOB, Kind.UUID, Kind.OTHER, Kind.NUMERIC)
_CREATE = r"create\s+table\s+(?:if\s+not\s+exists\s+)?(?:[\w\"`]{1,64}\.)?[\"`\[]?(\w+)([^;]{0,8000}+)"
_COLUMN = r"[(,]\s*+[\"`\[]?([a-z]\w*+)[\"`\]]?\s++\w"
_CONSTRAINTS = frozenset({"primary", "foreign", "unique", "constraint", "check", "key", "index"})
_NATURAL = frozenset({"email", "name", "username", "title", "url", "path", "domain", "phone", "version"})


@dataclass(frozen=True, eq=False)
class SchemaTable:
    """A table, in its schema."""

    schema: Schema
    table: Table

    @cached_property
    def columns(self) -> frozenset[str]:
        return frozenset(plain(column.name) for column in self.table.columns)

    @cached_property
    def keys(self) -> tuple[Column, ...]:
        """The key columns that code may generate. One that refers to a parent holds what the parent does."""
        table = self.table
        names = {*table.primary_key, *(i.columns[0] for i in table.unique_indexes if len(i.parts) == 1)}
        names -= {name for key in table.foreign_keys if key.parent != table.name for name in key.columns}
        return tuple(
            column
            for column in table.columns
            if column.name in names
            and column.kind in _ID_KINDS
            and not (column.choices or column.generated or column.auto_increment)
            and (column.name in table.primary_key or plain(column.name) not in _NATURAL)
        )

    def fits(self, columns: Collection[str]) -> bool:
        """Whether code that names these columns can mean this table, which may be read only in part."""
        return 3 * sum(plain(column) in self.columns for column in columns) >= 2 * len(columns)


#: A table, and the name of one of its key columns.
Key = tuple[SchemaTable, str]


class Tables:
    def __init__(self, sources: Sources, schemas: Sequence[Schema]) -> None:
        self._sources, self._schemas = sources, schemas
        self.own_files = {path for schema in schemas for path in schema.layout.files}
        self.all = [SchemaTable(schema, table) for schema in schemas for table in schema.tables]
        #: The tables that a model's plain name stands for, and what models call their columns.
        self.aliases: dict[str, list[SchemaTable]] = {}
        self.fields: dict[Key, str] = {}
        self._by_stem: dict[str, list[SchemaTable]] = {}
        for target in self.all:
            self._by_stem.setdefault(stem(bare_name(target.table.name)), []).append(target)

    @cached_property
    def prefixes(self) -> list[str]:
        """What most of a schema's tables start with, as `tbl_`, and what classes leave out."""
        found = set()
        for schema in self._schemas:
            names = [bare_name(table.name) for table in schema.tables]
            heads = Counter(name.partition("_")[0] for name in names if "_" in name[:9])
            found |= {head for head, count in heads.items() if count > 2 and 3 * count > 2 * len(names)}
        return sorted(found)

    @cached_property
    def keyed_words(self) -> set[str]:
        """How code may spell the tables that need evidence."""
        return {
            word for target in self.all if target.keys for word in spellings(bare_name(target.table.name))
        }

    @cached_property
    def class_words(self) -> set[str]:
        """Those, and what a class may be called: `UserEntity`, or `Order` for Django's `shop_order`."""
        names = {"_".join(words(target.table.name)[1:]) for target in self.all if target.keys} - {""}
        bare = {word.removeprefix(prefix) for word in self.keyed_words for prefix in ("", *self.prefixes)}
        suffixes = ("", "entity", "model", "row", "record", "db", "do")
        return names | {word + suffix for word in bare for suffix in suffixes}

    def shaped(self, columns: Collection[str], path: str) -> list[SchemaTable]:
        """The only table that has all these columns, for a statement whose table is not written out."""
        wanted = set(map(plain, columns))
        names = {target.table.name for target in self.all if len(wanted) > 2 and wanted <= target.columns}
        return self.named(names.pop(), path, columns=columns) if len(names) == 1 else []

    def has(self, name: str) -> bool:
        return stem(bare_name(name)) in self._by_stem

    def meant(self, name: str, path: str) -> list[SchemaTable]:
        """The tables that a name in the code stands for: by a model's name, else by their own."""
        if models := self.aliases.get(plain(name)):
            tables = dict.fromkeys(target.table.name for target in models)
            return [target for table in tables for target in self.named(table, path) if target in models]
        parts = [word for word in words(name) if word not in ("table", "tbl", "name")]
        bare = "_".join(parts) if {"table", "tbl"} & set(words(name)) else name
        return self.named(name, path) or self.named(bare, path, inflected=True)

    def named(
        self,
        name: str,
        path: str,
        *,
        columns: Collection[str] = (),
        dialect: Dialect | None = None,
        inflected: bool = False,
    ) -> list[SchemaTable]:
        """The tables that the file at `path` means by a name: those of the nearest schemas that it fits."""
        name = bare_name(name)
        if stem(name) not in self._by_stem:
            name = next((f"{p}_{name}" for p in self.prefixes if stem(p + name) in self._by_stem), name)
        found = self._by_stem.get(stem(name), [])
        exact = [target for target in found if plain(bare_name(target.table.name)) == plain(name)]
        dialect = dialect or named_in(path)
        found = [
            target
            for target in (exact or (found if inflected else ()))
            if dialect in (None, target.schema.dialect) and target.fits(columns)
        ]
        if not found:
            return []
        homes = [*(target.schema.path for target in found), *self._unread_homes(found[0])]
        nearest = max(nearness(path, home) for home in homes)
        return [target for target in found if nearness(path, target.schema.path) == nearest]

    def _unread_homes(self, target: SchemaTable) -> list[str]:
        """SQL files outside this run that create a table of the same name: the project's other databases.

        One with the same columns is this table again, for another engine, and the same code writes both.
        """
        return [
            path
            for path, columns in self._created.get(plain(bare_name(target.table.name)), ())
            if not columns or 10 * len(columns & target.columns) < 9 * len(columns)
        ]

    @cached_property
    def _created(self) -> dict[str, list[tuple[str, set[str]]]]:
        found: dict[str, list[tuple[str, set[str]]]] = {}
        for path in (path for path in self._sources.paths.get("sql", ()) if path not in self.own_files):
            text = self._sources.data(path).decode("latin-1").lower()
            for name, body in pattern(_CREATE).findall(text):
                columns = set(map(plain, pattern(_COLUMN).findall(body)))
                found.setdefault(plain(name), []).append((path, columns - _CONSTRAINTS))
        return found


def bare_name(name: str) -> str:
    """A table's name in lower case, without its schema."""
    return name.rpartition(".")[2].lower()
