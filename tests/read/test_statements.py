from itertools import chain

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from idlint.model.engine import Dialect
from idlint.read.limits import LONGEST_STATEMENT, SAMPLE_ROWS
from idlint.read.statements import split, split_chunks

SQLITE, MYSQL, POSTGRES = Dialect
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=80)

#: Statements that must come out whole.
WHOLE = {
    SQLITE: [
        "SELECT 'a;''b', \"c;\", [d;], `e;`, 1 - -1 / 2",
        "SELECT 1 /* ; ' */ -- ; \"\n + 2",
        r"SELECT 'ends in a backslash\'",
        "CREATE TRIGGER t AFTER INSERT ON a BEGIN SELECT CASE 1 WHEN 1 THEN 2 END; UPDATE a SET end = 1; END",
        "SELECT '\n-- +goose Down\n'",
        "SELECT '" + "x;" * 300 + "'",
    ],
    MYSQL: [
        r"""SELECT 'a\';', "b\";", `c;`, 5--1""",
        "SELECT 1 # ; '\n + 2",
        "CREATE PROCEDURE p() BEGIN IF a THEN SELECT 1; END IF; CASE a WHEN 1 THEN DO 1; END CASE; END",
        "CREATE TRIGGER t BEFORE INSERT ON a FOR EACH ROW SET NEW.begin = 1",
        "SELECT '" + r"\';''" * 150 + "'",
    ],
    POSTGRES: [
        r"SELECT E'a''\';', 'b\', $1, a$b$c",
        "SELECT $x$ ; $$ ' $x$, $$;$$",
        "SELECT 1 /* a /* b; */ ; */ + 2",
        "CREATE FUNCTION f() RETURNS int BEGIN ATOMIC SELECT 1; SELECT 2; END",
        "CREATE RULE r AS ON INSERT TO a DO (NOTIFY a; NOTIFY b)",
        "SELECT E'" + r"\';''" * 150 + "', $t$" + "; " * 300 + "$t$",
    ],
}
GAPS = ["", " ", "\n", " -- it's; over\n", "\n/* ; ' */\n", "\n;\n", "\ufeff"]
SCRAPS = [
    *"';\"`[]()\\$#\n \x00é{}",
    *(
        "--",
        "/*",
        "*/",
        "/*!40101 ",
        "$$",
        "E'",
        "BEGIN ",
        "END",
        "DO ",
        "CREATE TRIGGER ",
        "CREATE FUNCTION ",
    ),
    *("DELIMITER ", "COPY a FROM stdin", "\\.", ".read ", "-- idlint: x", "-- +goose Down", "-- +goose Up"),
    *("{{ if a }}", "{{ else }}", "${a}", "INSERT INTO a VALUES", "x" * 200),
]


def texts(sql, dialect=SQLITE):
    return [statement.text for statement in split(sql, "a.sql", dialect)]


def pieces(text, size):
    return [text[start : start + size] for start in range(0, len(text), size)]


@pytest.mark.parametrize("dialect", Dialect)
@seeded
@given(data=st.data(), size=st.integers(1, 700))
def test_statements_come_out_whole_and_in_place_wherever_the_chunks_end(dialect, data, size):
    pairs = st.tuples(st.sampled_from(WHOLE[dialect]), st.sampled_from(GAPS))
    chosen = data.draw(st.lists(pairs, max_size=10))
    sql, places = "", []
    for text, gap in chosen:
        places.append((text, sql.count("\n") + 1, len(sql) - sql.rfind("\n")))
        sql += f"{text};{gap}"
    found = split_chunks(pieces(sql, size), "a.sql", dialect)
    assert [(s.text, s.location.line, s.location.column) for s in found] == places


@pytest.mark.parametrize("dialect", Dialect)
@seeded
@given(scraps=st.lists(st.sampled_from(SCRAPS), max_size=60), size=st.integers(1, 300))
def test_any_text_splits_and_the_same_way_in_chunks(dialect, scraps, size):
    sql = "".join(scraps)
    lines = sql.split("\n")
    for statement in split(sql, "a.sql", dialect):
        for place in (statement.location, *(comment.location for comment in statement.comments)):
            assert place.column + place.length - 1 <= len(lines[place.line - 1])
    plain = sql.replace("{", "")
    assert list(split_chunks(pieces(plain, size), "a.sql", dialect)) == list(split(plain, "a.sql", dialect))


@pytest.mark.parametrize(
    ("up", "down"),
    [
        ("-- +goose Up", "-- +goose Down"),
        ("-- +goose up", "--+GOOSE DOWN"),
        ("-- migrate:up transaction:false", "-- migrate:down"),
        ("-- +migrate Up", "-- +migrate Down notransaction"),
        ("", "---- create above / drop below ----"),
    ],
)
def test_down_sections_are_left_out(up, down):
    assert texts(f"{up}\nCREATE TABLE a (b)\n{down}\nDROP TABLE 'a;") == ["CREATE TABLE a (b)"]


def test_an_up_section_may_follow_the_down_section():
    (statement,) = split("-- migrate:down\nDROP TABLE a;\n-- migrate:up\nCREATE TABLE a (b);", "a", SQLITE)
    assert statement.location.line == 4


@pytest.mark.parametrize("dialect", Dialect)
def test_drizzles_breakpoint_ends_a_statement(dialect):
    sql = "SELECT 1;--> statement-breakpoint\nSELECT 2\n--> statement-breakpoint\nSELECT 3 -- the end"
    assert texts(sql, dialect) == ["SELECT 1", "SELECT 2", "SELECT 3"]


@pytest.mark.parametrize("delimiter", ["//", "$$", ";;", "|"])
def test_mysql_may_change_its_delimiter(delimiter):
    sql = f"DELIMITER {delimiter}\nCREATE EVENT e DO BEGIN DO 1; END{delimiter}\ndelimiter ;\nDO 2;"
    assert texts(sql, MYSQL) == ["CREATE EVENT e DO BEGIN DO 1; END", "DO 2"]


def test_mysql_version_comments_are_code():
    sql = "/*M!999999\\- enable the sandbox mode */\n"
    sql += "/*!40101 SET a = 1 */;\nCREATE TABLE a (b INT) /*!50100 X */;"
    assert [text.split() for text in texts(sql, MYSQL)] == [
        ["SET", "a", "=", "1"],
        ["CREATE", "TABLE", "a", "(b", "INT)", "X"],
    ]


def test_psql_commands_and_copied_rows_are_left_out():
    sql = "\\restrict k\nCOPY a (b) FROM stdin;\nit's; DROP TABLE a;\n\\.\nSELECT 1 \\gset\nSELECT 2;"
    assert texts(sql, POSTGRES) == ["COPY a (b) FROM stdin", "SELECT 1", "SELECT 2"]


def test_a_do_block_gives_its_ddl_as_guarded():
    sql = "DO $b$ BEGIN\n IF true THEN\n  DROP TABLE a; -- idlint: x\n END IF; PERFORM 1;\nEND $b$;"
    (statement,) = split(sql, "a.sql", POSTGRES)
    assert (statement.text, statement.guarded, statement.location.line) == ("DROP TABLE a", True, 3)
    assert [comment.text for comment in statement.comments] == ["x"]


def test_a_trigger_without_its_end_does_not_swallow_the_file():
    assert texts("CREATE TRIGGER t BEGIN SELECT 1;\nCREATE TABLE a (b);")[1] == "CREATE TABLE a (b)"


def test_a_comment_applies_to_its_own_line_or_else_the_next_with_code():
    sql = """-- idlint: one

    -- prose that mentions idlint: is none
    CREATE TABLE a (
      b DEFAULT '-- idlint: text', /* IDLINT: two */
      -- idlint: three
      c
    ); -- idlint: four
    -- idlint: five"""
    found = [[(c.text, c.target_line) for c in s.comments] for s in split(sql, "a.sql", SQLITE)]
    assert found == [[("one", 4), ("two", 5), ("three", 7), ("four", 8)], [("five", 0)]]


def test_an_excerpt_shows_no_row_from_the_same_line():
    sql = "INSERT INTO a VALUES ('x'); CREATE TABLE b (c); INSERT INTO b VALUES ('y');"
    assert [s.location.text for s in split(sql, "a.sql", SQLITE)] == [
        "",
        " " * 28 + "CREATE TABLE b (c);",
        "",
    ]


def test_inserts_past_the_sample_are_counted_and_lines_stay_right():
    sql = "INSERT INTO a VALUES(1,'x;\n');\n" * 5000 + "CREATE TABLE b (c);"
    *inserts, last = split_chunks(pieces(sql, 40_000), "a.sql", SQLITE)
    assert len(inserts) < SAMPLE_ROWS + 10
    assert sum(1 + insert.repeats for insert in inserts) == 5000
    assert last.location.line == 10_001


def test_only_the_start_of_a_huge_statement_is_held():
    body = ("x;\n" * 2**18 for _ in range(16))
    huge, after = split_chunks(chain(["INSERT INTO a VALUES ('"], body, ["');\nSELECT 1"]), "a.sql", SQLITE)
    assert (huge.truncated, len(huge.text) <= LONGEST_STATEMENT) == (True, True)
    assert (after.text, after.location.line) == ("SELECT 1", 16 * 2**18 + 2)


@pytest.mark.parametrize(
    ("template", "plain"),
    [
        ('CREATE TABLE {{ tenant "a" }} (b)', "CREATE TABLE a (b)"),
        ("CREATE TABLE ${schema}.${prefix}a (b DEFAULT ${on-by-default} )", "CREATE TABLE a (b DEFAULT 1 )"),
        ('CREATE TABLE "{{.Prefix}}a" (b)', 'CREATE TABLE "a" (b)'),
        ("CREATE TABLE {table} (b DEFAULT '${kept}')", "CREATE TABLE table (b DEFAULT '${kept}')"),
        ("CREATE TABLE a (b) {#if v >= 3} STRICT {#else} NO {#endif}", "CREATE TABLE a (b) STRICT"),
        ("{% if a %}DROP TABLE a{% else %}\nDROP TABLE b{% endif %}", "DROP TABLE a"),
        ("CREATE TABLE a (b ${key_type})", "CREATE TABLE a (b ${key_type})"),
    ],
)
def test_templates_are_rendered_where_their_meaning_is_plain(template, plain):
    first, second = split(template + ";\nSELECT 1", "a.sql", SQLITE)
    assert " ".join(first.text.split()) == plain
    assert first.location.text.startswith(template.partition("\n")[0])
    assert second.location.line == template.count("\n") + 2


@pytest.mark.parametrize("gap", ["/**/", " /* why */ TEMP -- how\n"])
def test_a_comment_does_not_hide_a_trigger(gap):
    assert len(texts(f"CREATE{gap}TRIGGER g AFTER DELETE ON t BEGIN SELECT 1; END; SELECT 2")) == 2
