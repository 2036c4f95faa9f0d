"""Queries in files of their own: sqlc's and SQLDelight's, and logs."""

import json
import re
from collections.abc import Iterator, Sequence

from idlint.errors import IdlintError
from idlint.model.location import Location
from idlint.model.query import QueryOrigin
from idlint.model.schema import Schema
from idlint.queries.found import FoundQuery, statements
from idlint.queries.text import VERBS, has_parameters, has_values
from idlint.source.files import Sources
from idlint.source.languages import language_of
from idlint.source.names import pattern
from idlint.source.tree import File
from idlint.sql.tokens import Token, non_breaking_space

_LABEL = r"(?m)^[ \t]*(?:--|/\*) *name: *\S"
_NAMED_FOR_QUERIES = r"(?i)(?:^|[-_./])quer(?:y|ies)[-_./]"
_ASIDE = r"(?i)(?:^|/)(?:[^/]*migrat[^/]*|examples?|samples?|demos?|docs?|seeds?|scripts?|tools?)/"
_STARTS_AS_A_QUERY = rf"(?i)\s*(?:{'|'.join(sorted(VERBS))})\b"


def in_query_files(sources: Sources, schemas: Sequence[Schema]) -> Iterator[FoundQuery]:
    """Those of the project's files that label their queries, or that are named for queries."""
    own = {path for schema in schemas for path in schema.layout.files}
    for path in (*sources.paths.get("sql", ()), *sources.paths.get("sqldelight", ())):
        if pattern(_ASIDE).search(path):
            continue
        file = sources.file(path)
        is_named = path not in own and pattern(_NAMED_FOR_QUERIES).search(path)
        if file.family == "sqldelight" or is_named or pattern(_LABEL).search(file.text):
            yield from (query for query in _in_query_file(file) if query.origin is not QueryOrigin.LOG)


def is_log(path: str) -> bool:
    return not path.lower().endswith((".sql", ".sq"))


def in_named_file(path: str, text: str) -> list[FoundQuery]:
    """The queries of a file that the user names. Raises IdlintError if it has none, or is malformed."""
    # A log keeps the colours of the terminal that it was written for.
    language, text = language_of(path), re.sub(r"\x1b\[[\d;]*m", "", text)
    for number, line in enumerate(text.split("\n"), 1):
        if re.match(_STARTS_AS_A_QUERY, line) and non_breaking_space(line) is not None:
            raise IdlintError(f"{path}:{number}: a non-breaking space stands here; type an ordinary one.")
    if language and not is_log(path) and not text.startswith('"'):
        found = list(_in_query_file(File(path, text, language)))
    else:
        found = list(_in_log(path, text))
    if not found:
        raise IdlintError(
            f"{path} has no SELECT, INSERT, UPDATE or DELETE; a log has one statement on each line,"
            " bare or as a JSON string."
        )
    return found


def _in_query_file(file: File) -> Iterator[FoundQuery]:
    is_sqldelight = file.family == "sqldelight"
    is_labelled = is_sqldelight or bool(pattern(_LABEL).search(file.text))
    pieces = statements(file.text)
    chosen = _labelled(pieces) if is_sqldelight else pieces
    spans = [(tokens[0].start, tokens[-1].end) for tokens in chosen if tokens and tokens[0].word in VERBS]
    texts = [file.text[start:end] for start, end in spans]
    # Someone may have saved a log under this ending.
    may_be_log = not is_labelled and any(has_values(text) and not has_parameters(text) for text in texts)
    for text, span in zip(texts, spans, strict=True):
        place = file.locate(*span)
        if may_be_log and not has_parameters(text):
            yield FoundQuery(text, Location(file.path, place.line), QueryOrigin.LOG)
        else:
            yield FoundQuery(text, place, QueryOrigin.LITERAL)


def _labelled(pieces: Iterator[list[Token]]) -> Iterator[list[Token]]:
    """SQLDelight's `name: statement;` and `name { statement; ... }`. The other statements make the schema."""
    in_group = False
    for tokens in pieces:
        if tokens[0].word == "}":
            in_group, tokens = False, tokens[1:]
        mark = tokens[1].word if len(tokens) > 1 else ""
        if in_group:
            yield tokens
        elif mark in (":", "{"):
            in_group = mark == "{"
            yield tokens[2:]


def _in_log(path: str, text: str) -> Iterator[FoundQuery]:
    """No location has the line's text, since that holds values."""
    lines = list(enumerate(text.split("\n"), 1))
    if text.lstrip().startswith('"'):
        entries = [(number, _decoded(line, path, number)) for number, line in lines if line.strip()]
    else:
        entries = _bare_entries(lines)
    for number, entry in entries:
        for tokens in statements(entry):
            if tokens[0].word in VERBS:
                yield FoundQuery(
                    entry[tokens[0].start : tokens[-1].end], Location(path, number), QueryOrigin.LOG
                )


def _bare_entries(lines: Sequence[tuple[int, str]]) -> list[tuple[int, str]]:
    """A statement goes on over the next lines while a bracket or a string is open, or a clause follows."""
    entries: list[tuple[int, str]] = []
    for number, line in lines:
        last = entries[-1][1] if entries else ";"
        is_open = last.count("(") > last.count(")") or last.count("'") % 2
        is_clause = re.match(
            r"(?i)\s|(?:from|where|and|or|order|group|limit|set|values|on|\w* ?join)\b", line
        )
        is_new = re.match(_STARTS_AS_A_QUERY, line) or not is_clause
        if last.rstrip().endswith(";") or (is_new and not is_open):
            entries.append((number, line))
        else:
            entries[-1] = entries[-1][0], f"{last}\n{line}"
    return entries


def _decoded(line: str, path: str, number: int) -> str:
    try:
        entry = json.loads(line)
    except (ValueError, RecursionError):
        entry = None
    if not isinstance(entry, str):
        raise IdlintError(f"{path}:{number}: this line is not one JSON string, as the log's first line is.")
    return entry
