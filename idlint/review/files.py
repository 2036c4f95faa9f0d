"""Quick searches in the text of migrations and of the rest of the project, for what no schema shows."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

from idlint.errors import IdlintError
from idlint.model.layout import Layout
from idlint.model.schema import Schema, fold
from idlint.read.project import Project
from idlint.read.text import read_chunks

#: What may stand between a keyword and the name after it: a schema, quotes, or a template tag's start.
_BEFORE_NAME = r"""\s+(?:IF\s+(?:NOT\s+)?EXISTS\s+)?(?:[\\"'`\[]*\w+[\\"'`\]]*\.)?[^\w;]{0,6}"""
_DROPPED = rf"(?i)\bDROP\s+TABLE{_BEFORE_NAME}(\w+)"
_RENAMED = rf"(?i)\b(?:ALTER|RENAME)\s+TABLE{_BEFORE_NAME}(\w+)\W+(?:RENAME\s+)?TO\b"
_ARRIVING = rf"(?i)\b(?:CREATE\s+TABLE|TO){_BEFORE_NAME}(\w+)"
_VIEWED = rf"(?i)\b(?:FROM|JOIN){_BEFORE_NAME}(\w+)"
_RESHAPED = rf"(?i)\bALTER\s+TABLE{_BEFORE_NAME}(\w+)[^;]{{0,2000}}?\b(?:DROP|CHANGE|RENAME)\b"
_REFERRED_TO = rf"(?i)\bREFERENCES{_BEFORE_NAME}(\w+)"
_LARGEST_FILE = 2 * 2**20
_PROSE = (".md", ".mdx", ".rst", ".adoc", ".po", ".html", ".css", ".svg", ".lock", ".map")


def file_of(project: Project, step: str) -> str:
    """The file of an entry of `Layout.files`. A step in source has its place after the file's name."""
    ends = (match.start() for match in re.finditer(r"[#:@ ]", step))
    return next((name for name in (step, *(step[:n] for n in ends)) if project.path(name).is_file()), step)


def may_do_lasting_damage(project: Project, layout: Layout) -> list[str]:
    """The migrations that rebuild a table, drop one that a foreign key has referred to, or may take a
    column from a view.
    """
    files = {step: file_of(project, step) for step in layout.files}
    referred_to: set[str] = set()
    viewed: set[str] = set()
    harmful = set()
    for file in dict.fromkeys(files.values()):
        dropped, renamed, arriving, targets = _names(
            project, file, _DROPPED, _RENAMED, _ARRIVING, _REFERRED_TO
        )
        referred_to |= targets
        for chunk in (chunk for chunk in _chunks(project, file) if "view" in chunk.lower()):
            viewed.update(map(fold, re.findall(_VIEWED, chunk)))
        reshaped = viewed and _names(project, file, _RESHAPED)[0] & viewed
        if (dropped | renamed) & arriving or dropped & referred_to or reshaped:
            harmful.add(file)
    return [step for step, file in files.items() if file in harmful]


def once_had(project: Project, layout: Layout) -> set[str]:
    """The folded names of the tables that migrations have dropped or renamed."""
    files = {file_of(project, step) for step in layout.files if layout.is_migrations}
    return {name for file in files for names in _names(project, file, _DROPPED, _RENAMED) for name in names}


def _names(project: Project, file: str, *patterns: str) -> list[set[str]]:
    found: list[set[str]] = [set() for _ in patterns]
    for chunk in _chunks(project, file):
        # Seed rows can be long, and a plain search passes over them far sooner than the patterns.
        for names, pattern in zip(found, patterns if "table" in chunk.lower() else (), strict=False):
            names.update(map(fold, re.findall(pattern, chunk)))
    return found


def _chunks(project: Project, file: str) -> Iterator[str]:
    # The reader reports a file that cannot be read.
    with suppress(IdlintError):
        if not project.leads_out(project.path(file)):
            yield from read_chunks(project.path(file))


def word(name: str) -> str:
    """A pattern for a name that stands alone."""
    return rf"(?<!\w){re.escape(name)}(?!\w)"


def says(project: Project, files: Iterable[str], pattern: str) -> bool:
    """Whether any of these files has the pattern, in any case."""
    return any(re.search(pattern, chunk, re.IGNORECASE) for file in files for chunk in _chunks(project, file))


def own_files(project: Project, schema: Schema) -> list[str]:
    files = (file_of(project, step) for step in schema.layout.files)
    return [file for file in dict.fromkeys(files) if project.path(file).is_file()]


def other_files(project: Project, schema: Schema) -> Iterator[str]:
    """The code, settings and SQL that are neither this schema's nor those of its other dialects."""
    own = set(own_files(project, schema))
    folders = tuple(f"{path}/" for path in (schema.path, *schema.layout.siblings))
    for name in project.files():
        is_own = name in own or (name.startswith(folders) and name.endswith((".sql", ".json")))
        if (
            not (is_own or name.lower().endswith(_PROSE))
            and project.path(name).stat().st_size < _LARGEST_FILE
        ):
            yield name
