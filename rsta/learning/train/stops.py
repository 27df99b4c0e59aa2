"""Trains the correction of `finish` and `abstain`, on the successful trajectories whose last step is known."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import lightgbm
import numpy as np

from rsta.core.inventory import Candidate
from rsta.learning.train.boosting import COMMON, dataset
from rsta.learning.train.labels import TakenStep
from rsta.rankers.learned.features import DecisionFeatures
from rsta.rankers.learned.linear import words_of
from rsta.rankers.learned.stops import Stops, odds_of_stopping, stop_row
from rsta.rankers.learned.tables import Row, Vocabulary
from rsta.store.history import Recorded

_SETTINGS = COMMON | {"objective": "binary", "num_leaves": 8, "min_data_in_leaf": 10, "learning_rate": 0.2}
_SETTINGS |= {"lambda_l2": 1}
_TREES, _LEAST_OF_EACH, _LEAST_TASKS, _MOST_WORDS = 50, 20, 2, 4_000


class StopExample(NamedTuple):
    """One moment of a successful run, and whether the agent stopped there."""

    task: str
    row: Row
    odds: float
    words: frozenset[str]
    stopped: bool


def stops(move: TakenStep) -> bool:
    """Whether the step was to finish or to abstain altogether."""
    return move.step.object is None and move.step.mode in ("finish", "abstain")


def to_the_end(record: Recorded, moves: Sequence[TakenStep]) -> list[TakenStep]:
    """The moves after slates, with the stop. Empty if that is unknown: an agent need not report its last call."""
    known, last = [move for move in moves if move.decision], record.decisions[-1] if record.decisions else None
    if known and stops(known[-1]):
        return known
    if (
        last
        and record.calls
        and record.calls[-1].created_at <= last.state.now
        and not (known and known[-1].decision is last)
    ):
        return [*known, TakenStep(Candidate("finish", None), last, last.ranking, last.state)]
    return []


def stop_example(move: TakenStep, decision_features: DecisionFeatures, task: str) -> StopExample:
    words = frozenset(word for _, said in decision_features.state.recent_turns(2) for word in words_of(said.text))
    return StopExample(
        task, stop_row(decision_features), odds_of_stopping(decision_features.ranking.chances), words, stops(move)
    )


def common_words(by_task: Iterable[tuple[str, Iterable[str]]]) -> frozenset[str]:
    """The commonest words among those that several tasks use."""
    tasks = Counter(word for _, word in sorted({(task, word) for task, words in by_task for word in words}))
    return frozenset(word for word, count in tasks.most_common(_MOST_WORDS) if count >= _LEAST_TASKS)


def train_stops(examples: Sequence[StopExample]) -> Stops | None:
    """Trains the model of when to stop; None if there are too few examples of either kind."""
    target = np.array([example.stopped for example in examples], dtype=float)
    if min(target.sum(), len(target) - target.sum()) < _LEAST_OF_EACH:
        return None
    rows = [example.row for example in examples]
    vocabulary = Vocabulary.of(rows)
    data = dataset(vocabulary.matrix(rows), target, vocabulary.categorical)
    data.set_init_score(np.array([example.odds for example in examples]))
    words = common_words((example.task, example.words) for example in examples)
    return Stops(lightgbm.train(_SETTINGS, data, _TREES), vocabulary, words)
