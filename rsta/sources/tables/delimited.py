"""CSV and its relatives: finding the delimiter, and keeping a broken row from harming the next."""

import csv
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice

from rsta.core.errors import ConfigError
from rsta.core.values import Json
from rsta.sources.tables.cells import trimmed
from rsta.sources.tables.grid import HEADER_ROWS, Grid, Row, find_header, missing_keys, names_in

MAX_CELL_CHARACTERS = 16 << 20

_DELIMITERS = ",;\t|"
_STATED = re.compile(r'"?sep=([^"\n])"?[,;\t ]*\n?', re.IGNORECASE)
_MAX_REREAD_LINES = 5_000_000


def read_delimited(text: Iterator[str], name: str, keys: Sequence[str]) -> Grid:
    """Reads CSV or the like, finding its delimiter and its header row."""
    # The limit belongs to the process, so it is only ever raised. HTML descriptions outgrow the default.
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_CHARACTERS))
    head = list(islice(text, 2 * HEADER_ROWS))
    delimiters = _DELIMITERS
    if head and (stated := _STATED.fullmatch(head[0])):
        delimiters, head[0] = stated[1], "\n"
    delimiter, (header_line, header) = _layout(head, delimiters, name, keys)
    # Semicolons and tabs are what spreadsheets save where the comma is the decimal mark.
    grid = Grid(name, "line", point_is_usual=delimiter == ",")
    lines = islice(chain(head, text), header_line - 1, None)
    rows = _rows(lines, header_line, delimiter, name, grid.skip)
    next(rows)
    grid.add_sheet(header, _fitting(rows, header, delimiter, grid), keys)
    return grid


def _layout(head: list[str], delimiters: str, name: str, keys: Sequence[str]) -> tuple[str, Row]:
    """The delimiter under which the header has the keys and the rows agree with it, and that header."""
    trials = {d: list(islice(_rows(head, 1, d, name, lambda *_: None), HEADER_ROWS + 20)) for d in delimiters}

    def best(wanted: Sequence[str]) -> tuple[str, Row] | None:
        found = {d: at for d, rows in trials.items() if (at := find_header(rows[:HEADER_ROWS], wanted)) is not None}

        def fit(delimiter: str) -> tuple[bool, int, int]:
            (_, header), *below = trials[delimiter][found[delimiter] :]
            return len(header) > 1, sum(len(cells) == len(header) for _, cells in below), len(header)

        delimiter = max(found, key=fit, default=None)
        return None if delimiter is None else (delimiter, trials[delimiter][found[delimiter]])

    if layout := best(keys):
        return layout
    # A header with some of the keys is a better guide to what the file has than one picked by its looks.
    nearest = next(filter(None, map(best, [*([key] for key in keys), []])), None)
    raise missing_keys(name, keys, names_in(nearest[1][1]) if nearest else [])


def _rows(
    lines: Iterable[str], first: int, delimiter: str, name: str, skip: Callable[[int, str, str], None]
) -> Iterator[Row]:
    """After a quote that never closes, reading starts again on the next line, so that only one row is lost."""
    source = iter(lines)
    again: deque[str] = deque()
    taken: list[str] = []

    def feed() -> Iterator[str]:
        while (text := again.popleft() if again else next(source, None)) is not None:
            taken.append(text)
            yield text

    line, reread = first, 0
    while True:
        try:
            for cells in csv.reader(feed(), delimiter=delimiter, skipinitialspace=True, strict=True):
                yield line, list(map(trimmed, cells))
                line += len(taken)
                taken.clear()
        except csv.Error:
            if (mended := _loosely_quoted(taken[0], delimiter)) is not None:
                yield line, mended
            else:
                skip(line, 'A quote is not closed. Close it, and double any quote inside a cell ("").', taken[0])
            reread += len(taken) - 1
            if reread > _MAX_REREAD_LINES:
                raise ConfigError(f"{name}, line {line}: too many quotes are not closed. Export it again.") from None
            again.extendleft(reversed(taken[1:]))
            line += 1
            taken.clear()
        else:
            return


def _loosely_quoted(text: str, delimiter: str) -> list[Json] | None:
    """A line whose quotes pair up but break the rules, as in `"Big" mug` or with a space after the last one."""
    mark = re.escape(delimiter)
    cell = re.compile(rf' *"((?:[^"]|"")*+)" *(?:{mark}|\Z)|([^{mark}]*)(?:{mark}|\Z)')
    cells: list[Json] = []
    for found in cell.finditer(text.rstrip("\n")):
        quoted, bare = found.groups()
        if quoted is None and bare.lstrip().startswith('"') and bare.count('"') == 1:
            return None
        cells.append(trimmed(bare if quoted is None else quoted.replace('""', '"')))
        if not found[0].endswith(delimiter):
            break
    return cells


def _fitting(rows: Iterable[Row], header: list[Json], delimiter: str, grid: Grid) -> Iterator[Row]:
    width, named = len(header), len(header) - header.count(None)
    for line, cells in rows:
        if len(cells) > width and any(cells[width:]):
            grid.skip(
                line,
                f"It has {len(cells)} cells and the header has {width}. Quote any cell that holds {delimiter!r}.",
                delimiter.join(cell or "" for cell in cells),
            )
        elif len(cells) == 1 and named > 1 and cells[0]:
            grid.skip(
                line, f"It has 1 cell and the header has {width}. Separate the cells with {delimiter!r}.", cells[0]
            )
        else:
            yield line, cells if len(cells) <= width else cells[:width]
