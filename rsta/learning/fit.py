"""Trains the fit model: which tool successful runs called next, boosted on from the bundled score."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import lightgbm
import numpy as np
from numpy.typing import NDArray

from rsta.core.values import Floats
from rsta.learning.boosting import COMMON, dataset
from rsta.learning.moves import Move
from rsta.rankers.learned.fit import Fit, columns_of, prior_of, tool_rows
from rsta.rankers.learned.scenes import Scene, directions
from rsta.rankers.learned.tables import Row, Vocabulary

MOST_DECISIONS = 12_000
_LEAST_EXAMPLES = 10
_PLACES = 5
_SETTINGS = COMMON | {"learning_rate": 0.1, "num_leaves": 15, "min_data_in_leaf": 10, "feature_fraction": 0.5}
_TREES = 120


@dataclass(frozen=True, slots=True)
class Example:
    task: str
    tools: tuple[str, ...]
    values: NDArray[np.float16]
    prior: Floats
    rows: list[Row]
    places: NDArray[np.intp]
    """Where each tool stood in the slate, from 1; 0 if it was not shown."""
    called: int
    weight: float


def called_row(move: Move) -> int | None:
    """The tool's row, if this was a call that went well and the tool was among several retrieved."""
    tools, name = move.ranking.features.objects, move.step.tool or move.step.object
    return tools.index(name) if move.mishap is False and name in tools and len(tools) > 1 else None


def example_of(move: Move, scene: Scene, features: list[str], task: str, weight: float) -> Example | None:
    if (called := called_row(move)) is None or move.decision is None:
        return None
    ranking = move.ranking
    shown = [ranking.inventory[at] for at in ranking.order[: len(move.decision.propensities)]]
    order = list(dict.fromkeys(step.tool or step.object for step in shown))
    tools = ranking.features.objects
    places = np.array([min(order.index(name) + 1, _PLACES) if name in order else 0 for name in tools])
    values = columns_of(ranking.features, features).astype(np.float16)
    return Example(task, tools, values, prior_of(scene.ranking.chances), tool_rows(scene), places, called, weight)


def train_fit(examples: Sequence[Example], features: list[str], risk_signals: Mapping[str, bool]) -> Fit | None:
    if len(examples) < _LEAST_EXAMPLES:
        return None
    sizes = np.array([len(example.tools) for example in examples])
    starts = np.cumsum(sizes) - sizes
    target = np.zeros(sizes.sum())
    target[starts + [example.called for example in examples]] = 1
    weights = np.array([example.weight for example in examples])
    weight = np.repeat(weights / weights.mean(), sizes)
    prior = np.concatenate([example.prior for example in examples])

    def chances(raw: NDArray[Any]) -> NDArray[Any]:
        exponent = np.exp(raw - np.repeat(np.maximum.reduceat(raw, starts), sizes))
        return np.asarray(exponent / np.repeat(np.add.reduceat(exponent, starts), sizes))

    # Agents take what is shown first. That pull is estimated first and left out when serving, or the model would
    # learn its own order back.
    places, pull = np.concatenate([example.places for example in examples]), np.zeros(_PLACES + 1)
    for _ in range(40 if places.any() else 0):
        taken, expected = (
            np.bincount(places, weight * of, _PLACES + 1) for of in (target, chances(prior + pull[places]))
        )
        pull += 0.5 * np.log((taken + 0.5) / (expected + 0.5))
    offset = prior + pull[places]

    def objective(raw: NDArray[Any], _: lightgbm.Dataset) -> tuple[NDArray[Any], NDArray[Any]]:
        chance = chances(offset + raw)
        return weight * (chance - target), weight * np.maximum(chance * (1 - chance), 1e-3)

    rows = [row for example in examples for row in example.rows]
    vocabulary = Vocabulary.of(rows)
    values = np.concatenate([example.values for example in examples])
    matrix = np.column_stack([values, prior, vocabulary.matrix(rows)]).astype(np.float32, copy=False)
    own = len(features) + 1
    rising = [0] * own + directions(vocabulary.names, risk_signals)
    data = dataset(matrix, target, [own + at for at in vocabulary.categorical])
    booster = lightgbm.train(_SETTINGS | {"objective": objective, "monotone_constraints": rising}, data, _TREES)
    seen = {(e.task, e.tools[row]) for e in examples for row in (e.called, int(e.prior.argmax()))}
    return Fit(booster, features, vocabulary, dict(sorted(Counter(tool for _, tool in seen).items())))
