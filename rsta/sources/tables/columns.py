"""One type for each column, decided by all of its cells."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache

from rsta.core.values import Json
from rsta.sources.tables.cells import as_text
from rsta.sources.tables.numerals import Mark, NumeralReading, read_number

_BLANKS = frozenset(
    {"n/a", "n.a.", "na", "#n/a", "#nv", "<na>", "nan", "null", "(null)", "\\n", "none", "nil", "(blank)", "unknown"}
    | {"tbd", "?", ".", "-", "--", "---", "–", "—"}
)
_FAILED_SUMS = frozenset(
    {"#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"}
    | {sign + word for sign in ("", "+", "-") for word in ("inf", "infinity", "∞")}
)
# Spreadsheets save booleans in the language of their menus.
_BOOLEANS = dict.fromkeys(("true", "yes", "y", "wahr", "vrai", "verdadero"), True) | dict.fromkeys(
    ("false", "no", "n", "falsch", "faux", "falso"), False
)
_BITS = {"1": True, "0": False}


@dataclass(slots=True)
class Column:
    """One column's typed values, and the cells that do not fit or are still ambiguous."""

    values: list[Json]
    strays: dict[int, str] = field(default_factory=dict)
    """By position: what is wrong with a cell that does not fit the type."""
    undecided: dict[int, tuple[str, NumeralReading]] = field(default_factory=dict)
    """By position: cells such as 1,234, whose value depends on the decimal mark."""
    marks: set[Mark] = field(default_factory=set)
    """The decimal marks that other cells prove."""
    numeric: bool = False

    def settle(self, mark: Mark) -> None:
        for at, (_, reading) in self.undecided.items():
            self.values[at] = reading.point if mark == "." else reading.comma
        self.undecided.clear()

    def finished(self) -> list[Json]:
        """The values, with integers made floats where the column has both, since rules tell the two apart."""
        if self.numeric and {int, float} <= set(map(type, self.values)):
            return [float(v) if v is not None and abs(v) <= 2**53 else v for v in self.values]
        return self.values


def text_column(cells: list[Json]) -> Column:
    """A column whose cells all stay text."""
    return Column([cell if isinstance(cell, str) else as_text(cell) for cell in cells])


def typed_column(cells: list[Json]) -> Column:
    """A column of numbers or booleans if its cells allow that, else of text."""
    kinds = set(map(type, cells)) - {type(None)}
    if kinds <= {int, float}:
        return Column(cells, numeric=True)
    if kinds == {bool} or kinds & {dict, list}:
        return Column(cells)
    if bool in kinds:
        cells = [as_text(cell) if isinstance(cell, bool) else cell for cell in cells]
    return _numbers(cells) or _booleans(cells) or text_column(cells)


def _most_strays(filled: int) -> int:
    """Up to this many misfits are slips; more mean that the column is text."""
    return min(filled // 4, max(3, filled // 20))


def _sort_out(cells: list[Json], read: Callable[[Json], Json], problem: str) -> Column | None:
    """Reads each cell, or gives None as soon as too many cannot be read."""
    column = Column([None] * len(cells))
    most = _most_strays(len(cells) - cells.count(None))
    fitting = words = 0
    for at, cell in enumerate(cells):
        if cell is None:
            continue
        if (value := read(cell)) is not None:
            column.values[at] = value
            fitting += 1
        elif (word := str(cell).lower()) not in _BLANKS:
            column.strays[at] = problem
            words += word not in _FAILED_SUMS
            if words > most:
                return None
    return column if words <= _most_strays(fitting + words) and (fitting or not column.strays) else None


def _booleans(cells: list[Json]) -> Column | None:
    known = _BOOLEANS | _BITS
    return _sort_out(cells, lambda cell: known.get(str(cell).lower()), "is not true or false")


def _numbers(cells: list[Json]) -> Column | None:
    read = lru_cache(maxsize=1 << 16)(read_number)
    column = _sort_out(cells, lambda c: read(c) if isinstance(c, str) else NumeralReading(c, c), "is not a number")
    if column is None:
        return None
    if any(cells[at].lower() in _BOOLEANS for at in column.strays) and (booleans := _booleans(cells)):
        return booleans  # Ones and zeros, with a few written as words.
    readings: list[NumeralReading] = [reading for reading in column.values if reading is not None]
    fractions = any(not r.code and not isinstance(r.point, int) and not isinstance(r.comma, int) for r in readings)
    if not fractions and any(reading.code for reading in readings):
        return text_column(cells)
    if any(reading.unit for reading in readings) and not _one_unit(column, len(readings)):
        return text_column(cells)
    column.numeric = True
    for at, reading in enumerate(column.values):
        if reading is None:
            continue
        point, comma = reading.point, reading.comma
        column.values[at] = comma if point is None else point
        if point is None or comma is None:
            column.marks.add("," if point is None else ".")
        elif point != comma:
            column.undecided[at] = cells[at], reading
    return column


def _one_unit(column: Column, count: int) -> bool:
    """Makes strays of the few numbers in another unit. False if they are many, so the units must stay visible."""
    units = {at: reading.unit for at, reading in enumerate(column.values) if reading is not None and reading.unit}
    if "%" in units.values():
        # Beside 40%, a bare 0.35 is a share, but a bare 35 could be either.
        units |= {at: "" for at, r in enumerate(column.values) if r and not r.unit and abs(r.point or r.comma or 0) > 1}
    usual, agreeing = Counter(units.values()).most_common(1)[0]
    if len(units) - agreeing > _most_strays(count):
        return False
    for at, unit in units.items():
        if unit != usual:
            column.values[at] = None
            column.strays[at] = f"is not in {usual} like the rest" if usual else "has a unit, unlike the rest"
    return True
