"""A schema's shape as a real server reports it, and as idlint models it, in one comparable form."""

from idlint.model.engine import Dialect
from idlint.model.layout import Layout, Runner
from idlint.model.profile import Product
from idlint.model.schema import ObjectKind, Origin, Storage
from idlint.model.server import ServerIndex
from idlint.read.intake import Intake
from idlint.read.scripts import SchemaSource
from idlint.read.server import REPLAYS
from idlint.read.statements import split
from idlint.sql.types import SERIALS, parse_type


def read_statements(statements, dialect):
    source = SchemaSource("schema.sql", dialect, Layout(Runner.SCHEMA_FILE, ("schema.sql",)), ())
    replay = REPLAYS[dialect](source, Intake(source, {}))
    replay.apply(statements)
    return replay.schema()


def read_sql(sql, dialect):
    return read_statements(split(sql, "schema.sql", dialect), dialect)


def run_sql(db, sql):
    for statement in split(sql, "schema.sql", db.dialect):
        if statement.text:
            db.execute(statement.text)


def _type(text, dialect):
    parsed = parse_type(text, dialect)
    if dialect is Dialect.MYSQL:
        # MariaDB's JSON is LONGTEXT.
        return {"boolean": "tinyint", "json": "longtext"}.get(parsed.name, parsed.name), parsed.length
    name = SERIALS.get(parsed.name, parsed.name).rpartition(".")[2]
    return {"float": "double precision"}.get(name, name) + "[]" * parsed.array, parsed.length


def _action(action, dialect):
    return "NO ACTION" if dialect is Dialect.MYSQL and action == "RESTRICT" else action


def model_shape(schema):
    dialect = schema.dialect
    facts = {("object", o.kind is ObjectKind.VIEW, o.name, o.table) for o in schema.objects}
    for table in schema.tables:
        facts.add(("table", table.name, table.storage is Storage.INNODB, table.partition_of))
        for n, c in enumerate(table.columns):
            facts.add(("column", table.name, n, c.name, _type(c.type, dialect), c.not_null, c.auto_increment))
        for i in map(ServerIndex.of, table.indexes):
            parts = tuple((p.column, p.prefix, p.descending) for p in i.parts)
            primary = i.origin is Origin.PRIMARY_KEY
            facts.add(
                ("index", table.name, i.name, parts, i.unique, primary, i.method, bool(i.where), i.include)
            )
            flags = {
                "nulls not distinct": i.nulls_not_distinct,
                "replica identity": i.replica_identity,
                "cluster on": i.cluster_on,
                "invalid": i.invalid,
                "hidden": i.hidden,
                **{f"reversed nulls {n}": True for n in i.reversed_nulls},
            }
            facts.update((flag, table.name, i.name) for flag, holds in flags.items() if holds)
        for k in table.foreign_keys:
            actions = _action(k.on_delete, dialect), _action(k.on_update, dialect)
            facts.add(("foreign key", table.name, k.name, k.columns, k.parent, k.parent_columns, *actions))
        if dialect is Dialect.POSTGRES:
            facts.update(("check", table.name, name) for name in table.check_names)
    return facts


def server_shape(db):
    return set(_mysql(db) if db.dialect is Dialect.MYSQL else _postgres(db))


def _mysql(db):
    def rows(columns, view, rest="", schema="table_schema"):
        return db.query(f"SELECT {columns} FROM information_schema.{view} WHERE {schema} = DATABASE() {rest}")

    tables = dict(rows("table_name, engine", "tables", "AND table_type <> 'VIEW'"))
    yield from (("table", name, engine == "InnoDB", None) for name, engine in tables.items())
    yield from (("object", True, name, name) for (name,) in rows("table_name", "views"))
    for name, table in rows("trigger_name, event_object_table", "triggers", schema="trigger_schema"):
        yield "object", False, name, table
    wanted = "table_name, ordinal_position, column_name, column_type, is_nullable, extra"
    for table, position, name, declared, nullable, extra in rows(wanted, "columns"):
        if table in tables:
            kind = _type(declared, db.dialect)
            yield "column", table, position - 1, name, kind, nullable == "NO", "auto_increment" in extra
    indexes = {}
    wanted = "table_name, index_name, non_unique, index_type, column_name, sub_part, collation"
    for *index, column, prefix, order in rows(wanted, "statistics", "ORDER BY seq_in_index"):
        indexes.setdefault(tuple(index), []).append((column, prefix, order == "D"))
    for (table, name, repeats, method), parts in indexes.items():
        # MariaDB keeps an overlong unique key as a hash.
        method = "BTREE" if method == "HASH" and db.target.product is Product.MARIADB else method
        yield "index", table, name, tuple(parts), not repeats, name == "PRIMARY", method.lower(), False, ()
    hidden = "AND ignored = 'YES'" if db.target.product is Product.MARIADB else "AND is_visible = 'NO'"
    yield from (("hidden", *index) for index in rows("table_name, index_name", "statistics", hidden))
    wanted = "table_name, constraint_name, column_name, referenced_column_name"
    pairs = rows(
        wanted, "key_column_usage", "AND referenced_table_name IS NOT NULL ORDER BY ordinal_position"
    )
    wanted = "table_name, constraint_name, referenced_table_name, delete_rule, update_rule"
    for table, name, parent, *actions in rows(wanted, "referential_constraints", schema="constraint_schema"):
        columns, targets = zip(*(pair[2:] for pair in pairs if pair[:2] == (table, name)), strict=True)
        yield "foreign key", table, name, columns, parent, targets, *(_action(a, db.dialect) for a in actions)


_ACTIONS = {"a": "NO ACTION", "r": "RESTRICT", "c": "CASCADE", "n": "SET NULL", "d": "SET DEFAULT"}


def _postgres(db):
    relations = db.query(
        "SELECT c.oid::int, concat(nullif(nspname, 'public') || '.', relname), relkind::text,"
        " (SELECT inhparent::int FROM pg_inherits WHERE inhrelid = c.oid AND relispartition)"
        " FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE relkind IN ('r', 'p', 'v', 'm')"
        " AND nspname !~ '^(pg_|information_schema)' ORDER BY 1"
    )
    names = {oid: name for oid, name, *_ in relations}
    for name, oid in db.query(
        "SELECT tgname, tgrelid::int FROM pg_trigger WHERE NOT tgisinternal AND tgparentid = 0"
    ):
        yield "object", False, name, names[oid]
    for oid, name, kind, parent in relations:
        if kind in "vm":
            yield "object", True, name, name
        else:
            yield "table", name, False, names.get(parent)
            yield from _postgres_table(db, oid, names)


def _postgres_table(db, oid, names):
    table = names[oid]
    columns = db.query(
        "SELECT attname, format_type(atttypid, atttypmod), attnotnull OR typnotnull,"
        " attidentity <> '' OR coalesce(pg_get_expr(adbin, adrelid), '') LIKE 'nextval(%%'"
        " FROM pg_attribute JOIN pg_type t ON t.oid = atttypid"
        " LEFT JOIN pg_attrdef ON adrelid = attrelid AND adnum = attnum"
        " WHERE attrelid = %s AND attnum > 0 AND NOT attisdropped ORDER BY attnum",
        [oid],
    )
    for position, (name, declared, not_null, counts) in enumerate(columns):
        yield "column", table, position, name, _type(declared, db.dialect), not_null, counts

    def spelt(relation, numbers):
        known = dict(db.query("SELECT attnum, attname FROM pg_attribute WHERE attrelid = %s", [relation]))
        return tuple(known.get(number) for number in numbers)

    for name, numbers, options, unique, primary, method, partial, *flags in db.query(
        "SELECT relname, indkey::int2[], indoption::int2[], indisunique, indisprimary, amname,"
        " indpred IS NOT NULL, indnullsnotdistinct, indisreplident, indisclustered, NOT indisvalid"
        " FROM pg_index JOIN pg_class c ON c.oid = indexrelid"
        " JOIN pg_am m ON m.oid = relam WHERE indrelid = %s",
        [oid],
    ):
        keys = spelt(oid, numbers)
        parts = tuple((key, None, bool(option & 1)) for key, option in zip(keys, options, strict=False))
        yield "index", table, name, parts, unique, primary, method, partial, keys[len(parts) :]
        labels = ("nulls not distinct", "replica identity", "cluster on", "invalid")
        yield from ((label, table, name) for label, holds in zip(labels, flags, strict=True) if holds)
        yield from ((f"reversed nulls {n}", table, name) for n, bits in enumerate(options) if bits in (1, 2))
    # A foreign key to a partitioned table has a hidden copy for each partition.
    for kind, name, numbers, parent, targets, *actions in db.query(
        "SELECT contype::text, conname, conkey, confrelid::int, confkey, confdeltype::text, confupdtype::text"
        " FROM pg_constraint c WHERE conrelid = %s AND contype IN ('f', 'c')"
        " AND NOT EXISTS (SELECT FROM pg_constraint WHERE oid = c.conparentid AND conrelid = c.conrelid)",
        [oid],
    ):
        if kind == "c":
            yield "check", table, name
        else:
            link = spelt(oid, numbers), names[parent], spelt(parent, targets)
            yield "foreign key", table, name, *link, *(_ACTIONS[action] for action in actions)
