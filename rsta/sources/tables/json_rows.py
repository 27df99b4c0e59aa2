"""Rows from JSON Lines, or from one JSON document that holds objects in a list or by id."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from rsta.core.errors import ConfigError, did_you_mean
from rsta.core.files.json_values import DECODER, explain, json_error
from rsta.core.values import Json, JsonObject
from rsta.sources.tables.cells import column_name
from rsta.sources.tables.grid import Grid

_START = re.compile(r'\s*(?:\{\s*["}]|\[\s*(?:\{|\]\s*\Z))')
_SPACE = re.compile(r"\s*")


def looks_like_json(head: Sequence[str]) -> bool:
    return bool(_START.match("".join(line[:200] for line in head)))


def read_json_rows(head: Sequence[str], rest: Iterable[str], name: str, keys: Sequence[str]) -> Grid:
    """`head` holds the first lines, and `rest` the others."""
    filled = [line.strip() for line in head if line.strip()]
    spread_out = filled and (filled[0].startswith("[") or filled[0].endswith(("{", "[")))
    if spread_out or (len(filled) == 1 and filled[0].endswith("}")):
        grid = Grid(name, "record")
        values: Iterable[tuple[int, Json]] = _listed("".join(chain(head, rest)), name, keys)
    else:
        grid = Grid(name, "line")
        values = _by_line(chain(head, rest), grid)
    grid.add_records(_objects(values, grid))
    return grid


def rows_under(document: Json, path: str, name: str, keys: Sequence[str]) -> Grid:
    """Reads the rows that stand under a dotted path in a document."""
    rest = path.removeprefix(".")
    while rest:
        known = list(document) if isinstance(document, dict) else []
        part, _, rest = (rest, "", "") if rest in known else rest.partition(".")  # a key may hold a dot itself
        if part not in known:
            there = f"The keys there are {', '.join(known[:10])}." if known else "There are no keys there."
            raise ConfigError(f"{name} has no {part!r} on the path {path}.{did_you_mean(part, known[:1_000])} {there}")
        document = document[part]
    if not isinstance(document, dict | list):
        raise ConfigError(f"{name} has a single value at {path}. Give the path of a list of rows, or of rows by id.")
    grid = Grid(name, "record")
    rows = _by_id(document, keys) if isinstance(document, dict) else document
    grid.add_records(_objects(enumerate(rows, 1), grid))
    return grid


def _by_id(rows: JsonObject, keys: Sequence[str]) -> list[JsonObject]:
    """Each id fills the key column of a row that has none. A bare value is a row with the column `value`."""
    found = []
    for id, row in rows.items():
        row = row if isinstance(row, dict) else {"value": row}
        found.append(row if not keys or keys[0] in map(column_name, row) else {keys[0]: id} | row)
    return found


def _by_line(lines: Iterable[str], grid: Grid) -> Iterator[tuple[int, Json]]:
    for line, text in enumerate(lines, 1):
        # Files joined end to end keep their byte order marks, and lines cut from a list their commas.
        if text := text.strip().lstrip("\ufeff").removesuffix(","):
            try:
                yield line, DECODER.decode(text)
            except (ValueError, RecursionError) as error:
                problem = explain(error)[1]
                grid.skip(line, problem[0].upper() + problem[1:], text)


def _listed(text: str, name: str, keys: Sequence[str]) -> Iterator[tuple[int, Json]]:
    """The entries of a list, of the one list in a wrapper such as {"items": [...]}, or objects one after another."""
    values: list[Json] = []
    at = 0
    while (space := _SPACE.match(text, at)) and space.end() < len(text):
        try:
            value, at = DECODER.raw_decode(text, space.end())
        except (ValueError, RecursionError) as error:
            raise json_error(error, name) from None
        values.extend(value if isinstance(value, list) else [value])
    if (
        len(values) == 1
        and isinstance(values[0], dict)
        and not (keys and set(keys) <= set(map(column_name, values[0])))
    ):
        lists = [v for v in values[0].values() if isinstance(v, list) and (not v or isinstance(v[0], dict))]
        lists = [entries for entries in lists if entries] or lists
        if len(lists) == 1:
            values = lists[0]
        elif values[0] and all(isinstance(row, dict) for row in values[0].values()):
            _refuse_wrapper(values[0], name)
            values = _by_id(values[0], keys)
    return enumerate(values, 1)


def _refuse_wrapper(rows: JsonObject, name: str) -> None:
    """Read as rows by id, {"orders": {"o1": {...}}} would leave every order without a row."""
    for id, row in rows.items():
        if row and all(isinstance(inner, dict) for inner in row.values()):
            raise ConfigError(
                f"{name}: {id!r} may be one row or a table of rows. "
                f"For a signal, write `path: {id}` if it is the table, or `path: .` if it is a row."
            )


def _objects(values: Iterable[tuple[int, Json]], grid: Grid) -> Iterator[tuple[int, JsonObject]]:
    for line, value in values:
        if isinstance(value, dict):
            yield line, value
        else:
            grid.skip(line, 'It is not a JSON object. Write each row as {"column": value, ...}.', str(value))
