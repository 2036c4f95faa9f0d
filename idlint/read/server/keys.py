"""Reading the clauses that define indexes, foreign keys and CHECKs."""

from dataclasses import dataclass, replace

from idlint.model.location import Cause, Location
from idlint.model.schema import IndexPart, Origin
from idlint.model.server import ServerColumn, ServerForeignKey, ServerIndex
from idlint.read.server.cursor import Cursor, UnreadError, name_of
from idlint.sql.tokens import TokenKind


@dataclass(frozen=True, slots=True)
class CheckConstraint:
    name: str
    expression: str


@dataclass(frozen=True, slots=True)
class Reference:
    """A foreign key whose parent is still a dotted name."""

    key: ServerForeignKey
    parent: tuple[str, ...]
    #: MySQL's `FOREIGN KEY name (...)`.
    index_name: str = ""


@dataclass(frozen=True, slots=True)
class Adoption:
    """PostgreSQL's `UNIQUE USING INDEX name`."""

    constraint: ServerIndex
    index_name: str


#: An empty name is for the engine to choose.
Constraint = ServerIndex | Reference | CheckConstraint | Adoption

_ACTIONS = ("CASCADE", "RESTRICT", "NO ACTION", "SET NULL", "SET DEFAULT")
_MYSQL_SETTINGS = (
    "COMMENT",
    "KEY_BLOCK_SIZE",
    "WITH PARSER",
    "ALGORITHM",
    "LOCK",
    "WAIT",
    "ENGINE_ATTRIBUTE",
)


def read_constraint(cursor: Cursor) -> Constraint | None:
    """A table's constraint or key; None for one that the model has no use for."""
    location, name = cursor.span, cursor.constraint_name()
    constraint: Constraint
    if cursor.take("PERIOD FOR"):
        return None
    if cursor.take("CHECK"):
        constraint = _read_check(cursor, name)
    elif cursor.take("FOREIGN KEY"):
        cursor.take("IF NOT EXISTS")
        index_name = "" if cursor.at("(") else cursor.name()
        constraint = replace(_read_reference(cursor, name, cursor.names(), location), index_name=index_name)
    elif cursor.keys_are_constraints:
        constraint = _read_postgres_key(cursor, name, location)
    else:
        constraint = _read_mysql_key(cursor, name, location)
    cursor.expect_end()
    return constraint


def read_column_constraint(cursor: Cursor, name: str, column: ServerColumn) -> Constraint | None:
    if cursor.take("CHECK"):
        return _read_check(cursor, name)
    if cursor.at("REFERENCES"):
        return _read_reference(cursor, name, (column.name,), column.location)
    phrase = cursor.take("PRIMARY KEY", "UNIQUE KEY", "UNIQUE", "KEY")
    if phrase is None:
        return None
    key = new_key("UNIQUE" if "UNIQUE" in phrase else "PRIMARY KEY", name, cursor, column.location)
    key = replace(key, parts=(IndexPart(column.name),))
    return read_index_options(cursor, key) if cursor.keys_are_constraints else key


def _read_check(cursor: Cursor, name: str) -> CheckConstraint:
    check = CheckConstraint(name, cursor.group().skip_to())
    while cursor.take("NO INHERIT", "NOT VALID", "ENFORCED", "NOT ENFORCED"):
        pass
    return check


def _read_reference(cursor: Cursor, name: str, columns: tuple[str, ...], location: Location) -> Reference:
    cursor.expect("REFERENCES")
    parent = tuple(cursor.path())
    targets = cursor.names() if cursor.at("(") else ()
    if not columns or (targets and len(targets) != len(columns)):
        raise UnreadError("its two lists of columns differ in length", Cause.REJECTED)
    key = ServerForeignKey(columns, parent[-1], targets, location, implicit=not targets, name=name or None)
    while True:
        if cursor.take("ON DELETE"):
            key = replace(
                key, on_delete=cursor.expect(*_ACTIONS), cleared=cursor.names() if cursor.at("(") else ()
            )
        elif cursor.take("ON UPDATE"):
            key = replace(key, on_update=cursor.expect(*_ACTIONS))
        elif cursor.take("MATCH"):
            key = replace(key, match_full=cursor.expect("FULL", "SIMPLE", "PARTIAL") == "FULL")
        elif cursor.take("NOT VALID", "NOT ENFORCED"):
            key = replace(key, validated=False)
        elif timing := read_timing(cursor):
            key = replace(key, attributes=timing)
        elif not cursor.take("ENFORCED"):
            return Reference(key, parent)


def read_timing(cursor: Cursor) -> tuple[str, ...]:
    said = []
    while phrase := cursor.take("DEFERRABLE", "NOT DEFERRABLE", "INITIALLY DEFERRED", "INITIALLY IMMEDIATE"):
        said.append(phrase)
    return tuple(phrase for phrase in said if phrase in ("DEFERRABLE", "INITIALLY DEFERRED"))


def new_key(kind: str, name: str, cursor: Cursor, location: Location) -> ServerIndex:
    """An index with no parts yet, for the keyword that opens its clause."""
    if kind == "PRIMARY KEY":
        return ServerIndex(name, (), Origin.PRIMARY_KEY, location, unique=True)
    origin = Origin.CONSTRAINT if cursor.keys_are_constraints else Origin.STATEMENT
    method = kind.lower() if kind in ("FULLTEXT", "SPATIAL", "VECTOR") else "btree"
    return ServerIndex(name, (), origin, location, unique=kind == "UNIQUE", method=method)


def _read_mysql_key(cursor: Cursor, name: str, location: Location) -> ServerIndex:
    kind = cursor.take("PRIMARY KEY", "UNIQUE", "FULLTEXT", "SPATIAL", "VECTOR") or "KEY"
    cursor.take("KEY", "INDEX")
    cursor.take("IF NOT EXISTS")
    name = name if cursor.at("(", "USING") else cursor.name()
    return read_parts(cursor, read_index_options(cursor, new_key(kind, name, cursor, location)))


def _read_postgres_key(cursor: Cursor, name: str, location: Location) -> Constraint:
    index = new_key(cursor.expect("PRIMARY KEY", "UNIQUE", "EXCLUDE"), name, cursor, location)
    if cursor.take("USING INDEX"):
        adopted = cursor.name()
        return Adoption(replace(index, attributes=read_timing(cursor)), adopted)
    return read_parts(cursor, read_index_options(cursor, index))


def read_index_options(cursor: Cursor, index: ServerIndex) -> ServerIndex:
    """Whatever may stand before or after an index's parts."""
    while not cursor.done:
        start = cursor.position
        if cursor.take("USING INDEX TABLESPACE", "TABLESPACE") or (
            cursor.at("WITH (") and cursor.take("WITH")
        ):
            cursor.skip()
        elif cursor.take("USING"):
            index = replace(index, method=cursor.name().lower())
        elif cursor.take("INCLUDE"):
            index = replace(index, include=cursor.names())
        elif nulls := cursor.take("NULLS NOT DISTINCT", "NULLS DISTINCT"):
            index = replace(index, nulls_not_distinct="NOT" in nulls)
        elif cursor.take("WHERE"):
            predicate = cursor.group() if index.origin is Origin.CONSTRAINT else cursor
            index = replace(index, where=predicate.skip_to() or None)
        elif cursor.keys_are_constraints:
            index = replace(index, attributes=index.attributes + read_timing(cursor))
        elif said := cursor.take("INVISIBLE", "IGNORED", "VISIBLE", "NOT IGNORED"):
            index = replace(index, hidden=said if said in ("INVISIBLE", "IGNORED") else None)
        elif not cursor.take("NOWAIT") and cursor.take(*_MYSQL_SETTINGS):
            cursor.take("=")
            cursor.skip()
        if cursor.position == start:
            break
    return index


def read_parts(cursor: Cursor, index: ServerIndex) -> ServerIndex:
    """An index's parts, and the options that follow them."""
    parts, operators, reversed_nulls = [], [], []
    for position, item in enumerate(cursor.group().items()):
        parts.append(_read_part(item))
        unusual = "NULLS LAST" if parts[-1].descending else "NULLS FIRST"
        if item.take("NULLS FIRST", "NULLS LAST") == unusual:
            reversed_nulls.append(position)
        if item.take("WITH"):
            operators.append(item.skip_to())
        item.expect_end()
    if not parts or len(operators) not in (0, len(parts)):
        raise UnreadError("its list of columns is incomplete")
    index = replace(index, parts=tuple(parts), operators=tuple(operators))
    return read_index_options(cursor, replace(index, reversed_nulls=tuple(reversed_nulls)))


def _read_part(item: Cursor) -> IndexPart:
    part = _read_term(item)
    if item.take("COLLATE"):
        part = replace(part, collation=item.path()[-1].lower())
    if item.has_operator_classes and not (item.done or item.at("ASC", "DESC", "NULLS", "WITH")):
        part = replace(part, operator_class=".".join(item.path()).removeprefix("pg_catalog."))
        if item.at("("):
            item.skip()
    return replace(part, descending=item.take("ASC", "DESC") == "DESC")


def _read_term(item: Cursor) -> IndexPart:
    if item.at("("):
        inner = item.group()
        names = [token for token in inner.tokens if token.word not in ("(", ")")]
        if len(names) == 1 and names[0].kind in (TokenKind.WORD, TokenKind.QUOTED):
            return IndexPart(name_of(names[0], item.dialect))
        if not names:
            raise UnreadError("it has an empty expression")
        return IndexPart(None, inner.skip_to())
    name = item.path()[-1]
    if not item.at("("):
        return IndexPart(name)
    argument = item.group().skip_to()
    if item.dialect.engine.indexes_prefixes and argument.isdecimal() and len(argument) < 10:
        return IndexPart(name, prefix=int(argument))
    return IndexPart(None, item.text_since(0))
