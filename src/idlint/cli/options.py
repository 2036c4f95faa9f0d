"""The flags that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Paths = Annotated[
    list[str] | None,
    Argument(
        metavar="[PATH]...",
        help="A .sql file, a migration folder, a SQLite database, or - for stdin. With none, the project's.",
        show_default=False,
    ),
]
Output = Annotated[
    Path | None, Option("--output", metavar="FILE", help="Write the report here, not to stdout.")
]
Verbose = Annotated[bool, Option("--verbose", "-v", help="Show every finding in full, notes too.")]
Strict = Annotated[bool, Option("--strict", help="Exit with 2 if any input was left unchecked.")]
DialectName = Annotated[
    str | None, Option("--dialect", metavar="NAME", help="sqlite, mysql or postgres. Detected if absent.")
]
Target = Annotated[
    str | None, Option("--target", metavar="ENGINE", help="The engine to write for, e.g. 'postgres 18'.")
]
Select = Annotated[list[str] | None, Option("--select", metavar="RULE,...", help="Only these rules, or all.")]
Ignore = Annotated[list[str] | None, Option("--ignore", metavar="RULE,...", help="Not these rules.")]
NoBench = Annotated[bool, Option("--no-bench", help="Do not measure.")]
NoCache = Annotated[bool, Option("--no-cache", help="Neither read nor keep cached measurements.")]
Budget = Annotated[
    float | None,
    Option("--budget", metavar="SECONDS", help="Measure the worst findings first, for this long."),
]
Rows = Annotated[str | None, Option("--rows", metavar="N", help="Expected rows in a table (default 1M).")]
Full = Annotated[bool, Option("--full", help="Measure at the expected rows, not at 100k.")]
CacheSize = Annotated[str | None, Option("--cache-size", metavar="KIB", help="The engine's page cache.")]
PageSize = Annotated[str | None, Option("--page-size", metavar="BYTES", help="The engine's page size.")]
CommitSize = Annotated[
    str | None, Option("--commit-size", metavar="ROWS", help="Rows in a bulk commit (default 1000).")
]
Db = Annotated[Path | None, Option("--db", metavar="FILE", help="Real rows, read-only, as evidence.")]
Server = Annotated[
    str | None,
    Option(
        "--server", metavar="URL|local", help="Use a scratch database on this MySQL or PostgreSQL server."
    ),
]
