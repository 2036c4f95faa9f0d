"""A time is of the work, or there is none."""

import sys
import time
from dataclasses import replace

import pytest

from idlint.engine.servers import scratch
from idlint.measure import Request, measure_all, timing
from idlint.measure.run import REPEATS, Tally
from idlint.measure.server import ServerEngine
from idlint.measure.sqlite import SqliteEngine
from idlint.measure.sqlite.run import measure_run
from idlint.model.edits import TimeOrderKey
from idlint.model.measurement import KEY_COSTS, Workload
from idlint.model.profile import Profile
from tests.measure.schemas import schema_of
from tests.servers import DIALECTS, server_url


class Machine:
    """Simulated time: a task gives way to `rivals` others after each 3 ms, and a call takes `latency`."""

    def __init__(self, rivals, latency=0.0):
        self.rivals, self.latency, self.time = rivals, latency, 0.0
        self.clock = timing.Clock(lambda: self.time, self.spin)

    def spin(self, units):
        work = units * 1e-7
        self.time += self.latency + work + work // 0.003 * 0.003 * self.rivals


def cost(clock, seconds=(1.0,) * REPEATS):
    tally = Tally()
    for each in seconds:
        tally.add_repeat(10**6, each, clock)
    return tally.cost()


@pytest.mark.parametrize("latency", [0.0, 0.05])
def test_wall_clock_times_are_dropped_on_a_busy_machine_even_if_they_agree(latency):
    assert cost(Machine(0, latency).clock).us_per_row == 1
    busy = cost(Machine(1, latency).clock)
    assert (busy.times, busy.is_disturbed) == ((), True)


def test_wall_clock_times_survive_one_stall_and_not_two():
    assert cost(Machine(0).clock, (1, 1, 9, 1, 1)).us_per_row == 1
    assert cost(Machine(0).clock, (1, 1, 9, 1, 9)).is_disturbed


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has only the wall clock")
@pytest.mark.parametrize(("synchronous", "is_timed"), [("off", True), ("full", False)])
def test_a_busy_machine_costs_only_the_times_that_wait_for_the_disk(monkeypatch, synchronous, is_timed):
    schema = schema_of("CREATE TABLE timed (id BLOB PRIMARY KEY, at INT); -- idlint: key=uuid4")
    monkeypatch.setattr(timing, "WALL", Machine(rivals=3).clock)
    # In this process, where the clock is replaced.
    monkeypatch.setattr(
        SqliteEngine, "measure", lambda _self, run, _worker, folder, _step: measure_run(run, folder)
    )
    profile = replace(Profile(), rows=10_000, commit_size=100, synchronous=synchronous)
    for _ in ("measured", "cached"):
        found = measure_all([Request(schema, "timed", (TimeOrderKey("id"),), KEY_COSTS, profile)])[
            0
        ].measurement
        assert found.current.costs[Workload.LOOKUP].times
        assert bool(found.current.costs[Workload.BULK_INSERT].times) is is_timed
        assert (timing.DISTURBED not in found.assumptions) is is_timed


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells another process's time")
@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_local_server_is_timed_by_its_work_and_not_by_waiting(dialect):
    with scratch(server_url(dialect), dialect) as db:
        meter = ServerEngine(db, Profile(), is_private=True).meter
        began, wall = meter.clock.now(), time.perf_counter()
        meter.spin(100_000)
        db.query("SELECT SLEEP(0.3)" if dialect == "mysql" else "SELECT pg_sleep(0.3)")
        assert 0 < meter.clock.now() - began < time.perf_counter() - wall - 0.1
