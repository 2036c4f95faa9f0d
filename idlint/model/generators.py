"""The kinds of id that a column can hold. These are also the values of `key=`."""

from dataclasses import dataclass
from enum import StrEnum


class Order(StrEnum):
    """Where a new value lands among the stored ones."""

    RANDOM = "random"
    ORDERED = "ordered"
    WRAPPING = "wrapping"
    NATURAL = "natural"
    UNKNOWN = "unknown"


class Reveals(StrEnum):
    """What an id tells whoever sees it."""

    NOTHING = "nothing"
    TIME = "a time"
    COUNT = "a count"


@dataclass(frozen=True, slots=True)
class Generator:
    name: str
    label: str
    order: Order
    #: Usual stored sizes, as bytes and as text.
    binary_size: int = 16
    text_size: int = 36
    is_uuid: bool = False
    reveals: Reveals = Reveals.NOTHING
    #: A secret or a digest, which no time-ordered id can replace.
    stays_random: bool = False


_TIME = Reveals.TIME

GENERATORS: dict[str, Generator] = {
    generator.name: generator
    for generator in (
        Generator("uuid4", "UUIDv4", Order.RANDOM, is_uuid=True),
        Generator("nanoid", "Nano ID", Order.RANDOM, 21, 21),
        Generator("cuid2", "cuid2", Order.RANDOM, 24, 24),
        Generator("random", "random value", Order.RANDOM, 16, 32),
        Generator("uuid7-swapped", "UUIDv7 with its time fields swapped", Order.RANDOM, 16, 36, True, _TIME),
        Generator("uuid3", "UUIDv3", Order.RANDOM, is_uuid=True, stays_random=True),
        Generator("uuid5", "UUIDv5", Order.RANDOM, is_uuid=True, stays_random=True),
        Generator("hash", "content hash", Order.RANDOM, 32, 64, stays_random=True),
        Generator("secret", "secret", Order.RANDOM, 32, 43, stays_random=True),
        Generator("uuid7", "UUIDv7", Order.ORDERED, is_uuid=True, reveals=_TIME),
        Generator("uuid6", "UUIDv6", Order.ORDERED, is_uuid=True, reveals=_TIME),
        Generator("uuid1-swapped", "UUIDv1 with its time first", Order.ORDERED, is_uuid=True, reveals=_TIME),
        Generator("ulid", "ULID", Order.ORDERED, 16, 26, reveals=_TIME),
        Generator("ksuid", "KSUID", Order.ORDERED, 20, 27, reveals=_TIME),
        Generator("xid", "xid", Order.ORDERED, 12, 20, reveals=_TIME),
        Generator("tsid", "TSID", Order.ORDERED, 8, 13, reveals=_TIME),
        Generator("snowflake", "snowflake id", Order.ORDERED, 8, 19, reveals=_TIME),
        Generator("objectid", "ObjectId", Order.ORDERED, 12, 24, reveals=_TIME),
        Generator("cuid", "cuid", Order.ORDERED, 25, 25, reveals=_TIME),
        Generator("timestamp", "time-led value", Order.ORDERED, 16, 32, reveals=_TIME),
        Generator("sequence", "counter", Order.ORDERED, 8, 8, reveals=Reveals.COUNT),
        Generator("uuid1", "UUIDv1", Order.WRAPPING, is_uuid=True, reveals=_TIME),
        Generator("uuid7-dotnet", "UUIDv7 in .NET byte order", Order.WRAPPING, is_uuid=True, reveals=_TIME),
        Generator("natural", "natural key", Order.NATURAL, 12, 12),
    )
}
