"""`check`'s page: the verdict, then a card for each table, which is open if the table is shown in full."""

from collections import Counter
from collections.abc import Iterable, Iterator

import htpy as h

from idlint import rules
from idlint.model.finding import Report
from idlint.model.location import Location
from idlint.report.advice import FindingAdvice, TopicAdvice
from idlint.report.html.markup import block, chip, code, diff, document, folded, prose, row, table
from idlint.report.html.measured import measured
from idlint.report.option import Option, figure_tables, unmeasured
from idlint.report.remarks import Block, Listing
from idlint.report.view import ReportView
from idlint.report.visible import visible

#: With more tables than this, the page starts with a count for each rule.
_FEW_TABLES = 3
#: Unless verbose, later tables have figures only: pictures add some 50 kB each.
_TABLES_WITH_PICTURES = 50
#: Characters on each side of the marked word, in a line of a minified dump.
_EXCERPT = 100


def render(report: Report, *, verbose: bool = False) -> str:
    view = ReportView(report, verbose=verbose)
    tables, featured = view.topics.values(), set(view.featured)
    drawn = len(tables) if verbose else _TABLES_WITH_PICTURES
    schemas = ((code(schema.path), f" ({schema.engine.title}). ") for schema in report.schemas)
    gaps = (h.li[code(i.location), " ", prose(i.reason)] for i in (*report.unchecked, *report.skipped))
    remarks = " ".join([*view.caveats, view.not_shown]).strip()
    content = [
        h.h1[view.tally],
        h.p(".lead")[chip(view.result), " ", schemas, prose(remarks)],
        _rules(view) if len(tables) > _FEW_TABLES else None,
        (_card(own, is_open=own in featured, with_pictures=n < drawn) for n, own in enumerate(tables)),
        len(tables) > drawn
        and report.measured_seconds is not None
        and h.p(".aside")[prose(f"Only the first {drawn} tables have pictures; `--verbose` draws them all.")],
        h.section(".card")[h.h2[view.gaps], h.ul(".plain")[gaps]] if view.gaps else None,
    ]
    return document(view.tally, content, view.assumptions)


def _rules(view: ReportView) -> h.Element:
    counts = Counter((advice.finding.severity, advice.finding.rule) for advice in view.findings)
    rows = (
        row([chip(severity), " ", code(rule)], [prose(rules.document(rule).summary), f"{count:,}"])
        for (severity, rule), count in counts.items()
    )
    return h.section(".card")[table(["rule", "what it finds", "findings"], rows, "words")]


def _card(advice: TopicAdvice, *, is_open: bool, with_pictures: bool) -> h.Element:
    lead, others, findings = advice.lead, advice.others, [own.finding for own in advice.findings]
    facts = [
        advice.within,
        advice.kind * (advice.is_new or advice.is_migration),
        *dict.fromkeys(f.rule for f in findings),
    ]
    return h.details(".card", open=is_open)[
        h.summary[
            chip(min((finding.severity for finding in findings), key=lambda severity: severity.rank)),
            h.h2[visible(advice.name)],
            h.span(".aside")[visible(", ".join(filter(None, facts)))],
            h.span(".headline")[visible(advice.headline)] if advice.headline else None,
        ],
        (_finding(own, is_last=own is cause[-1]) for cause in advice.causes for own in cause),
        h.h3[lead.role.capitalize()] if lead else None,
        _blocks([*advice.fix(), *advice.migration, *unmeasured([lead])], lead),
        measured(figure_tables([lead, *others]), with_pictures=with_pictures),
        [h.h3["Other options"], map(_option, others)] if others else None,
    ]


def _blocks(blocks: Iterable[Block], under: Option | None = None) -> Iterator[h.Element]:
    """`under` is the option whose heading they follow, which makes its lead word needless."""
    for part in blocks:
        if isinstance(part, Listing):
            yield diff(part.lines) if part.language == "diff" else block("\n".join(part.lines))
        else:
            lead = (h.b[part.lead], " ") if part.word and not (under and part.word == under.role) else None
            yield h.p[lead, (prose(p) if isinstance(p, str) else code(p) for p in part.parts)]


def _finding(advice: FindingAdvice, *, is_last: bool) -> h.Element:
    """What findings with one cause share is said under the last of them."""
    finding, grounds = advice.finding, [*advice.evidence, *advice.proof]
    return h.div(class_=["finding", finding.severity])[
        h.p[h.strong[prose(finding.message)]],
        h.p(".aside")[h.b[finding.severity], " ", code(finding.rule), " at ", code(finding.location)],
        _excerpt(finding.location, finding.label),
        _blocks([*advice.asides, *advice.rows, *advice.repair] if is_last else []),
        folded("Proof" if finding.proof else "Evidence", _blocks(grounds)) if grounds else None,
    ]


def _excerpt(place: Location, label: str) -> h.Node:
    if not place.text:
        return h.p[prose(label)] if label else None
    start, end = place.column - 1, place.column - 1 + place.length
    before, after = place.text[:start].expandtabs(1).lstrip(), place.text[end:].expandtabs(1).rstrip()
    line = h.code[
        "\u2026" * (len(before) > _EXCERPT) + visible(before[-_EXCERPT:]),
        h.mark[visible(place.text[start:end])],
        visible(after[:_EXCERPT]) + "\u2026" * (len(after) > _EXCERPT),
    ]
    return h.pre(".excerpt")[line, h.span[prose(label)] if label else None]


def _option(option: Option) -> h.Element:
    return folded(
        [h.strong[visible(option.title)], " ", chip(option.verdict), " ", code(option.proposals[0].id)],
        _blocks([*option.instructions, *option.diff(context=3), *unmeasured([option])], option),
    )
