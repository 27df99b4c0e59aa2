"""Choose so many items of each category, for the most worth and compatibility, within a budget."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from rsta.core.locks import cached_property

Numbers = NDArray[np.float64]
_PER_UNIT = 10_000


@dataclass(frozen=True)
class BundleProblem:
    """The choice of a bundle, as arrays for a solver."""

    worth: Numbers
    """Relevance less cost."""
    prices: Numbers
    pairs: Numbers
    """What two items add to each other. Symmetric, and minus infinity for two that must not meet."""
    categories: Sequence[Sequence[int]]
    """No item is in two."""
    counts: Sequence[int]
    budget: float = math.inf

    @cached_property
    def costs(self) -> Numbers:
        """Whole numbers, so that 0.1 and 0.2 fit a budget of 0.3, and nothing more does."""
        return np.ceil(np.round(self.prices * _PER_UNIT, 3))

    @cached_property
    def limit(self) -> float:
        return float(np.floor(np.round(self.budget * _PER_UNIT, 3)))

    def value(self, chosen: Sequence[int]) -> float:
        return float(sum(self.worth[at] for at in chosen) + sum(self.pairs[pair] for pair in combinations(chosen, 2)))

    def allows(self, chosen: Sequence[int]) -> bool:
        whole = [len(set(chosen).intersection(members)) for members in self.categories] == list(self.counts)
        return whole and bool(self.costs[list(chosen)].sum() <= self.limit) and self.value(chosen) > -math.inf
