"""Fits the models in turn. Each learns from what the earlier ones say of services that they did not see."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import lightgbm
import numpy as np
from numpy.typing import NDArray

from rsta.candidates.grounding.options import VALUE_FEATURES
from rsta.core.text.encoder import Encoder
from rsta.core.values import Floats
from rsta.rankers.features import OPTIONAL
from rsta.rankers.features.fills import COVERAGE_FEATURES
from rsta.rankers.model import STOPS, ArgumentModel, Model, Trees, columns_of, is_steered, softmax, with_shares
from training.arguments import UsageOnly, fit_usage, fit_value, value_rows
from training.moments import FOLDS, Moment, fold_of, one_in
from training.rows import Example, examples_of, in_parallel
from training.terms import grouped_softmax
from training.words import fit_words, with_words

# Random split points cannot single out one tool by its exact scores, and that is what carries over to other services.
_COMMON = {
    "verbosity": -1,
    "seed": 0,
    "deterministic": True,
    "force_col_wise": True,
    "max_bin": 63,
    "extra_trees": True,
}
_STEP = _COMMON | {"learning_rate": 0.07, "num_leaves": 63, "min_data_in_leaf": 30, "lambda_l2": 6}
_SMALL = _COMMON | {"learning_rate": 0.1, "num_leaves": 31, "min_data_in_leaf": 20, "lambda_l2": 10}
_STEP_TREES, _INNER_STEP_TREES, _SMALL_TREES = 600, 300, 200
_NOT_OF_A_RUN = 0.6
"""What a simulated moment or a single request counts towards the next tool, beside a moment of a run."""
_SIMILARITY = 10.0
"""What plain similarity counts beside the raw score, among the runners-up of a task's first step."""
_STOP_BAR = 0.75
_MORE_IS_BETTER = ("_behind", "_behind_peers", "_lead", "_share", "_name", "_meaning", "_words", "_wanted")
_LESS_IS_BETTER = ("refused", "deprecated")
_NOT_FEATURES = ("server_number",)
_STEER_ALSO = ("effect", "steps", "steps_this_turn", "calls_this_turn", "callable", "repeat", "overall_behind")


class Trainer:
    """Describes the moments once, and fits models on them with or without the test sets.

    What the descriptions rest on has seen no test set. Only the models of arguments learn from `for_values`.
    """

    def __init__(
        self,
        moments: Sequence[Moment],
        encoder: Encoder | None,
        is_tested: Callable[[Moment], bool],
        for_values: Sequence[Moment] = (),
    ) -> None:
        valued = [*moments, *for_values]
        self.folds, self.tested = folds_of(valued), [is_tested(moment) for moment in valued]
        self.usage = fit_usage([moment for moment in valued if not is_tested(moment)])
        scorer = UsageOnly(self.usage)
        self.values = in_parallel(lambda at: value_rows(valued[at], scorer), len(valued), "Listing values")
        by_fold = {fold: self._arguments_without(fold) for fold in set(self.folds)}
        self.examples = examples_of(moments, [by_fold[fold] for fold in self.folds], encoder)

    def _arguments_without(self, fold: int) -> ArgumentModel:
        rows = [own for at, own in enumerate(self.values) if self.folds[at] != fold and not self.tested[at]]
        return ArgumentModel(Trees(fit_value(rows).model_to_string()), self.usage, VALUE_FEATURES)

    def model(self, *, with_tested: bool) -> Model:
        used = [at for at, tested in enumerate(self.tested) if with_tested or not tested]
        value = fit_value([self.values[at] for at in used])
        examples = [self.examples[at] for at in used if at < len(self.examples)]
        folds = [self.folds[at] for at in used if at < len(self.examples)]
        words = fit_words(examples)
        examples = when_unseen(examples, folds, fit_words, with_words)
        unseen = when_unseen(examples, folds, lambda some: fit_step(some, _INNER_STEP_TREES), raw_scores)
        temperature = fit_temperature(examples, unseen)
        later = fit_later_models(examples, [raw / temperature for raw in unseen])
        boosters = {"value": value, "step": fit_step(examples, _STEP_TREES).booster, **later}
        settings = {"temperature": temperature, "similarity": _SIMILARITY, "stop_bar": _STOP_BAR}
        return Model.of(boosters, self.usage, words, settings)


def folds_of(moments: Sequence[Moment]) -> list[int]:
    """The runs of a group stay together, in folds of about equal size. Other sources hold a service for each task."""
    sizes = Counter(moment.group for moment in moments if moment.is_of_a_run)
    recorded = {moment.group for moment in moments if moment.family and moment.source != "imagined"}
    places, filled = {}, np.zeros((2, FOLDS))
    for group, size in sizes.most_common():
        own = filled[int(group in recorded)]
        places[group] = int(own.argmin())
        own[places[group]] += size
    return [places[moment.group] if moment.is_of_a_run else fold_of(f"inner {moment.task}") for moment in moments]


def when_unseen(
    examples: Sequence[Example], folds: Sequence[int], fit_on: Callable[[list[Example]], Any], apply: Callable[..., Any]
) -> list[Any]:
    """What `apply` gives for each example with a model that was fitted on the other folds."""
    models = {fold: fit_on([e for e, own in zip(examples, folds, strict=True) if own != fold]) for fold in set(folds)}
    return [apply(example, models[fold]) for example, fold in zip(examples, folds, strict=True)]


def raw_scores(example: Example, trees: Trees) -> Floats:
    return trees.predict(example.features)


def _names(examples: Sequence[Example], keep: Callable[[str], bool] = lambda name: True) -> list[str]:
    everything = dict.fromkeys(name for names in dict.fromkeys(e.features.names for e in examples) for name in names)
    return [name for name in everything if keep(name) and name not in _NOT_FEATURES]


def fit_step(examples: Sequence[Example], trees: int) -> Trees:
    names = _names(examples, lambda name: not name.startswith(OPTIONAL))
    settings = _STEP | {"feature_fraction": 0.2}
    return Trees(_fit_softmax(examples, names, "expected_share", None, settings, trees).model_to_string())


def _fit_softmax(
    examples: Sequence[Example], names: list[str], likely: str, start: str | None, settings: dict[str, Any], trees: int
) -> lightgbm.Booster:
    """Cross-entropy of a softmax over each moment's tools, so that the scores are chances and not only an order.

    Tools that the feature `likely` gives little are sampled, and each one drawn counts for those that were not.
    """
    random, tables, targets, offsets, weights = np.random.default_rng(0), [], [], [], []
    for example in (one for one in examples if len(one.credit) > 1 and one.credit.any()):
        features, credit = example.features, example.credit
        chance = np.where(credit > 0, 1.0, np.clip(40 * features.column(likely), min(1.0, 4 / len(credit)), 1.0))
        rows = np.flatnonzero(random.random(len(credit)) < chance)
        tables.append(columns_of(features, names)[rows].astype(np.float32))
        targets.append(credit[rows] / credit.sum())
        offsets.append((features.column(start)[rows] if start else 0.0) - np.log(chance[rows]))
        weights.append(example.moment.weight * credit.max() * (1.0 if example.moment.is_of_a_run else _NOT_OF_A_RUN))
    sizes = np.array([len(table) for table in tables])
    starts, weight = np.cumsum(sizes) - sizes, np.repeat(weights, sizes)
    target, offset = np.concatenate(targets), np.concatenate(offsets)

    def objective(raw: NDArray[Any], _: lightgbm.Dataset) -> tuple[NDArray[Any], NDArray[Any]]:
        chance = grouped_softmax(raw + offset, starts, sizes)
        return weight * (chance - target), weight * np.maximum(chance * (1 - chance), 1e-6)

    # A closer match never counts against a tool. Without this the trees learn to recognise tools by their scores.
    rising = [-1 if name in _LESS_IS_BETTER else int(name.endswith(_MORE_IS_BETTER)) for name in names]
    rising = [
        0 if start and name in ("tool_share", "tool_log_share", *_STEER_ALSO) else one
        for name, one in zip(names, rising, strict=True)
    ]
    # That a value is absent is a reason to ask for it, not to prefer another tool.
    heeded = [float(name not in COVERAGE_FEATURES) for name in names]
    own = {"objective": objective, "monotone_constraints": rising, "feature_contri": heeded}
    return lightgbm.train(settings | own, lightgbm.Dataset(np.concatenate(tables), target, feature_name=names), trees)


def fit_temperature(examples: Sequence[Example], unseen: Sequence[Floats]) -> float:
    calls = [
        (raw, example.credit > 0)
        for example, raw in zip(examples, unseen, strict=True)
        if example.moment.is_of_a_run and example.moment.next == "call" and example.credit.any()
    ][::3]

    def surprise(temperature: float) -> float:
        return -sum(float(np.log(softmax(raw / temperature)[right].sum() + 1e-9)) for raw, right in calls)

    return min((step / 10 for step in range(6, 26)), key=surprise)


def fit_later_models(examples: Sequence[Example], unseen: Sequence[Floats]) -> dict[str, lightgbm.Booster]:
    """The models that build on each tool's share."""
    forms = [(form, raw) for example, raw in zip(examples, unseen, strict=True) for form in _forms(example)]
    shared = [with_share(form, raw) for form, raw in forms]
    steered = [example for example in shared if is_steered(example.features)]
    names = _names(steered, lambda name: name.startswith((*OPTIONAL, "tool_", "lead_share")) or name in _STEER_ALSO)
    settings = _SMALL | {"feature_fraction": 0.5}
    steer = _fit_softmax(steered, names, "tool_share", "tool_log_share", settings, _SMALL_TREES)
    trees = Trees(steer.model_to_string())
    for at, (form, raw) in enumerate(forms):
        if is_steered(form.features):
            shared[at] = with_share(form, raw + trees.predict(shared[at].features))
    stop, ask = fit_stop_and_ask(shared)
    return {"steer": steer, "stop": stop, "ask": ask, "wanted": fit_wanted(shared)}


def _forms(example: Example) -> Iterator[Example]:
    """The example as it is met: alone, with precedents, with an intent, or with both."""
    moment, draw = example.moment, (example.moment.task, len(example.moment.events))
    yield example.without(*OPTIONAL)
    if "precedent_count" in example.features.names:
        yield example.without("intent_")
    # Agents seldom state an intent to stop.
    if moment.intent and (moment.next == "call" or one_in(6, *draw)):
        yield example if one_in(4, *draw) else example.without("precedent_")


def with_share(example: Example, raw: Floats) -> Example:
    features = with_shares(example.features, softmax(raw))
    return replace(example, features=replace(features, values=features.values.astype(np.float16)))


def _fit_rows(
    rows: Sequence[tuple[Example, Sequence[int], Any, Any]], names: list[str], settings: dict[str, Any]
) -> lightgbm.Booster:
    """Each entry is an example, some of its rows, their labels and their weights."""
    table = np.concatenate([columns_of(example.features, names)[own] for example, own, _, _ in rows], dtype=np.float32)
    labels = np.concatenate([np.broadcast_to(label, len(own)) for _, own, label, _ in rows])
    weights = np.concatenate([np.full(len(own), weight) for _, own, _, weight in rows])
    data = lightgbm.Dataset(table, labels, weight=weights, feature_name=names)
    return lightgbm.train(_SMALL | {"feature_fraction": 0.25, "objective": "binary"} | settings, data, _SMALL_TREES)


def _leader(example: Example) -> int:
    return int(example.features.column("tool_share").argmax())


def fit_stop_and_ask(examples: Sequence[Example]) -> tuple[lightgbm.Booster, lightgbm.Booster]:
    names, labels = _names(examples), [example.moment.next for example in examples]

    def fit_stop() -> lightgbm.Booster:
        rows = [
            (example, [_leader(example)], STOPS.index(label) if label in STOPS else 0, example.moment.weight)
            for example, label in zip(examples, labels, strict=True)
            if label != "no_call"
        ]
        return _fit_rows(rows, names, {"objective": "multiclass", "num_class": len(STOPS)})

    # Where the data says only that no call was right, a first model decides whether a tool fits and lacks a value.
    if "no_call" in labels:
        first = Trees(fit_stop().model_to_string())
        for at, example in ((at, one) for at, one in enumerate(examples) if one.moment.next == "no_call"):
            fits = first.predict(example.features, [_leader(example)])[0, 0] > 0.6
            labels[at] = "ask" if fits and example.features.column("missing")[_leader(example)] else "nothing_fits"

    asks = []
    for example, label in zip(examples, labels, strict=True):
        credit = example.credit
        right = {int(row) for row in np.flatnonzero(credit == credit.max())} if credit.any() else set()
        if about := sorted(right | {_leader(example)}) if label == "ask" else sorted(right) if label == "call" else []:
            asks.append((example, about, label == "ask", example.moment.weight / len(about)))
    return fit_stop(), _fit_rows(asks, names, {})


def fit_wanted(examples: Sequence[Example]) -> lightgbm.Booster:
    """Learns from the writes that come near the head of a slate."""
    rows = []
    for example in (one for one in examples if one.moment.succeeded and one.moment.next != "no_call"):
        features, moment = example.features, example.moment
        leading = np.argsort(-features.column("tool_share"), kind="stable")[:4]
        if writes := [int(row) for row in leading if features.column("effect")[row]]:
            called = {*moment.tools, *moment.arguments}
            rows.append((example, writes, [features.objects[row] in called for row in writes], moment.weight))
    return _fit_rows(rows, _names(examples), {})
