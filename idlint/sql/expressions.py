"""Deciding whether a stranger's expression may run on a server.

A default or a CHECK can call `pg_read_file` or `LOAD_FILE` with the rights of whoever connected. So an
expression passes only if each of its tokens and each node of its syntax tree is known to be harmless.
"""

import re
from collections.abc import Collection, Sequence
from itertools import pairwise

from idlint.model.engine import Dialect
from idlint.model.profile import Product, Target
from idlint.model.schema import fold
from idlint.sql.tokens import Token, TokenKind, closing, tokenize
from idlint.sql.types import parse_type

_DEEPEST = 40
_LONGEST = 20_000
#: The most that a function which makes a value of a given size may be asked for.
_LARGEST_SIZE = 4096

_SHARED = """
abs bit_length cast ceil ceiling char_length character_length coalesce concat concat_ws current_date
current_time current_timestamp date extract floor greatest least left length localtime localtimestamp lower
lpad ltrim md5 mod now nullif octet_length position replace reverse right round rpad rtrim sign substr
substring trim upper
"""
_FUNCTIONS = {
    Dialect.MYSQL: _SHARED
    + """
    binary char conv crc32 curdate day decimal hex if ifnull insert isnull json_contains json_array
    json_extract
    json_length json_object json_type json_unquote json_valid month rand sha1 sha2 substring_index to_days
    str_to_date
    unhex unix_timestamp utc_timestamp uuid uuid_short year
    """,
    Dialect.POSTGRES: _SHARED
    + """
    array_length btrim cardinality clock_timestamp date_part date_trunc daterange decode encode int4range
    int8range int8send json_typeof jsonb_array_length jsonb_build_array jsonb_build_object jsonb_typeof
    num_nonnulls num_nulls numrange overlay random set_bit sha256 split_part starts_with statement_timestamp
    timezone to_hex to_tsvector transaction_timestamp tsrange tstzrange uuid_send
    char character varchar varying numeric decimal timestamp timestamptz
    """,
}
_SINCE: dict[Product, dict[str, tuple[int, ...]]] = {
    Product.MYSQL: {"uuid_to_bin": (8,), "bin_to_uuid": (8,), "is_uuid": (8,), "regexp_like": (8,)}
    | {"random_bytes": (5, 7)},
    Product.MARIADB: {"sys_guid": (10, 6), "random_bytes": (10, 10), "uuid_v4": (11, 7), "uuid_v7": (11, 7)},
    Product.POSTGRES: {"gen_random_uuid": (13,), "uuidv4": (18,), "uuidv7": (18,)},
}
_PADDING = ("lpad", "rpad")
_BEFORE_GROUP = frozenset(
    {"AND", "OR", "NOT", "XOR", "IN", "ANY", "ALL", "CASE", "WHEN", "THEN", "ELSE", "BETWEEN", "LIKE"}
    | {"FROM", "FOR", "PLACING"}
)
_SYMBOLS = frozenset("( ) [ ] , + - * / % = < > <= >= <> != || :: -> ->> ~ ! & | << >>".split())  # noqa: SIM905
_NODES = """
Add All And Any Array AtTimeZone Between BitString BitwiseAnd BitwiseLeftShift BitwiseOr BitwiseRightShift
Boolean Column DPipe DataType DataTypeParam Div EQ GT GTE HexString ILike Identifier In Interval Introducer
Is JSONPath JSONPathKey JSONPathRoot JSONPathSubscript LT LTE Like Literal Mod Mul NEQ Neg Not Null NullSafeEQ
NullSafeNEQ Or Paren Sub Tuple Var Xor
"""


class UnvettedError(Exception):
    """Its message says what the expression does that is not allowed."""


def vet_expression(text: str, target: Target, columns: Collection[str] = ()) -> str:
    """The expression without its comments, if it is harmless and names only these columns."""
    dialect = target.product.dialect
    if len(text) > _LONGEST:
        raise UnvettedError("it is too long")
    tokens = tokenize(text, dialect)
    _vet_tokens(tokens)
    _vet_calls(tokens, target)
    # Rebuilt from the tokens, so that the server sees nothing that was not vetted, such as /*! ... */.
    gaps = ["", *(" " * (after.start > before.end) for before, after in pairwise(tokens))]
    clean = "".join(gap + token.text for gap, token in zip(gaps, tokens, strict=False))
    _vet_tree(clean, dialect, {fold(name) for name in columns})
    return clean


def _vet_tokens(tokens: Sequence[Token]) -> None:
    depth = 0
    for token in tokens:
        depth += (token.word in ("(", "[")) - (token.word in (")", "]"))
        if not 0 <= depth <= _DEEPEST:
            raise UnvettedError("its parentheses are unbalanced or too deep")
        if token.kind is TokenKind.SYMBOL and token.word not in _SYMBOLS:
            raise UnvettedError(f"it uses {token.text!r}")
        # Where a string with backslashes ends depends on the server's settings.
        plain = r"[xX]?'(?:[^'\\\0]|'')*+'|\"[^\"\\\0]*\"|`[^`\\\0]+`"
        is_quoted = token.kind in (TokenKind.STRING, TokenKind.QUOTED, TokenKind.BLOB)
        if is_quoted and not re.fullmatch(plain, token.text):
            raise UnvettedError("it has a string with escapes")
    if depth or not tokens:
        raise UnvettedError("it is incomplete")


def _vet_calls(tokens: Sequence[Token], target: Target) -> None:
    allowed = set(_FUNCTIONS[target.product.dialect].split())
    allowed |= {name for name, since in _SINCE[target.product].items() if not target.older_than(*since)}
    for position, (token, after) in enumerate(pairwise(tokens)):
        if after.word != "(" or token.kind is TokenKind.SYMBOL or token.word in _BEFORE_GROUP:
            continue
        name = token.word.lower()
        if name not in allowed:
            raise UnvettedError(f"it calls {token.name}()")
        if name in _PADDING and not _is_small_padding(tokens[position : closing(tokens, position + 1)]):
            raise UnvettedError(f"it calls {name}() with a large or computed length")


def _is_small_padding(call: Sequence[Token]) -> bool:
    """Whether a call, up to its closing parenthesis, ends in `, 12, '0'`."""
    if len(call) < 7 or (call[-4].word, call[-2].word) != (",", ","):
        return False
    return bool(re.fullmatch("[0-9]{1,4}", call[-3].text)) and int(call[-3].text) <= _LARGEST_SIZE


def _vet_tree(text: str, dialect: Dialect, columns: set[str]) -> None:
    from sqlglot import exp
    from sqlglot.errors import SqlglotError

    try:
        tree = exp.maybe_parse(f"({text})", into=exp.Condition, dialect=dialect.value)
    except (SqlglotError, RecursionError, ValueError):
        raise UnvettedError("it could not be parsed") from None
    allowed = _NODES.split()
    for node in tree.walk():
        # Functions were vetted by the names that the server will see; sqlglot renames them.
        if not isinstance(node, exp.Func) and type(node).__name__ not in allowed:
            raise UnvettedError(f"it holds a construct that is not vetted ({node.key})")
        if isinstance(node, exp.Column) and fold(node.name) not in columns:
            raise UnvettedError(f"it names {node.name}, which is not a column")
        if isinstance(node, exp.Cast) and dialect.engine.has_own_types:
            written = node.to.sql(dialect=dialect.value)
            cast = parse_type(written, dialect)
            if not cast.built_in or cast.name == "xml" or max(cast.numbers, default=0) > _LARGEST_SIZE:
                raise UnvettedError(f"it casts to {written}")
