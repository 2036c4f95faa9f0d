"""The statement that the steps of a chain build."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from idlint.evidence.source.variables import local_bindings
from idlint.model.names import words
from idlint.queries.calls.chains import UNKNOWN, CallChain, CallStep
from idlint.queries.calls.models import MappedTable, ModelIndex, is_local
from idlint.queries.calls.orms import CallRole, Orm
from idlint.queries.calls.statement import CallStatement, JoinedTable, UnreadCallError
from idlint.queries.calls.terms import Terms, held, is_record, negated
from idlint.source.definitions import owner_at
from idlint.source.grammar import Syntax
from idlint.source.names import pattern
from idlint.source.strings import text_of
from idlint.source.tree import Item, Node

_TARGETS = ("target", "index_elements", "unique_fields", "unique_by", "Columns")
#: With one of these, the target is no plain list of columns.
_OTHER_TARGETS = ("targetWhere", "where", "index_where", "TargetWhere", "constraint", "OnConstraint")
_CONFLICT_FLAGS = {
    "ignore_conflicts": CallRole.IGNORE,
    "DoNothing": CallRole.IGNORE,
    "update_conflicts": CallRole.UPSERT,
    "DoUpdates": CallRole.UPSERT,
    "UpdateAll": CallRole.UPSERT,
}
_NAMES_A_TABLE = CallRole.FROM | CallRole.TABLE
_LIST_TYPE = r"(?s)[:&*\s]*(?:(?:Readonly)?Array<|Vec<|[Ll]ist[<\[]|Sequence\[|\[).*|.*\[\]"
_COUNT = r"""(?i)(?:sql(?:<\w+>)?`|["']|\w+\.)?count\("""


def statements_of(chain: CallChain, orm: Orm, index: ModelIndex) -> Iterator[CallStatement]:
    """Without the optional filters in its arguments, then with each. Nothing for a table that is unknown."""
    if statement := _statement(chain, orm, index, None):
        yield statement
        yield from filter(None, (_statement(chain, orm, index, n) for n in range(statement.options)))


def _statement(chain: CallChain, orm: Orm, index: ModelIndex, option: int | None) -> CallStatement | None:
    statement = _from_receiver(chain, orm, index) or _from_argument(chain, orm, index)
    if statement is None:
        return None
    statement.is_unread |= chain.is_open
    statement.has_options = chain.has_options
    statement.is_variant = chain.is_variant or option is not None
    reader = _StepReader(orm, index, statement, option)
    for step in chain.steps:
        reader.take(step)
    return statement


def _from_receiver(chain: CallChain, orm: Orm, index: ModelIndex) -> CallStatement | None:
    first, receiver = chain.steps[0], chain.receiver
    if receiver is None or (first.role & _NAMES_A_TABLE and first.items):
        return None
    if model := index.of(receiver):
        return CallStatement(model)
    if not orm.has_associations or receiver.kind is Syntax.CALL or is_local(receiver):
        return None
    path = receiver.file.path
    model = (
        index.table(receiver.name, path) if receiver.name.islower() and receiver.name.isidentifier() else None
    )
    if model is None:
        return None
    model = index.named("".join(map(str.title, words(receiver.name))).removesuffix("s"), path) or model
    owner = receiver.receiver.name if receiver.receiver else owner_at(receiver)
    column = model.column(f"{owner.removeprefix('current_')}_id") if owner else None
    statement = CallStatement(model, is_unread=column is None)
    statement.conditions += [f"{statement.qualified(model, column)} = ?"] if column else []
    return statement


def _from_argument(chain: CallChain, orm: Orm, index: ModelIndex) -> CallStatement | None:
    naming = [step for step in chain.steps if step.role & _NAMES_A_TABLE and step.items]
    if not naming or not _is_a_handle(chain.receiver, orm):
        return None
    step = next((step for step in naming if CallRole.FROM in step.role), naming[0])
    given = step.items[0].value
    if model := index.of(given):
        return CallStatement(model)
    if given.kind is Syntax.MEMBER and given.receiver and CallRole.TABLE in step.role:
        model = index.of(given.receiver)
        return CallStatement(model) if model and model.column(given.name) else None
    # A row that is not inserted, nor filled by the query, stands for its primary key.
    is_filled = CallRole.RUN in step.role and CallRole.DELETE not in step.role
    model = index.of_row(given)
    return CallStatement(model, is_unread=not is_filled) if model else None


def _is_a_handle(receiver: Node | None, orm: Orm) -> bool:
    """Whether a statement that starts from this has no filters yet."""
    if receiver is None:
        return True
    earlier = (orm.roles.get(call.name, UNKNOWN) for call in held(receiver).calls)
    is_started = any(role & (CallRole.FILTER | CallRole.FROM) for role in earlier)
    return bool(pattern(orm.handle).fullmatch(receiver.name)) and not is_started


def _is_a_list(value: Node) -> bool:
    """Whether it is a variable that items are added to, or one that is declared as a list."""
    if value.kind is not Syntax.NAME:
        return False
    bound = local_bindings(value)
    if bound.parameter and not bound.parameter[2]:
        function, position, _ = bound.parameter
        written = function.parameters[position].node.field("type")
        return bool(written and pattern(_LIST_TYPE).fullmatch(written.text))
    return bool(bound.added)


def _only_counts(outputs: Sequence[Node]) -> bool:
    """`count()`, or a record of such."""
    values = [value for output in outputs for value in (output.values if is_record(output) else [output])]
    return bool(values) and all(pattern(_COUNT).match(value.text) for value in values)


class _StepReader:
    def __init__(self, orm: Orm, index: ModelIndex, statement: CallStatement, option: int | None) -> None:
        self._orm, self._index, self._statement = orm, index, statement
        self._terms = Terms(orm, index, statement, option)
        #: jOOQ's `and` adds to whichever was last given a condition: a join, or the statement.
        self._open = statement.conditions

    def take(self, step: CallStep) -> None:
        statement, role = self._statement, step.role
        items = step.items[1:] if role & (_NAMES_A_TABLE | CallRole.JOIN) else step.items
        is_after_conflict = bool(statement.roles & (CallRole.UPSERT | CallRole.IGNORE))
        statement.roles |= role
        given = [item.value for item in step.items if not item.key]
        is_rows = role & (CallRole.ROW | CallRole.INSERT) and CallRole.INSERT in statement.roles
        if is_rows and given and _is_a_list(given[0]):
            statement.roles |= CallRole.BATCH
        if step.node.name.lower() == "select" and _only_counts(given):
            statement.roles |= CallRole.COUNT
        try:
            self._narrow(step, items)
        except UnreadCallError:
            statement.is_unread = True
        if CallRole.ORDER in role and statement.order is not None:
            try:
                ending = " DESC" * (CallRole.DESCENDING in role)
                statement.order += (term + ending for term in self._terms.order(items))
            except UnreadCallError:
                statement.order = None
        is_row = CallRole.ROW in role and (CallRole.INSERT in role or not is_after_conflict)
        if is_row and statement.written is not None:
            try:
                statement.written += self._written(
                    items[:1] if CallRole.TARGET in role and items and not items[0].key else items
                )
            except UnreadCallError:
                statement.written = None
        try:
            if CallRole.TARGET in role:
                self._conflict(step)
            elif statement.target and not is_after_conflict and (role is UNKNOWN or CallRole.FILTER in role):
                # The condition of a partial index.
                raise UnreadCallError
        except UnreadCallError:
            statement.target = None

    def _narrow(self, step: CallStep, items: Sequence[Item]) -> None:
        statement, role = self._statement, step.role
        if role is UNKNOWN:
            raise UnreadCallError
        if CallRole.JOIN in role:
            self._join(step)
        elif CallRole.KEY in role:
            if not statement.model.table.primary_key or any(i.value.kind is Syntax.FUNCTION for i in items):
                raise UnreadCallError
            key = statement.model.table.primary_key
            statement.conditions += [f"{statement.qualified(statement.model, column)} = ?" for column in key]
        elif CallRole.COMPARES in role:
            statement.conditions.append(self._terms.comparison(step.node.name, step.node.values))
        elif CallRole.FILTER in role:
            if CallRole.ON in role and statement.joins:
                self._open = statement.joins[-1].conditions
                self._open.clear()
            elif not step.node.name.startswith("and"):
                self._open = statement.conditions
            # Ruby's block gives the values of a row that is made.
            given = [i for i in items if CallRole.ENSURE not in role or i.value.kind is not Syntax.FUNCTION]
            found = self._terms.conditions(given)
            self._open += [negated(found)] if CallRole.NOT in role else found

    def _join(self, step: CallStep) -> None:
        if not step.items or any(item.key for item in step.items):
            raise UnreadCallError
        given, rest = step.items[0].value, step.items[1:]
        if given.name == "on" and given.receiver:
            given, rest = given.receiver, given.items
        name = text_of(given) if self._orm.has_associations else None
        model = self._index.table(name, given.file.path, inflected=True) if name else self._index.of(given)
        if model is None or any(model.table is other.table for other in self._statement.models):
            raise UnreadCallError
        earlier, join = self._statement.models, JoinedTable(model, CallRole.LEFT in step.role)
        self._statement.joins.append(join)
        keys = [key for other in earlier for key in (*self._keys(model, other), *self._keys(other, model))]
        join.conditions += self._terms.conditions(rest) if rest else keys * (len(keys) == 1)

    def _keys(self, child: MappedTable, parent: MappedTable) -> Iterator[str]:
        qualified = self._statement.qualified
        for key in child.table.foreign_keys:
            if key.parent == parent.table.name and len(key.columns) == len(key.parent_columns) == 1:
                yield f"{qualified(child, key.columns[0])} = {qualified(parent, key.parent_columns[0])}"

    def _written(self, items: Sequence[Item]) -> Iterator[str]:
        """From keywords, records, `column.eq(value)`, a list of columns, or a column and its value."""
        for place, (key, node, spread) in enumerate(items):
            value = held(node)
            if key and (column := self._statement.model.column(key)):
                yield column
            elif key or spread:
                raise UnreadCallError
            elif is_record(value):
                yield from self._written(value.items)
            elif value.name == "map" or value.type in ("array", "list", "list_comprehension"):
                self._statement.roles |= CallRole.BATCH
                raise UnreadCallError
            elif value.kind is Syntax.COLLECTION:
                yield from self._written(
                    [item for item in value.items if item.value.name == "eq"] or [Item("", node, spread=True)]
                )
            elif value.name == "eq" and value.receiver:
                yield self._terms.own_column(value.receiver)
            elif place == 0:
                yield self._terms.own_column(node)
            else:
                with suppress(UnreadCallError):
                    yield from [self._terms.own_column(node)] if node.kind is Syntax.MEMBER else ()

    def _conflict(self, step: CallStep) -> None:
        statement = self._statement
        options = [
            inner
            for item in step.items
            for inner in (item.value.items if not item.key and is_record(item.value) else [item])
        ]
        for key, value, _ in options:
            if key in _CONFLICT_FLAGS and value.text.lower() != "false":
                statement.roles |= _CONFLICT_FLAGS[key]
        if any(item.key in _OTHER_TARGETS or item.spread for item in options):
            raise UnreadCallError
        # A method that does nothing else is given the columns themselves.
        is_listing = (
            step.role is CallRole.TARGET and not any(item.key for item in options) and not self._orm.takes_sql
        )
        for listed in (item.value for item in options if is_listing or item.key in _TARGETS):
            is_list = listed.kind is Syntax.COLLECTION or listed.type == "composite_literal"
            for node in listed.values if is_list else [listed]:
                column = self._terms.own_column(next(iter(node.keyed("Name")), node))
                statement.target = [*(statement.target or ()), column]
