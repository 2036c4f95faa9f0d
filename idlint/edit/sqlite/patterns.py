"""What all the values of a random expression have in common, worked out without running it."""

import re
from collections.abc import Sequence

from idlint.sql.tokens import Token, TokenKind, closing, split_commas

#: These stand in a pattern for a random hexadecimal digit. They are from Unicode's private area.
LOWER_DIGIT, UPPER_DIGIT = "\ue000", "\ue001"
#: A function of the application's own, or of an extension, that makes a UUID.
UUID_FUNCTION = re.compile(r"(GEN_RANDOM_|NEW_?)?[UG]UID(_GENERATE)?(_?V?[14])?")

_DEEPEST = 32
_UUID = "-".join(LOWER_DIGIT * size for size in (8, 4, 4, 4, 12))
_ASCII = "abcdefghijklmnopqrstuvwxyz" + LOWER_DIGIT, "ABCDEFGHIJKLMNOPQRSTUVWXYZ" + UPPER_DIGIT

#: A text with its random digits marked; or the number of random bytes in a blob; or None if it is unknown.
Pattern = str | int | None


def pattern_of(tokens: Sequence[Token], *, uuid_is_bytes: bool, depth: int = 0) -> Pattern:
    """`uuid_is_bytes`: the application's own `uuid()` gives a blob."""

    def inner(part: Sequence[Token]) -> Pattern:
        return pattern_of(part, uuid_is_bytes=uuid_is_bytes, depth=depth + 1)

    if not tokens or depth > _DEEPEST:
        return None
    operands = split_commas([token._replace(word=",") if token.word == "||" else token for token in tokens])
    if len(operands) > 1:
        parts = [inner([t._replace(word="||") if t.text == "||" else t for t in each]) for each in operands]
        return "".join(map(str, parts)) if all(isinstance(part, str) for part in parts) else None
    if len(tokens) == 1:
        return tokens[0].name if tokens[0].kind is TokenKind.STRING else None
    if tokens[0].word == "(" and closing(tokens, 0) == len(tokens) - 1:
        return inner(tokens[1:-1])
    if tokens[1].word != "(" or closing(tokens, 1) != len(tokens) - 1:
        return None
    if UUID_FUNCTION.fullmatch(tokens[0].word):
        return 16 if uuid_is_bytes else _UUID
    if tokens[0].word == "CAST":
        text = inner(tokens[2:-3])
        return text if tokens[-2].word == "TEXT" and isinstance(text, str) else None
    arguments = split_commas(tokens[2:-1])
    return _call(tokens[0].word, [inner(each) for each in arguments], [_number(each) for each in arguments])


def _number(tokens: Sequence[Token]) -> int | None:
    text = "".join(token.text for token in tokens)
    return int(text) if re.fullmatch(r"[1-9][0-9]{0,2}", text) else None


def _call(function: str, values: list[Pattern], numbers: list[int | None]) -> Pattern:
    match function, values, numbers:
        case "RANDOMBLOB", _, [size]:
            return size
        case "HEX", [int(size)], _:
            return UPPER_DIGIT * 2 * size
        case "LOWER" | "UPPER", [str(text)], _:
            return text.translate(str.maketrans(*(_ASCII if function == "UPPER" else _ASCII[::-1])))
        case "REPLACE", [str(text), "-", ""], _:
            return text.replace("-", "")
        case "UUID_BLOB", [16], _:
            return 16
        case "UNHEX" | "UUID_BLOB", [str(text), *_], _:
            digits = text.replace("-", "")
            return len(digits) // 2 if digits.startswith((LOWER_DIGIT, UPPER_DIGIT)) else None
        case "SUBSTR" | "SUBSTRING", [str(text), *_], [_, int(start)]:
            return text[start - 1 :]
        case "SUBSTR" | "SUBSTRING", [str(text), *_], [_, int(start), int(size)]:
            return text[start - 1 : start - 1 + size]
        # The variant digit of a hand-made UUID, picked from '89ab'.
        case "SUBSTR" | "SUBSTRING", [str(text), *_], [_, None, 1] if set(text.lower()) == set("89ab"):
            return "8"
        case "PRINTF" | "FORMAT", [str(text), *rest], _:
            return _formatted(text, rest)
    return None


def _formatted(text: str, values: list[Pattern]) -> Pattern:
    first, *fields = re.split(r"(%s|%0[1-9][0-9]?[xX])", text)
    if len(fields) != 2 * len(values) or "%" in first + "".join(fields[1::2]):
        return None
    for field, after, value in zip(fields[::2], fields[1::2], values, strict=True):
        if field != "%s":
            first += (LOWER_DIGIT if field[-1] == "x" else UPPER_DIGIT) * int(field[1:-1]) + after
        elif isinstance(value, str):
            first += value + after
        else:
            return None
    return first
