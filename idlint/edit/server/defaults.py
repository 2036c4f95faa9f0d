"""Finding the generator call inside a DEFAULT, and whether the rest of it keeps that call's whole value."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from idlint.edit.model import EditError
from idlint.evidence.expressions import made_by
from idlint.model.engine import Dialect
from idlint.model.generators import GENERATORS
from idlint.model.schema import Kind
from idlint.sql.tokens import Token, TokenKind, closing, outside_parentheses, split_commas, tokenize

Tokens = Sequence[Token]

#: Each call that makes 128 bits, with the size of its result: 16 bytes, or 32 or 36 characters.
_GENERATORS = {
    r"(GEN_RANDOM_UUID|UUID_GENERATE_V\d\w*|UUID_?V\d|UUID) \( \)": 36,
    r"SYS_GUID \( \)": 32,
    r"(GEN_)?RANDOM_BYTES \( 16 \)": 16,
}
_CUTS = ("SUBSTR", "SUBSTRING", "SUBSTRING_INDEX", "MID", "LEFT", "RIGHT", "SPLIT_PART")
_TEXT_TYPE = r"(TEXT|CITEXT|BPCHAR|VARCHAR|CHAR|CHARACTER)( VARYING)?( \( (?P<size>\d{1,9}) \))?( CHAR.*)?"
_DEEPEST = 40


@dataclass(frozen=True, slots=True)
class Form:
    #: Where the generator call stands in the DEFAULT.
    start: int
    end: int
    #: The size of what that call returns: 16 bytes, or 32 or 36 characters.
    made: int
    #: The size of the generated part of the value, and whether that is bytes.
    size: int
    binary: bool
    #: The length of the constants that stand before and after it.
    affixes: int = 0


def form_of(default: str, dialect: Dialect, place: str) -> Form:
    """Raises EditError unless each step from the call to the value is known to keep all of it, in order."""
    return _Walk(dialect, place).form(tokenize(default, dialect), _DEEPEST)


def require_room(form: Form, kind: Kind, length: int | None, place: str) -> None:
    if kind is not Kind.UUID and length and length < form.size + form.affixes:
        raise EditError(f"the DEFAULT of {place} keeps only part of the generated id")


class _Walk:
    def __init__(self, dialect: Dialect, place: str) -> None:
        self._dialect, self._place = dialect, place

    def form(self, tokens: Tokens, depth: int) -> Form:
        if not tokens or not depth:
            raise self._unknown("an expression")
        if tokens[0].word == "(" and closing(tokens, 0) == len(tokens) - 1:
            return self.form(tokens[1:-1], depth - 1)
        if self._dialect.engine.joins_with_pipes and len(pieces := _split(tokens, "||")) > 1:
            return self._joined(tokens, pieces, depth - 1)
        if len(pieces := _split(tokens, "::")) > 1:
            return self._cast(self.form(tokens[: -len(pieces[-1]) - 1], depth - 1), pieces[-1])
        call = tokens[2:] if len(tokens) > 2 and tokens[1].word == "." else tokens
        for pattern, size in _GENERATORS.items():
            if re.fullmatch(pattern, _spelt(call)):
                return Form(tokens[0].start, tokens[-1].end, size, size, size == 16)
        if len(call) < 4 or call[1].word != "(" or closing(call, 1) != len(call) - 1:
            raise self._unknown("an expression")
        return self._called(call, depth - 1)

    def _called(self, call: Tokens, depth: int) -> Form:
        name, arguments = call[0].name.upper(), split_commas(call[2:-1])
        if name in _CUTS:
            raise EditError(f"the DEFAULT of {self._place} keeps only part of the generated id")
        if name == "CONCAT":
            return self._joined(call, arguments, depth)
        if name == "CAST" and len(pieces := _split(call[2:-1], "AS")) == 2:
            return self._cast(self.form(pieces[0], depth), pieces[1])
        if name == "CONVERT" and len(pieces := _split(call[2:-1], "USING")) == 2:
            return self.form(pieces[0], depth)
        known = ("LOWER", "UPPER", "LCASE", "UCASE", "REPLACE", "HEX", "ENCODE", "UNHEX", "DECODE")
        if name not in (*known, "UUID_SEND", "UUID_TO_BIN") or not arguments:
            raise self._unknown(f"{call[0].name}()")
        inner = self.form(arguments[0], depth)
        is_bare = not inner.affixes and inner.size in (32, 36)
        match name, [_constant(each) for each in arguments[1:]]:
            case "LOWER" | "UPPER" | "LCASE" | "UCASE", [] if not inner.binary:
                return inner
            case "REPLACE", ["-", str(other)] if not inner.binary and len(other) <= 1:
                return inner if other else replace(inner, size=min(inner.size, 32))
            case ("HEX", []) | ("ENCODE", ["hex"]) if inner.binary:
                return replace(inner, size=32, binary=False, affixes=2 * inner.affixes)
            case ("UNHEX", []) | ("DECODE", ["hex"]) | ("UUID_SEND", []) if is_bare:
                return replace(inner, size=16, binary=True)
            case "UUID_TO_BIN", [] | ["0"] | ["FALSE"] if is_bare:
                # The pair makes 16 bytes, as one generator would.
                return Form(call[0].start, call[-1].end, 16, 16, binary=True)
            case "UUID_TO_BIN", [_]:
                raise EditError(
                    f"queries read {self._place} with its time fields swapped, which would scatter a UUIDv7"
                )
        raise self._unknown(f"{call[0].name}()")

    def _joined(self, whole: Tokens, pieces: Sequence[Tokens], depth: int) -> Form:
        constants = [_constant(piece) for piece in pieces]
        varying = [piece for piece, constant in zip(pieces, constants, strict=True) if constant is None]
        if len(varying) == 1:
            inner = self.form(varying[0], depth)
            return replace(inner, affixes=inner.affixes + sum(len(each or "") for each in constants))
        made = made_by(whole, None)
        if made and made.generator is GENERATORS["uuid7"] and constants[0] is constants[-1] is None:
            # A UUIDv7 that is put together from the clock and random digits.
            return Form(whole[0].start, whole[-1].end, 32, 32, binary=False)
        raise EditError(f"the DEFAULT of {self._place} joins the generated id to another value that varies")

    def _cast(self, inner: Form, type_: Tokens) -> Form:
        spelt = _spelt(type_)
        if spelt == "UUID" and not (inner.binary or inner.affixes):
            return replace(inner, size=36)
        if inner.binary or not (text := re.fullmatch(_TEXT_TYPE, spelt)):
            raise self._unknown(f"a cast to {spelt.lower()}")
        is_one_letter = self._dialect.engine.has_own_types and spelt in ("CHAR", "CHARACTER")
        require_room(inner, Kind.TEXT, int(text["size"] or is_one_letter), self._place)
        return inner

    def _unknown(self, step: str) -> EditError:
        return EditError(
            f"the DEFAULT of {self._place} goes through {step}, which is not known to keep a UUID whole and"
            " in order"
        )


def _spelt(tokens: Tokens) -> str:
    return " ".join((t.text if t.kind is TokenKind.STRING else t.name).upper() for t in tokens)


def _split(tokens: Tokens, word: str) -> list[list[Token]]:
    """The parts on each side of a word that stands outside all parentheses."""
    cuts = [n for n in outside_parentheses(tokens) if tokens[n].word == word]
    return [list(tokens[start + 1 : end]) for start, end in pairwise([-1, *cuts, len(tokens)])]


def _constant(tokens: Tokens) -> str | None:
    """A literal's value, also as dumps write it: `'a'::text` or `_utf8mb4'a'`."""
    plain = [token for token in tokens if token.word not in ("(", ")") and not token.word.startswith("_")]
    value, *casts = _split(plain, "::")
    if len(value) != 1 or not all(re.fullmatch(_TEXT_TYPE, _spelt(cast)) for cast in casts):
        return None
    is_literal = value[0].kind in (TokenKind.STRING, TokenKind.NUMBER) or value[0].word == "FALSE"
    return (value[0].word or value[0].name) if is_literal else None
