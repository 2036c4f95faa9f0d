"""How far a condition on a column narrows a search, judged from the column's type and name.

Generated rows follow the same judgement, so that a query is measured on the spread that its advice assumes.
"""

import re

from idlint.model.names import is_time, vocabulary, words
from idlint.model.schema import Column, Kind, Table

_FLAG_FIRST = vocabulary("is has can should was needs allow use")
_FLAG_LAST = vocabulary(
    "enabled disabled active deleted hidden archived done completed read unread seen visible public private"
    " published verified locked pinned starred favorite favourite favourited dropped processed sent flag"
)
_CATEGORY = vocabulary(
    "status state type kind role level mode priority category visibility reason stage phase"
)
_WAITING = vocabulary(
    "pending queued running open waiting scheduled new processing in_progress inprogress ready retry failed"
)
_NOT_NOW = vocabulary("until since deadline expiry expiration expire expires seen")


def is_flag(table: Table, column: Column) -> bool:
    """Whether it has two values."""
    parts = words(column.name)
    if (
        column.kind is Kind.BOOLEAN
        or len(column.choices) == 2
        or column.type.lower() in ("tinyint(1)", "bit(1)")
    ):
        return True
    two_values = rf"(?i)\W*{re.escape(column.name)}\W*\s+IN\s*\([^,()]+,[^,()]+\)\W*"
    if any(re.fullmatch(two_values, check) for check in table.checks):
        return True
    is_named = parts[0] in _FLAG_FIRST or (parts[-1] in _FLAG_LAST and parts[0] != "last")
    is_switch = (column.default or "").strip("()'").lower() in ("true", "false")
    return is_switch or (is_named and column.kind is not Kind.TIME and not is_time(column))


def is_category(column: Column) -> bool:
    return words(column.name)[-1] in _CATEGORY


def has_few_values(table: Table, column: Column) -> bool:
    listed = rf"(?i)\W*{re.escape(column.name)}\W*\s+IN\s*\("
    is_listed = bool(column.choices) or any(re.match(listed, check) for check in table.checks)
    return is_listed or is_category(column) or is_flag(table, column)


def is_waiting_state(value: str) -> bool:
    """Whether rows pass through a state of this name, so that few are in it however many there are."""
    # A constant's name stands in for its value, as in `STATUS_PENDING`.
    return re.sub(r"^(?:\w+_)?stat(?:us|e)_", "", value.lower().replace("-", "_")) in _WAITING


def rises(column: Column) -> bool:
    """Whether it is a time or a serial number, of which a search with one bound wants one end."""
    last = words(column.name)[-1]
    return is_time(column) or last in _NOT_NOW or last in ("id", "seq", "sequence", "ms", "on", "ulid")
