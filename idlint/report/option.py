"""What is said of a proposal: how strongly it is advised, what to do, and what was measured."""

import shlex
from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass
from enum import StrEnum

from idlint.model.finding import NOT_RUN, Proposal, Recommendation
from idlint.model.location import Location
from idlint.model.measurement import Measurement, Method, Verdict
from idlint.report import figures, overlap
from idlint.report.remarks import Block, Listing, Remark, diff, say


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
    #: A sentence to end its advice with.
    postscript: str = ""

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
    def in_brief(self) -> list[Remark]:
        """One sentence in place of its table of figures: the verdict, the main gain and the main costs."""
        if (measured := self.change.outcome.measurement) is None:
            return []
        losses = [change for change in figures.by_importance(measured) if not change.is_gain]
        main = dict.fromkeys([*losses[:1], *(change for change in losses if change.workload is None)])
        effect = ", ".join(map(figures.describe, main))
        if self.gain:
            effect = "; but ".join(filter(None, (figures.main_gain(measured), effect)))
        joint = f" {self.title}" if isinstance(self.change, Proposal) and self.change.measured_with else ""
        stand_in = " as a stand-in for InnoDB" * (measured.method is Method.STAND_IN)
        where = f"{figures.engine_name(measured.engine)}{stand_in} at {figures.row_count(measured.rows)} rows"
        doubt = "; a close call, which --full settles" * measured.is_close_call
        effect = effect or "too small to count"
        return [say("measured", f"{self.verdict}{joint} on {where} ({effect}){doubt}.")]

    @property
    def instructions(self) -> list[Remark]:
        """For each proposal: what to do and what that needs, or else what stands in its way."""
        own = (p for p in self.proposals if not any(overlap.includes(other, p) for other in self.proposals))
        return [say(self.role, obstacles([p]) or self._advice(p)) for p in own]

    @property
    def with_flag(self) -> list[Remark]:
        """The instructions; for one that is made only on request, with the flag that asks for it."""
        proposal = self.proposals[0]
        if self.role is Role.FIX or proposal.obstacle or proposal.current_ddl == proposal.ddl:
            return self.instructions
        flag = f" (migrate --proposal={shlex.quote(proposal.id)})"
        return [say(remark.word, *remark.parts, flag) for remark in self.instructions]

    def _advice(self, proposal: Proposal) -> str:
        needs = proposal.needs and f"It needs {proposal.needs}."
        return " ".join(filter(None, (proposal.advice, needs, self.postscript)))

    def diff(self, context: int) -> list[Listing]:
        """The change to the DDL; empty if only the application's code changes."""
        current, proposed = self.change.current_ddl, self.change.ddl
        return [] if current == proposed else [diff(current, proposed, context)]

    def code_changes(self, most_diffs: int | None = None, most_places: int | None = None) -> Iterator[Block]:
        changes = list(dict.fromkeys(change for p in self.proposals for change in p.code_changes))
        firsts = {(c.location.text.strip(), c.replacement.strip()): c for c in reversed(changes)}.values()
        shown = [change for change in changes if most_diffs is None or change in firsts][:most_diffs]
        for change in shown:
            yield say("", "In ", change.location, ":")
            yield diff(change.location.text.strip(), change.replacement.strip())
        if others := [change for change in changes if change not in shown]:
            yield say("", "Likewise at ", *_places([change.location for change in others], most_places))
        yield from dict.fromkeys(say("note", f"{change.note}.") for change in changes if change.note)
        if callers := list(dict.fromkeys(caller for change in changes for caller in change.other_callers)):
            yield say("", "This leaves its other callers as they are: ", *_places(callers, most_places))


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


def obstacles(proposals: Sequence[Proposal]) -> str:
    kinds = {p.obstacle.rstrip("."): p.kind for p in reversed(proposals) if p.obstacle}
    return " ".join(f"No {kind} is advised: {reason}." for reason, kind in kinds.items())


def _places(places: Sequence[Location], most: int | None) -> list[str | Location]:
    """The end of a sentence: `a.py:1, b.py:2 and 3 more.`"""
    shown = places[:most]
    parts: list[str | Location] = [part for place in shown for part in (", ", place)]
    return [*parts[1:], f" and {len(places) - len(shown):,} more." if len(shown) < len(places) else "."]
