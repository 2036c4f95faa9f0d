"""Migrations that are programs. idlint cannot run them, so it says what they leave in doubt."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path, PurePosixPath

from idlint.model.location import Location, Unchecked
from idlint.model.schema import Schema, Table, fold
from idlint.read.dialects import named_in
from idlint.read.manifests import read_beside
from idlint.read.project import Project
from idlint.read.survey import survey
from idlint.read.versions import is_flyway_style, version_of
from idlint.source.languages import language_of

_DDL = r"(?i)\b(?:create|alter|drop)(?:\s+(?:unique\s+)?(?:table|index)\b|_?(?:table|index)\()"
_FOR_WANT_OF_SOMETHING = (
    r"no such (?:table|column|index)|has no (?:column|index|constraint)|that idlint read creates"
)


def allow_for_code(project: Project, schema: Schema) -> Schema:
    """The schema with one entry for all its migrations in code, in place of the errors that they explain."""
    if not schema.layout.is_migrations:
        return schema
    texts = {file: read_beside(project, file) for file in sorted(set(_code_files(project, schema)))}
    changing = {file: text for file, text in texts.items() if re.search(_DDL, text)}
    if not changing:
        return schema
    explained = [each for each in schema.unchecked if re.search(_FOR_WANT_OF_SOMETHING, each.reason)]
    first = min(changing, key=lambda file: version_of(file.name))
    count, language = len(changing), _language(first.name)
    reason = (
        f"{count} migration{'s' * (count > 1)} in {language} may change the schema, and idlint reads only SQL"
    )
    if explained:
        reason += "; statements that build on what it cannot read were left out"
    last_changed: dict[str, tuple[int, ...]] = {}
    for file, text in changing.items():
        for name in _tables_in(text):
            last_changed[name] = max(last_changed.get(name, ()), version_of(file.name))
    return replace(
        schema,
        tables=tuple(_doubted(table, last_changed) for table in schema.tables),
        unchecked=(
            Unchecked(Location(project.name(first)), reason),
            *(each for each in schema.unchecked if each not in explained),
        ),
    )


def _language(name: str) -> str:
    language = language_of(name)
    return language.name if language and language.is_program else ""


def _code_files(project: Project, schema: Schema) -> Iterator[Path]:
    folder = project.path(schema.path)
    for file in folder.iterdir() if folder.is_dir() else ():
        if _language(file.name) and version_of(file.name) and not re.search(r"[._]test\.", file.name):
            yield file
    # On the JVM, code and SQL lie in separate trees of one module.
    module, src, _ = f"/{schema.path}".partition("/src/")
    if src and any(is_flyway_style(PurePosixPath(name).name) for name in schema.layout.files):
        for name in project.files():
            path = PurePosixPath(name)
            if is_flyway_style(path.name) and _language(name) and f"/{name}".startswith(module + src):
                is_test = "test" in f"/{name}"[len(module + src) :].partition("/")[0].lower()
                if not is_test and named_in(path.parent.name) in (None, schema.dialect):
                    yield project.path(name)


def _tables_in(code: str) -> set[str]:
    """The tables that DDL in a program's strings, or a call such as `alterTable("x")`, speaks of."""
    found = survey(re.sub(r"""['\\]n?|--|/\*""", " ", code))
    called = re.findall(r"""(?i)(?:table(?:\s+if\s+exists)?|index)[\s("'`:]+(\w+)""", code)
    return {*found.creates, *found.needs, *map(fold, called)}


def _doubted(table: Table, last_changed: dict[str, tuple[int, ...]]) -> Table:
    """The table, marked incomplete if a migration in code touched it after SQL last created it."""
    changed = last_changed.get(fold(table.name))
    if changed is None or version_of(PurePosixPath(table.location.path).name) > changed:
        return table
    return replace(table, complete=False)
