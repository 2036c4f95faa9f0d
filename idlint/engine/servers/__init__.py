"""Scratch databases on MySQL, MariaDB and PostgreSQL servers.

with scratch("local", Dialect.POSTGRES) as db:
    built = db.build(tables)
    db.load("event", ["id", "body"], rows)
"""

from idlint.engine.servers.database import LOCAL_CACHE_KIB, Built, RejectedError, Scratch, ServerError
from idlint.engine.servers.lifetime import LOCAL, dialect_of, is_installed, local_server, scratch

__all__ = [
    "LOCAL",
    "LOCAL_CACHE_KIB",
    "Built",
    "RejectedError",
    "Scratch",
    "ServerError",
    "dialect_of",
    "is_installed",
    "local_server",
    "scratch",
]
