"""Proposals that more than one rule makes, and the words that go with them."""

from collections.abc import Container
from dataclasses import replace
from itertools import chain, count

from idlint.checks.rule import TableSubject
from idlint.model import names
from idlint.model.edits import AddIndex, DropIndex, IntegerKey, TimeOrderKey, UseRowid
from idlint.model.evidence import Key, Source
from idlint.model.finding import Proposal, ProposalKind
from idlint.model.measurement import INDEX_COSTS, KEY_COSTS
from idlint.model.schema import Column, Index, Kind, Table, fold
from idlint.read.code import is_code_file

#: PostgreSQL cuts longer names short, and MySQL refuses those above 64.
_LONGEST_NAME = 63


def listed(columns: tuple[str, ...]) -> str:
    return columns[0] if len(columns) == 1 else f"({', '.join(columns)})"


def cite(key: Key) -> str:
    """What a key holds and how that is known, for the label under an excerpt."""
    if key.conflict:
        claims = {item.generator.order: item for item in reversed(key.evidence)}
        return "conflict: " + "; ".join(f"{e.generator.label} at {e.location}" for e in claims.values())
    if not key.generator:
        return "nothing shows how it is generated"
    best = key.evidence[0]
    label = key.generator.label
    if best.source is Source.DECLARED:
        return f"{label}, as declared" + (
            f" in {best.location}" if best.location.path.endswith(".toml") else ""
        )
    if best.source in (Source.CODE, Source.MODEL):
        return f"{label}, from {best.location}"
    return f"{label}, from {best.note}"


def why_it_stays(key: Key) -> str:
    return f"The key must not become time-ordered, since {key.stays_random}."


def how_to_declare(table: Table, column: str) -> str:
    setting = f"under [tables.{table.name}.columns.{column}] in idlint.toml."
    # Only a comment in SQL is read as an annotation.
    if is_code_file(table.location.path):
        return f'Say what it holds: `key = "uuid4"` (or uuid7, ulid, natural, ...) {setting}'
    comment = "`-- idlint: key=uuid4` (or uuid7, ulid, natural, ...) on its line"
    return f"Say what it holds: {comment}, or `key` {setting}"


def time_ordered_key(subject: TableSubject, name: str) -> Proposal:
    table, key = subject.table, subject.key(name)
    title = "time-led id" if table.column(name).kind is Kind.INTEGER else "UUIDv7"
    sources = {item.source for item in key.evidence}
    changes = tuple(dict.fromkeys(item.change for item in key.evidence if item.change))
    if Source.DDL in sources and table.column(name).default:
        steps = f"Make the DEFAULT of {name} a {title}"
        steps += ", and the code that supplies one too." if changes else "; no query changes."
    elif Source.DDL in sources:
        steps = f"Have the trigger that fills {name} make a {title}; no query changes."
    else:
        steps = f"Generate each new {name} as a {title}, which needs no migration."
    if any(item.affixed for item in key.evidence):
        steps += " The text around the id stays."
    if Source.DECLARED in sources:
        steps += " Then update its key= declaration."
    advice = f"{steps} Existing ids stay as they are; a new id shows when it was made."
    proposal = subject.propose(
        ProposalKind.TIME_ORDERED_KEY, TimeOrderKey(name), KEY_COSTS, title=title, advice=advice, detail=name
    )
    return replace(proposal, code_changes=changes, obstacle=_obstacle(table, table.column(name), key))


def _obstacle(table: Table, column: Column, key: Key) -> str | None:
    """Why a key that need not stay random may still be unable to become time-ordered."""
    least = 16 if column.kind is Kind.BLOB else 32
    for item in key.evidence:
        # The edit judges a DEFAULT. A trigger is the user's to change.
        if item.source is Source.DDL and not column.default and (item.size or least) < least:
            return f"{item.note} ({item.location}) makes ids that are too short to hold a UUIDv7"
    # An id that is received cannot be made another way, and `event_id` is how one names such an id.
    sources = {item.source for item in key.evidence}
    if sources - {Source.ROWS, Source.NAME} or not names.is_named_like_id(column):
        return None
    is_qualified = len(names.words(column.name)) > 1
    if names.is_foreign_id(table, column) or (is_qualified and Source.ROWS not in sources):
        return f"nothing shows that the application makes {column.name}, and does not receive or derive it"
    return None


def use_rowid(subject: TableSubject) -> Proposal:
    advice = (
        "Drop WITHOUT ROWID: rows are then appended, and the key gets an index of its own."
        " The table is rebuilt; no query changes."
    )
    return subject.propose(ProposalKind.USE_ROWID, UseRowid(), KEY_COSTS, title="rowid table", advice=advice)


def integer_key(subject: TableSubject) -> Proposal:
    table = subject.table
    taken = {fold(column.name) for column in table.columns}
    name = next(n for n in ("id", "pk", *(f"pk{n}" for n in range(2, len(taken) + 3))) if n not in taken)
    old = listed(table.clustered_index.columns if table.clustered_index else table.primary_key)
    advice = (
        f"Add an integer primary key, {name}, and keep {old} as a unique key. Queries that use"
        " SELECT * or an INSERT with no column list must change."
    )
    return subject.propose(
        ProposalKind.INTEGER_KEY, IntegerKey(name), KEY_COSTS, title="integer key", advice=advice, breaks=True
    )


def new_index(subject: TableSubject, columns: tuple[str, ...], *, unique: bool) -> AddIndex:
    """An index with a name that nothing else in the schema has."""
    words = "_".join((subject.table.name.rpartition(".")[2], *columns))
    base = words.encode()[: _LONGEST_NAME - 7].decode(errors="ignore") + ("_key" if unique else "_idx")
    return AddIndex(unused_name(base, subject.schema.names), columns, unique)


def unused_name(name: str, taken: Container[str]) -> str:
    """The name itself, or else with the least number that frees it. `taken` holds folded names."""
    choices = chain([name], (f"{name}{number}" for number in count(2)))
    return next(choice for choice in choices if fold(choice) not in taken)


def drop_index(subject: TableSubject, index: Index, advice: str) -> Proposal:
    kind, edit = ProposalKind.DROP_INDEX, DropIndex(index.name)
    return subject.propose(kind, edit, INDEX_COSTS, title="without it", advice=advice, detail=index.name)
