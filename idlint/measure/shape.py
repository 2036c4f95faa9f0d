"""A version of a table without its names, so that tables which differ only in those share one measurement."""

from collections.abc import Mapping
from dataclasses import replace

from idlint.measure.cache import digest
from idlint.measure.run import BoundStatement, TableVersion
from idlint.model.measurement import Figures
from idlint.model.schema import Table, fold
from idlint.sql.names import KEYWORDS
from idlint.sql.tokens import TokenKind, tokenize


class Shape:
    def __init__(self, version: TableVersion) -> None:
        self.version = version
        self._dialect = version.plan.schema.dialect
        tables = version.plan.tables
        #: Each name is known by its place in this list.
        self.names = [name for table in tables for name in _names(table)]
        self._places: dict[str, int] = {}
        for place, name in enumerate(self.names):
            self._places.setdefault(fold(name), place)
        counted = [self._places[fold(name)] for name in (*version.growing, *version.children)]
        stubs = version.plan.schema.stubs
        #: Equal for versions that fill alike, whatever their workloads.
        self.key = digest(
            self._dialect, [self._table(t) for t in tables], counted, version.foreign_keys, stubs
        )

    def workloads(self) -> object:
        """Equal for versions that have this shape and do the same work."""
        return [
            (w.name, w.operations, [self._statement(statement) for statement in (*w.setup, *w.statements)])
            for w in self.version.workloads
        ]

    def anonymous(self, figures: Figures) -> Figures:
        return _renamed(figures, {name: str(place) for place, name in enumerate(self.names)})

    def named(self, figures: Figures) -> Figures:
        return _renamed(figures, {str(place): name for place, name in enumerate(self.names)})

    def _table(self, table: Table) -> object:
        plan = self.version.plan
        return (
            (
                table.storage,
                plan.count(table.name),
                self._text(table.sql),
                list(map(self._text, table.checks)),
            ),
            list(plan.expressions(table.name).values()),
            [(c.type, c.not_null, c.collation, c.choices, self._text(c.generated)) for c in table.columns],
            [
                (
                    (index.origin, index.unique, index.method, self._text(index.where)),
                    [self._place(name) for name in index.include],
                    [
                        (replace(part, column=None, expression=None), self._place(part.column))
                        for part in index.parts
                    ],
                    [self._text(part.expression) for part in index.parts],
                )
                for index in table.indexes
            ],
            [
                [key.on_delete, *map(self._place, (key.parent, *key.columns, *key.parent_columns))]
                for key in table.foreign_keys
            ],
        )

    def _statement(self, statement: BoundStatement) -> object:
        arguments = [(self._place(a.table), self._place(a.column), a.row) for a in statement.arguments]
        return self._text(statement.sql), arguments

    def _place(self, name: str | None) -> int | None:
        return self._places.get(fold(name or ""))

    def _text(self, sql: str | None) -> list[object]:
        """The tokens, with each name as its place. A bare keyword stays, as it may not be a name here."""
        words: list[object] = []
        for token in tokenize(sql, self._dialect) if sql else ():
            is_name = token.kind is TokenKind.QUOTED or (
                token.kind is TokenKind.WORD and token.word.lower() not in KEYWORDS
            )
            place = self._place(token.name) if is_name else None
            words.append(token.word or token.text if place is None else place)
        return words


def _names(table: Table) -> list[str]:
    automatic = [f"sqlite_autoindex_{table.name}_{n + 1}" for n in range(len(table.indexes))]
    return [
        table.name,
        *(c.name for c in table.columns),
        *(i.name or table.name for i in table.indexes),
        *automatic,
    ]


def _renamed(figures: Figures, names: Mapping[str, str]) -> Figures:
    trees = tuple(
        replace(
            tree, name=names.get(tree.name, tree.name), columns=tuple(names.get(c, c) for c in tree.columns)
        )
        for tree in figures.trees
    )
    return replace(figures, trees=trees)
