"""SQL for SQLAlchemy's expressions, as indexes, checks and defaults use them."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from idlint.model.engine import Dialect
from idlint.read.code.description import UnfollowedError
from idlint.read.code.python.constants import sql_literal
from idlint.read.code.python.values import Dotted, Formula, PyCall, Value, as_list, as_text, constant, label
from idlint.read.code.tables import Sql
from idlint.sql.names import identifier

_OPERATORS = {
    "==": "=",
    "&": "AND",
    "|": "OR",
    **{sign: sign for sign in ("!=", "<", "<=", ">", ">=", "+", "-", "*")},
}
_METHODS = {"is_": "IS", "isnot": "IS NOT", "is_not": "IS NOT", "like": "LIKE", "collate": "COLLATE"}
_KEYWORDS = {
    "now": "CURRENT_TIMESTAMP",
    **{n: n.upper() for n in ("current_timestamp", "current_date", "current_time")},
}
_CONSTANTS = {"true": True, "false": False, "null": None}
_BARE_DEFAULT = r"(?is)'.*'|-?[\d.]+|\w+|\(.*\)|CURRENT_TIMESTAMP\b.*"


@dataclass(frozen=True, slots=True)
class SqlalchemySql:
    dialect: Dialect
    #: Gives the name of the column that a value stands for, or nothing.
    column: Callable[[Value], str]

    def term(self, value: Value) -> str | Sql:
        """A term of an index."""
        if name := self.column(value):
            return name
        text = self.expression(value)
        if label(value) in ("text", "literal_column"):
            return text if text.isidentifier() else Sql(text)
        return Sql(re.sub(r"^(\w+\(.*\))((?: DESC| ASC)?)$", r"(\1)\2", text))

    def condition(self, value: Value) -> str:
        return as_text(value) if isinstance(value, str) else self.expression(value)

    def default(self, value: Value) -> str:
        if value is None or value is False or label(value) == "FetchedValue":
            return ""
        text = self.expression(value.args[0] if label(value) == "DefaultClause" else value)
        return (
            text
            if re.fullmatch(_BARE_DEFAULT, text) or not self.dialect.engine.encloses_defaults
            else f"({text})"
        )

    def expression(self, value: Value) -> str:
        if not isinstance(constant(value), str) and (name := self.column(value)):
            return identifier(name, self.dialect)
        if isinstance(value, Formula) and value.operator == "~":
            return f"NOT ({self.expression(value.operands[0])})"
        if isinstance(value, Formula) and value.operator in _OPERATORS:
            sign = _OPERATORS[value.operator]
            sign = {"=": "IS", "!=": "IS NOT"}.get(sign, sign) if value.operands[1] is None else sign
            return f"({f' {sign} '.join(map(self.expression, value.operands))})"
        return self._call(value) if isinstance(value, PyCall) else sql_literal(value, self.dialect)

    def _call(self, made: PyCall) -> str:
        name, owner = label(made), made.callee.owner if isinstance(made.callee, Dotted) else None
        if label(owner) == "func":
            return _KEYWORDS.get(name.lower()) or f"{name}({', '.join(map(self.expression, made.args))})"
        if name in ("text", "literal_column", "DDL"):
            return as_text(made.args[0])
        if name in _CONSTANTS or name == "literal":
            return sql_literal(made.args[0] if made.args else _CONSTANTS[name], self.dialect)
        if name in ("asc", "desc"):
            subject = made.args[0] if made.args else owner
            return f"{self.condition(subject)} {name.upper()}"
        if name in ("and_", "or_"):
            return f"({f' {name[:-1].upper()} '.join(map(self.expression, made.args))})"
        if name == "not_":
            return f"NOT ({self.expression(made.args[0])})"
        if name == "in_":
            return f"{self.expression(owner)} IN ({', '.join(map(self.expression, as_list(made.args[0])))})"
        if name in _METHODS and len(made.args) == 1:
            return f"{self.expression(owner)} {_METHODS[name]} {self.expression(made.args[0])}"
        raise UnfollowedError("this expression is not followed")
