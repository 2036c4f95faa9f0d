"""The tables, views and triggers that exist so far, and the changes that reach across tables."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from idlint.model.engine import Dialect
from idlint.model.schema import ObjectKind, SchemaObject, fold
from idlint.model.server import ServerForeignKey
from idlint.read.server.cursor import ExistsError, MissingError
from idlint.read.server.draft import Draft
from idlint.sql.names import names_in
from idlint.sql.references import rename_reference
from idlint.sql.render import split_name


class Catalogue:
    """MySQL's. A dropped table's foreign keys and views stay, and attach to the next table of its name."""

    dialect = Dialect.MYSQL

    def __init__(self) -> None:
        self.tables: dict[str, Draft] = {}
        self.objects: list[SchemaObject] = []
        #: Every name that a table has had, by its lower case.
        self._spellings: defaultdict[str, set[str]] = defaultdict(set)

    def add(self, table: Draft) -> None:
        self.tables[table.name] = table
        self._spellings[table.name.lower()].add(table.name)

    def new_name(self, path: Sequence[str]) -> str:
        """The model's name for a table that is created under this dotted name."""
        return path[-1]

    def candidates(self, path: Sequence[str]) -> list[str]:
        """The model's names that a dotted name may mean."""
        return [path[-1]]

    def find(self, path: Sequence[str]) -> Draft | None:
        # Whether case matters depends on the server's file system.
        alike = (
            self.tables[n] for n in sorted(self._spellings.get(path[-1].lower(), ())) if n in self.tables
        )
        return self.tables.get(path[-1]) or next(alike, None)

    def table(self, path: Sequence[str]) -> Draft:
        if found := self.find(path):
            return found
        raise self.missing(path)

    def missing(self, path: Sequence[str]) -> MissingError:
        return MissingError(f"no statement that idlint read creates {self.new_name(path)}")

    def find_view(self, path: Sequence[str]) -> SchemaObject | None:
        names = self.candidates(path)
        return next((o for o in self.objects if o.kind is ObjectKind.VIEW and o.name in names), None)

    def partitions(self, table: Draft) -> list[Draft]:
        return (
            [other for other in self.tables.values() if other.partition_of is table]
            if table.has_heirs
            else []
        )

    def family(self, table: Draft) -> list[Draft]:
        """The table, its partitions and its heirs, which all share its columns."""
        members = [table]
        for member in members:
            if member.has_heirs:
                known = set(members)
                heirs = (t for t in self.tables.values() if t.partition_of is member or member in t.inherits)
                members += [heir for heir in heirs if heir not in known]
        return members

    def keys_to(self, table: Draft) -> Iterator[tuple[Draft, int, ServerForeignKey]]:
        """Each foreign key that points at a table, with its own table and its position there."""
        for child in self.tables.values():
            for position, key in enumerate(child.foreign_keys):
                if key.parent == table.name:
                    yield child, position, key

    def drop_keys_to(self, table: Draft, column: str | None = None) -> None:
        for child, _, key in list(self.keys_to(table)):
            if column is None or column in key.parent_columns:
                child.foreign_keys.remove(key)

    def drop(self, table: Draft) -> None:
        for member in self.family(table):
            self.tables.pop(member.name, None)
            self.objects = [o for o in self.objects if (o.kind, o.table) != (ObjectKind.TRIGGER, member.name)]

    def drop_views_on(self, name: str) -> None:
        """CASCADE, which MySQL accepts and ignores."""

    def rename(self, table: Draft, name: str) -> None:
        if self.tables.get(name, table) is not table:
            raise ExistsError(f"{name} already exists")
        for child, position, key in self.keys_to(table):
            child.foreign_keys[position] = replace(key, parent=name)
        self.objects = [self._following(each, table.name, name) for each in self.objects]
        table.name = name
        self.tables = {each.name: each for each in self.tables.values()}
        self.add(table)

    def _following(self, item: SchemaObject, old: str, new: str) -> SchemaObject:
        """A view or a trigger, after a table is renamed."""
        return replace(item, table=new) if (item.kind, item.table) == (ObjectKind.TRIGGER, old) else item

    def rename_column(self, table: Draft, old: str, new: str) -> None:
        for member in self.family(table):
            member.rename_column(old, new)
            for child, position, key in self.keys_to(member):
                columns = (
                    new if member.key(each) == member.key(old) else each for each in key.parent_columns
                )
                child.foreign_keys[position] = replace(key, parent_columns=tuple(columns))

    def resolve(self, key: ServerForeignKey, parent: Sequence[str]) -> ServerForeignKey:
        """Spell a foreign key's target as the parent does. In a dump, the parent may come later."""
        table = self.find(parent)
        if table is None:
            return replace(key, parent=self.new_name(parent))
        columns = key.parent_columns or (
            table.primary_key if len(table.primary_key) == len(key.columns) else ()
        )
        spelt = (table.column(name).name if table.has_column(name) else name for name in columns)
        return replace(key, parent=table.name, parent_columns=tuple(spelt))


class PostgresCatalogue(Catalogue):
    """Tables lie in schemas, and what refers to one follows it when it is renamed or dropped."""

    dialect = Dialect.POSTGRES
    #: The schemas for unqualified names. New tables go to the first.
    search_path: Sequence[str] = ("public",)

    def new_name(self, path: Sequence[str]) -> str:
        schema = path[-2] if len(path) > 1 else self.search_path[0]
        return path[-1] if schema == "public" else f"{schema}.{path[-1]}"

    def candidates(self, path: Sequence[str]) -> list[str]:
        if len(path) > 1:
            return [self.new_name(path)]
        return [self.new_name([schema, path[0]]) for schema in (*self.search_path, "public")]

    def find(self, path: Sequence[str]) -> Draft | None:
        return next((self.tables[name] for name in self.candidates(path) if name in self.tables), None)

    def drop(self, table: Draft) -> None:
        for member in self.family(table):
            self.drop_keys_to(member)
        super().drop(table)

    def drop_views_on(self, name: str) -> None:
        gone = [name]
        for each in gone:
            word = fold(split_name(each)[1])
            views = [o for o in self.objects if o.kind is ObjectKind.VIEW and word in o.sql.lower()]
            users = [view.name for view in views if word in names_in(view.sql, self.dialect)]
            self.objects = [o for o in self.objects if o.table not in users]
            gone += users

    def _following(self, item: SchemaObject, old: str, new: str) -> SchemaObject:
        before, after = split_name(old)[1], split_name(new)[1]
        if item.kind is ObjectKind.VIEW and before.lower() in item.sql.lower():
            return replace(item, sql=rename_reference(item.sql, before, after, self.dialect))
        return super()._following(item, old, new)
