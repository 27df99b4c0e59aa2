"""Where the marks of the overview's charts go, in pixels, and where each leads."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from rsta.core.axes import scale
from rsta.core.values import JsonObject
from rsta.frontends.http.console.filters import behind

_LEFT, _RIGHT, _TOP, _BOTTOM = 42, 532, 10, 180
_LABELS = 5


class Interval(NamedTuple):
    """One stretch of time along a chart."""

    label: str
    start: float
    end: float


class Series(NamedTuple):
    """One colour of a chart, with the filters that find its trajectories."""

    name: str
    colour: int
    filters: Mapping[str, str]


def _frame(columns: Sequence[Interval], values: Sequence[float]) -> tuple[JsonObject, list[float], float]:
    y, ticks = scale([0.0, *values] if any(values) else [0.0, 1.0], _BOTTOM, _TOP)
    width = (_RIGHT - _LEFT) / len(columns)
    middles = [round(_LEFT + width * (at + 0.5), 1) for at in range(len(columns))]
    along = [(x, one.label) for x, one in zip(middles, columns, strict=True)][::-1][:: -(-len(columns) // _LABELS)]
    return {"y": y, "ticks": [(y(tick), f"{tick:,g}") for tick in ticks], "along": along}, middles, width


def line(columns: Sequence[Interval], values: Sequence[float | None], filters: Mapping[str, str]) -> JsonObject:
    """It breaks where a value is unknown."""
    frame, middles, _ = _frame(columns, [value for value in values if value is not None])
    marks = [
        None if v is None else (x, frame["y"](v), column.label, v, behind(column.start, column.end, **filters))
        for x, column, v in zip(middles, columns, values, strict=True)
    ]
    runs = [[f"{mark[0]},{mark[1]}" for mark in run if mark] for known, run in groupby(marks, bool) if known]
    return frame | {"lines": list(map(" ".join, runs)), "points": list(filter(None, marks)), "bars": [], "legend": []}


def stacks(columns: Sequence[Interval], values: Sequence[Mapping[str, float]], series: Sequence[Series]) -> JsonObject:
    """`values` has, for each column, the height of each series by its name."""
    frame, middles, width = _frame(columns, [sum(one.values()) for one in values])
    bars, y = [], frame["y"]
    for x, column, parts in zip(middles, columns, values, strict=True):
        below = 0.0
        for name, colour, filters in series:
            if value := parts.get(name, 0):
                box = {"x": round(x - 0.38 * width, 1), "y": y(below + value), "width": round(0.76 * width, 1)}
                box["height"] = round(y(below) - y(below + value), 1)
                bar = {"box": box, "colour": colour, "label": f"{column.label}, {name}", "value": value}
                bars.append(bar | {"link": behind(column.start, column.end, **filters)})
                below += value
    drawn = (one for one in series if any(parts.get(one.name) for parts in values))
    legend = [(one.colour, one.name, behind(columns[0].start, None, **one.filters)) for one in drawn]
    return frame | {"lines": [], "points": [], "bars": bars, "legend": legend}
