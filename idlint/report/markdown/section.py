"""One table's section: what is wrong, the figures, and the change to make."""

import html
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from urllib.parse import quote

from idlint.migrate.migration import Migration
from idlint.model.evidence import CodeChange
from idlint.model.finding import NOT_RUN, Finding, Proposal, ProposalKind, Report
from idlint.model.location import Location
from idlint.model.measurement import Measurement, Outcome
from idlint.report import figures
from idlint.report.digest import TableAdvice, ddl_diff, plural
from idlint.report.markdown.markup import block, code, folded, html_code, prose, table
from idlint.report.remarks import (
    asides,
    chosen,
    chosen_outcome,
    instruction,
    migrate_command,
    statement,
)

_MOST_DIFF_LINES = 40
_LONGEST_DIFF_LINE = 600
_MOST_CODE_CHANGES = 3
#: A longer script would crowd the other tables out of a comment. Its command stands in for it.
_LONGEST_SCRIPT = 12_000


def cite(place: Location, blob_url: str | None) -> str:
    """A file and line; a link, if the address of the commit's files is known."""
    if blob_url is None or os.path.isabs(place.path):  # noqa: PTH117
        return code(str(place))
    return f"[{code(str(place))}]({blob_url}/{quote(os.fsencode(place.path))}#L{place.line})"


@dataclass(frozen=True, slots=True)
class Section:
    report: Report
    advice: TableAdvice
    #: The rehearsed script for the recommendation, or why there is none.
    migration: Migration | str | None
    blob_url: str | None

    @property
    def heading(self) -> str:
        where = f" in {code(self.advice.schema)}" if len(self.report.schemas) > 1 else ""
        return f"#### {'New table' if self._is_new else 'Table'} {code(self.advice.table)}{where}"

    @property
    def line(self) -> str:
        """The table in a few words of HTML."""
        lead, *others = self.advice.findings
        measurement = self._outcome and self._outcome.measurement
        parts = [f"{html_code(self.advice.table)} at {html_code(str(lead.location))}"]
        if others:
            parts.append(f", with {plural(len(others), 'more finding')}")
        if measurement and not lead.correctness:
            parts.append(f" &mdash; {figures.headline(measurement)}")
        return "".join(parts)

    @property
    def body(self) -> str:
        findings = "\n".join(map(self._finding, self.advice.findings))
        return "\n\n".join((findings, *self._figures(), *self._fix(), *self._details()))

    @property
    def _is_new(self) -> bool:
        return (self.advice.schema, self.advice.table) in self.report.new_tables

    @property
    def _chosen(self) -> tuple[Proposal, ...]:
        return chosen(self.advice)

    @property
    def _outcome(self) -> Outcome | None:
        return chosen_outcome(self.advice)

    def _finding(self, finding: Finding) -> str:
        said = prose(f"{statement(finding)} {asides(finding)}")
        place = cite(finding.location, self.blob_url)
        return f"- **{finding.severity}** {code(finding.rule)} at {place}: {said}"

    def _figures(self) -> Iterator[str]:
        if (outcome := self._outcome) is None:
            return
        if outcome.measurement is None:
            if self.report.measured_seconds is not None or outcome.reason != NOT_RUN.reason:
                yield f"Not measured: {prose(outcome.reason or '')}."
            return
        title = " + ".join(dict.fromkeys(prose(proposal.title) for proposal in self._chosen))
        is_price = all(finding.correctness for finding in self.advice.findings)
        yield _comparison(
            [(f"{title} ({'its price' if is_price else outcome.verdict})", outcome.measurement)]
        )

    def _fix(self) -> Iterator[str]:
        recommended = self.advice.recommendation
        for proposal in self._chosen:
            yield f"**{'Fix' if recommended else 'Option'}:** {prose(instruction(proposal))}"
        changes = list(dict.fromkeys(change for proposal in self._chosen for change in proposal.code_changes))
        for change in changes[:_MOST_CODE_CHANGES]:
            yield from self._code_change(change)
        if others := changes[_MOST_CODE_CHANGES:]:
            yield f"Likewise at {self._places([change.location for change in others])}."
        edited = recommended or next(iter(self._chosen), None)
        if edited and edited.ddl != edited.current_ddl:
            yield self._how()
            yield _diff(ddl_diff(edited.current_ddl, edited.ddl, context=3))
            if not self._is_new:
                yield from self._migration()

    def _code_change(self, change: CodeChange) -> Iterator[str]:
        yield f"In {cite(change.location, self.blob_url)}:"
        yield _diff([f"-{change.location.text.strip()}", f"+{change.replacement.strip()}"])
        if change.note:
            yield f"**Note:** {prose(change.note)}"
        if change.other_callers:
            yield f"This leaves its other callers as they are: {self._places(change.other_callers)}."

    def _how(self) -> str:
        own = self.report.schema(self.advice.schema).table(self.advice.table)
        drops_index = any(proposal.kind is ProposalKind.DROP_INDEX for proposal in self._chosen)
        if self._is_new:
            only_index = drops_index and len(self._chosen) == 1
            place = next((f.location for f in self.advice.findings if only_index and f.index), own.location)
            sentences = [f"The table is new, so edit this statement, at {cite(place, self.blob_url)}."]
        else:
            sentences = ["A database that has this table needs a migration."]
            if drops_index:
                sentences.append("If the index has not shipped yet, just remove its statement.")
        if own.model:
            sentences.append(
                f"Its DDL comes from the model at {cite(own.model, self.blob_url)}: start there."
            )
        return " ".join(sentences)

    def _migration(self) -> Iterator[str]:
        migration = self.migration
        command = block(migrate_command(self.report.schema(self.advice.schema), self._chosen), "sh")
        if isinstance(migration, Migration) and migration.steps and len(migration.script) <= _LONGEST_SCRIPT:
            rehearsal = migration.rehearsal
            state = f"rehearsed on {figures.engine_name(rehearsal.engine)}" if rehearsal else "not rehearsed"
            parts = (block(migration.script, "sql"), "To write it into the project:", command)
            yield folded(f"The migration, {html.escape(state)}", "\n\n".join(parts))
        elif isinstance(migration, str):
            yield f"idlint could not write that migration here: {prose(migration)} To try again:"
            yield command
        else:
            yield "To write it:"
            yield command

    def _details(self) -> Iterator[str]:
        parts = [part for finding in self.advice.findings for part in self._grounds(finding)]
        if measurement := self._outcome and self._outcome.measurement:
            facts = list(figures.explanations(measurement))
            parts += ["\n".join(f"- {prose(fact)}" for fact in facts)] if facts else []
        options = [part for finding in self.advice.findings for part in self._options(finding)]
        if parts or options:
            topics = [topic for topic, said in (("evidence", parts), ("other options", options)) if said]
            yield folded(" and ".join(topics).capitalize(), "\n\n".join(parts + options))

    def _grounds(self, finding: Finding) -> Iterator[str]:
        for item in finding.evidence[:3]:
            yield f"{prose(item.generator.label)} at {cite(item.location, self.blob_url)}: {prose(item.note)}"
        if proof := finding.proof:
            yield f"Proved on {prose(figures.engine_name(proof.engine))}: {prose(proof.result)}"
            yield block("\n".join(line.rstrip(";") + ";" for line in proof.statements), "sql")

    def _options(self, finding: Finding) -> Iterator[str]:
        chosen = {proposal.id for proposal in self._chosen}
        others = [proposal for proposal in finding.proposals if proposal.id not in chosen]
        for proposal in others:
            title = f"**{prose(proposal.title)}** ({proposal.verdict}, {code(proposal.id)})"
            yield f"{title}: {prose(instruction(proposal))}"
        # Only figures from one size can share a "now" column.
        for rows in dict.fromkeys(p.measurement.rows for p in others if p.measurement):
            alike = ((p, p.measurement) for p in others if p.measurement and p.measurement.rows == rows)
            yield _comparison([(prose(proposal.title), measurement) for proposal, measurement in alike])

    def _places(self, places: Sequence[Location]) -> str:
        shown = ", ".join(cite(place, self.blob_url) for place in places[:10])
        return shown + (f" and {len(places) - 10} more" if len(places) > 10 else "")


def _comparison(columns: Sequence[tuple[str, Measurement]]) -> str:
    measurements = [measurement for _, measurement in columns]
    rows = [
        [
            f"&emsp;{row.label}" if row.is_detail else row.label,
            row.now,
            *(cell.text if cell.tone is figures.Tone.PLAIN else f"**{cell.text}**" for cell in row.cells),
        ]
        for row in figures.table_rows(measurements)
    ]
    conditions = f"<sub>{prose(figures.conditions(measurements[0]))}. Times and counts are per row.</sub>"
    return table(["", "now", *(title for title, _ in columns)], rows) + "\n\n" + conditions


def _diff(lines: list[str]) -> str:
    shown = [
        line if len(line) <= _LONGEST_DIFF_LINE else line[:_LONGEST_DIFF_LINE] + " ..." for line in lines
    ]
    if len(shown) > _MOST_DIFF_LINES:
        shown[_MOST_DIFF_LINES:] = [f" ... and {plural(len(shown) - _MOST_DIFF_LINES, 'more line')}"]
    return block("\n".join(shown), "diff")
