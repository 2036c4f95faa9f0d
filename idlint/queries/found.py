"""A query as it is found, before it is known which schema it is for."""

from collections.abc import Iterator
from dataclasses import dataclass

from idlint.model.location import Location
from idlint.model.query import QueryOrigin
from idlint.sql.tokens import Token, scan


@dataclass(frozen=True, slots=True)
class FoundQuery:
    """The fields but `text` are those of an `ApplicationQuery`."""

    #: One statement. Its parameters can be in any style, and HOLE stands for what is put in at run time.
    text: str
    location: Location
    origin: QueryOrigin
    function: Location | None = None
    is_repeated: bool = False
    assumed_key: tuple[str, ...] = ()


def statements(text: str) -> Iterator[list[Token]]:
    """The tokens between semicolons. A comment `-- name: X` starts a statement too."""
    tokens: list[Token] = []
    for token in scan(text):
        is_comment = not token.word and token.text.startswith(("--", "/*"))
        if token.word == ";" or (is_comment and token.text[2:].lstrip().startswith("name:")):
            yield from [tokens] if tokens else ()
            tokens = []
        elif not is_comment:
            tokens.append(token)
    yield from [tokens] if tokens else ()
