"""docs/limits.md states the limits that the code has."""

import re
from pathlib import Path

from idlint.engine.sqlite import LONGEST_VALUE
from idlint.engine.worker import HEAP_LIMIT
from idlint.measure.sqlite import PATIENCE
from idlint.read import limits
from idlint.rehearse.sqlite import REHEARSAL_PATIENCE
from idlint.rehearse.sqlite.stage import GENERATED_PAGES


def test_the_documented_limits_are_the_real_ones():
    page = (Path(__file__).parents[2] / "docs" / "limits.md").read_text("utf-8")
    rows = re.findall(r"(?m)^\|[^|]+\| ([\d,]+) ?(MiB|)[^|]*\|[^|]+\| `(\w+)` \|$", page)
    stated = {name: int(number.replace(",", "")) << (20 if unit else 0) for number, unit, name in rows}
    real = {name: value for name, value in vars(limits).items() if name.isupper()}
    assert stated == real | {
        "LONGEST_VALUE": LONGEST_VALUE,
        "HEAP_LIMIT": HEAP_LIMIT,
        "PATIENCE": PATIENCE,
        "REHEARSAL_PATIENCE": REHEARSAL_PATIENCE,
        "GENERATED_PAGES": GENERATED_PAGES,
    }
