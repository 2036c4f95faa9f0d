"""Writing names and values into SQL, so that they stay names and values."""

import re

from idlint.model.engine import Dialect
from idlint.model.schema import fold
from idlint.sql.tokens import TokenKind, tokenize

#: PostgreSQL cuts every name to this many bytes.
_NAME_BYTES = 63
# The keywords of SQLite, and the reserved words of MySQL, MariaDB and PostgreSQL.
_KEYWORDS = """
abort accessible action add after all alter always analyse analyze and any array as asc asensitive asymmetric
attach authorization autoincrement before begin between bigint binary blob both by call cascade case cast
change char character check collate collation column commit concurrently condition conflict constraint
continue convert create cross cube cume_dist current current_catalog current_date current_role current_schema
current_time current_timestamp current_user cursor database databases day_hour day_microsecond day_minute
day_second dec decimal declare default deferrable deferred delayed delete dense_rank desc describe detach
deterministic distinct distinctrow div do double drop dual each else elseif empty enclosed end escape escaped
except exclude exclusive exists exit explain fail false fetch filter first first_value float float4 float8
following for force foreign freeze from full fulltext function generated get glob grant group grouping groups
having high_priority hour_microsecond hour_minute hour_second if ignore ilike immediate in index indexed
infile initially inner inout insensitive insert instead int int1 int2 int3 int4 int8 integer intersect
interval into is isnull iterate join json_table key keys kill lag last last_value lateral lead leading leave
left library like limit linear lines load localtime localtimestamp lock long longblob longtext loop
low_priority manual match materialized maxvalue mediumblob mediumint mediumtext middleint minute_microsecond
minute_second mod modifies natural no no_write_to_binlog not nothing notnull nth_value ntile null nulls
numeric of offset on only optimize option optionally or order others out outer outfile over overlaps parallel
partition percent_rank placing plan pragma preceding precision primary procedure purge qualify query raise
range rank read read_write reads real recursive references regexp reindex release rename repeat replace
require resignal restrict return returning revoke right rlike rollback row row_number rows savepoint schema
schemas second_microsecond select sensitive separator session_user set show signal similar smallint some
spatial specific sql sqlexception sqlstate sqlwarning ssl starting stored straight_join symmetric system
system_user table tablesample temp temporary terminated then ties tinyblob tinyint tinytext to trailing
transaction trigger true unbounded undo union unique unlock unsigned update usage use user using utc_date
utc_time utc_timestamp vacuum values varbinary varchar varcharacter variadic varying verbose view virtual
when where while window with without write xor year_month zerofill
"""
KEYWORDS = frozenset(_KEYWORDS.split())


def quote(name: str, dialect: Dialect = Dialect.SQLITE) -> str:
    """The name in quotes, always."""
    mark = dialect.engine.quote_mark
    return mark + name.replace(mark, mark * 2) + mark


def identifier(name: str, dialect: Dialect = Dialect.SQLITE) -> str:
    """The name as a person would write it: in quotes only where it needs them."""
    bare = r"[a-z_][a-z0-9_]*" if dialect.engine.lowers_names else r"[A-Za-z_][A-Za-z0-9_]*"
    return name if re.fullmatch(bare, name) and name.lower() not in KEYWORDS else quote(name, dialect)


def literal(value: str | bytes | float | None) -> str:
    """A value as SQLite reads it."""
    if value is None:
        return "NULL"
    if isinstance(value, bytes):
        return f"x'{value.hex()}'"
    return "'" + value.replace("'", "''") + "'" if isinstance(value, str) else repr(value)


def names_in(sql: str, dialect: Dialect = Dialect.SQLITE) -> set[str]:
    """Every word and quoted name in the text, folded."""
    return {fold(t.name) for t in tokenize(sql, dialect) if t.kind in (TokenKind.WORD, TokenKind.QUOTED)}


def clip(name: str, size: int = _NAME_BYTES) -> str:
    """A name as PostgreSQL cuts it."""
    return name.encode(errors="replace")[: max(size, 0)].decode(errors="ignore")


def object_name(table: str, columns: str, label: str) -> str:
    """`table_columns_label`, with the longer of the first two cut until it fits."""
    room = _NAME_BYTES - len(label) - 1 - bool(columns)
    first, second = len(clip(table, 999).encode()), len(clip(columns, 999).encode())
    while first + second > room:
        first, second = (first - 1, second) if first > second else (first, second - 1)
    return "_".join(filter(None, (clip(table, first), clip(columns, second), label)))
