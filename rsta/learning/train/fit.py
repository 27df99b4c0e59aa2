"""Trains the fit model: which tool successful runs called next, boosted on from the bundled score."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import lightgbm
import numpy as np
from numpy.typing import NDArray

from rsta.core.values import Floats
from rsta.learning.train.boosting import COMMON, dataset
from rsta.learning.train.choices import Choices, Numbers
from rsta.learning.train.labels import TakenStep
from rsta.learning.train.linear import train_linear
from rsta.learning.train.stops import common_words
from rsta.oversight.hazards import DOUBTS
from rsta.rankers.learned.features import DecisionFeatures, directions
from rsta.rankers.learned.fit import Fit, prior_of, tool_rows
from rsta.rankers.learned.linear import Cues, cues_of, words_of
from rsta.rankers.learned.tables import Row, Vocabulary
from rsta.rankers.model import columns_of

MOST_DECISIONS = 12_000
_LEAST_EXAMPLES = 10
PLACES = 5
# Random split points cannot single out one task by its exact scores.
_SETTINGS = COMMON | {"extra_trees": True, "num_leaves": 15, "min_data_in_leaf": 10, "feature_fraction": 0.3}
_FEWEST_TREES, _MOST_TREES, _ROWS_TIMES_TREES = 40, 120, 10_000_000
_WHOLE_RATE = 12
"""Shared out among the trees. A large log takes fewer and longer steps, which bounds the time."""


@dataclass(frozen=True, slots=True)
class Example:
    """One decision of a successful run, with the tool that was called, as the fit model trains on it."""

    task: str
    tools: tuple[str, ...]
    values: NDArray[np.float16]
    prior: Floats
    rows: list[Row]
    places: NDArray[np.intp]
    """Where each tool stood in the slate, from 1; 0 if it was not shown."""
    called: int
    weight: float
    cues: Cues
    checks: frozenset[str] = frozenset()
    """The tools that checked a declared or learned risk here."""
    turned_down: tuple[str, ...] = ()
    """The request's words, if this was its first call and the bundled model thought that nothing fits."""


def called_row(move: TakenStep) -> int | None:
    """The tool's row, if this call went well or this question for it was answered, among several tools."""
    tools, name = move.ranking.features.objects, move.step.tool or move.step.object
    return tools.index(name) if move.mishap is False and name in tools and len(tools) > 1 else None


def places_of(move: TakenStep) -> NDArray[np.intp]:
    """See `Example.places`."""
    ranking, length = move.ranking, len(move.decision.propensities) if move.decision else 0
    order = list(
        dict.fromkeys(ranking.inventory[at].tool or ranking.inventory[at].object for at in ranking.order[:length])
    )
    return np.array([min(order.index(name) + 1, PLACES) if name in order else 0 for name in ranking.features.objects])


def example_of(
    move: TakenStep, decision_features: DecisionFeatures, features: list[str], task: str, weight: float
) -> Example | None:
    """A taken step as a training example; None if it called no tool that its slate ranked."""
    if (called := called_row(move)) is None or move.decision is None:
        return None
    ranking = move.ranking
    tools, places = ranking.features.objects, places_of(move)
    values = columns_of(ranking.features, features).astype(np.float16)
    prior = prior_of(decision_features.ranking.chances)
    checks = frozenset(s.object or "" for s in ranking.inventory if s.mode == "verify" and s.detects.keys() - DOUBTS)
    checks |= {check.tool for check in decision_features.checks}
    state, chances = decision_features.state, decision_features.ranking.chances
    words = words_of(state.latest_words) if not state.steps and chances.nothing_fits > chances.right[called] else ()
    cues = cues_of(state, decision_features.verdicts)
    return Example(
        task, tools, values, prior, tool_rows(decision_features), places, called, weight, cues, checks, words
    )


def train_fit(examples: Sequence[Example], features: list[str], risk_signals: Mapping[str, bool]) -> Fit | None:
    """Trains the fit model; None if there is too little to learn from."""
    checks = frozenset(name for example in examples for name in example.checks)
    if len(examples) < _LEAST_EXAMPLES:
        return None
    choices = Choices([len(e.tools) for e in examples], [e.called for e in examples], [e.weight for e in examples])
    weight, prior = choices.by_row(choices.weights), np.concatenate([example.prior for example in examples])
    offset = prior + _pull_of_places(choices, prior, np.concatenate([example.places for example in examples]))
    tools = [name for example in examples for name in example.tools]
    # The trees see what the linear model makes of a task that is new to it, or they would trust it too far.
    linear, usual = train_linear(choices, offset, tools, [e.cues for e in examples], [e.task for e in examples])

    def objective(raw: Numbers, _: lightgbm.Dataset) -> tuple[Numbers, Numbers]:
        chance = choices.chances(offset + usual + raw)
        return weight * (chance - choices.target), weight * np.maximum(chance * (1 - chance), 1e-3)

    rows = [row for example in examples for row in example.rows]
    vocabulary = Vocabulary.of(rows)
    values = np.concatenate([example.values for example in examples])
    of_linear = np.column_stack([usual, choices.chances(prior + usual)]).astype(np.float32)
    matrix = np.column_stack([values, prior, vocabulary.matrix(rows), of_linear])
    own = len(features) + 1
    rising = [0] * own + directions(vocabulary.names, risk_signals) + [0, 0]
    data = dataset(matrix, choices.target, [own + at for at in vocabulary.categorical])
    trees = max(_FEWEST_TREES, min(_ROWS_TIMES_TREES // len(matrix), _MOST_TREES))
    settings = {"objective": objective, "monotone_constraints": rising, "learning_rate": _WHOLE_RATE / trees}
    booster = lightgbm.train(_SETTINGS | settings, data, trees)
    seen = {(e.task, e.tools[row]) for e in examples for row in (e.called, int(e.prior.argmax()))}
    served = common_words((example.task, example.turned_down) for example in examples)
    tasks = dict(sorted(Counter(tool for _, tool in seen).items()))
    return Fit(booster, features, vocabulary, tasks, linear, checks=checks, served=served)


def _pull_of_places(choices: Choices, prior: Floats, places: NDArray[np.intp]) -> Numbers:
    """Agents take what is shown first. That pull is left out when serving, or the model would learn its own order."""
    weight, pull = choices.by_row(choices.weights), np.zeros(PLACES + 1)
    for _ in range(40 if places.any() else 0):
        chances = choices.chances(prior + pull[places])
        taken, expected = (np.bincount(places, weight * of, PLACES + 1) for of in (choices.target, chances))
        pull += 0.5 * np.log((taken + 0.5) / (expected + 0.5))
    return np.asarray(pull[places])
