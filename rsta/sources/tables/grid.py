"""Cells gathered by column before they are typed, and the header that names them."""

from array import array
from collections.abc import Iterable, Mapping, Sequence
from itertools import zip_longest
from typing import Any, TypeAlias

from rsta.core.errors import ConfigError, did_you_mean
from rsta.core.values import Json, shorten
from rsta.sources.tables.cells import BadCellError, as_text, column_name, to_cell
from rsta.sources.tables.numerals import read_number

MAX_BYTES = 1 << 30
MAX_ROWS = 5_000_000
MAX_COLUMNS = 2_000
MAX_CELLS = 50_000_000
HEADER_ROWS = 100
"""How far down a header is looked for."""

Row: TypeAlias = tuple[int, list[Json]]
"""A line number and its cells."""

_BATCH = 2_048
_TOTALS = frozenset({"total", "totals", "grand_total", "sum", "summe", "gesamt"})


class Grid:
    """Gathers a table's cells by column, and notes the rows that are skipped."""

    def __init__(self, name: str, unit: str, *, point_is_usual: bool = True) -> None:
        self.name = name
        self.unit = unit
        """What the source's numbers count: "line", "row" or "record"."""
        self.point_is_usual = point_is_usual
        """With nothing else to go by, 1.234 has a decimal point."""
        self.columns: dict[str, list[Json]] = {}
        self.lines = array("q")
        self.skipped: list[tuple[int, str]] = []
        self.unsplit: list[str] = []
        """The text of the skipped rows whose key cannot be told."""
        self._titles: list[str] = []
        self._waiting: list[list[Json]] = []

    def add_column(self, title: str) -> int:
        name = column_name(title) or f"column_{len(self.columns) + 1}"
        if name in self.columns:
            first = self._titles[list(self.columns).index(name)]
            raise self._clash(first, title)
        self._check_size(len(self.columns) + 1)
        self.columns[name] = [None] * (len(self.lines) - len(self._waiting))
        self._titles.append(title)
        return len(self.columns) - 1

    def add(self, line: int, cells: list[Json]) -> None:
        """Cells left off at the end are blank."""
        self.lines.append(line)
        self._waiting.append(cells)
        if len(self._waiting) == _BATCH:
            self.flush()

    def skip(self, line: int, reason: str, text: str = "") -> None:
        self.skipped.append((line, reason))
        if text:
            self.unsplit.append(text.strip())
        if len(self.skipped) > MAX_ROWS:
            raise ConfigError(f"{self.name} has more than {MAX_ROWS:,} unusable rows. Check that it is a table.")

    def flush(self) -> None:
        self._check_size(len(self.columns))
        # Brands and categories repeat, and one string for each saves a large catalog much of its memory.
        shared = dict[str, str]().setdefault
        batches = zip_longest(*self._waiting)
        for column in self.columns.values():
            batch = next(batches, None) or [None] * len(self._waiting)
            column.extend([shared(cell, cell) if type(cell) is str else cell for cell in batch])
        self._waiting.clear()

    def add_records(self, records: Iterable[tuple[int, Mapping[Any, object]]]) -> None:
        places: dict[object, int] = {}
        for line, record in records:
            for title in record:
                if title not in places:
                    names, name = list(self.columns), column_name(str(title))
                    places[title] = names.index(name) if name in names else self.add_column(str(title))
            cells: list[Json] = [None] * len(self.columns)
            try:
                for title, value in record.items():
                    if (cell := to_cell(value)) is None:
                        continue
                    if cells[places[title]] not in (None, cell):
                        raise self._clash(next(str(t) for t in record if places[t] == places[title]), str(title))
                    cells[places[title]] = cell
            except BadCellError as error:
                self.skip(line, f"`{column_name(str(title))}` {error}.", " ".join(map(_scalar_text, record.values())))
            else:
                self.add(line, cells)
        self.flush()

    def add_sheet(self, header: list[Json], rows: Iterable[Row], keys: Sequence[str]) -> None:
        """Rows under a header, among which people put blank rows, the header again, and a total."""
        for title in header:
            self.add_column(as_text(title) or "")
        held: Row | None = None
        for row in rows:
            line, cells = row
            if cells.count(None) == len(cells):
                continue
            if cells[0] == header[0] and cells[: len(header)] == header:
                self.skip(line, "It repeats the header.")
                continue
            while len(cells) > len(self.columns):
                self.add_column("")
            if held:
                self.add(*held)
            held = row
        if held and self._is_total(held[1], keys):
            self.skip(held[0], "It is a total under the table.")
        elif held:
            self.add(*held)
        self.flush()
        for name, title in zip(list(self.columns), self._titles, strict=True):
            if not title and self.columns[name].count(None) == len(self.lines):
                del self.columns[name]

    def _is_total(self, cells: list[Json], keys: Sequence[str]) -> bool:
        labels = [cell for name, cell in zip(self.columns, cells, strict=False) if name in keys]
        return bool(self.lines) and any(isinstance(cell, str) and column_name(cell) in _TOTALS for cell in labels)

    def _clash(self, first: str, second: str) -> ConfigError:
        return ConfigError(
            f"{self.name}: the columns {shorten(first, 60)!r} and {shorten(second, 60)!r} would have the same name, "
            "since case and punctuation are ignored. Rename or remove one."
        )

    def _check_size(self, width: int) -> None:
        if len(self.lines) > MAX_ROWS or width > MAX_COLUMNS or len(self.lines) * width > MAX_CELLS:
            raise ConfigError(
                f"{self.name} is beyond the limit of {MAX_ROWS:,} rows, {MAX_COLUMNS:,} columns or {MAX_CELLS:,} "
                "cells, blank ones included. Leave out what is not needed."
            )


def _scalar_text(value: object) -> str:
    return "" if isinstance(value, Mapping | list | tuple) else str(value)


def names_in(cells: list[Json]) -> list[str]:
    """The column names that a row would give as a header."""
    return [column_name(str(cell)[:200]) for cell in cells if cell is not None]


def find_header(head: Sequence[Row], keys: Sequence[str]) -> int | None:
    """The position of the row that names all the keys, or without keys of the first that is not a title."""
    filled = [(at, cells) for at, (_, cells) in enumerate(head) if any(cell is not None for cell in cells)]
    if not keys:
        widths = {at: len(cells) - cells.count(None) for at, cells in filled}
        widest = max(widths.values(), default=0)
        return next((at for at, width in widths.items() if 2 * width > widest), None)

    def likeness(at: int) -> tuple[int, bool]:
        # A title can name a key too, but it has fewer words than the header, or a gap below.
        words = sum(isinstance(cell, str) and read_number(cell) is None for cell in head[at][1])
        return words, any(below == at + 1 for below, _ in filled)

    return max((at for at, cells in filled if set(keys) <= set(names_in(cells))), key=likeness, default=None)


class MissingKeysError(ConfigError):
    """The table is readable, but not with these keys."""


def missing_keys(name: str, keys: Sequence[str], found: Sequence[str]) -> ConfigError:
    """The error for a table that lacks a key column, with the columns that it has."""
    if not found:
        return ConfigError(f"{name} is empty. Put a table with named columns in it, or name another file.")
    key = next(key for key in keys if key not in found)
    listed = ", ".join(shorten(column, 40) for column in found[:30]) + (", …" if len(found) > 30 else "")
    return MissingKeysError(
        f"{name} has no column {key!r}. Its columns are: {listed}.{did_you_mean(key, found)} "
        "Name one of them, or add the column to the header."
    )
