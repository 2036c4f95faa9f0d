"""A specimen without its names, so that tables which differ only in those share one measurement."""

from collections.abc import Mapping
from dataclasses import replace

from idlint.measure.cache import digest
from idlint.measure.job import Probe, Specimen, Step
from idlint.model.measurement import Figures
from idlint.model.schema import Table, fold
from idlint.sql.names import KEYWORDS
from idlint.sql.tokens import TokenKind, tokenize


class Shape:
    def __init__(self, specimen: Specimen) -> None:
        self._specimen = specimen
        self._dialect = specimen.plan.schema.dialect
        tables = specimen.plan.tables
        #: Each name is known by its place in this list.
        self._names = [name for table in tables for name in _names(table)]
        self._places: dict[str, int] = {}
        for place, name in enumerate(self._names):
            self._places.setdefault(fold(name), place)
        counted = [self._places[fold(name)] for name in (*specimen.growing, *specimen.children)]
        stubs = specimen.plan.schema.stubs
        #: Equal for specimens that fill alike, whatever their probes.
        self.key = digest(
            self._dialect, [self._table(t) for t in tables], counted, specimen.foreign_keys, stubs
        )

    def probes(self, probes: tuple[Probe, ...]) -> object:
        return [
            (p.workload, p.operations, [self._step(step) for step in (*p.setup, *p.steps)]) for p in probes
        ]

    def anonymous(self, figures: Figures) -> Figures:
        return _renamed(figures, {name: str(place) for place, name in enumerate(self._names)})

    def named(self, figures: Figures) -> Figures:
        return _renamed(figures, {str(place): name for place, name in enumerate(self._names)})

    def _table(self, table: Table) -> object:
        plan = self._specimen.plan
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

    def _step(self, step: Step) -> object:
        return self._text(step.sql), [
            (self._place(a.table), self._place(a.column), a.row) for a in step.arguments
        ]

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
