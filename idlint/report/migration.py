"""What `idlint migrate` says beside its script."""

from collections.abc import Iterator

from idlint.migrate.migration import Migration
from idlint.report import figures


def account(migration: Migration) -> Iterator[str]:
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
