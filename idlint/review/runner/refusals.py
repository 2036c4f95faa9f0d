"""What a runner, its driver or its host rejects in a file that the engine itself would take."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile

from idlint.model.history import MigrationStatement
from idlint.model.location import Cause, Location, Unchecked
from idlint.review.runner.conventions import Conventions
from idlint.sql.opening import opening

Statements = Sequence[MigrationStatement]

_NOT_ON_D1 = ("user_version", "journal_mode", "writable_schema", "synchronous", "auto_vacuum")


def _refusal(location: Location, reason: str) -> Unchecked:
    return Unchecked(location, reason, Cause.REJECTED)


def missing_marker(path: str, text: str, earlier: str, title: str, marker: str) -> Iterator[Unchecked]:
    """A refusal for a file that lacks a marker. The file before must have it, as some runners need none."""
    wanted = r"(?im)^" + r"[ \t]*".join(map(re.escape, marker.split()))
    if re.search(wanted, earlier) and not re.search(wanted, text):
        yield _refusal(Location(path), f"{title} refuses a file that has no line `{marker}`")


def cut_at_semicolons(text: str, up: Statements, title: str, marks: Conventions) -> Iterator[Unchecked]:
    """goose and sql-migrate end a statement at each line that ends with a semicolon, even in a trigger."""
    cuts, is_enclosed = list[int](), False
    for number, line in enumerate(text.split("\n"), 1):
        words = list(takewhile(lambda word: not word.startswith("--"), line.split()))
        if mark := re.match(r"(?i)--\s*\+\w+\s+(?:Statement(Begin|End)|(Down))", line):
            if mark[2]:
                break
            is_enclosed = mark[1].lower() == "begin"
            cuts += [] if is_enclosed else [number]
        elif words and words[-1].endswith(";") and not is_enclosed:
            cuts.append(number)
    for statement in up:
        place = statement.location
        cut = next(iter(cuts[bisect_right(cuts, place.line - 1) :]), None)
        if cut is None:
            lacks = f"`{marks.end}`" if is_enclosed else "a semicolon at the end of its last line"
            yield _refusal(place, f"{title} finds no end to this statement, which lacks {lacks}")
        elif cut < place.end_line and _ends_inside(statement, cut):
            remedy = f"put it between the lines `{marks.begin}` and `{marks.end}`"
            yield _refusal(place, f"{title} cuts this statement at the semicolon on line {cut}; {remedy}")


def _ends_inside(statement: MigrationStatement, line: int) -> bool:
    return ";" in statement.text.split("\n")[line - statement.location.line]


def drizzle_pieces(
    path: str, text: str, up: Statements, driver: str, marks: Conventions
) -> Iterator[Unchecked]:
    """Drizzle gives the driver each piece between two breakpoints as one statement."""
    breaks = [
        (number, match.start() + 1)
        for number, line in enumerate(text.split("\n"), 1)
        for match in re.finditer(re.escape(marks.separator), line)
    ]
    pieces = [bisect_right(breaks, (each.location.line, each.location.column)) for each in up]
    for statement, (before, own) in zip(up[1:], pairwise(pieces), strict=True):
        if before == own:
            reason = f"{driver} will not run this statement, as no `{marks.separator}` stands before it"
            yield _refusal(statement.location, reason)
    # Seen in Drizzle 0.x, which keeps its migrations side by side.
    if not path.endswith("/migration.sql"):
        for empty in sorted(set(range(len(breaks) + 1)) - set(pieces)):
            place = Location(path, breaks[max(empty - 1, 0)][0] if breaks else 1)
            what = f"piece beside this `{marks.separator}`" if breaks else "file"
            yield _refusal(place, f"{driver} fails on the {what}, which has no statement")


def leaves_transaction(up: Statements, driver: str) -> Iterator[Unchecked]:
    for statement in up:
        if opening(statement.text).kind in ("COMMIT", "END"):
            yield _refusal(statement.location, f"{driver} stops when a migration ends its transaction")


def forbidden_on_d1(up: Statements) -> Iterator[Unchecked]:
    for statement in up:
        head, place = opening(statement.text), statement.location
        if head.controls_transaction or head.kind in ("SAVEPOINT", "RELEASE"):
            yield _refusal(place, "D1 does not allow statements that control a transaction")
        elif head.verb == "CREATE" and any(token.word in ("TEMP", "TEMPORARY") for token in head.lead):
            yield _refusal(place, "D1 does not allow temporary objects")
        elif head.pragma in _NOT_ON_D1:
            yield _refusal(place, "D1 does not allow this pragma")


def mixed_in_flyway(up: Statements) -> Iterator[Unchecked]:
    pragmas = [statement for statement in up if opening(statement.text).pragma == "foreign_keys"]
    if 0 < len(pragmas) < len(up):
        reason = "Flyway refuses this pragma in a file with other statements, unless `mixed` is set to true"
        yield _refusal(pragmas[0].location, reason)
