"""WITHOUT ROWID rows too large for an index B-tree."""

from collections.abc import Iterator
from dataclasses import replace

from idlint.checks import proposals, sizes
from idlint.checks.rule import Rule, TableSubject
from idlint.model import names
from idlint.model.engine import Dialect
from idlint.model.evidence import Confidence, Source
from idlint.model.finding import Finding, Severity
from idlint.model.measurement import SupposedSize
from idlint.model.schema import Column

_HOW_KNOWN = {
    Source.DECLARED: "as declared",
    Source.ROWS: "in the sampled rows",
    Source.DDL: "by its definition",
}


def check(subject: TableSubject) -> Iterator[Finding]:
    if subject.table.without_rowid:
        yield from list(_known(subject)) or _likely(subject)


def _known(subject: TableSubject) -> Iterator[Finding]:
    table, page = subject.table, subject.profile.page_size
    size = sizes.least_row_size(table)
    if size <= sizes.guideline(page):
        return
    # The key's index would repeat the whole row.
    if sizes.least_size(map(table.column, table.primary_key)) * 2 > size:
        return
    limit = sizes.largest_local_record(page)
    overflows = size > limit
    harm = f"overflow its pages above {limit:,}" if overflows else f"suit it up to {sizes.guideline(page):,}"
    largest = max((c for c in table.columns if not c.generated), key=lambda c: sizes.known_size(c) or 0)
    is_declared = largest.size is not None and largest.size.source is not Source.ROWS
    yield subject.finding(
        f"{table.name} is WITHOUT ROWID with rows of {size:,} bytes; rows {harm}",
        (largest.name,),
        proposals.use_rowid(subject),
        severity=Severity.ERROR if overflows else Severity.WARNING,
        confidence=Confidence.PROVEN if is_declared else Confidence.LIKELY,
        label=_label(largest),
    )


def _likely(subject: TableSubject) -> Iterator[Finding]:
    """A column of unknown size that is made for large values."""
    table, page = subject.table, subject.profile.page_size
    limit = sizes.largest_local_record(page)
    room = limit - sizes.least_row_size(table)
    unknown = (c for c in table.columns if sizes.known_size(c) is None and c.name not in table.primary_key)
    large = (c for c in unknown if names.is_made_for_large_values(c) and (c.length or limit) > room)
    if room < limit // 2 or (column := next(large, None)) is None:
        return
    # Round figures, each clear of the limit whatever the row's other columns hold.
    above = min(round(limit * 1.2, -1), column.length or 2 * limit)
    supposed = SupposedSize(column.name, int(above), round(room // 2, -1))
    proposal = proposals.use_rowid(subject)
    yield subject.finding(
        f"if {column.name} takes a row past {limit:,} bytes, {table.name} overflows its WITHOUT ROWID pages",
        (column.name,),
        replace(
            proposal,
            criteria=replace(proposal.criteria, supposed=supposed),
            caveats=(f"{supposed.above:,} bytes in {column.name} (assumed)",),
        ),
        confidence=Confidence.POSSIBLE,
        label="made for large values, and nothing shows their size",
        hint=f"Say how large it usually is: `-- idlint: bytes=2000` on its line, or `bytes` under"
        f" [tables.{table.name}.columns.{column.name}] in idlint.toml. Or give real rows with --db.",
    )


def _label(column: Column) -> str:
    how = _HOW_KNOWN.get(column.size.source) if column.size else None
    return f"{sizes.known_size(column):,} bytes" + (f", {how}" if how else "")


RULE = Rule("oversize-without-rowid", Severity.ERROR, on_table=check, dialects=(Dialect.SQLITE,))
