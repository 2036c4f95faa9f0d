"""Ties `idlint:` comments to the tables, columns and indexes that they stand beside."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from idlint.model.evidence import Annotation
from idlint.model.location import Location
from idlint.model.schema import fold
from idlint.read.statements import Statement


def annotate(
    statement: Statement,
    columns: Iterable[tuple[str, Location]] = (),
    indexes: Iterable[tuple[str, Location]] = (),
) -> tuple[Annotation, ...]:
    """A statement's annotations, given the name and place of each column and index that it defines.

    They go to the table that the statement is about, or to the schema if it is about none.
    """
    if not statement.comments:
        return ()
    columns, indexes = list(columns), list(indexes)
    first_line = statement.location.line if statement.text else None
    return tuple(
        Annotation(
            comment.text,
            comment.location,
            tuple(dict.fromkeys(name for name, place in columns if place.line == comment.target_line)),
            next((name for name, place in indexes if place.line == comment.target_line), None),
            opens_statement=comment.target_line == first_line,
            target_line=comment.target_line,
        )
        for comment in statement.comments
    )


def take_file_wide(statement: Statement) -> tuple[Statement, tuple[Annotation, ...]]:
    """Part a statement from its `ignore-file` comments, which outlive whatever table they stand above."""
    wide = tuple(comment for comment in statement.comments if comment.text.lower().startswith("ignore-file"))
    if not wide:
        return statement, ()
    rest = tuple(comment for comment in statement.comments if comment not in wide)
    return replace(statement, comments=rest), annotate(replace(statement, comments=wide))


def rename_column(annotations: Iterable[Annotation], old: str, new: str) -> tuple[Annotation, ...]:
    return tuple(
        replace(each, columns=tuple(new if fold(name) == fold(old) else name for name in each.columns))
        for each in annotations
    )


def keep_columns(annotations: Iterable[Annotation], columns: Iterable[str]) -> tuple[Annotation, ...]:
    """The annotations that still have a subject when a table has only these columns."""
    present = {fold(name): name for name in columns}
    kept = []
    for each in annotations:
        names = tuple(present[fold(name)] for name in each.columns if fold(name) in present)
        if names or not each.columns or each.opens_statement:
            kept.append(replace(each, columns=names))
    return tuple(kept)


def carry(
    old: Iterable[Annotation], new: Sequence[Annotation], columns: Iterable[str]
) -> tuple[Annotation, ...]:
    """A rebuilt table's annotations: its own, and the old table's wherever it gives none."""
    spoken_for = {fold(name) for each in new for name in each.columns or ("",)}
    inherited = (
        each
        for each in keep_columns(old, columns)
        if each.index or spoken_for.isdisjoint(fold(name) for name in each.columns or ("",))
    )
    return (*inherited, *new)
