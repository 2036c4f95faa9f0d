"""What a reader gathers from a framework's description of one database, and what it could not follow."""

import posixpath
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from idlint.errors import IdlintError
from idlint.model.engine import Dialect
from idlint.model.layout import Layout, Runner
from idlint.model.location import Cause, Location, Unchecked
from idlint.read.code.embedded.listing import names_under
from idlint.read.code.tables import ModelTable, render
from idlint.read.project import Project
from idlint.read.scripts import SchemaSource
from idlint.read.text import read_text
from idlint.source.languages import language_of
from idlint.source.paths import is_own_code
from idlint.source.tree import File, Node

#: What comes of a call with other arguments than its framework takes, or of a tree that a syntax error broke.
MALFORMED = (LookupError, ValueError, TypeError, AttributeError, RecursionError, StopIteration)


class UnfollowedError(Exception):
    """Code whose meaning cannot be told without running it. The message is the reason."""


@contextmanager
def unless_unfollowed(report: Callable[[str], object]) -> Iterator[None]:
    """Give `report` the reason, and go on, if some code cannot be followed."""
    try:
        yield
    except UnfollowedError as error:
        report(str(error))
    except MALFORMED:
        report("this definition has a form that idlint does not know")


@dataclass
class Description:
    runner: Runner
    dialect: Dialect
    files: Sequence[str]
    tables: list[ModelTable] = field(default_factory=list)
    #: Statements to run before the tables are made, and after.
    first: list[tuple[str, Location]] = field(default_factory=list)
    last: list[tuple[str, Location]] = field(default_factory=list)
    unchecked: list[Unchecked] = field(default_factory=list)
    skipped: list[Unchecked] = field(default_factory=list)
    incomplete: set[str] = field(default_factory=set)

    def report(
        self, place: Location, reason: str, table: str = "", cause: Cause = Cause.NOT_FOLLOWED
    ) -> None:
        self.unchecked.append(Unchecked(place, reason, cause))
        self.incomplete.update([str(table)] if table else ())

    def following(self, place: Location, table: str = "") -> AbstractContextManager[None]:
        """Report the code at a place, and go on, if it cannot be followed."""
        return unless_unfollowed(lambda reason: self.report(place, reason, table))

    def require_syntax(self, file: File) -> None:
        """After a syntax error, any of the file's tables may have lost a part."""
        if error := file.syntax_error:
            self.report(error, f"this is not valid {file.language.name}", cause=Cause.SYNTAX)
            self.incomplete.update(str(each.name) for each in self.tables if each.location.path == file.path)

    def refuse(self, place: Location, engine: str) -> SchemaSource:
        self.report(place, f"this schema is for {engine}; idlint reads SQLite, MySQL and PostgreSQL")
        return self.source()

    def source(self, path: str = "") -> SchemaSource:
        """By default it goes by its only file, or by the folder of all its files."""
        path = path or posixpath.commonpath(self.files) or self.files[0]
        tables = []
        for table in (table for table in self.tables if table.columns):
            # A list or a closure where a name belongs shows only now, and costs only its own table.
            with self.following(table.location):
                render(path, [table], self.dialect)
                tables.append(table)
        script = render(self.files[0], tables, self.dialect, self.last, dict.fromkeys(self.first))
        return SchemaSource(
            path,
            self.dialect,
            Layout(self.runner, tuple(self.files)),
            (script,) if script.text else (),
            tuple(sorted(dict.fromkeys(self.unchecked), key=lambda each: each.location)),
            frozenset(self.incomplete),
            skipped=tuple(self.skipped),
        )


def files_at(project: Project, top: Path, endings: str | tuple[str, ...]) -> list[str]:
    """The named file, or a folder's files without those of tests and of other people."""
    name = project.name(top)
    if not top.is_dir():
        return [name] if name.endswith(endings) else []
    prefix, names = names_under(project, top)
    return [prefix + each for each in names if each.endswith(endings) and is_own_code(each)]


def in_dialect(sources: list[SchemaSource], dialect: Dialect | None) -> list[SchemaSource]:
    """Those for the engine that was asked for, if any is. Their types fit no other."""
    return [source for source in sources if source.dialect is dialect] or sources


def whole_file(project: Project, name: str) -> File:
    """A source file, even one that the scan passes over as generated or large."""
    if (shared := project.sources.file(name)).text:
        return shared
    language = language_of(name)
    assert language
    try:
        return File(name, read_text(project.path(name), name).replace("\r\n", "\n"), language)
    except IdlintError:
        # `Sources.unread` has the cause, which the report gives.
        return shared


def statements(block: Node) -> list[Node]:
    """Those of a block, or of a closure's body."""
    body = block.field("body") or block
    is_list = body.type in ("body_statement", "block_body", "block", "do_block")
    return [part.inner for part in body.parts if part.type != "block_parameters"] if is_list else [body.inner]


def joined(words: Iterable[object]) -> str:
    """The clauses that apply, with spaces between them."""
    return " ".join(str(word) for word in words if word)
