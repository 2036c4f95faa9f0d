"""The tables that SQLite and its modules make for themselves, and that dumps spell out."""

import re
from collections.abc import Iterable

from idlint.model.schema import fold

# Those of FTS3 to 5, R-Tree, spellfix and sqlite-vec.
_SUFFIX = (
    r"_(?:config|content|data|docsize|idx|segdir|segments|stat|node|parent|rowid|vocab"
    r"|auxiliary|chunks|info|rowids|(?:vector_chunks|metadatachunks|metadatatext)\d+)"
)


def is_shadow(name: str, virtual_table: str) -> bool:
    name, owner = fold(name), fold(virtual_table)
    return name.startswith(owner) and re.fullmatch(_SUFFIX, name[len(owner) :]) is not None


def is_internal(name: str, sql: str, virtual_tables: Iterable[str]) -> bool:
    """Whether a virtual table's module made this table. Modules always quote the names of theirs."""
    quoted = sql.startswith(("CREATE TABLE '", 'CREATE TABLE "'))
    return quoted and any(is_shadow(name, owner) for owner in virtual_tables)
