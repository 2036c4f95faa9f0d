"""Python's operators and built-in functions, as far as they can be worked out on constants."""

import operator
import re
from collections.abc import Callable
from contextlib import suppress

from idlint.model.engine import Dialect
from idlint.model.location import HOLE
from idlint.read.code.python.values import (
    MORE,
    UNKNOWN,
    Formula,
    PyClass,
    Value,
    as_text,
    constant,
    is_known,
    truth,
)
from idlint.sql.names import literal

#: The longest text or collection that is built.
_LONGEST = 100_000
_ERRORS = (TypeError, ValueError, LookupError, ArithmeticError, AttributeError)
_COMPARISONS: dict[str, Callable[[Value, Value], Value]] = {
    "==": operator.eq,
    "is": operator.eq,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_NEGATIONS = {"!=": "==", "is not": "is", "not in": "in"}
_ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul, "//": operator.floordiv}
_TEXT_METHODS = frozenset(
    {"lower", "upper", "title", "capitalize", "casefold", "strip", "lstrip", "rstrip", "split", "rsplit"}
    | {"splitlines", "partition", "rpartition", "removeprefix", "removesuffix", "startswith", "endswith"}
    | {"isupper", "islower", "isdigit", "replace"}
)
_COLLECTION_METHODS = frozenset(
    {"append", "insert", "get", "pop", "setdefault", "update", "copy", "items", "keys", "values"}
)
#: The patterns by which projects turn a class's name into a table's. Other patterns could take any time.
_SIMPLE_PATTERN = r"(?:[^*+{]*[*+]?){0,2}[^*+{]*"


def shown(value: Value) -> str:
    """A value as it stands in a formatted string."""
    value = constant(value)
    return str(value) if isinstance(value, str | int | float | None) else HOLE


def sql_literal(value: Value, dialect: Dialect) -> str:
    value = constant(value)
    if isinstance(value, bool):
        return str(int(value)) if dialect.engine.is_loosely_typed else str(value).lower()
    if isinstance(value, int | float | None):
        return literal(value)
    # MySQL reads a backslash as an escape.
    return literal(
        as_text(value).replace("\\", "\\\\") if dialect.engine.indexes_prefixes else as_text(value)
    )


def bounded(value: Value) -> Value:
    return UNKNOWN if isinstance(value, str | list | tuple) and len(value) > _LONGEST else value


def elements(value: Value) -> list[Value] | None:
    """What a loop over it gives."""
    if isinstance(value, PyClass) and value.is_enum:
        return list(value.members)
    if isinstance(value, dict):
        return [UNKNOWN if key == MORE else key for key in value]
    return (
        list(value)
        if isinstance(value, list | tuple) or (isinstance(value, str) and is_known(value))
        else None
    )


def compare(sign: str, left: Value, right: Value) -> Value:
    if sign in _NEGATIONS:
        found = compare(_NEGATIONS[sign], left, right)
        return not found if isinstance(found, bool) else Formula(sign, (left, right))
    left, right = constant(left), constant(right)
    with suppress(*_ERRORS):
        if sign == "in" and is_known(left):
            among = right if isinstance(right, str) else [constant(e) for e in elements(right) or ()]
            if (left in among or is_known(among)) and (isinstance(right, str) or elements(right) is not None):
                return left in among
        elif sign != "in" and is_known(left) and is_known(right):
            return _COMPARISONS[sign](left, right)
        elif sign == "is" and right is None and truth(left) is not None:
            return False
        elif sign in ("is", "==") and isinstance(left, PyClass) and isinstance(right, PyClass):
            return left is right
    return Formula(sign, (left, right))


def combine(sign: str, left: Value, right: Value) -> Value:
    left, right = constant(left), constant(right)
    if sign == "%" and isinstance(left, str):
        return _formatted(left, "%", [right], {})
    if sign == "+" and (isinstance(left, str) or isinstance(right, str)):
        return bounded(shown(left) + shown(right))
    if sign == "+" and (kind := next((type(v) for v in (left, right) if isinstance(v, list | tuple)), None)):
        return bounded(
            kind(e for v in (left, right) for e in (v if isinstance(v, list | tuple) else [UNKNOWN]))
        )
    if sign == "|" and isinstance(left, dict) and isinstance(right, dict):
        return left | right
    if sign in _ARITHMETIC and all(isinstance(v, int) and abs(v) < 2**64 for v in (left, right)):
        with suppress(*_ERRORS):
            return _ARITHMETIC[sign](left, right)
    return Formula(sign, (left, right))


def subscript(whole: Value, key: Value) -> Value:
    if not isinstance(whole, str | list | tuple | dict):
        return Formula("[]", (whole, *(key if isinstance(key, tuple) else [key])))
    with suppress(*_ERRORS):
        return whole[key if isinstance(whole, dict) and key in whole else constant(key)]
    return UNKNOWN


def method(owner: Value, name: str, args: list[Value], kwargs: dict[str, Value]) -> Value:
    """A method of a text, list or dict."""
    with suppress(*_ERRORS):
        if isinstance(owner, str):
            return bounded(_text_method(owner, name, args, kwargs))
        if name == "extend" and len(owner) < _LONGEST:
            return owner.extend([UNKNOWN] if (more := elements(args[0])) is None else more)
        if name == "add":
            return owner.append(*args)
        if name in _COLLECTION_METHODS and not (name == "get" and not is_known(args[0])):
            found = getattr(owner, name)(*args, **kwargs)
            return list(found) if name in ("items", "keys", "values") else found
    return UNKNOWN


def _text_method(text: str, name: str, args: list[Value], kwargs: dict[str, Value]) -> Value:
    if name == "format":
        return _formatted(text, name, args, kwargs)
    if name == "join":
        parts = [HOLE] if (given := elements(args[0])) is None else [shown(each) for each in given]
        return text.join(parts) if sum(len(part) + len(text) for part in parts) < _LONGEST else UNKNOWN
    if name == "replace" and text.count(args[0]) * len(shown(args[1])) < _LONGEST:
        return text.replace(args[0], shown(args[1]), *args[2:])
    if name in _TEXT_METHODS - {"replace"} and is_known(args):
        found = getattr(text, name)(*map(constant, args))
        return found if HOLE not in text or isinstance(found, str) else UNKNOWN
    return UNKNOWN


def _formatted(text: str, style: str, args: list[Value], kwargs: dict[str, Value]) -> Value:
    """Fills plain fields. One with a width, a conversion or an attribute becomes a hole."""
    if style == "%":
        given = args[0]
        kwargs = given if isinstance(given, dict) else {}
        args = list(given) if isinstance(given, tuple) else [given]
    following, room = iter(args), _LONGEST

    def fill(match: re.Match[str]) -> str:
        nonlocal room
        if match[0] in ("%%", "{{", "}}"):
            return match[0][0]
        key = match[1] or ""
        value = subscript(args, int(key)) if key.isdecimal() else kwargs.get(key, UNKNOWN)
        filling = shown(value if key else next(following, UNKNOWN))
        room -= len(filling)
        return HOLE if match[2] or room < 0 else filling

    fields = r"%%|%(?:\((\w+)\))?([-\d.]*)[sdi]" if style == "%" else r"\{\{|\}\}|\{(\w{0,99})([^{}]*)\}"
    return re.sub(fields, fill, text)


def _substitute(pattern: str, replacement: str, text: str) -> Value:
    is_small = is_known([pattern, replacement, text]) and max(map(len, (pattern, replacement, text))) < 100
    if is_small and re.fullmatch(_SIMPLE_PATTERN, pattern) and not re.search(r"\)[*+?]", pattern):
        with suppress(re.error):
            return re.sub(pattern, replacement, text)
    return UNKNOWN


def _listed(value: Value = ()) -> list[Value]:
    if (found := elements(value)) is None or any(each is UNKNOWN for each in found):
        raise ValueError
    return found


def _decided(choose: Callable[[list[bool | None]], bool], value: Value) -> Value:
    found = [truth(each) for each in _listed(value)]
    return UNKNOWN if None in found else choose(found)


_FUNCTIONS: dict[str, Callable[..., Value]] = {
    **dict.fromkeys(("list", "set", "frozenset"), _listed),
    "tuple": lambda value=(): tuple(_listed(value)),
    "dict": lambda value=(), /, **more: dict(value, **more),
    "sorted": lambda value: sorted(_listed(value)) if is_known(value) else UNKNOWN,
    "reversed": lambda value: _listed(value)[::-1],
    "enumerate": lambda value, start=0: list(enumerate(_listed(value), start)),
    "zip": lambda *values, strict=False: list(zip(*map(_listed, values), strict=False)),
    "range": lambda *bounds: list(range(*bounds)) if len(range(*bounds)) <= 1000 else UNKNOWN,
    "len": lambda value: len(_listed(value)),
    "any": lambda value: _decided(any, value),
    "all": lambda value: _decided(all, value),
    "bool": lambda value: UNKNOWN if (found := truth(value)) is None else found,
    "int": lambda value: int(constant(value)),
    "str": shown,
    "typing.cast": lambda _, value: value,
    "textwrap.dedent": lambda text: text,
    "re.sub": _substitute,
    # An application is read as it is with no settings of its user's.
    **dict.fromkeys(("os.getenv", "os.environ.get"), lambda _, default=UNKNOWN: default),
}


def function(name: str, args: list[Value], kwargs: dict[str, Value]) -> Value:
    """A function of the standard library; NotImplemented for one that is not known here."""
    if name not in _FUNCTIONS:
        return NotImplemented
    with suppress(*_ERRORS):
        return _FUNCTIONS[name](*args, **kwargs)
    return UNKNOWN
