"""What is said of a proposal, a finding and a table. Every format takes its words from here."""

import re
from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass
from enum import StrEnum

from idlint.advise.ranking import topic_of
from idlint.model.evidence import Confidence
from idlint.model.finding import NOT_RUN, Finding, Proposal, ProposalKind, Recommendation, Report
from idlint.model.layout import Runner
from idlint.model.location import Location
from idlint.model.measurement import Measurement, Verdict
from idlint.report import figures, patch
from idlint.report.remarks import Block, Listing, Remark, diff, migrate_command, say
from idlint.report.visible import visible, visible_lines


class Role(StrEnum):
    """How strongly a proposal is advised. The value is the word that leads its advice."""

    #: It is recommended: `idlint migrate` writes it.
    FIX = "fix"
    #: The best proposal of a finding that is a guess.
    IF_SO = "if so"
    #: The best proposal of a finding, which is made only on request.
    OPTION = "option"
    #: Any other proposal.
    OR = "or"


@dataclass(frozen=True, slots=True)
class Option:
    """One proposal, or several that are recommended together."""

    change: Proposal | Recommendation
    role: Role
    #: The ids of the table's proposals that mend a correctness finding.
    repairs: Set[str]

    @property
    def proposals(self) -> tuple[Proposal, ...]:
        return (self.change,) if isinstance(self.change, Proposal) else self.change.proposals

    @property
    def title(self) -> str:
        return self.change.title if isinstance(self.change, Proposal) else "all together"

    @property
    def verdict(self) -> str:
        """No benchmark can refute a correctness fix, so its figures are called its price."""
        verdict, repairs = self.change.outcome.verdict, [p.id in self.repairs for p in self.proposals]
        is_price = all(repairs) or (any(repairs) and verdict is not Verdict.CONFIRMED)
        return figures.PRICE if is_price and self.change.outcome.measurement else verdict

    @property
    def gain(self) -> Measurement | None:
        """The figures to take a headline from. A price has none."""
        return None if self.verdict == figures.PRICE else self.change.outcome.measurement

    @property
    def instructions(self) -> list[Remark]:
        """For each proposal: what to do and what that needs, or else what stands in its way."""
        return [
            say(self.role, _obstacles([p]) or p.advice + (f" It needs {p.needs}." if p.needs else ""))
            for p in self.proposals
        ]

    def diff(self, context: int) -> list[Listing]:
        """The change to the DDL; empty if only the application's code changes."""
        current, proposed = self.change.current_ddl, self.change.ddl
        return [] if current == proposed else [diff(current, proposed, context)]

    def code_changes(self, most_diffs: int | None = None, most_places: int | None = None) -> Iterator[Block]:
        changes = list(dict.fromkeys(change for p in self.proposals for change in p.code_changes))
        shown = changes[:most_diffs]
        for change in shown:
            yield say("", "In ", change.location, ":")
            yield diff(change.location.text.strip(), change.replacement.strip())
        if others := changes[len(shown) :]:
            yield say("", "Likewise at ", *_places([change.location for change in others], most_places))
        yield from dict.fromkeys(say("note", f"{change.note}.") for change in changes if change.note)
        if callers := list(dict.fromkeys(caller for change in changes for caller in change.other_callers)):
            yield say("", "This leaves its other callers as they are: ", *_places(callers, most_places))


class FindingAdvice:
    def __init__(self, finding: Finding, recommended: Set[str], repairs: Set[str]) -> None:
        self.finding = finding
        best = _best(finding, recommended)
        is_guess = finding.confidence is Confidence.POSSIBLE and best and not best.changes_code
        role = Role.IF_SO if is_guess else Role.OPTION
        self.options = [
            Option(p, Role.FIX if p.id in recommended else role if p is best else Role.OR, repairs)
            for p in finding.proposals
        ]
        #: The option to put first. None if the finding is withdrawn, or has no proposal to advise.
        self.lead = next((option for option in self.options if option.change is best), None)
        self.is_fixed = any(option.role is Role.FIX for option in self.options)
        #: The options that can be made by themselves, and so be compared with each other.
        self.rivals = [option for option in self.options if not option.proposals[0].requires]

    def besides(self, *, verbose: bool) -> Iterator[Remark]:
        """What to say after the lead: fixes that follow from it, and alternatives that are worth a try."""
        for option in self.options:
            is_good = option.verdict != Verdict.REFUTED if verbose else option.verdict == Verdict.CONFIRMED
            is_alternative = is_good and option in self.rivals and not option.proposals[0].obstacle
            if option is not self.lead and (option.role is Role.FIX or is_alternative):
                yield from option.instructions

    @property
    def statement(self) -> str:
        """What is wrong, and how that is known."""
        return self.finding.message + (f" ({self.finding.label})." if self.finding.label else ".")

    @property
    def asides(self) -> list[Remark]:
        """What there is to say besides the statement and the proposals."""
        finding = self.finding
        said = {
            "withdrawn": finding.withdrawn and f"{finding.withdrawn}.",
            "obstacle": _obstacles(finding.proposals),
            "help": finding.help,
            "also in": ", ".join(finding.also_in),
        }
        return [say(word, text) for word, text in said.items() if text]

    @property
    def restraint(self) -> str:
        """Why the rule's usual remedy is withheld here. A list of like findings must still say that."""
        return self.finding.remedy and (_obstacles(self.finding.proposals) or self.finding.help)

    @property
    def evidence(self) -> list[Remark]:
        return [say("", f"{e.generator.label} at ", e.location, f": {e.note}") for e in self.finding.evidence]

    @property
    def proof(self) -> list[Block]:
        if (proof := self.finding.proof) is None:
            return []
        ended = (
            sql if re.fullmatch(r"/\*[^*]*\*/", sql) else sql.rstrip(";") + ";" for sql in proof.statements
        )
        lines = tuple(line for sql in ended for line in visible_lines(sql))
        engine = figures.engine_name(proof.engine)
        is_said = self.finding.message.endswith(proof.result)
        said = f"It happened on {engine}, with these statements." if is_said else f"{engine}: {proof.result}"
        return [say("proof", said), Listing("sql", lines)]

    @property
    def rows(self) -> list[Block]:
        """How to find the real rows on which a migration would fail."""
        if (query := self.finding.rows_query) is None:
            return []
        lines = tuple(visible_lines(query.rstrip(";") + ";"))
        return [say("rows", "This finds them in a real database:"), Listing("sql", lines, is_whole=True)]

    @property
    def repair(self) -> list[Block]:
        repair = self.finding.repair
        return [say("repair", repair.advice), patch.listing(repair)] if repair else []

    @property
    def message(self) -> list[str]:
        """The lines of an annotation: what is wrong, what to do, and what that gains."""
        lines = [self.statement, *map(str, self.lead.instructions if self.lead else ())]
        if self.lead and (gain := self.lead.gain):
            engine = figures.engine_name(gain.engine)
            lines.append(f"Measured on {engine}, {self.lead.verdict}: {figures.headline(gain)}.")
        lines.append(" ".join(map(str, self.asides)))
        if query := self.finding.rows_query:
            lines.append(f"{self.rows[0]} {' '.join(visible_lines(query))}")
        return [visible(line) for line in (*lines, *map(str, self.repair[:1])) if line]

    def code_messages(self) -> Iterator[tuple[Location, list[str]]]:
        """An annotation for each line of the application that is to change."""
        for change in self.lead.proposals[0].code_changes if self.lead else ():
            lines = (f"{self.finding.message}. Its key is made here. Write:", change.replacement.strip())
            yield change.location, [visible(line) for line in (*lines, change.note) if line]


class TopicAdvice:
    """The findings of one migration or one table. Those that are about neither stand under their schema."""

    def __init__(self, report: Report, findings: Sequence[Finding], whole: Recommendation | None) -> None:
        path, name, migration = topic_of(findings[0])
        self.is_migration = bool(migration)
        self._schema = report.schema(path)
        #: None where the final schema lacks the table.
        self._table = self._schema.find_table(name) if name else None
        self.is_new = (path, name) in report.new_tables
        self.name = migration or name or path
        kind = "migration" if migration else "table" if name else "schema"
        self.kind = "new table" if self.is_new else kind
        #: Its schema's path, where that is needed to tell it from others.
        self.within = path if name and len(report.schemas) > 1 else ""

        recommended = {proposal.id for proposal in whole.proposals} if whole else set()
        repairs = {p.id for finding in findings if finding.correctness for p in finding.proposals}
        self.findings = [FindingAdvice(finding, recommended, repairs) for finding in findings]
        #: The recommendation; failing that, the best option of the first finding that has one.
        self.lead = next((advice.lead for advice in self.findings if advice.lead), None)
        if whole:
            self.lead = Option(whole if len(whole.proposals) > 1 else whole.proposals[0], Role.FIX, repairs)

    @property
    def causes(self) -> list[list[FindingAdvice]]:
        """The findings, with those together that differ only in which table suffers from one statement."""
        alike: dict[object, list[FindingAdvice]] = {}
        for advice in self.findings:
            f = advice.finding
            cause = (f.rule, f.severity, f.location, f.label, f.help, f.rows_query, f.repair)
            alike.setdefault(cause if self.is_migration else advice, []).append(advice)
        return list(alike.values())

    @property
    def others(self) -> list[Option]:
        """The options that are no part of the lead, each once."""
        taken = {proposal.id for proposal in self.lead.proposals} if self.lead else set()
        options = {option.proposals[0].id: option for advice in self.findings for option in advice.options}
        return [option for name, option in options.items() if name not in taken]

    @property
    def headline(self) -> str:
        return figures.headline(self.lead.gain) if self.lead and self.lead.gain else ""

    @property
    def summary(self) -> str:
        """The recommendation in a few words; empty unless it has several proposals."""
        kinds = [proposal.kind for proposal in self.lead.proposals] if self.lead else []
        return f"{self.name}, with {' + '.join(dict.fromkeys(kinds))}" if len(kinds) > 1 else ""

    @property
    def model(self) -> list[Remark]:
        """Where to change the DDL, if it is generated from a model."""
        place = self._table and self._table.model
        return [say("model", "make the change at ", place, ", which owns this table.")] if place else []

    def fix(self, most_diffs: int | None = None, most_places: int | None = None) -> list[Block]:
        """The lead option in full: what to do, then the changes to the code and to the DDL."""
        if (lead := self.lead) is None:
            return []
        changed = lead.diff(context=3)
        ddl: list[Block] = [*self._how(lead), *self.model, *changed] if changed else []
        return [*lead.instructions, *lead.code_changes(most_diffs, most_places), *ddl]

    def _how(self, lead: Option) -> Iterator[Remark]:
        drops_index = [proposal.kind is ProposalKind.DROP_INDEX for proposal in lead.proposals]
        if self._table and self.is_new:
            indexes = [a.finding.location for a in self.findings if a.finding.index]
            place = indexes[0] if indexes and drops_index == [True] else self._table.location
            yield say("", "The table is new, so edit this statement, at ", place, ".")
        elif self._table:
            unshipped = " If the index has not shipped yet, just remove its statement." * any(drops_index)
            yield say("", f"A database that has this table needs a migration.{unshipped}")

    @property
    def migration(self) -> list[Block]:
        """How to write the migration for the lead option; empty if it needs none."""
        if self.is_new or not (self._table and self.lead and self.lead.diff(context=0)):
            return []
        flags = [f"--proposal={proposal.id}" for proposal in self.lead.proposals]
        # A schema that is no file of the project has nowhere to be written to, so its script is printed.
        flags += [] if self._schema.layout.runner in (Runner.DATABASE, Runner.STDIN) else ["--write"]
        return [say("", "To write it:"), Listing("sh", (migrate_command(self._schema.path, *flags),))]


def figure_tables(options: Iterable[Option | None]) -> list[figures.FigureTable]:
    """The measured options side by side. Only those measured under the same conditions share a table."""
    alike: dict[str, list[figures.FigureColumn]] = {}
    for option in filter(None, options):
        if measurement := option.change.outcome.measurement:
            column = figures.FigureColumn(option.title, option.verdict, measurement)
            alike.setdefault(figures.conditions(measurement), []).append(column)
    return [figures.FigureTable(conditions, columns) for conditions, columns in alike.items()]


def unmeasured(options: Iterable[Option | None]) -> list[Remark]:
    """Why options have no figures, unless the reason is just that no benchmark was asked for."""
    outcomes = (option.change.outcome for option in options if option)
    return [*dict.fromkeys(say("unmeasured", f"{o.reason}.") for o in outcomes if o.reason and o != NOT_RUN)]


def _best(finding: Finding, recommended: Set[str]) -> Proposal | None:
    """The proposal that is recommended; or else the first, unless it is withheld or refuted."""
    if finding.withdrawn or not finding.proposals:
        return None
    first = finding.proposals[0]
    is_sound = not first.obstacle and (finding.correctness or first.verdict is not Verdict.REFUTED)
    return next((p for p in finding.proposals if p.id in recommended), first if is_sound else None)


def _obstacles(proposals: Sequence[Proposal]) -> str:
    kinds = {p.obstacle.rstrip("."): p.kind for p in reversed(proposals) if p.obstacle}
    return " ".join(f"No {kind} is advised: {reason}." for reason, kind in kinds.items())


def _places(places: Sequence[Location], most: int | None) -> list[str | Location]:
    """The end of a sentence: `a.py:1, b.py:2 and 3 more.`"""
    shown = places[:most]
    parts: list[str | Location] = [part for place in shown for part in (", ", place)]
    return [*parts[1:], f" and {len(places) - len(shown):,} more." if len(shown) < len(places) else "."]
