"""`check`'s page: the verdict, then a card for each table, of which the first few are open."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import htpy as h

from idlint import rules
from idlint.model.evidence import CodeChange
from idlint.model.finding import NOT_RUN, Finding, Proposal, Report
from idlint.model.location import Location
from idlint.model.measurement import Outcome
from idlint.report import figures, remarks
from idlint.report.digest import TableAdvice, ddl_diff, plural, tally
from idlint.report.html.markup import block, chip, code, diff, document, folded, prose, row, table
from idlint.report.html.measured import Column, measured
from idlint.report.visible import visible

_OPEN_TABLES = 3
#: Unless verbose, later tables have figures only: pictures add some 50 kB each.
_TABLES_WITH_PICTURES = 50
#: Characters on each side of the marked word, in a line of a minified dump.
_EXCERPT = 100


def render(report: Report, *, verbose: bool = False) -> str:
    tables = remarks.listed_tables(report, verbose=verbose)
    drawn = len(tables) if verbose else _TABLES_WITH_PICTURES
    cards = (
        _Card(report, advice).element(is_open=n < _OPEN_TABLES, with_pictures=n < drawn)
        for n, advice in enumerate(tables)
    )
    shown = [finding for advice in tables for finding in advice.findings]
    content = [
        h.h1[tally(report)],
        h.p(".lead")[_standing(report, shown)],
        _rules(shown) if len(tables) > _OPEN_TABLES else None,
        cards,
        len(tables) > drawn
        and report.measured_seconds is not None
        and h.p(".aside")[prose(f"Only the first {drawn} tables have pictures; `--verbose` draws them all.")],
        _unchecked(report),
    ]
    return document(tally(report), content, figures.assumptions(report))


def _standing(report: Report, shown: Sequence[Finding]) -> Iterator[h.Node]:
    yield [chip("fails" if report.exit_code else "passes"), " "]
    for schema in report.schemas:
        guess = ", a guess" * schema.layout.guessed_dialect
        yield [code(schema.path), f" ({figures.engine_name(schema.dialect)}{guess}). "]
    yield remarks.left_out(report, len(report.findings) - len(shown))


def _rules(findings: Sequence[Finding]) -> h.Element:
    counts = Counter((f.severity, f.rule) for f in sorted(findings, key=lambda f: f.severity.rank))
    rows = (
        row([chip(severity), " ", code(rule)], [prose(rules.document(rule).summary), f"{count:,}"])
        for (severity, rule), count in counts.items()
    )
    return h.section(".card")[table(["rule", "what it finds", "findings"], rows, "words")]


def _unchecked(report: Report) -> h.Node:
    items = [h.li[code(i.location), " ", prose(i.reason)] for i in (*report.unchecked, *report.skipped)]
    title = f"{plural(len(items), 'place')} could not be checked in full"
    return h.section(".card")[h.h2[title], h.ul(".plain")[items]] if items else None


@dataclass(frozen=True, slots=True)
class _Card:
    report: Report
    advice: TableAdvice

    def element(self, *, is_open: bool, with_pictures: bool) -> h.Element:
        columns = self._columns()
        return h.details(".card", open=is_open)[
            self._summary(),
            map(_finding, self.advice.findings),
            self._fix(),
            _unmeasured(remarks.chosen_outcome(self.advice)),
            measured(columns, with_pictures=with_pictures) if columns else None,
            [h.h3["Other options"], map(_option, others)] if (others := self._others()) else None,
        ]

    @property
    def _is_new(self) -> bool:
        return (self.advice.schema, self.advice.table) in self.report.new_tables

    def _summary(self) -> h.Element:
        lead, outcome = self.advice.findings[0], remarks.chosen_outcome(self.advice)
        facts = [
            *([self.advice.schema] if len(self.report.schemas) > 1 else []),
            *(["new table"] if self._is_new else []),
            *dict.fromkeys(finding.rule for finding in self.advice.findings),
        ]
        gain = (
            outcome and outcome.measurement and not lead.correctness and figures.headline(outcome.measurement)
        )
        return h.summary[
            chip(min((finding.severity for finding in self.advice.findings), key=lambda s: s.rank)),
            h.h2[visible(self.advice.table)],
            h.span(".aside")[visible(", ".join(facts))],
            h.span(".headline")[gain] if gain else None,
        ]

    def _fix(self) -> Iterator[h.Node]:
        if not (chosen := remarks.chosen(self.advice)):
            return
        yield h.h3["Fix" if self.advice.recommendation else "Option"]
        yield [h.p[prose(remarks.instruction(proposal))] for proposal in chosen]
        yield map(_code_change, dict.fromkeys(c for proposal in chosen for c in proposal.code_changes))
        edited = self.advice.recommendation or chosen[0]
        if edited.ddl == edited.current_ddl:
            return
        yield diff(ddl_diff(edited.current_ddl, edited.ddl, context=3))
        schema = self.report.schema(self.advice.schema)
        if model := schema.table(self.advice.table).model:
            yield h.p["Its DDL comes from the model at ", code(model), ": start there."]
        if self._is_new:
            yield h.p["The table is new, so edit its statement."]
        else:
            yield h.p["A database that has this table needs a migration. To write it:"]
            yield block(remarks.migrate_command(schema, chosen))

    def _others(self) -> list[Proposal]:
        chosen = {proposal.id for proposal in remarks.chosen(self.advice)}
        own = {p.id: p for finding in self.advice.findings for p in finding.proposals}
        return [proposal for name, proposal in own.items() if name not in chosen]

    def _columns(self) -> list[Column]:
        prices = {p.id for finding in self.advice.findings if finding.correctness for p in finding.proposals}
        chosen, others = remarks.chosen(self.advice), self._others()
        candidates = [(chosen, remarks.chosen_outcome(self.advice)), *(((p,), p.outcome) for p in others)]
        return [
            Column(
                " + ".join(dict.fromkeys(proposal.title for proposal in proposals)),
                None if all(proposal.id in prices for proposal in proposals) else outcome.verdict,
                outcome.measurement,
            )
            for proposals, outcome in candidates
            if outcome and outcome.measurement
        ]


def _unmeasured(outcome: Outcome | None) -> h.Node:
    if outcome and outcome.reason and outcome != NOT_RUN:
        return h.p(".aside")[prose(f"Not measured: {outcome.reason}.")]
    return None


def _finding(finding: Finding) -> h.Element:
    grounds: list[h.Node] = [
        h.p[visible(item.generator.label), " at ", code(item.location), ": ", prose(item.note)]
        for item in finding.evidence
    ]
    if proof := finding.proof:
        grounds.append(h.p[prose(f"Proved on {figures.engine_name(proof.engine)}: {proof.result}")])
        grounds.append(block("\n".join(line.rstrip(";") + ";" for line in proof.statements)))
    asides = remarks.asides(finding)
    return h.div(class_=["finding", finding.severity])[
        h.p[h.strong[prose(finding.message)]],
        h.p(".aside")[h.b[finding.severity], " ", code(finding.rule), " at ", code(finding.location)],
        _excerpt(finding.location, finding.label),
        h.p[prose(asides)] if asides else None,
        folded("Proof" if proof else "Evidence", grounds) if grounds else None,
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


def _code_change(change: CodeChange) -> h.Node:
    callers = ", ".join(map(str, change.other_callers))
    return [
        h.p["In ", code(change.location), ":"],
        diff([f"-{change.location.text.strip()}", f"+{change.replacement.strip()}"]),
        h.p(".aside")["Note: ", prose(change.note)] if change.note else None,
        h.p["This leaves its other callers as they are: ", code(callers)] if callers else None,
    ]


def _option(proposal: Proposal) -> h.Element:
    changed = ddl_diff(proposal.current_ddl, proposal.ddl, context=3)
    return folded(
        [h.strong[visible(proposal.title)], " ", chip(proposal.verdict), " ", code(proposal.id)],
        [
            h.p[prose(remarks.instruction(proposal))],
            diff(changed) if changed else None,
            _unmeasured(proposal.outcome),
        ],
    )
