"""What a caller can ask for. Each field is a flag of the command line, and a keyword of the Python API."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Annotated, Any, Literal

from idlint.config import values
from idlint.config.connections import refuse_connection
from idlint.config.fields import Flag, Parsed, marked
from idlint.config.settings import Assumptions, Choices
from idlint.errors import IdlintError

StrPath = str | os.PathLike[str]

_ADVISING = ("check", "migrate")


@dataclass(frozen=True, kw_only=True)
class Options(Assumptions, Choices):
    """None leaves a choice to the settings."""

    #: Absolute, but for `-`.
    paths: tuple[Path, ...] = ()
    cwd: Path = field(default_factory=Path.cwd)
    ignore: Annotated[
        frozenset[str], Parsed(values.rule_names, list), Flag("RULE,...", "Not these rules.", _ADVISING)
    ] = frozenset()
    strict: Annotated[bool, Flag(None, "Exit with 2 if any input was left unchecked.", _ADVISING)] = False
    bench: Annotated[bool, Flag(None, "Do not measure.", _ADVISING)] = True
    cache: Annotated[bool, Flag(None, "Neither read nor keep cached measurements.")] = True
    budget: Annotated[
        float | None,
        Parsed(values.seconds, None),
        Flag("SECONDS", "Measure the worst findings first, for this long.", _ADVISING),
    ] = None
    full: Annotated[bool, Flag(None, "Measure at the expected rows, not at 100k.")] = False
    db: Annotated[
        Path | None, Flag("FILE", "Real rows, read-only, as evidence.", (*_ADVISING, "compare", "init"))
    ] = None
    baseline: Annotated[
        str | None, Flag("GIT_REF", "Only findings that this commit does not have.", _ADVISING)
    ] = None
    staged: Annotated[bool, Flag(None, "Only what the next commit introduces.", ("check",))] = False
    pre_commit: Annotated[
        bool, Flag(None, "Judge what pre-commit asks for: a commit, a range, or its files.", ("check",))
    ] = False
    latest: Annotated[
        int | None,
        Parsed(values.latest, None),
        Flag("N|all", "Review the last N migrations, as if they were new.", ("check",)),
    ] = None
    queries: Annotated[
        tuple[str, ...],
        Parsed(values.paths, list),
        Flag(
            "FILE...", "SQL that the application runs: query files, or logs.", _ADVISING, takes_several=True
        ),
    ] = ()
    #: It may hold a password.
    server: Annotated[
        str | None, Flag("URL|local", "Use a scratch database on this MySQL or PostgreSQL server.")
    ] = field(default=None, repr=False)
    #: False saves the time of measuring notes, for a report that will not show them.
    measure_notes: bool = True
    #: The findings whose verdicts are explained, with times and a growth curve. Only `all` measures each
    #: recommendation as a whole. `fixes` explains none, but measures all that may be recommended.
    detail: Literal["all", "first", "fixes", "none"] = "all"
    #: False saves the time of reviewing migrations, for a command that only needs the schema.
    review: bool = True


def make_options(paths: Sequence[StrPath], /, **keywords: Any) -> Options:
    """Validated options. A bad value is an IdlintError that names it."""
    if unknown := keywords.keys() - {f.name for f in fields(Options) if f.name != "paths"}:
        raise TypeError(f"unexpected keyword argument '{min(unknown)}'")
    given = {name: value for name, value in keywords.items() if value is not None}
    if given.get("pre_commit"):
        given["staged"] = True
    if "baseline" in given and given.get("staged"):
        raise IdlintError("--baseline and --staged each say what to compare with; give one of them.")
    refuse_connection(given.get("cwd"), "cwd", Path())
    cwd = Path(given.pop("cwd", None) or ".").resolve()
    named = [(f"the value of {name}", value) for name, value in given.items() if name != "server"]
    for what, value in (*(("a path", path) for path in paths), *named):
        refuse_connection(value, what, cwd)
    try:
        for name, parsed in marked(Options, Parsed):
            # An empty name, as from a shell variable that is not set, means none.
            if name in given and ((value := given.pop(name)) or parsed.written is not str):
                given[name] = parsed.parse(value)
    except ValueError as error:
        raise IdlintError(str(error)) from None
    given["db"] = cwd / given["db"] if given.get("db") else None
    return Options(paths=tuple(Path("-") if str(p) == "-" else cwd / p for p in paths), cwd=cwd, **given)
