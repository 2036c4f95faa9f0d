"""Indexes that serve the same parent delete.

A delete scans a child once for each key that has no index. With six such keys, any one index gains a sixth
and all six gain nearly everything, so they are measured together. Other children are left out, as if they
had their indexes: each has a finding of its own.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from idlint.checks.proposals import listed, new_index
from idlint.checks.rule import Subject
from idlint.checks.unindexed_foreign_key import RULE, unindexed_keys
from idlint.measure.request import Request
from idlint.model.edits import AddIndex, Edit
from idlint.model.measurement import Outcome
from idlint.model.schema import ForeignKey, fold

_MOST_NAMED = 3


def together(request: Request) -> Request:
    """A lone index on a foreign key, with one on each of the table's other unindexed keys to that parent."""
    table = request.schema.table(request.table)
    keys = unindexed_keys(request.schema, table)
    own = next(_served(keys, request.edits), None)
    if own is None or len(request.edits) > 1:
        return request
    subject = Subject(RULE, request.schema, request.profile, table)
    shared = (key.columns for key in keys if fold(key.parent) == fold(own.parent))
    return replace(request, edits=tuple(new_index(subject, columns, unique=False) for columns in shared))


def explained(outcome: Outcome, asked: Request, measured: Request) -> Outcome:
    """The outcome, saying which indexes its figures take in, and which scans they leave out."""
    if (found := outcome.measurement) is None:
        return outcome
    schema, notes = asked.schema, []
    keys = list(_served(unindexed_keys(schema, schema.table(asked.table)), measured.edits))
    if len(measured.edits) > len(asked.edits):
        which = ", ".join(listed(key.columns) for key in keys)
        notes.append(f"an index on each of {which}, since one delete from {keys[0].parent} needs them all")
    for parent in dict.fromkeys(key.parent for key in keys):
        scanned = {c.name for c, key in schema.references_to(parent) if key in unindexed_keys(schema, c)}
        if others := sorted(scanned - {asked.table}):
            which = ", ".join(others) if len(others) <= _MOST_NAMED else f"{len(others)} other tables"
            notes.append(f"only this table's share of a delete from {parent}, which also scans {which}")
    return replace(outcome, measurement=replace(found, assumptions=(*notes, *found.assumptions)))


def _served(keys: Sequence[ForeignKey], edits: Sequence[Edit]) -> Iterator[ForeignKey]:
    added = {edit.columns for edit in edits if isinstance(edit, AddIndex) and not edit.unique}
    return (key for key in keys if key.columns in added)
