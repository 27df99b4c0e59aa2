"""A linear model over the terms of a text. It takes the place of a word list, and is learned from recorded runs."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import exp

BIAS = ""


@dataclass(frozen=True, eq=False)
class TermClassifier:
    """Answers several yes-or-no questions at once, each by logistic regression."""

    weights: dict[str, list[float]]
    """By term, what it adds to the log-odds of each answer. `BIAS` is in every text."""

    def chances(self, terms: Iterable[str]) -> tuple[float, ...]:
        rows = [self.weights[term] for term in sorted({BIAS, *terms}) if term in self.weights]
        return tuple(1 / (1 + exp(-max(-30.0, sum(column)))) for column in zip(*rows, strict=True))
