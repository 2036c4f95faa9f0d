"""Finds the places that write each table, and traces what they give its keys."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from idlint.evidence.expressions import made_by
from idlint.evidence.names import is_named_like_id, is_shaped_like_generated_id, words
from idlint.evidence.source import SourceFacts
from idlint.evidence.source.binding import bound_origins, query_origins
from idlint.evidence.source.builders import Write, omits, row_origins, table_names, writes
from idlint.evidence.source.catalog import PRISMA_DEFAULTS, Maker, find_maker
from idlint.evidence.source.claims import Claims
from idlint.evidence.source.code import File, Span, pattern
from idlint.evidence.source.fields import field_for
from idlint.evidence.source.files import Sources
from idlint.evidence.source.models import ClassModel, Tie, call_models, class_models
from idlint.evidence.source.names import plain
from idlint.evidence.source.origins import Origin
from idlint.evidence.source.pragmas import pragmas
from idlint.evidence.source.prisma import prisma_models
from idlint.evidence.source.statements import Insert, Slot, inserts
from idlint.evidence.source.symbols import Symbols
from idlint.evidence.source.tables import Tables, Target
from idlint.evidence.source.trace import BRIEF, THOROUGH, Trace
from idlint.evidence.source.way import DEFAULT, Way
from idlint.model.evidence import Source
from idlint.model.location import Location, Unchecked
from idlint.model.schema import Column, Schema
from idlint.sql.tokens import tokenize

#: Where no key needs evidence, only files with one of these in their path are read, for models and pragmas.
_STORAGE = r"(?i)db|database|sql|schema|conn"
_MOST_SEARCHES = 100


class Survey:
    def __init__(self, sources: Sources, schemas: Sequence[Schema]) -> None:
        self._sources, self._schemas = sources, schemas
        self._tables = Tables(sources, schemas)
        self._symbols = Symbols(sources)
        self._claims = Claims(self._symbols)
        self._models: dict[tuple[str, str], Location] = {}
        #: The tables that a model's plain name stands for, and what models call their columns.
        self._aliases: dict[str, list[tuple[str, Target]]] = {}
        self._fields: dict[tuple[Target, str], str] = {}
        #: The families in which some table is written.
        self._writers: set[str] = set()
        self._searches: dict[tuple[Target, str], list[Trace]] = {}

    def facts(self) -> SourceFacts:
        sources, keyed = self._sources, bool(self._tables.keyed_words)
        paths = [
            p
            for family in sources.families
            for p in sources.paths[family]
            if keyed or pattern(_STORAGE).search(p)
        ]
        self._read_prisma()
        for path in paths:
            if any(mark in sources.data(path) for mark in (b"able(", b".define(", b"tableName")):
                with self._following(sources.file(path).whole):
                    self._read_call_models(sources.file(path))
        if keyed:
            self._read_writes()
            self._read_classes()
        settings = pragmas(sources, paths, self._schemas)
        unexplained = {
            key: {w for t in traces for w in t.unexplained} for key, traces in self._searches.items()
        }
        keys = self._claims.evidence(unexplained)
        return SourceFacts(keys, models=self._models, pragmas=settings, skipped=tuple(sources.skipped))

    def _trace(self, target: Target, column: Column) -> Trace:
        """A long search is kept for an id that no code is yet known to fill, until two have run out."""
        is_id = is_named_like_id(column) or is_shaped_like_generated_id(column)
        earlier = self._searches.setdefault((target, column.name), [])
        if len(earlier) >= _MOST_SEARCHES:
            return Trace(self._symbols, 0)
        is_long = is_id and sum(t.is_spent for t in earlier if t.steps == THOROUGH) < 2
        is_long = is_long and not self._claims.has(target, column, Source.CODE)
        earlier.append(Trace(self._symbols, THOROUGH if is_long else BRIEF))
        return earlier[-1]

    @contextmanager
    def _following(self, site: Span) -> Iterator[None]:
        """Code that no compiler would take can defeat the patterns. That costs one site, and is listed."""
        try:
            yield
        except (IndexError, ValueError, RecursionError):
            self._sources.skipped.append(
                Unchecked(
                    site.location, "not searched for key generators: the code here could not be followed"
                )
            )

    def _own(self, target: Target, model: Span, *, owns_ddl: bool) -> None:
        self._aliases.setdefault(plain(model.text), []).append((model.file.path, target))
        if owns_ddl:
            self._models.setdefault((target.schema.path, target.table.name), model.location)

    def _read_prisma(self) -> None:
        for model in prisma_models(self._sources):
            for target in self._tables.named(model.table, model.name.file.path, dialect=model.dialect):
                self._own(target, model.name, owns_ddl=True)
                for column in (column for column in target.keys if column.name in model.fields):
                    field = model.fields[column.name]
                    self._fields[target, column.name] = field.name
                    if field.default and (maker := find_maker(PRISMA_DEFAULTS, field.default.text)):
                        length = pattern(r"\d{1,3}").search(field.default.text) if maker.unit else None
                        origin = Origin(
                            maker, field.default, maker.generator, int(length.group()) if length else None
                        )
                        self._claims.add(target, column, Source.MODEL, [origin], model.name)

    def _read_call_models(self, file: File) -> None:
        for model in call_models(file) if file.language.family in ("javascript", "python") else ():
            for target in self._tables.named(
                model.table, file.path, dialect=model.dialect, inflected=not model.is_drizzle
            ):
                self._own(target, model.name, owns_ddl=model.is_drizzle)
                for column in target.keys:
                    if defined := model.definition(column.name):
                        self._fields[target, column.name] = defined[0]
                        origins = self._trace(target, column).value(defined[1], Way((DEFAULT,)))
                    else:
                        origins = self._trace(target, column).values(
                            model.columns[:1], Way((column.name, DEFAULT))
                        )
                    self._claims.add(target, column, Source.MODEL, origins, model.name)

    def _read_writes(self) -> None:
        table_words = self._tables.keyed_words | self._aliases.keys()
        for family in (*self._sources.families, "sql"):
            for file in self._sources.holding(family, "into"):
                if family != "sql" or ("name:" in file.text and file.path not in self._tables.own_files):
                    for insert in inserts(file):
                        with self._following(insert.span):
                            self._read_insert(insert)
            for file in self._sources.holding_any(family, table_words) if family != "sql" else ():
                for write in writes(file, table_words):
                    with self._following(write.table[0]):
                        self._read_write(write)

    def _read_insert(self, insert: Insert) -> None:
        path = insert.span.file.path
        names = (
            [insert.table]
            if insert.table
            else table_names(self._symbols, insert.table_hole)
            if insert.table_hole
            else ()
        )
        found = (self._tables.named(name, path, columns=insert.columns) for name in names)
        targets = next(filter(None, found), [] if insert.table else self._tables.shaped(insert.columns, path))
        for target in targets:
            self._writers.add(insert.span.file.language.family)
            listed = [
                plain(name) for name in insert.columns or (column.name for column in target.table.columns)
            ]
            if insert.slots and len(insert.slots) != len(listed):
                continue
            for column in (column for column in target.keys if plain(column.name) in listed):
                position = listed.index(plain(column.name))
                slot = insert.slots[position] if insert.slots else Slot(insert.span, position=position)
                self._claims.add(
                    target, column, Source.CODE, self._inserted(insert, slot, target, column), insert.span
                )

    def _inserted(self, insert: Insert, slot: Slot, target: Target, column: Column) -> Iterator[Origin]:
        file = insert.span.file
        if slot.position is None and not slot.hole:
            if made := made_by(tokenize(slot.sql.text, target.schema.dialect), None):
                yield Origin(Maker("", made.generator.name), slot.sql, made.generator.name, made.size)
        elif file.language.family != "sql":
            yield from bound_origins(self._trace(target, column), insert, slot)
        elif query := pattern(r"name: (\w++)[^;]*+$").search(
            file.text, max(0, insert.span.start - 500), insert.span.start
        ):
            yield from query_origins(
                self._trace(target, column), query[1], self._sources.families, insert.span, slot, column.name
            )

    def _read_write(self, write: Write) -> None:
        site = write.table[0]
        names = (name for expression in write.table for name in table_names(self._symbols, expression))
        for target in next(filter(None, (self._meant(name, site.file.path) for name in names)), []):
            self._writers.add(site.file.language.family)
            for column in target.keys:
                field = self._fields.get((target, column.name), column.name)
                self._claims.add(
                    target, column, Source.CODE, row_origins(self._trace(target, column), write, field), site
                )
                if omits(write, field):
                    self._claims.leave_to_default(target, column)

    def _meant(self, name: str, path: str) -> list[Target]:
        """The tables that a name in an insert call stands for: by a model's name, else by their own."""
        if models := self._aliases.get(plain(name)):
            tables = dict.fromkeys(target.table.name for _, target in models)
            return [
                t
                for table in tables
                for t in self._tables.named(table, path)
                if any(t is m for _, m in models)
            ]
        parts = words(name)
        bare = (
            "_".join(word for word in parts if word not in ("table", "tbl", "name"))
            if "table" in parts or "tbl" in parts
            else name
        )
        return self._tables.named(name, path) or self._tables.named(bare, path, inflected=True)

    def _read_classes(self) -> None:
        found = [
            model
            for family in self._sources.families
            for file in self._sources.holding_any(family, self._tables.class_words)
            for model in class_models(file, self._tables)
        ]
        modelled = {model.target for model in found if model.tie in _SURE}
        for tie in Tie:
            tied = [model for model in found if model.tie is tie]
            # A likeness counts only where nothing better was found.
            open_keys = [
                (m, c)
                for m in tied
                for c in m.target.keys
                if tie in _SURE or not (self._claims.has(m.target, c) or (c.default and m.target in modelled))
            ]
            for model, column in open_keys:
                with self._following(model.type.name):
                    self._read_class(model, column)
            for model in (model for model in tied if model.owns_ddl):
                self._own(model.target, model.type.name, owns_ddl=True)

    def _read_class(self, model: ClassModel, column: Column) -> None:
        name, target = model.type.name, model.target
        family = name.file.language.family
        # A browser's `Message` is no row, however like the server's it looks.
        is_client = family not in self._writers and (family == "javascript" or bool(self._writers))
        weak = model.tie is Tie.GUESS or (model.tie is Tie.SHAPE and is_client)
        if weak and (is_client or column.name not in target.table.primary_key):
            return
        trace, way = self._trace(target, column), Way((field_for(model.type, column.name),))
        types = self._symbols.types(name.text, name.file)
        for origin in trace.members.defaults(types, way) if weak else trace.members.of(types, way):
            # Go's embedded base, with its hook, is what marks a GORM model that has no tags.
            is_hooked = family == "go" and bool(origin.default_of)
            source = Source.MODEL if origin.default_of else Source.CODE
            self._claims.add(
                target, column, source, [replace(origin, weak=origin.weak or (weak and not is_hooked))], name
            )


_SURE = (Tie.NAMED, Tie.CONVENTION)
