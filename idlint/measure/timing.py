"""Timing the work, and not the wait for a processor.

Processor time leaves that wait out, so it is used wherever it can be had and the work waits for nothing else.
Otherwise only the wall clock is left, and its times are kept only if nothing disturbed them.
"""

import sys
import time
import timeit
from collections.abc import Callable, Sequence
from dataclasses import dataclass

DISTURBED = "no time where other work disturbed it (--no-cache tries again)"

#: Wall-clock times that should agree, and differ by more than this, were disturbed.
_MOST_STRETCH = 1.5
#: A scheduler lets a task of the first length run to its end, but interrupts one that is many times as long.
_SHORT_SECONDS = 0.0005
_LONG_FACTOR = 60
_MOST_UNITS = 10**7


@dataclass(frozen=True, slots=True)
class Clock:
    now: Callable[[], float]
    #: Only for the wall clock: does so many units of pure computing, where the timed work is done.
    spin: Callable[[int], object] | None = None

    def is_contended(self) -> bool:
        """Whether a long task takes more than its share beside a short one, as it does on a busy machine."""
        if (spin := self.spin) is None:
            return False

        def seconds(units: int, tries: int = 3) -> float:
            return min(timeit.repeat(lambda: spin(units), timer=self.now, repeat=tries, number=1))

        overhead, units = seconds(0), 1000
        while (short := seconds(units) - overhead) < _SHORT_SECONDS and units < _MOST_UNITS:
            units *= 2
        return seconds(units * _LONG_FACTOR, 1) - overhead > short * _LONG_FACTOR * _MOST_STRETCH

    def are_erratic(self, times: Sequence[float]) -> bool:
        """Whether wall-clock repeats disagree, even without the fastest and the slowest."""
        middle = sorted(times)[1:-1]
        return self.spin is not None and middle[-1] > middle[0] * _MOST_STRETCH


def _count_up(units: int) -> None:
    for _ in range(units):
        pass


WALL = Clock(time.perf_counter, _count_up)
#: Windows counts a thread's time in steps of 16 ms, which is longer than most repeats.
THREAD = WALL if sys.platform == "win32" else Clock(time.thread_time)


def process_clock(pid: int) -> Clock | None:
    """The processor time of another process, where the system tells it."""
    if sys.platform != "linux":
        return None
    # What clock_getcpuclockid(3) returns. Python has no call for it.
    clock_id = (~pid << 3) | 2
    try:
        time.clock_gettime(clock_id)
    except OSError:
        return None
    return Clock(lambda: time.clock_gettime(clock_id))
