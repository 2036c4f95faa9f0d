"""Weighing all the evidence, and putting it onto a schema's tables and columns."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from idlint.config.declarations import Declarations, TableDeclarations
from idlint.config.settings import Declared
from idlint.errors import IdlintError, did_you_mean
from idlint.evidence import ddl, rows
from idlint.evidence.growth import with_growth
from idlint.evidence.restraint import restrain
from idlint.evidence.source import SourceFacts
from idlint.model import names
from idlint.model.evidence import Confidence, Estimate, Evidence, Key, Source
from idlint.model.generators import Order
from idlint.model.layout import Runner
from idlint.model.location import Location
from idlint.model.profile import Profile
from idlint.model.schema import Column, Schema, Table

_RANK = {source: rank for rank, source in enumerate(Source)}
# Seed rows are often typed in by hand, so they say less than whatever makes the application's own.
_SEED_RANK = _RANK[Source.DDL] + 0.5
_MAKERS = (Source.CODE, Source.MODEL, Source.DDL)
_FROM_MODELS = (Runner.DJANGO, Runner.PRISMA_MODELS, Runner.DRIZZLE_MODELS)


@dataclass(frozen=True, slots=True)
class _Known:
    schema: Schema
    profile: Profile
    assigned: ddl.Assignments
    source: SourceFacts


def gather(schema: Schema, profile: Profile, declarations: Declarations, source: SourceFacts) -> Schema:
    """The schema with `Column.key`, `Column.size`, `Table.rows` and `Table.growth` set where known."""
    known = _Known(schema, profile, ddl.trigger_assignments(schema), source)
    tables = tuple(
        replace(
            table,
            columns=tuple(_column(known, table, c, declarations.tables[table.name]) for c in table.columns),
            rows=_rows(known, table, declarations.tables[table.name]),
            model=source.models.get((schema.path, table.name)) or _model_read(schema, table),
            mentions=source.mentions.get((schema.path, table.name), ()),
        )
        for table in schema.tables
    )
    unused = {table for path, table in source.unused_models if path == schema.path}
    return with_growth(_inherit(restrain(replace(schema, tables=tables), known.assigned)), profile, unused)


def _model_read(schema: Schema, table: Table) -> Location | None:
    """The model that a table was read from. One that a migration's raw SQL made has none."""
    is_model = schema.layout.runner in _FROM_MODELS and table.location.path in schema.layout.files
    return table.location if is_model else None


def _strongest(declarations: Iterable[Declared], field: str) -> Declared | None:
    return next((d for d in reversed(list(declarations)) if getattr(d, field) is not None), None)


def _rows(known: _Known, table: Table, own: TableDeclarations) -> Estimate | None:
    declared = _strongest((*own.broad, *own.table), "rows")
    said = Estimate(declared.rows, Source.DECLARED, declared.location) if declared and declared.rows else None
    expected = said or ddl.checked_rows(known.schema, table)
    # Real rows only ever raise the figure: the database may be a developer's own.
    if table.sample and (table.sample.total or 0) >= (expected.value if expected else known.profile.rows):
        return Estimate(table.sample.total or 0, Source.ROWS, table.sample.location)
    return expected


def _column(known: _Known, table: Table, column: Column, own: TableDeclarations) -> Column:
    declared = own.columns.get(column.name, [])
    if table.primary_key == (column.name,) and not any(column.name in k.columns for k in table.foreign_keys):
        is_generated = names.is_shaped_like_generated_id(column)
        declared = [*(d if is_generated else replace(d, key=None) for d in own.broad), *declared]
    is_key = (
        names.is_named_like_id(column)
        or any(column.name in index.columns for index in table.unique_indexes)
        or any(column.name in key.columns for key in table.foreign_keys)
        or any(d.key or d.exposed for d in declared)
    )
    key = _key(known, table, column, declared) if is_key else None
    reference = _strongest(declared, "references")
    parent = _declared_parent(known.schema, reference) if reference else None
    return replace(
        column,
        model_field=known.source.fields.get((known.schema.path, table.name, column.name)),
        key=key,
        size=_size(known, table, column, declared, key),
        refers_to=parent,
        standalone=reference is not None and parent is None,
    )


def _key(known: _Known, table: Table, column: Column, declared: list[Declared]) -> Key:
    found = [
        *(rows.key_evidence(table.sample, column) if table.sample else ()),
        *known.source.keys.get((known.schema.path, table.name, column.name), ()),
        *ddl.key_evidence(known.schema, table, column, known.assigned),
    ]
    if (said := _strongest(declared, "key")) and said.key:
        found.append(Evidence(Source.DECLARED, said.key, said.location, "declared", Confidence.PROVEN))
    if not found and (suggested := names.suggested_generator(column)):
        found.append(Evidence(Source.NAME, suggested, column.location, "its name", Confidence.POSSIBLE))
    found = [replace(e, generator=ddl.as_stored(e.generator, column, known.profile.target)) for e in found]
    key = weigh(found, rows_are_seeds=table.sample is None or table.sample.total is None)
    exposure = _strongest(declared, "exposed")
    uses = known.source.uses.get((known.schema.path, table.name, column.name), ())
    return replace(key, exposed=bool(exposure and exposure.exposed), uses=uses)


def _size(
    known: _Known, table: Table, column: Column, declared: list[Declared], key: Key | None
) -> Estimate | None:
    if (said := _strongest(declared, "bytes")) and said.bytes:
        return Estimate(said.bytes, Source.DECLARED, said.location)
    observed = rows.typical_size(table.sample, column) if table.sample else None
    if observed and table.sample and table.sample.total:
        return observed
    deciding = (e for e in (key.evidence if key else ()) if key and e.generator is key.generator and e.size)
    made = next((Estimate(e.size or 0, e.source, e.location) for e in deciding), None)
    return made or observed or ddl.checked_size(known.schema, table, column)


def _declared_parent(schema: Schema, declared: Declared) -> tuple[str, str] | None:
    text = declared.references or "none"
    if text.lower() == "none":
        return None
    name, _, column = (text, "", "") if schema.find_table(text) else text.rpartition(".")
    parent = schema.find_table(name or text)
    if parent is None:
        advice = did_you_mean(name or text, schema.table_names)
        raise IdlintError(f"{declared.location}: there is no table '{name or text}' to refer to; {advice}")
    target = parent.find_column(column or next(iter(parent.primary_key), ""))
    if target is None:
        advice = did_you_mean(column, (c.name for c in parent.columns))
        raise IdlintError(
            f"{declared.location}: {parent.name} has no column '{column}' to refer to; {advice}"
        )
    return parent.name, target.name


def _inherit(schema: Schema) -> Schema:
    """Give each column that copies a parent's key what is known about that key."""
    parents: dict[tuple[str, str], tuple[str, str]] = {}
    for child, (name, target) in schema.column_references:
        parent = schema.find_table(name)
        if parent and (found := parent.find_column(target)) and (parent.name, found.name) != child:
            parents.setdefault(child, (parent.name, found.name))

    def inherited(table: Table, column: Column) -> Column:
        line = [(table.name, column.name)]
        while (step := parents.get(line[-1])) and step not in line:
            line.append(step)
        ancestors = [schema.table(owner).column(key) for owner, key in line[1:]]
        return _copying(column, line[1], ancestors[0], ancestors[-1]) if ancestors else column

    tables = (replace(t, columns=tuple(inherited(t, c) for c in t.columns)) for t in schema.tables)
    return replace(schema, tables=tuple(tables))


def _copying(column: Column, copies: tuple[str, str], parent: Column, origin: Column) -> Column:
    own, source = column.key or Key(), origin.key or Key()
    if own.evidence and own.evidence[0].source is Source.DECLARED:
        return replace(column, key=replace(own, copies=copies), size=column.size or origin.size)
    evidence: tuple[Evidence, ...] = ()
    if source.generator:
        note = f"a copy of {'.'.join(copies)}"
        evidence = (Evidence(Source.PARENT, source.generator, parent.location, note, source.confidence),)
    key = replace(source, evidence=evidence, conflict=False, exposed=own.exposed, copies=copies)
    return replace(column, key=key, size=column.size or origin.size)


def weigh(evidence: Sequence[Evidence], *, rows_are_seeds: bool) -> Key:
    """The strongest evidence decides, unless it disagrees with itself."""

    def rank(item: Evidence) -> tuple[bool, float]:
        is_seed = rows_are_seeds and item.source is Source.ROWS
        return item.confidence is Confidence.POSSIBLE, _SEED_RANK if is_seed else _RANK[item.source]

    ranked = tuple(sorted(evidence, key=rank))
    if not ranked:
        return Key()
    best = ranked[0]
    peers = [item for item in ranked if rank(item) == rank(best)]
    if len({item.generator.order for item in peers}) > 1 or _has_moved_on(best, ranked):
        return Key(evidence=ranked, conflict=True)
    return Key(best.generator, best.confidence, ranked)


def _has_moved_on(best: Evidence, ranked: Sequence[Evidence]) -> bool:
    """Whether the rows are random and the generator is ordered, as after a change of generator."""
    maker = next((item for item in ranked if item.source in _MAKERS), None)
    if maker is None or maker.confidence is Confidence.POSSIBLE or maker.generator.name == "sequence":
        return False
    is_random = best.source is Source.ROWS and best.generator.order is Order.RANDOM
    return is_random and maker.generator.order is Order.ORDERED
