import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from idlint import IdlintError
from idlint.config.annotations import parse
from idlint.model.evidence import Annotation
from idlint.model.location import Location

TABLE = "CREATE TABLE event (\n  id BLOB PRIMARY KEY, {0}\n  data BLOB\n) WITHOUT ROWID;\n"
RANDOM = TABLE.format("-- idlint: key=uuid4")


def declared(text):
    return parse(Annotation(text, Location("a.sql", 3)))


def test_several_declarations_share_a_comment_and_a_reason_ends_it():
    found = declared("key = UUIDv7, rows=1.5k exposed ignore text-uuid, revealing-id it is: rows=3 at most")
    assert (found.key.name, found.rows, found.exposed) == ("uuid7", 1500, True)
    assert found.ignore == {"text-uuid", "revealing-id"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("kye=uuid4", "did you mean 'key'"),
        ("key=uiud4", "did you mean 'uuid4'"),
        ("ignore text-uid", "did you mean 'text-uuid'"),
        ("rows=many", "not a count"),
        ("rows=1 rows=2", "given twice"),
        ("key", "needs a value"),
        ("", "is empty"),
    ],
)
def test_a_mistake_is_an_error_at_its_line(text, message):
    with pytest.raises(IdlintError, match=f"a.sql:3: .*{message}"):
        declared(text)


WORDS = [
    *[
        "key",
        "rows",
        "bytes",
        "references",
        "exposed",
        "ignore",
        "ignore-file",
        "uuid4",
        "text-uuid",
        "all",
        "5",
        "1e9",
        "=",
        ",",
        ";",
        '"',
        "'",
    ],
    " ",
]


@settings(derandomize=True, database=None, deadline=None, max_examples=500)
@given(st.lists(st.sampled_from(WORDS) | st.text(max_size=3), max_size=9))
def test_any_text_is_understood_or_refused_in_a_sentence(pieces):
    try:
        outcome = str(declared("".join(pieces)).location)
    except IdlintError as error:
        outcome = str(error)
    assert outcome.startswith("a.sql:3")


@pytest.mark.parametrize(
    "sql",
    [
        TABLE.format("-- idlint: key=uuid4 ignore random-clustered-key it is small"),
        "-- idlint: ignore random-clustered-key\n" + RANDOM,
        "-- idlint: ignore\n" + RANDOM,
        RANDOM + "-- idlint: ignore-file\n",
    ],
)
def test_an_ignored_finding_is_counted_and_not_shown(folder, sql):
    report = folder.check(sql)
    assert (report.findings, report.suppressed) == ((), 1)


def test_an_ignore_reaches_no_other_table(folder):
    report = folder.check("-- idlint: ignore\n" + RANDOM + RANDOM.replace("event", "other"))
    assert [finding.table for finding in report.findings] == ["other"]


def test_an_annotation_that_applies_to_nothing_is_an_error(folder):
    with pytest.raises(IdlintError, match=r"schema\.sql:5: this annotation applies to no table"):
        folder.check(RANDOM + "-- idlint: rows=5\n")


def test_settings_overrule_a_comment_that_can_no_longer_be_edited(folder):
    folder.write("idlint.toml", 'tables.event.key = "uuid7"')
    assert folder.check(RANDOM).findings == ()
