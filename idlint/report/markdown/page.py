"""The whole report: the verdict, a few tables in full, and the rest folded, within a size if need be."""

from bisect import bisect_right
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby

from idlint.advise.ranking import topic_of
from idlint.migrate.migration import Migration
from idlint.model.finding import Report
from idlint.model.prose import plural
from idlint.report.markdown.markup import code, folded, prose
from idlint.report.markdown.section import TopicSection, cite
from idlint.report.view import Group, ReportView

#: By schema path and table: the rehearsed script, or why there is none.
Migrations = Mapping[tuple[str, str], Migration | str]

_TABLES_IN_VIEW = 5
_MOST_UNCHECKED = 20


@dataclass(frozen=True, slots=True)
class _Entry:
    """A table that is not shown in full, under the advice for its worst finding."""

    group: Group
    line: str
    body: str


class Page:
    def __init__(
        self,
        report: Report,
        *,
        verbose: bool = False,
        migrations: Migrations | None = None,
        blob_url: str | None = None,
    ) -> None:
        self._report, self._blob_url = report, blob_url
        self._view = view = ReportView(report, verbose=verbose)
        sections = {
            table: TopicSection(
                table,
                (migrations or {}).get((key.schema, key.table)),
                blob_url,
                is_brief=table in view.featured and view.in_detail.isdisjoint(table.findings),
            )
            for key, table in view.topics.items()
        }
        self._featured = [f"{s.heading}\n\n{s.body}" for s in map(sections.pop, view.featured)]
        self._entries = [
            _Entry(group, section.line(member), section.body)
            for group in view.groups
            for member in group.members
            if (section := sections.pop(view.topics[topic_of(member.finding)], None))
        ]
        #: There is nothing that a person must be told: at most, notes.
        self.is_clean = not view.topics and not report.exit_code
        #: A page that must be cut is built up in steps: each full table, what was not checked, the line of
        #: each folded table, and last the detail of each.
        self._steps = len(self._featured) + 1 + 2 * len(self._entries)

    def whole(self) -> str:
        return self._text(self._steps, "")

    def within(self, size: int, rest: str, *, verdict: str | None = None) -> str:
        """As much as fits in `size` bytes. `rest` is a sentence that says where the remainder is."""

        def bytes_at(steps: int) -> int:
            return len(self._text(steps, rest, verdict).encode())

        if bytes_at(self._steps) <= size:
            return self._text(self._steps, rest, verdict)
        return self._text(max(0, bisect_right(range(self._steps), size, key=bytes_at) - 1), rest, verdict)

    def _text(self, steps: int, rest: str, verdict: str | None = None) -> str:
        featured = self._featured[:steps]
        listed = max(0, min(len(self._entries), steps - len(featured) - 1))
        detailed = steps - len(featured) - 1 - listed
        parts = [f"### idlint: {verdict or self._view.tally}", self._standing(), *featured]
        parts += self._groups(listed, detailed)
        if steps > len(featured):
            parts += self._unchecked()
            parts += [f"<sub>{prose(said)}</sub>"] if (said := self._view.assumptions) else []
        if steps < self._steps:
            missing = len(self._featured) - len(featured) + len(self._entries) - listed
            lost = plural(missing, "more table") if missing else "every detail"
            parts.append(f"**There is no room here for {lost}.** {rest}")
        return "\n\n".join(filter(None, parts)) + "\n"

    def _standing(self) -> str:
        view, result = self._view, f"The check {self._view.result}."
        result = f"**{result}**" if self._report.exit_code else "" if self.is_clean else result
        return " ".join(filter(None, (result, *map(prose, view.caveats), view.not_shown)))

    def _groups(self, listed: int, detailed: int) -> Iterator[str]:
        for _, members in groupby(enumerate(self._entries[:listed]), key=lambda pair: id(pair[1].group)):
            entries = list(members)
            group = entries[0][1].group
            within = group.within and f" in {code(group.within)}"
            total = sum(entry.group is group for entry in self._entries)
            yield f"#### {plural(total, f'more {group.noun}')} with {code(group.rule)}{within}"
            remedy = " ".join(map(str, group.remedy))
            yield f"**{group.severity}**: {prose(f'{group.summary}. {remedy}')}"
            lines = [folded(e.line, e.body) if n < detailed else f"<div>{e.line}</div>" for n, e in entries]
            if len(lines) > _TABLES_IN_VIEW + 1:
                others = "\n\n".join(lines[_TABLES_IN_VIEW:])
                lines[_TABLES_IN_VIEW:] = [folded(f"and {len(lines) - _TABLES_IN_VIEW:,} more", others)]
            yield from lines

    def _unchecked(self) -> Iterator[str]:
        items = (*self._view.unchecked, *self._report.skipped)
        lines = [f"- {cite(i.location, self._blob_url)}: {prose(i.reason)}" for i in items[:_MOST_UNCHECKED]]
        if len(items) > _MOST_UNCHECKED:
            lines.append(f"- and {len(items) - _MOST_UNCHECKED:,} more")
        if items:
            yield folded(self._view.gaps, "\n".join(lines))
