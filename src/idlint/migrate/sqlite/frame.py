"""The frame that makes a script all or nothing, even under a runner that goes on after errors.

Every check leaves a receipt in a table whose constraints are named after the possible causes of failure. One
gate at the end rolls everything back unless all the receipts are there. SQLite may also roll back by itself,
as on a full disk; a statement that would then take effect on the untouched database is therefore preceded by
a SAVEPOINT, which opens a new transaction for the gate to roll back.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum

from idlint.migrate.migration import Step
from idlint.sql.names import literal, quote

#: Starts the name of every constraint that stands for a failure.
FAILURE = "idlint: "
_GATE = f"""CONSTRAINT "{FAILURE}a step failed, so all were undone" CHECK (claim <> 'gate' OR result)"""
_REOPEN = Step("SAVEPOINT idlint_step")


class Host(Enum):
    """What runs the database, and so which statements a script may use."""

    SQLITE = "SQLite"
    #: Its server rejects temporary tables and ANALYZE.
    LIBSQL = "libSQL"
    #: Cloudflare D1 rejects temporary tables and savepoints, and itself undoes a request that fails.
    D1 = "D1"


@dataclass(frozen=True, slots=True)
class Check:
    #: What holds, in a few words. Checks with the same claim have the same failure.
    claim: str
    condition: str
    #: What SQLite's error says if it does not hold. None for a figure that is only recorded.
    failure: str | None
    comment: str = ""


@dataclass(frozen=True, slots=True)
class Action:
    sql: str
    comment: str = ""
    #: It would succeed on the untouched database too.
    opens: bool = False


Item = Check | Action


@dataclass(frozen=True, slots=True)
class Frame:
    #: Makes the script's own names unlike any of the user's.
    suffix: str
    host: Host

    @property
    def receipts(self) -> str:
        return f"idlint_{self.suffix}"

    @property
    def temp(self) -> str:
        return "TEMP " if self.host is Host.SQLITE else ""

    def recorded(self, claim: str) -> str:
        return f"(SELECT result FROM {self.receipts} WHERE claim = {literal(claim)})"

    def steps(self, items: Sequence[Item]) -> list[Step]:
        checks = [item for item in items if isinstance(item, Check)]
        body = [step for item in items for step in self._steps_for(item)]
        table, drop = self._table(checks), Step(f"DROP TABLE IF EXISTS {self.receipts}")
        verdict = Step(
            f"INSERT OR ROLLBACK INTO {self.receipts}\n"
            f"  SELECT 'gate', count(*) = {len(checks)} FROM {self.receipts} WHERE claim <> 'gate'"
        )
        explanation = (
            "Each check leaves a receipt here, and a constraint's name says why it failed. The gate at the"
            " end undoes everything unless all the receipts are there."
        )
        twice = "The gate. It is passed twice, so that no single error can hold it open."
        gate = [Step(self._spare, twice), verdict, verdict]
        if self.host is not Host.D1:
            explanation += (
                " Each later SAVEPOINT opens a new transaction if SQLite has rolled this one back, as on a"
                " full disk."
            )
            # Receipts that are not temporary must not outlive a failure either.
            stored = not self.temp
            opening = [Step("SAVEPOINT idlint", explanation), drop, *[_REOPEN] * stored, table]
            return [*opening, *body, *gate, drop, Step("RELEASE idlint"), *[drop] * stored]
        reason = (
            "D1 forbids savepoints, and for D1 this statement does nothing. The sqlite3 shell ends a"
            " statement at the slash, and so opens one. The comments that join the lines make all the steps"
            " one piece, which stops at its first error in the shell and is one request in Drizzle."
        )
        opening = [replace(drop, comment=explanation), table, self._in_shell("SAVEPOINT idlint", reason)]
        *joined, last = *opening, *body
        closing = [*gate, self._in_shell("RELEASE idlint"), drop]
        return [*(replace(step, runs_on=True) for step in joined), last, *closing]

    def _steps_for(self, item: Item) -> Iterator[Step]:
        if isinstance(item, Check):
            gap = "\n  " if len(item.claim + item.condition) > 70 else " "
            values = f"{literal(item.claim)},{gap}{item.condition}"
            yield Step(f"INSERT INTO {self.receipts} VALUES ({values})", item.comment)
        elif item.opens and self.host is not Host.D1:
            yield from (replace(_REOPEN, comment=item.comment), Step(item.sql))
            # If the disk had no room for the receipts, the gate must have the first page that is freed.
            if not self.temp and item.sql.startswith(("DROP TABLE", "DROP INDEX")):
                yield Step(self._spare)
        else:
            yield Step(item.sql, item.comment)

    def _table(self, checks: list[Check]) -> Step:
        failures = {check.claim: check.failure for check in checks if check.failure}
        constraints = [
            f"CONSTRAINT {quote(FAILURE + failure)}\n    CHECK (claim <> {literal(claim)} OR result IS 1)"
            for claim, failure in failures.items()
        ]
        definition = ",\n  ".join(["claim, result", *constraints, _GATE])
        return Step(f"CREATE {self.temp}TABLE {self.receipts} (\n  {definition}\n)")

    @property
    def _spare(self) -> str:
        """Gives the gate its table, if the first could not be made or was rolled back."""
        return f"CREATE {self.temp}TABLE IF NOT EXISTS {self.receipts} (claim, result, {_GATE})"

    def _in_shell(self, command: str, comment: str = "") -> Step:
        """SQLite reads a division by a column with an alias, and never resolves it: the table exists."""
        return Step(f"CREATE TABLE IF NOT EXISTS [main].{self.receipts} AS SELECT 0\n/\n{command}", comment)
