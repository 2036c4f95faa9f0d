"""Whether SQLite's refusal of a statement is the migration's fault, or that of idlint's imitation."""

import re
from dataclasses import replace

import apsw

from idlint.model.finding import Severity
from idlint.model.history import Revision
from idlint.model.location import HOLE, Cause
from idlint.model.schema import Schema, fold
from idlint.read.sqlite.failures import cause_of, missing_table
from idlint.review.flow import TableLife
from idlint.review.harms import Harm, HarmKind, not_rehearsed
from idlint.review.trace import RowTrace
from idlint.sql.names import identifier, names_in

#: Errors that can name parts of the schema, and never a stored value.
_WITHOUT_VALUES = (
    r"(?:UNIQUE|NOT NULL|CHECK|FOREIGN KEY) constraint failed|Cannot add a|cannot store \w+ value in"
    r"|(?:datatype mismatch|malformed JSON|integer overflow)$"
)
_ABOUT_TRANSACTIONS = r"(?:within|inside) a transaction|no transaction is active"
_CONVERSION = "generated values do not get through its own statements"


def error_text(trace: RowTrace, *, has_real_rows: bool = False) -> str:
    error = trace.execution.error
    text = " ".join(str(error).split())[:300]
    is_raised = getattr(error, "extendedresult", None) == apsw.SQLITE_CONSTRAINT_TRIGGER
    if has_real_rows and (is_raised or not re.match(_WITHOUT_VALUES, text)):
        return "the error is left out, since it may quote a stored value"
    # The rest of a syntax error can be a row that the file holds.
    return "syntax error" if error and cause_of(error) is Cause.SYNTAX else text


def failure(
    trace: RowTrace, when: str, severity: Severity, kind: HarmKind = HarmKind.FAILS, query: str | None = None
) -> Harm:
    step, (life, columns) = trace.failed_step, _constrained(trace)
    is_commit = trace.execution.position == len(trace.flow.steps)
    message = f"{'the commit after ' * is_commit}this statement fails {when}: {error_text(trace)}"
    return Harm(kind, severity, step.position, message, trace.title(life), columns, query)


def on_empty_tables(trace: RowTrace, revision: Revision[Schema]) -> Harm:
    """The verdict on a run that failed with no rows."""
    error, step, text = trace.execution.error or Exception(), trace.failed_step, error_text(trace)
    if re.search(_ABOUT_TRANSACTIONS, text):
        return failure(trace, "on any database", Severity.ERROR)
    if cause_of(error) is Cause.SYNTAX:
        return failure(trace, "on any database", Severity.ERROR, HarmKind.SYNTAX)
    if doubt := _doubt(trace, revision, error):
        return not_rehearsed(step.position, f"{doubt} ({text})")
    missing = missing_table(error)
    was_here = missing in trace.flow.old or any(missing in s.tables for s in trace.flow.steps)
    harm = failure(trace, "even with no rows", Severity.ERROR)
    return harm if was_here else replace(harm, missing_table=missing)


def _doubt(trace: RowTrace, revision: Revision[Schema], error: Exception) -> str | None:
    before, stubs, step = revision.before, revision.after.stubs, trace.failed_step
    cause = cause_of(error)
    if before.unchecked or any(problem.cause is Cause.IN_CODE for problem in revision.problems):
        return "it builds on migrations that idlint could not read"
    if before.layout.guessed_dialect and not before.tables:
        return "it may be written for another engine"
    imitated = {*stubs.functions, *stubs.modules, *stubs.tokenizers}
    involved = [
        step.action.names,
        *(names_in(o.sql) for o in before.objects if fold(o.name) in step.action.names),
    ]
    if cause is Cause.NOT_FOLLOWED and not isinstance(error, apsw.ConstraintError):
        return "it needs something that the sandbox lacks"
    if any(imitated & names for names in involved) or HOLE in trace.flow.statements[step.position]:
        return "it needs something that the application supplies"
    if isinstance(error, apsw.ConstraintError):
        # Earlier migrations, or the application, may have stored the rows that it counts on.
        table = trace.after.find_table(trace.title(step.target))
        names = {*step.action.names, *(fold(key.parent) for key in (table.foreign_keys if table else ()))}
        is_own = step.action.verb == "INSERT" and not imitated and names.isdisjoint(trace.flow.old)
        return None if is_own else "it counts on rows that are there already"
    return None if cause.cannot_apply else "idlint cannot run it"


def on_ordinary_rows(trace: RowTrace) -> Harm:
    """The verdict on a run that failed on rows with nothing odd about them."""
    step, text, (life, columns) = trace.failed_step, error_text(trace), _constrained(trace)
    action, name = step.action, trace.title(step.target)
    if action.verb == "ALTER TABLE" and text.startswith("Cannot add a"):
        kind = HarmKind.MOVING_DEFAULT if "non-constant" in text else HarmKind.FAILS
        return failure(trace, f"if {name} has any row", Severity.ERROR, kind)
    if any(not table.complete for table in trace.flow.before.tables if fold(table.name) in action.names):
        return not_rehearsed(step.position, f"it builds on migrations that idlint could not read ({text})")
    if action.verb == "DROP TABLE" and re.match("FOREIGN KEY|NOT NULL", text):
        # A conditional statement may have cleared the real references, and missed the generated ones.
        children = {fold(t.name) for t, _ in trace.flow.before.references_to(name)}
        earlier = trace.flow.steps[: step.position]
        if not any(s.action.verb in ("DELETE", "UPDATE") and s.action.table in children for s in earlier):
            return failure(trace, f"if any row refers to {name}", Severity.ERROR, HarmKind.BLOCKED_DROP)
    if life and columns and all(_is_never_filled(trace, life, column) for column in columns):
        if text.startswith("NOT NULL"):
            sources = sorted(trace.title(source) for source in step.reads) or [name]
            return failure(trace, f"if {name if name in sources else sources[0]} has any row", Severity.ERROR)
        return failure(trace, f"if {name} has two rows", Severity.WARNING)
    return on_new_check(trace) or not_rehearsed(step.position, f"{_CONVERSION} ({text})")


def on_real_rows(trace: RowTrace, place: str) -> Harm:
    """The verdict on a run that failed on a copy of the user's database."""
    life, columns = _constrained(trace)
    message = f"this statement fails on {place}: {error_text(trace, has_real_rows=True)}"
    return Harm(
        HarmKind.FAILS, Severity.ERROR, trace.failed_step.position, message, trace.title(life), columns
    )


def on_new_check(trace: RowTrace) -> Harm | None:
    """The verdict on a run that a new CHECK stopped, if the values that it refused are the old ones."""
    step, text = trace.failed_step, str(trace.execution.error)
    name = trace.title(step.target)
    old, new = trace.flow.before.find_table(name), trace.after.find_table(name)
    if not (old and new and step.target and text.startswith("CHECK constraint failed: ")):
        return None
    said = text.partition(": ")[2]
    for check in (check for check in new.checks if check not in old.checks):
        named = rf"(?is)CONSTRAINT\W+{re.escape(said)}\W+CHECK\s*\(\s*{re.escape(check)}"
        if not (names_in(check) == names_in(said) or re.search(named, new.sql)):
            continue
        columns = [column for column in names_in(check) if new.find_column(column)]
        if names_in(check).isdisjoint(trace.after.stubs.functions) and all(
            old.find_column(c) and step.action.copies(c) == c and not trace.flow.changes(c, step.target)
            for c in columns
        ):
            query = f"SELECT * FROM {identifier(old.name)} WHERE NOT ({check})"
            when = f"on a row of {name} that the new CHECK refuses, which the old schema admits"
            return None if step.action.is_filtered else failure(trace, when, Severity.WARNING, query=query)
    return None


def _constrained(trace: RowTrace) -> tuple[TableLife | None, tuple[str, ...]]:
    """The table that refused a row, and the columns that the error names."""
    step = trace.failed_step
    match = re.match(r"(?:UNIQUE|NOT NULL) constraint failed: (.+?)\.(.+)", str(trace.execution.error))
    if not match or fold(match[1]) not in step.tables:
        return step.target, ()
    return step.tables[fold(match[1])], tuple(match[2].split(f", {match[1]}."))


def _is_never_filled(trace: RowTrace, life: TableLife, column: str) -> bool:
    """Whether the column has only its default, if any, whatever the rows hold."""
    flow, step = trace.flow, trace.failed_step
    table = trace.after.find_table(trace.title(life))
    found = table.find_column(column) if table else None
    is_computed = found and (found.generated or "(" in (found.default or ""))
    if is_computed or life is not step.target or flow.changes(column, life):
        return False
    if step.action.verb == "INSERT" and step.action.omits(column):
        return bool(step.reads)
    if step.action.verb == "INSERT" and step.action.copies(column) != fold(column):
        return False
    # It is copied, or indexed, straight after it was added.
    earlier = flow.steps[: step.position]
    holders = step.reads or {life}
    is_old = any(h.origin is None or flow.before.table(h.origin).find_column(column) for h in holders)
    is_added = any(s.action.verb == "ALTER TABLE" and fold(column) in s.action.names for s in earlier)
    return is_added and not is_old and step.action.verb in ("INSERT", "CREATE INDEX")
