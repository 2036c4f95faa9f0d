"""Prisma's schema files: models, their tables, and their defaults. ast-grep has no grammar for them."""

from collections.abc import Iterator
from typing import NamedTuple

from idlint.evidence.source.tables import DIALECT_WORDS, nearness
from idlint.model.engine import Dialect
from idlint.source.files import Sources
from idlint.source.names import pattern
from idlint.source.tree import File, Node

_MODEL = r"(?m)^[ \t]*+model\s++(\w++)\s*+\{(.*?)(?:\}[ \t]*+$(?!\n[ \t]++\S[^\n]*@)|\Z)"
_MAP = r'@map\((?:name:\s*+)?"([^"]*+)'


class PrismaModel(NamedTuple):
    name: Node
    table: str
    dialect: Dialect | None
    #: By column name: the field's name, and what stands in its `@default(...)`.
    fields: dict[str, tuple[str, Node | None]]


def prisma_models(sources: Sources) -> Iterator[PrismaModel]:
    files = {file: _without_comments(file) for file in map(sources.file, sources.paths.get("prisma", ()))}
    named = r'\bdatasource\s++\w++\s*+\{[^}]*?provider\s*+=\s*+"(\w++)'
    providers = {file.path: name for file, code in files.items() for name in pattern(named).findall(code)}
    for file, code in files.items():
        # A schema may be a folder of files, of which one names the database.
        home = max(providers, key=lambda path: (path == file.path, nearness(file.path, path)), default="")
        if home and providers[home] not in DIALECT_WORDS:
            continue
        for model in pattern(_MODEL).finditer(code):
            fields: dict[str, tuple[str, Node | None]] = {}
            for line in pattern(r"(\w++)[^\n]*+").finditer(code, *model.span(2)):
                default = pattern(r"@default\((\w++\(\d*+\))").search(code, *line.span())
                column = next(iter(pattern(_MAP).findall(line[0])), line[1])
                fields.setdefault(column, (line[1], file.span(*default.span(1)) if default else None))
            table = next(iter(pattern("@" + _MAP).findall(model[2])), model[1])
            dialect = DIALECT_WORDS.get(providers.get(home, ""))
            yield PrismaModel(file.span(*model.span(1)), table, dialect, fields)


def _without_comments(file: File) -> str:
    found = pattern(r'("[^"\n]*+")|//[^\n]*+|/\*.*?(?:\*/|\Z)')
    return found.sub(lambda match: match[1] or " " * len(match[0]), file.text)
