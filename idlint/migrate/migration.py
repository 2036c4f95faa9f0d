"""A planned migration, in the same shape for every dialect."""

import textwrap
from dataclasses import dataclass

from idlint.model.difference import Difference
from idlint.model.evidence import CodeChange
from idlint.rehearse.losses import Rehearsal


@dataclass(frozen=True, slots=True)
class Step:
    #: One statement, without its semicolon.
    sql: str
    #: Plain text to show above it, after a blank line.
    comment: str = ""
    #: It must reach the engine in one request with the next step.
    runs_on: bool = False


@dataclass(frozen=True, slots=True)
class Migration:
    """The statements that carry out some proposals, the way back, and what their user must know."""

    #: Empty where only application code changes.
    steps: tuple[Step, ...] = ()
    #: None where the change cannot be undone, and then `irreversible` says why.
    down: tuple[Step, ...] | None = None
    irreversible: str | None = None
    #: The runner must not wrap the steps in a transaction of its own.
    outside_transaction: bool = False
    #: The oldest engine that can run it, e.g. "SQLite 3.41".
    needs: str | None = None
    #: Sentences for whoever applies it: locks, queries that must change, why it was not rehearsed.
    notes: tuple[str, ...] = ()
    #: It has no losses: a script that loses something is refused.
    rehearsal: Rehearsal | None = None

    #: The ids of the proposals that it carries out.
    proposals: tuple[str, ...] = ()
    code_changes: tuple[CodeChange, ...] = ()
    #: The steps as text, under a header, with the separators that the project's runner needs.
    script: str = ""
    #: The files that were created or edited.
    written: tuple[str, ...] = ()
    #: What is left for the user to do: code or a model to change, a command to run, a sibling to match.
    to_do: tuple[str, ...] = ()


def comment(text: str) -> str:
    """Text as SQL comments. No name in it can end the comment, or start a line as a runner's directive."""
    lines = []
    for paragraph in text.split("\n\n"):
        for line in textwrap.wrap(_tame(paragraph), 107, break_long_words=False, break_on_hyphens=False):
            directive = line.lower().startswith(("+", "migrate:", "atlas:", "no-transaction", "idlint:"))
            lines.append(f"-- {'. ' if directive else ''}{line}")
    return "\n".join(lines)


def verbatim(line: str) -> str:
    """One line as a comment, unwrapped. The bar keeps it from being a runner's directive."""
    return f"-- | {_tame(line)}"


def _tame(text: str) -> str:
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text).replace("-->", "-- >")


def render(steps: tuple[Step, ...], separator: str = "") -> str:
    """The steps as a script, with `separator` on a line between each two that may be sent apart."""
    texts = [(f"\n{comment(step.comment)}\n" if step.comment else "") + f"{step.sql};\n" for step in steps]
    gaps = [f"{separator}\n" if separator and not step.runs_on else "" for step in steps[:-1]]
    return "".join(text + gap for text, gap in zip(texts, [*gaps, ""], strict=False))


def why_irreversible(up: Difference) -> str | None:
    """Why no down migration can undo it."""
    for pair in up.changed:
        if pair.dropped:
            return f"the values of {pair.name}.{pair.dropped[0]} are gone"
        if pair.converted:
            return f"the letter case and hyphens of {pair.name}.{pair.converted[0]} are not kept"
    return None
