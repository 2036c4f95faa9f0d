"""The report as a person reads it: which findings are in full, which are folded, and the closing lines."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import NamedTuple

from idlint import rules
from idlint.advise.ranking import Topic, topic_of
from idlint.model.evidence import Confidence
from idlint.model.finding import Finding, Report, Severity
from idlint.model.location import Location, Unchecked
from idlint.model.prose import first_few, plural
from idlint.read.project import STDIN
from idlint.report import figures
from idlint.report.advice import FindingAdvice, TopicAdvice, printed_product
from idlint.report.option import Role
from idlint.report.remarks import Remark, guesses, migrate_command, say, unreviewed

_TABLES_IN_FULL, _MIGRATIONS_IN_FULL = 3, 10
#: Up to this many findings are all shown in full.
_FEW = 4

#: Lines that are named where one reason leaves several of a file unchecked.
_UNCHECKED_LINES = 5


class _Likeness(NamedTuple):
    """What findings must share for one piece of advice to be true of them all."""

    schema: str
    rule: str
    severity: Severity
    in_doubt: bool
    own_remedy: str
    #: The kind of change that is advised, how strongly, and whether it slows a query; or why none is.
    advised: tuple[object, ...]


@dataclass(frozen=True, slots=True)
class GroupLine:
    """One table in a list of like findings."""

    #: Empty for a finding that is about no table.
    table: str
    #: `table (column, index)`.
    subject: str
    #: Empty if no benchmark was run, or the figures are only a price.
    gain: str
    location: Location
    restraints: list[str]


@dataclass(frozen=True, slots=True)
class Group:
    """Findings that call for the same advice, which is given once."""

    rule: str
    severity: Severity
    summary: str
    #: Its schema's path, where that is needed to tell it from others.
    within: str
    remedy: list[Remark]
    #: A like finding is shown in full.
    is_more: bool
    members: list[FindingAdvice]

    @property
    def noun(self) -> str:
        return "table" if all(topic_of(member.finding).table for member in self.members) else "place"

    def listing(self) -> tuple[list[GroupLine], str]:
        """A line for each table; and the conditions of the measurements, if all lines share them."""
        runs = groupby(self.members, key=lambda member: _line_of(member.finding))
        tables = [list(members) for _, members in runs]
        gains = [first.lead.gain if first.lead else None for first, *_ in tables]
        shared = {figures.conditions(gain) for gain in gains if gain}
        describe = figures.main_gain if len(shared) == 1 else figures.headline
        lines = [
            GroupLine(
                topic_of(members[0].finding).table,
                _subject([member.finding for member in members]),
                describe(gain) if gain else "unmeasured" * _was_left_open(members[0]),
                members[0].finding.location,
                list(dict.fromkeys(member.restraint for member in members if member.restraint)),
            )
            for members, gain in zip(tables, gains, strict=True)
        ]
        return lines, shared.pop() if len(shared) == 1 else ""


class ReportView:
    """Notes are only counted, unless `verbose` asks for them or they fail the run."""

    def __init__(self, report: Report, *, verbose: bool = False) -> None:
        self.report = report
        listed: dict[Topic, list[Finding]] = {}
        for finding in report.findings:
            if verbose or report.fail_on is Severity.NOTE or finding.severity is not Severity.NOTE:
                listed.setdefault(topic_of(finding), []).append(finding)
        recommended = {Topic(r.schema, r.table): r for r in report.recommendations}
        #: The migrations and then the tables, the most urgent first.
        self.topics = {key: TopicAdvice(report, own, recommended.get(key)) for key, own in listed.items()}
        ranked = [advice for topic in self.topics.values() for advice in topic.findings]
        #: The most severe first, for readers that keep only the first few.
        self.findings = sorted(ranked, key=lambda advice: advice.finding.severity.rank)
        #: The findings that are shown in full. The rest are in `groups`.
        self.in_full = set(ranked) if verbose else _in_full(list(self.topics.values()))
        # A line in a list would not tell of the other tables that such a warning stands for.
        causes = {
            (f.schema, f.folded_into, f.rule)
            for f in report.findings
            if f.folded_into not in (None, "", f.table)
        }
        self.in_full |= {a for a in ranked if (a.finding.schema, a.finding.table, a.finding.rule) in causes}
        self.featured = [topic for topic in self.topics.values() if self.in_full.intersection(topic.findings)]
        self.groups = _groups(ranked, self.in_full, [schema.path for schema in report.schemas])
        #: The findings with their table of figures and their proof's statements. Others get a sentence.
        self.in_detail = self.in_full if verbose else _in_detail([a for a in ranked if a in self.in_full])
        self.result = "fails" if report.exit_code else "passes"
        #: What a reader could wrongly take for granted.
        self.caveats = [*guesses(report.schemas), *unreviewed(report.schemas)]
        is_sized = any(not topic.migration for topic in listed)
        self.assumptions = figures.assumptions(report) if is_sized else ""

    @property
    def tally(self) -> str:
        """`1 error, 2 warnings in 6 tables`."""
        report = self.report
        counts = [plural(count, severity) for severity in Severity if (count := report.count(severity))]
        tables = plural(sum(len(schema.tables) for schema in report.schemas), "table")
        schemas = f" of {len(report.schemas)} schemas" if len(report.schemas) > 1 else ""
        nothing = "no new findings" if report.known else "no findings"
        return f"{', '.join(counts) or nothing} in {tables}{schemas}"

    @property
    def _left_out(self) -> list[str]:
        counts = {"from before this change": self.report.known, "ignored": self.report.suppressed}
        return [f"{count:,} {what}" for what, count in counts.items() if count]

    @property
    def not_shown(self) -> str:
        """A sentence that counts the findings that are not listed; empty if there are none."""
        notes = len(self.report.findings) - len(self.findings)
        said = ", ".join([*self._left_out, *([plural(notes, "note")] if notes else [])])
        return said and f"Not shown: {said}."

    @property
    def gaps(self) -> str:
        """How much of the input could not be read; empty if all of it was."""
        counts = {"left unchecked": self.report.unchecked, "skipped": self.report.skipped}
        return ", ".join(f"{plural(len(items), 'place')} {how}" for how, items in counts.items() if items)

    @property
    def unchecked(self) -> list[Unchecked]:
        """The places that were left unchecked, with those as one that have the same file and reason."""
        alike: dict[tuple[str, str], list[Unchecked]] = {}
        for item in self.report.unchecked:
            alike.setdefault((item.location.path, item.reason), []).append(item)
        return [_as_one(items) for items in alike.values()]

    @property
    def totals(self) -> str:
        """All the counts on one line."""
        seconds = self.report.measured_seconds
        took = "" if seconds is None else f"measured in {seconds:.1f} s"
        return ", ".join(filter(None, (self.tally, *self._left_out, self.gaps, took)))

    def next_steps(self, relative: Callable[[str], str]) -> list[str]:
        """For someone at a shell. `relative` spells a path from their working directory."""
        has_more = len(self.in_full) < len(self.report.findings)
        steps = ["--verbose shows every finding in full."] if has_more else []
        paths = {r.schema for r in self.report.recommendations if r.ddl != r.current_ddl and not r.is_new}
        for schema in (schema for schema in self.report.schemas if schema.path in paths - {STDIN}):
            product = printed_product(schema) or "the migration; --write saves it"
            steps.append(f"`{migrate_command(relative(schema.path))}` prints {product}.")
        return steps


def _as_one(items: Sequence[Unchecked]) -> Unchecked:
    first, *others = items
    if not others:
        return first
    lines = first_few([str(item.location.line) for item in others], _UNCHECKED_LINES)
    return replace(first, reason=f"{first.reason} (also line{'s' * (len(others) > 1)} {lines})")


def _was_left_open(advice: FindingAdvice) -> bool:
    """Whether the benchmark tried its lead and has no figures."""
    outcome = advice.lead.change.outcome if advice.lead else None
    return outcome is not None and outcome.was_tried and outcome.measurement is None


def _line_of(finding: Finding) -> object:
    return topic_of(finding), finding.table or finding.location


def _likeness(advice: FindingAdvice) -> _Likeness:
    finding, lead = advice.finding, advice.lead
    advised: tuple[object, ...] = (advice.settled,)
    if lead:
        [proposal] = lead.proposals
        advised = lead.role, frozenset(map(type, proposal.edits)), bool(proposal.slows)
    in_doubt = finding.confidence is Confidence.POSSIBLE
    return _Likeness(finding.schema, finding.rule, finding.severity, in_doubt, finding.remedy, advised)


def _in_detail(in_full: Sequence[FindingAdvice]) -> set[FindingAdvice]:
    """Those of migrations, the first of the others, and the first that has figures."""
    others = [advice for advice in in_full if not advice.finding.migration]
    measured = [advice for advice in others if any(o.change.outcome.measurement for o in advice.rivals)]
    return {*(advice for advice in in_full if advice.finding.migration), *others[:1], *measured[:1]}


def _in_full(topics: Sequence[TopicAdvice]) -> set[FindingAdvice]:
    migrations = [topic for topic in topics if topic.is_migration][:_MIGRATIONS_IN_FULL]
    others = [advice for topic in topics if not topic.is_migration for advice in topic.findings]
    shown = set(others) if len(others) <= _FEW else _first_of_each_kind(others)
    return shown.union(*(topic.findings for topic in migrations))


def _first_of_each_kind(ranked: Iterable[FindingAdvice]) -> set[FindingAdvice]:
    """The first of each set of like findings, as long as they are on no more than a few tables."""
    firsts: dict[_Likeness, FindingAdvice] = {}
    for advice in ranked:
        if len({(a.finding.schema, a.finding.table) for a in (*firsts.values(), advice)}) <= _TABLES_IN_FULL:
            firsts.setdefault(_likeness(advice), advice)
    return set(firsts.values())


def _groups(ranked: Sequence[FindingAdvice], in_full: set[FindingAdvice], schemas: list[str]) -> list[Group]:
    said = {_likeness(advice): advice for advice in reversed(ranked) if advice in in_full}
    alike: dict[_Likeness, list[FindingAdvice]] = {}
    for advice in (advice for advice in ranked if advice not in in_full):
        alike.setdefault(_likeness(advice), []).append(advice)
    groups = []
    for like in sorted(alike, key=lambda like: (like.severity.rank, schemas.index(like.schema))):
        summary, members = rules.document(like.rule).summary, alike[like]
        summary = "possibly, " * like.in_doubt + summary[0].lower() + summary[1:].rstrip(".")
        within, remedy = like.schema * (len(schemas) > 1), _remedy(members, said.get(like))
        groups.append(Group(like.rule, like.severity, summary, within, remedy, like in said, members))
    return groups


def _remedy(members: Sequence[FindingAdvice], said: FindingAdvice | None) -> list[Remark]:
    """What is advised for the first. A rule's own text may name a change that is not the recommended one."""
    first = members[0]
    finding, lead = first.finding, first.lead
    if first.settled:
        return [say(Role.FIX, first.settled)]
    if finding.remedy:
        return [say("help", finding.remedy)]
    if lead is None:
        return [] if finding.proposals or said else [say("help", rules.document(finding.rule).remedy)]
    if said:
        return [say(lead.role, f"As for {said.finding.table or said.finding.schema}, above.")]
    which = f"For {finding.table or finding.schema}, and likewise for the others: " * (len(members) > 1)
    remedy = [say(lead.role, which, *remark.parts) for remark in lead.instructions]
    return remedy + [say("help", finding.help)] * bool(finding.help)


def _subject(findings: Sequence[Finding]) -> str:
    parts = [finding.index or "+".join(finding.columns) for finding in findings]
    return (findings[0].table or findings[0].schema) + (f" ({', '.join(parts)})" if any(parts) else "")
