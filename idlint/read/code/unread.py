"""Finds tables that are defined with a framework which idlint does not read, and says how to dump them."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from idlint.model.engine import Dialect
from idlint.model.layout import Runner
from idlint.model.location import Cause, Location, Unchecked
from idlint.model.prose import first_few
from idlint.model.schema import Schema
from idlint.read import dialects
from idlint.read.code.frameworks import FRAMEWORKS, Framework
from idlint.read.manifests import are_related, package_of
from idlint.read.outdated import RETIRED, is_marked
from idlint.read.project import Project
from idlint.source.files import Sources
from idlint.source.languages import language_of
from idlint.source.names import pattern, stem
from idlint.source.paths import is_own_code

_DUMPS = {
    Dialect.SQLITE: "sqlite3 FILE .schema > schema.sql",
    Dialect.MYSQL: "mysqldump --no-data DATABASE > schema.sql",
    Dialect.POSTGRES: "pg_dump --schema-only DATABASE > schema.sql",
}
_COMMENT = r"(?m)^[ \t]*+(?://|#(?!\[)|\*(?! @)|/\*)[^\n]*+"
# The step that undoes a migration comes after the one that applies it.
_DOWN = r"(?:function|def|fn|func|const|async|void|exports\.)\s*(?i:down|revert)\b|\n\s*down(?:\s*[:(]| do)"
_GONE = (
    r"(?i)\b(?:drop|rename)(?:_?table)?(?:_?if_?exists)?\b"
    r"""(?:\(\)\s*\.table|[ (]\s*table:?|\s+(?:old)?tableName=)?[\s("'`:]{1,12}(\w+)"""
)
_SCAFFOLDING = r"(?i)tmp|temp|backup|(?:^|_)(?:new|old|copy)(?:_|$)"


@dataclass(slots=True)
class Definitions:
    """What one framework defines in one package."""

    framework: Framework
    #: The first definition in each file.
    places: list[Location] = field(default_factory=list)
    #: The names of tables or models, in order, each with its place. Those that were dropped again are gone.
    names: dict[str, Location] = field(default_factory=dict)

    @property
    def path(self) -> str:
        """Its one file; or the folder that holds nearly all of its tables, or else all."""
        folders = Counter(posixpath.dirname(place.path) for place in self.names.values())
        main = [name for name, count in folders.items() if count >= 0.9 * folders.total()]
        paths = [place.path for place in self.places]
        return posixpath.commonpath([p for p in paths if posixpath.dirname(p) in main] or paths) or "."

    @property
    def location(self) -> Location:
        path = self.path
        return next(place for place in self.places if PurePosixPath(place.path).is_relative_to(path))

    def known_to(self, schemas: Sequence[Schema]) -> set[str]:
        """Its names that are tables of these schemas, allowing for plurals, prefixes and `UserEntity`."""
        tables = {stem(name.rpartition(".")[2]) for schema in schemas for name in schema.names}
        roots = {
            name: stem(re.sub(r"(?<=\w)(?:Entity|Model|Table|Record)$", "", name)) for name in self.names
        }
        return {
            name
            for name, root in roots.items()
            if root in tables or any(t.endswith(root if len(root) > 3 else f"z{root}") for t in tables)
        }


def definitions(project: Project, top: Path) -> list[Definitions]:
    """In a file or under a folder. Tests, examples and vendored code are left out."""
    found: dict[tuple[Framework, Path], Definitions] = {}
    for name, frameworks in _candidates(project, top):
        is_program = language_of(name) is not None
        data = project.sources.data(name) if is_program else project.read_hints(project.path(name)).encode()
        signed = [f for f in frameworks if any(sign.encode() in data for sign in f.sign.split("|"))]
        text = re.sub(_COMMENT, "", data.decode()) if signed else ""
        defining = [framework for framework in signed if pattern(framework.table).search(text)]
        # A migration that makes no table may still drop one.
        for framework in defining[:1] or [f for f in signed if f.is_history and "migrat" in name.lower()]:
            key = framework, package_of(project, name)
            _read(found.setdefault(key, Definitions(framework)), name, text)
    return [each for each in found.values() if each.places]


def _candidates(project: Project, top: Path) -> Iterator[tuple[str, list[Framework]]]:
    """Each file that may define tables, with the frameworks that it may be for."""
    families: dict[str, list[Framework]] = {}
    for framework in FRAMEWORKS:
        families.setdefault(framework.files, []).append(framework)
    patterns = [files for files in families if not files.isalpha()]
    is_named = top.is_file()
    folder, names = (top.parent, [top.name]) if is_named else (top, project.files_under(top))
    sources = project.sources if top == project.root else Sources(folder, names)
    # The application's source, as evidence knows it, has no migrations.
    product = {name for paths in sources.paths.values() for name in paths}
    prefix = "" if folder == project.root else project.name(folder) + "/"
    for name in names:
        if language := language_of(name):
            is_wanted = is_named or name in product or "migrat" in name.lower()
            files = language.family if is_wanted else ""
        else:
            files = next((each for each in patterns if pattern(each).search(prefix + name)), "")
        if files in families and (is_named or is_own_code(name)):
            yield prefix + name, families[files]


def _read(found: Definitions, path: str, text: str) -> None:
    framework = found.framework
    if framework.is_history and (down := pattern(_DOWN).search(text)):
        text = text[: down.start()]
    made = list(pattern(framework.table).finditer(text))
    gone = list(pattern(_GONE).finditer(text)) if framework.is_history else []
    for match in sorted([*made, *gone], key=lambda match: match.start()):
        given = next(filter(None, match.groups()), "")
        if match in gone:
            found.names = {name: place for name, place in found.names.items() if stem(name) != stem(given)}
            continue
        place = Location(path, text.count("\n", 0, match.start()) + 1)
        found.places += [place] if match is made[0] else []
        names = [given] if given.isidentifier() else re.findall(r"\b([A-Z]\w*)(?=\{\}|\))", given)
        found.names |= dict.fromkeys((name for name in names if not re.search(_SCAFFOLDING, name)), place)


def not_read(
    project: Project, found: Sequence[Definitions], schemas: Sequence[Schema], dialect: Dialect | None
) -> list[Unchecked]:
    """One entry for each framework whose tables these schemas lack, the largest first."""
    lacking: dict[str, list[Definitions]] = {}
    entries = []
    for each in sorted(found, key=lambda each: -len(each.names)):
        if any(is_marked(each.path, schema.path, RETIRED) for schema in schemas):
            continue
        if not is_covered(project, each, schemas):
            lacking.setdefault(each.framework.name, []).append(each)
        elif late := _after_the_dump(each, schemas):
            what = f"{each.framework.name} makes the table {late} here, and no schema that was read has it"
            entries.append(
                Unchecked(each.names[late], f"{what}; {_advice(project, each, dialect)}", Cause.IN_CODE)
            )
    return [*(_entry(project, parts, dialect) for parts in lacking.values()), *entries]


def is_covered(project: Project, found: Definitions, schemas: Sequence[Schema]) -> bool:
    """Whether the schemas have most of its tables: as its dump, or because it only queries them."""
    near = [schema for schema in schemas if schema.tables and are_related(project, schema.path, found.path)]
    if any(schema.layout.runner is found.framework.read_as for schema in near):
        return True
    if not found.names:
        return any(schema.layout.runner is not Runner.SOURCE for schema in near)
    # Another service may have a table or two of the same name.
    is_close_only = found.framework.is_history and len(found.names) < 5
    return 2 * len(found.known_to(near if is_close_only else schemas)) >= len(found.names)


def _after_the_dump(found: Definitions, schemas: Sequence[Schema]) -> str | None:
    """The table that the last of a history made, if the schemas are older than that."""
    is_read = any(schema.layout.runner is found.framework.read_as for schema in schemas)
    if not (found.framework.is_history and found.names) or is_read:
        return None
    last = max(found.names, key=found.names.__getitem__)
    return None if last in found.known_to(schemas) else last


def _entry(project: Project, parts: Sequence[Definitions], dialect: Dialect | None) -> Unchecked:
    main, paths = parts[0], list(dict.fromkeys(part.path for part in parts))
    what = f"the tables that {main.framework.name} defines in {first_few(paths)} were not read"
    return Unchecked(main.location, f"{what}; {_advice(project, main, dialect)}", Cause.IN_CODE)


def _advice(project: Project, found: Definitions, dialect: Dialect | None) -> str:
    framework = found.framework
    known = framework.engine or dialect
    engines = [known] if known else dialects.candidates(project, project.path(found.location.path).parent)
    dump = " or ".join(f"`{_DUMPS[engine]}`" for engine in engines)
    ways = framework.export, framework.build and f"{framework.build}, then dump the schema with {dump}"
    return "for a schema that idlint reads, " + "; or ".join(filter(None, ways))
