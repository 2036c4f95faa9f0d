"""The section of one migration or table: what is wrong, the figures, and the change to make."""

import html
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import quote

from idlint.migrate.migration import Migration
from idlint.model.location import Location
from idlint.model.prose import plural
from idlint.report.advice import FindingAdvice, TopicAdvice
from idlint.report.figures import HEADINGS, FigureTable, Tone, engine_name
from idlint.report.markdown.markup import block, code, folded, html_code, prose, table
from idlint.report.option import Option, figure_tables, unmeasured
from idlint.report.remarks import Block, Listing, Remark
from idlint.report.visible import cut, visible

_MOST_LINES, _LONGEST_DIFF_LINE = 40, 600
_MOST_CODE_CHANGES, _MOST_PLACES, _MOST_EVIDENCE = 3, 10, 3
#: A longer script would crowd the other tables out of a comment. Its command stands in for it.
_LONGEST_SCRIPT = 12_000


def cite(place: Location, blob_url: str | None) -> str:
    """A file and line; a link, if the address of the commit's files is known."""
    if blob_url is None or os.path.isabs(place.path):  # noqa: PTH117
        return code(str(place))
    return f"[{code(str(place))}]({blob_url}/{quote(os.fsencode(place.path))}#L{place.line})"


@dataclass(frozen=True, slots=True)
class TopicSection:
    advice: TopicAdvice
    #: The rehearsed script for the recommendation, or why there is none.
    migration: Migration | str | None
    blob_url: str | None
    #: A sentence gives the verdict, and the table of figures is folded away.
    is_brief: bool = False

    @property
    def heading(self) -> str:
        where = self.advice.within and f" in {code(self.advice.within)}"
        return f"#### {self.advice.kind.capitalize()} {code(self.advice.name)}{where}"

    def line(self, listed_for: FindingAdvice) -> str:
        """The table in a few words of HTML, with the place of the finding that it is listed for."""
        others = [advice for advice in self.advice.findings if advice is not listed_for]
        more = f", with {plural(len(others), 'more finding')}" if others else ""
        gain = self.advice.headline and f" &mdash; {prose(self.advice.headline, html_code)}"
        return f"{html_code(self.advice.name)} at {html_code(str(listed_for.finding.location))}{more}{gain}"

    @property
    def body(self) -> str:
        advice = self.advice
        if advice.is_migration:
            return "\n\n".join(
                (*(part for cause in advice.causes for part in self._cause(cause)), *self._details())
            )
        findings = "\n".join(map(self._finding, advice.findings))
        fix = map(self._block, (*unmeasured([advice.lead]), *advice.fix(_MOST_CODE_CHANGES, _MOST_PLACES)))
        if self.is_brief and advice.lead:
            figures = map(self._block, advice.lead.in_brief)
        else:
            figures = map(_figures, figure_tables([advice.lead]))
        return "\n\n".join((findings, *figures, *fix, *self._migration(), *self._details()))

    def _cause(self, alike: list[FindingAdvice]) -> Iterator[str]:
        first = alike[0]
        yield "\n".join(self._finding(advice, with_asides=False) for advice in alike)
        yield from map(self._block, (*first.asides, *first.rows, *first.repair))

    def _finding(self, advice: FindingAdvice, *, with_asides: bool = True) -> str:
        asides = map(str, advice.asides if with_asides else ())
        finding, said = advice.finding, prose(" ".join([advice.statement, *asides]))
        place = cite(finding.location, self.blob_url)
        return f"- **{finding.severity}** {code(finding.rule)} at {place}: {said}"

    def _migration(self) -> Iterator[str]:
        migration, steps = self.migration, [self._block(step) for step in self.advice.migration]
        if not steps:
            return
        if isinstance(migration, Migration) and migration.steps and len(migration.script) <= _LONGEST_SCRIPT:
            rehearsal = migration.rehearsal
            state = f"rehearsed on {engine_name(rehearsal.engine)}" if rehearsal else "not rehearsed"
            script = block(migration.script, "sql")
            yield folded(f"The migration, {html.escape(state)}", "\n\n".join([script, *steps]))
        elif isinstance(migration, str):
            yield f"idlint could not write that migration here: {prose(migration)} To try again:"
            yield steps[-1]
        else:
            yield from steps

    def _details(self) -> Iterator[str]:
        advice, others = self.advice, self.advice.others
        blocks = (part for own in advice.findings for part in (*own.evidence[:_MOST_EVIDENCE], *own.proof))
        grounds = [self._block(part) for part in dict.fromkeys(blocks)]
        grounds += map(_figures, figure_tables([advice.lead] if self.is_brief else []))
        if (tables := figure_tables([advice.lead, *others])) and tables[0].notes:
            grounds.append("\n".join(f"- {prose(note)}" for note in tables[0].notes))
        reasons = [reason for reason in unmeasured(others) if reason not in unmeasured([advice.lead])]
        options = [
            *map(self._option, others),
            *map(self._block, reasons),
            *map(_figures, figure_tables(others)),
        ]
        if topics := [topic for topic, said in (("evidence", grounds), ("other options", options)) if said]:
            yield folded(" and ".join(topics).capitalize(), "\n\n".join(grounds + options))

    def _option(self, option: Option) -> str:
        title = f"**{prose(option.title)}** ({option.verdict}, {code(option.proposals[0].id)})"
        return f"{title}: {self._text(option.instructions[0])}"

    def _block(self, part: Block) -> str:
        if not isinstance(part, Listing):
            return f"**{part.lead}** {self._text(part)}" if part.word else self._text(part)
        if part.language != "diff" or part.is_whole:
            return block("\n".join(part.lines), part.language)
        return block("\n".join(cut(line, _LONGEST_DIFF_LINE) for line in part.first(_MOST_LINES)), "diff")

    def _text(self, remark: Remark) -> str:
        # `prose` strips a sentence, and the spaces beside a place must stay.
        return "".join(
            re.sub(r"\S(.*\S)?", lambda words: prose(words[0]), visible(part))
            if isinstance(part, str)
            else cite(part, self.blob_url)
            for part in remark.parts
        )


def _figures(figures: FigureTable) -> str:
    rows = (
        [
            "&emsp;" * row.is_detail + prose(row.label),
            row.now,
            *(cell.text if cell.tone is Tone.PLAIN else f"**{cell.text}**" for cell in row.cells),
        ]
        for row in figures.rows()
    )
    titles = (f"{prose(column.title)} ({column.verdict})" for column in figures.columns)
    return f"{table([*HEADINGS, *titles], rows)}\n\n<sub>{prose(figures.conditions)}.</sub>"
