"""A moment is one state of a trajectory, with what rightly came next."""

import gzip
import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, TypeAlias

from rsta.candidates.catalog import Catalog
from rsta.core.state import Event
from rsta.core.values import Json, compact, digest
from rsta.sources.tools.tool_lists import read_tools

Next: TypeAlias = Literal["call", "ask", "nothing_fits", "done", "no_call", "call_or_ask"]
"""`no_call` and `call_or_ask` stand where the data does not tell two of the others apart."""
Accepted: TypeAlias = dict[str, list[Json]]
"""The right values of each parameter."""

FOLDS = 3


@dataclass(frozen=True)
class Moment:
    source: str
    task: str
    catalog: Catalog
    events: tuple[Event, ...]
    next: Next
    tools: dict[str, float] = field(default_factory=dict)
    """The right next tools, each with its share of the credit."""
    arguments: dict[str, Accepted] = field(default_factory=dict)
    """By tool, the arguments of its next call, however far off that is."""
    weight: float = 1.0
    with_encoder: bool = True
    succeeded: bool = True
    borrows: str = ""
    """Another source whose tools it uses, so that leaving that one out leaves this moment out too."""


def fold_of(task: str) -> int:
    return int(digest(task), 16) % FOLDS


def one_in(count: int, *parts: object) -> bool:
    """A repeatable draw."""
    return int(digest(repr(parts)), 16) % count == 0


def read_lines(path: Path) -> Iterator[Json]:
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        yield from map(json.loads, lines)


_catalogs: dict[str, Catalog] = {}


def catalog_of(entries: list[Json]) -> Catalog:
    key = digest(compact(entries))
    if key not in _catalogs:
        _catalogs[key] = Catalog(*read_tools(entries))
    return _catalogs[key]
