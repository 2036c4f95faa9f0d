"""The expression for each column of each table, such that unique keys and foreign keys hold."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from math import prod

from idlint.engine.rows.columns import REFERENTS, distinctive, series
from idlint.engine.rows.series import ROW, Series, at, choose, permute, scatter
from idlint.errors import IdlintError
from idlint.model.engine import Dialect
from idlint.model.schema import Column, ForeignKey, Index, Schema, Table, fold
from idlint.sql.names import names_in, quote

#: Keys that copy keys that copy keys make an expression grow threefold at each step.
_LONGEST_EXPRESSION = 400_000
#: How far apart the salts of two seeds are.
_SALTS = 100_003


class UnfillableError(IdlintError):
    """No rows could be made for a table. The message is a clause: "its CHECK ... could not be met"."""


@dataclass(eq=False)
class _Choice:
    """One decision that each row makes: which parent row to refer to, or which value of a series to take."""

    columns: set[str]
    salt: int
    references: list[ForeignKey] = field(default_factory=list)
    #: It chooses among `size` numbers, counted from `first`.
    size: int = 0
    first: int = 0
    #: The number chosen, once a unique key has fixed it.
    number: str | None = None

    @property
    def parent(self) -> str:
        return self.references[0].parent if self.references else ""


@dataclass
class _TablePlan:
    asked: int
    count: int
    values: dict[str, Series]
    choices: list[_Choice] = field(default_factory=list)
    #: Unique keys that overlap another, so that the plan cannot promise to keep them.
    doubtful: list[set[_Choice]] = field(default_factory=list)


class RowPlan:
    """Rows for some tables of a schema and for all their ancestors. It runs no SQL, and ignores CHECKs.

    `counts` says how many rows each table should have. An ancestor that it leaves out gets `default`, or
    more if a unique key of its child needs more. A table gets fewer if its unique keys allow no more.
    """

    def __init__(
        self,
        schema: Schema,
        counts: Mapping[str, int],
        *,
        default: int,
        seed: int,
        along: str | None = None,
        like: "RowPlan | None" = None,
        spare: int = 0,
        in_step: bool = False,
        referents: int = REFERENTS,
    ) -> None:
        """Rows that refer to the table `along` arrive with their parents, and not for parents at random.

        Columns that `like` has too get the same values as there. No other table refers to a table's last
        `spare` rows. With `in_step`, each parent has one child, and no two columns have the same values.
        """
        self.schema = schema
        self.seed = seed
        self._counts = dict(counts)
        self._default = default
        self._along = along
        self._spare, self._in_step, self._referents = spare, in_step, referents
        self._salts: dict[tuple[str, str | int], int] = dict(like._salts) if like else {}
        self._overrides: dict[tuple[str, str], Series] = {}
        self._waived: set[str] = set()
        self._tables: dict[str, _TablePlan] = {}
        self._replan()

    @property
    def tables(self) -> list[Table]:
        """The tables asked for and their ancestors, in the order in which they were met."""
        return [self.schema.table(name) for name in self._tables]

    def count(self, table: str) -> int:
        return self._tables[table].count

    def stored(self, table: str) -> int:
        """How many rows come before the spare ones."""
        count = self.count(table)
        return min(count, self._default - self._spare) if self._in_step else self._less_spare(count)

    def _less_spare(self, count: int) -> int:
        # In step, only a spare row refers to a spare row.
        return count if self._in_step else count - min(self._spare, count // 2)

    def values(self, table: str) -> Mapping[str, Series]:
        """What each stored column would hold if it referred to nothing."""
        return self._tables[table].values

    def expressions(self, table: str) -> dict[str, str]:
        """For each column that takes a value, its SQL, in which `series.ROW` stands for the row's number."""
        return {column: self.expression(table, column) for column in self._tables[table].values}

    def expression(self, table: str, column: str, _seen: frozenset[tuple[str, str]] = frozenset()) -> str:
        plan = self._tables[table]
        if column not in plan.values:
            return self._derived(table, column, _seen)
        choice = next(choice for choice in plan.choices if column in choice.columns)
        source = self.source(table, column)
        number = self._number(table, choice)
        if source and source[0] != table and any(key.parent == table for key in choice.references):
            # (tenant, parent_id) points at the row itself, so the tenant can be any.
            number = f"{number}%{self.count(source[0])}"
        if source and (table, column) in self._overrides:
            return self._overrides[table, column].sql
        if source is None or source in _seen:
            return at(plan.values[column].sql, number)
        copied = self.expression(*source, _seen | {(table, column)})
        if copied.count(ROW) * len(number) > _LONGEST_EXPRESSION:
            raise UnfillableError(f"{table}.{column} is copied through too many tables")
        if source[0] == table and number != ROW and not self.schema.table(table).column(column).not_null:
            return f"CASE WHEN {ROW}>0 THEN {at(copied, number)} END"
        return at(copied, number)

    def source(self, table: str, column: str) -> tuple[str, str] | None:
        """The parent's column that this one copies."""
        for choice in self._tables[table].choices:
            for key in choice.references:
                if column in key.columns:
                    source = (key.parent, key.parent_columns[key.columns.index(column)])
                    if source != (table, column):
                        return source
        return None

    def size(self, table: str, column: str) -> int:
        """The stored bytes of one value."""
        seen = set()
        while (source := self.source(table, column)) and source not in seen:
            if source[1] not in self._tables[source[0]].values:
                break
            seen.add(source)
            table, column = source
        return self._tables[table].values[column].size

    def record_size(self, table: str) -> int:
        """The bytes of one row as SQLite stores it, header included."""
        alias = self.schema.table(table).rowid_alias
        sizes = [0 if column == alias else self.size(table, column) for column in self._tables[table].values]
        return 1 + sum(size + 1 + (size > 57) + (size > 8185) for size in sizes)

    def override(self, table: str, changes: Mapping[str, Series | None]) -> dict[str, Series | None]:
        """Give columns other values, or with None their own again. Returns the changes that undo this."""
        undo = {column: self._overrides.pop((table, column), None) for column in changes}
        self._overrides |= {(table, column): values for column, values in changes.items() if values}
        self._replan()
        return undo

    def is_unique(self, table: str, key: frozenset[str]) -> bool:
        """Whether the rows are sure to differ in this unique key."""
        plan = self._tables[table]
        return {choice for choice in plan.choices if choice.columns & key} not in plan.doubtful

    def waive(self, index: str) -> None:
        """Stop keeping a partial index's columns unique: no row will meet its condition."""
        self._waived.add(index)
        self._replan()

    def salt(self, table: str, column: str | int) -> int:
        """Salts go by order of appearance, so that tables which differ only in names get the same rows."""
        return self._salts.setdefault((table, column), self.seed * _SALTS + len(self._salts))

    def _replan(self) -> None:
        self._tables = {}
        for name, count in self._counts.items():
            self._plan(self.schema.table(name), count)

    def _plan(self, table: Table, count: int) -> int:
        """Plan for at least `count` rows, and return how many the table can hold."""
        known = self._tables.get(table.name)
        if known and known.asked >= count:
            return known.count
        keys = self._keys(table)
        stored = [column for column in table.columns if column.generated is None]
        values = {column.name: self._series(table, column, keys) for column in stored}
        plan = self._tables[table.name] = _TablePlan(count, count, values)
        plan.choices = self._references(table)
        referring = {column for choice in plan.choices for column in choice.columns}
        plan.choices += [
            _Choice({name}, self.salt(table.name, name), size=values[name].distinct)
            for name in values
            if name not in referring
        ]
        met: list[set[_Choice]] = []
        for key in keys:
            choices = [choice for choice in plan.choices if choice.columns & key]
            if choices and not any(earlier <= set(choices) for earlier in met):
                met.append(set(self._make_unique(table, choices)))
        return plan.count

    def _series(self, table: Table, column: Column, keys: list[frozenset[str]]) -> Series:
        salt = self.salt(table.name, column.name)
        if override := self._overrides.get((table.name, column.name)):
            return override
        in_key = any(column.name in key for key in keys)
        values = series(table, column, salt, in_key=in_key, typed=not self.schema.engine.is_loosely_typed)
        if values.pool == REFERENTS:
            values = replace(values, pool=self._referents)
        return distinctive(values, salt - self.seed * _SALTS, in_key=in_key) if self._in_step else values

    def _keys(self, table: Table) -> list[frozenset[str]]:
        """The stored columns behind each unique index, smallest set first."""
        indexes = (index for index in table.indexes if index.unique and index.name not in self._waived)
        return sorted((stored_columns(table, index, self.schema.dialect) for index in indexes), key=len)

    def _references(self, table: Table) -> list[_Choice]:
        """One choice for each foreign key. Those that share a column must agree, so they share a choice."""
        choices: list[_Choice] = []
        for declared in sorted(table.foreign_keys, key=lambda key: -len(key.columns)):
            if (key := resolve(self.schema, table, declared)) is None:
                continue
            size = self._plan(self.schema.table(key.parent), self._population(table, key.parent))
            size = size if key.parent == table.name else self._less_spare(size)
            choice = next((choice for choice in choices if choice.columns & set(key.columns)), None)
            if choice is None:
                # Row n of every table picks the same tenant, which lets composite keys agree on it.
                earlier = sum(other.parent == key.parent for other in choices)
                choices.append(choice := _Choice(set(), self.salt(key.parent, earlier), size=size))
            choice.columns |= set(key.columns)
            choice.references.append(key)
            choice.size = min(choice.size, size)
        self._keep_apart(table, choices)
        return choices

    def _population(self, child: Table, parent: str) -> int:
        return self._tables[parent].asked if parent == child.name else self._counts.get(parent, self._default)

    def _keep_apart(self, table: Table, choices: list[_Choice]) -> None:
        """Two references to one parent that a CHECK compares each take half of its rows."""
        for check in table.checks:
            names = names_in(check, self.schema.dialect)
            named = [choice for choice in choices if any(fold(c) in names for c in choice.columns)]
            parents = {choice.parent for choice in named}
            if len(named) == 2 and len(parents) == 1 and named[1].size > 1 and not named[1].first:
                named[0].size = named[1].size = named[1].first = named[1].size // 2

    def _make_unique(self, table: Table, choices: list[_Choice]) -> list[_Choice]:
        """Fix some of a key's choices so that no two rows agree in them all, and return those."""
        plan = self._tables[table.name]
        if fixed := [choice for choice in choices if choice.number == ROW]:
            return fixed[:1]
        free = [choice for choice in choices if choice.number is None]
        ample = [choice for choice in free if choice.size >= plan.count]
        own = [choice for choice in ample if not choice.references]
        unpooled = [choice for choice in own if plan.values[min(choice.columns)].pool is None]
        following = [choice for choice in ample if choice.parent in (self._along, table.name)]
        if carriers := unpooled or own or following or (ample[:1] if self._in_step else []):
            carriers[-1].number = ROW
            return carriers[-1:]
        if prod(choice.size for choice in free) < plan.count:
            self._enlarge(free, plan.count)
        room = prod(choice.size for choice in free)
        if room < plan.count and len(free) < len(choices):
            # The key overlaps another. Its free part alone cannot keep it unique, so the engine will judge.
            plan.doubtful.append(set(choices))
            return choices
        plan.count = min(plan.count, room)
        _spread(free, plan.count)
        return free

    def _enlarge(self, choices: list[_Choice], count: int) -> None:
        """Give a parent of assumed size as many rows as a unique key of its child needs."""
        for choice in reversed(choices):
            parents = [key.parent for key in choice.references]
            if parents and not choice.first and not any(parent in self._counts for parent in parents):
                others = prod(other.size for other in choices if other is not choice)
                needed = -(-count // others)
                sizes = (self._plan(self.schema.table(parent), needed + self._spare) for parent in parents)
                choice.size = self._less_spare(min(sizes))
                if choice.size >= needed:
                    return

    def _number(self, table: str, choice: _Choice) -> str:
        plan = self._tables[table]
        if not choice.references:
            values = plan.values[min(choice.columns)]
            pool = values.pool or (values.distinct if values.distinct < plan.count else None)
            if self._in_step:
                return choice.number or (f"{ROW}%{pool}" if pool else ROW)
            return choice.number or (choose(choice.salt, pool) if pool else ROW)
        if any(key.parent == table for key in choice.references):
            # A row refers to one before it. Under a composite key only the row itself is sure to match.
            is_itself = len(choice.columns) > 1 or choice.number
            return ROW if is_itself else f"{scatter(choice.salt)}%max({ROW},1)"
        if choice.number:
            number = choice.number
        elif self._in_step:
            # A second reference to the same parent takes the next row, so that the two differ.
            earlier = [other for other in plan.choices if other.parent == choice.parent].index(choice)
            number = f"({ROW}+{earlier})%{min(choice.size, self.stored(choice.parent))}"
        elif choice.parent == self._along:
            number = f"{ROW}*{choice.size}/{plan.count}"
        else:
            number = choose(choice.salt, choice.size)
        return f"{choice.first}+{number}" if choice.first else number

    def _derived(self, table: str, column: str, seen: frozenset[tuple[str, str]]) -> str:
        """A generated column's value, from those of the columns that it names."""
        formula = self.schema.table(table).column(column).generated or "NULL"
        named = names_in(formula, self.schema.dialect) - {fold(column)}
        inputs = [
            f"{self.expression(table, other.name, seen | {(table, column)})} AS {quote(other.name)}"
            for other in self.schema.table(table).columns
            if fold(other.name) in named and (table, other.name) not in seen
        ]
        return f"(SELECT {formula} FROM (SELECT {', '.join(inputs) or 1}))"


def resolve(schema: Schema, table: Table, key: ForeignKey) -> ForeignKey | None:
    """The foreign key with every name as its own table spells it; None if it points at nothing."""
    parent = schema.find_table(key.parent)
    if parent is None or len(key.parent_columns) != len(key.columns):
        return None
    theirs = [found.name for name in key.parent_columns if (found := parent.find_column(name))]
    ours = [found.name for name in key.columns if (found := table.find_column(name)) and not found.generated]
    if not len(theirs) == len(ours) == len(key.columns):
        return None
    return replace(key, columns=tuple(ours), parent=parent.name, parent_columns=tuple(theirs))


def stored_columns(table: Table, index: Index, dialect: Dialect) -> frozenset[str]:
    """The columns that an index's entries are made from, looking through expressions."""
    names: set[str] = set()
    for part in index.parts:
        names |= {fold(part.column)} if part.column else names_in(part.expression or "", dialect)
    return inputs(table, names, dialect)


def inputs(table: Table, names: set[str], dialect: Dialect) -> frozenset[str]:
    """The stored columns among these folded names, and those behind the generated ones."""
    formulas = {fold(column.name): column.generated for column in table.columns if column.generated}
    while derived := names & formulas.keys():
        names = names.union(*(names_in(formulas.pop(name), dialect) for name in derived))
    return frozenset(c.name for c in table.columns if fold(c.name) in names and c.generated is None)


def _spread(choices: list[_Choice], count: int) -> None:
    """Read the choices off the digits of one permuted number, so that no two rows make the same ones."""
    if len(choices) == 1:
        choices[0].number = ROW
        return
    number = permute(choices[0].salt + 1, prod(choice.size for choice in choices), count)
    place = 1
    for choice in choices:
        # Adding the first digit keeps it a permutation, and reaches values that a short number would not.
        shift = f"+{number}%{choices[0].size}*7919" if place > 2**16 else ""
        choice.number = f"({number}/{min(place, 2**62)}{shift})%{choice.size}"
        place *= choice.size
