"""Which statements belong to one database, on which engine, and which of those are a schema at all."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import cached_property

from idlint.model.engine import Dialect
from idlint.model.layout import Layout, Runner
from idlint.model.location import HOLE, Cause, Unchecked
from idlint.read import dialects
from idlint.read.code.embedded.assembly import assemble
from idlint.read.code.embedded.ddl import Embedded
from idlint.read.code.embedded.programs import Program
from idlint.read.drivers import OPENING_CALL, drivers_in
from idlint.read.manifests import MANIFEST
from idlint.read.runners import is_bookkeeping
from idlint.read.scripts import SchemaSource
from idlint.read.selection import Selector
from idlint.read.survey import Survey, survey
from idlint.source.names import pattern
from idlint.source.nearness import shared_parts
from idlint.source.tree import Node

_OPENS = rf'(?:{OPENING_CALL})\s*\((?:"\w+", )?([^(),]{{0,100}})|SQLiteOpenHelper\b|jdbc:sqlite'
#: A literal or a constant means the same file wherever it is opened. A variable need not.
_SAME_FILE = r"""^["'](?!:memory:)|[A-Z_]{4}"""
_OTHER_DRIVERS = (
    r"(?im)^[^\n]{0,60}(?:import|use|using|require|from|^\s*\")[^\n]{0,100}"
    r"(?:duckdb|clickhouse|cassandra|gocql|scylla|bigquery|snowflake|spanner|pyspark|flink|trino|oracle|mssql|sqlclient)"
)
_RUNS_SQL = (
    r"(?i)(?:exec\w*|query\w*|run\w*|prepare\w*|batch\w*|sql\w*|migrat\w+|update|step)\s*[(`!<]|\bexec"
)
_ABOUT_STORAGE = r"(?i)schema|migrat|(?<![a-z])db|database|sql|stor(?:e|age)|table|ddl|quer|persist"
_INCIDENTAL = (
    r"(?:^|_)(?:caches?|te?mp|backup|bak|old|new|staging|scratch|locks?|meta|metadata|probe|test)(?:_|$)"
)


class _Tie(IntEnum):
    """How surely two programs speak of one database."""

    NONE = 0
    #: Nothing tells them apart.
    PACKAGE = 1
    #: They open one file, or one upgrades the tables of the other.
    FILE = 2
    #: One refers to, or changes, a table of the other.
    TABLE = 3


@dataclass(eq=False)
class EmbeddedDatabase:
    dialect: Dialect
    programs: list[Program]
    statements: list[Embedded]
    #: Its programs hold the same schema for other engines too.
    is_variant: bool = False
    #: Nothing says which engine it is for.
    is_guess: bool = False
    #: What its programs give to the calls that open a database.
    opened: set[str] = field(default_factory=set)

    @cached_property
    def created(self) -> set[str]:
        made = (each for each in self.statements if each.creates_table and not each.purpose.is_down)
        return {each.name for each in made if HOLE not in each.name and not is_bookkeeping(each.name)}

    @cached_property
    def needed(self) -> set[str]:
        named = {name for each in self.statements for name in (each.table, *each.parents)}
        return named - self.created - {""}

    @cached_property
    def has_steps(self) -> bool:
        return any(each.purpose.step and each.verb for each in self.statements)

    @property
    def path(self) -> str:
        paths = [p.path for p in self.programs if any(each.creates_table for each in p.statements)]
        return posixpath.commonpath(paths or [self.programs[0].path]) or "."

    def joined(self, part: "EmbeddedDatabase") -> "EmbeddedDatabase":
        # A second series that makes the same tables is another way there, for databases of another origin.
        if self.has_steps and part.has_steps and self.created & part.created:
            return self
        programs, statements = self.programs + part.programs, self.statements + part.statements
        opened, is_guess = self.opened | part.opened, self.is_guess and part.is_guess
        return replace(self, programs=programs, statements=statements, opened=opened, is_guess=is_guess)


class Databases:
    def __init__(self, selector: Selector) -> None:
        self._selector, self._project = selector, selector.project
        #: The parts that only change tables, and that no database took in.
        self.strays: list[EmbeddedDatabase] = []

    def of(self, programs: Iterable[Program]) -> list[EmbeddedDatabase]:
        parts = [part for program in programs for part in self._variants(program)]
        found: list[EmbeddedDatabase] = []
        # What others will join comes first.
        for part in sorted(parts, key=lambda p: (not p.created, not p.opened, -len(p.created))):
            ties = [(self._tie(part, other), shared_parts(part.path, other.path)) for other in found]
            best = max(ties, default=(_Tie.NONE, 0))
            if best[0] > _Tie.PACKAGE or (best[0] and ties.count(best) == 1):
                found[ties.index(best)] = found[ties.index(best)].joined(part)
            elif part.created or part.opened or part.programs[0].unchecked:
                found.append(part)
            else:
                self.strays.append(part)
        return found

    def _tie(self, part: EmbeddedDatabase, other: EmbeddedDatabase) -> _Tie:
        if part.programs[0] in other.programs or (part.dialect is not other.dialect and part.created):
            return _Tie.NONE
        if self._package(part.path) != self._package(other.path):
            return _Tie.NONE
        if part.created & other.created:
            is_whole = part.has_steps and other.has_steps and not part.needed - other.needed
            is_upgrade = part.has_steps != other.has_steps or _is_secondary(part) or _is_secondary(other)
            return _Tie.FILE if is_upgrade and not is_whole else _Tie.NONE
        if part.needed & other.created or other.needed & part.created:
            return _Tie.TABLE
        if not part.created or (part.has_steps and other.has_steps):
            return _Tie.NONE
        if part.opened and other.opened and part.dialect.engine.is_embedded:
            is_same = any(re.search(_SAME_FILE, name) for name in part.opened & other.opened)
            return _Tie.FILE if is_same else _Tie.NONE
        return _Tie.PACKAGE

    @cached_property
    def _packages(self) -> set[str]:
        names = map(posixpath.split, self._project.files())
        return {folder for folder, name in names if pattern(MANIFEST).fullmatch(name)}

    def _package(self, path: str) -> str:
        while path.strip("/") and path not in self._packages:
            path = posixpath.dirname(path)
        return path

    def _variants(self, program: Program) -> Iterator[EmbeddedDatabase]:
        code = "\n".join(file.text for file in program.files)
        drivers = drivers_in(code)
        statements = [
            e
            for e in program.statements
            if not (e.creates_table and dialects.other_engine("", [survey(e.code)]))
        ]
        is_foreign = dialects.other_engine(program.path, ()) or (
            not drivers and re.search(_OTHER_DRIVERS, code)
        )
        is_run = re.search(_RUNS_SQL, code) or re.search(_ABOUT_STORAGE, posixpath.basename(program.path))
        if (
            is_foreign
            or not is_run
            or (program.built and 2 * program.built >= sum(e.creates_table for e in statements))
        ):
            return
        opened = {match[1] or "" for match in re.finditer(_OPENS, code)}
        statements = _told_apart(statements)
        engines = {
            self._engine(program, run, drivers, allowed) for allowed, run in _by_engines(statements).items()
        }
        for dialect in sorted(engines or {self._engine(program, statements, drivers, frozenset(Dialect))}):
            own = [each for each in statements if dialect in each.purpose.engines]
            is_told = bool(engines) or drivers == [dialect]
            place = self._project.path(program.path), program.path
            is_guess = not (is_told or self._selector.dialect) and dialects.is_guess(
                self._project, *place, _surveys(own), dialect
            )
            yield EmbeddedDatabase(dialect, [program], own, len(engines) > 1, is_guess, set(opened))

    def _engine(
        self,
        program: Program,
        statements: list[Embedded],
        drivers: list[Dialect],
        allowed: frozenset[Dialect],
    ) -> Dialect:
        surveys, project = _surveys(statements), self._project
        guesses = (
            self._selector.dialect,
            drivers[0] if len(drivers) == 1 and not dialects.evident(program.path, surveys) else None,
            dialects.detect(project, project.path(program.path), program.path, surveys),
            *drivers,
            *Dialect,
        )
        return next(guess for guess in guesses if guess and guess in allowed)


def _is_secondary(database: EmbeddedDatabase) -> bool:
    return all(each.purpose.is_secondary for each in database.statements if each.verb)


def _surveys(statements: list[Embedded]) -> list[Survey]:
    return [survey("".join(each.sql.text for each in statements))]


def _by_engines(statements: list[Embedded]) -> dict[frozenset[Dialect], list[Embedded]]:
    """Those that create tables, by the engines that the code or their own words say they are for."""
    found: dict[frozenset[Dialect], list[Embedded]] = {}
    for each in statements:
        if each.creates_table and each.purpose.engines and not is_bookkeeping(each.name):
            found.setdefault(each.purpose.engines, []).append(each)
    common = found.pop(frozenset(Dialect), [])
    if found and (evident := dialects.evident("", _surveys(common))):
        found.setdefault(frozenset({evident}), common)
    return found


def _told_apart(statements: list[Embedded]) -> list[Embedded]:
    """Where a table is defined twice, in the words of different engines, each string keeps to its own."""
    names = Counter(each.name for each in statements if each.creates_table and not each.purpose.step)
    twice = {each.node for each in statements if each.creates_table and names[each.name] > 1}
    anywhere = frozenset(Dialect)
    engines: dict[Node, frozenset[Dialect]] = {}
    for node in twice:
        own = [each for each in statements if each.node is node]
        evident = dialects.evident("", _surveys(own))
        named = anywhere.intersection(*(each.purpose.engines for each in own))
        engines[node] = frozenset({evident}) if evident and named == anywhere else named
    taken = frozenset[Dialect]().union(*(each for each in engines.values() if each != anywhere))
    # What shows no engine's words is SQLite's, unless SQLite has its own: then it is an older form.
    if all(dialect.engine.is_embedded for dialect in taken):
        return statements
    own_engines = {node: anywhere - taken if each == anywhere else each for node, each in engines.items()}
    return [
        replace(each, purpose=replace(each.purpose, engines=own_engines[each.node]))
        if each.node in twice and each.purpose.engines == anywhere
        else each
        for each in statements
    ]


def is_schema(database: EmbeddedDatabase, in_files: set[str]) -> bool:
    """Whether it is more than a few strings that serve another schema, such as the tables `in_files`."""
    steps = [each for each in database.statements if not each.purpose.is_down]
    lasting = database.created
    changed = {each.table for each in steps if each.verb == "alter"} - database.created
    if len({name for name in changed if HOLE not in name}) > len(lasting):
        return False
    if not in_files:
        is_unnamed = any(each.creates_table and each.columns - {HOLE} and HOLE in each.name for each in steps)
        return bool(lasting or (is_unnamed and database.opened) or database.programs[0].unchecked)
    own = {name for name in lasting - in_files if not re.search(_INCIDENTAL, name)}
    is_apart = in_files.isdisjoint(lasting | database.needed)
    return len(own) >= len(in_files) or (is_apart and len(own) > (0 if database.opened else 3))


def passed_over(database: EmbeddedDatabase) -> Iterator[Unchecked]:
    """An entry for each file of what is no schema, at its first statement about a lasting table."""
    reason = "the DDL in this file was not read, since it seems to be no schema of its own"
    seen = set()
    for each in database.statements:
        is_lasting = not (each.is_temporary or each.purpose.is_down or is_bookkeeping(each.table))
        if each.verb in ("create", "alter") and each.kind in ("table", "index") and is_lasting:
            # No excerpt: the line may hold rows too.
            place = replace(each.sql.source_map.locate(0, 1), text="")
            if place.path not in seen:
                seen.add(place.path)
                yield Unchecked(place, reason, Cause.IN_CODE)


def source_of(database: EmbeddedDatabase) -> SchemaSource:
    tag = f"#{database.dialect}" * database.is_variant
    scripts, is_series = assemble(database.statements, tag)
    is_typeorm = any(
        "MigrationInterface" in f.text or "queryRunner" in f.text for p in database.programs for f in p.files
    )
    runner = (Runner.TYPEORM if is_typeorm else Runner.SOURCE_MIGRATIONS) if is_series else Runner.SOURCE
    paths = tuple(dict.fromkeys(file.path for program in database.programs for file in program.files))
    files = tuple(script.name for script in scripts) if is_series else paths
    unchecked = tuple(each for program in database.programs for each in program.unchecked)
    layout = Layout(runner, files, guessed_dialect=database.is_guess)
    incomplete = frozenset(_changed_by_name(database))
    return SchemaSource(database.path + tag, database.dialect, layout, tuple(scripts), unchecked, incomplete)


def _changed_by_name(database: EmbeddedDatabase) -> Iterator[str]:
    """Where a function adds to whichever table it is given, the tables that its file names in quotes."""
    unsure = (e for e in database.statements if HOLE in e.table and e.verb != "drop" and not e.creates_table)
    for file in {each.node.file for each in unsure if not (each.purpose.is_down or each.is_temporary)}:
        yield from database.created.intersection(re.findall(r"""["'](\w+)["']""", file.text.lower()))
