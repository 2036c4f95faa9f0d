"""The built-in column types of MySQL and PostgreSQL."""

from dataclasses import dataclass
from functools import lru_cache

from idlint.model.engine import Dialect
from idlint.model.schema import Kind
from idlint.sql.tokens import TokenKind, closing, tokenize

# `a=b` is another spelling of b.
_TYPES = {
    Dialect.MYSQL: {
        Kind.INTEGER: "tinyint, smallint, mediumint, int, bigint, year, serial, integer=int, int1=tinyint,"
        " int2=smallint, int3=mediumint, middleint=mediumint, int4=int, int8=bigint",
        Kind.REAL: "float, double, real=double, double precision=double, float4=float, float8=double",
        Kind.NUMERIC: "decimal, numeric=decimal, dec=decimal, fixed=decimal",
        Kind.BOOLEAN: "boolean, bool=boolean",
        Kind.TEXT: "char, varchar, tinytext, text, mediumtext, longtext, enum, set, character=char,"
        " nchar=char, national char=char, national character=char, nvarchar=varchar, char varying=varchar,"
        " character varying=varchar, national varchar=varchar, long=mediumtext, long varchar=mediumtext",
        Kind.BLOB: "binary, varbinary, tinyblob, blob, mediumblob, longblob, long varbinary=mediumblob",
        Kind.UUID: "uuid",
        Kind.TIME: "date, time, datetime, timestamp",
        Kind.JSON: "json",
        Kind.OTHER: "bit, inet4, inet6, geometry, point, linestring, polygon, multipoint, multilinestring,"
        " multipolygon, geometrycollection",
    },
    Dialect.POSTGRES: {
        Kind.INTEGER: "smallint, integer, bigint, smallserial, serial, bigserial, oid, int=integer,"
        " int2=smallint, int4=integer, int8=bigint, serial2=smallserial, serial4=serial, serial8=bigserial",
        Kind.REAL: "real, double precision, float, float4=real, float8=double precision",
        Kind.NUMERIC: "numeric, money, decimal=numeric, dec=numeric",
        Kind.BOOLEAN: "boolean, bool=boolean",
        Kind.TEXT: "text, char, varchar, name, character=char, nchar=char, bpchar, char varying=varchar,"
        " character varying=varchar",
        Kind.BLOB: "bytea",
        Kind.UUID: "uuid",
        Kind.TIME: "date, time, timetz, timestamp, timestamptz, time with time zone=timetz,"
        " time without time zone=time, timestamp with time zone=timestamptz,"
        " timestamp without time zone=timestamp",
        Kind.JSON: "json, jsonb",
        Kind.OTHER: "interval, bit, varbit, bit varying=varbit, inet, cidr, macaddr, macaddr8, xml, tsvector,"
        " tsquery, point, line, lseg, box, path, polygon, circle, int4range, int8range, numrange, tsrange,"
        " tstzrange, daterange, pg_lsn",
    },
}
SERIALS = {"smallserial": "smallint", "serial": "integer", "bigserial": "bigint"}
#: The other way, as ORMs spell them.
SERIAL_FOR = {plain.upper(): serial.upper() for serial, plain in SERIALS.items()}
_SIZED = ("char", "varchar", "bpchar", "binary", "varbinary")
_MYSQL_MODIFIERS = ("UNSIGNED", "SIGNED", "ZEROFILL", "BINARY", "ASCII", "UNICODE", "CHARSET", "SET")


@dataclass(frozen=True, slots=True)
class Type:
    """A declared type, taken apart."""

    #: In lower case; a built-in type has one name for all its spellings.
    name: str
    #: Of an element, for an array.
    kind: Kind
    built_in: bool
    numbers: tuple[int, ...] = ()
    #: The labels of MySQL's ENUM or SET.
    labels: tuple[str, ...] = ()
    array: bool = False
    unsigned: bool = False
    charset: str | None = None

    @property
    def length(self) -> int | None:
        if self.name not in _SIZED or self.array:
            return None
        return self.numbers[0] if self.numbers else 1 if self.name in ("char", "binary") else None


@lru_cache
def _catalogue(dialect: Dialect) -> dict[str, tuple[str, Kind]]:
    entries = ((e.split("="), kind) for kind, names in _TYPES[dialect].items() for e in names.split(", "))
    return {spellings[0]: (spellings[-1], kind) for spellings, kind in entries}


@lru_cache(maxsize=2048)
def parse_type(text: str, dialect: Dialect) -> Type:
    tokens = tokenize(text, dialect)
    opening = next((n for n, token in enumerate(tokens) if token.word == "("), len(tokens))
    end = closing(tokens, opening)
    arguments, tokens = tokens[opening + 1 : end], tokens[:opening] + tokens[max(end + 1, opening) :]
    words = [token.word for token in tokens]
    endings = ("[", "ARRAY") if dialect.engine.has_own_types else _MYSQL_MODIFIERS
    stop = next((n for n, word in enumerate(words) if n and word in endings), len(words))
    charset = next(
        (t.name.lower() for n, t in enumerate(tokens) if n > 1 and words[n - 1].endswith("SET")), None
    )
    stop -= words[stop - 1 : stop + 1] in (["CHARACTER", "SET"], ["CHAR", "SET"])
    spelling = " ".join(t.name.lower() for t in tokens[:stop]).replace(" . ", ".").removeprefix("pg_catalog.")
    if spelling.startswith("interval "):
        spelling = "interval"
    name, kind = _catalogue(dialect).get(spelling, (spelling, None))
    return Type(
        name=name,
        kind=kind or (Kind.TEXT if spelling.rpartition(".")[2] == "citext" else Kind.OTHER),
        built_in=kind is not None,
        numbers=tuple(int(t.text) for t in arguments if t.text.isdecimal() and len(t.text) < 11),
        labels=tuple(t.name for t in arguments if t.kind is TokenKind.STRING),
        array="[" in words or "ARRAY" in words,
        unsigned="UNSIGNED" in words or "ZEROFILL" in words,
        charset=charset,
    )
