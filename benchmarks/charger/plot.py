"""Learning curves as a small SVG."""

from collections.abc import Iterator, Mapping, Sequence
from math import ceil, floor
from typing import TypeAlias

Band: TypeAlias = Sequence[tuple[float, float]]
"""At each point, a mean and its standard error."""

_WIDTH, _HEIGHT, _LEFT, _TOP, _GAP = 290, 200, 50, 52, 30
_COLOURS = {"rsta": "#0b62c4", "Vowpal Wabbit": "#c9530a", "bundled model": "#666", "best possible": "#111"}
_DASHES = {"bundled model": "2 3", "best possible": "7 4"}


def svg(counts: Sequence[int], panels: Mapping[str, Mapping[str, Band]]) -> str:
    ends = [m + side * h for lines in panels.values() for band in lines.values() for m, h in band for side in (-1, 1)]
    tenths = range(floor(min(ends) * 10), ceil(max(ends) * 10) + 1)
    width, height = _LEFT + max(len(panels), 2) * (_WIDTH + _GAP), _TOP + _HEIGHT + 44
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" font-family="sans-serif" '
        'font-size="12" role="img"><title>Utility in the simulated charger service</title>',
        f'<rect width="{width}" height="{height}" fill="#fff"/>',
        f'<text transform="translate(14 {_TOP + _HEIGHT // 2}) rotate(-90)" text-anchor="middle">utility</text>',
    ]
    for at, name in enumerate(_COLOURS):
        parts.append(_line(name, f"{_LEFT + at * 150},14 {_LEFT + at * 150 + 24},14"))
        parts.append(f'<text x="{_LEFT + at * 150 + 30}" y="18">{name}</text>')
    for at, (title, lines) in enumerate(panels.items()):
        parts += _panel(title, lines, counts, tenths, _LEFT + at * (_WIDTH + _GAP))
    return "\n".join([*parts, "</svg>\n"])


def _line(name: str, points: str) -> str:
    dashes = f' stroke-dasharray="{_DASHES[name]}"' if name in _DASHES else ""
    return f'<polyline points="{points}" fill="none" stroke="{_COLOURS[name]}" stroke-width="2"{dashes}/>'


def _panel(title: str, lines: Mapping[str, Band], counts: Sequence[int], tenths: range, left: int) -> Iterator[str]:
    def x(count: int) -> int:
        return round(left + _WIDTH * count / counts[-1])

    def y(value: float) -> int:
        return round(_TOP + _HEIGHT * (tenths[-1] - value * 10) / (tenths[-1] - tenths[0]))

    def points(band: Band, side: int) -> list[str]:
        return [f"{x(count)},{y(mean + side * half)}" for count, (mean, half) in zip(counts, band, strict=True)]

    middle, bottom = left + _WIDTH // 2, _TOP + _HEIGHT
    yield f'<text x="{middle}" y="{_TOP - 10}" text-anchor="middle" font-weight="bold">{title}</text>'
    yield f'<text x="{middle}" y="{bottom + 34}" text-anchor="middle">simulated trajectories</text>'
    for value in (tenth / 10 for tenth in tenths):
        yield f'<path d="M{left} {y(value)}h{_WIDTH}" stroke="#ddd"/>'
        if left == _LEFT:
            yield f'<text x="{left - 6}" y="{y(value) + 4}" text-anchor="end">{value:.1f}</text>'
    for count in range(0, counts[-1] + 1, counts[-1] // 4):
        yield f'<text x="{x(count)}" y="{bottom + 16}" text-anchor="middle">{count:,}</text>'
    for name, band in lines.items():
        if name not in _DASHES:
            outline = " ".join([*points(band, 1), *reversed(points(band, -1))])
            yield f'<polygon points="{outline}" fill="{_COLOURS[name]}" fill-opacity="0.13"/>'
        yield _line(name, " ".join(points(band, 0)))
