"""Fits the two models of arguments: how agents use a parameter, and which value is right for it."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache

import lightgbm
import numpy as np

from rsta.candidates.grounding.facts import identity
from rsta.candidates.grounding.nested import inner_tools, part_names
from rsta.candidates.grounding.offers import looks_of
from rsta.candidates.grounding.options import CATEGORICAL_VALUE_FEATURES, VALUE_FEATURES, Pool
from rsta.candidates.grounding.slots import Role, slots_of, usage_terms
from rsta.core.precedents import Precedents
from rsta.core.retrieved import Usage
from rsta.core.state import State, Step
from rsta.core.text.classifier import TermClassifier
from rsta.core.tools import Tool
from rsta.core.values import Floats, Json, compact
from training.moments import Accepted, Moment, one_in
from training.terms import Labelled, fit_classifier

_SETTINGS = {
    "verbosity": -1,
    "seed": 0,
    "deterministic": True,
    "force_col_wise": True,
    "max_bin": 63,
    "objective": "binary",
    "learning_rate": 0.08,
    "num_leaves": 63,
    "min_data_in_leaf": 30,
    "lambda_l2": 10,
    "feature_fraction": 0.25,
}
_TREES = 300
_LATER_CALL_WEIGHT, _LATER_CALLS = 0.25, 2
_NOT_GIVEN: tuple[float, ...] = (False, *[math.nan] * (4 + len(looks_of(""))))
_WRITTEN = re.compile(r"\n|(?:\S+\s+){4}\S|\bselect\b.*\bfrom\b|^=|[(){}]", re.IGNORECASE)
"""Labels a value as one that the agent composed: five words or more, or code."""


def fit_usage(moments: Sequence[Moment]) -> TermClassifier:
    examples = [example for moment in moments if moment.next == "call" for example in _usages(moment)]
    # The many calls of one tool say little more than a few.
    repeats = Counter((example.group, tuple(example.terms)) for example in examples)
    examples = [one._replace(weight=repeats[one.group, tuple(one.terms)] ** -0.6) for one in examples]
    return fit_classifier(examples, len(_NOT_GIVEN), penalty=1.5)


def _usages(moment: Moment) -> Iterator[Labelled]:
    said = " ".join(event.text for event in moment.events if not isinstance(event, Step)).casefold()
    steps = [event for event in moment.events if isinstance(event, Step)]
    seen = " ".join(_text(step.result) for step in steps).casefold()
    for name in moment.tools:
        if (called := moment.catalog.get(name)) is None or name not in moment.arguments:
            continue
        for tool, accepted in _with_inner_tools(called, moment.arguments[name]):
            for slot, _, _ in slots_of(tool):
                answers, key = _NOT_GIVEN, slot.parameter.name
                if (value := next(iter(accepted.get(key, ())), None)) not in (None, "", []):
                    texts = [identity(leaf).casefold() for leaf in _leaves(value)]
                    told, shown = (all(text in heard for text in texts) for heard in (said, said + seen))
                    # A single request has no results, so says nothing of what is looked up.
                    looked_up = shown and not told if moment.later else math.nan
                    earlier = [step.parameters[key] for step in steps if key in step.parameters]
                    kept = earlier[-1] == value if earlier else math.nan
                    written = any(_WRITTEN.search(text[:500]) for text in texts)
                    answers = (
                        True,
                        shown,
                        looked_up,
                        written,
                        kept,
                        *looks_of(identity(next(iter(_leaves(value)), ""))),
                    )
                yield Labelled(moment.group, usage_terms(tool, slot), answers, 1.0)


def _text(result: Json) -> str:
    return result if isinstance(result, str) else compact(result)


def _leaves(value: Json) -> list[Json]:
    if not isinstance(value, dict | list):
        return [value]
    return [leaf for inner in (value.values() if isinstance(value, dict) else value) for leaf in _leaves(inner)]


def _with_inner_tools(tool: Tool, accepted: Accepted) -> Iterator[tuple[Tool, Accepted]]:
    yield tool, accepted
    for slot, inner in inner_tools(tool).items():
        given = accepted.get(slot.parameter.name, [])
        records = [one for value in given for one in (value if isinstance(value, list) else [value])]
        keys = part_names(slot.parameter, inner)
        yield inner, {name: [r[key] for r in records if isinstance(r, dict) and key in r] for name, key in keys.items()}


@dataclass(frozen=True, eq=False)
class UsageOnly:
    """Stands for the model of arguments while its trees are not yet fitted."""

    classifier: TermClassifier

    def __call__(self, rows: Floats) -> Floats:
        raise NotImplementedError

    def usage(self, terms: tuple[str, ...]) -> Usage:
        return Usage.of(self.classifier.chances(terms))


def value_rows(moment: Moment, model: UsageOnly) -> Floats:
    """For each option of the tools still to be called: its features, whether it was right, and its weight."""
    draw = moment.task, len(moment.events)
    precedents = moment.precedents if one_in(4, moment.task) else Precedents()
    pool, rows = Pool(State(moment.events), precedents, moment.intent if one_in(4, *draw) else ""), []
    later = [name for name in moment.arguments if name not in moment.tools][:_LATER_CALLS] if one_in(2, draw) else []
    for name in (*(name for name in moment.tools if name in moment.arguments), *later):
        if (called := moment.catalog.get(name)) is None:
            continue
        weight = moment.weight * (_LATER_CALL_WEIGHT if name in later else 1.0)
        form = _undescribed(called) if one_in(4, name, *draw) else called
        for tool, accepted in _with_inner_tools(form, moment.arguments[name]):
            for slot, _, options, features in pool.rows(tool, model):
                values = accepted.get(slot.parameter.name, [])
                elements = [element for value in values if isinstance(value, list) for element in value]
                right = {identity(value).casefold() for value in (*values, *elements)}
                # The answer keys of single requests complete "Oslo" to "Oslo, Norway", which is more than anyone said.
                right |= {text.split(",")[0] for text in right if slot.role == Role.PLACE and not moment.later}
                for option, row in zip(options, features, strict=True):
                    rows.append((*row, option.offer.identity.casefold() in right, weight))
    return np.array(rows, dtype=np.float32).reshape(-1, len(VALUE_FEATURES) + 2)


@cache
def _undescribed(tool: Tool) -> Tool:
    """Many real tools do not describe their parameters."""
    return replace(tool, parameters=tuple(replace(p, description="", examples=()) for p in tool.parameters))


def fit_value(values: Sequence[Floats]) -> lightgbm.Booster:
    table = np.concatenate(values)
    names, categories = list(VALUE_FEATURES), list(CATEGORICAL_VALUE_FEATURES)
    rows, right, weight = table[:, :-2].copy(), table[:, -2].copy(), table[:, -1].copy()
    data = lightgbm.Dataset(rows, right, weight=weight, feature_name=names, categorical_feature=categories)
    return lightgbm.train(_SETTINGS, data, _TREES)
