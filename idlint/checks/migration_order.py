from collections.abc import Iterator
from dataclasses import replace

from idlint.checks.rule import Rule, SchemaSubject
from idlint.model.finding import Finding, Severity
from idlint.model.layout import TITLES, Runner
from idlint.model.location import Location
from idlint.model.review import ReviewedMigration, Standing
from idlint.model.schema import fold
from idlint.read.statements import split_chunks
from idlint.read.versions import step_name, version_of
from idlint.review.files import file_of, other_files, says
from idlint.review.ordering import Bookkeeping, bookkeeping_of, journal_times, sorts_before, version
from idlint.sql.tokens import TokenKind, tokenize

_RENUMBER = "Give it a version after every other migration's."
#: A version with a year in it is a date, which several files may well share.
_FIRST_YEAR = 1990


def check(subject: SchemaSubject) -> Iterator[Finding]:
    layout = subject.schema.layout
    reviewed = [each for each in subject.migrations if each.standing is not Standing.OLD]
    books = bookkeeping_of(layout.runner)
    if layout.is_code:
        yield from _in_source(subject, books, reviewed)
    if layout.is_code or not layout.is_migrations:
        return
    versions = {name: version(layout.runner, name) for name in (*subject.shipped.unmerged, *layout.files)}
    unshipped = {m.revision.path for m in reviewed if m.standing is not Standing.EDITED}
    times = journal_times(subject.project, subject.schema) if layout.runner is Runner.DRIZZLE else {}
    for migration in reviewed:
        path = migration.revision.path
        # Flyway applies a file with no version again whenever it changes.
        if versions[path] is None:
            continue
        if path in unshipped:
            # Of two new files, the second is at fault.
            later = layout.files[layout.files.index(path) :]
            rivals = [
                n for n in versions if versions[n] == versions[path] and not (n in later and n in unshipped)
            ]
            found = _twin(subject, books, migration, rivals) or _late(subject, books, migration, times)
            yield from filter(None, [found])
        yield from _edited(subject, books, migration)
    for name, then in subject.shipped.files.items():
        if name in versions and then.name != name and then.is_released and versions[name] is not None:
            old = version(layout.runner, then.name)
            # To part two migrations of one version, one of them has to be renamed.
            if old == versions[name] or old not in versions.values():
                yield from _renamed(subject, books, name, then.name, is_renumbered=old != versions[name])


def _finding(subject: SchemaSubject, path: str, message: str, hint: str, *, is_error: bool) -> Finding:
    up = next((m.revision.up for m in subject.migrations if m.revision.path == path), ())
    finding = subject.finding(
        message,
        (),
        location=up[0].location if up else Location(file_of(subject.project, path)),
        severity=Severity.ERROR if is_error else Severity.WARNING,
        hint=hint,
    )
    return replace(finding, migration=path)


def _twin(
    subject: SchemaSubject, books: Bookkeeping, migration: ReviewedMigration, rivals: list[str]
) -> Finding | None:
    path, layout = migration.revision.path, subject.schema.layout
    if layout.runner is Runner.NUMBERED:
        # With no known runner, a step may be a folder of several files, numbered anew in each.
        folder = path.rpartition("/")[0]
        is_numbered = version_of(path.rpartition("/")[2])
        rivals = [name for name in rivals if is_numbered and name.rpartition("/")[0] == folder]
    if not rivals or (layout.runner is Runner.NUMBERED and version_of(step_name(path))[0] >= _FIRST_YEAR):
        return None
    where = " on the base branch" * (rivals[0] in subject.shipped.unmerged)
    outcome = f"{books.title} {books.on_twin}" if books.on_twin else "only their names decide their order"
    message = f"{step_name(path)} has the same version as {step_name(rivals[0])}{where}, so {outcome}"
    return _finding(subject, path, message, _RENUMBER, is_error=bool(books.on_twin))


def _late(
    subject: SchemaSubject, books: Bookkeeping, migration: ReviewedMigration, times: dict[str, float]
) -> Finding | None:
    path, layout, shipped = migration.revision.path, subject.schema.layout, subject.shipped
    place = layout.files.index(path)
    released = [n for n in layout.files if n != path and n in shipped.files and shipped.files[n].is_released]
    if path in times:
        applied = layout.files[:place] if migration.standing is Standing.ASKED_FOR else released
        if ahead := [name for name in applied if times.get(name, 0) >= times[path]]:
            message = (
                f"{step_name(path)} is dated no later than {step_name(ahead[-1])} in the journal,"
                " so Drizzle skips it on a database that has that one"
            )
            return _finding(subject, path, message, "Generate it again, or raise its `when`.", is_error=True)
    if migration.standing is not Standing.NEW or (path in shipped.files and shipped.files[path].is_released):
        return None
    following = set(layout.files[place + 1 :])
    ahead = [name for name in released if name in following and version(layout.runner, name) is not None]
    ahead += [name for name in shipped.unmerged if sorts_before(layout.runner, path, name)]
    if not ahead or (
        books.late_option
        and says(subject.project, other_files(subject.project, subject.schema), books.late_option)
    ):
        return None
    if books.on_late:
        outcome = f"{books.title} {books.on_late} on a database that has that one"
    else:
        outcome = "new and existing databases may get them in different orders"
    message = f"{step_name(path)} comes before {step_name(ahead[-1])}, which has shipped, so {outcome}"
    return _finding(subject, path, message, _RENUMBER, is_error=bool(books.on_late))


def _edited(subject: SchemaSubject, books: Bookkeeping, migration: ReviewedMigration) -> Iterator[Finding]:
    revision, dialect = migration.revision, subject.schema.dialect
    then = subject.shipped.files.get(revision.path)
    if not (then and then.is_edited and then.is_released):
        return

    def words(statements: list[str]) -> list[str]:
        tokens = (token for sql in statements for token in tokenize(sql, dialect))
        return [fold(t.name) if t.kind in (TokenKind.WORD, TokenKind.QUOTED) else t.text for t in tokens]

    if not (books.on_edit or subject.schema.layout.is_code) and then.text is not None:
        former = [statement.text for statement in split_chunks([then.text], then.name, dialect, "up")]
        if words(former) == words([statement.text for statement in revision.up]):
            return
    outcome = (
        f"{books.title} {books.on_edit}" if books.on_edit else "databases that have it never get the change"
    )
    message = f"{step_name(revision.path)} has shipped and is edited, so {outcome}"
    hint = "Restore the file, and put the change in a new migration."
    yield _finding(subject, revision.path, message, hint, is_error=bool(books.on_edit))


def _renamed(
    subject: SchemaSubject, books: Bookkeeping, name: str, old: str, *, is_renumbered: bool
) -> Iterator[Finding]:
    runner = subject.schema.layout.runner
    # Drizzle goes by the times in its journal.
    if runner is Runner.DRIZZLE or not (is_renumbered or books.on_new_name):
        return
    outcome = "takes it for another migration" if is_renumbered else books.on_new_name
    message = f"{step_name(name)} has shipped as {step_name(old)}, so {books.title} {outcome}"
    yield _finding(subject, name, message, "Give it its old name back.", is_error=runner in TITLES)


def _in_source(
    subject: SchemaSubject, books: Bookkeeping, reviewed: list[ReviewedMigration]
) -> Iterator[Finding]:
    """Of the steps in a source file, only those whose SQL has changed are new."""
    steps, changed = subject.schema.layout.files, [migration.revision.path for migration in reviewed]
    files = {step: subject.shipped.files.get(file_of(subject.project, step)) for step in steps}
    shipped = [step for step, then in files.items() if then and then.is_released and step not in changed]
    for migration in (each for each in reviewed if each.standing is Standing.NEW):
        path = migration.revision.path
        if path in subject.shipped.files:
            yield from _edited(subject, books, migration)
        elif shipped and steps.index(path) < steps.index(shipped[-1]):
            message = "this step is new or edited, but comes before shipped ones, so databases may miss it"
            yield _finding(subject, path, message, "Put the change in a new, last step.", is_error=False)


RULE = Rule("migration-order", Severity.ERROR, on_schema=check, correctness=True)
