import pytest

V4_BY_HAND = (
    "(lower(hex(randomblob(4))) || '-' || lower(hex(randomblob(2))) || '-4'"
    " || substr(lower(hex(randomblob(2))), 2) || '-a' || substr(lower(hex(randomblob(2))), 2)"
    " || '-' || lower(hex(randomblob(6))))"
)


def key_of(folder, sql, dialect):
    table = folder.check(sql, dialect=dialect).schemas[0].table("t")
    return table.column("id").key


@pytest.mark.parametrize(
    ("dialect", "column", "order"),
    [
        ("sqlite", "BLOB DEFAULT (randomblob(16))", "random"),
        ("sqlite", f"TEXT DEFAULT {V4_BY_HAND}", "random"),
        ("sqlite", "TEXT DEFAULT (printf('%012x', unixepoch() * 1000) || hex(randomblob(10)))", "ordered"),
        ("sqlite", "BLOB CHECK (is_uuid_v7(id))", "ordered"),
        ("sqlite", "INTEGER", "ordered"),
        ("sqlite", "INTEGER DEFAULT (random())", "ordered"),
        ("sqlite", "INT DEFAULT (random())", "random"),
        ("sqlite", "TEXT", "unknown"),
        ("mysql", "CHAR(36) DEFAULT (uuid())", "wrapping"),
        ("mysql", "BINARY(16) DEFAULT (uuid_to_bin(uuid(), 1))", "ordered"),
        ("postgres", "uuid DEFAULT gen_random_uuid()", "random"),
        ("postgres", "uuid DEFAULT extensions.uuid_generate_v4()", "random"),
        ("postgres", "uuid DEFAULT uuidv7()", "ordered"),
        ("postgres", "uuid", "unknown"),
    ],
)
def test_a_default_or_a_check_shows_the_keys_order(folder, dialect, column, order):
    assert key_of(folder, f"CREATE TABLE t (id {column} PRIMARY KEY);", dialect).order == order


def test_a_trigger_that_fills_the_key_is_cited(folder):
    sql = """CREATE TABLE t (id BLOB PRIMARY KEY);
        CREATE TRIGGER fill AFTER INSERT ON t BEGIN UPDATE t SET id = randomblob(16) WHERE id IS NULL; END;"""
    key = key_of(folder, sql, "sqlite")
    assert (key.order, key.evidence[0].location.line) == ("random", 2)
