"""A server's SQL as SQLite can plan it. It searches and sorts alike; its results differ.

Importing this module imports sqlglot, which is slow.
"""

from collections.abc import Iterable

from sqlglot import exp
from sqlglot.errors import SqlglotError

from idlint.model.engine import Dialect
from idlint.model.schema import SchemaObject
from idlint.queries.syntax import as_read, numbered, tree_of
from idlint.sql.names import identifier, quote

#: The functions and operators that a plan depends on. The twin has no index that any other could use.
_PLANNED = (exp.And, exp.Or, exp.EQ, exp.NEQ, exp.NullSafeEQ, exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Is)
_AGGREGATES = (exp.Min, exp.Max, exp.Count, exp.Sum)
_COMPUTED = (exp.Func, exp.Binary, exp.Bracket, exp.AtTimeZone, exp.Interval, exp.Any, exp.WithinGroup)
_OPERANDS = (exp.Column, exp.Query, exp.Window, exp.Filter, *_AGGREGATES)


def in_sqlite(sql: str, dialect: Dialect) -> str | None:
    """None if it cannot be parsed."""
    tree = tree_of(sql, dialect)
    return _translated(tree) if tree else None


def view_in_sqlite(view: SchemaObject, dialect: Dialect) -> str | None:
    """None for a materialised view, which has rows and indexes of its own."""
    tree = tree_of(view.sql, dialect)
    if not isinstance(tree, exp.Create) or not tree.expression or tree.find(exp.MaterializedProperty):
        return None
    names = ", ".join(quote(column.name) for column in tree.this.expressions)
    query = _translated(tree.expression.unnest())
    return query and f"CREATE VIEW {quote(view.name)}{f' ({names})' * bool(names)} AS {query}"


def _translated(tree: exp.Expr) -> str | None:
    holder = exp.Paren(this=tree.copy())
    try:
        # Each node comes after its children.
        for node in reversed(list(holder.this.walk())):
            parent, key, place = node.parent, node.arg_key, node.index
            if (new := _in_place_of(node)) is not node and parent and key:
                parent.set(key, new, place)
        return numbered(holder.this, Dialect.SQLITE)[0]
    except (SqlglotError, RecursionError, ValueError):
        return None


def _in_place_of(node: exp.Expr) -> exp.Expr | None:
    if isinstance(node, exp.OnConflict | exp.Lock):
        return None
    if isinstance(node, exp.Insert | exp.Update | exp.Delete):
        return _without_writing(node)
    if _makes_rows(node):
        return _one_row(node)
    if isinstance(node, exp.EQ) and isinstance(node.expression, exp.Any):
        return exp.In(this=node.this, expressions=[_computed([node.expression.this])])
    if isinstance(node, exp.Subquery) and isinstance(node.parent, exp.SetOperation):
        return exp.select("*").from_(node.copy())
    if isinstance(node, _COMPUTED) and not isinstance(node, (*_PLANNED, *_AGGREGATES, exp.Exists)):
        return _opaque(node)
    _respell(node)
    return node


def _respell(node: exp.Expr) -> None:
    if isinstance(node, exp.Table):
        node.set("hints", None)
        if node.db:
            name = node.name if node.db == "public" else f"{node.db}.{node.name}"
            node.set("alias", node.args.get("alias") or exp.TableAlias(this=node.this))
            node.set("this", exp.to_identifier(name, quoted=True))
            node.set("db", None)
    elif isinstance(node, exp.Column):
        node.set("db", None)
    elif isinstance(node, exp.Identifier) and identifier(node.name) != node.name:
        node.set("quoted", node.name.upper() != "DEFAULT")
    elif isinstance(node, exp.Ordered):
        node.set("nulls_first", not node.args.get("desc"))
    elif isinstance(node, exp.Distinct):
        node.set("on", None)
    elif isinstance(node, exp.With):
        node.set("search", None)


def _opaque(node: exp.Expr) -> exp.Expr:
    if isinstance(node, exp.Any) and isinstance(node.parent, exp.EQ):
        return node
    value = _computed(node.iter_expressions())
    if isinstance(node, exp.AggFunc) or (
        isinstance(node.parent, exp.Window | exp.Filter) and node.arg_key == "this"
    ):
        return exp.Sum(this=value)
    is_output = isinstance(node.parent, exp.Select) and node.arg_key == "expressions"
    # PostgreSQL calls `code::text` by its column's name.
    return exp.alias_(value, node.output_name, quoted=True) if is_output and node.output_name else value


def _computed(parts: Iterable[exp.Expr]) -> exp.Expr:
    """A call of a function that SQLite does not know, with the columns and subqueries of some expressions."""
    operands: list[exp.Expr] = []
    for part in parts:
        for node in part.walk(prune=lambda node: isinstance(node, _OPERANDS)):
            if isinstance(node, exp.Query):
                operands.append(exp.select("count(*)").from_(exp.Subquery(this=node.unnest())).subquery())
            elif isinstance(node, _OPERANDS) and node.name.upper() != "DEFAULT":
                operands.append(node.copy())
    return exp.Anonymous(this="computed", expressions=operands)


def _makes_rows(node: exp.Expr) -> bool:
    """Whether it stands for a table, and is a function, is LATERAL, or renames its columns."""
    if not isinstance(node.parent, exp.From | exp.Join | exp.Delete) or node.arg_key not in ("this", "using"):
        return False
    is_function = isinstance(node, exp.Table) and isinstance(node.this, exp.Func)
    is_renamed = isinstance(node, exp.Values | exp.Subquery) and node.alias_column_names
    return bool(isinstance(node, exp.Unnest | exp.Lateral) or is_function or is_renamed)


def _one_row(source: exp.Expr) -> exp.Expr:
    """A row of parameters with the source's columns. Its own query is planned as a condition."""
    inner = source.this if isinstance(source, exp.Lateral) and source.this.alias else source
    names = list(inner.alias_column_names)
    query = source.this.unnest() if isinstance(source.this, exp.Query) else None
    if isinstance(query, exp.Query) and (select := source.parent_select):
        select.where(_computed([query]), copy=False)
        names = names or query.named_selects
    names = names or [inner.alias or "unnest", *(f"column{n}" for n in range(1, len(inner.expressions)))]
    if isinstance(position := inner.args.get("offset"), exp.Identifier):
        names.append(position.name)
    row = exp.select(*(exp.alias_(exp.Placeholder(), name, quoted=True) for name in names))
    found = row.subquery(exp.to_identifier(inner.alias or "unnest", quoted=True))
    found.set("joins", source.args.get("joins"))
    return found


def _without_writing(write: exp.Expr) -> exp.Expr:
    """It still names each column that it sets, so that it fails to compile if one is gone."""
    if isinstance(write, exp.Insert):
        if not (isinstance(write.parent, exp.CTE) or isinstance(write.expression, exp.Query)):
            return write
        columns = [exp.column(name.copy()) for name in write.this.expressions]
        rows = _computed(filter(None, [write.expression]))
        select = as_read(write).where(exp.column("_rowid_").eq(rows), append=False, copy=False)
        return select.where(_computed(columns), copy=False)
    for pair in write.expressions if write.args.get("from_") else ():
        if isinstance(pair.this, exp.Column):
            pair.this.set("table", exp.to_identifier(write.this.alias_or_name, quoted=True))
    changes = _computed(write.expressions)
    return as_read(write).where(changes, copy=False)
