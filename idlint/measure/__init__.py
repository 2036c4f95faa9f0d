"""Building the current and the proposed table in a real engine, and judging the difference."""

from idlint.measure.dispatch import measure_all
from idlint.measure.request import Request

__all__ = ["Request", "measure_all"]
