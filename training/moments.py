"""A moment is one state of a trajectory, with what rightly came next."""

import gzip
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, TypeAlias

from rsta.candidates.catalog import Catalog
from rsta.core.precedents import Precedents
from rsta.core.state import Event, Step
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
    """By tool, the arguments of its calls that are still to come."""
    weight: float = 1.0
    with_encoder: bool = True
    succeeded: bool = True
    family: str = ""
    """For a recorded service: the name that it shares with those that have a server of its."""
    is_of_a_run: bool = False
    """It was recorded, and not simulated or made from a single request."""
    later: tuple[Step, ...] | None = None
    """For a moment of a whole task: its calls from here on."""
    due: int = 0
    """How many of those come before the principal asks for something else."""
    intent: str = ""
    """What the agent said as it made its move."""
    precedents: Precedents = field(default_factory=Precedents)

    @property
    def group(self) -> str:
        """Moments of different groups share no service."""
        return self.family or self.source


def arguments_of(later: Sequence[Step]) -> dict[str, Accepted]:
    """By tool and parameter, the values of its calls that are still to come."""
    arguments: dict[str, Accepted] = {}
    for step in later:
        accepted: dict[str, list[Json]] = arguments.setdefault(step.object, {})
        for parameter, value in step.parameters.items():
            accepted.setdefault(parameter, []).append(value)
    return arguments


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
