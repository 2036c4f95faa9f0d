import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from idlint.report.markdown import markup
from tests.report.rendered import Rendered

FRAGMENTS = [
    *"`|\\*_~[]()<>!#@:$&'\".-+= \n\r\t\x1b\u202e",
    *["``", "```", "a", "1", "1.", "@someone", "#12", "GH-12", "www.example.com", "https://example.com"],
    *["a@example.com", "<img src=x>", "</details>", "<!--", "[a](b)", ":tada:", "&amp;", "---", "a1b2c3d"],
]
hostile = st.lists(st.sampled_from(FRAGMENTS), min_size=1, max_size=8).map("".join)
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=400)
LIVE = re.compile(r"[@#$<]|:\w+:|GH-\d|www\.|://|a1b2c3d")


@seeded
@given(hostile)
def test_any_sentence_is_one_paragraph_of_words_and_code(text):
    page = Rendered(markup.prose(text))
    assert set(page.tags) <= {"p", "code"}
    assert page.tags.count("p") == bool(page.text)
    assert not LIVE.search(page.outside_code)
    assert re.findall("[a-z]", page.text)[: len(kept := re.findall("^[a-z]", text))] == kept


@seeded
@given(hostile)
def test_any_name_is_shown_exactly_in_its_own_cell(text):
    page = Rendered(markup.table(["a", "b"], [[markup.code(text), markup.prose(text) + " end"]]))
    assert [tag for tag in page.tags if tag != "code"] == [
        "table",
        "thead",
        "tr",
        "th",
        "th",
        "tbody",
        "tr",
        "td",
        "td",
    ]
    assert page.text.rstrip().endswith("end")
    assert not LIVE.search(page.outside_code)
    assert text in page.text or not text.isprintable()


@seeded
@given(hostile)
def test_no_sql_can_close_its_block(text):
    page = Rendered(markup.folded("More", markup.block(text, "sql")))
    assert page.tags == ["details", "summary", "pre", "code"]
    assert page.outside_code.strip() == "More"


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("event is stored in random key order", "event is stored in random key order"),
        ("1.5x more writes, +34%, 100k rows (assumed).", "1.5x more writes, +34%, 100k rows (assumed)."),
        ("post_tag can repeat (post_id, tag_id)", "`post_tag` can repeat (`post_id`, `tag_id`)"),
        ("call uuid7(), at app/events.py:31.", "call `uuid7()`, at `app/events.py:31`."),
        ("declare `-- idlint: key=uuid4`.", "declare `-- idlint: key=uuid4`."),
    ],
)
def test_ordinary_sentences_stay_readable(sentence, expected):
    assert markup.prose(sentence) == expected
