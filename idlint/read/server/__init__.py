"""Reading MySQL, MariaDB and PostgreSQL schemas, by applying their DDL to a model of the catalogue.

Statements are walked token by token, because findings and migrations need each clause's position and the
user's own spelling of types and defaults, which a syntax tree drops. Queries go to sqlglot.
"""

from idlint.read.server.mysql import MysqlReplay
from idlint.read.server.postgres import PostgresReplay

REPLAYS = {replay.dialect: replay for replay in (MysqlReplay, PostgresReplay)}
