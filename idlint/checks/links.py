"""Telling a link table from an entity or an event that happens to have two references.

"Two foreign keys and no unique key" is right one time in seven. A table counts as a link here only when
every other column is something that a link would carry, and is known to be one only when it has no other.
"""

from dataclasses import dataclass

from idlint.checks.assumed_keys import Assumption, assumed_keys
from idlint.evidence.references import implied_parent
from idlint.model import names
from idlint.model.names import stem, vocabulary, words
from idlint.model.schema import Column, Kind, Schema, Table, fold

_LINK_TABLE = vocabulary(
    "link map mapping assoc association xref join junction rel relation relationship member membership"
    " follow follower following like favorite favourite star bookmark subscription subscriber friend"
    " friendship block mute participant collaborator assignment assignee tagging enrollment enrolment watcher"
    " reblog repost retweet boost vote upvote pin wishlist watchlist allowlist blocklist ban tag label owner"
    " admin manager moderator maintainer contributor attendee dependency"
)
_EVENT_TABLE = vocabulary(
    "log history event audit activity visit view play attempt transaction message comment notification"
    " session job run queue order payment purchase sale transfer download click hit impression request"
    " match game loan booking reservation entry item line version revision change action record stat"
    " statistic metric usage token call scrobble listen checkin conversation chat thread cart ticket"
    " login logon signin borrowing rental checkout submission"
)
# Something that has happened, or is over, can happen again.
_HAPPENED = vocabulary(
    "viewed visited played watched downloaded clicked borrowed rented purchased bought ordered sent returned"
    " completed finished done cancelled canceled closed paid refunded failed success succeeded"
)
_PERIOD = vocabulary("valid effective version revision")
#: So many real rows with no repeat show that the application allows none.
_ENOUGH_ROWS = 1000
_HISTORY_TABLE = vocabulary("log history audit version revision change archive snapshot deleted")
# Who made the link, or in which role: these references are its payload.
_ACTOR = vocabulary("by creator inviter granter grantor adder")
_ROLE = vocabulary("role permission access privilege level scope right")
# When the link was made or last touched. Any other time marks something that happens again.
_LINK_TIME = vocabulary(
    "created create creation inserted updated update modified last added joined assigned granted linked"
    " followed liked starred subscribed since cdate mdate ctime mtime at on date time ts ms utc"
)
_FLAG = vocabulary("is has can active enabled")
_COUNTER = vocabulary("count counter")
_POSITION = vocabulary("position index")
# These can hold one thing in several places.
_SEQUENCE = vocabulary("playlist queue list route sequence step slot schedule")
_RELATIONSHIP = vocabulary("follow follower following friend friendship")
# An entity has a name or a body, a line has an amount, and a type or a position lets the pair come again.
_AGAINST = vocabulary(
    "name title body text content message description comment note url path data payload json value key"
    " amount quantity qty price total count cents type kind category status state position index order"
    " seq sequence ordinal sort number version deleted removed revoked ended end start started expires"
    " token code target source"
)


@dataclass(frozen=True, slots=True)
class Link:
    """A table whose rows say that two things belong together."""

    #: Three columns, if the table holds three references and nothing else.
    pair: tuple[str, ...]
    #: Its own single-column key, if it has one.
    surrogate: str | None
    #: Two declared references with at most an id beside them. Any other link is a guess.
    is_bare: bool
    #: Its name joins those of its parents, or is a word for a link.
    is_named: bool
    #: Its rows could as well be events, each with its own time or outcome.
    may_be_event: bool


def as_link(schema: Schema, table: Table) -> Link | None:
    parents = _parents(schema, table)
    ends = _ends(table, parents)
    if len(ends) not in (2, 3) or not table.complete:
        return None
    own_key = table.primary_key[0] if len(table.primary_key) == 1 else None
    surrogate = own_key if own_key and names.is_own_id(table, table.column(own_key)) else None
    if surrogate and _is_derived(table.column(surrogate)):
        return None
    rest = [column for column in table.columns if column.name not in (*ends, surrogate)]
    payload = [column for column in rest if not _is_link_time(column)]
    is_named = len(ends) == 2 and _is_named_as_link(table, ends, parents)
    unusual = [column for column in payload if not _is_ordinary(column, parents)]
    if is_named and not is_event_log(table):
        unusual = [column for column in unusual if not _describes_the_pair(table, column, ends, parents)]
    has_nulls = not all(table.column(end).not_null for end in ends)
    is_parent = any(child is not table for child, _ in schema.references_to(table.name))

    if len(ends) == 3:
        holds = not (payload or has_nulls or is_parent or is_event_log(table))
    elif is_named:
        holds = len(unusual) <= 1 and not any(_speaks_against(c, parents) for c in unusual)
        holds = holds and not ((has_nulls or is_parent) and unusual)
    else:
        holds = not unusual and not is_event_log(table)
        holds = holds and not (has_nulls and (rest or surrogate)) and not (is_parent and rest)
    if not holds:
        return None
    declared = {column for key in table.foreign_keys for column in key.columns}
    is_declared = all(end in declared or table.column(end).refers_to for end in ends)
    # A table that others refer to is a thing in its own right, such as a game between two players.
    is_bare = len(ends) == 2 and is_declared and not rest and (is_named or not is_parent)
    return Link(ends, surrogate, is_bare, is_named, _may_be_event(table, ends, rest, is_named=is_named))


def is_confirmed_unique(schema: Schema, table: Table, columns: tuple[str, ...]) -> bool:
    """Whether an upsert in the code counts on these columns being unique, or enough real rows show it."""
    wanted = set(map(fold, columns))
    return any(
        key.assumption is Assumption.TARGET and set(map(fold, key.columns)) == wanted
        for key in assumed_keys(schema, table)
    ) or any(
        set(map(fold, counted.columns)) == wanted and not counted.repeats and counted.examined >= _ENOUGH_ROWS
        for counted in table.repeats
    )


def is_event_log(table: Table) -> bool:
    """Named for something that happens, and can happen again."""
    return stem(table.name)[-1] in _EVENT_TABLE


def keeps_history(table: Table) -> bool:
    """Named for keeping many rows about one thing, each with that thing's id."""
    has_periods = any(words(c.name)[0] in _PERIOD and c.kind is not Kind.BOOLEAN for c in table.columns)
    return has_periods or bool(_HISTORY_TABLE.intersection(stem(table.name)))


def _parents(schema: Schema, table: Table) -> dict[str, str]:
    """The table that each referring column points at, in the columns' order."""
    declared = {key.columns[-1]: key.parent for key in table.foreign_keys}
    found = {}
    for column in table.columns:
        if column.name in declared:
            found[column.name] = declared[column.name]
        elif implied := implied_parent(schema, table, column):
            found[column.name] = implied[0]
    # Nothing but two ids: the parents are whatever their names say, even if no table is called that.
    if len(table.columns) == 2 and all(_names_another_thing(table, column) for column in table.columns):
        return {c.name: found.get(c.name) or "_".join(words(c.name)[:-1]) for c in table.columns}
    return found


def _is_derived(key: Column) -> bool:
    """An id that is a digest of the pair keeps the pair unique."""
    return bool(key.key and key.key.generator and key.key.generator.name in ("hash", "uuid3", "uuid5"))


def _names_another_thing(table: Table, column: Column) -> bool:
    return names.is_foreign_id(table, column) and not column.standalone


def _ends(table: Table, parents: dict[str, str]) -> tuple[str, ...]:
    """The references that the row is about."""
    if any(len(key.columns) > 1 for key in table.foreign_keys):
        return ()
    ends = [name for name in parents if not _ACTOR.intersection(words(name))]
    if len(ends) == 3:
        ends = [name for name in ends if not _ROLE.intersection(stem(name))]
    return tuple(ends)


def _is_named_as_link(table: Table, ends: tuple[str, ...], parents: dict[str, str]) -> bool:
    name = stem(table.name)
    # The last word of a parent's name, or the word by which the column calls it.
    calls = [{stem(parents[end])[-1], *stem(end)} - names.ID_WORDS for end in ends]
    first, second = (call.intersection(name) for call in calls)
    names_both = bool(first and second) and len(first | second) > 1 and name[-1] in first | second
    return names_both or name[-1] in _LINK_TABLE


def _may_be_event(table: Table, ends: tuple[str, ...], rest: list[Column], *, is_named: bool) -> bool:
    # In a table that is named for the pair, `is_watched` is the pair's state, and records no event.
    marks = [column for column in rest if not (is_named and stem(column.name)[0] in _FLAG)]
    name, beside = stem(table.name), {word for column in marks for word in stem(column.name)}
    if not rest or _HAPPENED.intersection((*name, *beside)):
        return bool(rest)
    # `inbox_objects` is a set of the things that it refers to, and a role is held rather than done.
    collects = any(name[-1] in stem(end) for end in ends)
    return not (is_named or collects or name[-1] in _LINK_TABLE or beside & _ROLE)


def _is_link_time(column: Column) -> bool:
    parts = set(words(column.name))
    return parts <= _LINK_TIME and not parts <= {"at", "on", "date", "time", "ts", "ms", "utc"}


def _is_ordinary(column: Column, parents: dict[str, str]) -> bool:
    parts = stem(column.name)
    if _ACTOR.intersection(parts) or _ROLE.intersection(parts):
        return True
    is_flag = column.kind is Kind.BOOLEAN or parts[0] in _FLAG
    return is_flag and column.name not in parents and "deleted" not in parts


def _describes_the_pair(table: Table, column: Column, ends: tuple[str, ...], parents: dict[str, str]) -> bool:
    """Whether a column of a named link is about its pair, and cannot tell two rows apart."""
    parts, name = stem(column.name), stem(table.name)
    if column.name in parents or names.is_time(column):
        return False
    if parts[-1] in _COUNTER:
        # A bare `count` can be the quantity of a line.
        return column.kind is Kind.INTEGER and len(parts) > 1 and column.default is not None
    if parts[-1] in _POSITION:
        is_optional = not column.not_null and column.default is None and not table.primary_key
        return is_optional and not _SEQUENCE.intersection(name)
    # A request's state, and a copy of what one end is called, as `target_handle` beside `target_id`.
    is_copy = len(parts) > 1 and any(parts[:-1] == stem(end)[:-1] for end in ends)
    return name[-1] in _RELATIONSHIP and (is_copy or parts in (("state",), stem("status")))


def _speaks_against(column: Column, parents: dict[str, str]) -> bool:
    return (
        column.name in parents
        or names.is_named_like_id(column)
        or names.is_time(column)
        or column.kind not in (Kind.INTEGER, Kind.BOOLEAN)
        or bool(_AGAINST.intersection(stem(column.name)))
    )
