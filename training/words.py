"""Fits the models of words, and adds their features to examples whose services they did not see."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rsta.core.inventory import Features
from rsta.core.state import State
from rsta.rankers.features import as_features, learned_columns
from rsta.rankers.features.columns import Columns
from rsta.rankers.features.learned_words import SIMILARITY_WEIGHT, WordModels, intent_cues, similarity_of
from training.rows import Example
from training.terms import Labelled, Ranked, fit_associations, fit_classifier


def fit_words(examples: Sequence[Example]) -> WordModels:
    of_runs = [example for example in examples if example.moment.later is not None and example.moment.succeeded]
    opening = [e for e in of_runs if e.moment.due and not State(e.moment.events).steps_this_turn]
    calls = [example for example in examples if example.moment.is_of_a_run and example.credit.any()]
    intents = [example for example in of_runs if example.moment.intent]
    return WordModels(
        request=fit_classifier(
            [_labelled(e, e.cues.request, _writes_due(e), e.moment.due > 2) for e in opening], 2, 3.0
        ),
        moment=fit_classifier(
            [_labelled(e, e.cues.moment, e.moment.next == "done", _writes_next(e), _writes_due(e)) for e in of_runs],
            3,
            8.0,
        ),
        intent=fit_classifier(
            [_labelled(e, intent_cues(e.moment.intent), e.moment.next == "call", _writes_next(e)) for e in intents],
            2,
            2.0,
        ),
        next_tool=fit_associations([_ranked(e, e.cues.moment, similarity_of(_columns(e.features))) for e in calls]),
        intended_tool=fit_associations(
            [
                _ranked(e, intent_cues(e.moment.intent), e.features.column("intent_behind"))
                for e in calls
                if e.moment.intent and e.moment.next == "call"
            ]
        ),
    )


def with_words(example: Example, words: WordModels) -> Example:
    """The example with the features that these models add."""
    features = example.features
    added = as_features(
        learned_columns(words, example.cues, example.moment.intent, _columns(features)), features.objects
    )
    values = np.hstack([features.values, added.values.astype(np.float16)])
    return replace(example, features=Features((*features.names, *added.names), features.objects, values))


def _columns(features: Features) -> Columns:
    return dict(zip(features.names, features.values.T.astype(np.float32), strict=True))


def _labelled(example: Example, terms: Sequence[str], *answers: float) -> Labelled:
    return Labelled(example.moment.group, terms, answers, example.moment.weight)


def _ranked(example: Example, cues: Sequence[str], similarity: np.typing.NDArray[np.float32]) -> Ranked:
    moment, prior = example.moment, SIMILARITY_WEIGHT * similarity.astype(np.float32)
    return Ranked(moment.group, cues, example.cues.tools, prior, example.credit, moment.weight * example.credit.max())


def _is_write(example: Example, name: str) -> bool:
    return bool((tool := example.moment.catalog.get(name)) and tool.effect != "read")


def _writes_due(example: Example) -> bool:
    return any(_is_write(example, step.object) for step in (example.moment.later or ())[: example.moment.due])


def _writes_next(example: Example) -> float:
    moment = example.moment
    return any(_is_write(example, name) for name in moment.tools) if moment.next == "call" else math.nan
