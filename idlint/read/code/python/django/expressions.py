"""SQL for the conditions and expressions of Django's indexes and constraints."""

from collections.abc import Callable
from dataclasses import dataclass

from idlint.model.engine import Dialect
from idlint.read.code.description import UnfollowedError
from idlint.read.code.python.constants import sql_literal
from idlint.read.code.python.values import Dotted, Formula, PyCall, Value, as_flag, as_list, as_text, label
from idlint.sql.names import identifier

_LOOKUPS = {"exact": "=", "gt": ">", "gte": ">=", "lt": "<", "lte": "<="}
_OPERATORS = {"&": "AND", "|": "OR", "+": "+", "-": "-", "*": "*", "/": "/"}
_FUNCTIONS = ("Lower", "Upper", "Length", "Coalesce", "Abs", "Trim", "Substr", "MD5", "NullIf", "Round")
_UNREAD = "this expression is not followed"


@dataclass(frozen=True, slots=True)
class DjangoSql:
    dialect: Dialect
    #: Gives a field's column.
    column: Callable[[str], str]

    def expression(self, value: Value) -> str:
        if isinstance(value, str):
            return identifier(self.column(as_text(value)), self.dialect)
        if isinstance(value, Formula) and value.operator == "~":
            return f"NOT ({self.expression(value.operands[0])})"
        if isinstance(value, Formula) and value.operator in _OPERATORS:
            return f"({f' {_OPERATORS[value.operator]} '.join(map(self.expression, value.operands))})"
        return self._call(value) if isinstance(value, PyCall) else sql_literal(value, self.dialect)

    def _call(self, made: PyCall) -> str:
        name = label(made)
        if name == "Q":
            pairs = [*(a for a in made.args if isinstance(a, tuple)), *sorted(made.kwargs.items())]
            parts = [self.expression(a) for a in made.args if not isinstance(a, tuple)]
            parts += [self._lookup(*pair) for pair in pairs]
            return parts[0] if len(parts) == 1 else f"({' AND '.join(parts)})"
        if name in ("asc", "desc") and isinstance(made.callee, Dotted):
            return f"{self.expression(made.callee.owner)} {name.upper()}"
        if name in _FUNCTIONS:
            return f"{name.upper()}({', '.join(map(self.expression, made.args))})"
        if name == "OpClass":
            return f"{self.expression(made.args[0])} {identifier(as_text(made.argument(1, 'name')))}"
        if name == "Collate":
            return (
                f"{self.expression(made.args[0])} COLLATE {identifier(as_text(made.args[1]), self.dialect)}"
            )
        if name in ("F", "Value"):
            return self.expression(made.args[0]) if name == "F" else sql_literal(made.args[0], self.dialect)
        raise UnfollowedError(_UNREAD)

    def _lookup(self, path: str, value: Value) -> str:
        name, _, lookup = as_text(path).partition("__")
        column = self.expression(name)
        if lookup == "isnull" or (value is None and lookup in ("", "exact")):
            return f"{column} IS {'' if value is None or as_flag(value) else 'NOT '}NULL"
        if isinstance(value, bool) and not lookup:
            return column if value else f"NOT {column}"
        if lookup == "in":
            return f"{column} IN ({', '.join(sql_literal(each, self.dialect) for each in as_list(value))})"
        if (lookup or "exact") not in _LOOKUPS:
            raise UnfollowedError(_UNREAD)
        other = sql_literal(value, self.dialect) if isinstance(value, str) else self.expression(value)
        return f"{column} {_LOOKUPS[lookup or 'exact']} {other}"
