"""Trying each proposal against the queries of its table."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from idlint import edit
from idlint.model.edits import BinaryUuid, DropIndex, Edit, NotNull, TimeOrderKey
from idlint.model.finding import Finding, Proposal
from idlint.model.measurement import Criteria, Outcome, Verdict
from idlint.model.profile import Target
from idlint.model.query import ApplicationQuery
from idlint.queries.planner import Planner

#: Of the queries whose plans change, so many are measured.
MOST_GUARDS = 5
_SAME_PLANS = (TimeOrderKey, BinaryUuid, NotNull)


def with_guards(findings: Sequence[Finding], planner: Planner, target: Target) -> list[Finding]:
    """Each proposal gets the queries whose plans it changes as guards, and names those that get worse."""
    guard = _Guard(planner, target)
    return [guard.finding(finding) for finding in findings]


class _Guard:
    def __init__(self, planner: Planner, target: Target) -> None:
        self._planner, self._target = planner, target
        self._queries: dict[str, list[ApplicationQuery]] = defaultdict(list)
        for query in planner.planned:
            for table in query.tables if planner.plans[query].steps else ():
                self._queries[table].append(query)
        #: A query may need one of two indexes, so each drop is tried on top of the earlier ones.
        self._dropped: dict[str, list[Edit]] = defaultdict(list)
        self._done: dict[tuple[str, tuple[Edit, ...]], tuple[list[ApplicationQuery], str, int]] = {}

    def finding(self, finding: Finding) -> Finding:
        return replace(finding, proposals=tuple(map(self._proposal, finding.proposals)))

    def _proposal(self, proposal: Proposal) -> Proposal:
        if not self._queries[proposal.table] or all(isinstance(e, _SAME_PLANS) for e in proposal.edits):
            return proposal
        if (change := (proposal.table, proposal.edits)) not in self._done:
            self._done[change] = self._changed(*change)
        changed, harm, count = self._done[change]
        aims = {query.location for query in proposal.criteria.queries}
        if others := [query for query in changed if query.location not in aims][:MOST_GUARDS]:
            from idlint.queries.measured import as_measured

            guards = tuple(filter(None, (as_measured(query, self._planner.schema) for query in others)))
            proposal = replace(proposal, criteria=proposal.criteria | Criteria(guards=guards))
        if not count:
            return proposal
        reason = f"the query at {changed[0].location} would have to {harm}"
        return replace(
            proposal,
            advice=f"{proposal.advice} But {reason}, so this is not recommended.",
            slows=tuple(query.location for query in changed[:count]),
            outcome=Outcome(Verdict.TRADE_OFF, reason=f"by its plan, {reason}", was_tried=False),
        )

    def _changed(self, table: str, edits: tuple[Edit, ...]) -> tuple[list[ApplicationQuery], str, int]:
        """The queries whose plans change, worse ones first; what the first must do; how many are worse."""
        planner, queries = self._planner, self._queries[table]
        try:
            after = edit.apply(planner.schema, table, (*edits, *self._dropped[table]), self._target).schema
        except edit.EditError:
            after = edit.apply(planner.schema, table, edits, self._target).schema
        plans = planner.on(after, queries, {name for query in queries for name in query.tables})
        # One that no longer compiles is what `changes_code` warns of.
        efforts = {
            query: (planner.effort(planner.plans[query]), planner.effort(plan))
            for query, plan in zip(queries, plans, strict=True)
            if plan.steps not in (None, planner.plans[query].steps)
        }
        worse = [query for query, (now, then) in efforts.items() if then > now]
        if not worse:
            self._dropped[table] += edits if all(isinstance(each, DropIndex) for each in edits) else ()
            return sorted(efforts, key=lambda query: len(query.tables)), "", 0
        now, then = efforts[worse[0]]
        harm = "scan" if then.scans > now.scans else "sort"
        return [*worse, *(query for query in efforts if query not in worse)], harm, len(worse)
