"""Django's models."""

from pathlib import Path

from idlint.read.code.python.search import PythonSearch
from idlint.read.scripts import SchemaSource
from idlint.read.selection import Selector

_DECLARES = (
    rb"(?m)^\s*class \w+\([^)]*\b(?:models\.Model|Abstract(?:Base)?User)\b|= models\.\w+(?:Field|Key)\("
    rb"|^from django\.db\.models import [^\n]*\bModel\b"
)


def find(selector: Selector, top: Path) -> list[SchemaSource]:
    search = PythonSearch(selector.project, top)
    if not (marked := search.having(_DECLARES, b"django.db", b"django.contrib")):
        return []
    from idlint.read.code.python.django.project import django_schemas

    return list(django_schemas(search, marked, selector.dialect))
