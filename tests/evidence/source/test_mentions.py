import pytest

SCHEMA = """
CREATE TABLE msg (id BIGINT PRIMARY KEY, room INTEGER, author INTEGER);
CREATE TABLE tag (id BIGINT PRIMARY KEY, oid TEXT, label TEXT);
CREATE INDEX msg_room ON msg (room);
CREATE INDEX author ON msg (author);
"""
HINT, ROWID = {("msg", "index hint", ("msg_room",))}, {("msg", "rowid", ())}


@pytest.mark.parametrize(
    ("path", "code", "expected"),
    [
        ("a.py", 'db.execute("SELECT * FROM msg INDEXED BY msg_room WHERE room = ?")', HINT),
        ("a.go", 'package a\nvar q = "SELECT * FROM msg " + "FORCE INDEX (`MSG_ROOM`)"', HINT),
        ("a.ts", "q += ` indexed by msg_room`;", HINT),
        ("a.ts", 'db.createQueryBuilder("m").useIndex("msg_room");', HINT),
        ("a.php", "<?php DB::table('msg')->forceIndex('msg_room');", HINT),
        ("a.py", 'select(Msg).with_hint(Msg, "USE INDEX (msg_room)")', HINT),
        ("a.py", 'BY_ROOM = "msg_room"\nq = f"SELECT * FROM msg INDEXED BY {BY_ROOM}"', HINT),
        ("a.ts", 'const byRoom = index("msg_room").on(m.room);\ndb.from(m, { useIndex: byRoom });', HINT),
        ("queries/a.sql", "SELECT /*+ IndexScan(msg msg_room) */ * FROM msg;", HINT),
        ("queries/a.sq", "latest:\nSELECT * FROM msg INDEXED BY msg_room;", HINT),
        ("a.rs", 'fn a() { db.execute("REINDEX msg_room"); }', HINT),
        ("a.py", 'q = "SELECT * FROM msg INDEXED BY author"', {("msg", "index hint", ("author",))}),
        ("a.py", 'q = "SELECT author FROM msg INDEXED BY msg_room WHERE author = 1"', HINT),
        ("a.py", 'q = "SELECT * FROM msg INDEXED BY msg_room_author"', set()),
        ("a.py", "# SELECT * FROM msg INDEXED BY msg_room", set()),
        ("a.py", 'def a():\n    """SELECT rowid FROM msg INDEXED BY msg_room"""', set()),
        ("queries/a.sql", "SELECT * FROM msg; -- INDEXED BY msg_room, rowid", set()),
        ("tests/a.py", 'q = "SELECT * FROM msg INDEXED BY msg_room"', set()),
        ("a.py", 'q = "CREATE INDEX msg_room ON msg (room) WHERE room; DROP INDEX msg_room"', set()),
        ("a.py", 'class Msg:\n    __table_args__ = (Index("msg_room", "room"),)', set()),
        ("a.py", 'q = "SELECT * FROM msg ORDER BY rowid"', ROWID),
        ("a.py", 'q = "SELECT m._rowid_ FROM tag t JOIN msg AS m ON m.id = t.id"', ROWID),
        ("a.py", 'q = "SELECT * FROM msg"\nq += " ORDER BY rowid"', ROWID),
        ("a.py", 'q = "SELECT * FROM msg JOIN search ON search.rowid = msg.id"', set()),
        ("a.py", 'q = "SELECT oid FROM tag"', set()),
        (
            "a.py",
            'def a():\n    return run("INSERT INTO msg VALUES (1)").lastrowid\n'
            'def b():\n    run("INSERT INTO tag VALUES (1)")',
            ROWID,
        ),
        ("a.js", 'const add = db.prepare("INSERT INTO msg VALUES (?)");\nadd.run(1).lastInsertRowid;', ROWID),
        ("a.js", 'db.run("INSERT INTO msg VALUES (1)"); // lastInsertRowid', set()),
        ("queries/a.sql", "-- name: Add :execlastid\nINSERT INTO msg VALUES (?);", ROWID),
    ],
)
def test_what_the_queries_depend_on_is_found(app, path, code, expected):
    found = app.scan(f"=== {path}\n{code}\n", SCHEMA).mentions
    assert {(table, m.kind, m.names) for (_, table), mentions in found.items() for m in mentions} == expected


def test_a_mention_points_at_the_name(app):
    facts = app.scan('=== a.py\nq = """SELECT 1;\nSELECT * FROM msg INDEXED BY msg_room"""\n', SCHEMA)
    [mention] = facts.mentions["schema.sql", "msg"]
    assert (mention.location.line, mention.location.column, mention.location.length) == (2, 30, 8)
