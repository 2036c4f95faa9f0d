"""Stand-ins for what an application registers on its own connections."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, cast

import apsw

from idlint.model.schema import Stubs, fold
from idlint.sql.names import quote
from idlint.sql.tokens import TokenKind, tokenize

_MISSING = {
    "functions": r"(?:no such|unknown) function: ([^\s(]+)",
    "collations": r"no such collation sequence: (.+)",
    "modules": r"no such module: (.+)",
    "tokenizers": r"no such tokenizer: (.+)",
}


def register(db: apsw.Connection, stubs: Stubs) -> None:
    for name in stubs.functions:
        # NULL passes any CHECK.
        db.create_scalar_function(name, lambda *_: None, deterministic=True, flags=apsw.SQLITE_INNOCUOUS)
    for name in stubs.collations:
        db.create_collation(name, lambda left, right: (left > right) - (left < right))
    for name in stubs.modules:
        db.create_module(name, cast(Any, _EmptyModule()))
    for name in stubs.tokenizers:
        db.register_fts5_tokenizer(name, cast(Any, _word_tokenizer))


def missing(error: str, sql: str) -> Stubs | None:
    """The stub for want of which SQLite refused a statement, if that is why it did."""
    for field, pattern in _MISSING.items():
        if match := re.search(pattern, error):
            return replace(Stubs(), **{field: (fold(match[1]),)})
    # FTS3 takes tokenizers only as C pointers, so there the whole module is replaced.
    if "unknown tokenizer" in error and (module := re.search(r"(?i)\bUSING\s+(fts[34])", sql)):
        return Stubs(modules=(module[1].lower(),))
    return None


def merged(first: Stubs, second: Stubs) -> Stubs:
    return Stubs(
        **{field: tuple(dict.fromkeys(getattr(first, field) + getattr(second, field))) for field in _MISSING}
    )


def _word_tokenizer(*_: object) -> Callable[..., Iterator[tuple[int, int, str]]]:
    def words(utf8: bytes, *_: object) -> Iterator[tuple[int, int, str]]:
        for word in re.finditer(rb"[\w\x80-\xff]+", utf8):
            yield word.start(), word.end(), word[0].decode(errors="replace").lower()

    return words


class _EmptyModule:
    """A virtual-table module whose tables have the columns that they declare."""

    def Create(self, _db: object, _module: str, _schema: str, table: str, *arguments: str) -> tuple[str, Any]:  # noqa: N802
        columns = {}
        for argument in arguments:
            tokens = tokenize(argument.lstrip("+"))
            is_option = len(tokens) > 1 and tokens[1].word == "="
            if tokens and tokens[0].kind is not TokenKind.SYMBOL and not is_option:
                columns[fold(tokens[0].name)] = quote(tokens[0].name)
        # Search modules answer to these too.
        for hidden in (table, "rank", "docid", "distance"):
            columns.setdefault(fold(hidden), f"{quote(hidden)} HIDDEN")
        return f"CREATE TABLE x ({', '.join(columns.values())})", _EmptyTable()

    Connect = Create


class _EmptyTable:
    """Takes any write and holds no row. It is its own cursor."""

    def _nothing(self, *_: object) -> None:
        return None

    BestIndex = Close = Destroy = Disconnect = Filter = Rename = UpdateChangeRow = UpdateDeleteRow = _nothing

    def Open(self) -> "_EmptyTable":  # noqa: N802
        return self

    def Eof(self) -> bool:  # noqa: N802
        return True

    def UpdateInsertRow(self, *_: object) -> int:  # noqa: N802
        return 1
