"""The lists that a result holds, and the row of one that a value names."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from rsta.candidates.grounding.facts import identity
from rsta.core.locks import cached_property
from rsta.core.state import Step
from rsta.core.text.results import read_structure, structure_of
from rsta.core.text.words import terms
from rsta.core.values import Json, compact
from rsta.oversight.history import named_values
from rsta.oversight.second_look.writes import INDEX, Sort, Value, stems

_MOST_ROWS, _MOST_CELLS, _LONGEST_CELL = 200, 60, 300
LINES = "\n"
"""What the lines of a text stand under."""
NAMING = stems("id name key number title path")
_CELL = re.compile(r"(?<![\w$])\$?([A-Z])\$?(\d{1,5})(?!\w)")
_MONTH = re.compile(r"\d{4}-(0[1-9]|1[0-2])\b")
_MONTHS = terms(
    "January February March April May June July August September October November December", keep_stop_words=True
)
_MARKED_ID = re.compile(r"(?:\bid\W{1,3}|#)(\d{1,4})\b")


def holds(text: str, value: str) -> bool:
    """Whether the value stands in the text, and not as part of a longer word or number."""
    at = text.find(value) if value else -1
    for _ in range(200):
        if at < 0:
            break
        before, after = text[max(at - 1, 0) : at], text[at + len(value) : at + len(value) + 1]
        if not (before.isascii() and before.isalnum()) and not (after.isascii() and after.isalnum()):
            return True
        at = text.find(value, at + 1)
    return False


@lru_cache(maxsize=2_048)
def words_of(text: str) -> frozenset[str]:
    """Its terms, with 03 as 3, and with the name of each date's month."""
    months = (_MONTHS[int(month) - 1] for month in _MONTH.findall(text[:4_000]))
    return frozenset([*(term.lstrip("0") or term for term in terms(text[:4_000])), *months])


@dataclass(frozen=True, eq=False)
class Row:
    """One entry of a list in a result."""

    cells: tuple[tuple[str, str], ...]
    """Its keys, and its values in lower case."""
    under: str = ""
    """The name of its list."""

    @cached_property
    def text(self) -> str:
        return "\n".join(text for _, text in self.cells)

    @cached_property
    def terms(self) -> frozenset[str]:
        return words_of.__wrapped__(self.text)


class Place(NamedTuple):
    """A value of a call, the row that it picks, and the list that has the row."""

    value: Value
    row: Row
    rows: list[Row]

    @property
    def own_terms(self) -> frozenset[str]:
        """Those that not every row has."""
        return self.row.terms - frozenset.intersection(*(row.terms for row in self.rows))


def is_small_number(text: str) -> bool:
    return len(text) < 5 and text.isdigit()


def is_named_by(row: Row, value: Value) -> bool:
    """A small number may stand in any column, so it counts only under a fitting key, or at the start of a line."""
    name = value.name
    if name.partition(".")[0] not in row.text or not row.cells:
        return False
    if is_small_number(name):
        if len(row.cells) == 1:
            marked = _MARKED_ID.search(row.text)
            return marked[1] == name if marked else holds(row.text[: len(name) + 6], name)
        keyed = [text for key, text in row.cells if key.casefold() == value.key.casefold()]
        naming = [text for key, text in row.cells if stems(key) & NAMING] or [text for _, text in row.cells]
        return name in (keyed or naming[:1])
    if "." in name and row.cells[0] == ("id", name.partition(".")[0]):
        return True  # a path into an object
    return any(text == name or ((len(row.cells) == 1 or "/" in text) and holds(text, name)) for _, text in row.cells)


def place_of(value: Value, listings: Iterable[list[Row]]) -> Place | None:
    """In the first list that has the value. None if several rows have it there."""
    counts = stems(value.key) - INDEX if stems(value.key) & INDEX and value.text.isdecimal() else frozenset()
    for rows in (rows for rows in listings if value.sort != Sort.TEXT or rows[0].under == LINES):
        if counts & stems(rows[0].under) and len(value.text) < 4 and int(value.text) < len(rows):
            return Place(value, rows[int(value.text)], rows)
        if own := [row for row in rows if is_named_by(row, value)]:
            return Place(value, own[0], rows) if len(own) == 1 else None
    return None


def cell_places(value: Value, step: Step) -> list[Place]:
    """For a cell of a sheet, its row and its heading in the grid that the step read; for a row's number, that row."""
    found = _CELL.search(value.text) if value.sort == Sort.CELL else None
    if not (grid := _grid(step)) or not (found or is_small_number(value.text)):
        return []
    left, top, rows, columns = grid
    down, across = int(found[2] if found else value.text) - top, ord(found[1]) - left if found else -1
    wanted = ((down - 1, rows[1:]), (across, columns)) if top == 1 else ((down, rows),)
    return [Place(value, listed[at], listed) for at, listed in wanted if 0 <= at < len(listed) and len(listed) > 1]


@lru_cache(maxsize=512)
def _grid(step: Step) -> tuple[int, int, list[Row], list[Row]] | None:
    """Its first column and row, its rows, and its headings."""
    content = structure_of(step)
    nodes = [content, *content.values()] if isinstance(content, dict) else [content]
    grid = next((n for n in nodes if isinstance(n, list) and n and all(isinstance(row, list) for row in n)), None)
    if grid is None:
        return None
    beside = {key: node for key, node in content.items() if node is not grid} if isinstance(content, dict) else {}
    origin = _CELL.search(compact([beside, step.parameters])[:2_000])
    rows, headings = ([_row(entry, "") for entry in entries[:_MOST_ROWS]] for entries in (grid, grid[0]))
    return ord(origin[1] if origin else "A"), int(origin[2]) if origin else 1, rows, headings


@lru_cache(maxsize=512)
def listings_of(step: Step) -> list[list[Row]]:
    """Its lists; and for a text, its paragraphs and lines, which keep what no parser takes for a field."""
    found = list(islice(_lists(structure_of(step), "", 0), 20))
    content = next(iter(step.content.values())) if isinstance(step.content, dict) and step.content else step.content
    if isinstance(content, str):
        text = content[:30_000].strip()
        blocks, lines = text.split("\n---\n" if "\n---\n" in text else "\n\n"), text.split("\n")
        # Two paragraphs are more often a heading and a table than two records.
        for name, pieces in (("", blocks if len(blocks) > 2 or "\n---\n" in text else []), (LINES, lines)):
            found += [rows] if len(rows := [_row(one, name) for one in pieces[:_MOST_ROWS] if one.strip()]) > 1 else []
    return found


@lru_cache(maxsize=512)
def record_of(step: Step) -> Row:
    """A read as one row, which its arguments name. Reads by the same tool make a list."""
    return _row([step.parameters, structure_of(step)], "")


def _lists(node: Json, key: str, depth: int) -> Iterator[list[Row]]:
    if isinstance(node, str) and "\n" in node and depth == 1:  # many servers wrap their text in an object
        node = read_structure(node)
    if depth > 5 or not isinstance(node, dict | list):
        return
    entries = list(islice(node.items() if isinstance(node, dict) else ((key, one) for one in node), _MOST_ROWS))
    for name, inner in entries[:30]:
        yield from _lists(inner, name, depth + 1)
    if len(entries) > 1 and isinstance(node, list):
        yield [_row(entry, key) for _, entry in entries]
    elif len(entries) > 1 and all(isinstance(entry, dict) or "." in name for name, entry in entries):
        yield [_row({"id": name, "": entry}, key) for name, entry in entries]


def _row(entry: Json, key: str) -> Row:
    found = islice(named_values(entry, key), _MOST_CELLS)
    return Row(tuple((name, identity(value)[:_LONGEST_CELL].casefold()) for name, value in found), key[:60])
