"""Turns rows of named values into a matrix. Which names exist depends on the service, so a model keeps its own list."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np

from rsta.core.values import Floats

Row: TypeAlias = dict[str, float | str]
"""A name that ends in `=` holds text, and any other a number."""

MAX_COLUMNS, MAX_CATEGORIES = 200, 250
_LEAST_ROWS = 3


@dataclass(frozen=True)
class Vocabulary:
    names: list[str]
    categories: dict[str, list[str]]

    @classmethod
    def of(cls, rows: Sequence[Row]) -> "Vocabulary":
        """The commonest names and values. What is too rare to learn from counts as absent."""
        names: Counter[str] = Counter()
        texts: dict[str, Counter[str]] = defaultdict(Counter)
        for row in rows:
            names.update(row.keys())
            for name, value in row.items():
                if isinstance(value, str):
                    texts[name][value] += 1
        categories = {name: _commonest(counts, MAX_CATEGORIES) for name, counts in texts.items()}
        usable = Counter({name: count for name, count in names.items() if categories.get(name) != []})
        kept = _commonest(usable, MAX_COLUMNS)
        return cls(kept, {name: categories[name] for name in kept if name in categories})

    @property
    def categorical(self) -> list[int]:
        return [at for at, name in enumerate(self.names) if name in self.categories]

    @cached_property
    def _places(self) -> dict[str, tuple[int, dict[str, int]]]:
        return {
            name: (at, {value: code for code, value in enumerate(self.categories.get(name, ()))})
            for at, name in enumerate(self.names)
        }

    def matrix(self, rows: Sequence[Row]) -> Floats:
        matrix, places = np.empty((len(rows), len(self.names)), dtype=np.float32), self._places
        absent = [math.nan] * len(self.names)
        for at, row in enumerate(rows):
            cells = absent.copy()
            for name, value in row.items():
                if place := places.get(name):
                    cells[place[0]] = place[1].get(value, math.nan) if isinstance(value, str) else value
            matrix[at] = cells
        return matrix


def _commonest(counts: Counter[str], most: int) -> list[str]:
    return sorted(sorted((key for key in counts if counts[key] >= _LEAST_ROWS), key=lambda k: (-counts[k], k))[:most])
