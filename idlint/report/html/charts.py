"""Lines and bars. pygal lays them out, and the page's style sheet colours them, for light and for dark."""

import re
from collections.abc import Callable, Mapping, Sequence
from math import ceil, floor, log10
from typing import Any, NamedTuple

import pygal
from markupsafe import Markup
from pygal.etree import etree
from pygal.style import Style

from idlint.report.figures import count, row_count
from idlint.report.visible import cut, visible

_WIDTH = 500
_BAR_HEIGHT = 26
_LONGEST_LABEL = 28
_MOST_STEPS = 7
#: What pygal adds for its own script and style sheet.
_UNUSED_TAGS = frozenset({"defs", "desc"})
_UNUSED_CLASSES = frozenset({"background", "tooltip-overlay", "titles"})


class Curve(NamedTuple):
    label: str
    #: A class of the style sheet.
    colour: str
    #: By the table's rows.
    values: Mapping[int, float]


class Segment(NamedTuple):
    label: str
    colour: str
    value: float


class Bar(NamedTuple):
    label: str
    segments: Sequence[Segment]

    @property
    def total(self) -> float:
        return sum(segment.value for segment in self.segments)


def curves(lines: Sequence[Curve], unit: str, *, width: int = _WIDTH, height: int = 270) -> Markup:
    """A dot for each measured size, on a logarithmic axis. Later lines are drawn over earlier ones."""
    sizes = sorted({rows for line in lines for rows in line.values})
    ticks = _ticks(max(value for line in lines for value in line.values.values()))
    chart = _chart(pygal.XY, width, height, dots_size=3.2, range=(0, ticks[-1]), margin_right=20)
    chart.x_labels = [{"value": log10(rows), "label": row_count(rows)} for rows in _spaced(sizes)]
    chart.y_labels = [{"value": tick, "label": f"{tick:,g}"} for tick in ticks]
    for line in lines:
        points = [
            {
                "value": (log10(rows), value),
                "tooltip": f"{visible(line.label)}: {count(value)} {unit} at {row_count(rows)} rows",
            }
            for rows, value in sorted(line.values.items())
        ]
        chart.add("", points)
    return _svg(chart, [line.colour for line in lines], f"{unit}, by the rows in the table")


def bars(rows: Sequence[Bar], spell: Callable[[float], str], description: str) -> Markup:
    """Horizontal bars that start at zero and share a scale, each with its total at its end."""
    upward = rows[::-1]
    chart = _chart(
        pygal.HorizontalStackedBar,
        _WIDTH,
        _BAR_HEIGHT * len(rows) + 4,
        range=(0, (max(bar.total for bar in rows) or 1) * 1.2),
        margin_top=2,
        margin_bottom=2,
        show_x_labels=False,
        show_y_guides=False,
        print_values=True,
    )
    chart.x_labels = [cut(bar.label, _LONGEST_LABEL, "\u2026") for bar in upward]
    kinds = list(dict.fromkeys((s.label, s.colour) for bar in rows for s in bar.segments))
    for kind in kinds:
        sums = (sum(s.value for s in bar.segments if (s.label, s.colour) == kind) for bar in upward)
        values = [{"value": v, "tooltip": f"{visible(kind[0])}: {spell(v)}"} if v else None for v in sums]
        chart.add("", values, formatter=lambda _: "")
    # pygal can print a value only on a segment, so the total stands on an empty last one.
    chart.add("", [0] * len(rows), formatter=lambda _, index: spell(upward[index].total))
    said = ", ".join(f"{visible(bar.label)} {spell(bar.total)}" for bar in rows)
    return _svg(chart, [*(colour for _, colour in kinds), "total"], f"{description}: {said}")


def _chart(kind: Any, width: int, height: int, **settings: object) -> Any:
    return kind(
        width=width,
        height=height,
        style=Style(label_font_size=12, major_label_font_size=12, value_font_size=12),
        css=[],
        js=[],
        no_prefix=True,
        show_legend=False,
        truncate_label=-1,
        margin=8,
        spacing=4,
        **settings,
    )


def _svg(chart: Any, colours: Sequence[str], description: str) -> Markup:
    root = chart.render_tree()
    for parent in list(root.iter()):
        for node in list(parent):
            if _is_unused(node, parent):
                parent.remove(node)
            elif series := re.match("series serie-([0-9]+)", node.get("class", "")):
                node.set("class", f"series {colours[int(series[1])]}")
    del root.attrib["id"]
    root.attrib.update({"class": "chart", "role": "img", "aria-label": description})
    root.set("viewBox", f"0 0 {chart.config.width} {chart.config.height}")
    return Markup(etree.tostring(root, encoding="unicode"))


def _is_unused(node: Any, parent: Any) -> bool:
    if not isinstance(node.tag, str) or node.tag in _UNUSED_TAGS:
        return True
    if node.tag == "title":
        # Only a dot's or a bar's tooltip is ours. An axis label's would show the logarithm.
        return parent.get("class") not in ("dots", "bar")
    if node.tag == "text":
        return not node.text
    is_empty_bar = node.get("class") == "bar" and node.find("title") is None
    return is_empty_bar or not _UNUSED_CLASSES.isdisjoint(node.get("class", "").split())


def _ticks(top: float) -> list[float]:
    """Round steps from zero to just above `top`."""
    top = top or 1
    power = 10.0 ** floor(log10(top / _MOST_STEPS))
    step = next(power * factor for factor in (1, 2, 5, 10) if top / (power * factor) <= _MOST_STEPS)
    return [round(step * n, 12) for n in range(ceil(top / step) + 1)]


def _spaced(sizes: Sequence[int]) -> list[int]:
    """The largest size, and those before it that have room for their label."""
    least = log10(sizes[-1] / sizes[0]) / 10
    kept = [sizes[-1]]
    for rows in sizes[-2::-1]:
        if log10(kept[0] / rows) >= least:
            kept.insert(0, rows)
    return kept
