"""`idlint migrate`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from idlint.cli import console
from idlint.cli import options as flag

if TYPE_CHECKING:
    from idlint.migrate.migration import Migration


def migrate(
    path: Annotated[
        str | None,
        Argument(
            metavar="[PATH]",
            help="A .sql file, a migration folder, a SQLite database, or - for stdin.",
            show_default=False,
        ),
    ] = None,
    proposals: Annotated[
        list[str] | None,
        Option("--proposal", metavar="ID", help="This proposal, and not the recommended ones. Repeatable."),
    ] = None,
    write: Annotated[
        bool, Option("--write", help="Add it to the migrations, or edit the schema file.")
    ] = False,
    strict: flag.Strict = False,
    dialect: flag.DialectName = None,
    target: flag.Target = None,
    select: flag.Select = None,
    ignore: flag.Ignore = None,
    no_bench: flag.NoBench = False,
    no_cache: flag.NoCache = False,
    budget: flag.Budget = None,
    rows: flag.Rows = None,
    full: flag.Full = False,
    cache_size: flag.CacheSize = None,
    page_size: flag.PageSize = None,
    commit_size: flag.CommitSize = None,
    db: flag.Db = None,
    baseline: Annotated[
        str | None,
        Option("--baseline", metavar="GIT_REF", help="Only for findings that this commit does not have."),
    ] = None,
    server: flag.Server = None,
) -> None:
    """Print the migration for the recommended advice, once it has been rehearsed."""
    from idlint.pipeline.migrate import run
    from idlint.pipeline.options import make_options

    options = make_options(
        [path] if path else [],
        strict=strict,
        dialect=dialect,
        target=target,
        select=select,
        ignore=ignore,
        bench=not no_bench,
        cache=not no_cache,
        budget=budget,
        rows=rows,
        full=full,
        cache_size=cache_size,
        page_size=page_size,
        commit_size=commit_size,
        db=db,
        baseline=baseline,
        server=server,
    )
    with console.progress_bar() as progress:
        migration = run(options, proposals or (), write=write, progress=progress)
    console.write(migration.script, exact=True)
    for line in _account(migration):
        console.tell(line)


def _account(migration: "Migration") -> Iterator[str]:
    from idlint.report import figures

    if not migration.proposals:
        yield "Nothing is recommended. For an option that `idlint check` shows, give its id to --proposal."
    elif not migration.steps:
        yield "Only the application changes, so there is no migration."
    if rehearsal := migration.rehearsal:
        rows = f"{rehearsal.rows:,} " + (
            f"rows of a copy of {rehearsal.database}" if rehearsal.database else "generated rows"
        )
        disk = (
            ""
            if rehearsal.extra_bytes is None
            else f" and {figures.size(rehearsal.extra_bytes)} of extra disk"
        )
        took = figures.duration(rehearsal.seconds * 1e6)
        yield f"Rehearsed on {rows}, in {figures.engine_name(rehearsal.engine)}. It took {took}{disk}."
        if rehearsal.statements:
            yield f"{rehearsal.statements:,} inserts, updates and deletes did the same before and after."
        if rehearsal.untried:
            yield f"No insert was tried on {', '.join(rehearsal.untried)}: no generated row fits."
        if rehearsal.unchecked:
            yield f"Those rows were exempt from CHECKs: {rehearsal.unchecked}. Give real ones with --db."
    yield from (f"Wrote {name}" for name in migration.written)
    yield from migration.to_do
