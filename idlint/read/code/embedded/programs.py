"""The SQL statements of one program, or of one folder of numbered programs."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from idlint.model.location import HOLE, Cause, Unchecked
from idlint.read.code.embedded.ddl import Embedded, statements_of
from idlint.read.code.embedded.literals import Literals
from idlint.read.code.embedded.purpose import SourceStep, purposes
from idlint.source.grammar import Syntax
from idlint.source.names import pattern
from idlint.source.spliced import Spliced
from idlint.source.strings import string_at
from idlint.source.tree import File

_DEFINITION = r"(?i)\bcreate\s+table\s+(?:if\s+not\s+exists\s+)?\S{1,100}\s*\("
#: A schema builder's call, which a migration may have among its SQL.
_BUILDER = (
    r"(?:\.|::|->)((?:create|drop|alter|rename|add|remove|change)_?"
    r"(?i:table|columns?|index|indices|(?:foreign_?|primary_?)keys?|\w*constraints?)|AutoMigrate)\("
)
_BROKEN = "this code does not parse, so its SQL was not read"


@dataclass(slots=True)
class Program:
    #: The file, or the folder.
    path: str
    files: list[File] = field(default_factory=list)
    statements: list[Embedded] = field(default_factory=list)
    unchecked: list[Unchecked] = field(default_factory=list)
    #: How many tables it creates by a builder's calls.
    built: int = 0

    def read(self, file: File, literals: Literals, step: SourceStep | None) -> None:
        """`step` is the migration that the whole file is."""
        self.files.append(file)
        self.unchecked += _broken(file)
        found = [(node, sql, False) for node, sql in literals.of(file)]
        for call in pattern(_BUILDER).finditer(file.text) if step else ():
            if (name := file.at(call.start(1))).kind is Syntax.NAME:
                found.append((name, _builder_call(file, call), True))
        for node, sql, is_call in found:
            uses = [each for each in purposes(node) if not each.is_idle]
            if step:
                uses = list({(e.is_down, e.engines): replace(e, step=step) for e in uses}.values())
            self.built += is_call and sql.text.startswith("CREATE") and not all(e.is_down for e in uses)
            self.statements += (each for use in uses for each in statements_of(node, sql, use))


def _builder_call(file: File, call: re.Match[str]) -> Spliced:
    """A statement that the replay will report, and that leaves the call's table in doubt."""
    table = pattern(r"""[^"'`;]{0,80}["'`](\w+)""").match(file.text, call.end())
    verb = "CREATE" if re.fullmatch(r"(?i)create_?table|automigrate", call[1]) else "ALTER"
    return Spliced.standing_for(f"{verb} TABLE {table[1] if table else HOLE} {HOLE}", file, call.start(1))


def _broken(file: File) -> Iterator[Unchecked]:
    for match in pattern(_DEFINITION).finditer(file.text):
        node = file.at(match.start())
        is_code = node.kind is Syntax.NAME or node.type == "ERROR" or node.holder.type == "ERROR"
        if is_code and not string_at(file, match.start()) and not file.is_comment(match.start()):
            yield Unchecked(replace(file.locate(*match.span()), text=""), _BROKEN, Cause.UNREADABLE)
            return
