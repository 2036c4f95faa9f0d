"""Starts a replay in the Worker, and starts it again without any statement that brings the Worker down.

MySQL and PostgreSQL statements are never run, but a file can be written to keep any parser busy.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

from idlint.engine.database import file_settings
from idlint.engine.process import Worker, WorkerLostError
from idlint.engine.worker import emit
from idlint.errors import IdlintError
from idlint.model.engine import Dialect
from idlint.model.schema import Schema
from idlint.read import limits
from idlint.read.source import SchemaSource
from idlint.read.text import read_chunks


@dataclass(slots=True)
class _Running:
    """The number of the statement that the Worker last began; None while it is not at one."""

    number: int | None = None

    def __call__(self, number: int | None) -> None:
        self.number = number


def read(source: SchemaSource, worker: Worker) -> Schema:
    lost: dict[int, str] = {}
    while True:
        running = _Running()
        try:
            return worker.call(_replay, source, lost, patience=limits.STATEMENT_SECONDS, on_event=running)
        except WorkerLostError as error:
            if running.number is None or running.number in lost:
                raise IdlintError(f"{source.path} could not be read: {error}.") from None
            if len(lost) == limits.MOST_RUNAWAYS:
                raise IdlintError(f"{source.path} has too many statements that do not finish.") from None
            lost[running.number] = str(error)


def _replay(source: SchemaSource, lost: Mapping[int, str]) -> Schema:
    # Only the Worker needs these, and of the two readers only one.
    from idlint.read.intake import Intake
    from idlint.read.statements import split_chunks

    emit(None)
    intake = Intake(source.path, lost)
    files = (
        intake.admit(split_chunks(_reported_chunks(file, name), name, source.dialect))
        for file, name in zip(source.files, source.layout.files, strict=True)
    )
    if source.dialect is not Dialect.SQLITE:
        from idlint.read import server

        stream = chain.from_iterable(files)
        return intake.complete(
            server.read(stream, path=source.path, dialect=source.dialect, layout=source.layout)
        )
    from idlint.read.sqlite.replay import SqliteReplay
    from idlint.read.sqlite.stored import stored_statements

    replay = SqliteReplay(source.path, source.layout, intake)
    if source.is_database:
        replay.read(intake.admit(stored_statements(source.files[0], source.path)))
        return replace(replay.finish(), pragmas=file_settings(source.files[0]))
    for statements in files:
        replay.read(statements)
    return replay.finish()


def _reported_chunks(file: Path, name: str) -> Iterator[str]:
    """A long run of rows is passed over with no statement to report, so each chunk shows signs of life."""
    for chunk in read_chunks(file, name):
        emit(None)
        yield chunk
