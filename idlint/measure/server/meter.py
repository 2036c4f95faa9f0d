"""What is counted on a server, whichever it is."""

import time
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

from idlint.engine.servers import Scratch
from idlint.engine.servers.local import process_of
from idlint.measure.run import Tally
from idlint.measure.timing import Clock, process_clock
from idlint.model.measurement import Tree
from idlint.model.schema import Table

Transactions = Sequence[Sequence[str]]


@dataclass
class Usage(Tally):
    """A server's tally. It counts a write when a clean page is made dirty, since the write may come later."""

    #: None where the engine does not tell, or a checkpoint has inflated it.
    wal_bytes: int | None = 0
    #: Statements of other sessions, whose pages are in the counts above.
    intrusions: int = 0
    #: A server's own counters at the end of the last repeat, if nothing has run since.
    mark: tuple[int, ...] | None = None
    seconds: float = 0.0


class Meter(ABC):
    """Runs statements in a scratch database and counts their pages. It changes no setting of the server's."""

    page_size: int
    cache_kib: int
    #: What its figures leave out, as phrases.
    caveats: tuple[str, ...] = ()
    #: Whether the pages of a one-row commit are the table's, and not mostly the server's own.
    counts_one_row_commits = True

    def __init__(self, db: Scratch) -> None:
        self.db = db
        server = process_of(db.address)
        own_clock = process_clock(self.working_process(server)) if server else None
        self.clock = own_clock or Clock(time.perf_counter, self.spin)

    def working_process(self, server: int) -> int:
        """The process that runs this session's statements, given the server's main one."""
        return server

    @abstractmethod
    def spin(self, units: int) -> None:
        """Keep the server computing, for a time in proportion to `units`, without touching a page."""

    @abstractmethod
    def limit_statements(self, seconds: int) -> None:
        """Have the server stop any query of this session that takes longer."""

    def send(self, transactions: Transactions) -> None:
        for statements in transactions:
            for statement in statements if len(statements) == 1 else ("BEGIN", *statements, "COMMIT"):
                self.db.execute(statement)

    @abstractmethod
    def count(self, transactions: Transactions, usage: Usage) -> None:
        """Run the transactions, and add their pages and seconds to `usage`."""

    @abstractmethod
    def trees(self, table: Table) -> list[Tree]:
        """Where the rows are, and then each index."""

    @abstractmethod
    def prepare_for_queries(self, table: Table) -> None:
        """Do the upkeep that the server would have done in time, so that queries get their usual plans."""
