"""Conclusions from sampled rows. No stored value leaves this module."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from statistics import median
from typing import Any

from idlint.model.evidence import Confidence, Estimate, Evidence, Large, Sample, Source, Value
from idlint.model.generators import GENERATORS, Generator
from idlint.model.names import DIGEST_BYTES
from idlint.model.schema import Column, fold

#: Fewer values than this prove nothing: one in 64 random values passes for a UUIDv4.
_LEAST_FOR_FORMAT = 3
#: Values that must be seen before their order says anything.
_LEAST_FOR_ORDER = 20
_MOST = 0.9

_BARE_UUID = re.compile(r"[0-9a-f]{8}(?:-?[0-9a-f]{4}){3}-?[0-9a-f]{12}", re.I)
_UUID = re.compile(rf"(?:[a-z]{{1,12}}[_:-])?\{{?({_BARE_UUID.pattern})\}}?", re.I)
_ULID = re.compile(r"01[0-9A-HJKMNP-TV-Z]{24}", re.I)


def values_of(sample: Sample, column: str) -> list[Value]:
    names = [fold(name) for name in sample.columns]
    if fold(column) not in names:
        return []
    position = names.index(fold(column))
    return [row[position] for row in sample.rows]


def typical_size(sample: Sample, column: Column) -> Estimate | None:
    """The median length of a column of texts or blobs, NULL counting as none."""
    values = values_of(sample, column.name)
    if not any(isinstance(value, str | bytes | Large) for value in values):
        return None
    return Estimate(round(median(map(_size, values))), Source.ROWS, sample.location)


def repeats(sample: Sample, columns: Sequence[str]) -> int:
    """How many sampled rows repeat an earlier one in these columns."""
    keys = list(zip(*(values_of(sample, column) for column in columns), strict=False))
    known = [key for key in keys if not any(value is None or isinstance(value, Large) for value in key)]
    return len(known) - len(set(known))


def are_text_uuids(sample: Sample, column: Column) -> bool:
    """Whether each sampled value spells a UUID, and nothing more."""
    values = (value for value in values_of(sample, column.name) if value is not None)
    return all(isinstance(value, str) and _BARE_UUID.fullmatch(value) for value in values)


def key_evidence(sample: Sample, column: Column) -> list[Evidence]:
    values = list(
        dict.fromkeys(v for v in values_of(sample, column.name) if isinstance(v, int | str | bytes))
    )
    if len(values) < _LEAST_FOR_FORMAT:
        return []
    is_certain = sample.total is not None and len(values) >= _LEAST_FOR_ORDER
    size = None if isinstance(values[-1], int) else _size(values[-1])
    return [
        Evidence(
            Source.ROWS,
            generator,
            sample.location,
            f"{count} of {len(values)} sampled rows",
            Confidence.PROVEN if is_certain and count == len(values) else Confidence.LIKELY,
            size,
        )
        for generator, count in _generators(values, in_arrival_order=sample.in_arrival_order)
    ]


def _size(value: Value) -> int:
    if isinstance(value, Large):
        return value.size
    if isinstance(value, str):
        return len(value.encode(errors="replace"))
    return len(value) if isinstance(value, bytes) else 0


def _generators(values: list[Any], *, in_arrival_order: bool) -> list[tuple[Generator, int]]:
    """Each generator that the values show, with how many show it."""
    formats = [_format(value) for value in values]
    if sum(name is not None for name in formats) >= _MOST * len(values):
        # After a change of generator, only the latest rows tell what is in use.
        latest = formats[-_LEAST_FOR_ORDER:]
        seen = Counter(filter(None, latest if in_arrival_order and len(set(latest)) == 1 else formats))
        common = [name for name, count in seen.most_common() if count > (1 - _MOST) * seen.total()]
        return [(GENERATORS[name], formats.count(name)) for name in common]
    if len(values) < _LEAST_FOR_ORDER or len({type(value) for value in values}) > 1:
        return []
    name = _by_order(values, in_arrival_order=in_arrival_order)
    return [(GENERATORS[name], len(values))] if name else []


def _format(value: Value) -> str | None:
    """The generator that a value's own layout shows."""
    if isinstance(value, str):
        if _ULID.fullmatch(value):
            return "ulid"
        match = _UUID.fullmatch(value)
        value = bytes.fromhex(match[1].replace("-", "")) if match else None
    # RFC 9562: the variant is in the top bits of byte 8, the version in those of byte 6.
    if isinstance(value, bytes) and len(value) == 16 and value[8] >> 6 == 2:
        name = f"uuid{value[6] >> 4}"
        return name if name in GENERATORS else None
    return None


def _by_order(values: list[Any], *, in_arrival_order: bool) -> str | None:
    """The generator that the order of the values shows or, for rows in key order, their spread."""
    if isinstance(values[0], int):
        is_counted = in_arrival_order and values == sorted(values) and values[-1] < 2**40
        # A snowflake's clock takes 69 years to cross this range.
        return "random" if max(values) - min(values) > 2**62 else "sequence" if is_counted else None
    if not _looks_generated(values):
        return None
    characters_per_byte = 1 if isinstance(values[0], bytes) else 2
    unordered = "hash" if len(values[0]) / characters_per_byte in DIGEST_BYTES else "random"
    if not in_arrival_order:
        # No clock makes the first byte vary widely.
        return unordered if len({value[:1] for value in values}) >= 10 else None
    # Only the leading part counts: ids that are made in the same instant differ at random after it.
    leads = [value[: len(value) // 4] for value in values]
    rising = sum(a <= b for a, b in pairwise(leads)) / (len(values) - 1)
    if rising >= _MOST:
        return "timestamp" if len(set(leads)) > 1 or values == sorted(values) else None
    return unordered if 0.25 <= rising <= 0.75 else None


def _looks_generated(values: list[Any]) -> bool:
    """All of one length, long enough to be unique by chance, and no words."""
    if len({len(value) for value in values}) > 1 or len(values[0]) < 12:
        return False
    return isinstance(values[0], bytes) or (
        all(re.fullmatch(r"[\w=+/-]+", value) for value in values)
        and len({character for value in values for character in value[-6:]}) >= 16
    )
