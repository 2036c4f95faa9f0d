"""Noticing DDL that only exists at run time: in a routine that is called, or in a string that is executed."""

import re
from dataclasses import dataclass, field

from idlint.model.engine import Dialect
from idlint.model.location import Location
from idlint.model.schema import fold
from idlint.read.server.routines import expand_call
from idlint.read.statements import Statement
from idlint.sql.tokens import TokenKind, tokenize

_DDL = (
    r"(?i)\b(?:alter\s+(?:table|index)\b(?![^;]{0,200}?\b"
    r"(?:row\s+level|owner\s+to|(?:en|dis)able\s+trigger|replica\s+identity))"
    r"|(?:create|drop)\s+(?:unique\s+|unlogged\s+)?(?:table|index)\b|rename\s+table\b)"
)
_TRIGGER = r"(?i)\bcreate\s+(?:or\s+replace\s+)?trigger\b"
#: Extensions' functions that turn a table into something else.
_EXTENSION_ROUTINES = ("create_hypertable", "create_distributed_table", "create_parent")
_LONGEST_SELECT = 20_000


@dataclass(frozen=True, slots=True)
class _Expanded(Statement):
    """DDL that a routine or a string holds. All of it stands where it is run."""

    call: Location = field(kw_only=True)

    def locate(self, offset: int, length: int = 0) -> Location:
        return self.call


class DynamicDdl:
    def __init__(self) -> None:
        #: The text of each routine that can change a table.
        self._routines: dict[str, str] = dict.fromkeys(_EXTENSION_ROUTINES, "")
        #: And of each that makes a trigger. One that cannot be followed casts doubt on no key.
        self._trigger_makers: dict[str, str] = {}
        #: MySQL statements that have put DDL into a variable since the last EXECUTE.
        self._prepared = ""

    def define(self, name: str, statement: Statement) -> None:
        for routines, pattern in ((self._routines, _DDL), (self._trigger_makers, _TRIGGER)):
            if re.search(pattern, statement.text):
                routines[fold(name)] = statement.text
            else:
                routines.pop(fold(name), None)

    def expand(self, word: str, statement: Statement) -> list[Statement] | None:
        """The DDL that a statement runs, where that is plain enough to tell."""
        if len(statement.text) > _LONGEST_SELECT:
            return None
        texts = self._constant(statement) if word == "EXECUTE" else self._called(statement)
        if texts is None:
            return None
        self._prepared = ""
        dialect, path, place = statement.dialect, statement.path, statement.location
        return [_Expanded(text, dialect, path, text, guarded=word == "EXECUTE", call=place) for text in texts]

    def _called(self, statement: Statement) -> list[str] | None:
        call = re.match(r"(?i)(?:call|select)\s+(?:\w+\.)?(\w+)\s*\(", statement.text)
        if call is None or statement.dialect is not Dialect.POSTGRES:
            return None
        definition = self._routines.get(fold(call[1])) or self._trigger_makers.get(fold(call[1]))
        return expand_call(definition, statement.text) if definition else None

    def _constant(self, statement: Statement) -> list[str] | None:
        """One whole statement in a string. MySQL's `IF(missing, 'ALTER ...', 'SELECT 1')` is a guard."""
        tokens = tokenize(self._prepared + statement.text, statement.dialect)
        strings = [token for token in tokens if token.kind is TokenKind.STRING]
        ddl = [token.name.strip().rstrip(";") for token in strings if re.search(_DDL, token.name)]
        if statement.dialect is Dialect.POSTGRES:
            is_whole = len(tokens) == 2
        else:
            is_whole = not any(
                token.word.startswith(("CONCAT", "GROUP_CONCAT", "REPLACE", "||")) for token in tokens
            )
        is_plain = len(ddl) == 1 and re.match(_DDL, ddl[0]) and not re.search(r"[;\\]", ddl[0])
        return ddl if is_whole and is_plain else None

    def run(self, word: str, statement: Statement) -> tuple[str, set[str]] | None:
        """If a statement may change tables: how, and every word that may name one of them."""
        text = statement.text
        if word == "EXECUTE":
            return self._execute(statement)
        if len(text) > _LONGEST_SELECT:
            return None
        if word in ("CALL", "SELECT", "DO"):
            called = {fold(name) for name in re.findall(r"\b(\w+)[\"`]?\s*(?:\(|$)", text)}
            if name := min(called & self._routines.keys(), default=None):
                return f"it calls {name}(), which changes tables", _words(text) | _subjects(
                    self._routines[name]
                )
        if word == "DO" and statement.dialect is Dialect.POSTGRES and re.search(_DDL, text):
            return "its DDL is inside a string", _subjects(text)
        if statement.dialect is Dialect.MYSQL and re.search(_DDL, text):
            self._prepared = self._prepared[-_LONGEST_SELECT:] + text + "\n"
        return None

    def _execute(self, statement: Statement) -> tuple[str, set[str]] | None:
        if statement.dialect is Dialect.MYSQL:
            text, self._prepared = self._prepared + statement.text, ""
        else:
            # With no string of its own, it runs one that the block around it has built.
            has_string = any(token.kind is TokenKind.STRING for token in statement.tokens())
            text = statement.text if has_string else statement.source
        if not re.search(_DDL, text):
            return None
        return "its DDL is built at run time", _subjects(text) or _words(f"{text} {statement.source}")


def _words(text: str) -> set[str]:
    return {fold(word) for word in re.findall(r"\w+", text)}


def _subjects(text: str) -> set[str]:
    """The tables that DDL in this text names outright."""
    pattern = r"(?i)\b(?:table(?:\s+if\s+exists)?(?:\s+only)?|on)\s+((?:[`\"]?\w+[`\"]?\.)?[`\"]?\w+)"
    return {word for name in re.findall(pattern, text) for word in _words(name)}
