"""INSERT statements in strings, and in the query files that sqlc and its kin compile."""

from collections.abc import Iterator
from dataclasses import dataclass

from idlint.evidence.source.code import CLOSE, FILL, OPEN, File, Span, pattern
from idlint.evidence.source.expressions import chain_at, expression_at, operand_start
from idlint.sql.tokens import Token, TokenKind, closing, split_commas, tokenize

#: In a statement's text, where the program puts something in.
HOLE = "\u2588"
_LONGEST = 12_000
_PLACEHOLDER = (
    r"\?\d{0,4}|\$\d{1,4}|%s|(?<![:\w])[:@$][A-Za-z_][\w.]*+|%\(\w++\)s|#\{[\w.]++|sqlc\.n?arg\(\W?\w++"
)


@dataclass(frozen=True, slots=True)
class Slot:
    """What a statement gives one column."""

    sql: Span
    #: An expression of the program that is written into the statement.
    hole: Span | None = None
    position: int | None = None
    name: str = ""


@dataclass(frozen=True, slots=True)
class Insert:
    #: The string, or the strings joined together, that hold it.
    span: Span
    #: Empty where the program puts the name in.
    table: str
    table_hole: Span | None
    #: Empty where they are not listed.
    columns: tuple[str, ...]
    #: Empty where the program builds the VALUES.
    slots: tuple[Slot, ...]
    #: How many values a call must bind for one row.
    arity: int


def inserts(file: File) -> Iterator[Insert]:
    found = [
        match for word in ("INTO", "into", "Into") for match in pattern(rf"{word}\s").finditer(file.text)
    ]
    for match in found[:500]:
        if not pattern(r"(?i)(?:insert|replace|ignore)(?:\(.)?\s++$").search(
            file.text, max(0, match.start() - 80), match.start()
        ):
            continue
        span = _statement(file, match.start())
        if span and (insert := _parse(span, match.end() - span.start)):
            yield insert


def _statement(file: File, at: int) -> Span | None:
    if file.language.family == "sql":
        end = file.code.find(";", at, at + _LONGEST)
        return (
            Span(file, at, end if end > 0 else min(len(file.code), at + _LONGEST))
            if file.code[at] != " "
            else None
        )
    opener = next(file.enclosing(at), None) if file.code[at] == FILL else None
    if opener is None or file.code[opener] != OPEN:
        return None
    end = file.partner(opener) + 1
    while end - opener < _LONGEST and (
        glue := pattern(r"\s*+(?:\+|\.(?=[\s$\x01])|\\\n)\s*+|\s*+(?=f?\x01)").match(file.code, end)
    ):
        steps = chain_at(file, glue.end())
        if not steps:
            break
        end = steps[0].end if steps[0].span.file.code[steps[0].start] == OPEN else steps[-1].end
    start = operand_start(file, opener)
    return Span(file, start - file.code.endswith("@", 0, start), end)


def _sql(span: Span) -> str:
    """The statement's own text, as long as the span. Quotes and glue become space, and code becomes HOLE."""
    if span.file.language.family == "sql":
        return span.text
    text, pieces = span.text, []
    for run in pattern(
        rf"{FILL}++|(?:^|{CLOSE})[\s+.\\]*+\w?{OPEN}|{CLOSE}[\s+.]*+|[\s+.]*+{OPEN}|."
    ).finditer(span.code):
        size = len(run.group())
        if run.group()[0] == FILL:
            pieces.append(text[run.start() : run.end()])
        else:
            pieces.append((" " if OPEN in run.group() or CLOSE in run.group() else HOLE) * size)
    return pattern(r"\\[ntr\n]|\\|(?<=\s)\"\"|\"\"(?=\s)").sub(
        lambda match: " " * len(match.group()), "".join(pieces)
    )


def _parse(span: Span, start: int) -> Insert | None:
    sql = _sql(span)[: start + _LONGEST]
    head = pattern(r"(?i)\s*+([^\s(]++)(?:\s++as\s++\w++)?\s*+(?:\(([^()]*+)\))?").match(sql, start)
    if not head:
        return None
    names = pattern(r"\w+").findall(pattern(r"--[^\n]*").sub("", head[2] or ""))
    if head[2] is not None and (HOLE in head[2] or "%" in head[2] or "{" in head[2]):
        return None
    computed = pattern(rf"[{HOLE}%{{]").search(head[1])
    table = "" if computed else next(reversed(pattern(r"[\w-]+").findall(head[1])), "")
    values = _values(sql, head.end())
    marks = list(pattern(_PLACEHOLDER).finditer(_without_strings(sql), start))
    anonymous = [mark.start() for mark in marks if mark.group() in ("?", "%s") and mark.start() >= head.end()]
    slots = []
    for first, last in values:
        mark = next((mark for mark in marks if first <= mark.start() < last), None)
        slot = Slot(Span(span.file, span.start + first, span.start + last), _hole(span, sql, first, last))
        if mark and mark.start() in anonymous:
            slot = Slot(slot.sql, position=anonymous.index(mark.start()))
        elif mark and mark.group()[1:].isdecimal():
            slot = Slot(slot.sql, position=int(mark.group()[1:]) - 1)
        elif mark:
            name = pattern(r"[\w.]+").findall(mark.group().removesuffix(")s"))[-1]
            slot = Slot(
                slot.sql,
                position=list(dict.fromkeys(m.group() for m in marks)).index(mark.group()),
                name=name,
            )
        slots.append(slot)
    arity = max((slot.position + 1 for slot in slots if slot.position is not None), default=len(names))
    table_hole = _hole(span, sql, *head.span(1))
    if head[1].strip('"`') in ("%s", "%v", "{}") and not pattern("[%{]").search(sql, 0, head.start(1)):
        # The first argument of the call that formats the statement.
        comma = pattern(r"\s*+,").match(span.file.code, span.end)
        table_hole = expression_at(span.file, comma.end()) if comma else None
    return Insert(span, table, table_hole, tuple(names), tuple(slots), arity)


def _without_strings(sql: str) -> str:
    return pattern(r"'[^'\n]*+'|--[^\n]*+").sub(lambda match: " " * len(match.group()), sql)


def _hole(span: Span, sql: str, start: int, end: int) -> Span | None:
    holes = list(pattern(f"{HOLE}+").finditer(sql, start, end))
    if not holes:
        return None
    first, last = span.start + holes[0].start(), span.start + holes[-1].end()
    # A string within the hole is part of it, and so is the bracket that follows that string.
    return Span(span.file, first, last).cut(0)


def _values(sql: str, start: int) -> list[tuple[int, int]]:
    """Where each value of the first row stands."""
    tokens = tokenize(sql[start:].replace("#", " "))
    first = next(
        (n for n, token in enumerate(tokens[:6]) if token.word in ("VALUES", "VALUE", "SELECT")), None
    )
    if first is None or first + 1 >= len(tokens):
        return []
    row: list[Token] = tokens[first + 1 :]
    if [token.word for token in row[:3]] == ["*", "FROM", "UNNEST"]:
        row = row[3:]
    if row and row[0].word == "(":
        row = row[1 : closing(row, 0)]
    elif tokens[first].word == "SELECT":
        row = row[: next((n for n, token in enumerate(row) if token.word in ("FROM", "WHERE")), len(row))]
    else:
        return []
    return [
        (start + item[0].start - (item[0].word == "{"), start + item[-1].end)
        for item in split_commas(row)
        if item[0].kind is not TokenKind.COMMENT
    ]
