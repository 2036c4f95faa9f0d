"""One piece of advice for each table."""

from collections.abc import Iterable, Iterator, Sequence

from idlint import edit
from idlint.checks.registry import RULES
from idlint.model.edits import (
    AddIndex,
    BinaryUuid,
    DropSurrogateKey,
    Edit,
    IntegerKey,
    RowidAlias,
    TimeOrderKey,
    UseRowid,
)
from idlint.model.evidence import Confidence
from idlint.model.finding import Finding, Proposal, Recommendation, Severity
from idlint.model.measurement import Verdict
from idlint.model.profile import Target
from idlint.model.schema import Schema


def recommend(
    schema: Schema, findings: Sequence[Finding], target: Target, *, is_new: bool
) -> Recommendation | None:
    """What to do about one table's ranked findings; None if nothing."""
    table = findings[0].table
    wanted = {p.id: p for finding in findings for p in _choice(finding, is_new=is_new) if p.table == table}
    chosen = _without_needless(list(wanted.values()))
    while chosen:
        edits = combine(chosen)
        try:
            is_as_proposed = len(chosen) == 1 and edits == chosen[0].edits
            edited = chosen[0] if is_as_proposed else edit.apply(schema, table, edits, target)
        except edit.EditError:
            # Each can be made alone. The least urgent waits for the next run.
            chosen.pop()
            continue
        return Recommendation(
            schema.path, table, tuple(chosen), edits, edited.current_ddl, edited.ddl, is_new
        )
    return None


def combine(proposals: Sequence[Proposal]) -> tuple[Edit, ...]:
    """The edits of several proposals for one table, less those that another makes needless."""
    edits = tuple(dict.fromkeys(item for proposal in proposals for item in proposal.edits))
    return tuple(item for item in edits if not _is_needless(item, edits))


def _choice(finding: Finding, *, is_new: bool) -> Iterator[Proposal]:
    """The best proposal that is safe to apply by default, and those that require it."""
    # A folded finding is as true as the warning that stands for it.
    is_note = finding.severity is Severity.NOTE and not finding.folded_into
    if is_note or finding.confidence is Confidence.POSSIBLE:
        return
    best = next(
        (p for p in finding.proposals if not p.requires and _is_sound(p, finding, is_new=is_new)),
        None,
    )
    if best:
        yield best
        yield from (p for p in finding.proposals if p.requires == (best.id,))


def _is_sound(proposal: Proposal, finding: Finding, *, is_new: bool) -> bool:
    if proposal.obstacle or proposal.slows or (proposal.changes_code and not is_new):
        return False
    found = proposal.measurement
    if proposal.kind in RULES[finding.rule].speculative:
        return proposal.verdict is Verdict.CONFIRMED and not (found and found.is_close_call)
    if finding.correctness or proposal.verdict is Verdict.CONFIRMED:
        return True
    if found is None:
        return proposal.verdict is Verdict.UNMEASURED and not proposal.outcome.was_tried
    return proposal.verdict is Verdict.TRADE_OFF and (found.has_certain_gain or not found.is_close_call)


def _without_needless(proposals: list[Proposal]) -> list[Proposal]:
    edits = [item for proposal in proposals for item in proposal.edits]
    return [p for p in proposals if not any(_is_needless(item, edits) for item in p.edits)]


def _is_needless(item: Edit, edits: Iterable[Edit]) -> bool:
    return any(other is not item and _absorbs(other, item) for other in edits)


def _absorbs(other: Edit, item: Edit) -> bool:
    if isinstance(other, DropSurrogateKey):
        if isinstance(item, AddIndex):
            return set(item.columns) == set(other.key) or item.columns == other.key[:1]
        is_on_id = isinstance(item, TimeOrderKey | BinaryUuid | RowidAlias) and item.column == other.column
        return is_on_id or isinstance(item, UseRowid | IntegerKey)
    if isinstance(other, AddIndex) and isinstance(item, AddIndex) and other != item:
        leads = other.columns[: len(item.columns)] == item.columns
        return leads and not item.unique and (other.unique or other.columns != item.columns)
    return False
