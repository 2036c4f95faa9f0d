"""Which kind of id a SQL expression makes."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from idlint.model.generators import GENERATORS, Generator
from idlint.sql.tokens import Token, TokenKind, closing, split_commas

# The first pattern that fits a function's name decides. Applications name their own functions alike.
_FUNCTIONS = {
    "uuid7": re.compile(r"\w*uuid\w*?v?7\w*"),
    "uuid6": re.compile(r"\w*uuid\w*?v?6"),
    "uuid5": re.compile(r"\w*uuid\w*?v?5"),
    "uuid3": re.compile(r"\w*uuid\w*?v?3"),
    "uuid4": re.compile(r"\w*uuid\w*?v?4|gen_random_uuid|random_?uuid"),
    "uuid1": re.compile(r"\w*uuid\w*?v?1(mc)?|sys_guid"),
    "sequence": re.compile(r"uuid_short|nextval"),
    "ulid": re.compile(r"(\w+_)?ulid(_\w+)?"),
    "ksuid": re.compile(r"(\w+_)?ksuid(_\w+)?"),
    "nanoid": re.compile(r"(\w+_)?nanoid(_\w+)?"),
    "snowflake": re.compile(r"(\w+_)?snowflake(_\w+)?"),
    "random": re.compile(r"random|rand|randomblob|random_bytes|gen_random_bytes"),
}
_CLOCKS = frozenset(
    "STRFTIME UNIXEPOCH JULIANDAY DATETIME NOW CLOCK_TIMESTAMP STATEMENT_TIMESTAMP TRANSACTION_TIMESTAMP"  # noqa: SIM905
    " CURRENT_TIMESTAMP LOCALTIMESTAMP UNIX_TIMESTAMP UTC_TIMESTAMP SYSDATE".split()
)
_DIGESTS = {"MD5": 32, "SHA1": 40, "SHA2": 64, "SHA256": 32, "DIGEST": 32}
_BYTES = re.compile(r"(hex \( |encode \( )?\w*(?:blob|bytes) \( (\d{1,6}) \)( \)| , 'hex'.*)?")
_TRANSPARENT = frozenset({"LOWER", "UPPER", "CAST", "ABS", "COALESCE", "IFNULL"})


class Made(NamedTuple):
    generator: Generator
    #: The length of the value, where the expression shows it.
    size: int | None = None


def generator_named(function: str) -> Generator | None:
    lowered = function.lower()[:64]
    return next(
        (GENERATORS[name] for name, pattern in _FUNCTIONS.items() if pattern.fullmatch(lowered)), None
    )


def made_by(tokens: Sequence[Token], bare_uuid: Generator | None) -> Made | None:
    """What the expression makes, judged by its leading bytes. `bare_uuid` is what `uuid()` makes."""
    tokens = _unwrapped(tokens)
    if not tokens:
        return None
    head = tokens[0].word
    calls = _calls(tokens, bare_uuid)
    if head == "UUID_TO_BIN" and calls:
        return _swapped(tokens, calls[0])
    if head in _DIGESTS and _is_call(tokens):
        return Made(GENERATORS["random" if calls else "hash"], _DIGESTS[head])
    if _starts_with_clock(tokens, bare_uuid):
        return Made(GENERATORS["uuid7" if calls and _has_version(tokens, "7") else "timestamp"])
    if not calls:
        return None
    if calls[0].name == "random" and _has_version(tokens, "4"):
        return Made(GENERATORS["uuid4"], 36 if "".join(_strings(tokens)).count("-") >= 4 else None)
    return Made(calls[0], _size(tokens, calls[0]))


def is_affixed(tokens: Sequence[Token], bare_uuid: Generator | None) -> bool:
    """Whether other text is put before or after the id that the expression makes."""
    tokens = _unwrapped(tokens)
    if _is_call(tokens) and tokens[0].word in ("PRINTF", "FORMAT"):
        pattern = next(iter(_strings(tokens)), "")
        return not re.fullmatch(r"%\d*[sxX](?:[-0-9a-fA-F]*%\d*[sxX])*", pattern)
    if _is_call(tokens) and tokens[0].word == "REPLACE":
        return is_affixed(split_commas(tokens[2 : closing(tokens, 1)])[0], bare_uuid)
    pieces = _pieces(tokens)
    if len(pieces) == 1 and len(pieces[0]) == len(tokens):
        return False
    joins_a_uuid = len(pieces) > 1 and any(generator.is_uuid for generator in _calls(tokens, bare_uuid))
    return joins_a_uuid or any(
        not (_calls(end, bare_uuid) or _starts_with_clock(end, bare_uuid)) or is_affixed(end, bare_uuid)
        for end in (*pieces[:1], *pieces[-1:])
    )


def _is_call(tokens: Sequence[Token]) -> bool:
    """Whether the tokens are one function call, but for a trailing `::type`."""
    if len(tokens) < 3 or tokens[1].word != "(":
        return False
    end = closing(tokens, 1) + 1
    return end == len(tokens) or tokens[end].word == "::"


def _unwrapped(tokens: Sequence[Token]) -> Sequence[Token]:
    """Without the parentheses and functions that change neither order nor length."""
    for _ in range(32):
        if tokens and tokens[0].word == "(" and closing(tokens, 0) == len(tokens) - 1:
            tokens = tokens[1:-1]
        elif _is_call(tokens) and tokens[0].word in _TRANSPARENT:
            tokens = tokens[2 : closing(tokens, 1)]
        else:
            break
    return tokens


def _calls(tokens: Sequence[Token], bare_uuid: Generator | None) -> list[Generator]:
    called = (token for token, after in pairwise(tokens) if after.word == "(")
    found = (bare_uuid if token.word == "UUID" else generator_named(token.name) for token in called)
    return [generator for generator in found if generator]


def _pieces(tokens: Sequence[Token]) -> list[Sequence[Token]]:
    """The operands of a concatenation."""
    if _is_call(tokens) and tokens[0].word in ("CONCAT", "CONCAT_WS", "PRINTF", "FORMAT"):
        return [*split_commas(tokens[2 : closing(tokens, 1)])]
    return [*split_commas([t._replace(word=",") if t.word == "||" else t for t in tokens])]


def _starts_with_clock(tokens: Sequence[Token], bare_uuid: Generator | None) -> bool:
    for piece in _pieces(tokens):
        if any(token.word in _CLOCKS for token in piece):
            return True
        if _calls(piece, bare_uuid):
            return False
    return False


def _strings(tokens: Sequence[Token]) -> list[str]:
    return [token.name for token in tokens if token.kind is TokenKind.STRING]


def _has_version(tokens: Sequence[Token], digit: str) -> bool:
    return any(text == digit or f"-{digit}" in text for text in _strings(tokens))


def _swapped(tokens: Sequence[Token], inner: Generator) -> Made:
    """UUID_TO_BIN(x, 1) moves a v1's slow time bits to the front, and a v7's to the back."""
    arguments = split_commas(tokens[2 : closing(tokens, 1)])
    swaps = len(arguments) > 1 and arguments[1][0].text.upper() not in ("0", "FALSE")
    return Made(GENERATORS.get(f"{inner.name}-swapped", inner) if swaps else inner, 16)


def _size(tokens: Sequence[Token], generator: Generator) -> int | None:
    pieces = _pieces(tokens)
    sizes = [_piece_size(_unwrapped(piece) if len(pieces) > 1 else piece, generator) for piece in pieces]
    return None if None in sizes else sum(size or 0 for size in sizes)


def _piece_size(tokens: Sequence[Token], generator: Generator) -> int | None:
    spelt = " ".join(token.text.lower() for token in tokens)
    if len(tokens) == 1 and tokens[0].kind is TokenKind.STRING:
        return len(tokens[0].name)
    if match := _BYTES.fullmatch(spelt):
        return int(match[2]) * (2 if match[1] else 1) if bool(match[1]) == bool(match[3]) else None
    if generator.is_uuid and spelt.startswith("replace (") and "'-'" in spelt:
        return 32
    return None
