"""Small changes to a statement's text that leave the rest, comments and layout too, as it was."""

import re
from collections.abc import Sequence
from functools import lru_cache

from idlint.sql.outline import TableOutline
from idlint.sql.tokens import Token, TokenKind, scan, tokenize

_REST_OF_LINE = re.compile(r"[ \t]*(?:/\*(?:(?!\*/)[^\n])*\*/[ \t]*)*(?:--[^\n]*)?(?=\n)")


@lru_cache(maxsize=64)
def terminable(sql: str) -> str:
    """The statement up to its last token, so that a semicolon after it is not swallowed by a comment."""
    bare = sql.rstrip()
    may_end_in_comment = "--" in bare.rpartition("\n")[2] or "/*" in bare
    return sql[: tokenize(sql)[-1].end] if may_end_in_comment else bare


def cased(words: str, sql: str) -> str:
    """Keywords in the letter case that the statement uses for its own."""
    keywords = (t.text for t in scan(sql) if t.word in ("PRIMARY", "NOT", "UNIQUE", "REFERENCES"))
    return words.lower() if next(keywords, "").islower() else words


def replace(sql: str, tokens: Sequence[Token], text: str) -> str:
    """Put text in the place of a run of tokens. Comments among them stay, after it."""
    start, end = tokens[0].start, tokens[-1].end
    comments = [token.text for token in scan(sql[start:end]) if token.kind is TokenKind.COMMENT]
    kept = "".join(f" {comment}\n" if comment.startswith("--") else f" {comment}" for comment in comments)
    return _join(_join(sql[:start], text + kept), sql[end:])


def append(sql: str, token: Token, text: str) -> str:
    return _join(f"{sql[: token.end]} {text}", sql[token.end :])


def remove(sql: str, tokens: Sequence[Token]) -> str:
    """Take out a run of tokens, with the blanks before it."""
    head = sql[: tokens[0].start]
    rest = replace(sql, tokens, "")[len(head) :]
    head = head.rstrip(" \t")
    if head.endswith("\n") and rest.lstrip(" \t").startswith("\n"):
        return head + rest.lstrip(" \t")[1:]
    return _join(head, rest)


def remove_item(sql: str, tokens: Sequence[Token]) -> str:
    """Take out a column or a table constraint with its comma, and its line if it has one to itself."""
    every = tokenize(sql)
    before, after = every[every.index(tokens[0]) - 1], every[every.index(tokens[-1]) + 1]
    if before.word not in ("(", ",") or after.word not in (",", ")"):
        # One of several constraints with no comma between them.
        return remove(sql, tokens)
    start, end = tokens[0].start, tokens[-1].end
    leading_comma = (
        before.word == "," and "\n" not in sql[before.end : start] and _starts_line(sql, before.start)
    )
    if after.word == "," and not leading_comma:
        sql = sql[: after.start] + sql[after.end :].lstrip(" \t")
        return _cut(sql, start, end)
    if not sql[before.end : start].strip(" \t"):
        return _cut(sql, before.start, end)
    sql = _cut(sql, start, end)
    return sql[: before.start] + sql[before.end :]


def insert_first(outline: TableOutline, text: str) -> str:
    """Add a column before the others, above any comment that belongs to the first of them."""
    sql, first = outline.sql, outline.columns[0].tokens[0]
    if line := _REST_OF_LINE.match(sql, outline.opening.end):
        return f"{sql[: line.end()]}\n{_indent(sql, first)}{text},{sql[line.end() :]}"
    return f"{sql[: first.start]}{text}, {sql[first.start :]}"


def insert_after(sql: str, tokens: Sequence[Token], text: str) -> str:
    """Add a column or a table constraint after this one, on a line of its own if that has one."""
    last = tokens[-1]
    following = next(token for token in tokenize(sql) if token.start >= last.end)
    has_comma = following.word == ","
    line = _REST_OF_LINE.match(sql, following.end if has_comma else last.end)
    indent = _indent(sql, tokens[0])
    if line is None:
        gap = f"\n{indent}" if _starts_line(sql, tokens[0].start) else " "
        return f"{sql[: last.end]},{gap}{text}{sql[last.end :]}"
    if has_comma:
        return f"{sql[: line.end()]}\n{indent}{text},{sql[line.end() :]}"
    return f"{sql[: last.end]},{sql[last.end : line.end()]}\n{indent}{text}{sql[line.end() :]}"


def _cut(sql: str, start: int, end: int) -> str:
    line = _REST_OF_LINE.match(sql, end)
    if line and _starts_line(sql, start):
        return sql[: sql.rfind("\n", 0, start)] + sql[line.end() :]
    return sql[:start] + sql[end:]


def _starts_line(sql: str, offset: int) -> bool:
    return sql[:offset].rstrip(" \t").endswith("\n")


def _indent(sql: str, token: Token) -> str:
    line = sql[sql.rfind("\n", 0, token.start) + 1 : token.start]
    return line[: len(line) - len(line.lstrip(" \t"))]


def _join(left: str, right: str) -> str:
    """Two pieces of text, with a blank between them where their tokens would run together."""
    touching = (
        left and right and all(c.isalnum() or c in "_$'\"`" or not c.isascii() for c in left[-1] + right[0])
    )
    return f"{left} {right}" if touching else left + right
