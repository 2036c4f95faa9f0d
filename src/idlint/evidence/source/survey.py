"""Gathers the evidence for every table."""

from collections.abc import Sequence

from idlint.evidence.source import SourceFacts
from idlint.evidence.source.files import Sources
from idlint.evidence.source.prisma import prisma_models
from idlint.evidence.source.tables import Tables
from idlint.model.evidence import Evidence, Source
from idlint.model.generators import GENERATORS
from idlint.model.schema import Schema

_DEFAULTS = {
    "uuid()": "uuid4",
    "uuid(4)": "uuid4",
    "uuid(7)": "uuid7",
    "cuid()": "cuid",
    "cuid(1)": "cuid",
    "cuid(2)": "cuid2",
    "ulid()": "ulid",
    "nanoid()": "nanoid",
}


class Survey:
    def __init__(self, sources: Sources, schemas: Sequence[Schema]) -> None:
        self._sources = sources
        self._tables = Tables(sources, schemas)

    def facts(self) -> SourceFacts:
        keys, models = {}, {}
        for model in prisma_models(self._sources):
            for target in self._tables.named(model.table, model.name.file.path, dialect=model.dialect):
                models[target.schema.path, target.table.name] = model.name.location
                for column in target.keys:
                    field = model.fields.get(column.name)
                    if field and field.default and field.default.text in _DEFAULTS:
                        generator = GENERATORS[_DEFAULTS[field.default.text]]
                        note = f"the model's default is {field.default.text}"
                        evidence = Evidence(Source.MODEL, generator, field.default.location, note)
                        keys[target.schema.path, target.table.name, column.name] = (evidence,)
        return SourceFacts(keys, models, {}, tuple(self._sources.skipped))
