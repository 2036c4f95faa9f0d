"""However a table is written, an edit gives what it gives for the tidy text, or one clear refusal."""

import re
from random import Random

import apsw

from idlint import edit
from idlint.model.edits import DropColumn, IntegerKey
from idlint.model.schema import Schema
from idlint.sql.names import quote
from idlint.sql.tokens import TokenKind, tokenize
from tests.edit.schemas import SQLITE, RandomSchema, read

_GAPS = (
    " ",
    " ",
    "",
    "",
    "\n",
    "\t",
    "\n\n  ",
    "/**/",
    " /* , ) ' */ ",
    " -- PRIMARY KEY (x),\n",
    "\f",
    "--\n",
)
#: Legal, but seldom written. Each goes in after a column's name and type.
_ODDITIES = (
    "NULL",
    "CONSTRAINT lonely",
    "UNIQUE",
    "COLLATE NOCASE",
    "DEFAULT NULL",
    "DEFAULT 1e3",
    "CHECK (1)",
    "NOT NULL ON CONFLICT FAIL",
    "CONSTRAINT [primary] NOT NULL",
    "NOT DEFERRABLE",
)


def odd(random: Random, ddl: str) -> str:
    for start in ("code TEXT", "ref0 BLOB", "ref0 TEXT", "id BLOB", "id TEXT", "id INT ", "id CHAR(36)"):
        if random.random() < 0.4:
            ddl = ddl.replace(start, f"{start} {random.choice(_ODDITIES)} ")
    return ddl.replace(", CONSTRAINT one", random.choice((", CONSTRAINT one", ", CHECK (2) CONSTRAINT one")))


def scrambled(random: Random, ddl: str) -> str:
    """The same tokens, in any letter case, with anything or nothing between them."""
    text, previous = "", None
    for token in tokenize(ddl):
        gap = random.choice(_GAPS)
        touching = previous and not {previous.word, token.word} & {"(", ")", ",", ";"}
        is_word = token.kind is TokenKind.WORD and token.text.isupper()
        text += (gap or " " * bool(touching)) + (
            token.text.lower() if is_word and random.random() < 0.3 else token.text
        )
        previous = token
    return text


def meaning(schema: Schema) -> list[object]:
    """What SQLite makes of the edited text."""
    db = apsw.Connection(":memory:")
    db.execute(edit.ddl_of(schema, [table.name for table in schema.tables])).fetchall()
    found: list[object] = []
    for table in schema.tables:
        for pragma in ("table_list", "table_xinfo", "index_list", "foreign_key_list"):
            for row in db.execute(f"PRAGMA {pragma}({quote(table.name)})"):
                found.append([[t.text.lower() for t in tokenize(str(value))] for value in row])
        assert [c.name for c in table.columns] == [
            row[1] for row in db.execute(f"PRAGMA table_xinfo({quote(table.name)})")
        ]
        found.append(sum(token.word == "CHECK" for token in tokenize(table.sql)))
    return found


def outcome(schema: Schema, name: str, edits: list) -> object:
    try:
        return meaning(edit.apply(schema, name, edits, SQLITE).schema)
    except edit.EditError:
        return None


def fuzz(seed: int) -> bool:
    random = Random(seed)
    made = RandomSchema(random)
    ddl = odd(random, re.sub("CREATE TRIGGER.*\n", "", made.ddl))
    try:
        apsw.Connection(":memory:").execute(ddl)
    except apsw.SQLError:
        return False
    tidy, messy = read(ddl), read(scrambled(random, ddl))
    for table in tidy.tables[1:] * 2:
        edits = made.edits(table)
        assert outcome(messy, table.name, edits) == outcome(tidy, table.name, edits), (seed, edits)
    return True


def test_layout_comments_and_oddities_do_not_change_what_an_edit_means() -> None:
    assert sum(map(fuzz, range(60))) > 50


def test_code_between_two_comments_on_a_line_is_not_taken_for_comment() -> None:
    schema = read("CREATE TABLE t (/* a */ id TEXT PRIMARY KEY, /* b */\n  x, /* c */ y /* d */\n);")
    edited = edit.apply(schema, "t", [IntegerKey("pk"), DropColumn("x")], SQLITE)
    columns = apsw.Connection(":memory:").execute(f"{edited.ddl} SELECT name FROM pragma_table_info('t')")
    assert columns.get == ["pk", "id", "y"]
