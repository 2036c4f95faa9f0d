"""The DDL that a database file keeps."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import apsw

from idlint.engine.database import open_readonly
from idlint.errors import IdlintError
from idlint.model.engine import Dialect
from idlint.read.statements import Statement, split


def stored_statements(file: Path, name: str) -> Iterator[Statement]:
    """A database's DDL, with the line numbers that it would have if it were listed in order."""
    query = "SELECT sql FROM sqlite_schema WHERE sql IS NOT NULL ORDER BY rowid"
    with closing(open_readonly(file, name)) as db:
        try:
            stored = [str(sql) for (sql,) in db.execute(query)]
        except (apsw.Error, UnicodeDecodeError) as error:
            raise IdlintError(f"the schema of {name} cannot be read: {error}.") from None
    lines = 0
    for sql in stored:
        text = sql.replace("\r\n", "\n")
        yield from split(text, name, Dialect.SQLITE, line=lines + 1)
        lines += text.count("\n") + 1
