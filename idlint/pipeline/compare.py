"""`compare`: one table under every key strategy."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from idlint.engine.servers import dialect_of
from idlint.errors import IdlintError, did_you_mean
from idlint.measure import comparison
from idlint.measure.sqlite import SqliteEngine
from idlint.model.comparison import CURRENT, STRATEGIES, Comparison, Strategy
from idlint.model.engine import Dialect
from idlint.model.profile import Profile
from idlint.model.progress import Progress, no_progress
from idlint.model.prose import first_few
from idlint.model.schema import Schema, Table
from idlint.pipeline.analysis import Analysis, analyse
from idlint.pipeline.options import Options, StrPath, make_options
from idlint.read.project import Project

_EXAMPLES = Path(comparison.__file__).with_name("examples")
_EXAMPLE_TABLE = "customer"
_MOST_NAMES = 12


def compare(
    path: StrPath | None = None,
    *,
    table: str | None = None,
    strategies: Iterable[str] = (),
    **options: Any,
) -> Comparison:
    """Compare key strategies, as `idlint compare` does. With neither a path nor a table, on an example."""
    return run(make_options([path] if path else [], **options), table, strategies)


def run(
    options: Options, table: str | None, strategies: Iterable[str], progress: Progress = no_progress
) -> Comparison:
    chosen = _strategies(strategies)
    is_example = not options.paths and table is None
    analysis = _example(options) if is_example else analyse(replace(options, review=False))
    analysis.require_schema()
    schema, subject = _find(analysis.schemas, _EXAMPLE_TABLE if is_example else table)
    if not chosen:
        chosen = [
            *([] if is_example else [CURRENT]),
            *filter(lambda s: _applies(s, schema), STRATEGIES.values()),
        ]
    found = _measure(schema, subject.name, chosen, analysis.profiles[schema.path], options, progress)
    return replace(found, schema=None) if is_example else found


def _strategies(names: Iterable[str]) -> list[Strategy]:
    """Each name may be a comma-separated list."""
    known = {CURRENT.name: CURRENT, **STRATEGIES}
    wanted = [name.strip().lower() for item in names for name in item.split(",") if name.strip()]
    for name in wanted:
        if name not in known:
            raise IdlintError(f"unknown strategy '{name}'; {did_you_mean(name, known)}")
    return [strategy for name, strategy in known.items() if name in wanted]


def _applies(strategy: Strategy, schema: Schema) -> bool:
    return schema.engine.has_rowid or not strategy.without_rowid or strategy.public_id == "mapping"


def _example(options: Options) -> Analysis:
    """In the dialect that was asked for, or that the server speaks. The project's settings do not apply."""
    spoken = dialect_of(options.server) if options.server else None
    dialect = options.dialect or spoken or Dialect.SQLITE
    example = replace(options, paths=(_EXAMPLES / "shop.sql",), dialect=dialect, db=None)
    return analyse(example, Project(_EXAMPLES))


def _find(schemas: Sequence[Schema], name: str | None) -> tuple[Schema, Table]:
    tables = [(schema, table) for schema in schemas for table in schema.tables]
    names = {table.name for _, table in tables}
    if not tables:
        raise IdlintError(f"{schemas[0].path} has no table to compare.")
    if name is None:
        if len(tables) == 1:
            return tables[0]
        raise IdlintError(f"say which table to compare with --table; {_some_of(names)}")
    found = [(schema, table) for schema in schemas if (table := schema.find_table(name))]
    if not found:
        raise IdlintError(f"there is no table '{name}'; {did_you_mean(name, names)}")
    if len(found) > 1:
        paths = " and ".join(schema.path for schema, _ in found)
        raise IdlintError(f"{paths} each have a table '{name}'; give one of them as the path.")
    return found[0]


def _some_of(names: set[str]) -> str:
    return f"choose from {first_few(sorted(names), _MOST_NAMES)}."


def _measure(
    schema: Schema,
    table: str,
    chosen: Sequence[Strategy],
    profile: Profile,
    options: Options,
    progress: Progress,
) -> Comparison:
    measure = partial(comparison.compare_strategies, schema, table, chosen, progress=progress)
    if not schema.engine.is_embedded:
        from idlint.measure.server import engine_for

        with engine_for(schema, profile, options.server) as engine:
            found = measure(engine.profile, engine, cache=options.cache and engine.is_private)
            return engine.reviewed_comparison(found, schema)
    if options.server:
        raise IdlintError(
            f"--server is for MySQL and PostgreSQL schemas, and {schema.path} is SQLite; see --dialect."
        )
    return measure(profile, SqliteEngine(), cache=options.cache)
