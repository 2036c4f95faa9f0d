"""Starts a replay in the Worker, and starts it again without any statement that brings the Worker down."""

from collections.abc import Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

import apsw

from idlint.engine.database import file_settings, open_readonly
from idlint.engine.process import Worker, WorkerLostError
from idlint.engine.worker import emit
from idlint.errors import IdlintError
from idlint.model.schema import Dialect, Schema
from idlint.read import limits
from idlint.read.source import SchemaSource
from idlint.read.sqlite.replay import Replay
from idlint.read.statements import Statement, split, split_chunks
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
    emit(None)
    replay = Replay(source.path, source.layout, lost)
    if source.is_database:
        replay.read(_stored_statements(source.files[0], source.path))
        return replace(replay.finish(), pragmas=file_settings(source.files[0]))
    for file, name in zip(source.files, source.layout.files, strict=True):
        replay.read(split_chunks(_reported_chunks(file, name), name, Dialect.SQLITE))
    return replay.finish()


def _reported_chunks(file: Path, name: str) -> Iterator[str]:
    """A long run of rows is passed over with no statement to report, so each chunk shows signs of life."""
    for chunk in read_chunks(file, name):
        emit(None)
        yield chunk


def _stored_statements(file: Path, name: str) -> Iterator[Statement]:
    """A database's DDL, with the line numbers that it would have if it were listed in order."""
    query = "SELECT sql FROM sqlite_schema WHERE sql IS NOT NULL ORDER BY rowid"
    with closing(open_readonly(file, name)) as db:
        try:
            stored = [str(sql) for (sql,) in db.execute(query)]
        except (apsw.Error, UnicodeDecodeError) as error:
            raise IdlintError(f"the schema of {name} cannot be read: {error}.") from None
    lines = 0
    for sql in stored:
        text = sql.replace("\r\n", "\n")
        yield from split(text, name, Dialect.SQLITE, line=lines + 1)
        lines += text.count("\n") + 1
