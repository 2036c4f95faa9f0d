"""The pieces that advice is made of: sentences and listings, to which each format adds its own markup."""

import difflib
import shlex
from collections.abc import Iterable
from typing import NamedTuple

from idlint.model.layout import Runner
from idlint.model.location import Location
from idlint.model.prose import plural
from idlint.model.schema import Schema
from idlint.read.project import STDIN
from idlint.report.visible import visible, visible_lines

#: The line of a diff that stands for unchanged ones.
GAP = " ..."
#: The frameworks whose schemas are read, and whose migrations are not reviewed.
_UNREVIEWED = {
    Runner.DJANGO: "Django",
    Runner.ALEMBIC: "Alembic",
    Runner.RAILS: "Rails",
    Runner.EF_CORE: "EF Core",
    Runner.ROOM: "Room",
    Runner.SQLDELIGHT: "SQLDelight",
}


class Remark(NamedTuple):
    """Text after a lead word, such as "fix" or "proof". The word may be empty."""

    word: str
    #: Places are kept apart from the text around them, so that a format can link them.
    parts: tuple[str | Location, ...]

    @property
    def lead(self) -> str:
        return self.word and f"{self.word.capitalize()}:"

    def __str__(self) -> str:
        return f"{self.lead} {''.join(map(str, self.parts))}".lstrip()


class Listing(NamedTuple):
    """Lines of code. In the language "diff", each starts with `-`, `+` or a space."""

    language: str
    lines: tuple[str, ...]
    #: A part of it would do harm, so it is never shortened.
    is_whole: bool = False

    def first(self, most: int | None) -> tuple[str, ...]:
        """At most so many lines, and then one that counts the rest."""
        shown = self.lines[: None if self.is_whole else most]
        rest = len(self.lines) - len(shown)
        return (*shown, f" ... {plural(rest, 'more line')}") if rest else shown


Block = Remark | Listing


def say(word: str, *parts: str | Location) -> Remark:
    return Remark(word, parts)


def diff(current: str, proposed: str, context: int = 0) -> Listing:
    """The changed lines, with `context` lines on each side. `...` marks a gap."""
    lines = [*difflib.unified_diff(visible_lines(current), visible_lines(proposed), n=context, lineterm="")]
    return Listing("diff", tuple(GAP if line.startswith("@@") else line for line in lines[3:]))


def migrate_command(path: str, *flags: str) -> str:
    argument = "-" if path == STDIN else f"./{path}" if path.startswith("-") else path
    return shlex.join(["idlint", "migrate", argument, *flags])


def guesses(schemas: Iterable[Schema]) -> list[str]:
    """A sentence for each schema whose dialect had to be guessed."""
    return [
        f"{schema.engine.title} is a guess: nothing says which engine {visible(schema.path)} is for."
        " Give --dialect, or set `dialect` in idlint.toml."
        for schema in schemas
        if schema.layout.guessed_dialect
    ]


def unreviewed(schemas: Iterable[Schema]) -> list[str]:
    """A sentence for each framework whose migrations a clean report does not vouch for."""
    titles = dict.fromkeys(_UNREVIEWED.get(schema.layout.runner) for schema in schemas)
    return [f"{title} migrations are not reviewed: only the schema was checked." for title in titles if title]
