"""What idlint needs to know about each engine. Code asks these facts, and never which dialect it has.

Where a whole step differs, such as reading DDL or writing a migration, its package has a class for each
engine and one table that maps a `Dialect` to it.
"""

from dataclasses import dataclass
from enum import StrEnum


class Dialect(StrEnum):
    SQLITE = "sqlite"
    MYSQL = "mysql"
    POSTGRES = "postgres"

    @property
    def engine(self) -> "Engine":
        return _ENGINES[self]


@dataclass(frozen=True, slots=True, kw_only=True)
class Engine:
    #: Its name in prose.
    title: str
    #: Its own defaults.
    page_size: int
    cache_kib: int
    #: The types of an integer id, of a UUID's 16 bytes, and of an id of `{}` characters.
    integer_type: str
    uuid_type: str
    text_type: str
    quote_mark: str = '"'

    #: It runs in idlint's own sandbox, so the user's statements are run as they are, and `Table.sql` holds
    #: their text. A server's are parsed, and its DDL is rendered from the model.
    is_embedded: bool = False
    #: Tables have a rowid, unless they are WITHOUT ROWID.
    has_rowid: bool = False
    #: Any column takes a value of any type.
    is_loosely_typed: bool = False
    #: `uuid_type` takes a UUID's text, and not its bytes.
    has_native_uuid: bool = False
    #: A name that is not in quotes is stored in lower case, and names are then compared exactly.
    lowers_names: bool = False
    #: `||` joins texts, and does not mean OR.
    joins_with_pipes: bool = True
    #: A DEFAULT that is no literal must stand in parentheses.
    encloses_defaults: bool = True
    #: It has `::` casts, to any type that the database defines, and `serial` as shorthand for an integer.
    has_own_types: bool = False
    #: The verb of an insert that replaces the row that it clashes with.
    replace_verb: str | None = None
    #: An upsert can name the key that it conflicts on.
    has_conflict_targets: bool = True

    #: `IndexPart.collation` holds the column's own collation too, and a query must state it.
    reports_index_collations: bool = False
    #: A foreign key, and a column that counts, cannot be left without an index.
    indexes_foreign_keys: bool = False
    #: Some of its versions accept a REFERENCES in a column's definition, and make no foreign key of it.
    may_ignore_inline_references: bool = False
    #: Only a prefix of an unbounded text or blob can be indexed.
    indexes_prefixes: bool = False
    #: Each table chooses how it is stored, and some of the choices have no transactions or page counters.
    has_storage_engines: bool = False
    #: A column's values are converted through a second column, which an UPDATE fills.
    converts_by_update: bool = False


_ENGINES = {
    Dialect.SQLITE: Engine(
        title="SQLite",
        page_size=4096,
        cache_kib=2000,
        integer_type="INTEGER",
        uuid_type="BLOB",
        text_type="TEXT",
        is_embedded=True,
        has_rowid=True,
        is_loosely_typed=True,
        replace_verb="INSERT OR REPLACE",
        reports_index_collations=True,
    ),
    Dialect.MYSQL: Engine(
        title="MySQL",
        page_size=16384,
        cache_kib=128 * 1024,
        integer_type="BIGINT",
        uuid_type="BINARY(16)",
        text_type="CHAR({})",
        quote_mark="`",
        joins_with_pipes=False,
        replace_verb="REPLACE",
        has_conflict_targets=False,
        indexes_foreign_keys=True,
        may_ignore_inline_references=True,
        indexes_prefixes=True,
        has_storage_engines=True,
        converts_by_update=True,
    ),
    Dialect.POSTGRES: Engine(
        title="PostgreSQL",
        page_size=8192,
        cache_kib=128 * 1024,
        integer_type="bigint",
        uuid_type="uuid",
        text_type="text",
        has_native_uuid=True,
        lowers_names=True,
        encloses_defaults=False,
        has_own_types=True,
    ),
}
