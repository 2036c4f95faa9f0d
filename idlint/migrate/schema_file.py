"""Editing a plain schema file in place, so that new databases start out as migrated ones end."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from idlint.edit.sqlite.splice import terminable
from idlint.errors import IdlintError, RefusedError
from idlint.migrate.migration import Migration, render
from idlint.migrate.saving import save
from idlint.model.difference import Difference, TableDifference
from idlint.model.engine import Dialect
from idlint.read.layouts import is_step
from idlint.read.project import Project
from idlint.read.text import read_text, text_format
from idlint.read.versions import version_of
from idlint.sql.outline import outline_table
from idlint.sql.tokens import Token, TokenKind, scan, tokenize

_REST_OF_LINE = re.compile(r"[ \t]*(?:--[^\n]*)?(?=\n|\Z)")
_CONCURRENTLY = re.compile(r"^((?:CREATE|DROP) INDEX) CONCURRENTLY")


def edit_files(project: Project, difference: Difference, migration: Migration) -> list[str]:
    """Edit the schema's files, and return the names of those that changed."""
    texts = {name: read_text(project.path(name), name) for name in difference.before.layout.files}
    edited = dict(texts)
    if difference.before.engine.is_embedded:
        for pair in difference.changed:
            _edit_table(edited, pair)
    else:
        # A server's DDL is rendered, not edited. Appended, the steps lose nothing that idlint did not read.
        last = difference.before.layout.files[-1]
        # A new database has no writers to wait for, and the file may be run in one transaction.
        steps = tuple(replace(step, sql=_CONCURRENTLY.sub(r"\1", step.sql)) for step in migration.steps)
        edited[last] = _ended(texts[last], difference.before.dialect) + "\n" + render(steps).lstrip("\n")
    for name in (name for name in texts if edited[name] != texts[name]):
        if version_of(Path(name).name) or is_step(Path(name)):
            raise RefusedError(
                f"{name} is named like a migration, and one that may have been applied is never edited. Name"
                " its folder, or run this again without --write for the script."
            )
    changed = {name: _encoded(project, name, text) for name, text in edited.items() if text != texts[name]}
    save(project, {project.path(name): content for name, content in changed.items()}, replacing=True)
    return list(changed)


def _edit_table(texts: dict[str, str], pair: TableDifference) -> None:
    if (pair.converted or pair.added or pair.dropped) and pair.old.sample:
        raise RefusedError(
            f"{pair.old.sample.location} inserts rows into {pair.name} that would no longer fit."
        )
    if pair.added_indexes:
        anchors = [pair.old.sql, *(index.sql for index in pair.old.indexes if index.sql)]
        found = [place for sql in anchors for place in _places(texts, sql)]
        # After the table's last statement; or, if ALTER TABLE has changed it since, after everything.
        is_whole = any(_places(texts, pair.old.sql))
        order = list(texts)
        name, _, _, end = (
            max(found, key=lambda p: (order.index(p[0]), p[3])) if is_whole else (order[-1], 0, 0, -1)
        )
        statements = [_like(texts[name], index.sql or "") for index in pair.added_indexes]
        texts[name] = _inserted(texts[name], end, statements)
    for index in pair.dropped_indexes:
        name, start, _, end = _place(texts, index.sql or "", f"index {index.name}")
        texts[name] = _removed(texts[name], start, end)
    if pair.old.sql != pair.new.sql:
        name, _, start, end = _place(texts, pair.old.sql, f"table {pair.name}")
        texts[name] = texts[name][:start] + _from_name(pair.new.sql) + texts[name][end:]


def _from_name(sql: str) -> str:
    """A statement from its object's name on: the part that SQLite stores as the user wrote it."""
    outline = outline_table(sql) if sql.startswith("CREATE TABLE") else None
    return terminable(sql[outline.name.start :] if outline else sql.partition("INDEX ")[2])


def _places(texts: dict[str, str], sql: str) -> Iterator[tuple[str, int, int, int]]:
    """Where the statement stands: its file, its start, the start of its name, and its end."""
    wanted = _from_name(sql)
    for name, text in texts.items():
        if wanted not in text:
            continue
        statement: list[Token] = []
        for token in (*tokenize(text), Token(TokenKind.SYMBOL, ";", len(text), len(text), ";")):
            if token.word != ";":
                statement.append(token)
                continue
            if statement and statement[0].word == "CREATE":
                end = statement[-1].end
                if any(text[t.start : end] == wanted for t in statement[2:9]):
                    yield name, statement[0].start, end - len(wanted), end
            statement = []


def _place(texts: dict[str, str], sql: str, what: str) -> tuple[str, int, int, int]:
    places = list(_places(texts, sql))
    if len(places) != 1:
        raise RefusedError(
            f"No one statement defines {what} as it now is, so the file cannot be edited. Run this again"
            " without --write for the script."
        )
    return places[0]


def _like(text: str, sql: str) -> str:
    """The CREATE INDEX, with IF NOT EXISTS if the file's tables have it, so that it can still run twice."""
    repeatable = "CREATE TABLE IF NOT EXISTS" in " ".join(token.word for token in tokenize(text))
    return sql.replace("INDEX ", "INDEX IF NOT EXISTS ", 1) if repeatable else sql


def _past_semicolon(text: str, end: int) -> int | None:
    following = next((t for t in scan(text[end:]) if t.kind is not TokenKind.COMMENT), None)
    return end + following.end if following else None


def _inserted(text: str, end: int, statements: list[str]) -> str:
    added = "".join(f"\n{sql};" for sql in statements)
    position = _past_semicolon(text, end) if end >= 0 else None
    if position is None:
        return _ended(text, Dialect.SQLITE).rstrip("\n") + added + "\n"
    line = _REST_OF_LINE.match(text, position)
    position = line.end() if line else position
    return text[:position] + added + text[position:]


def _removed(text: str, start: int, end: int) -> str:
    end = _past_semicolon(text, end) or end
    line = _REST_OF_LINE.match(text, end)
    head = text[:start].rstrip(" \t")
    if line and (not head or head.endswith("\n")):
        return head + text[line.end() + 1 :]
    return head + text[end:]


def _ended(text: str, dialect: Dialect) -> str:
    """With a semicolon after the last statement, and a line end after that."""
    last = tokenize(text, dialect)[-1]
    ends_itself = last.word == ";" or text[text.rfind("\n", 0, last.start) + 1] == "\\"
    text = text if ends_itself else f"{text[: last.end]};{text[last.end :]}"
    return text if text.endswith("\n") else text + "\n"


def _encoded(project: Project, name: str, text: str) -> bytes:
    try:
        return text_format(project.path(name)).encode(text)
    except UnicodeEncodeError:
        raise IdlintError(f"{name} mixes encodings, so it cannot be saved as it was.") from None
