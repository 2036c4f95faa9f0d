"""Where an application runs its migrations itself: through a runner's library, or in a loop of its own."""

import re
from collections.abc import Iterable
from pathlib import PurePosixPath
from typing import NamedTuple

from idlint.model.history import Revision
from idlint.model.layout import Runner
from idlint.model.schema import Schema
from idlint.read.dialects import named_in
from idlint.read.drivers import drivers_in
from idlint.review.runner.files import RunnerFiles
from idlint.source.definitions import Function, functions_at
from idlint.source.grammar import Syntax
from idlint.source.languages import language_of
from idlint.source.tree import Node


class Library(NamedTuple):
    family: str
    #: A word of every file that uses it, and the call that migrates.
    word: str
    call: str
    #: What shows that the project has its own copy of the library, and the head of each of its drivers.
    copy: str = ""
    driver: str = ""


LIBRARIES = {
    Runner.GOOSE: Library("go", "/goose", r"\.Up(?:To|ByOne)?(?:Context)?\(|goose\.Run\w*\("),
    Runner.GOLANG_MIGRATE: Library("go", "golang-migrate/", r"\.(?:Up|Migrate|Steps)\("),
    Runner.SQL_MIGRATE: Library("go", "/sql-migrate", r"(?i:migrate|set|ms)\.Exec(?:Max|Version|Context)*\("),
    Runner.DBMATE: Library("go", "/dbmate/", r"\.(?:CreateAnd)?Migrate\("),
    Runner.ATLAS: Library("go", "ariga.io/atlas", r"\.(?:MigrateApply|ExecuteN)\("),
    Runner.SQLX: Library("rust", "migrat", r"(?:migrate!\([^()]*\)|(?i:migrator))\s*\.run\w*\("),
    Runner.DIESEL: Library("rust", "migration", r"run_pending_migrations\(|embedded_migrations::run\w*\("),
    Runner.REFINERY: Library(
        "rust",
        "runner",
        r"runner(?:\(\))?(?:\s*\.set_\w+\([^()]*\))*\s*\.run\w*\(",
        r"\btrait (?:Async)?Migrate\b",
        r"\bimpl(?:<[^>]*>)? (?:Async)?Transaction for\b",
    ),
    Runner.FLYWAY: Library("jvm", "flyway", r"\.migrate\(\)"),
    Runner.DRIZZLE: Library("javascript", "/migrator", r"\b(?:migrate|useMigrations)\("),
}
_BEGINS = r"(?i:transaction(?:_with_behavior)?)\s*[({]|\.[bB]egin(?:Tx|x|Txx)?\(|[\"'`](?i:BEGIN)\b"
_EXECUTES = r"\.(?:[eE]xec(?:Context)?|execute_batch|executescript)\("


def library_calls(files: RunnerFiles, library: Library) -> list[Node]:
    """The nearest to the schema, without those for a server or for a database in memory."""
    calls = [
        file.at(match.end() - 2) for match, file in files.written(library.family, library.word, library.call)
    ]
    calls = [call for call in calls if not _is_for_server(_around(call))]
    return _nearest(files, [call for call in calls if ":memory:" not in _around(call)] or calls)


def _is_for_server(code: str) -> bool:
    engines = [*drivers_in(code), *filter(None, [named_in(code)])]
    return bool(engines) and not any(dialect.engine.is_embedded for dialect in engines)


def own_drivers(files: RunnerFiles, library: Library) -> list[Node]:
    """Where the project has a copy of a runner's library, the code by which that executes a migration."""
    if not (library.copy and any(files.written(library.family, "migrate", library.copy))):
        return []
    heads = (
        file.at(match.start()) for match, file in files.written(library.family, "migrate", library.driver)
    )
    return [head.parent for head in heads if head.parent]


def beginnings(function: Function) -> list[int]:
    """Where a function begins a transaction, by itself or through a function that it defines."""
    found, file = [], function.file
    for place in (file.at(match.start()) for match in function.node.search(_BEGINS)):
        inner = next(each for each in functions_at(place) if each.name)
        uses = file.mentions(inner.name, function.node.start, function.node.end)
        found += [place.start] if inner is function else [u.start for u in uses if u is not inner.label]
    return found


def own_loop(files: RunnerFiles, revision: Revision[Schema]) -> list[Node]:
    """The places that hold a migration's SQL, or that name its file, or else its folder."""
    if files.schema.layout.is_code:
        place = revision.up[0].location if revision.up else None
        if not (place and (language := language_of(place.path)) and language.grammar):
            return []
        file = files.project.sources.file(place.path)
        above = sum(len(line) + 1 for line in file.text.split("\n")[: place.line - 1])
        return [file.at(above + place.column - 1)]
    for name in filter(None, (PurePosixPath(revision.path).name, files.folder.name)):
        wanted = rf"""(?<=["'`/]){re.escape(name)}(?:/[*.\w]*)?["'`]"""
        found = (file.at(match.start()) for match, file in files.written("", name, wanted))
        named = [
            n for n in found if n.within(Syntax.STRING) and not any("import" in a.type for a in n.ancestors())
        ]
        if named:
            return _nearest(files, named)
    return []


def wraps(places: Iterable[Node]) -> bool | None:
    """Whether the functions at these places run a migration in a transaction; None unless that is plain."""
    found = set[bool | None]()
    for place in places:
        closures = (each.node.holder for each in functions_at(place) if not each.name)
        text = _around(place)
        if any("transaction" in call.name.lower() for call in closures):
            found.add(True)
        elif not re.search(_EXECUTES, text):
            continue
        elif "executescript" in text:
            # Python commits before it runs a script.
            found.add(None if re.search(r"(?i)begin|autocommit", text) else False)
        elif re.search(_BEGINS, text):
            is_chosen = (
                re.search(r"(?i)no_?t(?:x|ransaction)|\belse\b", text)
                or len(re.findall(r"\.sql\b", text)) > 2
            )
            found.add(None if is_chosen else True)
        else:
            found.add(None if re.search(r"(?i)\btxn?\b|transaction|begin", place.file.text) else False)
    return found.pop() if len(found) == 1 else None


def _around(node: Node) -> str:
    """The text of the named function that holds a node, or of its file."""
    return next((each.node.text for each in functions_at(node) if each.name), node.file.text)


def _nearest(files: RunnerFiles, nodes: list[Node]) -> list[Node]:
    nearest = max((files.nearness(node.file.path) for node in nodes), default=0)
    return [node for node in nodes if files.nearness(node.file.path) == nearest]
