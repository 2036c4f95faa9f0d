"""SQL expressions of a row's number, and the arithmetic that makes them look random."""

from collections.abc import Iterable
from dataclasses import dataclass
from hashlib import shake_128
from math import isqrt

#: Stands for the row's number in an expression. No SQL text can hold this character.
ROW = "\0"

#: Cubing permutes the numbers below a prime p when p % 3 == 2. This is the largest such prime below 2**31.
PRIME = 2_147_483_579


@dataclass(frozen=True, slots=True)
class Series:
    """The values that a column can hold. Each number below `distinct` gives a different one."""

    sql: str
    #: Stored bytes.
    size: int
    distinct: int = PRIME
    #: How many of them the rows choose among, where no key needs more. None gives each row the next one.
    pool: int | None = None
    #: What was assumed, as a phrase in which `{}` stands for the column.
    assumption: str = ""
    #: It is the time at which the row was made.
    is_clock: bool = False


def at(expression: str, number: str | int) -> str:
    """The expression for the row whose number is `number`, itself an expression."""
    plain = number == ROW or str(number).isalnum()
    return expression.replace(ROW, str(number) if plain else f"({number})")


def select(expressions: Iterable[str]) -> str:
    """A SQLite query for the values of the rows numbered from ?1 up to, but not including, ?2."""
    return (
        "WITH RECURSIVE numbers(i) AS (SELECT ?1 WHERE ?1<?2 UNION ALL SELECT i+1 FROM numbers WHERE i+1<?2) "
        f"SELECT {', '.join(at(expression, 'i') for expression in expressions) or 'i'} FROM numbers"
    )


def scatter(salt: int, prime: int = PRIME) -> str:
    """A permutation of the numbers below `prime`.

    A linear one would be cheaper, but it spreads keys so evenly that pages fill and split in step.
    """
    x = f"({ROW}+{2**29 + int(noise(salt, 8), 16) % 2**29})"
    return f"({x}*{x}%{prime}*{x}%{prime})"


def choose(salt: int, among: int) -> str:
    """A number below `among`, at random."""
    return f"({scatter(salt)}%{among})"


def permute(salt: int, size: int, needed: int) -> str:
    """Numbers below `size` in random order, all different for the first `needed` rows."""
    candidates = range(min(size, PRIME), max(needed, 2) - 1, -1)
    prime = next((n for n in candidates if n % 3 == 2 and (n == PRIME or _is_prime(n))), None)
    return scatter(salt, prime) if prime else ROW


def noise(salt: int, digits: int) -> str:
    """Hex digits that depend only on the salt."""
    return shake_128(str(salt).encode()).hexdigest(max(digits, 0) // 2 + 1)[: max(digits, 0)]


def _is_prime(number: int) -> bool:
    return all(number % factor for factor in range(2, isqrt(number) + 1))
