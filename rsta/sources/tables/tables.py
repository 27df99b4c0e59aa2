"""Typed tables from CSV, TSV, JSON, JSON Lines, Parquet, xlsx and database rows."""

from array import array
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, compress, islice, repeat
from pathlib import Path
from typing import Literal

from rsta.core.errors import ConfigError
from rsta.core.files.decoding import open_text, read_bytes
from rsta.core.files.documents import read_document
from rsta.core.tools import SetAside
from rsta.core.values import Json, shorten
from rsta.sources.tables.cells import column_name
from rsta.sources.tables.columns import Column, text_column, typed_column
from rsta.sources.tables.delimited import read_delimited
from rsta.sources.tables.grid import HEADER_ROWS, MAX_BYTES, Grid, missing_keys
from rsta.sources.tables.json_rows import looks_like_json, read_json_rows, rows_under
from rsta.sources.tables.numerals import Mark
from rsta.sources.tables.parquet import read_parquet
from rsta.sources.tables.workbooks import read_workbook

__all__ = ["Table", "column_name", "read_grid", "read_table", "table_from_records", "typed_table"]


@dataclass(frozen=True, slots=True)
class Table:
    """Typed rows, with the line of each and the rows that were skipped."""

    columns: tuple[str, ...]
    rows: list[dict[str, Json]]
    """Each has every column; a blank cell is None."""
    lines: Sequence[int]
    """Where each row starts in its source, counted from 1."""
    skipped: tuple[SetAside, ...]
    """In the order of the source. A reason may quote a cell, so it is for the operator only."""
    skipped_keys: frozenset[str] = frozenset()
    """The first key of each skipped row that has one."""
    skipped_text: str = ""
    """The skipped rows whose key could not be told, one a line. It may be anywhere in them."""


def read_table(
    path: Path,
    *,
    keys: Sequence[str],
    text: Sequence[str] = (),
    decimal: Literal[".", ","] | None = None,
    sheet: str | None = None,
    under: str | None = None,
) -> Table:
    """Tells the format by content, and raises ConfigError if the file as a whole cannot be used.

    `keys` must exist and be filled. They and the `text` columns, which may be absent, stay text; the other columns
    are typed. `decimal` settles numbers that can be read in two ways, such as 1,234. `under` is the dotted path
    of the rows in a JSON document.
    """
    keys = [column_name(key) for key in keys]
    return typed_table(read_grid(path, keys, sheet, under), keys, text, decimal)


def table_from_records(
    records: Iterable[Mapping[str, object]],
    *,
    name: str,
    keys: Sequence[str],
    text: Sequence[str] = (),
    decimal: Literal[".", ","] | None = None,
    columns: Sequence[str] = (),
) -> Table:
    """Types rows from elsewhere as `read_table` types those of a file. Errors call the source `name`.

    `columns` are there even if no record is.
    """
    grid = Grid(name, "row")
    for title in columns:
        grid.add_column(title)
    grid.add_records(enumerate(records, 1))
    return typed_table(grid, [column_name(key) for key in keys], text, decimal)


def read_grid(path: Path, keys: Sequence[str], sheet: str | None, under: str | None = None) -> Grid:
    """The first half of `read_table`: the cells as they are written. `keys` tell which row is the header."""
    name = str(path)
    if under is not None:
        return rows_under(read_document(path), under, name, keys)
    data = read_bytes(path, MAX_BYTES)
    if data.startswith(b"PK\x03\x04"):
        return read_workbook(data, name, keys, sheet)
    if sheet is not None:
        raise ConfigError(f"{name} is not an xlsx workbook, so it has no sheet {sheet!r}. Remove `sheet`.")
    if data.startswith(b"PAR1") and b"\0" in data:
        return read_parquet(data, name)
    with open_text(data, name) as stream:
        head = list(islice(stream, HEADER_ROWS))
        if not any(map(str.strip, head)):
            raise missing_keys(name, keys, [])
        # By its name too, since the first line of JSON Lines may be the broken one.
        named_json = {".jsonl", ".ndjson"} & set(map(str.lower, path.suffixes))
        if looks_like_json(head) or (named_json and any(line.startswith("{") for line in head)):
            return read_json_rows(head, stream, name, keys)
        return read_delimited(chain(head, stream), name, keys)


def typed_table(grid: Grid, keys: Sequence[str], text: Sequence[str], decimal: Mark | None) -> Table:
    """The second half of `read_table`."""
    if not grid.columns and not grid.lines:
        grid.columns = {key: [] for key in keys}
    if not set(keys) <= grid.columns.keys():
        raise missing_keys(grid.name, keys, list(grid.columns))
    # First, so that notes without a key have no say in the columns' types.
    keyless = _without_keys(grid, keys)
    # The key may have slipped into another cell.
    grid.unsplit += [" ".join(str(cells[at] or "") for cells in grid.columns.values()) for at in keyless]
    _drop(grid, keyless)
    misfits = _type_columns(grid, {*keys, *map(column_name, text)}, decimal)
    skipped_keys = frozenset(grid.columns[key][at] for key in keys[:1] for at in misfits)
    _drop(grid, misfits)
    skipped = tuple(SetAside(f"{grid.unit} {line}", reason) for line, reason in sorted(grid.skipped))
    if skipped and not grid.lines:
        raise ConfigError(f"{grid.name} has no usable row. The first is {skipped[0].name}: {skipped[0].reason}")
    names = tuple(grid.columns)
    rows = list(map(dict, map(zip, repeat(names), zip(*grid.columns.values(), strict=True))))
    return Table(names, rows, grid.lines, skipped, skipped_keys, "\n".join(grid.unsplit))


def _without_keys(grid: Grid, keys: Sequence[str]) -> dict[int, str]:
    return {
        at: f"`{key}` is {'blank' if cell is None else 'not a single value'}. Give the row one, or remove the row."
        for key in reversed(keys)
        for at, cell in enumerate(grid.columns[key])
        if cell is None or isinstance(cell, dict | list)
    }


def _type_columns(grid: Grid, text: set[str], decimal: Mark | None) -> dict[int, str]:
    """Replaces the cells by their values, and returns the reasons of the rows that do not fit."""
    reasons: dict[int, str] = {}
    typed: dict[str, Column] = {}
    for name, cells in grid.columns.items():
        typed[name] = column = text_column(cells) if name in text else typed_column(cells)
        for at, problem in column.strays.items():
            reasons.setdefault(
                at, f"`{name}` is {shorten(str(cells[at]), 40)!r}, which {problem}. Correct or clear it."
            )
        grid.columns[name] = column.values
    elsewhere = {mark for column in typed.values() for mark in column.marks}
    for name, column in typed.items():
        if column.undecided:
            column.settle(decimal or _decimal_mark(grid, name, column, elsewhere))
        grid.columns[name] = column.finished()
    return reasons


def _decimal_mark(grid: Grid, name: str, column: Column, elsewhere: set[Mark]) -> Mark:
    """The mark that the column's other numbers prove, or else those of the other columns."""
    proven = column.marks or elsewhere
    if len(proven) == 1:
        return next(iter(proven))
    doubtful = [
        (at, cell, reading)
        for at, (cell, reading) in column.undecided.items()
        # A bare 1.234 is how programs write numbers; with a currency it is as likely a thousand.
        if proven or not grid.point_is_usual or "," in cell or reading.unit not in ("", "%")
    ]
    if not doubtful:
        return "."
    at, cell, reading = doubtful[0]
    raise ConfigError(
        f"{grid.name}, {grid.unit} {grid.lines[at]}: `{name}` is {cell!r}, which can be read in two ways. "
        f'Set `decimal` to "." if it means {reading.point}, or to "," if it means {reading.comma}.'
    )


def _drop(grid: Grid, reasons: dict[int, str]) -> None:
    if not reasons:
        return
    grid.skipped.extend((grid.lines[at], reason) for at, reason in reasons.items())
    kept = [at not in reasons for at in range(len(grid.lines))]
    grid.lines = array("q", compress(grid.lines, kept))
    for name, cells in grid.columns.items():
        grid.columns[name] = list(compress(cells, kept))
