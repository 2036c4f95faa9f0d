"""A migration as the text of a script, in a runner's conventions."""

import re
from collections.abc import Iterable, Iterator, Sequence

from idlint.errors import RefusedError
from idlint.migrate.migration import Migration, Step, comment, render, verbatim
from idlint.model.engine import Dialect
from idlint.model.evidence import CodeChange
from idlint.model.finding import Proposal
from idlint.review.runner.conventions import Conventions
from idlint.sql.names import quote

# Runners find their directives line by line, even inside a name, a string or a comment.
_DIRECTIVE = re.compile(r"^\s*--\s*(?:\+goose|\+migrate|migrate:)|--> statement-breakpoint", re.I | re.M)


def header(migration: Migration, proposals: Sequence[Proposal]) -> str:
    needs = f" It needs {migration.needs} or later." if migration.needs else ""
    facts = [f"Written by idlint.{needs}"] if migration.steps else ["No database needs to change."]
    warning = ["NOT REHEARSED: no engine has run this script."] * bool(
        migration.steps and not migration.rehearsal
    )
    paragraphs = (*warning, *_advice(proposals), "\n\n".join((*facts, *migration.notes)))
    return "\n--\n".join(map(comment, paragraphs))


def _advice(proposals: Sequence[Proposal]) -> Iterator[str]:
    """What is to be done, then what follows from it. Neither is said twice."""
    groups: dict[str, dict[str, list[str]]] = {}
    for proposal in proposals:
        action, stop, consequence = proposal.advice.partition(". ")
        groups.setdefault(consequence, {}).setdefault(action + stop.strip(), []).append(proposal.id)
    for consequence, actions in groups.items():
        lines = [f"{', '.join(ids)}: {action}" for action, ids in actions.items()]
        yield ("\n\n" if len(lines) > 1 else " ").join((*lines, consequence))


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


def call_sites(changes: Iterable[CodeChange]) -> str:
    """Each line of the application that must change, as a diff in comments."""
    blocks = []
    for change in changes:
        lines = [comment(f"In {change.location}:")]
        lines += [verbatim(f"- {change.location.text.strip()}"), verbatim(f"+ {change.replacement.strip()}")]
        lines += [comment(change.note)] if change.note else []
        if change.other_callers:
            callers = ", ".join(map(str, change.other_callers))
            lines.append(comment(f"Leave the shared function as it is, for its other callers: {callers}."))
        blocks.append("\n".join(lines) + "\n")
    return "\n".join(blocks)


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
