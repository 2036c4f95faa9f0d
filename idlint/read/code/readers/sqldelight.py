"""SQLDelight: the unlabelled statements of its `.sq` files or, if those have no tables, its migrations."""

import posixpath
import re
from pathlib import Path
from typing import TYPE_CHECKING

from idlint.model.engine import Dialect
from idlint.model.layout import Layout, Runner
from idlint.read.code.embedded.listing import names_under
from idlint.read.manifests import manifests
from idlint.read.needs import needed_first
from idlint.read.project import Project
from idlint.read.scripts import SchemaSource, SqlText
from idlint.read.selection import Selector
from idlint.read.versions import numbers_in
from idlint.source.paths import may_hold_schema

if TYPE_CHECKING:
    from idlint.source.spliced import Spliced

_SUFFIXES = (".sq", ".sqm")
_ROOT = r"(?:.*/)?src/[^/]+/sqldelight[^/]*|(?:.*/)?sqldelight[^/]*(?=/)"
_SKIPPED = r"--[^\n]*|/\*.*?\*/|'[^']*'"
# `AS List<String>` after a column's type. A generated column has `AS (`.
_KOTLIN_TYPE = (
    r"\bAS\s+(?:@[\w.]+(?:\([^)]*\))?\s+)*(?!SELECT\b|WITH\b|IDENTITY\b)[\w.]+(?:\s*<[\w\s.,<>?*]*>)?\??"
)
# FTS5 takes only the names of columns, so SQLDelight leaves out their types and constraints.
_FTS5_TYPE = r"(?<=\w)(\s+(?:TEXT|INTEGER|REAL|BLOB)\b(?:(?!UNINDEXED)[^,)])*)"
_ORDER = ("TYPE", "EXTENSION", "TABLE", "INDEX", "VIEW", "TRIGGER")


def find(selector: Selector, top: Path) -> list[SchemaSource]:
    project = selector.project
    if not top.is_dir():
        if top.suffix not in _SUFFIXES:
            return []
        top = project.path(_root(project.name(top)))
    prefix, names = names_under(project, top)
    databases: dict[str, list[str]] = {}
    for name in (name for name in names if name.endswith(_SUFFIXES)):
        # Below the root are packages, which may be called anything.
        root = _root(prefix + name)
        if may_hold_schema(root[len(prefix) :] + "/"):
            databases.setdefault(root, []).append(prefix + name)
    found = (_source(selector, root, paths) for root, paths in sorted(databases.items()))
    return [source for source in found if source]


def _root(path: str) -> str:
    found = re.match(_ROOT, path)
    return found[0] if found else posixpath.dirname(path) or "."


def _source(selector: Selector, root: str, paths: list[str]) -> SchemaSource | None:
    from idlint.source.spliced import Spliced

    project = selector.project
    dialect = selector.dialect or _dialect(project, root)
    read = {path: _statements(project, path, dialect) for path in paths if path.endswith(".sq")}
    made = [each for statements in read.values() for each in statements]
    if any(kind == "TABLE" for kind, _ in made):
        made.sort(key=lambda each: _ORDER.index(each[0]) if each[0] in _ORDER else len(_ORDER))
        whole = Spliced.joined(_parents_first(made))
        script = SqlText(root, whole.text, whole.source_map)
        files = tuple(path for path, statements in read.items() if statements)
        return SchemaSource(root, dialect, Layout(Runner.SQLDELIGHT, files), (script,))
    steps = sorted(
        (path for path in paths if path.endswith(".sqm")),
        key=lambda path: numbers_in(posixpath.basename(path)),
    )
    texts = ((path, Spliced.joined(sql for _, sql in _statements(project, path, dialect))) for path in steps)
    scripts = tuple(SqlText(path, sql.text, sql.source_map) for path, sql in texts if sql.text)
    layout = Layout(Runner.SOURCE_MIGRATIONS, tuple(script.name for script in scripts))
    return SchemaSource(root, dialect, layout, scripts) if scripts else None


def _dialect(project: Project, root: str) -> Dialect:
    """SQLite, unless the module's build file asks for another."""
    text = next((text for name, text in manifests(project, project.path(root)) if "gradle" in name), "")
    asked = " ".join(re.findall(r"\bdialect\b.*", text))
    return Dialect.MYSQL if "mysql" in asked else Dialect.POSTGRES if "postgres" in asked else Dialect.SQLITE


def _parents_first(statements: list[tuple[str, "Spliced"]]) -> list["Spliced"]:
    """SQLDelight sorts its tables so, and a server needs it."""
    named = r"(?i)\b(?:table(?:\s+if\s+not\s+exists)?|references)\W+(\w+)"
    tables = (
        (sql, re.findall(named, re.sub(_SKIPPED, "", sql.text, flags=re.DOTALL)))
        for kind, sql in statements
        if kind == "TABLE"
    )
    ordered = needed_first((sql, set(names[:1]), set(names)) for sql, names in tables)
    return [next(ordered) if kind == "TABLE" else sql for kind, sql in statements]


def _statements(project: Project, path: str, dialect: Dialect) -> list[tuple[str, "Spliced"]]:
    """Those that are run to make the database, each with the kind of thing that it creates."""
    from idlint.read.splitter import Splitter
    from idlint.read.text import read_text
    from idlint.source.languages import Language
    from idlint.source.spliced import Spliced
    from idlint.source.tree import File

    file = File(path, read_text(project.path(path), path), Language("SQLDelight", "sqldelight"))
    # Imports, and groups of queries in braces, are blanked so that positions hold.
    unwanted = rf"{_SKIPPED}|(^[ \t]*import\s[\w.`]+\s*;|^[ \t]*\w+\s*\{{(?:{_SKIPPED}|[^}}])*+\}})"
    text = re.sub(unwanted, _blanked, file.text, flags=re.DOTALL | re.MULTILINE)
    found = []
    for piece in Splitter([text], dialect, "up"):
        code = piece.passage.text[piece.start : piece.end]
        if not code or re.match(r"\w+\s*:", code):
            continue
        kind = re.match(r"(?i)create\s+(?:(?:unique|virtual|or\s+replace)\s+)?(\w+)", code)
        sql = Spliced.copied(file, piece.passage.offset, piece.passage.offset + len(piece.passage.text))
        written = piece.passage.text
        if re.match(r"(?i)(?:create|alter)\s+(?:virtual\s+)?table\b", code):
            written = re.sub(
                rf"{_SKIPPED}|({_KOTLIN_TYPE})", _blanked, written, flags=re.DOTALL | re.IGNORECASE
            )
        if re.match(r"(?is)create\s+virtual\s.*\busing\s+fts5\b", code):
            written = re.sub(rf"{_SKIPPED}|{_FTS5_TYPE}", _blanked, written, flags=re.DOTALL)
        found.append((kind[1].upper() if kind else "", Spliced(written, sql.places).followed_by("\n;\n")))
    return found


def _blanked(match: re.Match[str]) -> str:
    return re.sub(r"[^\n]", " ", match[0]) if match[1] else match[0]
