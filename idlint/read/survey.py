"""A quick look at the start of a SQL file: enough to choose files and dialects, in any dialect."""

import re
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from idlint.errors import IdlintError
from idlint.model.engine import Dialect
from idlint.model.layout import Runner
from idlint.read.templates import render
from idlint.read.text import BinaryFileError, DamagedTextError, read_chunks

_HEAD = 2**18
#: How many more pieces of that size are searched for a first table.
_FURTHER = 256
# A quote ends with its line here: one that another dialect reads differently must not hide the rest.
_WORD = r"""--[^\n]*|/\*(?!!)(?s:.*?)(?:\*/|\Z)|(?m:^)[ \t]*#[ \t#][^\n]*|(')[^'\n]*'|(\w+|::|\$\$|/\*!|\S)"""
_QUALIFIED = r"(?:if (?:not )?exists )?(?:only )?(?:\w+ \. )?(\w+|')"
_DDL = (
    rf"create (?:or replace )?(?:unlogged |virtual )?table {_QUALIFIED}|rename (?:table \w+ )?to (\w+)"
    rf"|(?:alter table(?! if exists)|create (?:unique )?index (?:\w+ ){{0,5}}?on) {_QUALIFIED}"
    r"| add (?:column )?(?!constraint |primary |unique |foreign |index |key )(?:if not exists )?(\w+)"
)
# PostgreSQL takes ALTER TABLE and CREATE INDEX for these too.
_NOT_TABLES = rf"(?:create sequence|(?:create|replace|materialized) view|create foreign table) {_QUALIFIED}"
# The header of a dump, or what is left of its preamble once comments are stripped.
_DUMP = (
    r"(?m)^-- (?:postgresql database (?:cluster )?|mysql |mariadb |phpmyadmin sql )dump\b"
    r"|pg_catalog\.set_config\('search_path', '', false\)|set @saved_cs_client\b"
)
_MARKERS = {"+goose": Runner.GOOSE, "+migrate": Runner.SQL_MIGRATE, "migrate:": Runner.DBMATE}


@dataclass(frozen=True, slots=True)
class Survey:
    """What the start of a SQL file shows. Names are in lower case."""

    #: The code, in lower case, with one space around each token and strings emptied to `'`.
    words: str = ""
    creates: frozenset[str] = frozenset()
    #: Tables that it alters or indexes without having made them.
    needs: frozenset[str] = frozenset()
    #: The names that it gives to new columns and renamed tables.
    adds: frozenset[str] = frozenset()
    #: Views and sequences, which later files may index or alter as they do tables.
    others: frozenset[str] = frozenset()
    #: The runner whose section markers it has.
    marker: Runner | None = None
    #: A server's own dump, which is whole whatever its routines and clean-up statements name.
    is_dump: bool = False
    is_binary: bool = False

    def names(self, after: str) -> set[str]:
        """Each name that follows a pattern of words."""
        return set(re.findall(f" {after} {_QUALIFIED}", _unquoted(self.words)))


class Surveyor:
    """Surveys files, and remembers each result."""

    def __init__(self) -> None:
        self._seen: dict[Path, Survey] = {}

    def __call__(self, path: Path) -> Survey:
        if path not in self._seen:
            try:
                self._seen[path] = survey(_head(path))
            except DamagedTextError as error:
                # It is chosen as it would have been, so that the reader reports it.
                self._seen[path] = survey(error.head)
            except IdlintError as error:
                # The reader will say what is wrong with the file, if it is chosen.
                self._seen[path] = Survey(is_binary=isinstance(error, BinaryFileError))
        return self._seen[path]

    def created(self, paths: Iterable[Path]) -> set[str]:
        return {table for path in paths for table in self(path).creates}

    def stand_alone(self, paths: Sequence[Path]) -> bool:
        """Whether these files, in this order, make most of the tables that they go on to change."""
        return len(self.missing(paths)) * 3 < len(self.created(paths))

    def missing(self, paths: Sequence[Path]) -> set[str]:
        """The tables that these files change before any of them has made them."""
        known: set[str] = set()
        missing: set[str] = set()
        for found in map(self, paths):
            missing |= found.needs - known
            known |= found.creates | found.adds | found.others
        return missing


def _head(path: Path) -> str:
    """The start of a file, and the place of its first table if types and functions push that further down."""
    with closing(read_chunks(path, size=_HEAD)) as chunks:
        head = next(chunks, "")
        first_table = re.compile(r"(?im)^create (?:unlogged )?table ")
        if first_table.search(head) or not re.search(r"(?im)^create ", head):
            return head
        tail = head[-100:]
        for chunk in islice(chunks, _FURTHER):
            if found := first_table.search(text := tail + chunk):
                # The head may end inside a comment.
                return f"{head}\n*/;\n{text[found.start() :]}{next(chunks, '')}"
            tail = text[-100:]
        return head


def _unquoted(words: str) -> str:
    return re.sub(r'["`\[\]] ', "", words)


def survey(sql: str) -> Survey:
    sql = render(sql, Dialect.SQLITE).lower()
    words = " " + " ".join(filter(None, map("".join, re.findall(_WORD, sql)))) + " "
    unquoted = _unquoted(words)
    creates: set[str] = set()
    needs: set[str] = set()
    adds: set[str] = set()
    for created, renamed, needed, added in re.findall(_DDL, unquoted):
        if created:
            creates.add(created)
        elif not needed:
            adds.add(renamed or added)
        elif needed not in creates and needed not in adds:
            needs.add(needed)
    marker = re.search(r"--[ \t]*(\+goose|\+migrate|migrate:)[ \t]*up\b", sql)
    is_dump = bool(creates) and re.search(_DUMP, sql) is not None
    others = frozenset(re.findall(_NOT_TABLES, unquoted))
    needs = set() if is_dump else needs - others
    runner = marker and _MARKERS[marker[1]]
    return Survey(words, frozenset(creates), frozenset(needs), frozenset(adds), others, runner, is_dump)
