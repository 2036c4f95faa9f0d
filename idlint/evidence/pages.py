"""Estimating a table's row count from a few pages of the file, where count(*) would read them all."""

import random
from typing import BinaryIO

_DESCENTS = 128
_DEEPEST = 20
# Page types, from SQLite's file format.
_INDEX_INTERIOR, _TABLE_INTERIOR, _INDEX_LEAF, _TABLE_LEAF = 2, 5, 10, 13


def estimate_rows(file: BinaryIO, page_size: int, root: int) -> int | None:
    """Knuth's estimate of a tree's size: the mean, over random descents, of the product of the fan-outs.

    None if the pages make no sense, as when the tree's newest pages are still in the write-ahead log.
    """
    chance = random.Random(root)
    estimates = [_descend(file, page_size, root, chance) for _ in range(_DESCENTS)]
    return None if None in estimates else sum(filter(None, estimates)) // _DESCENTS


def _descend(file: BinaryIO, page_size: int, number: int, chance: random.Random) -> int | None:
    rows, siblings = 0, 1
    for _ in range(_DEEPEST):
        # Page 1 is the schema's.
        if number < 2:
            return None
        file.seek((number - 1) * page_size)
        page = file.read(page_size)
        kind, cells = page[:1], int.from_bytes(page[3:5])
        if kind and kind[0] in (_INDEX_LEAF, _TABLE_LEAF):
            return rows + siblings * cells
        if not kind or kind[0] not in (_INDEX_INTERIOR, _TABLE_INTERIOR):
            return None
        # A WITHOUT ROWID table keeps rows in its interior pages too.
        rows += siblings * cells * (kind[0] == _INDEX_INTERIOR)
        siblings *= cells + 1
        choice = chance.randint(0, cells)
        pointer = 8 if choice == cells else int.from_bytes(page[12 + 2 * choice : 14 + 2 * choice])
        number = int.from_bytes(page[pointer : pointer + 4])
    return None
