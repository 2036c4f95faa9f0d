"""Comparing what idlint reads from models with what a framework builds from them."""


def shape(table):
    """All that is compared, without places and without the names that SQLite makes up."""

    def squeezed(sql):
        sql = None if sql == "NULL" else sql
        return sql and "".join(c for c in sql.lower() if c not in ' "`()').replace(f"{table.name}.", "")

    return {
        "columns": [(c.name, c.type.lower(), c.not_null, squeezed(c.default)) for c in table.columns],
        "key": (table.primary_key, table.rowid_alias, table.storage),
        "indexes": {
            (
                i.name,
                i.unique,
                squeezed(i.where),
                *((p.column, squeezed(p.expression), p.descending) for p in i.parts),
            )
            for i in table.indexes
        },
        "references": {
            (k.columns, k.parent, k.parent_columns, k.on_delete, k.on_update) for k in table.foreign_keys
        },
        "checks": sorted(map(squeezed, table.checks)),
    }


def shapes(schema, without=()):
    return {table.name: shape(table) for table in schema.tables if table.name not in without}


def counters(schema):
    return {table.name for table in schema.tables if any(column.auto_increment for column in table.columns)}


def keys(table):
    return {(index.columns, index.unique) for index in table.indexes}


def references(table):
    return {(key.columns, key.parent, key.on_delete) for key in table.foreign_keys}


def types(table):
    return {column.name: column.type.lower() + "!" * column.not_null for column in table.columns}
