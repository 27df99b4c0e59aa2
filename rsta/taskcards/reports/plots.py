"""Where the marks of the report's plots go, in pixels."""

from collections.abc import Callable, Sequence
from math import ceil, floor

from rsta.core.values import JsonObject

COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#8c6d31", "#888888", "#000000", "#7b3294")
_LEFT, _RIGHT, _TOP, _BOTTOM = 70, 610, 15, 335
_LINE, _DODGE = 15, 3


def _scale(values: Sequence[float], start: float, end: float) -> tuple[Callable[[float], float], list[float]]:
    """From a value to its pixel; and round values that span them all."""
    span = (max(values) - min(values)) or 1.0
    step = next(size * 10.0**power for power in range(-5, 12) for size in (1, 2, 5) if size * 10.0**power * 7 >= span)
    first = floor(min(values) / step)
    ticks = [round(n * step, 6) for n in range(first, max(ceil(max(values) / step), first + 1) + 1)]
    return lambda value: round(start + (end - start) * (value - ticks[0]) / (ticks[-1] - ticks[0]), 1), ticks


def by_k(rows: Sequence[JsonObject], measure: str) -> JsonObject:
    """A line for each arm, with intervals. Arms are set a little apart, so that equal ones stay visible."""
    ks, arms = (list(dict.fromkeys(row[name] for row in rows)) for name in ("k", "arm"))
    names = (measure, f"{measure}_low", f"{measure}_high")
    y, ticks = _scale([row[name] for row in rows for name in names], _BOTTOM, _TOP)
    x = {k: round(_LEFT + (_RIGHT - _LEFT) * (at + 0.5) / len(ks), 1) for at, k in enumerate(ks)}
    lines: list[JsonObject] = []
    for at, arm in enumerate(arms):
        shift = (at - len(arms) / 2) * _DODGE * (1 if len(ks) > 1 else 12)
        points = [(x[row["k"]] + shift, *(y(row[name]) for name in names)) for row in rows if row["arm"] == arm]
        lines.append({"arm": arm, "colour": COLOURS[at % len(COLOURS)], "points": points})
    below = 0.0
    for line in sorted(lines, key=lambda line: line["points"][-1][1]):
        line["label_y"] = below = max(line["points"][-1][1], below + _LINE)
    height = max(_BOTTOM + 45, below + _LINE)
    return {"lines": lines, "x": x, "y": {f"{tick:g}": y(tick) for tick in ticks}, "height": height}


def intervals(effects: Sequence[JsonObject]) -> JsonObject:
    x, _ = _scale([0.0, *(effect[name] for effect in effects for name in ("low", "high"))], 6, 194)
    return {"zero": x(0), "marks": [[x(effect[name]) for name in ("mean", "low", "high")] for effect in effects]}
