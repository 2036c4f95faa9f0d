"""Why a script is refused, when its rehearsal has lost something."""

from dataclasses import asdict

from idlint.errors import RefusedError
from idlint.rehearse.losses import Loss, LossKind

_DAMAGE = {
    LossKind.ROWS: "{table} went from {before:,} rows to {after:,}",
    LossKind.VALUES: "a value, a type or a rowid in {table} changed",
    LossKind.ROWIDS: "a value, a type or a rowid in {table} changed",
    LossKind.SEQUENCE: "the AUTOINCREMENT sequence of {table} fell",
    LossKind.ORPHANS: "a foreign key of {table} no longer holds",
    LossKind.OBJECT_GONE: "{detail} {subject} is not as it should be",
    LossKind.OBJECT_DIFFERS: "{detail} {subject} is not as it should be",
    LossKind.TRIGGER_ORDER: "the triggers on {table} would fire in another order",
    LossKind.VIEW_FAILS: "view {table} would fail: {detail}",
    LossKind.FULL_TEXT_FAILS: "full-text index {table} would fail: {detail}",
    LossKind.TRIGGER_FAILS: "a trigger on {subject} {table} would fail: {detail}",
    LossKind.VIEW_ROWS: "view {table} went from {before:,} rows to {after:,}",
}
_BEHAVIOUR = {
    LossKind.WRITE_REJECTED: "it works now, and would fail ({})",
    LossKind.WRITE_ACCEPTED: "it fails now ({}), and would not",
    LossKind.EFFECT_LOST: "now {}, and afterwards not",
    LossKind.EFFECT_GAINED: "afterwards {}, and now not",
    LossKind.DEFAULT_FORM: "the values would have another {}",
}


class BehaviourError(RefusedError):
    """A statement would do something else after the migration."""


def refusal(loss: Loss) -> RefusedError:
    """For any loss but a failed statement, which each engine's planner words itself."""
    if loss.kind in _BEHAVIOUR:
        how = _BEHAVIOUR[loss.kind].format(loss.detail)
        return BehaviourError(f"The migration would change what {loss.subject} does: {how}.")
    return RefusedError(f"The rehearsal failed: {_DAMAGE[loss.kind].format_map(asdict(loss))}.")
