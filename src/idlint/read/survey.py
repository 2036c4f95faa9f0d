"""A quick look at the start of a SQL file: enough to choose files and dialects, in any dialect."""

import re
from collections.abc import Iterable, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

from idlint.errors import IdlintError
from idlint.model.layout import Runner
from idlint.model.schema import Dialect
from idlint.read.templates import render
from idlint.read.text import read_chunks

_HEAD = 2**18
# A quote ends with its line here: one that another dialect reads differently must not hide the rest.
_WORD = r"""--[^\n]*|/\*(?!!)(?s:.*?)(?:\*/|\Z)|(?m:^)[ \t]*#[ \t#][^\n]*|(')[^'\n]*'|(\w+|::|\$\$|/\*!|\S)"""
_QUALIFIED = r"(?:if (?:not )?exists )?(?:only )?(?:\w+ \. )?(\w+)"
_DDL = (
    rf"create (?:unlogged |virtual )?table {_QUALIFIED}|rename (?:table \w+ )?to (\w+)"
    rf"|(?:alter table(?! if exists)|create (?:unique )?index (?:\w+ ){{0,5}}?on) {_QUALIFIED}"
    r"| add (?:column )?(?!constraint |primary |unique |foreign |index |key )(?:if not exists )?(\w+)"
)
_MARKERS = {"+goose": Runner.GOOSE, "+migrate": Runner.SQL_MIGRATE, "migrate:": Runner.DBMATE}


@dataclass(frozen=True, slots=True)
class Survey:
    """Names are in lower case."""

    #: The code, in lower case, with one space around each token and strings emptied to `'`.
    words: str = ""
    creates: frozenset[str] = frozenset()
    #: Tables that it alters or indexes without having made them.
    needs: frozenset[str] = frozenset()
    #: The names that it gives to new columns and renamed tables.
    adds: frozenset[str] = frozenset()
    #: The runner whose section markers it has.
    marker: Runner | None = None


class Surveyor:
    """Looks at each file once."""

    def __init__(self) -> None:
        self._seen: dict[Path, Survey] = {}

    def __call__(self, path: Path) -> Survey:
        if path not in self._seen:
            head = ""
            # The reader will say what is wrong with the file, if it is chosen.
            with suppress(IdlintError), closing(read_chunks(path, size=_HEAD)) as chunks:
                head = next(chunks, "")
            self._seen[path] = survey(head)
        return self._seen[path]

    def created(self, paths: Iterable[Path]) -> set[str]:
        return {table for path in paths for table in self(path).creates}

    def stand_alone(self, paths: Sequence[Path]) -> bool:
        """Whether these files, in this order, make most of the tables that they go on to change."""
        known: set[str] = set()
        missing: set[str] = set()
        for found in map(self, paths):
            missing |= found.needs - known
            known |= found.creates | found.adds
        return len(missing) * 3 < len(self.created(paths))


def survey(sql: str) -> Survey:
    sql = render(sql, Dialect.SQLITE).lower()
    words = " " + " ".join(filter(None, map("".join, re.findall(_WORD, sql)))) + " "
    unquoted = re.sub(r'["`\[\]] ', "", words)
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
    return Survey(
        words, frozenset(creates), frozenset(needs), frozenset(adds), marker and _MARKERS[marker[1]]
    )
