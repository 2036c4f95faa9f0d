"""Turning MySQL's text UUIDs into bytes, so that no failure loses a value or leaves a relation unchecked.

MySQL commits each ALTER by itself, and none can change both ends of a foreign key. So each column first gets
a twin that holds its bytes, and the foreign keys move to the twins; then each twin takes its column's place.
Every statement names something that the one which it depends on has made. It therefore fails if that one
did, even in a client that goes on after errors.
"""

from collections.abc import Iterator
from dataclasses import replace

from idlint.migrate.server.difference import Alteration, Difference
from idlint.model.schema import Column, ForeignKey, Index, Origin, Table
from idlint.sql.render import MYSQL

#: The clauses of one ALTER TABLE.
Alter = tuple[Table, list[str]]

_LONGEST_NAME = 64


def converted_indexes(difference: Difference) -> list[Index]:
    return [index for index in difference.old.indexes if set(index.columns) & set(difference.converted)]


class Conversion:
    def __init__(self, alteration: Alteration) -> None:
        self._keys = alteration.keys_on_converted()
        waiting = {each.old.name: each for each in alteration.tables if each.converted}
        #: Parents come before their children, as far as circles allow.
        self._tables: dict[str, Difference] = {}
        while waiting:
            ready = (name for name in waiting if not (self._parents(name) - {name}) & waiting.keys())
            name = next(ready, next(iter(waiting)))
            self._tables[name] = waiting.pop(name)

    def twins(self) -> Iterator[Alter]:
        """Add the twins, and move the foreign keys to them."""
        late: list[Alter] = []
        done: set[str] = set()
        for name, difference in self._tables.items():
            clauses, bonds = list(self._add(difference)), list(self._bind(difference))
            if self._parents(name) <= done:
                clauses += bonds
            else:
                late.append((difference.old, bonds))
            done.add(name)
            yield difference.old, clauses
        yield from late

    def swaps(self) -> Iterator[Alter]:
        """Put the twins in the columns' places, and the foreign keys back as they were."""
        late: list[Alter] = []
        for name, difference in self._tables.items():
            ending = [
                clause
                for key, twin in self._foreign_keys(name)
                for clause in (f"DROP FOREIGN KEY {twin.name}", f"ADD {MYSQL.foreign_key(key)}")
            ]
            ending += [MYSQL.drop_key(twin) for twin in self._indexes(difference)]
            if all(key.parent != name for _, key in self._keys):
                yield difference.old, [*self._swap(difference, renames=True), *ending]
                continue
            # MySQL 8 stops checking a foreign key if one statement renames and rebuilds its target.
            yield difference.old, list(self._swap(difference, renames=False))
            yield (
                difference.old,
                [self._change(name, c, c.name) for c in difference.columns(difference.converted)],
            )
            late.append((difference.old, ending))
        yield from late

    def _add(self, difference: Difference) -> Iterator[str]:
        for column in difference.columns(difference.converted):
            own, twin = MYSQL.name(column.name), MYSQL.name(self._twin(difference.old.name, column.name))
            yield (
                f"ADD COLUMN {twin} {column.type}{' NOT NULL' * column.not_null}"
                f" DEFAULT (UNHEX(REPLACE({own}, '-', ''))) INVISIBLE AFTER {own}"
            )
        yield from (f"ADD {MYSQL.key(difference.old, twin)}" for twin in self._indexes(difference))

    def _bind(self, difference: Difference) -> Iterator[str]:
        table, name = difference.old.name, MYSQL.name
        for key, twin in self._foreign_keys(table):
            yield f"DROP FOREIGN KEY {name(key.name or '')}"
            yield f"ADD {MYSQL.foreign_key(twin)}"
        # It stops the conversion of a value that is no UUID, and any later write that would part the twins.
        equal = (
            f"HEX({name(self._twin(table, column))}) <=> UPPER(REPLACE({name(column)}, '-', ''))"
            for column in difference.converted
        )
        yield f"ADD CONSTRAINT {self._check(table)} CHECK ({' AND '.join(equal)})"

    def _swap(self, difference: Difference, *, renames: bool) -> Iterator[str]:
        table = difference.old
        yield f"DROP CONSTRAINT {self._check(table.name)}"
        yield from map(MYSQL.drop_key, converted_indexes(difference))
        for column in difference.columns(difference.converted):
            yield f"DROP COLUMN {MYSQL.name(column.name)}"
            yield self._change(
                table.name, column, column.name if renames else self._twin(table.name, column.name)
            )
        for index in converted_indexes(difference):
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

    def _indexes(self, difference: Difference) -> Iterator[Index]:
        for number, index in enumerate(converted_indexes(difference), 1):
            parts = self._on_twins(difference.old.name, index).parts
            yield Index(f"idlint_key_{number}", parts, Origin.STATEMENT, index.location, index.unique)

    def _foreign_keys(self, name: str) -> Iterator[tuple[ForeignKey, ForeignKey]]:
        """A column under a CHECK takes no action that changes it, so the twin forbids such a change."""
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
