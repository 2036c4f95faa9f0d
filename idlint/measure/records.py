"""Figures and outcomes as plain JSON values, for the cache."""

from dataclasses import astuple
from typing import Any

from idlint.model.measurement import (
    Change,
    Child,
    Cost,
    Counter,
    Figures,
    GrowthPoint,
    Measurement,
    Method,
    Outcome,
    PageMap,
    Tree,
    Verdict,
    Workload,
)
from idlint.model.profile import Profile


def write_figures(figures: Figures) -> object:
    return {
        "bytes_per_row": figures.bytes_per_row,
        "costs": {workload: astuple(cost) for workload, cost in figures.costs.items()},
        "trees": [astuple(tree) for tree in figures.trees],
        "growth": [astuple(point) for point in figures.growth],
        "page_map": figures.page_map and (figures.page_map.pages, figures.page_map.written),
    }


def read_figures(record: Any) -> Figures:
    return Figures(
        bytes_per_row=record["bytes_per_row"],
        costs={Workload(name): Cost(*_frozen(cost)) for name, cost in record["costs"].items()},
        trees=tuple(Tree(*_frozen(tree)) for tree in record["trees"]),
        growth=tuple(GrowthPoint(rows, size, Cost(*_frozen(cost))) for rows, size, cost in record["growth"]),
        page_map=record["page_map"] and PageMap(*_frozen(record["page_map"])),
    )


def write_outcome(outcome: Outcome) -> object:
    found = outcome.measurement
    return {
        "verdict": outcome.verdict,
        "reason": outcome.reason,
        "measurement": found
        and {
            "engine": found.engine,
            "method": found.method,
            "rows": found.rows,
            "expected_rows": found.expected_rows,
            "current": write_figures(found.current),
            "proposed": write_figures(found.proposed),
            "mixed": found.mixed and write_figures(found.mixed),
            "changes": [astuple(change) for change in found.changes],
            "children": [
                (child.table, child.rows, write_figures(child.current), write_figures(child.proposed))
                for child in found.children
            ],
            "assumptions": found.assumptions,
            "hurts_from_rows": found.hurts_from_rows,
            "is_close_call": found.is_close_call,
        },
    }


def read_outcome(record: Any, profile: Profile) -> Outcome:
    found = record["measurement"]
    measurement = found and Measurement(
        engine=found["engine"],
        method=Method(found["method"]),
        rows=found["rows"],
        expected_rows=found["expected_rows"],
        profile=profile,
        current=read_figures(found["current"]),
        proposed=read_figures(found["proposed"]),
        mixed=found["mixed"] and read_figures(found["mixed"]),
        changes=tuple(
            Change(workload and Workload(workload), counter and Counter(counter), *rest)
            for workload, counter, *rest in found["changes"]
        ),
        children=tuple(
            Child(table, rows, read_figures(current), read_figures(proposed))
            for table, rows, current, proposed in found["children"]
        ),
        assumptions=tuple(found["assumptions"]),
        hurts_from_rows=found["hurts_from_rows"],
        is_close_call=found["is_close_call"],
    )
    return Outcome(Verdict(record["verdict"]), measurement, record["reason"])


def _frozen(values: list[Any]) -> list[Any]:
    return [tuple(value) if isinstance(value, list) else value for value in values]
