"""Migrations that are programs. idlint cannot run them, so it says what they leave in doubt."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path, PurePosixPath

from idlint.model.history import Revision
from idlint.model.location import Cause, Location, Unchecked
from idlint.model.prose import plural
from idlint.model.schema import Schema, Table, fold
from idlint.read.dialects import named_in
from idlint.read.layouts import is_step
from idlint.read.project import Project
from idlint.read.survey import survey
from idlint.read.versions import is_flyway_style, version_of
from idlint.source.languages import language_of

_DDL = r"(?i)\b(?:create|alter|drop)(?:\s+(?:unique\s+)?(?:table|index)\b|_?(?:table|index)\()"

# A statement or a builder's call that changes the table which it names next.
_CHANGES = (
    r"(?i)(?:(?:create|alter|drop|rename|add|remove)[\s_]*(?:table(?:\s+if\s+exists)?|index)|schema\s*\.table)"
    r"""[\s("'`:]+(\w+)"""
)
_UNNAMED_TABLE = r"""(?i)\b(?:alter|drop)\s+table\s+(?:if\s+exists\s+)?["'`\\]*(?:[%{$#]|\s*\+)"""


def allow_for_code(project: Project, schema: Schema) -> Schema:
    """The schema, and each state in its history, with what migrations in code leave in doubt."""
    if not schema.layout.is_migrations:
        return schema
    files = sorted(set(_code_files(project, schema)), key=lambda file: (_version(project.name(file)), file))
    texts = {project.name(file): project.read_hints(file) for file in files}
    changing = {name: _tables_in(text) for name, text in texts.items() if re.search(_DDL, text)}
    history = tuple(_revised(revision, changing) for revision in schema.history)
    return replace(_allowing(schema, changing), history=history)


def _allowing(schema: Schema, changing: Mapping[str, set[str]]) -> Schema:
    """With one entry for all these programs, given in order, in place of the errors that they explain."""
    if not changing:
        return schema
    first, count = next(iter(changing)), len(changing)
    subject = f"{plural(count, 'migration')} in {_language(first)}"
    reason = f"{subject} may change the schema, and idlint reads only SQL"
    others = [each for each in schema.unchecked if each.cause is not Cause.MISSING]
    if len(others) < len(schema.unchecked):
        reason += "; statements that build on what it cannot read were left out"
    last_changed = {table: _version(name) for name, tables in changing.items() for table in tables}
    return replace(
        schema,
        tables=tuple(_doubted(table, last_changed) for table in schema.tables),
        unchecked=(Unchecked(Location(first), reason, Cause.IN_CODE), *others),
    )


def _revised(revision: Revision[Schema], changing: Mapping[str, set[str]]) -> Revision[Schema]:
    """After a program that may have changed the schema, no statement is known to fail."""
    own = _version(revision.path)
    earlier = {name: tables for name, tables in changing.items() if not own or _version(name) < own}
    problems = (
        replace(each, cause=Cause.IN_CODE) if earlier and each.cause.cannot_apply else each
        for each in revision.problems
    )
    before, after = _allowing(revision.before, earlier), _allowing(revision.after, earlier)
    return replace(revision, before=before, after=after, problems=tuple(problems))


def _version(path: str) -> tuple[int, ...]:
    file = Path(path)
    is_nested = is_step(file) and not is_flyway_style(file.name)
    return (version_of(file.parent.name) if is_nested else ()) + version_of(file.name)


def _language(name: str) -> str:
    language = language_of(name)
    return language.name if language and language.is_program else ""


def _folders(project: Project, schema: Schema) -> set[Path]:
    """Those that hold the schema's steps, and those of later versions that have no SQL at all."""
    files = [project.path(name) for name in schema.layout.files]
    own = project.path(schema.path.partition("/*.")[0])
    steps = {file.parent for file in files if file.parent != own and version_of(file.parent.name)}
    first = min((version_of(step.name) for step in steps), default=())
    beside = (each for outer in {step.parent for step in steps} for each in outer.iterdir())
    later = {each for each in beside if version_of(each.name) > first}
    return {folder for folder in (own, *steps, *later) if folder.is_dir() and not project.leads_out(folder)}


def _code_files(project: Project, schema: Schema) -> Iterator[Path]:
    for file in (file for folder in _folders(project, schema) for file in folder.iterdir()):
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
    called = re.findall(_CHANGES, code)
    if re.search(_UNNAMED_TABLE, code):
        # The name is filled in, perhaps from a field such as `destTable: "x"`.
        called += re.findall(r"""(?i)table(?:_?name)?[\s:=(]+["'`](\w+)""", code)
    return {*found.creates, *found.needs, *map(fold, called)}


def _doubted(table: Table, last_changed: dict[str, tuple[int, ...]]) -> Table:
    """The table, marked incomplete if a migration in code touched it after SQL last created it."""
    changed = last_changed.get(fold(table.name))
    if changed is None or _version(table.location.path) > changed:
        return table
    return replace(table, complete=False)
