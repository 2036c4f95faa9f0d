"""One finding, where the folders for several dialects all have it."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from idlint.model.engine import Dialect
from idlint.model.finding import Finding
from idlint.model.schema import Schema, fold


def merge_siblings(findings: Iterable[Finding], schemas: Sequence[Schema]) -> list[Finding]:
    """The most severe of like findings stays; among equals SQLite's, which can always be measured."""
    family = {schema.path: min((schema.path, *schema.layout.siblings)) for schema in schemas}
    dialect = {schema.path: list(Dialect).index(schema.dialect) for schema in schemas}
    kept: list[Finding] = []
    places: dict[object, int] = {}
    for finding in sorted(findings, key=lambda f: (f.severity.rank, dialect[f.schema])):
        meaning = (
            family[finding.schema],
            finding.rule,
            # Each dialect's migration is a file of its own, to be mended by itself.
            finding.migration,
            fold(finding.table) or finding.message,
            frozenset(map(fold, finding.columns)),
        )
        place = places.setdefault(meaning, len(kept))
        if place == len(kept) or finding.schema in (kept[place].schema, *kept[place].also_in):
            kept.append(finding)
        else:
            kept[place] = replace(kept[place], also_in=(*kept[place].also_in, finding.schema))
    return kept
