"""Noticing DDL that only exists at run time: in a routine that is called, or in a string that is executed."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace

from idlint.model.engine import Dialect
from idlint.model.location import Anchor, SourceMap
from idlint.model.schema import fold
from idlint.read.statements import Statement
from idlint.sql.names import identifier, literal
from idlint.sql.tokens import Token, TokenKind, closing, split_commas, text_of, tokenize

_DDL = (
    r"(?i)\b(?:alter\s+(?:table|index)\b(?![^;]{0,200}?\b"
    r"(?:row\s+level|owner\s+to|(?:en|dis)able\s+trigger|replica\s+identity))"
    r"|(?:create|drop)\s+(?:unique\s+|unlogged\s+)?(?:table|index)\b|rename\s+table\b)"
)
_DDL_VERBS = ("CREATE", "ALTER", "DROP")
_TRIGGER = r"(?i)\bcreate\s+(?:or\s+replace\s+)?trigger\b"
#: Extensions' functions that turn a table into something else.
_EXTENSION_ROUTINES = ("create_hypertable", "create_distributed_table", "create_parent")
_LONGEST_SELECT = 20_000

#: How a statement may change tables, and every word that may name one of them.
_Effect = tuple[str, set[str]]


class DynamicDdl(ABC):
    def __init__(self) -> None:
        #: The statement that defines each routine, by its folded name.
        self.routines: dict[str, str] = {}
        #: MySQL statements that have put DDL into a variable since the last EXECUTE.
        self._prepared = ""

    def expand(self, word: str, statement: Statement) -> list[Statement] | None:
        """The DDL that a statement runs, where that is plain enough to tell."""
        if len(statement.text) > _LONGEST_SELECT:
            return None
        texts = self._constant(statement) if word == "EXECUTE" else self._called(statement)
        if texts is None:
            return None
        self._prepared = ""
        # All of it stands where it is run.
        source_map = SourceMap((Anchor(0, statement.location),))
        blank = Statement("", statement.dialect, statement.path, "", source_map=source_map)
        return [replace(blank, text=text, guarded=word == "EXECUTE") for text in texts]

    def _constant(self, statement: Statement) -> list[str] | None:
        """One whole statement in a string. MySQL's `IF(missing, 'ALTER ...', 'SELECT 1')` is a guard."""
        tokens = tokenize(self._prepared + statement.text, statement.dialect)
        strings = [token for token in tokens if token.kind is TokenKind.STRING]
        ddl = [token.name.strip().rstrip(";") for token in strings if re.search(_DDL, token.name)]
        is_plain = len(ddl) == 1 and re.match(_DDL, ddl[0]) and not re.search(r"[;\\]", ddl[0])
        return ddl if is_plain and not self._joins_strings(tokens) else None

    def run(self, word: str, statement: Statement) -> _Effect | None:
        """What a statement that could not be expanded may do to tables."""
        text = self._executed(statement) if word == "EXECUTE" else statement.text
        if word == "EXECUTE" and re.search(_DDL, text):
            return "its DDL is built at run time", _subjects(text) or _words(f"{text} {statement.source}")
        if word == "EXECUTE" or len(text) > _LONGEST_SELECT:
            return None
        if word in ("CALL", "SELECT", "DO"):
            called = {fold(name) for name in re.findall(r"\b(\w+)[\"`]?\s*(?:\(|$)", text)}
            if name := min(filter(self._changes_tables, called), default=None):
                words = _words(text) | _subjects(self.routines.get(name, ""))
                return f"it calls {name}(), which changes tables", words
        return self._mentions_ddl(word, text) if re.search(_DDL, text) else None

    def _changes_tables(self, name: str) -> bool:
        definition = self.routines.get(name)
        return bool(re.search(_DDL, definition)) if definition else name in _EXTENSION_ROUTINES

    def _called(self, statement: Statement) -> list[str] | None:
        """The DDL of the routine that a statement calls."""
        return None

    @abstractmethod
    def _joins_strings(self, tokens: Sequence[Token]) -> bool: ...

    @abstractmethod
    def _executed(self, statement: Statement) -> str:
        """The code that builds what an EXECUTE runs."""

    @abstractmethod
    def _mentions_ddl(self, word: str, text: str) -> _Effect | None: ...


class MysqlDynamicDdl(DynamicDdl):
    def _joins_strings(self, tokens: Sequence[Token]) -> bool:
        return any(token.word.startswith(("CONCAT", "GROUP_CONCAT", "REPLACE", "||")) for token in tokens)

    def _executed(self, statement: Statement) -> str:
        text, self._prepared = self._prepared + statement.text, ""
        return text

    def _mentions_ddl(self, word: str, text: str) -> None:
        self._prepared = self._prepared[-_LONGEST_SELECT:] + text + "\n"


class PostgresDynamicDdl(DynamicDdl):
    def _called(self, statement: Statement) -> list[str] | None:
        call = re.match(r"(?i)(?:call|select)\s+(?:\w+\.)?(\w+)\s*\(", statement.text)
        definition = self.routines.get(fold(call[1]), "") if call else ""
        # A routine that only makes a trigger is followed too, but casts doubt on no key if it cannot be.
        is_ddl = re.search(_DDL, definition) or re.search(_TRIGGER, definition)
        return _expand_call(definition, statement.text) if is_ddl else None

    def _joins_strings(self, tokens: Sequence[Token]) -> bool:
        return len(tokens) != 2

    def _executed(self, statement: Statement) -> str:
        # With no string of its own, it runs one that the block around it has built.
        has_string = any(token.kind is TokenKind.STRING for token in statement.tokens())
        return statement.text if has_string else statement.source

    def _mentions_ddl(self, word: str, text: str) -> _Effect | None:
        return ("its DDL is inside a string", _subjects(text)) if word == "DO" else None


def _words(text: str) -> set[str]:
    return {fold(word) for word in re.findall(r"\w+", text)}


def _subjects(text: str) -> set[str]:
    """The tables that DDL in this text names outright."""
    pattern = r"(?i)\b(?:table(?:\s+if\s+exists)?(?:\s+only)?|on)\s+((?:[`\"]?\w+[`\"]?\.)?[`\"]?\w+)"
    return {word for name in re.findall(pattern, text) for word in _words(name)}


def _expand_call(definition: str, call: str) -> list[str] | None:
    """The DDL of a PL/pgSQL routine that only fills it in, as for `CALL add_timestamps('event')`.

    None if it has a branch, a loop or a computed value.
    """
    tokens, called = tokenize(definition, Dialect.POSTGRES), tokenize(call, Dialect.POSTGRES)
    body = next(
        (token.name for token in tokens if token.kind is TokenKind.STRING and token.text[0] == "$"), None
    )
    parameters, arguments = _arguments(tokens), _arguments(called)
    if body is None or len(parameters) != len(arguments) or called[-1].word != ")":
        return None
    if any(argument[0].kind is not TokenKind.STRING or len(argument) > 1 for argument in arguments):
        return None
    values = {p[0].name.lower(): a[0].name for p, a in zip(parameters, arguments, strict=True)}
    expanded = [
        _expand(body, statement, values) for statement in _statements(tokenize(body, Dialect.POSTGRES))
    ]
    return None if None in expanded else [s for s in expanded if s and s.upper().startswith(_DDL_VERBS)]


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
    if words[0] in _DDL_VERBS:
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
        filled += [{"s": value, "I": identifier(value, Dialect.POSTGRES), "L": literal(value)}[kind], after]
    return "".join(filled).strip().rstrip(";")
