"""An id on a link table that nothing refers to."""

from collections.abc import Iterator

from idlint.checks import sizes
from idlint.checks.links import as_link, is_confirmed_unique
from idlint.checks.proposals import listed
from idlint.checks.rule import Rule, TableSubject
from idlint.evidence.references import implied_parent
from idlint.model.edits import DropSurrogateKey
from idlint.model.evidence import Confidence
from idlint.model.finding import Finding, ProposalKind, Severity
from idlint.model.measurement import KEY_COSTS


def check(subject: TableSubject) -> Iterator[Finding]:
    table, link = subject.table, as_link(subject.schema, subject.table)
    if link is None or link.surrogate is None or subject.key(link.surrogate).exposed:
        return
    others = [index for index in table.indexes if index.unique and index is not table.primary_index]
    if any(set(index.columns) != set(link.pair) or index.where for index in others):
        return
    pair = others[0].columns if others else link.pair
    is_small = sizes.least_row_size(table) <= sizes.guideline(subject.profile.page_size)
    if not is_small or not all(table.column(end).not_null for end in pair) or _is_referred_to(subject):
        return
    is_known = bool(others) or link.is_bare or is_confirmed_unique(subject.schema, table, pair)
    if link.may_be_event and not is_known:
        return
    advice = (
        f"Drop {link.surrogate} and make {listed(pair)} the primary key. Code that reads or writes"
        f" {link.surrogate} must use the pair instead."
    )
    yield subject.finding(
        f"{table.name}.{link.surrogate} is a key that no table refers to",
        (link.surrogate,),
        subject.propose(
            ProposalKind.DROP_SURROGATE_KEY,
            DropSurrogateKey(link.surrogate, pair),
            KEY_COSTS,
            title="pair as key",
            advice=advice,
            breaks=True,
        ),
        # Several ORMs cannot do without the id.
        severity=Severity.NOTE if table.model else Severity.WARNING,
        confidence=Confidence.LIKELY if is_known else Confidence.POSSIBLE,
        label=f"{listed(pair)} can identify the row" + ("" if is_known else ", if it never repeats"),
    )


def _is_referred_to(subject: TableSubject) -> bool:
    schema, name = subject.schema, subject.table.name
    if "implied parents" not in subject.memo:
        implied = (implied_parent(schema, table, c) for table in schema.tables for c in table.columns)
        subject.memo["implied parents"] = {parent for parent, _ in filter(None, implied)}
    return bool(schema.references_to(name)) or name in subject.memo["implied parents"]


RULE = Rule(
    "needless-surrogate-key",
    Severity.WARNING,
    on_table=check,
    breaks_queries=True,
    speculative=(ProposalKind.DROP_SURROGATE_KEY,),
)
