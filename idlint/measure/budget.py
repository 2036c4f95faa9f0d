"""How long measuring may take."""

import time
from dataclasses import dataclass
from functools import cached_property

#: The bound on a server, where a table can take minutes, unless the user sets another.
SERVER_SECONDS = 120


@dataclass(frozen=True)
class Budget:
    """Its clock starts when it is first asked."""

    seconds: float
    #: It is idlint's own bound on the work of a server, and not the user's on all of it.
    is_default: bool = False

    def left(self) -> float:
        return max(0.0, self._deadline - time.monotonic())

    @property
    def reason(self) -> str:
        """Why what it did not reach is unmeasured."""
        if self.is_default:
            return f"a run on a server stops after {self.seconds:g} s; --budget SECONDS gives it longer"
        return "the time budget ran out"

    @cached_property
    def _deadline(self) -> float:
        return time.monotonic() + self.seconds


def without_server(budget: Budget | None) -> Budget | None:
    """The budget of work that needs no server."""
    return None if budget and budget.is_default else budget
