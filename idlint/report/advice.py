"""What is said of a finding and of a table. Every format takes its words from here."""

import re
from collections.abc import Iterator, Sequence, Set
from dataclasses import replace

from idlint.advise.ranking import topic_of
from idlint.edit.frameworks import FRAMEWORKS
from idlint.model.evidence import Confidence
from idlint.model.finding import Finding, Proposal, ProposalKind, Recommendation, Report
from idlint.model.layout import Runner
from idlint.model.location import Location
from idlint.model.measurement import Verdict
from idlint.model.schema import Schema
from idlint.report import figures, overlap, patch
from idlint.report.option import Option, Role, obstacles
from idlint.report.remarks import GAP, Block, Listing, Remark, migrate_command, say
from idlint.report.visible import visible, visible_lines


class FindingAdvice:
    def __init__(self, finding: Finding, fixes: overlap.Fixes, repairs: Set[str]) -> None:
        self.finding = finding
        recommended = {fix.id for fix, _ in fixes}
        best = _best(finding, recommended)
        #: Why the table's recommendation leaves nothing to advise here; empty if it does not.
        self.settled = overlap.ruled_out(best, fixes) if best else ""
        is_guess = finding.confidence is Confidence.POSSIBLE and best and not best.changes_code
        role = Role.IF_SO if is_guess else Role.OPTION
        self.options = [
            Option(p, Role.FIX, repairs)
            if p.id in recommended
            else Option(p, role if p is best else Role.OR, repairs, overlap.replaced(p, fixes))
            for p in finding.proposals
            if not (self.settled or overlap.ruled_out(p, fixes))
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
            is_harmless = not (option.proposals[0].obstacle or option.proposals[0].slows)
            is_alternative = is_good and is_harmless and option in self.rivals
            if option is not self.lead and (option.role is Role.FIX or is_alternative):
                yield from option.with_flag

    @property
    def statement(self) -> str:
        """What is wrong, and how that is known."""
        return self.finding.message + (f" ({self.finding.label})." if self.finding.label else ".")

    @property
    def asides(self) -> list[Remark]:
        """What there is to say besides the statement and the proposals."""
        finding = self.finding
        said = {
            Role.FIX: self.settled,
            "withdrawn": finding.withdrawn and f"{finding.withdrawn}.",
            "obstacle": obstacles(finding.proposals),
            "help": "" if self.settled else finding.help,
            "also in": ", ".join(finding.also_in),
        }
        return [say(word, text) for word, text in said.items() if text]

    @property
    def restraint(self) -> str:
        """Why the rule's usual remedy is withheld here. A list of like findings must still say that."""
        finding = self.finding
        is_withheld = finding.remedy or (finding.proposals and not self.lead and not self.settled)
        return (obstacles(finding.proposals) or finding.withdrawn or finding.help) if is_withheld else ""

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
        said = f"It happened in a scratch database, on {engine}:" if is_said else f"{engine}: {proof.result}"
        return [say("proof", said), Listing("sql", lines)]

    @property
    def in_brief(self) -> list[Remark]:
        """A sentence each, in place of the proof's statements and the table of figures."""
        proof = self.finding.proof
        proved = [say("proof", f"{figures.engine_name(proof.engine)}: {proof.result}")] if proof else []
        return [*proved, *(self.lead.in_brief if self.lead else ())]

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
        framework = FRAMEWORKS.get(self._schema.layout.runner)
        #: A framework makes the table's DDL, so no statement is to be edited.
        self._is_generated = bool(self.model or (framework and framework.phrases))
        self.name = migration or name or path
        kind = "migration" if migration else "table" if name else "schema"
        self.kind = "new table" if self.is_new else kind
        #: Its schema's path, where that is needed to tell it from others.
        self.within = path if name and len(report.schemas) > 1 else ""

        rules = {p.id: f.rule for f in reversed(findings) for p in f.proposals}
        fixes = [(p, rules.get(p.id, p.kind)) for p in whole.proposals] if whole else []
        repairs = {p.id for finding in findings if finding.correctness for p in finding.proposals}
        self.findings = [FindingAdvice(finding, fixes, repairs) for finding in findings]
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
        count = len(self.lead.instructions) if self.lead else 0
        return f"the {count} fixes for {self.name}, together" if count > 1 else ""

    @property
    def joint_diff(self) -> list[Listing]:
        """The recommendation's change to the DDL, if it has a line that none of its proposals has."""
        leads = (advice.lead for advice in self.findings if advice.lead and advice.is_fixed)
        known = {line for lead in leads for listing in lead.diff(context=0) for line in listing.lines}
        joint = self.lead.diff(context=0) if self.lead else []
        return [listing for listing in joint if set(listing.lines) - known - {GAP}]

    @property
    def model(self) -> list[Remark]:
        """Where to change the DDL, if it is generated from a model."""
        place = self._table and self._table.model
        return [say("model", "make the change at ", place, ", which owns this table.")] if place else []

    def fix(self, most_diffs: int | None = None, most_places: int | None = None) -> list[Block]:
        """The lead option in full: what to do, then the changes to the code and to the DDL."""
        if (lead := self.lead) is None:
            return []
        # The lines around a change help to find it only in DDL that someone wrote.
        changed = lead.diff(context=0 if self._is_generated else 3)
        ddl: list[Block] = [*self.model, *self._how(lead), *changed] if changed else []
        # A change to the code follows the instruction that it belongs to.
        in_code = [r for p in lead.proposals if p.code_changes for r in replace(lead, change=p).instructions]
        others = [remark for remark in lead.instructions if remark not in in_code]
        return [*in_code, *lead.code_changes(most_diffs, most_places), *others, *ddl]

    def _how(self, lead: Option) -> Iterator[Remark]:
        drops_index = [proposal.kind is ProposalKind.DROP_INDEX for proposal in lead.proposals]
        if self._is_generated and self.is_new:
            yield say("", "The table is new, so its migration can be made again with this change.")
        elif self._table and self.is_new:
            indexes = [a.finding.location for a in self.findings if a.finding.index]
            place = indexes[0] if indexes and drops_index == [True] else self._table.location
            yield say("", "The table is new, so edit this statement, at ", place, ".")
        elif self._table:
            is_written = any(drops_index) and not self._is_generated
            unshipped = " If the index has not shipped yet, just remove its statement." * is_written
            yield say("", f"A database that has this table needs a migration.{unshipped}")

    @property
    def migration(self) -> list[Block]:
        """How to write the migration for the lead option; empty if it needs none."""
        if self.is_new or not (self._table and self.lead and self.lead.diff(context=0)):
            return []
        flags = [f"--proposal={proposal.id}" for proposal in self.lead.proposals]
        product = printed_product(self._schema)
        command = migrate_command(self._schema.path, *flags, *([] if product else ["--write"]))
        return [say("", f"To print {product}:" if product else "To write it:"), Listing("sh", (command,))]


def printed_product(schema: Schema) -> str:
    """What `idlint migrate` prints where it can write no file; empty where `--write` works."""
    if schema.layout.runner in FRAMEWORKS:
        return "the SQL, and what to change in the code"
    return "the migration" if schema.layout.runner in (Runner.DATABASE, Runner.STDIN) else ""


def _best(finding: Finding, recommended: Set[str]) -> Proposal | None:
    """The proposal that is recommended; or else the first, unless it is withheld or refuted."""
    if finding.withdrawn or not finding.proposals:
        return None
    first = finding.proposals[0]
    is_sound = not first.obstacle and (finding.correctness or first.verdict is not Verdict.REFUTED)
    return next((p for p in finding.proposals if p.id in recommended), first if is_sound else None)
