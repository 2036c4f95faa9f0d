"""WITHOUT ROWID rows too large for an index B-tree."""

from collections.abc import Iterator

from idlint.checks import proposals, sizes
from idlint.checks.rule import Rule, TableSubject
from idlint.model.engine import Dialect
from idlint.model.evidence import Confidence, Source
from idlint.model.finding import Finding, Severity
from idlint.model.schema import Column

_HOW_KNOWN = {
    Source.DECLARED: "as declared",
    Source.ROWS: "in the sampled rows",
    Source.DDL: "by its definition",
}


def check(subject: TableSubject) -> Iterator[Finding]:
    table, page = subject.table, subject.profile.page_size
    size = sizes.least_row_size(table)
    if not table.without_rowid or size <= sizes.guideline(page):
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


def _label(column: Column) -> str:
    how = _HOW_KNOWN.get(column.size.source) if column.size else None
    return f"{sizes.known_size(column):,} bytes" + (f", {how}" if how else "")


RULE = Rule("oversize-without-rowid", Severity.ERROR, on_table=check, dialects=(Dialect.SQLITE,))
