"""Whether a run at fewer rows than expected can speak for the table's full size."""

from collections.abc import Sequence

from idlint.measure.verdict import counts, verdict
from idlint.model.measurement import Change, Measurement


def is_certain(found: Measurement, differences: Sequence[Change]) -> bool:
    verdicts = {verdict(c for c in differences if counts(c, margin)) for margin in (0.95, 1.05)}
    return len(verdicts) == 1
