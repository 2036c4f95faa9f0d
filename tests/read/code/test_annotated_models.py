"""A comment at the end of a model's line is an annotation, as in SQL."""

import pytest

import idlint

MODELS = """-- shop/models.py --
from django.db import models

class Sale(models.Model):  # idlint: rows=20M
    id = models.CharField(max_length=36, primary_key=True)  # idlint: key=uuid4 {}
"""


@pytest.mark.parametrize("dialect", ["sqlite", "postgres"])
def test_it_declares_a_key_and_a_size_and_ignores_a_rule(folder, dialect):
    options = {"dialect": dialect, "select": "random-index-key"}
    report = folder.project(MODELS.format(""), **options)
    assert report.schemas[0].table("shop_sale").rows.value == 20_000_000
    assert [(finding.severity, finding.location.line) for finding in report.findings] == [("warning", 4)]
    report = folder.project(MODELS.format("ignore random-index-key"), **options)
    assert (report.findings, report.suppressed) == ((), 1)


def test_a_mistake_in_it_is_an_error_at_that_line(folder):
    with pytest.raises(idlint.IdlintError, match=r"shop/models\.py:4: unknown annotation 'exposd'"):
        folder.project(MODELS.format("exposd"))
