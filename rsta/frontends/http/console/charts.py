"""Where the marks of the overview's charts go, in pixels."""

from collections.abc import Mapping, Sequence
from itertools import groupby

from rsta.core.axes import scale
from rsta.core.values import JsonObject

_LEFT, _RIGHT, _TOP, _BOTTOM = 42, 532, 10, 180
_LABELS = 6


def _frame(labels: Sequence[str], values: Sequence[float]) -> tuple[JsonObject, list[float], float]:
    y, ticks = scale([0.0, *values] if any(values) else [0.0, 1.0], _BOTTOM, _TOP)
    width = (_RIGHT - _LEFT) / len(labels)
    middles = [round(_LEFT + width * (at + 0.5), 1) for at in range(len(labels))]
    along = list(zip(middles, labels, strict=True))[::-1][:: -(-len(labels) // _LABELS)]
    return {"y": y, "ticks": [(y(tick), f"{tick:,g}") for tick in ticks], "along": along}, middles, width


def line(labels: Sequence[str], values: Sequence[float | None]) -> JsonObject:
    """It breaks where a value is unknown."""
    frame, middles, _ = _frame(labels, [value for value in values if value is not None])
    marks = [
        None if v is None else (x, frame["y"](v), label, v) for x, label, v in zip(middles, labels, values, strict=True)
    ]
    runs = [[f"{mark[0]},{mark[1]}" for mark in run if mark] for known, run in groupby(marks, bool) if known]
    return frame | {"lines": list(map(" ".join, runs)), "points": list(filter(None, marks)), "bars": [], "legend": []}


def stacks(labels: Sequence[str], values: Sequence[Mapping[str, float]], names: Sequence[str]) -> JsonObject:
    """A name keeps the colour of its place in `names`."""
    frame, middles, width = _frame(labels, [sum(one.values()) for one in values])
    bars, y = [], frame["y"]
    for x, label, parts in zip(middles, labels, values, strict=True):
        below = 0.0
        for colour, name in enumerate(names):
            if value := parts.get(name, 0):
                box = {"x": round(x - 0.38 * width, 1), "y": y(below + value), "width": round(0.76 * width, 1)}
                box["height"] = round(y(below) - y(below + value), 1)
                bars.append({"box": box, "colour": colour, "label": f"{label}, {name}", "value": value})
                below += value
    legend = [(colour, name) for colour, name in enumerate(names) if any(one.get(name) for one in values)]
    return frame | {"lines": [], "points": [], "bars": bars, "legend": legend}
