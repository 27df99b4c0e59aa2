"""Rows from a sheet of an xlsx workbook."""

import io
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import closing
from datetime import datetime, time
from itertools import islice
from typing import Any

from rsta.core.errors import ConfigError, did_you_mean
from rsta.core.files.decoding import MEGABYTE
from rsta.core.values import Json, shorten
from rsta.sources.tables.cells import to_cell
from rsta.sources.tables.grid import HEADER_ROWS, MAX_BYTES, Grid, Row, find_header, missing_keys, names_in


def read_workbook(data: bytes, name: str, keys: Sequence[str], sheet: str | None) -> Grid:
    """Reads one sheet of an xlsx workbook. It needs the `xlsx` extra."""
    try:
        _check_archive(data, name)
        with warnings.catch_warnings():
            # They concern styles and extensions, which have no bearing on the values.
            warnings.filterwarnings("ignore", module="openpyxl")
            return _read(data, name, keys, sheet)
    except ConfigError:
        raise
    except Exception as error:  # openpyxl lets through whatever its zip and XML parsers raise.
        raise ConfigError(
            f"{name} cannot be read as an xlsx workbook ({shorten(str(error), 120)}). Save it again as xlsx or CSV."
        ) from None


def _check_archive(data: bytes, name: str) -> None:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        parts = archive.infolist()
    if not any(part.filename.startswith("xl/") for part in parts):
        raise ConfigError(f"{name} is a zip archive, not an xlsx workbook. Unpack it, or save it as xlsx or CSV.")
    if sum(part.file_size for part in parts) > MAX_BYTES:
        raise ConfigError(
            f"{name} holds more than the limit of {MAX_BYTES // MEGABYTE} MB, counted unpacked. Save the sheet as CSV."
        )


def _open(data: bytes, name: str, *, formulas: bool) -> Any:
    try:
        from openpyxl import load_workbook
    except ImportError:
        raise ConfigError(
            f'{name} is a workbook. Install rsta with its xlsx extra (pip install ".[xlsx]"), or save the sheet as CSV.'
        ) from None
    book = load_workbook(io.BytesIO(data), read_only=True, data_only=not formulas, keep_links=False)
    for sheet in book.worksheets:
        sheet.reset_dimensions()  # Many exporters state too small a range.
    return book


def _read(data: bytes, name: str, keys: Sequence[str], title: str | None) -> Grid:
    hollow_columns: set[int] = set()
    with closing(_open(data, name, formulas=False)) as book:
        sheet, at = _choose(book, name, keys, title)
        grid = Grid(name, "row")
        rows = islice(_rows(sheet, hollow_columns), at, None)
        grid.add_sheet(next(rows)[1], rows, keys)
        if hollow_columns:
            with closing(_open(data, name, formulas=True)) as source:
                _check_formulas(sheet, source[sheet.title], at + 1, name)
    return grid


def _choose(book: Any, name: str, keys: Sequence[str], title: str | None) -> tuple[Any, int]:
    """The sheet, and the position of its header."""
    titles = [sheet.title for sheet in book.worksheets]
    if title is None:
        sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    else:
        sheets = [sheet for sheet in book.worksheets if sheet.title.strip().lower() == title.strip().lower()]
        if not sheets:
            hint = did_you_mean(title, titles)
            raise ConfigError(f"{name} has no sheet {title!r}.{hint} Set `sheet` to one of: {', '.join(titles)}.")
    heads = [(sheet, list(islice(_rows(sheet, set()), HEADER_ROWS))) for sheet in sheets]
    fitting = [(sheet, at) for sheet, head in heads if (at := find_header(head, keys)) is not None]
    if len(fitting) > 1:
        listed = ", ".join(sheet.title for sheet, _ in fitting)
        raise ConfigError(f"{name} has several sheets that could be meant. Set `sheet` to one of: {listed}.")
    if not fitting:
        headers = [names_in(head[at][1]) for _, head in heads if (at := find_header(head, ())) is not None]
        headers = [header for header in headers if not set(keys) <= set(header)]
        raise missing_keys(name, keys, max(headers, key=len, default=[]))
    return fitting[0]


def _rows(sheet: Any, hollow_columns: set[int]) -> Iterator[Row]:
    """Notes the columns that may hide an uncalculated formula, since finding out takes a second reading."""
    for line, cells in enumerate(sheet.iter_rows(), 1):
        values = [_value(cell) for cell in cells]
        if None in values:
            hollow_columns.update(cell.column for cell in cells if _has_no_result(cell))
        while values and values[-1] is None:
            values.pop()
        yield line, values


def _value(cell: Any) -> Json:
    value = cell.value
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()  # A workbook has no dates without a time.
    if type(value) is int and value >= 0 and len(shown := cell.number_format or "") > 1 and not shown.strip("0"):
        return str(value).zfill(len(shown))  # The format 000 is how a spreadsheet keeps the zeros of 007.
    return to_cell(value)


def _has_no_result(cell: Any) -> bool:
    """The cell is in the file but holds nothing: it has only a style, or a formula that was never calculated."""
    return cell.value is None and cell.data_type == "n" and hasattr(cell, "column")


def _check_formulas(results: Any, formulas: Any, header_row: int, name: str) -> None:
    for values, sources in islice(zip(results.iter_rows(), formulas.iter_rows(), strict=True), header_row, None):
        for value, source in zip(values, sources, strict=True):
            if source.data_type == "f" and _has_no_result(value):
                raise ConfigError(
                    f"{name}, cell {source.coordinate}: the formula was never calculated. "
                    "Open the workbook in a spreadsheet program and save it, or store values."
                )
