"""Fits the four LightGBM models."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import lightgbm
import numpy as np
from numpy.typing import NDArray

from rsta.candidates.grounding.options import CATEGORICAL_VALUE_FEATURES, VALUE_FEATURES
from rsta.core.inventory import Features
from rsta.core.retrieved import Retrieved
from rsta.core.values import Floats
from rsta.rankers.features.fitting import COVERAGE_FEATURES
from rsta.rankers.model import STOPS, Model, softmax
from training.corpus import SERVICES
from training.moments import Moment, fold_of
from training.rows import step_rows

_COMMON = {"verbosity": -1, "seed": 0, "deterministic": True, "force_col_wise": True, "max_bin": 63}
_VALUE = _COMMON | {
    "objective": "binary",
    "learning_rate": 0.18,
    "num_leaves": 31,
    "min_data_in_leaf": 40,
    "lambda_l2": 5,
}
# Random split points cannot single out one tool by its exact scores, and that is what carries over to other services.
_STEP = _COMMON | {
    "extra_trees": True,
    "learning_rate": 0.09,
    "num_leaves": 63,
    "min_data_in_leaf": 20,
    "lambda_l2": 2,
    "feature_fraction": 0.3,
}
_SMALL = _COMMON | {
    "extra_trees": True,
    "learning_rate": 0.1,
    "num_leaves": 31,
    "min_data_in_leaf": 20,
    "lambda_l2": 10,
    "feature_fraction": 0.4,
}
_VALUE_TREES, _STEP_TREES, _SMALL_TREES = 80, 500, 200
_SIMILARITY = 10.0
"""What plain similarity counts beside the raw score, among the runners-up of a task's first step."""
_MORE_IS_BETTER = ("_behind", "_behind_peers", "_lead", "_share", "_name", "_meaning", "_words", "_wanted")


@dataclass(frozen=True)
class Example:
    moment: Moment
    features: Features

    @property
    def credit(self) -> Floats:
        return np.array([self.moment.tools.get(name, 0.0) for name in self.features.objects], dtype=np.float32)


def fit(moments: Sequence[Moment], retrieved: Sequence[Retrieved], values: Sequence[Floats]) -> Model:
    value = fit_value(values)
    examples = [Example(*pair) for pair in zip(moments, step_rows(moments, retrieved, value), strict=True)]
    unseen = _scores_when_unseen(examples)
    stop, ask = fit_stop_and_ask(examples, [int(raw.argmax()) for raw in unseen])
    boosters = {"value": value, "step": fit_step(examples), "ask": ask, "stop": stop}
    return Model.of(boosters, _temperature(examples, unseen), _SIMILARITY)


def fit_value(values: Sequence[Floats]) -> lightgbm.Booster:
    table = np.concatenate([rows for rows in values if len(rows)])
    names, categories = list(VALUE_FEATURES), list(CATEGORICAL_VALUE_FEATURES)
    rows, right, weight = table[:, :-2].copy(), table[:, -2].copy(), table[:, -1].copy()
    data = lightgbm.Dataset(rows, right, weight=weight, feature_name=names, categorical_feature=categories)
    return lightgbm.train(_VALUE | {"feature_fraction": 0.6}, data, _VALUE_TREES)


def fit_step(examples: Sequence[Example]) -> lightgbm.Booster:
    """Cross-entropy of a softmax over each moment's tools, so that the scores are chances and not only an order."""
    usable = [example for example in examples if len(example.features.objects) > 1 and example.credit.any()]
    sizes = np.array([len(example.features.objects) for example in usable])
    starts = np.cumsum(sizes) - sizes
    target = np.concatenate([example.credit / example.credit.sum() for example in usable])
    weight = np.repeat([example.moment.weight * max(example.moment.tools.values()) for example in usable], sizes)

    def objective(raw: NDArray[Any], _: lightgbm.Dataset) -> tuple[NDArray[Any], NDArray[Any]]:
        exponent = np.exp(raw - np.repeat(np.maximum.reduceat(raw, starts), sizes))
        chance = exponent / np.repeat(np.add.reduceat(exponent, starts), sizes)
        return weight * (chance - target), weight * np.maximum(chance * (1 - chance), 1e-6)

    names = list(usable[0].features.names)
    data = lightgbm.Dataset(np.concatenate([example.features.values for example in usable]), target, feature_name=names)
    # A closer match never counts against a tool. Without this the trees learn to recognise tools by their scores.
    rising = [-1 if name == "refused" else int(name.endswith(_MORE_IS_BETTER)) for name in names]
    # That a value is absent is a reason to ask for it, not to prefer another tool.
    heeded = [float(name not in COVERAGE_FEATURES) for name in names]
    own = {"objective": objective, "monotone_constraints": rising, "feature_contri": heeded}
    return lightgbm.train(_STEP | own, data, _STEP_TREES)


def _scores_when_unseen(examples: Sequence[Example]) -> list[Floats]:
    """Each moment's raw scores from a model that saw neither its service nor its task."""
    services = [name for name in SERVICES if any(example.moment.source == name for example in examples)]
    groups = [
        services.index(e.moment.source)
        if e.moment.source in services
        else fold_of(f"inner {e.moment.task}") % len(services)
        for e in examples
    ]
    scores: dict[int, Floats] = {}
    for left_out in range(len(services)):
        step = fit_step([example for example, group in zip(examples, groups, strict=True) if group != left_out])
        unseen = [at for at, group in enumerate(groups) if group == left_out]
        scores.update(zip(unseen, predict_each(step, [examples[at] for at in unseen]), strict=True))
    return [scores[at] for at in range(len(examples))]


def predict_each(step: lightgbm.Booster, examples: Sequence[Example]) -> list[Floats]:
    raw = np.asarray(step.predict(np.concatenate([example.features.values for example in examples])), dtype=np.float32)
    return np.split(raw, np.cumsum([len(example.features.objects) for example in examples])[:-1])


def _temperature(examples: Sequence[Example], unseen: Sequence[Floats]) -> float:
    calls = [
        (raw, example.credit > 0)
        for example, raw in zip(examples, unseen, strict=True)
        if example.moment.source in SERVICES and example.moment.next == "call" and example.credit.any()
    ]

    def surprise(temperature: float) -> float:
        return -sum(float(np.log(softmax(raw / temperature)[right].sum() + 1e-9)) for raw, right in calls)

    return min((step / 20 for step in range(10, 61)), key=surprise)


def fit_stop_and_ask(examples: Sequence[Example], leaders: Sequence[int]) -> tuple[lightgbm.Booster, lightgbm.Booster]:
    names = list(examples[0].features.names)
    leading = np.stack([example.features.values[row] for example, row in zip(examples, leaders, strict=True)])
    weights = np.array([example.moment.weight for example in examples])
    labels = np.array([example.moment.next for example in examples], dtype=object)

    def fit_stop() -> lightgbm.Booster:
        known = labels != "no_call"
        classes = [STOPS.index(label) if label in STOPS else 0 for label in labels[known]]
        data = lightgbm.Dataset(leading[known], np.array(classes), weight=weights[known], feature_name=names)
        return lightgbm.train(_SMALL | {"objective": "multiclass", "num_class": len(STOPS)}, data, _SMALL_TREES)

    # Where the data says only that no call was right, a first model decides whether a tool fits and lacks a value.
    fits = np.asarray(fit_stop().predict(leading))[:, 0] > 0.6
    lacking = leading[:, names.index("missing")] > 0
    labels = np.where(labels == "no_call", np.where(fits & lacking, "ask", "nothing_fits"), labels)

    rows, asked, ask_weights = [], [], []
    for example, leader, label in zip(examples, leaders, labels, strict=True):
        credit = example.credit
        right = {int(row) for row in np.flatnonzero(credit == credit.max())} if credit.any() else set()
        about = sorted(right | {leader}) if label == "ask" else sorted(right) if label == "call" else []
        rows += [example.features.values[row] for row in about]
        asked += [label == "ask"] * len(about)
        ask_weights += [example.moment.weight / len(about) for _ in about]
    data = lightgbm.Dataset(np.stack(rows), np.array(asked), weight=np.array(ask_weights), feature_name=names)
    return fit_stop(), lightgbm.train(_SMALL | {"objective": "binary"}, data, _SMALL_TREES)
