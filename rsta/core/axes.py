"""The axis of a chart."""

from collections.abc import Callable, Sequence
from math import ceil, floor


def scale(values: Sequence[float], start: float, end: float) -> tuple[Callable[[float], float], list[float]]:
    """From a value to its pixel; and round values that span them all."""
    span = (max(values) - min(values)) or 1.0
    step = next(size * 10.0**power for power in range(-5, 12) for size in (1, 2, 5) if size * 10.0**power * 7 >= span)
    first = floor(min(values) / step)
    ticks = [round(n * step, 6) for n in range(first, max(ceil(max(values) / step), first + 1) + 1)]
    return lambda value: round(start + (end - start) * (value - ticks[0]) / (ticks[-1] - ticks[0]), 1), ticks
