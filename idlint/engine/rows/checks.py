"""Making a plan's rows satisfy CHECK constraints, by trying candidates and asking SQLite."""

from collections.abc import Iterator, Mapping
from contextlib import closing
from dataclasses import replace
from itertools import chain, combinations, islice, permutations, product

import apsw

from idlint.engine.rows.candidates import NULL, all_of, constants, families, numbers_in
from idlint.engine.rows.plan import RowPlan, UnfillableError, inputs, stored_columns
from idlint.engine.rows.series import PRIME, ROW, Series, at, select
from idlint.engine.sqlite import connect
from idlint.model.schema import Kind, Table
from idlint.sql.names import names_in, quote
from idlint.sql.tokens import tokenize

#: Candidates tried for one CHECK before giving up.
_MOST_TRIES = 1500
#: A candidate is tried on a few rows, and confirmed on enough to meet every value of a small range.
_FEW_ROWS = 48
_MANY_ROWS = 12_000
_MOST_SAMPLE_BYTES = 8 * 2**20
_AFFINITIES = {Kind.INTEGER: "INTEGER", Kind.REAL: "REAL", Kind.TEXT: "TEXT", Kind.BOOLEAN: "NUMERIC"}

_Change = Mapping[str, Series | None]


def satisfy_checks(plan: RowPlan) -> None:
    """Change the plan until every table's rows pass. It runs the CHECKs, so call it inside a Worker.

    A server's CHECK that SQLite cannot compile is left for that server to judge.
    """
    for table in reversed(plan.tables):
        conditions = [*table.checks, *_required_values(table)]
        for index in table.indexes:
            # UNIQUE (is_default) WHERE is_default: too few values, unless the rows stay out of the index.
            columns = stored_columns(table, index, plan.schema.dialect)
            few = all(plan.values(table.name)[column].distinct < 100 for column in columns)
            if index.unique and index.where and (few or not plan.is_unique(table.name, columns)):
                plan.waive(index.name)
                conditions.append(f"({index.where}) IS NOT TRUE")
        if conditions or any(column.generated for column in table.columns):
            with closing(connect(stubs=plan.schema.stubs)) as db:
                _Search(db, plan, table, conditions).run()


def _required_values(table: Table) -> Iterator[str]:
    """A generated column must be computable, as from valid JSON, and may be NOT NULL."""
    for column in table.columns:
        if column.generated:
            yield f"{quote(column.name)} IS NOT NULL" + (
                "" if column.not_null else f" OR {quote(column.name)} IS NULL"
            )
    for index in table.indexes:
        yield from (f"typeof({part.expression}) <> ''" for part in index.parts if part.expression)


class _Search:
    """Mends one failing condition at a time, without breaking one that already holds."""

    def __init__(self, db: apsw.Connection, plan: RowPlan, table: Table, conditions: list[str]) -> None:
        self._db, self._plan, self._table = db, plan, table
        self._dialect = plan.schema.dialect
        self._stored = list(plan.values(table.name))
        self._keyed = frozenset().union(
            *(stored_columns(table, index, self._dialect) for index in table.unique_indexes)
        )
        db.execute(f"CREATE TABLE sample ({', '.join(map(self._declaration, self._stored))})")
        self._source = self._with_generated_columns()
        # The sample is still empty, so only a condition that SQLite cannot compile fails here.
        self._conditions = list(filter(self._holds, conditions))
        self._watched = list(dict.fromkeys(name for c in self._conditions for name in self._columns(c)))

    def run(self) -> None:
        failing = self._failing(_MANY_ROWS)
        while failing:
            failing = self._mend(next(c for c in self._conditions if c in failing), failing)

    def _mend(self, condition: str, failing: set[str]) -> set[str]:
        """Take the first change that mends it and costs no rows, else the one that leaves the most."""
        name, rows = self._table.name, self._plan.count(self._table.name)
        best: tuple[int, _Change] | None = None
        for change in islice(self._changes(condition), _MOST_TRIES):
            undo = self._plan.override(name, change)
            others = failing - {condition}
            if self._failing(_FEW_ROWS) <= others and (left := self._failing(_MANY_ROWS)) <= others:
                if self._plan.count(name) >= rows:
                    return left
                if best is None or self._plan.count(name) > best[0]:
                    best = (self._plan.count(name), change)
            self._plan.override(name, undo)
        if best is None:
            raise UnfillableError(f"no rows were found for {name} that pass CHECK ({_brief(condition)})")
        self._plan.override(name, best[1])
        return self._failing(_MANY_ROWS)

    def _changes(self, condition: str) -> Iterator[_Change]:
        named = self._columns(condition)
        free = [column for column in named if not self._plan.source(self._table.name, column)]
        nullable = [
            c for c in named if not self._table.column(c).not_null and c not in self._table.primary_key
        ]
        options = {column: list(self._options(column, condition)) for column in free}
        for column in free:
            yield from ({column: values} for values in options[column])
        yield from self._relations(named, free)
        yield from self._packings(named, free, condition)
        # "Exactly one of these is set", and its kin. The fewer NULLs the better.
        blanks = [
            dict.fromkeys(chosen, NULL)
            for size in range(1, len(nullable) + 1)
            for chosen in islice(combinations(nullable, size), 20)
        ]
        yield from blanks
        for column, blank in product(free, blanks):
            if column not in blank:
                yield from ({**blank, column: values} for values in options[column][:8])
        for first, second in combinations(free, 2):
            pairs = product(options[first][:16], options[second][:16])
            yield from ({first: one, second: other} for one, other in pairs)

    def _options(self, name: str, condition: str) -> Iterator[Series]:
        column, own = self._table.column(name), self._plan.values(self._table.name)[name]
        related = [condition, *(c for c in self._conditions if c != condition and name in self._columns(c))]
        tokens = [token for text in related for token in tokenize(text, self._dialect)]
        singles = constants(column, tokens)[:300]
        alone = [c for c in related if self._columns(c) == [name]]
        passing = [value for value in singles if self._allows(name, value, alone)]
        many = families(column, own, tokens, self._plan.salt(self._table.name, name))
        sets = [all_of(passing)] if passing else []
        each = (all_of([value]) for value in passing[:12])
        is_list = any(token.word == "IN" for token in tokens) and name not in self._keyed
        if alone and not is_list:
            return chain(many, sets, each)
        return chain(sets, each, many)

    def _relations(self, named: list[str], free: list[str]) -> Iterator[_Change]:
        """For `ends_at > starts_at`, `total = price` and `first_id < second_id`."""
        table = self._table.name
        for target, other in permutations(named, 2):
            mine, theirs = self._plan.expression(table, target), self._plan.expression(table, other)
            like = Series(theirs, self._plan.size(table, other))
            if target in free:
                yield {target: replace(like, sql=at(theirs, f"{ROW}+1"))}
                if self._table.column(target).kind in (Kind.INTEGER, Kind.REAL, Kind.NUMERIC):
                    yield {target: replace(like, sql=f"({theirs}+1)")}
                    yield {target: replace(like, sql=f"({theirs}-1)")}
                yield {target: like}
            elif other not in free:
                low, high = (replace(like, sql=f"{end}({mine},{theirs})") for end in ("min", "max"))
                yield {target: low, other: high}

    def _packings(self, named: list[str], free: list[str], condition: str) -> Iterator[_Change]:
        """For `id >> 32 = stream_id` and `id / 1000000 = shard`: one column holds another, and a counter."""
        found = [n for n in numbers_in(tokenize(condition, self._dialect)) if isinstance(n, int) and n > 1]
        scales = [*(2**n for n in found if n < 63), *found]
        for (target, other), scale in product(permutations(named, 2), scales):
            if target in free:
                high = self._plan.expression(self._table.name, other)
                yield {target: Series(f"({high}*{scale}+{ROW})", 8, min(scale, PRIME))}

    def _failing(self, rows: int) -> set[str]:
        """The conditions that some row of a sample breaks. The sample has the first and last rows."""
        table = self._table.name
        count, size = self._plan.count(table), sum(self._plan.size(table, name) for name in self._watched)
        rows = max(2, min(rows, count, _MOST_SAMPLE_BYTES // (size + 1)))
        number = f"{ROW}*{count - 1}/{rows - 1}"
        expressions = [
            at(self._plan.expression(table, name), number) if name in self._watched else "NULL"
            for name in self._stored
        ]
        try:
            self._db.execute("DELETE FROM sample")
            self._db.execute(f"INSERT INTO sample {select(expressions)}", (0, rows))
        except apsw.SQLError:
            return set(self._conditions)
        return {condition for condition in self._conditions if not self._holds(condition)}

    def _allows(self, column: str, value: str, conditions: list[str]) -> bool:
        self._db.execute(f"DELETE FROM sample; INSERT INTO sample ({quote(column)}) VALUES ({value})")
        return all(map(self._holds, conditions))

    def _holds(self, condition: str) -> bool:
        query = f"SELECT 1 FROM {self._source} AS {quote(self._table.name)} WHERE NOT ({condition}\n) LIMIT 1"
        try:
            return not self._db.execute(query).fetchall()
        except (apsw.SQLError, apsw.TooBigError):
            return False

    def _columns(self, condition: str) -> list[str]:
        found = inputs(self._table, names_in(condition, self._dialect), self._dialect)
        return [column for column in self._stored if column in found]

    def _declaration(self, name: str) -> str:
        """The column with its affinity and collation, and no constraint."""
        column = self._table.column(name)
        if not self._dialect.engine.is_embedded:
            return f"{quote(name)} {_AFFINITIES.get(column.kind, '')}"
        declared = quote(column.type) if column.type and column.type.upper() != "ANY" else ""
        return f"{quote(name)} {declared} COLLATE {quote(column.collation or 'binary')}"

    def _with_generated_columns(self) -> str:
        source = "sample"
        waiting = [column for column in self._table.columns if column.generated]
        # One may name another that is declared after it, so each gets a second chance.
        for column in [*waiting, *waiting]:
            wider = f"(SELECT *, ({column.generated}\n) AS {quote(column.name)} FROM {source})"
            try:
                if column in waiting and not self._db.execute(f"SELECT 1 FROM {wider} LIMIT 0").fetchall():
                    source = wider
                    waiting.remove(column)
            except apsw.SQLError:
                continue
        return source


def _brief(condition: str) -> str:
    text = " ".join(condition.split())
    return text if len(text) <= 60 else text[:57] + "..."
