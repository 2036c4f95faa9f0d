"""The frame that makes a script all or nothing, even under a runner that goes on after errors.

Every check leaves a receipt in a table whose constraints are named after the possible causes of failure. One
gate at the end rolls everything back unless all the receipts are there. SQLite may also roll back by itself,
as on a full disk; a statement that would then take effect on the untouched database is therefore preceded by
a SAVEPOINT, which opens a new transaction for the gate to roll back.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from idlint.migrate.migration import Step
from idlint.sql.names import literal, quote

#: Starts the name of every constraint that stands for a failure.
FAILURE = "idlint: "
_GATE = f"""CONSTRAINT "{FAILURE}a step failed, so all were undone" CHECK (claim <> 'gate' OR result)"""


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
    #: Cloudflare D1 allows no savepoint and no temporary table, and itself undoes a migration that fails.
    d1: bool = False

    @property
    def receipts(self) -> str:
        return f"idlint_{self.suffix}"

    @property
    def temp(self) -> str:
        return "" if self.d1 else "TEMP "

    def recorded(self, claim: str) -> str:
        return f"(SELECT result FROM {self.receipts} WHERE claim = {literal(claim)})"

    def steps(self, items: Sequence[Item]) -> list[Step]:
        checks = [item for item in items if isinstance(item, Check)]
        steps = self._opening(checks)
        for item in items:
            if isinstance(item, Check):
                gap = "\n  " if len(item.claim + item.condition) > 70 else " "
                values = f"{literal(item.claim)},{gap}{item.condition}"
                steps.append(Step(f"INSERT INTO {self.receipts} VALUES ({values})", item.comment))
            elif item.opens and not self.d1:
                steps += [Step("SAVEPOINT idlint_step", item.comment), Step(item.sql)]
            else:
                steps.append(Step(item.sql, item.comment))
        return steps + self._gate(len(checks))

    def _opening(self, checks: list[Check]) -> list[Step]:
        failures = {check.claim: check.failure for check in checks if check.failure}
        constraints = [
            f"CONSTRAINT {quote(FAILURE + failure)}\n    CHECK (claim <> {literal(claim)} OR result IS 1)"
            for claim, failure in failures.items()
        ]
        table = f"CREATE {self.temp}TABLE {self.receipts} (\n  claim, result,\n  "
        table += ",\n  ".join(constraints if self.d1 else [*constraints, _GATE]) + "\n)"
        explanation = "Each check leaves a receipt here, and a constraint's name says why it failed."
        if self.d1:
            return [Step(table, explanation)]
        explanation += (
            " The gate at the end undoes everything unless all the receipts are there. Each later SAVEPOINT"
            " opens a new transaction if SQLite has rolled this one back, as on a full disk."
        )
        stale = f"DROP TABLE IF EXISTS temp.{self.receipts}"
        return [Step("SAVEPOINT idlint", explanation), Step(stale), Step(table)]

    def _gate(self, count: int) -> list[Step]:
        if self.d1:
            return [Step(f"DROP TABLE {self.receipts}")]
        table = f"CREATE TEMP TABLE IF NOT EXISTS {self.receipts} (claim, result, {_GATE})"
        verdict = Step(
            f"INSERT OR ROLLBACK INTO {self.receipts}\n"
            f"  SELECT 'gate', count(*) = {count} FROM {self.receipts} WHERE claim <> 'gate'"
        )
        return [
            Step(table, "The gate. It is passed twice, so that no single error can hold it open."),
            verdict,
            verdict,
            Step(f"DROP TABLE IF EXISTS temp.{self.receipts}"),
            Step("RELEASE idlint"),
        ]
