"""Brings utilities to the units in which value is learned."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rsta.core.utility import Weights
from rsta.learning.train.episodes import Episode

_CUT_AT, FAR_OUT = 2, 10
"""In completed tasks, from the median utility."""
_RARE_PERCENT = 2.5


@dataclass(frozen=True)
class Scale:
    """The range and spread by which utilities are normalised."""

    low: float
    high: float
    """The rarest extremes count as these, or a few costs in money would leave nothing else to be seen."""
    spread: float
    """Small differences, as of cost among successes, are not blown up to look large."""

    @classmethod
    def of(cls, episodes: Sequence[Episode], weights: Weights) -> "Scale":
        utilities, reach = _utilities(episodes), _CUT_AT * weights.completion
        low, usual, high = np.percentile(utilities, [_RARE_PERCENT, 50, 100 - _RARE_PERCENT], method="nearest").tolist()
        low, high = min(low, usual - reach), max(high, usual + reach)
        return cls(low, high, max(float(utilities.clip(low, high).std()), weights.completion / 2))

    def __call__(self, utility: float) -> float:
        return min(max(utility, self.low), self.high) / self.spread


def _utilities(episodes: Sequence[Episode]) -> NDArray[np.float64]:
    return np.array([episode.ending.utility for episode in episodes if episode.ending.utility is not None] or [0.0])


def far_out(episodes: Sequence[Episode], weights: Weights) -> int:
    """How many utilities lie far from the median."""
    utilities = _utilities(episodes)
    return int((abs(utilities - np.median(utilities)) > FAR_OUT * weights.completion).sum())
