"""Corrects the bundled model's chance that nothing is left to do, from where this service's successful runs ended."""

from dataclasses import asdict, dataclass, replace
from math import exp, log

import lightgbm
import numpy as np

from rsta.core.inventory import Chances
from rsta.core.values import JsonObject
from rsta.rankers.learned.features import DecisionFeatures
from rsta.rankers.learned.linear import words_of
from rsta.rankers.learned.tables import Row, Vocabulary

_SURE, _SERVED = 0.99, 0.9
_WELL_KNOWN = 0.8
"""With this share of a request's words known from successful runs, the correction counts in full."""


def odds_of_stopping(chances: Chances) -> float:
    """As a logarithm, which the trees add to."""
    chance = min(max(chances.done + chances.nothing_fits, 1 - _SURE), _SURE)
    return log(chance / (1 - chance))


def stop_row(decision: DecisionFeatures) -> Row:
    row = decision.context | {"odds": odds_of_stopping(decision.ranking.chances)}
    row["task_words"] = len(words_of(decision.state.said[0][1].text)) if decision.state.said else 0
    return row


def _familiar(decision: DecisionFeatures, known: frozenset[str]) -> float:
    """From 0 to 1: by the task's words and the latest, whichever are less known."""
    said = (words_of(utterance.text) for _, utterance in decision.state.recent_turns(2))
    shares = [len(known.intersection(words)) / len(words) for words in said if words]
    return min(1.0, min(shares, default=0.0) / _WELL_KNOWN) ** 4


def after_all_served(decision: DecisionFeatures, chances: Chances, words: frozenset[str]) -> Chances:
    """`words` are those of requests that the bundled model would have turned down, and that a call then served."""
    if decision.state.steps or not words or not (going := sum(chances.right)):
        return chances
    moved = _SERVED * _familiar(decision, words) * chances.nothing_fits
    right = [one * (1 + moved / going) for one in chances.right]
    return replace(chances, right=right, nothing_fits=chances.nothing_fits - moved)


@dataclass(frozen=True)
class Stops:
    booster: lightgbm.Booster
    vocabulary: Vocabulary
    words: frozenset[str]
    """Those that several successful tasks had. A log holds few requests that nothing fits, so says nothing of them."""

    def correct(self, decision: DecisionFeatures, chances: Chances) -> Chances:
        stopping, going = chances.done + chances.nothing_fits, sum(chances.right)
        if not (stopping and going):
            return chances
        familiar = _familiar(decision, self.words)
        raw = self.booster.predict(self.vocabulary.matrix([stop_row(decision)]), raw_score=True, num_threads=1)
        chance = 1 / (1 + exp(-odds_of_stopping(chances) - float(np.asarray(raw)[0])))
        chance = familiar * chance + (1 - familiar) * stopping
        return replace(
            chances,
            right=[one * (1 - chance) / going for one in chances.right],
            done=chances.done * chance / stopping,
            nothing_fits=chances.nothing_fits * chance / stopping,
        )

    def as_json(self) -> JsonObject:
        stored = {"vocabulary": asdict(self.vocabulary), "words": sorted(self.words)}
        return stored | {"trees": self.booster.model_to_string()}

    @classmethod
    def from_json(cls, stored: JsonObject) -> "Stops":
        booster = lightgbm.Booster(model_str=stored["trees"])
        return cls(booster, Vocabulary(**stored["vocabulary"]), frozenset(stored["words"]))
