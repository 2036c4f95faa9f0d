"""Prisma's schema files: models, their tables, and their defaults."""

from collections.abc import Iterator
from dataclasses import dataclass

from idlint.evidence.source.code import File, Span, pattern
from idlint.evidence.source.files import Sources
from idlint.evidence.source.tables import DIALECT_WORDS, nearness
from idlint.model.schema import Dialect


@dataclass(frozen=True, slots=True)
class PrismaField:
    name: str
    #: What stands in `@default(...)`.
    default: Span | None


@dataclass(frozen=True, slots=True)
class PrismaModel:
    name: Span
    table: str
    dialect: Dialect | None
    #: By column name.
    fields: dict[str, PrismaField]


def prisma_models(sources: Sources) -> Iterator[PrismaModel]:
    files = [sources.file(path) for path in sources.paths.get("prisma", ())]
    providers = {file.path: provider for file in files if (provider := _provider(file))}
    for file in files:
        # A schema may be a folder of files, of which one names the database.
        home = max(providers, key=lambda path: (path == file.path, nearness(file.path, path)), default="")
        if home and providers[home] not in DIALECT_WORDS:
            continue
        for match in pattern(r"\bmodel\s++(\w++)\s*+\{").finditer(file.code):
            name, body = Span(file, *match.span(1)), file.inside(match.end() - 1)
            table = _mapped(body, "@@map") or name.text
            yield PrismaModel(name, table, DIALECT_WORDS.get(providers.get(home, "")), dict(_fields(body)))


def _provider(file: File) -> str | None:
    source = pattern(r"\bdatasource\s++\w++\s*+\{").search(file.code)
    return _mapped(file.inside(source.end() - 1), "provider") if source else None


def _fields(body: Span) -> Iterator[tuple[str, PrismaField]]:
    for line in body.split("\n"):
        if name := pattern(r"\w+").match(line.code):
            at = line.code.find("@default(")
            default = line.file.inside(line.start + at + len("@default")).cut(0) if at >= 0 else None
            yield _mapped(line, "@map") or name.group(), PrismaField(name.group(), default)


def _mapped(span: Span, attribute: str) -> str | None:
    """The string that an attribute or a setting is given."""
    match = pattern(rf"{attribute}[\s(=]++(?:name\s*+:\s*+)?\x01(\x03*+)").search(span.code)
    return span.text[slice(*match.span(1))] if match else None
