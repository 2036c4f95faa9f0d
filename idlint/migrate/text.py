"""A migration as the text of a script, in a runner's conventions."""

import re
from collections.abc import Iterator, Sequence

from idlint.errors import RefusedError
from idlint.migrate.migration import Migration, Step, comment, render
from idlint.model.engine import Dialect
from idlint.model.evidence import CodeChange
from idlint.model.finding import Proposal, ProposalKind
from idlint.review.runner.conventions import Conventions
from idlint.sql.names import quote

# Runners find their directives line by line, even inside a name, a string or a comment.
_DIRECTIVE = re.compile(r"^\s*--\s*(?:\+goose|\+migrate|migrate:)|--> statement-breakpoint", re.I | re.M)
#: What stands for several proposals of a kind, whose statements say the rest.
_IN_SHORT = {
    ProposalKind.ADD_INDEX: "Add each missing index.",
    ProposalKind.ADD_UNIQUE: "Add each missing unique key.",
    ProposalKind.DROP_INDEX: "Drop each needless index.",
}


def header(migration: Migration, proposals: Sequence[Proposal]) -> str:
    needs = f" It needs {migration.needs} or later." if migration.needs else ""
    facts = [f"Written by idlint.{needs}"] if migration.steps else ["No database needs to change."]
    warning = ["NOT REHEARSED: no engine has run this script."] * bool(
        migration.steps and not migration.rehearsal
    )
    return "\n".join(map(comment, (*warning, *advice(proposals), *facts, *migration.notes)))


def advice(proposals: Sequence[Proposal]) -> Iterator[str]:
    """What is to be done, then what follows from it. Neither is said twice."""
    groups: dict[tuple[ProposalKind, str], dict[str, list[Proposal]]] = {}
    for proposal in proposals:
        action, stop, consequence = proposal.advice.partition(". ")
        actions = groups.setdefault((proposal.kind, consequence), {})
        actions.setdefault(action + stop.strip(), []).append(proposal)
    for (kind, consequence), actions in groups.items():
        if len(actions) > 1 and kind in _IN_SHORT:
            lines = [f"{kind}: {_IN_SHORT[kind]}"]
        else:
            lines = [f"{_subject(alike)}: {action}" for action, alike in actions.items()]
        yield from lines[:-1]
        yield f"{lines[-1]} {consequence}".strip()


def _subject(alike: Sequence[Proposal]) -> str:
    tables = ", ".join(dict.fromkeys(proposal.table for proposal in alike))
    return f"{alike[0].kind} for {tables}" if alike[1:] else alike[0].id


def up_section(migration: Migration, heading: str, conventions: Conventions, dialect: Dialect) -> str:
    marker = conventions.up_unwrapped if migration.outside_transaction else conventions.up
    return _section(marker, heading, migration.steps, conventions, dialect)


def down_section(migration: Migration, conventions: Conventions, dialect: Dialect) -> str:
    """The way back. If there is none it fails, since the runner would record an empty one as done."""
    marker = conventions.down or conventions.up
    if migration.down is None:
        heading = comment(f"This migration cannot be undone: {(migration.irreversible or '').rstrip('.')}.")
        refusal = Step(f"DELETE FROM {quote('this migration cannot be undone', dialect)}")
        return _section(marker, heading, (refusal,), conventions, dialect)
    if migration.outside_transaction:
        marker = conventions.down_unwrapped or conventions.up_unwrapped
    return _section(marker, "", migration.down, conventions, dialect)


def call_sites(changes: Sequence[CodeChange]) -> Iterator[str]:
    """Each line of the application that must change, with its replacement, and then what those need."""
    for change in changes:
        yield f"In {change.location}:"
        yield f"  - {change.location.text.strip()}"
        yield f"  + {change.replacement.strip()}"
        if change.note and any(other.note != change.note for other in changes):
            yield f"  {change.note}"
        if change.other_callers:
            callers = ", ".join(map(str, change.other_callers))
            yield f"  Leave the shared function as it is, for its other callers: {callers}."
    if len(notes := {change.note for change in changes}) == 1 and (note := notes.pop()):
        yield f"For each: {note}" if changes[1:] else f"  {note}"


def _section(
    marker: str, heading: str, steps: tuple[Step, ...], conventions: Conventions, dialect: Dialect
) -> str:
    for step in steps if conventions.up or conventions.separator else ():
        if found := _DIRECTIVE.search(step.sql):
            raise RefusedError(
                f"The schema holds the text {found[0].strip()!r}, which the runner would obey."
            )
    if dialect.engine.is_embedded:
        # Savepoints and pragmas belong to a connection, and a runner may use another for each piece.
        body = _enclosed(render(steps, conventions.separator), conventions)
    elif conventions.begin:
        # A server takes one statement at a time.
        body = "".join(_enclosed(render((step,)), conventions) for step in steps)
    else:
        body = render(steps, conventions.separator)
    return "".join(f"{part}\n" for part in (marker, heading) if part) + body


def _enclosed(text: str, conventions: Conventions) -> str:
    return f"{conventions.begin}\n{text}{conventions.end}\n" if conventions.begin else text
