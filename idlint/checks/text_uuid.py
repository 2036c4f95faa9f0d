"""A UUID spelt out as text."""

from collections.abc import Iterator

from idlint.checks import proposals
from idlint.checks.rule import Rule, TableSubject
from idlint.evidence import rows
from idlint.evidence.restraint import HANDED_OUT
from idlint.model import names
from idlint.model.edits import BinaryUuid
from idlint.model.evidence import Confidence, Evidence, Key, Source, UseKind
from idlint.model.finding import Finding, ProposalKind, Severity
from idlint.model.measurement import SIZE_ALONE
from idlint.model.schema import Column, Kind, Table

_TEXT_SIZES = (32, 36)


def check(subject: TableSubject) -> Iterator[Finding]:
    table = subject.table
    for name in dict.fromkeys(part.column for index in table.unique_indexes for part in index.parts):
        column = table.column(name) if name else None
        if column is None or not (found := _text_size(column, subject.key(column.name))):
            continue
        size, confidence = found
        key = subject.key(column.name)
        if not _holds_only_uuids(table, column, key):
            continue
        advice = f"Store {column.name}, and the columns that refer to it, as " + (
            "uuid. Queries may still bind its text, but not use text functions or LIKE on it."
            if subject.schema.engine.has_native_uuid
            else "16 bytes. Every query that binds, compares or returns one must convert it."
        )
        yield subject.finding(
            f"{table.name}.{column.name} spends {size} characters on a 16-byte id",
            (column.name,),
            subject.propose(
                ProposalKind.BINARY_UUID,
                BinaryUuid(column.name),
                SIZE_ALONE,
                title="16 bytes",
                advice=advice,
                detail=column.name,
                breaks=True,
            ),
            confidence=confidence,
            label=proposals.cite(key) if key.generator else column.type,
            evidence=key.evidence,
        )


def _holds_only_uuids(table: Table, column: Column, key: Key) -> bool:
    """Weaker evidence counts too: a DEFAULT that the code mostly overrides still fills some rows."""
    return (
        not any(use.kind in (UseKind.SUPPLIED, UseKind.CUT) for use in key.uses)
        and all(_makes_a_uuid(item) for item in key.evidence if item.source is not Source.NAME)
        and (table.sample is None or rows.are_text_uuids(table.sample, column))
    )


def _makes_a_uuid(item: Evidence) -> bool:
    is_hex = item.generator.name == "random" and item.size == 32 and item.source in (Source.DDL, Source.ROWS)
    return not item.affixed and (is_hex or (item.generator.is_uuid and item.size in (None, 16, *_TEXT_SIZES)))


def _text_size(column: Column, key: Key) -> tuple[int, Confidence] | None:
    is_only_shared = any(use.kind is UseKind.SHARED and str(use) == key.stays_random for use in key.uses)
    is_secret = key.stays_random not in ("", HANDED_OUT) and not (key.exposed or is_only_shared)
    if column.kind is not Kind.TEXT or key.copies or key.conflict or is_secret:
        return None
    size = column.size.value if column.size else None
    if key.generator is None:
        is_shaped = column.length == 36 and names.is_named_like_id(column) and size in (None, 36)
        return (36, Confidence.POSSIBLE) if is_shaped and column.type.upper().startswith("CHAR") else None
    if key.confidence is Confidence.POSSIBLE:
        return None
    if key.generator.is_uuid and size in (None, *_TEXT_SIZES):
        return size or (32 if column.length == 32 else 36), key.confidence
    is_hex = key.generator.name == "random" and size == 32 and "hex" in (column.default or "").lower()
    return (32, key.confidence) if is_hex else None


RULE = Rule(
    "text-uuid",
    Severity.WARNING,
    on_table=check,
    breaks_queries=True,
    speculative=(ProposalKind.BINARY_UUID,),
)
