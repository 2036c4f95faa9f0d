"""`idlint init`."""

from idlint.cli import console
from idlint.cli import options as flag


def init(paths: flag.Paths = None, dialect: flag.DialectName = None, db: flag.Db = None) -> None:
    """Write idlint.toml: the schemas found, the keys inferred, and sizes to fill in."""
    from idlint.pipeline.init import run
    from idlint.pipeline.options import make_options
    from idlint.report.digest import plural

    written = run(make_options(paths or (), dialect=dialect, db=db))
    found = f"{plural(written.tables, 'table')} in {plural(written.schemas, 'schema')}"
    console.tell(f"Wrote {written.path}, for {found}. Review it.")
