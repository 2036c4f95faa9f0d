"""Following a call to a PL/pgSQL routine that only fills in DDL, such as `CALL add_timestamps('event')`."""

import re
from collections.abc import Sequence

from idlint.model.engine import Dialect
from idlint.sql.names import identifier, literal
from idlint.sql.tokens import Token, TokenKind, closing, split_commas, text_of, tokenize

_DIALECT = Dialect.POSTGRES
_DDL = ("CREATE", "ALTER", "DROP")


def expand_call(definition: str, call: str) -> list[str] | None:
    """The routine's DDL for these arguments. None if it has a branch, a loop or a computed value."""
    tokens, called = tokenize(definition, _DIALECT), tokenize(call, _DIALECT)
    body = next(
        (token.name for token in tokens if token.kind is TokenKind.STRING and token.text[0] == "$"), None
    )
    parameters, arguments = _arguments(tokens), _arguments(called)
    if body is None or len(parameters) != len(arguments) or called[-1].word != ")":
        return None
    if any(argument[0].kind is not TokenKind.STRING or len(argument) > 1 for argument in arguments):
        return None
    values = {p[0].name.lower(): a[0].name for p, a in zip(parameters, arguments, strict=True)}
    expanded = [_expand(body, statement, values) for statement in _statements(tokenize(body, _DIALECT))]
    return None if None in expanded else [text for text in expanded if text and text.upper().startswith(_DDL)]


def _arguments(tokens: Sequence[Token]) -> list[list[Token]]:
    opening = next((n for n, token in enumerate(tokens) if token.word == "("), len(tokens))
    return split_commas(tokens[opening + 1 : closing(tokens, opening)])


def _statements(tokens: Sequence[Token]) -> list[list[Token]]:
    statements: list[list[Token]] = [[]]
    for token in tokens:
        if token.word == ";":
            statements.append([])
        elif statements[-1] or token.word not in ("BEGIN", "END"):
            statements[-1].append(token)
    return [statement for statement in statements if statement]


def _expand(body: str, statement: Sequence[Token], values: dict[str, str]) -> str | None:
    words = [token.word for token in statement[:3]]
    if words[0] in _DDL:
        return text_of(body, statement)
    if words != ["EXECUTE", "FORMAT", "("] or closing(statement, 2) != len(statement) - 1:
        return None
    items = _arguments(statement)
    if not items or any(len(item) > 1 for item in items) or items[0][0].kind is not TokenKind.STRING:
        return None
    names = [item[0].name.lower() for item in items[1:]]
    return (
        _format(items[0][0].name, [values[name] for name in names]) if values.keys() >= set(names) else None
    )


def _format(template: str, values: Sequence[str]) -> str | None:
    """PostgreSQL's format(), without its widths and positions."""
    head, *pieces = re.split(r"%([sIL])", template)
    if "%" in head + "".join(pieces) or len(pieces) != 2 * len(values):
        return None
    filled = [head]
    for kind, after, value in zip(pieces[::2], pieces[1::2], values, strict=True):
        filled += [{"s": value, "I": identifier(value, _DIALECT), "L": literal(value)}[kind], after]
    return "".join(filled).strip().rstrip(";")
