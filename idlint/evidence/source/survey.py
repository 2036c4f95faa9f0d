"""Finds the places that write each table, and traces what they give its keys."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from idlint.evidence.expressions import made_by
from idlint.evidence.source import members, rails
from idlint.evidence.source.builders import Write, omits, row_origins, table_names, writes
from idlint.evidence.source.catalog import PRISMA_DEFAULTS, Maker, find_maker
from idlint.evidence.source.claims import Claims
from idlint.evidence.source.facts import SourceFacts
from idlint.evidence.source.integers import given_integers, is_random_number
from idlint.evidence.source.mentions import find_mentions
from idlint.evidence.source.models import (
    CallModel,
    ClassModel,
    ModelMatch,
    call_models,
    class_models,
    prisma_models,
)
from idlint.evidence.source.origins import IdOrigin
from idlint.evidence.source.pragmas import pragmas
from idlint.evidence.source.search import DEFAULT, Goal
from idlint.evidence.source.statements import Insert, Slot, bound_origins, inserts, query_origins
from idlint.evidence.source.symbols import Symbols
from idlint.evidence.source.tables import Key, SchemaTable, Tables
from idlint.evidence.source.trace import BRIEF, THOROUGH, Trace
from idlint.evidence.source.uses import read_shared, read_uses
from idlint.model.evidence import Source, UseKind
from idlint.model.layout import Runner
from idlint.model.location import Cause, Location, Unchecked
from idlint.model.names import is_named_like_id, is_shaped_like_generated_id
from idlint.model.schema import Column, Schema
from idlint.source.files import Sources
from idlint.source.names import pattern, plain
from idlint.source.tree import File, Node
from idlint.sql.tokens import tokenize

#: Where no key needs evidence, only files with one of these in their path are read, for models and pragmas.
_STORAGE = r"(?i)db|database|sql|schema|conn"
_MOST_SEARCHES = 100
_SURE = (ModelMatch.NAMED, ModelMatch.CONVENTION)
_SKIPPED = "not searched for key generators: "


class SourceScan:
    def __init__(self, sources: Sources, schemas: Sequence[Schema]) -> None:
        self._sources, self._schemas = sources, schemas
        self._tables = Tables(sources, schemas)
        self._symbols = Symbols(sources)
        self._claims = Claims(self._symbols)
        self._models: dict[tuple[str, str], Location] = {}
        self._names: dict[tuple[str, str], Node] = {}
        self._fields: dict[tuple[str, str, str], str] = {}
        self._drizzle_tables = {
            (target.table.location.path, target.table.location.line): target
            for target in self._tables.all
            if target.schema.layout.runner is Runner.DRIZZLE_MODELS
        }
        #: The families in which some table is written.
        self._writers: set[str] = set()
        self._searches: dict[Key, list[Trace]] = {}
        #: The models of tables that are in no schema of this run.
        self._strangers: list[CallModel] = []
        self._failed: list[Unchecked] = []

    def facts(self) -> SourceFacts:
        sources, keyed = self._sources, bool(self._tables.keyed_words)
        paths = [p for family in sources.families for p in sources.paths[family]]
        paths = paths if keyed else list(filter(pattern(_STORAGE).search, paths))
        self._read_prisma()
        for path in paths:
            if any(mark in sources.data(path) for mark in (b"able(", b".define(", b"tableName")):
                with self._following(Location(path)):
                    self._read_call_models(sources.file(path))
        if keyed:
            self._read_writes()
            self._read_classes()
            self._read_rails_default()
        self._read_integers()
        if keyed or self._claims.filled_by:
            self._read_uses()
        mentions = {}
        with self._following(Location(".")):
            mentions = find_mentions(sources, self._schemas)
        settings = pragmas(sources, paths, self._schemas)
        # The schema's reader speaks for SQL files.
        unread = ((path, why) for path, why in sources.unread.items() if not path.lower().endswith(".sql"))
        skipped = [Unchecked(Location(path), _SKIPPED + why, Cause.UNREADABLE) for path, why in unread]
        keys, uses = self._claims.evidence(self._searches), self._claims.uses()
        unused = frozenset(
            table for table, name in self._names.items() if keyed and self._is_unused(name, table[1])
        )
        return SourceFacts(
            keys, uses, mentions, self._models, settings, (*skipped, *self._failed), self._fields, unused
        )

    def _is_unused(self, model: Node, table: str) -> bool:
        """Whether no file but the model's own has its name or its table's."""
        holders = (
            self._sources.holding_any(family, (model.text, table)) for family in self._sources.families
        )
        return all(file is model.file for files in holders for file in files)

    def _read_uses(self) -> None:
        for key, traces in self._searches.items():
            for site, how in (found for trace in traces for found in trace.supplied.items()):
                self._claims.use(key, UseKind.SUPPLIED, site, how)
        known = self._symbols, self._tables, self._claims
        with self._following(Location(".")):
            read_shared(self._strangers, *known)
        has_ids = any(is_shaped_like_generated_id(key) for target in self._tables.all for key in target.keys)
        for file in self._sources.programs() if has_ids or self._claims.filled_by else ():
            with self._following(Location(file.path)):
                read_uses(file, *known)

    def _trace(self, target: SchemaTable, column: Column) -> Trace:
        """A new trace. It may take more steps for an id with no known generator, until two such run out."""
        is_id = is_named_like_id(column) or is_shaped_like_generated_id(column)
        earlier = self._searches.setdefault((target, column.name), [])
        if len(earlier) >= _MOST_SEARCHES:
            return Trace(self._symbols, 0)
        is_long = is_id and sum(t.is_spent for t in earlier if t.steps == THOROUGH) < 2
        is_long = is_long and not self._claims.has(target, column, Source.CODE)
        earlier.append(Trace(self._symbols, THOROUGH if is_long else BRIEF))
        return earlier[-1]

    @contextmanager
    def _following(self, place: Location) -> Iterator[None]:
        """List a place as not searched if its syntax tree, broken by a parse error, cannot be walked."""
        try:
            yield
        except (IndexError, ValueError, RecursionError):
            self._failed.append(Unchecked(place, f"{_SKIPPED}the code here could not be followed"))

    def _own(self, target: SchemaTable, model: Node, *, owns_ddl: bool) -> None:
        self._tables.aliases.setdefault(plain(model.text), []).append(target)
        if owns_ddl:
            self._models.setdefault((target.schema.path, target.table.name), model.location)
            self._names.setdefault((target.schema.path, target.table.name), model)

    def _read_prisma(self) -> None:
        for model in prisma_models(self._sources):
            for target in self._tables.named(model.table, model.name.file.path, dialect=model.dialect):
                self._own(target, model.name, owns_ddl=True)
                for name, (field, _) in model.fields.items():
                    self._fields.setdefault((target.schema.path, target.table.name, name), field)
                for column in (column for column in target.keys if column.name in model.fields):
                    self._tables.fields[target, column.name], default = model.fields[column.name]
                    if default and (maker := find_maker(PRISMA_DEFAULTS, default.text)):
                        length = pattern(r"\d{1,3}").search(default.text) if maker.unit else None
                        origin = IdOrigin(maker, default, maker.generator, int(length[0]) if length else None)
                        self._claims.add(target, column, Source.MODEL, [origin], model.name)

    def _read_call_models(self, file: File) -> None:
        for model in call_models(file) if file.family in ("javascript", "python") else ():
            targets = self._tables.named(
                model.table, file.path, dialect=model.dialect, inflected=not model.is_drizzle
            )
            # A table creator changes the name, but a table that was read from this very call is known.
            if here := self._drizzle_tables.get((file.path, model.name.location.line)):
                targets = [here]
            elif not self._tables.has(model.table):
                self._strangers.append(model)
            for target in targets:
                self._own(target, model.name, owns_ddl=model.is_drizzle)
                for column in target.table.columns if model.is_drizzle else ():
                    if defined := model.definition(column.name):
                        self._fields.setdefault(
                            (target.schema.path, target.table.name, column.name), defined[0]
                        )
                for column in target.keys:
                    if defined := model.definition(column.name):
                        self._tables.fields[target, column.name] = defined[0]
                        origins = self._trace(target, column).value(defined[1], Goal((DEFAULT,)))
                    else:
                        goal = Goal((column.name, DEFAULT))
                        origins = self._trace(target, column).value(model.columns, goal)
                    self._claims.add(target, column, Source.MODEL, origins, model.name)

    def _read_writes(self) -> None:
        table_words = self._tables.keyed_words | self._tables.aliases.keys()
        for family in (*self._sources.families, "sql"):
            for file in self._sources.holding(family, "into"):
                if family != "sql" or ("name:" in file.text and file.path not in self._tables.own_files):
                    with self._following(Location(file.path)):
                        for insert in inserts(file):
                            with self._following(insert.node.location):
                                self._read_insert(insert)
            for file in self._sources.holding_any(family, table_words) if family != "sql" else ():
                with self._following(Location(file.path)):
                    for write in writes(file, table_words):
                        self._read_write(write)

    def _read_insert(self, insert: Insert) -> None:
        path = insert.node.file.path
        names = table_names(self._symbols, insert.table_hole) if insert.table_hole else [insert.table]
        found = (self._tables.named(name, path, columns=insert.columns) for name in names)
        targets = next(filter(None, found), [] if insert.table else self._tables.shaped(insert.columns, path))
        for target in targets:
            self._writers.add(insert.node.file.family)
            for column in target.keys:
                if slot := insert.slot_for(target.table, column):
                    origins = self._inserted(insert, slot, target, column)
                    self._claims.add(target, column, Source.CODE, origins, insert.node)

    def _read_integers(self) -> None:
        for target, column, files in given_integers(self._sources, self._tables):
            for file in files:
                with self._following(Location(file.path)):
                    for insert in inserts(file):
                        is_meant = target in self._tables.named(
                            insert.table, file.path, columns=insert.columns
                        )
                        if is_meant and (slot := insert.slot_for(target.table, column)):
                            origins = bound_origins(Trace(self._symbols, BRIEF), insert, slot)
                            numbers = filter(is_random_number, origins)
                            self._claims.add(target, column, Source.CODE, numbers, insert.node)

    def _inserted(
        self, insert: Insert, slot: Slot, target: SchemaTable, column: Column
    ) -> Iterator[IdOrigin]:
        file = insert.node.file
        above = file.span(max(0, insert.node.start - 500), insert.node.start)
        if slot.position is None and not slot.hole:
            if made := made_by(tokenize(slot.sql.text, target.schema.dialect), None):
                yield IdOrigin(Maker("", made.generator.name), slot.sql, made.generator.name, made.size)
        elif file.family != "sql":
            yield from bound_origins(self._trace(target, column), insert, slot)
        elif query := next(above.search(r"name: (\w++)[^;]*+$"), None):
            trace, field = self._trace(target, column), slot.name or column.name
            yield from query_origins(trace, query[1], self._sources.families, insert.node, field)

    def _read_write(self, write: Write) -> None:
        site = write.table[0]
        names = (name for expression in write.table for name in table_names(self._symbols, expression))
        for target in next(filter(None, (self._tables.meant(name, site.file.path) for name in names)), []):
            self._writers.add(site.file.family)
            for column in target.keys:
                field = self._tables.fields.get((target, column.name), column.name)
                origins = list(row_origins(self._trace(target, column), write, field))
                self._claims.add(target, column, Source.CODE, origins, site)
                if not origins and omits(write, field):
                    self._claims.defaulted.add((target, column.name))

    def _read_classes(self) -> None:
        found: list[ClassModel] = []
        for family in self._sources.families:
            for file in self._sources.holding_any(family, self._tables.class_words):
                with self._following(Location(file.path)):
                    found += class_models(file, self._tables)
        modelled = {model.target for model in found if model.match in _SURE}
        for match in ModelMatch:
            matched = [model for model in found if model.match is match]
            keys = [(model, column) for model in matched for column in model.target.keys]
            if match not in _SURE:
                # A likeness counts only where nothing better was found.
                keys = [(m, c) for m, c in keys if not self._claims.has(m.target, c)]
                keys = [(m, c) for m, c in keys if not (c.default and m.target in modelled)]
            for model, column in keys:
                with self._following(model.type.label.location):
                    self._read_class(model, column)
            for model in matched if match in _SURE else ():
                self._own(model.target, model.type.label, owns_ddl=model.owns_ddl)

    def _read_rails_default(self) -> None:
        for target, column, default in rails.key_defaults(self._sources, self._tables):
            with self._following(default.location):
                if not self._claims.has(target, column):
                    origins = self._trace(target, column).value(default, Goal())
                    origins = origins or rails.encoded(self._symbols, default)
                    self._claims.add(target, column, Source.CODE, origins, default)

    def _read_class(self, model: ClassModel, column: Column) -> None:
        name, target = model.type.label, model.target
        family = name.file.family
        # A browser's `Message` is no row, however like the server's it looks.
        is_client = family not in self._writers and (family == "javascript" or bool(self._writers))
        weak = model.match is ModelMatch.GUESS or (model.match is ModelMatch.SHAPE and is_client)
        if weak and (is_client or column.name not in target.table.primary_key):
            return
        trace, goal = self._trace(target, column), Goal((members.field_for(model.type, column.name),))
        types = self._symbols.types(name.text, name.file)
        for origin in members.defaults(trace, types, goal) if weak else members.of(trace, types, goal):
            # Go's embedded base, with its hook, is what marks a GORM model that has no tags.
            is_hooked = family == "go" and bool(origin.default_of)
            source = Source.MODEL if origin.default_of else Source.CODE
            marked = replace(origin, weak=origin.weak or (weak and not is_hooked))
            self._claims.add(target, column, source, [marked], name)
