"""Where the marks of the report's plots go, in pixels."""

from collections.abc import Sequence

from rsta.core.axes import scale
from rsta.core.values import JsonObject

COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#8c6d31", "#888888", "#000000", "#7b3294")
_LEFT, _RIGHT, _TOP, _BOTTOM = 70, 610, 15, 335
_LINE, _DODGE = 15, 3


def by_k(rows: Sequence[JsonObject], measure: str) -> JsonObject:
    """A line for each arm, with intervals. Arms are set a little apart, so that equal ones stay visible."""
    ks, arms = (list(dict.fromkeys(row[name] for row in rows)) for name in ("k", "arm"))
    names = (measure, f"{measure}_low", f"{measure}_high")
    y, ticks = scale([row[name] for row in rows for name in names], _BOTTOM, _TOP)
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
    """The positions at which effects and their intervals are drawn."""
    x, _ = scale([0.0, *(effect[name] for effect in effects for name in ("low", "high"))], 6, 194)
    return {"zero": x(0), "marks": [[x(effect[name]) for name in ("mean", "low", "high")] for effect in effects]}
