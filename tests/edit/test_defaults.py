"""A random DEFAULT becomes a valid UUIDv7, in the form that the column holds now."""

import re
import subprocess
import time
import uuid

import apsw
import pytest

from idlint import edit
from idlint.model.edits import BinaryUuid, TimeOrderKey
from idlint.model.profile import Product, Target
from tests.edit.schemas import SQLITE, read
from tests.migrate.careless import shell

DASHED = (
    "lower(hex(randomblob(4)) || '-' || hex(randomblob(2)) || '-4' || substr(hex(randomblob(2)), 2) || '-'"
    " || substr('89ab', 1 + abs(random()) % 4, 1) || substr(hex(randomblob(2)), 2)"
    " || '-' || hex(randomblob(6)))"
)
OLD = Target(Product.SQLITE, (3, 31))


def edited(kind, default, *edits, target=SQLITE):
    schema = read(f"CREATE TABLE t (id {kind} PRIMARY KEY DEFAULT ({default}), n);")
    return edit.apply(schema, "t", [TimeOrderKey("id"), *edits], target).ddl


def ids(ddl):
    db = apsw.Connection(":memory:")
    db.execute(ddl)
    return [db.execute("INSERT INTO t (n) VALUES (1) RETURNING id").get for _ in range(200)]


def assert_uuid7(values):
    made = [uuid.UUID(bytes=v) if isinstance(v, bytes) else uuid.UUID(v) for v in values]
    assert {(each.version, each.variant) for each in made} == {(7, uuid.RFC_4122)}
    stamps = [each.int >> 80 for each in made]
    assert stamps == sorted(stamps)
    assert stamps[0] / 1000 == pytest.approx(time.time(), abs=600)
    assert len(set(made)) == len(made)


@pytest.mark.parametrize(
    ("default", "form"),
    [
        ("lower(hex(randomblob(16)))", r"([0-9a-f]{32})"),
        ("hex(randomblob(16))", r"([0-9A-F]{32})"),
        (DASHED, r"([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})"),
        (DASHED.replace("89ab", "AB89"), r"([-0-9a-f]{36})"),
        ("'usr_' || lower(hex(randomblob(16)))", r"usr_([0-9a-f]{32})"),
        (f"'{{' || {DASHED} || '}}'", r"\{([-0-9a-f]{36})\}"),
        (f"upper('a' || '-' || {DASHED}) || '.it''s'", r"A-([-0-9A-F]{36})\.it's"),
        ("lower('ID' || hex(randomblob(16)) || '-A')", r"id([0-9a-f]{32})-a"),
        (f"replace({DASHED}, '-', '')", r"([0-9a-f]{32})"),
        ("printf('k/%s.png', hex(randomblob(16)))", r"k/([0-9A-F]{32})\.png"),
        ("substr(lower(hex(randomblob(20))), 1, 32)", r"([0-9a-f]{32})"),
        ("lower(hex(randomblob(20)))", r"([0-9a-f]{32})[0-9a-f]{8}"),
    ],
)
def test_text_keeps_its_case_dashes_prefix_suffix_and_length(default, form):
    assert_uuid7([re.fullmatch(form, value)[1] for value in ids(edited("TEXT", default))])


@pytest.mark.parametrize("target", [SQLITE, OLD])
def test_bytes_stay_bytes(target):
    assert_uuid7(ids(edited("BLOB", "randomblob(16)", target=target)))


def test_a_converted_column_gets_a_default_of_bytes():
    values = ids(edited("TEXT", DASHED, BinaryUuid("id")))
    assert {type(value) for value in values} == {bytes}
    assert_uuid7(values)


def test_the_default_for_an_old_target_works_in_the_system_shell():
    sql = (
        edited("BLOB", "randomblob(16)", target=OLD) + "INSERT INTO t (n) VALUES (1); SELECT hex(id) FROM t;"
    )
    assert "unhex" not in sql
    assert_uuid7(subprocess.check_output([shell()], input=sql, text=True).split())


@pytest.mark.parametrize(
    ("kind", "default", "reason"),
    [
        ("TEXT", "hex(randomblob(8))", "does not fit in the 8 random bytes"),
        ("TEXT", f"substr({DASHED}, 1, 13)", "no form that matches"),
        ("TEXT", "hex(randomblob(16)) || strftime('%s', 'now')", "no form that matches"),
        ("TEXT", "hex(randomblob(8)) || lower(hex(randomblob(8)))", "no form that matches"),
        ("TEXT", "hex(randomblob(8)) || '-' || hex(randomblob(8))", "no form that matches"),
        ("TEXT", "nanoid()", "no form that matches"),
        ("TEXT CHECK (substr(id, 15, 1) = '4')", DASHED, "admits only UUIDv4"),
    ],
)
def test_a_column_that_cannot_hold_one_is_a_refusal(kind, default, reason):
    with pytest.raises(edit.EditError, match=reason):
        edited(kind, default)
