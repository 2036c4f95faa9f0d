"""The columns, conditions and orders in a call's arguments, as SQL."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from idlint.evidence.source.variables import local_bindings
from idlint.queries.calls.branches import branch_of
from idlint.queries.calls.models import MappedTable, ModelIndex
from idlint.queries.calls.orms import Mapper, Orm
from idlint.queries.calls.statement import CallStatement, UnreadCallError
from idlint.source.definitions import function_of, functions_at
from idlint.source.grammar import Syntax
from idlint.source.names import pattern, plain
from idlint.source.strings import text_of
from idlint.source.tree import Item, Node

#: What follows the column, by the plain names that ORMs give the comparison. `{}` is the value.
_SPELLINGS = {
    "= {}": "== eq equal equals exact is",
    "<> {}": "!= ne not noteq notequal isnot",
    "< {}": "< lt lessthan",
    "<= {}": "<= lte le ltoreq lessorequal",
    "> {}": "> gt greaterthan",
    ">= {}": ">= gte ge gtoreq greaterorequal",
    "IN (?)": "in inarray eqany",
    "NOT IN (?)": "notin notinarray neall",
    "BETWEEN ? AND ?": "between range",
    "LIKE ?": "like ilike contains icontains containsignorecase endswith iendswith",
    "IS NULL": "isnull",
    "IS NOT NULL": "isnotnull",
    "= TRUE": "istrue",
    "= FALSE": "isfalse",
}
_COMPARISONS = {name: sql for sql, names in _SPELLINGS.items() for name in names.split()}
_WITH_NULL = {"= NULL": "IS NULL", "<> NULL": "IS NOT NULL"}
_MIRRORED = str.maketrans("<>", "><")
_CONNECTIVES = {"and": "AND", "&": "AND", "q": "AND", "or": "OR", "|": "OR"}
_NOTHING = ("null", "undefined", "None", "nil")
#: Keys beside a filter that are none.
_SETTINGS = ("defaults", "create_defaults")
_ORDER_TERM = r"""(?i)\s*(-)?(?:\w+\.)?["`]?(\w+)["`]?(?:\s+(asc|desc))?\s*"""
_DEEPEST = 12


def word_of(node: Node) -> str:
    """Kotlin quotes a method that is called `in`."""
    return plain(node.name.strip("`"))


def held(node: Node) -> Node:
    """The one value that a local variable is given, if nothing changes it. Otherwise the node itself."""
    if node.kind is not Syntax.NAME:
        return node
    bound = local_bindings(node)
    is_fixed = (
        bound.closed and len(bound.values) == 1 and not (bound.fields or bound.added or bound.parameter)
    )
    return bound.values[0][0] if is_fixed and not bound.values[0][1] else node


def is_record(node: Node) -> bool:
    is_literal = node.kind is Syntax.COLLECTION or node.type == "composite_literal"
    return is_literal and any(item.key for item in node.items)


class Terms:
    """Each method raises `UnreadCallError` for what it cannot make out."""

    def __init__(self, orm: Orm, index: ModelIndex, statement: CallStatement, option: int | None) -> None:
        self._orm, self._index, self._statement = orm, index, statement
        #: Which of the optional filters is applied, in the order of reading.
        self._option = option

    def conditions(self, items: Sequence[Item], depth: int = 0) -> list[str]:
        """Those that the arguments of a filter require, all at once."""
        if depth > _DEEPEST:
            raise UnreadCallError
        if items and not items[0].key and items[0].value.kind is Syntax.STRING:
            return [self._fragment(items[0].value)]
        found = []
        for key, value, spread in items:
            if spread:
                found += self._spread(value.inner, depth + 1)
            elif key not in _SETTINGS:
                found += self._keyed(key, value, depth + 1) if key else self._condition(value, depth + 1)
        return found

    def comparison(self, method: str, values: Sequence[Node]) -> str:
        """`and_where_lt("age", x)`. A string in the place of the value is SQL."""
        if not values or any(value.kind is Syntax.STRING for value in values[1:]):
            raise UnreadCallError
        column = self._field(text_of(values[0]) or "")
        return self._compared(column, method.partition("where")[2], next(iter(values[1:]), None))

    def order(self, items: Sequence[Item], depth: int = 0) -> Iterator[str]:
        for key, node, spread in items:
            value = _result(held(node))
            if spread or depth > _DEEPEST:
                raise UnreadCallError
            if key:
                if (direction := (text_of(value) or "").lower()) not in ("asc", "desc"):
                    raise UnreadCallError
                yield self._field(key) + " DESC" * (direction == "desc")
            elif value.type == "ternary_expression":
                # The call runs with each branch, and the last is commonly the default.
                yield from self.order([Item("", value.parts[-1].inner)], depth + 1)
            elif value.kind is Syntax.COLLECTION:
                yield from self.order(value.items, depth + 1)
            elif text := text_of(value):
                for term in text.split(","):
                    if not (match := pattern(_ORDER_TERM).fullmatch(term)) or (
                        "." in term and self._statement.joins
                    ):
                        raise UnreadCallError
                    yield self._field(match[2]) + " DESC" * bool(
                        match[1] or (match[3] or "").lower() == "desc"
                    )
            elif value.kind is Syntax.CALL and value.name in ("asc", "desc"):
                yield self._column(next(iter(value.values), value.receiver)) + " DESC" * (
                    value.name == "desc"
                )
            else:
                yield self._column(value)

    def own_column(self, node: Node) -> str:
        """A column of the statement's first table, which a string may name too."""
        model, text = self._statement.model, text_of(node)
        found = self._find(node)
        column = model.column(text) if text else found[1] if found and found[0].table is model.table else None
        if column is None:
            raise UnreadCallError
        return column

    def _condition(self, written: Node, depth: int) -> list[str]:
        node = _result(held(written))
        if depth > _DEEPEST:
            raise UnreadCallError
        if node.type == "composite_literal" and word_of(node) in _CONNECTIVES:
            return self._connected(word_of(node), node.items, depth)
        if (
            node.type == "composite_literal"
            and word_of(node) in _COMPARISONS
            and self._orm.mapper is Mapper.NAME
        ):
            # Squirrel's `Lt{"age": x}`.
            return [self._compared(self._field(k), word_of(node), value) for k, value, _ in node.items]
        if node.kind is Syntax.COLLECTION or is_record(node):
            return self.conditions(node.items, depth)
        if node.type == "ternary_expression":
            return self._either(node, depth)
        if node.type == "comparison_operator" and len(node.parts) == 2:
            (left, right), operator = (part.inner for part in node.parts), node.operator
            if not self._find(left):
                left, right, operator = right, left, operator.translate(_MIRRORED)
            return [self._compared(self._column(left), operator, right)]
        if node.kind is Syntax.NAME:
            return self._any_of(_assigned(node), depth)
        if node.kind is Syntax.OPERATION and node.operator in _CONNECTIVES:
            return self._connected(node.operator, [Item("", part.inner) for part in node.parts], depth)
        word, receiver = word_of(node), node.receiver
        if node.kind is Syntax.CALL and word in _CONNECTIVES:
            is_module = receiver is None or receiver.text in ("sa", "sqlalchemy", "db", "DSL", "models")
            first = [] if is_module or receiver is None else [Item("", receiver)]
            return self._connected(word, [*first, *node.items], depth)
        operands = [*([receiver] if receiver and self._find(receiver) else ()), *node.values]
        if word not in _COMPARISONS or not operands:
            raise UnreadCallError
        return [self._compared(self._column(operands[0]), word, next(iter(operands[1:]), None))]

    def _either(self, choice: Node, depth: int) -> list[str]:
        """`a ? b : c`. The call runs with each branch, so either is a query of the application."""
        branches = [part.inner for part in choice.parts[1:]]
        filters = [branch for branch in branches if branch.text not in (*_NOTHING, "{}", "[]")]
        if len(filters) < len(branches):
            return self._optional(filters, depth)
        return self._any_of(branches, depth)

    def _any_of(self, filters: Sequence[Node], depth: int) -> list[str]:
        """The first that can be made out."""
        for each in filters:
            with suppress(UnreadCallError):
                return self._condition(each, depth + 1)
        raise UnreadCallError

    def _optional(self, filters: Sequence[Node], depth: int) -> list[str]:
        number = self._statement.options
        self._statement.options += 1
        self._statement.has_options = True
        return (
            self.conditions([Item("", each) for each in filters], depth + 1) if number == self._option else []
        )

    def _spread(self, node: Node, depth: int) -> list[str]:
        """`...(x && { x })`, `...(x ? { x } : {})`, and a list that conditions are pushed to."""
        if node.type == "ternary_expression":
            return self._either(node, depth)
        if node.kind is Syntax.OPERATION and node.operator == "&&":
            return self._optional([node.parts[-1].inner], depth)
        bound = local_bindings(node) if node.kind is Syntax.NAME else None
        if not (bound and bound.closed and len(bound.values) == 1) or bound.fields or bound.parameter:
            raise UnreadCallError
        start, path = bound.values[0]
        uses = len(list(node.file.mentions(node.text, start.end, node.start)))
        sizes = len(list(pattern(rf"\b{node.name}\.length\b").findall(node.file.text, start.end, node.start)))
        # Any other use could add to it.
        if path or start.type not in ("array", "list") or uses != len(bound.added) + sizes:
            raise UnreadCallError
        found = self.conditions(start.items, depth)
        for values in reversed(bound.added):
            if (branch := branch_of(values[0], start)) is None:
                found += self.conditions([Item("", value) for value in values], depth)
            elif branch.choice:
                raise UnreadCallError
            else:
                found += self._optional(values, depth)
        return found

    def _connected(self, word: str, items: Sequence[Item], depth: int) -> list[str]:
        if _CONNECTIVES[word] == "AND":
            return self.conditions(items, depth)
        if any(item.spread for item in items):
            raise UnreadCallError
        branches = [" AND ".join(self.conditions([item], depth)) for item in items]
        if not branches or not all(branches):
            raise UnreadCallError
        return [f"({' OR '.join(branches)})"]

    def _keyed(self, key: str, value: Node, depth: int) -> list[str]:
        """`age__gte=x`, `age: x..` and `age: {gte: x}`."""
        if key in ("AND", "OR") and value.kind is Syntax.COLLECTION:
            return self._connected(key.lower(), value.items, depth)
        if key == "NOT":
            return [negated(self._condition(value, depth))]
        if is_record(record := held(value)) and record.kind is Syntax.COLLECTION:
            # Prisma calls a key of several columns by all their names.
            if key == "_".join(item.key for item in record.items):
                return self.conditions(record.items, depth)
            if any(is_record(inner) for inner in record.values):
                raise UnreadCallError
            return [self._compared(self._field(key), name, inner) for name, inner, _ in record.items]
        name, *lookups = key.split("__")
        if lookups[:1] in (["id"], ["pk"]):
            del lookups[0]
        if len(lookups) > 1:
            raise UnreadCallError
        word = lookups[0] if lookups else "in" if value.type == "array" else "eq"
        if value.type == "range":
            word = "between" if len(value.parts) == 2 else "lt" if value.text.startswith("..") else "gte"
        if word == "isnull" and value.text != "True":
            word = "isnotnull"
        return [self._compared(self._field(name), word, value)]

    def _compared(self, column: str, operator: str, value: Node | None) -> str:
        form = _COMPARISONS.get(plain(operator).replace(" ", ""))
        if form is None or (value is None and "{}" in form):
            raise UnreadCallError
        test = form.format(self._value(value) if value and "{}" in form else "")
        return f"{column} {_WITH_NULL.get(test, test)}"

    def _value(self, node: Node) -> str:
        if node.text in _NOTHING:
            return "NULL"
        if node.text.lower() in ("true", "false") or pattern(r"[0-9]{1,9}").fullmatch(node.text):
            return node.text.upper()
        if (text := text_of(node)) is not None:
            return f"'{text}'" if pattern(r"[\w -]*").fullmatch(text) else "?"
        if node.name in ("F", "OuterRef"):
            raise UnreadCallError
        if node.receiver and self._find(node):
            return self._column(node)
        # `Status.PENDING` is one of a few values, and its name stands in for it.
        is_label = node.kind is Syntax.MEMBER and pattern(r"[A-Z][A-Z_]+").fullmatch(node.name)
        return f"'{node.name.lower()}'" if is_label else "?"

    def _fragment(self, node: Node) -> str:
        text = " ".join((text_of(node) or "").split())
        is_condition = pattern(r"(?i)[=<>]|\s(?:in|is|like|between)\b").search(text)
        if not (self._orm.takes_sql and is_condition) or pattern(r";|--|/\*").search(text):
            raise UnreadCallError
        return f"({text})" if pattern(r"(?i)\bor\b").search(text) else text

    def _field(self, name: str) -> str:
        model = self._statement.model
        # After a join, SQLAlchemy takes a bare name for a field of the joined model.
        is_unclear = self._statement.joins and self._orm.family == "python"
        if is_unclear or (column := model.column(name)) is None:
            raise UnreadCallError
        return self._statement.qualified(model, column)

    def _column(self, node: Node | None) -> str:
        found = self._find(node) if node else None
        if found is None or all(found[0].table is not model.table for model in self._statement.models):
            raise UnreadCallError
        return self._statement.qualified(*found)

    def _find(self, node: Node) -> tuple[MappedTable, str] | None:
        """The column that an expression is, in any table."""
        model: MappedTable | None = None
        if node.kind is Syntax.CALL and node.name == "col" and node.values:
            node = node.values[0]
        if node.kind is Syntax.NAME and self._orm.mapper is Mapper.NAME:
            model = self._statement.model
        elif node.kind is Syntax.MEMBER and (owner := node.receiver):
            owner = owner.receiver if owner.name == "dsl" and owner.receiver else owner
            model = self._statement.model if _is_the_given_row(owner) else self._index.of(owner)
        column = model.column(node.name) if model else None
        return (model, column) if model and column else None


def _assigned(name: Node) -> list[Node]:
    """The values that a variable is given in the branches of a test. None may build on another."""
    bound = local_bindings(name)
    values = [value for value, _ in reversed(bound.values)]
    is_changed = bound.fields or bound.added or bound.parameter or any(path for _, path in bound.values)
    is_plain = all(
        value.holder.operator == "=" and not any(name.file.mentions(name.text, value.start, value.end))
        for value in values
    )
    return values if is_plain and len(values) > 1 and not is_changed else []


def negated(conditions: Sequence[str]) -> str:
    if not conditions:
        raise UnreadCallError
    return f"NOT ({' AND '.join(conditions)})"


def _result(node: Node) -> Node:
    """What a callback returns, as in Drizzle's `where: (user, { eq }) => eq(user.id, id)`."""
    is_callback = node.kind is Syntax.FUNCTION and node.file.family == "javascript"
    results = function_of(node).results if is_callback else []
    return results[0] if len(results) == 1 else node


def _is_the_given_row(name: Node) -> bool:
    """Whether it is the first parameter of such a callback."""
    callbacks = (f for f in functions_at(name)[:1] if f.name in ("where", "orderBy"))
    return any(first.name == name.text for callback in callbacks for first in callback.parameters[:1])
