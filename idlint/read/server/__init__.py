"""Reading MySQL, MariaDB and PostgreSQL schemas, by applying their DDL to a model of the catalogue.

Statements are walked token by token, because findings and migrations need each clause's position and the
user's own spelling of types and defaults, which a syntax tree drops. Queries go to sqlglot.
"""

from collections.abc import Iterable

from idlint.model.engine import Dialect
from idlint.model.layout import Layout
from idlint.model.schema import Schema
from idlint.read.intake import require_few_tables
from idlint.read.server.mysql import MysqlReplay
from idlint.read.server.postgres import PostgresReplay
from idlint.read.statements import Statement


def read(statements: Iterable[Statement], *, path: str, dialect: Dialect, layout: Layout) -> Schema:
    replay = MysqlReplay() if dialect is Dialect.MYSQL else PostgresReplay()
    for statement in statements:
        replay.apply(statement)
        require_few_tables(path, len(replay.catalogue.tables))
    return replay.finish(path, layout)
