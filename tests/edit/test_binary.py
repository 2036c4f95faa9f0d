"""A CHECK that was written for a UUID's text is made to hold for its bytes, or the edit is refused."""

import pytest

from idlint.edit import EditError
from idlint.edit.sqlite.binary import rewrite


@pytest.mark.parametrize(
    ("check", "expected"),
    [
        ("length(id) = 36", "length(id) = 16"),
        ("typeof(t.id) = 'text' AND n > 0", "typeof(t.id) = 'blob' AND n > 0"),
        ("id != ''", "id != x''"),
        ("id <> '00000000-0000-0000-0000-000000000000'", "id <> x'00000000000000000000000000000000'"),
        ("parent IS NULL OR parent <> id", "parent IS NULL OR parent <> id"),
    ],
)
def test_a_check_keeps_its_meaning(check, expected):
    assert rewrite(check, {"id", "parent"}) == expected


@pytest.mark.parametrize("check", ["id GLOB '*-*'", "id = lower(id)", "id <> name", "id = '' || name"])
def test_any_other_use_as_text_is_refused_and_shown(check):
    with pytest.raises(EditError, match=r"the expression `id .*` treats id as text"):
        rewrite(check, {"id"})
