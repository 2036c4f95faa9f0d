"""How a proposal stands to those that are recommended for the same table."""

from collections.abc import Sequence

from idlint.advise.recommend import combine
from idlint.model.edits import (
    AddIndex,
    DropColumn,
    DropIndex,
    Edit,
    IntegerKey,
    RowidAlias,
    UseRowid,
    UseWithoutRowid,
)
from idlint.model.finding import Proposal

#: A table's recommended proposals, each with the rule that it comes from.
Fixes = Sequence[tuple[Proposal, str]]


def ruled_out(proposal: Proposal, fixes: Fixes) -> str:
    """A sentence on why it is not to be made as well as the fixes; empty if it can be."""
    is_fix = any(fix.id == proposal.id for fix, _ in fixes)
    for fix, rule in fixes:
        if includes(fix, proposal) or (not is_fix and _makes_needless(fix, proposal)):
            return f"Nothing more: the fix for this table's {rule} settles this too."
        if not is_fix and any(_undoes(a, b) or _undoes(b, a) for a in fix.edits for b in proposal.edits):
            return f"Nothing for now: a change would go against the fix for this table's {rule}."
    return ""


def includes(one: Proposal, other: Proposal) -> bool:
    """Whether it does all that the other does, as widening an index also drops the narrow one."""
    return not one.requires and set(other.edits) < set(one.edits)


def replaced(proposal: Proposal, fixes: Fixes) -> str:
    """A sentence that names the fixes which it would make needless; empty if there are none."""
    rules = dict.fromkeys(
        rule for fix, rule in fixes if includes(proposal, fix) or _makes_needless(proposal, fix)
    )
    return f"It would take the place of the fix for {' and '.join(rules)}." if rules else ""


def _makes_needless(one: Proposal, other: Proposal) -> bool:
    return not set(combine([other])) <= set(combine([one, other]))


def _undoes(one: Edit, other: Edit) -> bool:
    match one, other:
        case DropIndex(dropped), AddIndex(added):
            return dropped == added
        case DropColumn(column), AddIndex(_, columns):
            return column in columns
    return isinstance(one, UseWithoutRowid) and isinstance(other, UseRowid | IntegerKey | RowidAlias)
