"""Starts a replay in the Worker, and starts it again without any statement that brings the Worker down.

MySQL and PostgreSQL statements are never run, but a file can be written to keep any parser busy.
"""

from collections import deque
from collections.abc import Mapping

from idlint.engine.process import Worker, WorkerLostError
from idlint.errors import IdlintError
from idlint.model.schema import Schema
from idlint.read import limits
from idlint.read.scripts import SchemaSource


def read(source: SchemaSource, kept: frozenset[str], worker: Worker) -> Schema:
    """`kept` names the scripts that go into the schema's history."""
    lost: dict[int, str] = {}
    while True:
        # The number of the statement that the Worker last began; None while it is not at one.
        running = deque[int | None]([None], maxlen=1)
        try:
            return worker.call(
                _replay, source, kept, lost, patience=limits.STATEMENT_SECONDS, on_event=running.append
            )
        except WorkerLostError as error:
            if (number := running[0]) is None or number in lost:
                raise IdlintError(f"{source.path} could not be read: {error}.") from None
            if len(lost) == limits.MOST_RUNAWAYS:
                raise IdlintError(f"{source.path} has too many statements that do not finish.") from None
            lost[number] = str(error)


def _replay(source: SchemaSource, kept: frozenset[str], lost: Mapping[int, str]) -> Schema:
    # Only the Worker needs the replays, and of those only one.
    from idlint.read.intake import Intake

    if source.dialect.engine.is_embedded:
        from idlint.read.sqlite.replay import SqliteReplay

        return SqliteReplay(source, Intake(source, lost)).read(kept)
    from idlint.read.server import REPLAYS

    return REPLAYS[source.dialect](source, Intake(source, lost)).read(kept)
