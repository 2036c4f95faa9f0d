"""The frame that makes a script all or nothing, even under a runner that goes on after errors.

Every check leaves a receipt in a table whose constraints are named after the possible causes of failure. One
gate at the end rolls everything back unless all the receipts are there. SQLite may also roll back by itself,
as on a full disk; a statement that would then take effect on the untouched database is therefore preceded by
a SAVEPOINT, which opens a new transaction for the gate to roll back.

D1 has no savepoints, so a client that sends each statement alone can undo nothing there. Its scripts
therefore drop a table only once the receipts show that the rows are elsewhere.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from idlint.migrate.migration import Step
from idlint.migrate.sqlite.spelling import in_main
from idlint.model.review import Host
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


@dataclass(frozen=True, slots=True)
class Gate:
    """Undoes everything unless all the checks so far have passed."""

    comment: str


@dataclass(frozen=True, slots=True)
class Milestone:
    """Records under a claim whether all the checks so far have passed, for later statements to ask."""

    claim: str


Item = Check | Action | Gate | Milestone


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

    @property
    def may_lack_transaction(self) -> bool:
        return self.host is Host.D1

    def whole_triggers(self) -> Iterator[Item]:
        """A check that the client does not cut a trigger at its semicolons, and so could restore none."""
        name = f"{self.receipts}_probe"
        yield Action(
            f"CREATE {self.temp}TRIGGER [{name}] AFTER DELETE ON {self.receipts} BEGIN SELECT 1; END",
            "The client must send a trigger in one piece.",
        )
        catalogue = "sqlite_temp_master" if self.temp else "sqlite_master"
        found = f"EXISTS (SELECT 1 FROM {catalogue} WHERE name = {literal(name)})"
        yield Check("triggers arrive whole", found, "this client cuts a trigger at its semicolons")

    def drops_if(
        self, condition: str, tables: Sequence[str], name: str, comment: str, *, is_legacy: bool
    ) -> Iterator[Action]:
        """Drop the tables only if the condition holds, with no transaction. `name` must be free.

        No DROP takes a condition, but a rename fails if its new name is taken. With `is_legacy`, the renames
        leave alone the views and triggers that name the tables.
        """
        gone, faults = f"[main].{name}", f"[main].{name}_faults"
        how = (
            f"A table is dropped as {name}. A view takes that name unless the condition holds, so that a"
            " client which goes on after errors drops nothing."
        )
        yield Action(f"DROP TABLE IF EXISTS {faults}", f"{comment} {how}")
        yield Action(f"DROP TABLE IF EXISTS {gone}")
        yield Action(
            f"CREATE TABLE {faults} AS SELECT 1 AS fault\n  WHERE ({condition}) IS NOT 1", opens=True
        )
        # Only an empty table takes such a column.
        yield Action(f"ALTER TABLE {faults} ADD COLUMN is_empty NOT NULL")
        yield Action(f"CREATE TABLE {gone} AS SELECT is_empty FROM {faults}")
        yield Action(f"DROP TABLE IF EXISTS {faults}")
        # Twice, so that no single error leaves the name free.
        yield from [Action(f"CREATE VIEW IF NOT EXISTS {gone} AS SELECT 1", opens=True)] * 2
        yield Action(f"DROP TABLE {gone}")
        yield from [Action("PRAGMA legacy_alter_table = ON")] * is_legacy
        for table in tables:
            yield Action(f"ALTER TABLE {in_main(table)} RENAME TO {name}", opens=True)
            yield Action(f"DROP TABLE {gone}", opens=True)
        yield from [Action("PRAGMA legacy_alter_table = OFF")] * is_legacy
        yield Action(f"DROP VIEW IF EXISTS {gone}")

    def steps(self, items: Sequence[Item]) -> list[Step]:
        checks = [item for item in items if isinstance(item, Check)]
        body: list[Step] = []
        count = 0
        for item in items:
            body += self._steps_for(item, count)
            count += isinstance(item, Check | Milestone)
        table, drop = self._table(checks), Step(f"DROP TABLE IF EXISTS {self.receipts}")
        verdict = Step(self._verdict(count))
        explanation = (
            "Each check leaves a receipt here, and a constraint's name says why it failed. The gate at the"
            " end undoes everything unless all the receipts are there. Each later SAVEPOINT opens a new"
            " transaction if SQLite has rolled this one back, as on a full disk."
        )
        spare = Step(self._spare, "The gate. It is passed twice, so that no single error can hold it open.")
        # Receipts that are not temporary must not outlive a failure either.
        stored = not self.temp
        work = [self._control("SAVEPOINT idlint", explanation), drop]
        work += [*[self._control("SAVEPOINT idlint_step")] * stored, table, *body, spare]
        closing = [verdict, verdict, drop, self._control("RELEASE idlint"), *[drop] * stored]
        if self.host is not Host.D1:
            return work + closing
        reason = (
            "D1 forbids savepoints, and itself undoes a request that fails. It reads each statement with a"
            " slash as the creation of this table, and does nothing. The sqlite3 shell ends a statement at"
            " such a slash, and so runs the SAVEPOINT after it."
        )
        work.insert(0, Step(f"CREATE TABLE IF NOT EXISTS {self._anchor} (unused)", reason))
        # Drizzle's d1-http has no transaction around its requests, so all the work is one of them.
        joined = [replace(step, runs_on=True) for step in work[:-1]]
        return [*joined, spare, *closing, Step(f"DROP TABLE IF EXISTS {self._anchor}")]

    def short(self, statements: Sequence[str], condition: str, failure: str) -> list[Step]:
        """The statements, undone unless the condition then holds. Other errors are left to the runner."""
        rule = f"CONSTRAINT {quote(FAILURE + failure)} CHECK (result)"
        return [
            Step("SAVEPOINT idlint", "These indexes go only if the unique keys that take over are there."),
            *map(Step, statements),
            Step(f"CREATE {self.temp}TABLE {self.receipts} (result, {rule})"),
            Step(f"INSERT OR ROLLBACK INTO {self.receipts} SELECT {condition}"),
            Step(f"DROP TABLE {self.receipts}"),
            Step("RELEASE idlint"),
        ]

    def _verdict(self, count: int) -> str:
        return f"INSERT OR ROLLBACK INTO {self.receipts}\n  SELECT 'gate', {self._are_all_there(count)}"

    def _are_all_there(self, count: int) -> str:
        return f"count(*) = {count} FROM {self.receipts} WHERE claim <> 'gate'"

    def _steps_for(self, item: Item, count: int) -> Iterator[Step]:
        """`count` is the number of receipts that there should be by now."""
        if isinstance(item, Gate):
            yield from (Step(self._spare, item.comment), Step(self._verdict(count)))
        elif isinstance(item, Milestone):
            tally = f"SELECT {literal(item.claim)}, {self._are_all_there(count)}"
            yield Step(f"INSERT INTO {self.receipts}\n  {tally}")
        elif isinstance(item, Check):
            gap = "\n  " if len(item.claim + item.condition) > 70 else " "
            values = f"{literal(item.claim)},{gap}{item.condition}"
            yield Step(f"INSERT INTO {self.receipts} VALUES ({values})", item.comment)
        elif item.opens:
            yield from (self._control("SAVEPOINT idlint_step", item.comment), Step(item.sql))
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
        """Creates the table of receipts, for the gate to fail on, if it was not made or was rolled back."""
        return f"CREATE {self.temp}TABLE IF NOT EXISTS {self.receipts} (claim, result, {_GATE})"

    @property
    def _anchor(self) -> str:
        return f"[main].idlint_shell_{self.suffix}"

    def _control(self, command: str, comment: str = "") -> Step:
        """A SAVEPOINT or a RELEASE. For D1, which forbids them, it is disguised as `SELECT 0 / column alias`.

        D1 never evaluates that, as the table exists. The sqlite3 shell splits at the slash, and runs it.
        """
        disguise = f"CREATE TABLE IF NOT EXISTS {self._anchor} AS SELECT 0\n/\n" * (self.host is Host.D1)
        return Step(disguise + command, comment)
