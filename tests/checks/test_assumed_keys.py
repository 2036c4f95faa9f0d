"""Unique keys that the application's code counts on, and that the schema lacks."""

import pytest

TABLE = "CREATE TABLE seat (id INTEGER PRIMARY KEY, hall INT NOT NULL, code TEXT NOT NULL, name TEXT{});"
LOOK = '"SELECT id FROM seat WHERE code = ?"'
ADD = '"INSERT INTO seat (hall, code) VALUES (?, ?)"'
UPSERT = "INSERT INTO seat (hall, code) VALUES (?, ?) ON CONFLICT {} DO NOTHING"
FRAMES = {
    "py": "def f(db):\n    {}",
    "js": "function f(db) {{\n    {}\n}}",
    "go": "package a\nfunc f() {{\n    {}\n}}",
    "rs": "fn f() {{\n    {}\n}}",
}


def findings(folder, code, language="py", schema=None, **options):
    folder.write(f"app.{language}", FRAMES[language].format(code.replace("\n", "\n    ")) + "\n")
    return folder.check(schema or TABLE.format(""), select="missing-uniqueness", **options).findings


def test_an_upsert_without_its_key_is_an_error_that_is_proved_and_recommended(folder):
    [found] = findings(folder, f'db.run("{UPSERT.format("(hall, Code)")}")', bench=True)
    assert (found.severity, found.confidence, found.columns) == ("error", "likely", ("hall", "code"))
    assert str(found.location) == "app.py:2"
    assert len(found.proof.statements) == 2
    assert [proposal.kind for proposal in found.proposals] == ["add-unique"]


@pytest.mark.parametrize(
    ("target", "key", "expected"),
    [
        ("(hall, code)", ", UNIQUE (code, hall)", []),
        ("(code) WHERE hall > 0", "", []),
        ("(lower(code))", "", []),
        ("(code)", ", UNIQUE (hall, code)", [("error", 0)]),
    ],
)
def test_an_upsert_is_compared_with_the_keys_that_there_are(folder, target, key, expected):
    found = findings(folder, f'db.run("{UPSERT.format(target)}")', schema=TABLE.format(key))
    assert [(each.severity, len(each.proposals)) for each in found] == expected


@pytest.mark.parametrize(
    ("sql", "key", "count"),
    [
        ("INSERT OR IGNORE INTO seat (hall, code) VALUES (?, ?)", "", 1),
        ("REPLACE INTO seat (hall, code) VALUES (?, ?)", "", 1),
        (UPSERT.format(""), "", 1),
        ("INSERT OR REPLACE INTO seat (id, hall, code) VALUES (?, ?, ?)", "", 0),
        ("INSERT OR IGNORE INTO seat (hall, code) VALUES (?, ?)", ", UNIQUE (code)", 0),
    ],
)
def test_an_insert_needs_something_to_conflict_on(folder, sql, key, count):
    found = findings(folder, f'db.run("{sql}")', schema=TABLE.format(key))
    assert [each.severity for each in found] == ["warning"] * count


def test_mysql_needs_something_to_conflict_on_too(folder):
    schema = "CREATE TABLE seat (id INT AUTO_INCREMENT PRIMARY KEY, code CHAR(4)) ENGINE=InnoDB;"
    [found] = findings(folder, 'db.run("INSERT IGNORE INTO seat (code) VALUES (%s)")', schema=schema)
    assert (found.columns, found.confidence) == (("code",), "possible")


@pytest.mark.parametrize(
    ("language", "code"),
    [
        ("py", f"if db.execute({LOOK}, (code,)).fetchone():\n    return\ndb.execute({ADD})"),
        ("py", f"db.execute({LOOK})\nrow = db.fetchone()\nif row is None:\n    db.execute({ADD})"),
        (
            "js",
            f"const rows = db.all({LOOK});\nif (rows.length > 0) {{ touch(); }} else {{ db.run({ADD}); }}",
        ),
        ("js", f"return db.get({LOOK}) ?? db.get({ADD});"),
        ("go", f"err := db.QueryRow({LOOK}).Scan(&id)\nif err == sql.ErrNoRows {{\n db.Exec({ADD})\n}}"),
        ("go", f"err := db.QueryRow({LOOK}).Scan(&id)\nif err == nil {{\n return\n}}\ndb.Exec({ADD})"),
        ("rs", f"let row = get({LOOK})?;\nif let Some(id) = row {{ return id; }}\nrun({ADD});"),
    ],
)
def test_looking_before_inserting_is_a_guess_at_a_key(folder, language, code):
    [found] = findings(folder, code, language)
    assert (found.severity, found.confidence, found.columns) == ("warning", "possible", ("code",))
    assert "INSERT" in found.location.text


@pytest.mark.parametrize(
    ("language", "code"),
    [
        ("py", f"db.execute({ADD})\nif not db.execute({LOOK}).fetchone():\n    return"),
        ("py", f"rows = db.all({LOOK})\ndb.execute({ADD})"),
        ("py", f"row = db.get({LOOK})\nif not row:\n    raise Missing\ndb.execute({ADD})"),
        ("py", f"rows = db.all({LOOK})\nif len(rows) >= LIMIT:\n    raise Full\ndb.execute({ADD})"),
        ("py", f"row = db.get({LOOK})\nif row.is_locked:\n    return\ndb.execute({ADD})"),
        ("js", f"const row = db.get({LOOK});\nif (row) {{ db.run({ADD}); }}"),
        ("go", f"err := db.QueryRow({LOOK}).Scan(&id)\nif err != nil {{\n return\n}}\ndb.Exec({ADD})"),
    ],
)
def test_a_search_that_does_not_hold_the_insert_back_assumes_nothing(folder, language, code):
    assert not findings(folder, code, language)


@pytest.mark.parametrize(
    ("sql", "count"),
    [
        ("SELECT * FROM seat WHERE name = ? LIMIT 1", 1),
        ("SELECT * FROM seat WHERE name = ? ORDER BY id DESC LIMIT 1", 0),
        ("SELECT 1 FROM seat WHERE name = ? LIMIT 1", 0),
        ("SELECT * FROM seat WHERE hall = ? LIMIT 1", 0),
    ],
)
def test_taking_any_row_of_a_name_assumes_that_there_is_one(folder, sql, count):
    assert len(findings(folder, f'db.get("{sql}")')) == count


@pytest.mark.parametrize(
    ("key", "more", "expected"),
    [
        (", UNIQUE (hall, name)", "", [("note", ("name",))]),
        (", UNIQUE (name)", "", []),
        (", UNIQUE (hall, name)", "CREATE UNIQUE INDEX unnamed ON seat (hall) WHERE name IS NULL;", []),
    ],
)
def test_a_nullable_part_of_a_unique_key_is_a_note(folder, key, more, expected):
    found = findings(folder, "pass", schema=TABLE.format(key) + more)
    assert [(each.severity, each.columns) for each in found] == expected
