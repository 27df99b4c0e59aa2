"""Many decisions laid end to end, a row for each tool, with a softmax within each decision."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Numbers: TypeAlias = NDArray[Any]


class Choices:
    """Groups rows of tools into decisions, and gives each tool's chance within its own."""

    def __init__(self, sizes: Sequence[int], called: Sequence[int], weights: Sequence[float]) -> None:
        """By decision: how many tools it had, the row of the one that was called, and its weight."""
        self.sizes = np.array(sizes)
        self._starts = np.cumsum(self.sizes) - self.sizes
        self.called = self._starts + called
        self.target = np.zeros(self.sizes.sum())
        self.target[self.called] = 1
        self.weights = np.array(weights) / np.mean(weights)

    def by_row(self, by_decision: Numbers) -> Numbers:
        return np.repeat(by_decision, self.sizes)

    def chances(self, raw: Numbers) -> Numbers:
        exponent = np.exp(raw - self.by_row(np.maximum.reduceat(raw, self._starts)))
        return np.asarray(exponent / self.by_row(np.add.reduceat(exponent, self._starts)))
