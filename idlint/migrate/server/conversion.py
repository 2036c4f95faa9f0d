"""Turning MySQL's text UUIDs into bytes, so that no failure loses a value or leaves a relation unchecked.

MySQL commits each ALTER by itself, and none can change both ends of a foreign key. So each column first gets
a twin that holds its bytes, and the foreign keys move to the twins; then each twin takes its column's place.
Every statement names something that the one which it depends on has made. It therefore fails if that one
did, even in a client that goes on after errors.
"""

from collections.abc import Iterator
from dataclasses import replace

from idlint.model.difference import Difference, TableDifference
from idlint.model.schema import Column, ForeignKey, Index, Origin, Table
from idlint.sql.render import MYSQL

#: The clauses of one ALTER TABLE.
Alter = tuple[Table, list[str]]

_LONGEST_NAME = 64


def converted_indexes(pair: TableDifference) -> list[Index]:
    return [index for index in pair.old.indexes if set(index.columns) & set(pair.converted)]


class Conversion:
    def __init__(self, difference: Difference) -> None:
        self._keys = difference.keys_on_converted()
        waiting = {each.name: each for each in difference.changed if each.converted}
        #: Parents come before their children, as far as circles allow.
        self._tables: dict[str, TableDifference] = {}
        while waiting:
            ready = (name for name in waiting if not (self._parents(name) - {name}) & waiting.keys())
            name = next(ready, next(iter(waiting)))
            self._tables[name] = waiting.pop(name)

    def twins(self) -> Iterator[Alter]:
        """Add the twins, and move the foreign keys to them."""
        late: list[Alter] = []
        done: set[str] = set()
        for name, pair in self._tables.items():
            clauses, bonds = list(self._add(pair)), list(self._bind(pair))
            if self._parents(name) <= done:
                clauses += bonds
            else:
                late.append((pair.old, bonds))
            done.add(name)
            yield pair.old, clauses
        yield from late

    def swaps(self) -> Iterator[Alter]:
        """Put the twins in the columns' places, and the foreign keys back as they were."""
        late: list[Alter] = []
        for name, pair in self._tables.items():
            ending = [
                clause
                for key, twin in self._foreign_keys(name)
                for clause in (f"DROP FOREIGN KEY {twin.name}", f"ADD {MYSQL.foreign_key(key)}")
            ]
            ending += [MYSQL.drop_key(twin) for twin in self._indexes(pair)]
            if all(key.parent != name for _, key in self._keys):
                yield pair.old, [*self._swap(pair, renames=True), *ending]
                continue
            # MySQL 8 stops checking a foreign key if one statement renames and rebuilds its target.
            yield pair.old, list(self._swap(pair, renames=False))
            yield (
                pair.old,
                [self._change(name, c, c.name) for c in pair.columns(pair.converted)],
            )
            late.append((pair.old, ending))
        yield from late

    def _add(self, pair: TableDifference) -> Iterator[str]:
        for column in pair.columns(pair.converted):
            own, twin = MYSQL.name(column.name), MYSQL.name(self._twin(pair.name, column.name))
            yield (
                f"ADD COLUMN {twin} {column.type}{' NOT NULL' * column.not_null}"
                f" DEFAULT (UNHEX(REPLACE({own}, '-', ''))) INVISIBLE AFTER {own}"
            )
        yield from (f"ADD {MYSQL.key(pair.old, twin)}" for twin in self._indexes(pair))

    def _bind(self, pair: TableDifference) -> Iterator[str]:
        table, name = pair.name, MYSQL.name
        for key, twin in self._foreign_keys(table):
            yield f"DROP FOREIGN KEY {name(key.name or '')}"
            yield f"ADD {MYSQL.foreign_key(twin)}"
        # It stops the conversion of a value that is no UUID, and any later write that would part the twins.
        equal = (
            f"HEX({name(self._twin(table, column))}) <=> UPPER(REPLACE({name(column)}, '-', ''))"
            for column in pair.converted
        )
        yield f"ADD CONSTRAINT {self._check(table)} CHECK ({' AND '.join(equal)})"

    def _swap(self, pair: TableDifference, *, renames: bool) -> Iterator[str]:
        table = pair.old
        yield f"DROP CONSTRAINT {self._check(table.name)}"
        yield from map(MYSQL.drop_key, converted_indexes(pair))
        for column in pair.columns(pair.converted):
            yield f"DROP COLUMN {MYSQL.name(column.name)}"
            yield self._change(
                table.name, column, column.name if renames else self._twin(table.name, column.name)
            )
        for index in converted_indexes(pair):
            yield f"ADD {MYSQL.key(table, index if renames else self._on_twins(table.name, index))}"

    def _change(self, table: str, column: Column, name: str) -> str:
        """Give a column's twin that column's new definition, and this name."""
        return (
            f"CHANGE {MYSQL.name(self._twin(table, column.name))} {MYSQL.column(replace(column, name=name))}"
        )

    def _parents(self, name: str) -> set[str]:
        return {key.parent for table, key in self._keys if table.name == name}

    def _twin(self, table: str, column: str) -> str:
        is_converted = table in self._tables and column in self._tables[table].converted
        return f"idlint_{column}"[:_LONGEST_NAME] if is_converted else column

    def _check(self, table: str) -> str:
        return f"idlint_check_{list(self._tables).index(table) + 1}"

    def _on_twins(self, table: str, index: Index) -> Index:
        return replace(
            index,
            parts=tuple(replace(p, column=p.column and self._twin(table, p.column)) for p in index.parts),
        )

    def _indexes(self, pair: TableDifference) -> Iterator[Index]:
        for number, index in enumerate(converted_indexes(pair), 1):
            parts = self._on_twins(pair.name, index).parts
            yield Index(f"idlint_key_{number}", parts, Origin.STATEMENT, index.location, index.unique)

    def _foreign_keys(self, name: str) -> Iterator[tuple[ForeignKey, ForeignKey]]:
        """Each foreign key and its twin, whose actions change no value: MySQL forbids that under a CHECK."""
        for number, (table, key) in enumerate(self._keys, 1):
            if table.name == name:
                twin = replace(
                    key,
                    name=f"idlint_fk_{number}",
                    columns=tuple(self._twin(name, column) for column in key.columns),
                    parent_columns=tuple(self._twin(key.parent, column) for column in key.parent_columns),
                    on_delete="CASCADE" if key.on_delete == "CASCADE" else "NO ACTION",
                    on_update="NO ACTION",
                )
                yield key, twin
