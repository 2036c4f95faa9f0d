"""Whether views, triggers and FTS tables still mean the same once a text UUID is 16 bytes.

SQLite would compile them all the same, and then find no row for `id = '0f8f...'`. Only uses that are known to
be harmless pass: a view's plain result column, a test for NULL, and a comparison of two converted columns.
"""

from collections.abc import Iterator

from idlint.edit.sqlite.dependents import dependents
from idlint.errors import RefusedError
from idlint.model.difference import Difference
from idlint.model.schema import ObjectKind, Schema, SchemaObject, Table, fold
from idlint.sql.names import names_in
from idlint.sql.tokens import Token, TokenKind, tokenize

_COMPARISONS = frozenset({"=", "==", "!=", "<>", "IS"})
# What may stand beside a comparison without taking one of its sides as an operand.
_OPENS = frozenset({"(", ",", "ON", "WHERE", "AND", "OR", "NOT", "WHEN", "SET", "HAVING"})
_OPERATORS = frozenset({"||", "+", "-", "*", "/", "%", "&", "|", "->", "->>", "COLLATE"})


def require_safe_uses(difference: Difference) -> list[str]:
    """Refuse unless every use is harmless. Returns the views that will now show bytes."""
    schema, shown = difference.before, []
    tables = [schema.table(name) for name in sorted({table for table, _ in difference.converted})]
    for item in dict.fromkeys(item for table in tables for item in dependents(schema, table)):
        uses = _Uses(difference, item)
        if (fault := next(uses.faults(), None)) or (fault := uses.passed_on()):
            raise RefusedError(
                f"{item.kind} {item.name} ({item.location}) {fault}, which would then be 16 bytes and not "
                "text. Drop it first, and create it again for bytes afterwards."
            )
        if uses.shows:
            shown.append(item.name)
    return shown


class _Uses:
    def __init__(self, difference: Difference, item: SchemaObject) -> None:
        self._converted, self._schema, self._item = difference.converted, difference.before, item
        self._tokens = tokenize(item.sql)
        self._words = [token.word for token in self._tokens] + [""] * 4
        self._aliases = _aliases(self._schema, item, self._tokens)
        self.shows = False

    def faults(self) -> Iterator[str]:
        depth = 0
        for position, token in enumerate(self._tokens):
            depth += (token.word == "(") - (token.word == ")")
            is_result = self._item.kind is ObjectKind.VIEW and depth == 0
            if token.word == "*" and self._words[position - 1] in ("SELECT", "DISTINCT", ",", "."):
                self.shows = True
                if not is_result:
                    yield "passes on every column, a converted one among them"
            elif token.word == "INTO" and self._words[position + 2] != "(" and self._converts(position + 1):
                yield "inserts into every column, a converted one among them"
            elif any(self._meanings(position)) and not self._is_harmless(position, is_result):
                yield f"uses {token.name}"

    def passed_on(self) -> str | None:
        name = fold(self._item.name)
        for other in self._schema.objects if self.shows else ():
            if other is not self._item and name in names_in(other.sql):
                return f"gives {other.name} a converted column"
        if self.shows and {"UNION", "EXCEPT", "INTERSECT"} & set(self._words):
            return "mixes a converted column with others"
        return None

    def _converts(self, position: int) -> bool:
        return any(fold(table) == fold(self._tokens[position].name) for table, _ in self._converted)

    def _meanings(self, position: int) -> list[bool]:
        """For each column that the name here may stand for, whether it is converted."""
        token = self._tokens[position] if 0 <= position < len(self._tokens) else None
        if not token or token.kind not in (TokenKind.WORD, TokenKind.QUOTED):
            return []
        if self._words[position + 1] in (".", "(") or self._words[position - 1] == "AS":
            return []
        owner = fold(self._tokens[position - 2].name) if self._words[position - 1] == "." else ""
        tables = self._aliases.get(owner) or [table for named in self._aliases.values() for table in named]
        columns = ((table.name, table.find_column(token.name)) for table in tables)
        return [(name, column.name) in self._converted for name, column in columns if column]

    def _start(self, position: int) -> int:
        return position - 2 if self._words[position - 1] == "." else position

    def _is_harmless(self, position: int, is_result: bool) -> bool:
        words, start = self._words, self._start(position)
        before, after = words[start - 1], words[position + 1]
        if after in _COMPARISONS and self._compares(
            position, position + (4 if words[position + 3] == "." else 2)
        ):
            return True
        if before in _COMPARISONS and self._compares(start - 2, position):
            return True
        if before in _OPENS and words[position + 1 : position + 3] in (["IS", "NULL"], ["IS", "NOT"]):
            return "NULL" in words[position + 2 : position + 4]
        if words[start - 2 : start] == ["COUNT", "("] and after == ")":
            return True
        if before in ("OF", "BY") and after not in _OPERATORS | _COMPARISONS:
            return True
        plain = is_result and before in ("SELECT", "DISTINCT", ",") and after in (",", "AS", "FROM")
        self.shows |= plain
        # A result's alias can be used again in WHERE.
        alias = self._tokens[position + 2].name if plain and after == "AS" else None
        return plain and (alias is None or sum(fold(t.name) == fold(alias) for t in self._tokens) == 1)

    def _compares(self, left: int, right: int) -> bool:
        both = all(meanings and all(meanings) for meanings in map(self._meanings, (left, right)))
        return (
            both and self._words[self._start(left) - 1] in _OPENS and self._words[right + 1] not in _OPERATORS
        )


def _aliases(schema: Schema, item: SchemaObject, tokens: list[Token]) -> dict[str, list[Table]]:
    """The tables that each name in the statement may stand for."""
    found: dict[str, list[Table]] = {}
    if item.kind is ObjectKind.TRIGGER and (own := schema.find_table(item.table)):
        found = {"new": [own], "old": [own]}
    for position, token in enumerate(tokens):
        if table := schema.find_table(token.name):
            following = [t for t in tokens[position + 1 : position + 3] if t.word != "AS"][:1]
            for name in (token, *following):
                found.setdefault(fold(name.name), []).append(table)
    return found
