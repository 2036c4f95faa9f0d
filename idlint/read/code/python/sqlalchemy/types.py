"""SQLAlchemy's types, as each engine declares them."""

import re

from idlint.model.engine import Dialect
from idlint.model.location import Location
from idlint.read.code.python.constants import sql_literal
from idlint.read.code.python.database import DatabaseState
from idlint.read.code.python.engines import NAMES, for_engine, type_for
from idlint.read.code.python.program import PythonProgram
from idlint.read.code.python.values import (
    UNKNOWN,
    Dotted,
    PyCall,
    PyClass,
    PyFunction,
    Value,
    as_text,
    chain,
    constant,
    is_known,
    label,
    truth,
)

#: `{}` stands for the sizes. The last few are those of widely used libraries.
_TYPES = {
    name: types
    for names, types in {
        "Integer INTEGER INT": "INTEGER",
        "BigInteger BIGINT": "BIGINT",
        "SmallInteger SMALLINT": "SMALLINT",
        "String Unicode VARCHAR AutoString": "VARCHAR{}",
        "Text UnicodeText TEXT": "TEXT",
        "Boolean BOOLEAN": "BOOLEAN|BOOLEAN|BOOL",
        "Float FLOAT": "FLOAT",
        "Double DOUBLE DOUBLE_PRECISION": "DOUBLE|DOUBLE PRECISION|DOUBLE",
        "Numeric NUMERIC": "NUMERIC{}",
        "DateTime DATETIME": "DATETIME|TIMESTAMP|DATETIME",
        "Date DATE": "DATE",
        "Time TIME": "TIME",
        "Interval INTERVAL": "DATETIME|INTERVAL|DATETIME",
        "LargeBinary Binary PickleType BLOB BYTEA": "BLOB|BYTEA|BLOB",
        "Uuid GUID": "CHAR(32)|UUID|CHAR(32)",
        "UUID": "UUID|UUID|CHAR(32)",
        "CHAR": "CHAR{}",
        "NVARCHAR": "NVARCHAR{}|VARCHAR{}|NVARCHAR{}",
        "BINARY": "BINARY{}",
        "VARBINARY": "VARBINARY{}",
        "DECIMAL": "DECIMAL{}",
        "UUIDType": "BINARY(16)|UUID|BINARY(16)",
        "EmailType ChoiceType": "VARCHAR(255)",
        "ArrowType UtcDateTime": "DATETIME|TIMESTAMP|DATETIME",
        "JSONType": "TEXT|JSON|TEXT",
    }.items()
    for name in names.split()
}
_AS_NAMED = r"REAL|TIMESTAMP|JSONB?|TSVECTOR|INET|CIDR|CITEXT|HSTORE|(?:TINY|MEDIUM|LONG)(?:INT|TEXT|BLOB)"
#: An application that uses one of these on every engine runs only on PostgreSQL.
_ONLY_POSTGRES = ("ARRAY", "JSONB", "TSVECTOR", "INET", "CIDR", "CITEXT", "HSTORE")
#: The type that an annotation stands for.
PYTHON_TYPES = {
    "int": "Integer",
    "str": "String",
    "bool": "Boolean",
    "float": "Float",
    "bytes": "LargeBinary",
    "datetime": "DateTime",
    "date": "Date",
    "time": "Time",
    "timedelta": "Interval",
    "Decimal": "Numeric",
    **dict.fromkeys(("UUID", "UUID1", "UUID4", "UUID7"), "Uuid"),
    **dict.fromkeys(("EmailStr", "Path", "AnyUrl", "HttpUrl", "IPv4Address", "IPv6Address"), "String"),
    **dict.fromkeys(("AwareDatetime", "NaiveDatetime"), "DateTime"),
}


class SqlalchemyTypes:
    def __init__(self, program: PythonProgram) -> None:
        self.program, self.dialect = program, program.dialect
        #: An engine that one of the types needs.
        self.needed: Dialect | None = None

    def declared(self, value: Value, database: DatabaseState, place: Location) -> str:
        """Empty for a type that is not known."""
        made = value if isinstance(value, PyCall) else PyCall(value, [], {}, place)
        name = label(made)
        if isinstance(made.callee, PyClass):
            return self._own(made, database)
        if isinstance(made.callee, PyCall):
            return self.declared(made.callee, database, place)
        if name == "with_variant":
            is_meant = NAMES[self.dialect] in (*made.args[1:], made.kwargs.get("dialect_name"))
            needed = self.needed
            found = self.declared(made.args[0] if is_meant else made.callee.owner, database, place)
            self.needed = needed
            return found
        if name in ("as_mutable", "type_descriptor"):
            return self.declared(made.args[0], database, place)
        if name in _ONLY_POSTGRES and not any(label(link) == "sqlite" for link in chain(made)):
            self.needed = Dialect.POSTGRES
        if name == "ARRAY":
            inner = self.declared(made.argument(0, "item_type"), database, place) or "TEXT"
            return f"{inner}[]" if self.dialect.engine.has_own_types else "JSON"
        return self._enum(made, database) if name in ("Enum", "ENUM") else self._plain(name, made)

    def _plain(self, name: str, made: PyCall) -> str:
        found = type_for(self.dialect, _TYPES.get(name) or (name if re.fullmatch(_AS_NAMED, name) else ""))
        given = [*made.args[:2], *(made.kwargs.get(key) for key in ("length", "precision", "scale"))]
        sizes = ", ".join(str(size) for size in map(constant, given) if type(size) is int)
        if found == "VARCHAR{}" and self.dialect.engine.indexes_prefixes:
            sizes = sizes or "255"
        found = found.format(sizes and f"({sizes})")
        if (
            found.startswith("TIME")
            and self.dialect.engine.has_own_types
            and truth(made.argument(0, "timezone"))
        ):
            found += " WITH TIME ZONE"
        if made.kwargs.get("unsigned") is True and self.dialect.engine.indexes_prefixes:
            found += " UNSIGNED"
        if isinstance(collation := made.kwargs.get("collation"), str) and re.fullmatch(r"[\w.-]+", collation):
            found += (
                f" COLLATE {collation}" if self.dialect.engine.indexes_prefixes else f' COLLATE "{collation}"'
            )
        return found

    def _own(self, made: PyCall, database: DatabaseState) -> str:
        """A TypeDecorator, a UserDefinedType, or a subclass of a type."""
        program, own, place = self.program, made.callee, made.location
        given = program.outward(made)
        if isinstance(own.get("get_col_spec"), PyFunction):
            found = program.call(program.attribute(made, "get_col_spec"), [], {}, place)
            return found if isinstance(found, str) and is_known(found) else ""
        if isinstance(own.get("load_dialect_impl"), PyFunction):
            chosen = program.call(
                program.attribute(made, "load_dialect_impl"), [Dotted(UNKNOWN, "dialect")], {}, place
            )
            needed = self.needed
            found, self.needed = self.declared(chosen, database, place), needed
            if found or chosen is UNKNOWN:
                return found
        base = own.get("impl") or next(
            (b for b in own.foreign_bases if label(b) in _TYPES or label(b) == "Enum"), None
        )
        return self.declared(
            base if isinstance(base, PyCall) else PyCall(base, given.args, given.kwargs, place),
            database,
            place,
        )

    def _enum(self, made: PyCall, database: DatabaseState) -> str:
        first = made.argument(0, "enums")
        own = first if isinstance(first, PyClass) else None
        by_value = "values_callable" in made.kwargs
        labels = [m.value if by_value else m.name for m in own.members] if own else made.args
        name = made.kwargs.get("name") or (own and own.name.lower())
        are_known = bool(labels) and all(isinstance(each, str) for each in labels) and is_known(labels)
        length = made.kwargs.get("length") or (max(map(len, labels)) if are_known else 255)
        text = f"VARCHAR({length if isinstance(length, int) else 255})"
        if made.kwargs.get("native_enum") is False:
            return text
        listed = ", ".join(sql_literal(each, self.dialect) for each in labels) if are_known else ""
        if self.dialect.engine.has_own_types and isinstance(name, str) and is_known(name):
            quoted = database.quoted(as_text(name))
            if listed:
                database.enums[name] = f"CREATE TYPE {quoted} AS ENUM ({listed})", made.location
            return quoted
        return for_engine(self.dialect, (text, text, f"ENUM({listed})" if listed else text))
