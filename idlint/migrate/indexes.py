"""Changes to indexes alone, and the two ways in which their plain statements could lose something."""

from dataclasses import dataclass

from idlint.model.difference import Difference
from idlint.model.schema import Index, Origin, Table, fold

Placed = tuple[Table, Index]


@dataclass(frozen=True, slots=True)
class IndexChange:
    added: list[Placed]
    dropped: list[Placed]

    @classmethod
    def of(cls, difference: Difference) -> "IndexChange":
        return cls(
            [(pair.new, index) for pair in difference.changed for index in pair.added_indexes],
            [(pair.old, index) for pair in difference.changed for index in pair.dropped_indexes],
        )

    @property
    def can_create_first(self) -> bool:
        """Whether CREATE INDEX, then DROP INDEX, can do it: no constraint changes and no name is reused."""
        freed = {fold(index.name) for _, index in self.dropped}
        stated = all(index.origin is Origin.STATEMENT for _, index in self.added + self.dropped)
        return stated and freed.isdisjoint(fold(index.name) for _, index in self.added)

    @property
    def awaited(self) -> list[Placed]:
        """The new unique indexes of tables that lose an index. If the rows reject one, the old must stay."""
        losing = {table.name for table, _ in self.dropped}
        return [(table, index) for table, index in self.added if index.unique and table.name in losing]


def successors(difference: Difference) -> list[Placed]:
    """The unique keys that take over from dropped ones. A database that has drifted may lack them."""
    return [
        (pair.new, key)
        for pair in difference.changed
        for key in pair.new.indexes
        if key.unique and any(i.unique and set(key.columns) <= set(i.columns) for i in pair.dropped_indexes)
    ]
