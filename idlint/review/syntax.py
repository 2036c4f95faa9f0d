"""Where the sandbox's SQLite and the project's engine may disagree about a statement's syntax."""

import re

from idlint.model.history import MigrationStatement
from idlint.model.location import HOLE, Cause
from idlint.model.review import ReviewedMigration
from idlint.read.project import Project
from idlint.read.templates import TAG
from idlint.sql.opening import opening
from idlint.sql.tokens import TokenKind, blanked

#: The marks of template engines, format strings and preprocessors. PostgreSQL's `$body$` is none.
_PLACEHOLDER = r"[{}#]|%[(\w]|<[%?]|\$\(|(?<![\w$])\$\w++(?!\$)|@\w|(?<![:\w]):\w"
#: What libSQL and Turso add to SQLite's grammar.
_OF_FORKS = (
    r"(?is)\bALTER\s+COLUMN\s+(?:\w+\s+)?TO\b|\bRANDOM\s+ROWID\b|\ABEGIN\s+(?:CONCURRENT|READONLY)\b"
    r"|\A(?:CREATE|DROP)\s+(?:FUNCTION|MATERIALIZED|TYPE|DOMAIN|SEQUENCE)\b|\ACREATE\s+INDEX\b.*\bUSING\b"
)


def excuse(project: Project, migration: ReviewedMigration, statement: MigrationStatement) -> str | None:
    """Why one that the sandbox cannot parse may still be applied, as a clause; None if it certainly fails."""
    before, place = migration.revision.before, statement.location
    lines = project.read_hints(project.path(place.path)).split("\n")[place.line - 1 : place.end_line]
    code = blanked(
        statement.text, lambda t: t.kind in (TokenKind.STRING, TokenKind.QUOTED, TokenKind.COMMENT)
    )
    if HOLE in statement.text or re.search(_PLACEHOLDER, code) or re.search(TAG, "\n".join(lines)):
        return "it needs something that the application fills in"
    if before.layout.guessed_dialect:
        return "SQLite cannot parse it, but it may be written for another engine"
    if migration.setup.may_be_fork and re.search(_OF_FORKS, code):
        return "it is in the syntax of a fork of SQLite"
    if opening(statement.text).kind in ("UPDATE", "DELETE") and re.search(r"(?i)\bLIMIT\b[^()]*\Z", code):
        return "only some builds of SQLite take its LIMIT"
    if any(each.cause is Cause.SYNTAX for each in before.unchecked):
        return "SQLite cannot parse it, nor an earlier migration"
    return None


def is_recent(statement: MigrationStatement) -> bool:
    """Whether it adds or drops a NOT NULL or a CHECK in place, which SQLite could not before 3.53."""
    head = opening(statement.text)
    words = " ".join(token.word or "_" for token in head.rest[:6])
    wanted = r"ALTER (?:COLUMN )?\S+ (?:SET|DROP) NOT NULL|(?:ADD|DROP) CONSTRAINT |ADD CHECK "
    return head.kind == "ALTER TABLE" and bool(re.match(wanted, words))
