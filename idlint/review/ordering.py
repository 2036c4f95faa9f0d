"""What each runner does about two migrations of one version, a late one, and one that has changed."""

import re
from collections.abc import Hashable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from idlint.model.layout import TITLES, Runner
from idlint.model.schema import Schema
from idlint.read.layouts import journal
from idlint.read.project import Project
from idlint.read.versions import step_name, text_order, version_of


@dataclass(frozen=True, slots=True)
class Bookkeeping:
    """How a runner records what it has applied. Each text is a clause, and empty where it just goes on."""

    #: With two files of one version. Empty if it records whole names.
    on_twin: str = ""
    #: With a new file that sorts before an applied one, and a pattern for the option that allows it.
    on_late: str = ""
    late_option: str = ""
    #: With an applied file whose text has changed.
    on_edit: str = ""
    #: With an applied file whose name has changed, but not its version.
    on_new_name: str = ""
    #: What to call the program that keeps the record.
    title: str = ""


_REFUSES, _ONE = "refuses to run", "can record only one of them"
_CHECKSUM, _AGAIN = "refuses to run, since its checksum differs", "applies it again"

_BOOKKEEPING = {
    Runner.SQLX: Bookkeeping(_ONE, on_edit=_CHECKSUM),
    Runner.GOLANG_MIGRATE: Bookkeeping(_REFUSES, "skips it"),
    Runner.GOOSE: Bookkeeping(_REFUSES, _REFUSES, r"allow[-_]?missing|allow[-_]?out[-_]?of[-_]?order"),
    Runner.DBMATE: Bookkeeping(_ONE),
    Runner.SQL_MIGRATE: Bookkeeping(on_new_name=_REFUSES),
    Runner.DIESEL: Bookkeeping("applies only one of them"),
    Runner.PRISMA: Bookkeeping(on_edit="asks to reset a development database", on_new_name=_AGAIN),
    Runner.FLYWAY: Bookkeeping(_REFUSES, _REFUSES, r"out[-_]?of[-_]?order\W{1,8}true", _CHECKSUM, _REFUSES),
    Runner.REFINERY: Bookkeeping(_REFUSES, "refuses or skips it", "", _CHECKSUM, _REFUSES),
    Runner.D1: Bookkeeping(on_new_name=_AGAIN, title="Wrangler"),
    Runner.SUPABASE: Bookkeeping(_ONE, _REFUSES, r"--include-all"),
    Runner.ATLAS: Bookkeeping(_ONE, _REFUSES, r"exec[-_]order\W{1,8}non[-_]linear"),
}


def bookkeeping_of(runner: Runner) -> Bookkeeping:
    found = _BOOKKEEPING.get(runner, Bookkeeping())
    return replace(found, title=found.title or TITLES.get(runner, "the runner"))


def version(runner: Runner, path: str) -> Hashable:
    """What the runner takes for a migration's version; None if it has none."""
    name = step_name(path)
    numbers = version_of(name)
    if not numbers:
        return None
    if runner in (Runner.FLYWAY, Runner.NUMBERED):
        # Flyway's 1.0 is its 1.
        return re.sub(r"(?:\.0)+$", "", ".".join(map(str, numbers)))
    return text_order(runner, name) if runner is Runner.DIESEL else str(numbers[0])


def sorts_before(runner: Runner, path: str, other: str) -> bool:
    own, theirs = step_name(path), step_name(other)
    as_text = text_order(runner, own), text_order(runner, theirs)
    return as_text[0] < as_text[1] if as_text[0] and as_text[1] else version_of(own) < version_of(theirs)


def journal_times(project: Project, schema: Schema) -> dict[str, float]:
    """Drizzle's `when` for each file. It applies only those that are later than the last one applied."""
    with suppress(ValueError, TypeError, OverflowError):
        times = {tag: float(when) for tag, when in journal(project, project.path(schema.path))}
        return {
            name: times[tag] for name in schema.layout.files if (tag := PurePosixPath(name).stem) in times
        }
    return {}
