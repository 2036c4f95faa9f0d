"""What a query asks of each table. Importing this module imports sqlglot, which is slow."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto

from sqlglot import exp

from idlint.model.query import ApplicationQuery
from idlint.model.schema import Schema, Table, fold
from idlint.queries.syntax import tree_of

_SCOPES = (exp.Select, exp.Update, exp.Delete)
_RANGES = (exp.GT, exp.GTE, exp.LT, exp.LTE)


class Predicate(Enum):
    EQUAL = auto()
    #: IN, or = ANY.
    ONE_OF = auto()
    #: One bound.
    RANGE = auto()
    BETWEEN = auto()
    IS_NULL = auto()


@dataclass(frozen=True, slots=True)
class Filter:
    """A condition on one bare column, with values that do not depend on the table's row."""

    column: str
    predicate: Predicate
    #: The literals that it is compared with. Empty for a parameter, or a value that is computed.
    constants: tuple[str, ...] = ()
    #: It is a range of the values below its bound.
    is_below: bool = False


@dataclass(frozen=True, slots=True)
class TableUse:
    """One table in one SELECT, UPDATE or DELETE, which may be a subquery."""

    table: str
    #: Every row must meet all of these. In a subquery, a column of the outer query counts as a parameter.
    filters: tuple[Filter, ...] = ()
    #: The branches of `a = ? OR b = ?`.
    alternatives: tuple[Filter, ...] = ()
    #: Its columns that must equal a column of another table of the same FROM.
    joins: tuple[str, ...] = ()
    #: A condition on this table is none of those, or there is one on a view or subquery beside it.
    has_other_conditions: bool = False
    #: The columns that ORDER BY starts with, as far as they are this table's and go one way.
    order: tuple[str, ...] = ()
    #: It wants only the first rows: by LIMIT, or as a lone MIN or MAX, whose column is then the order.
    is_limited: bool = False
    #: It returns only a count, or by DISTINCT ON one row for each group.
    is_summary: bool = False

    def columns(self, *predicates: Predicate) -> tuple[str, ...]:
        return tuple(dict.fromkeys(each.column for each in self.filters if each.predicate in predicates))


class OnConflict(Enum):
    #: OR IGNORE, INSERT IGNORE, DO NOTHING.
    IGNORE = auto()
    REPLACE = auto()
    #: DO UPDATE, ON DUPLICATE KEY UPDATE.
    UPDATE = auto()


@dataclass(frozen=True, slots=True)
class ParsedQuery:
    #: SELECT, INSERT, UPDATE or DELETE. A REPLACE is an INSERT.
    verb: str
    #: The outermost first. The table that an INSERT writes is not among them.
    uses: tuple[TableUse, ...]
    #: Those that an INSERT lists, or an UPDATE sets.
    written_columns: tuple[str, ...] = ()
    on_conflict: OnConflict | None = None
    #: The columns after ON CONFLICT. Empty if it has none, or has an expression.
    conflict_target: tuple[str, ...] = ()


def parse(query: ApplicationQuery, schema: Schema) -> ParsedQuery | None:
    """None if it cannot be parsed. Names are spelt as the schema spells them."""
    tree = tree_of(query.sql, schema.dialect)
    if not isinstance(tree, exp.Query | exp.Insert | exp.Update | exp.Delete):
        return None
    uses = tuple(use for node in tree.find_all(*_SCOPES) for use in QueryScope(node, schema).uses())
    if isinstance(tree, exp.Query | exp.Delete) or not query.tables:
        return ParsedQuery("SELECT" if isinstance(tree, exp.Query) else tree.key.upper(), uses)
    table = schema.table(query.tables[0])
    if isinstance(tree, exp.Update):
        return ParsedQuery("UPDATE", uses, _spelt(table, [pair.this for pair in tree.expressions]))
    listed = (
        tree.this.expressions or (tree.this.args.get("alias") or exp.TableAlias()).args.get("columns") or []
    )
    clause = tree.args.get("conflict")
    keys = [
        k.this if isinstance(k, exp.Ordered) else k
        for k in (clause and clause.args.get("conflict_keys")) or ()
    ]
    target = _spelt(table, keys)
    return ParsedQuery(
        "INSERT", uses, _spelt(table, listed), _on_conflict(tree), target if len(target) == len(keys) else ()
    )


def _spelt(table: Table, nodes: list[exp.Expr]) -> tuple[str, ...]:
    names = (node.name for node in nodes if isinstance(node, exp.Column | exp.Identifier))
    return tuple(column.name for column in map(table.find_column, names) if column)


def _on_conflict(insert: exp.Insert) -> OnConflict | None:
    if clause := insert.args.get("conflict"):
        return OnConflict.UPDATE if clause.expressions else OnConflict.IGNORE
    word = "IGNORE" if insert.args.get("ignore") else str(insert.args.get("alternative")).upper()
    return {"IGNORE": OnConflict.IGNORE, "REPLACE": OnConflict.REPLACE}.get(word)


class QueryScope:
    """One SELECT, UPDATE or DELETE, and the tables that its names can mean."""

    def __init__(self, node: exp.Expr, schema: Schema) -> None:
        self._node, self._schema = node, schema
        self._joins = node.args.get("joins") or []
        origin = node.args.get("from_") or node.args.get("from")
        listed = [node.args.get("this"), origin and origin.this, *(node.args.get("using") or ())]
        root = node.root()
        if (local := root.meta.get("local")) is None:
            local = root.meta["local"] = frozenset(fold(cte.alias) for cte in root.find_all(exp.CTE))
        #: By alias. None for a subquery, a view, or anything else that is no table of the schema.
        self.sources: dict[str, Table | None] = {}
        for source in filter(None, (*listed, *(join.this for join in self._joins))):
            is_table = isinstance(source, exp.Table) and fold(source.name) not in local
            prefix = f"{source.db}." if is_table and source.db not in ("", "main", "public") else ""
            table = schema.find_table(prefix + source.name) if is_table else None
            self.sources[fold(source.alias_or_name)] = table

    @classmethod
    def around(cls, node: exp.Expr, schema: Schema) -> "QueryScope | None":
        found = node.find_ancestor(*_SCOPES)
        return cls(found, schema) if found else None

    def resolve(self, node: exp.Expr | None) -> tuple[str, str] | None:
        """The alias of the table that a bare column belongs to in this scope, and the column's name."""
        node = node.unnest() if isinstance(node, exp.Paren) else node
        if not isinstance(node, exp.Column):
            return None
        for alias, table in self.sources.items():
            if table and fold(node.table) in ("", alias) and (column := table.find_column(node.name)):
                return alias, column.name
        return None

    def uses(self) -> Iterator[TableUse]:
        where = self._node.args.get("where")
        stated = [where and where.this, *(join.args.get("on") for join in self._joins)]
        conditions = [part for condition in filter(None, stated) for part in _split(condition, exp.And)]
        using = [name.name for join in self._joins for name in join.args.get("using") or ()]
        is_narrowed_elsewhere = None in self.sources.values() and any(
            each.find(exp.Column) and not any(map(self.sources.get, self._aliases_in(each)))
            for each in conditions
        )
        outputs = self._node.expressions
        is_summary = bool(outputs) and all(isinstance(output.unalias(), exp.Count) for output in outputs)
        is_summary |= bool((distinct := self._node.args.get("distinct")) and distinct.args.get("on"))
        for alias, table in self.sources.items():
            if table is None:
                continue
            filters, alternatives, has_others = list[Filter](), list[Filter](), is_narrowed_elsewhere
            joins = [column.name for column in map(table.find_column, using) if column]
            for condition in (c for c in conditions if alias in self._aliases_in(c)):
                branches = [self._filter(branch, alias) for branch in _split(condition, exp.Or)]
                if joined := self._join(condition, alias):
                    joins.append(joined)
                elif all(branches) and (len(branches) == 1 or not alternatives):
                    (filters if len(branches) == 1 else alternatives).extend(filter(None, branches))
                else:
                    has_others = True
            found = tuple(filters), tuple(alternatives), tuple(joins)
            yield TableUse(table.name, *found, has_others, *self._order(alias), is_summary)

    def _aliases_in(self, node: exp.Expr) -> set[str]:
        """Those of this scope's sources that an expression depends on."""
        found = set()
        for column in node.find_all(exp.Column):
            is_nested = column.find_ancestor(*_SCOPES) is not self._node
            if fold(column.table) in self.sources and column.table:
                found.add(fold(column.table))
            elif not is_nested and (own := self.resolve(column)):
                found.add(own[0])
        return found

    def _join(self, condition: exp.Expr, alias: str) -> str | None:
        sides = (condition.this, condition.expression) if isinstance(condition, exp.EQ) else ()
        for side, other in zip(sides, sides[::-1], strict=True):
            own, others = self.resolve(side), self._aliases_in(other)
            if own and own[0] == alias and others and alias not in others:
                return own[1]
        return None

    def _filter(self, condition: exp.Expr, alias: str) -> Filter | None:
        if (found := compared(condition, self)) is None:
            return None
        (owner, column), predicate, values = found
        if owner != alias or any(
            self._aliases_in(value) for value in values if not isinstance(value, exp.Query)
        ):
            return None
        bare = [value.this if isinstance(value, exp.Cast | exp.Neg) else value for value in values]
        is_constant = all(isinstance(value, exp.Literal | exp.Boolean) for value in bare)
        constants = tuple(str(value.this) for value in bare) if is_constant else ()
        return Filter(
            column, predicate, constants, predicate is Predicate.RANGE and is_below(condition, values[0])
        )

    def _order(self, alias: str) -> tuple[tuple[str, ...], bool]:
        node = self._node
        outputs = node.expressions if isinstance(node, exp.Select) else []
        if node.args.get("group") or node.args.get("distinct"):
            return (), False
        extremes = [each for output in outputs for each in output.find_all(exp.Min, exp.Max)]
        if len(outputs) == len(extremes) == 1 and extremes[0].find_ancestor(*_SCOPES, exp.Window) is node:
            own = self.resolve(extremes[0].this)
            return ((own[1],), True) if own and own[0] == alias else ((), False)
        named = {fold(output.alias): output.this for output in outputs if isinstance(output, exp.Alias)}
        terms = node.args["order"].expressions if node.args.get("order") else []
        columns = []
        for term in terms:
            is_bare = isinstance(term.this, exp.Column) and not term.this.table
            own = self.resolve(named.get(fold(term.this.name), term.this) if is_bare else term.this)
            if not own or own[0] != alias or bool(term.args.get("desc")) != bool(terms[0].args.get("desc")):
                break
            columns.append(own[1])
        return tuple(columns), bool(node.args.get("limit"))


def compared(
    condition: exp.Expr, scope: QueryScope
) -> tuple[tuple[str, str], Predicate, list[exp.Expr]] | None:
    """The bare column that a condition tests, how, and against what."""
    left, right = condition.args.get("this"), condition.args.get("expression")
    if condition.args.get("negate"):
        return None
    if isinstance(condition, exp.In | exp.Between):
        names = ("query", "field", "unnest", "low", "high")
        values = [*condition.expressions, *filter(None, map(condition.args.get, names))]
        own = scope.resolve(left)
        return own and (own, Predicate.ONE_OF if isinstance(condition, exp.In) else Predicate.BETWEEN, values)
    if not isinstance(condition, (exp.EQ, exp.NullSafeEQ, exp.Is, *_RANGES)) or left is None or right is None:
        return None
    if isinstance(condition, _RANGES) and isinstance(left, exp.Tuple) and isinstance(right, exp.Tuple):
        # The cursor of a page, `(made_at, id) < (?, ?)`, is a range of its first column.
        left, right = left.expressions[0], right.expressions[0]
    if not scope.resolve(left):
        left, right = right, left
    if (own := scope.resolve(left)) is None:
        return None
    if isinstance(right, exp.Null):
        return own, Predicate.IS_NULL, []
    if isinstance(condition, _RANGES):
        return own, Predicate.RANGE, [right]
    return own, Predicate.ONE_OF if isinstance(right, exp.Any) else Predicate.EQUAL, [right]


def is_below(comparison: exp.Expr, bound: exp.Expr) -> bool:
    """Whether a comparison with one bound wants the values below it."""
    is_right = bound is comparison.expression or bound.parent is comparison.expression
    return isinstance(comparison, exp.LT | exp.LTE) == is_right


def _split(condition: exp.Expr, connector: type[exp.Connector]) -> list[exp.Expr]:
    found, pending = [], [condition]
    while pending:
        node = pending.pop()
        if isinstance(node, exp.Paren):
            pending.append(node.this)
        elif isinstance(node, connector):
            pending += [node.expression, node.this]
        else:
            found.append(node)
    return found
