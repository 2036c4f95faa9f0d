"""Running every rule on a schema, and finishing the proposals that they make."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

from idlint import edit
from idlint.checks.broken_reference import without_refused
from idlint.checks.registry import RULES
from idlint.checks.rule import MigrationSubject, QuerySubject, Rule, SchemaSubject, TableSubject
from idlint.edit.wording import model_change
from idlint.engine.process import Worker
from idlint.model.edits import Edit
from idlint.model.finding import Finding, Proposal, Severity
from idlint.model.profile import Profile
from idlint.model.review import ReviewedMigration, Standing
from idlint.model.schema import Schema
from idlint.model.shipped import Shipped
from idlint.queries.planner import Planner
from idlint.read.project import Project

_NO_USUAL_REMEDY = "The usual fix is withheld for these. --verbose shows what else can be done."


def check_schema(
    schema: Schema, profile: Profile, selected: Collection[str], planner: Planner | None = None
) -> list[Finding]:
    """The selected rules' findings. All rules run, so that a proposal's id does not depend on the choice."""
    findings = list(_findings(schema, profile, planner))
    ids = _ids(findings)
    return [_finished(f, schema, profile, ids) for f in findings if f.rule in selected]


def check_queries(
    schema: Schema, profile: Profile, selected: Collection[str], planner: Planner, earlier: tuple[Schema, ...]
) -> Iterator[Finding]:
    for rule, memo in _rules(schema, selected):
        if rule.on_query:
            for query in (*schema.queries, *schema.stray_queries):
                yield from rule.on_query(QuerySubject(rule, schema, profile, memo, query, planner, earlier))


def check_migrations(
    schema: Schema,
    profile: Profile,
    selected: Collection[str],
    migrations: Sequence[ReviewedMigration],
    shipped: Shipped,
    project: Project,
    worker: Worker,
) -> Iterator[Finding]:
    rules = _rules(schema, selected)
    for migration in migrations:
        shared: dict[Any, Any] = {}
        found: list[Finding] = []
        for rule, memo in rules:
            if rule.on_migration and (rule.reviews_old or migration.standing is not Standing.OLD):
                subject = MigrationSubject(rule, schema, profile, memo, migration, worker, shared, project)
                found += rule.on_migration(subject)
        yield from (replace(f, migration=migration.revision.path) for f in without_refused(found))
    for rule, memo in rules:
        if rule.on_schema:
            whole = SchemaSubject(rule, schema, profile, memo, migrations, shipped, project, worker)
            yield from rule.on_schema(whole)


def _rules(schema: Schema, names: Collection[str]) -> list[tuple[Rule, dict[Any, Any]]]:
    """Those of the named rules that apply to the schema, each with an empty memo."""
    return [(rule, {}) for name, rule in RULES.items() if name in names and schema.dialect in rule.dialects]


def _findings(schema: Schema, profile: Profile, planner: Planner | None) -> Iterator[Finding]:
    rules = _rules(schema, RULES)
    # A partition takes its keys and indexes from its parent, which is where they are changed.
    tables = [table for table in schema.tables if table.partition_of is None and not table.is_implicit]
    for table, (rule, memo) in product(tables, rules):
        if rule.on_table:
            yield from rule.on_table(TableSubject(rule, schema, profile, memo, table, planner))


def _ids(findings: Sequence[Finding]) -> dict[tuple[str, tuple[Edit, ...]], str]:
    """A rule gives each proposal a long id. It becomes `table:kind` where that is unique."""
    by_short: dict[str, dict[tuple[str, tuple[Edit, ...]], str]] = defaultdict(dict)
    for proposal in (proposal for finding in findings for proposal in finding.proposals):
        by_short[f"{proposal.table}:{proposal.kind}"].setdefault(
            (proposal.table, proposal.edits), proposal.id
        )
    ids = {}
    for short, long_ids in by_short.items():
        taken: list[str] = []
        for identity, long in long_ids.items():
            repeat = f":{taken.count(long) + 1}" if long in taken else ""
            ids[identity] = short if len(long_ids) == 1 else long + repeat
            taken.append(long)
    return ids


def _finished(
    finding: Finding, schema: Schema, profile: Profile, ids: dict[tuple[str, tuple[Edit, ...]], str]
) -> Finding:
    """With each proposal's DDL. One that cannot be made is left out, and the finding says why."""
    proposals: list[Proposal] = []
    # How many of them the schema's framework cannot express.
    beyond = 0
    remarks = [finding.help] if finding.help else []
    final = {proposal.id: ids[proposal.table, proposal.edits] for proposal in finding.proposals}
    for proposal in finding.proposals:
        try:
            edited = edit.apply(schema, proposal.table, proposal.edits, profile.target)
        except edit.EditError as error:
            remarks.append(f"No {proposal.kind} is proposed: {str(error).rstrip('.')}.")
            continue
        worded = _in_model(proposal, finding.proposals, schema, edited.schema)
        beyond += worded.obstacle != proposal.obstacle
        proposals.append(
            replace(
                worded,
                id=final[proposal.id],
                requires=tuple(final[required] for required in proposal.requires),
                current_ddl=edited.current_ddl,
                ddl=edited.ddl,
                needs=edited.needs,
            )
        )
    finished = replace(finding, proposals=tuple(proposals), help=" ".join(remarks))
    usual = final[finding.proposals[0].id] if finding.proposals else None
    if usual is None or any(p.id == usual and not p.obstacle for p in proposals):
        return finished
    # The rule's usual remedy is the proposal that was just withheld.
    finished = replace(finished, remedy=finding.remedy or _NO_USUAL_REMEDY)
    is_idle = not (len(proposals) > beyond or finding.correctness or finding.severity is Severity.ERROR)
    return replace(finished, severity=Severity.NOTE) if is_idle else finished


def _in_model(proposal: Proposal, others: Sequence[Proposal], before: Schema, after: Schema) -> Proposal:
    """With the change in the terms of the framework that owns the schema, or with why it has none."""
    # The proposals that it requires have worded their own edits.
    said = [each for other in others if other.id in proposal.requires for each in other.edits]
    change = model_change(
        before, after, proposal.table, [each for each in proposal.edits if each not in said]
    )
    if change is None:
        return proposal
    advice = " ".join(filter(None, (proposal.advice, change.advice)))
    # A migration in SQL can say what its model cannot, and holds until the table is next rebuilt.
    if change.limit and not before.layout.is_code:
        return replace(proposal, advice=f"{advice} {change.limit}.")
    return replace(proposal, advice=advice, obstacle=proposal.obstacle or change.limit or None)
