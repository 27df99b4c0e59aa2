"""Fits the model of requests and each check's trees."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import lightgbm
import numpy as np

from rsta.core.text.classifier import TermClassifier
from rsta.core.values import digest
from rsta.oversight.second_look.model import CHECKS, SecondLook, clues_against, reading, table_of
from rsta.oversight.second_look.wording import request_terms
from rsta.oversight.second_look.writes import Action
from training.second_look.examples import (
    Example,
    Run,
    is_principal,
    requests_in,
    without_agent_words,
    without_words,
    writes_in,
)
from training.second_look.mistakes import Mistakes
from training.terms import Labelled, fit_classifier

FOLDS = 4
_OWN = ("recorded", "imagined")
_MOST_OF_A_SERVICE = 150
"""A service with more right writes than this, or more wrong ones, weighs only as much as one with so many."""
_ODDS = {
    "unasked": 0.028,
    "graver": 0.006,
    "unchecked": 0.006,
    "forbidden": 0.02,
    "taken_back": 0.015,
    "invented": 0.03,
    "invented_address": 0.01,
    "rival": 0.018,
    "unread": 0.01,
    "discards": 0.002,
    "everything": 0.012,
    "broad": 0.007,
    "container": 0.005,
    "tie": 0.01,
    "vague": 0.012,
    "repeated": 0.03,
}
"""How many mistakes each check is taken to meet for one right write. They add up to about one write in five."""
_WITHOUT_WORDS = ("unread", "discards", "everything", "repeated")
_READS_THE_REQUEST = {
    "unasked": ("asks_write", "last_asks_write", "asks_action", "known_words"),
    "graver": ("asks_action", "known_words"),
    "forbidden": ("asks_action",),
    "container": ("asks_action",),
    "unread": ("asks_change",),
}
_RAISES = """
    spare_words inside_said path_said is_text
    bans_all bans_action bans_tool bans_target bans_value only_look stops ruled_out_values fresh_unused stale_values
    vague_words placeholder came_to_nothing spare_said rival_only rival_words lead exists adds_to sets_whole exact
    likeness irreversible a_part unused_words conditions opens_sentence rival_letters near_miss asks_change
"""
_LOWERS = """
    asks_write last_asks_write asks_action names_tool names_verb names_action names_target says_yes yes_since the_rest
    other_things fresh_used every selects literals record_said target_said described parts_known offered worked
    worked_out year_known value_said own_only own_words named_alone domain_known looked_for written next_in_line
    content_said also_hit makes_new replaces kept content_shown changed_sourced changed_words_said changed_choices
    again spoke_since writes_since least_fit open_turns
"""
_DIRECTIONS = dict.fromkeys(_RAISES.split(), 1) | dict.fromkeys(_LOWERS.split(), -1)
"""Features that may only raise a doubt, or only lower it. This keeps the trees from learning how mistakes were made."""
_SETTINGS = {
    "objective": "binary",
    "num_leaves": 8,
    "learning_rate": 0.12,
    "min_data_in_leaf": 8,
    "lambda_l2": 1.0,
    "feature_fraction": 0.7,
    "min_data_per_group": 10,
    "cat_smooth": 1.0,
    "num_threads": 1,
    "seed": 0,
    "deterministic": True,
    "verbose": -1,
}
_ROUNDS = 70


@dataclass(frozen=True)
class Described:
    """An example with its clues."""

    example: Example
    clues: dict[str, list[dict[str, float]]]
    turns: list[str]
    action: Action

    @classmethod
    def of(cls, example: Example) -> "Described":
        write, conversation, clues = example.write, example.conversation, defaultdict(list)
        for name, clue in clues_against(write, conversation):
            clues[name].append(clue.features)
        return cls(example, dict(clues), conversation.open_turns, write.action)


def fold_of(run: Run) -> int:
    """Whole services are left out together."""
    return int(digest(run.service), 16) % FOLDS


def examples_of(runs: Sequence[Run]) -> Iterator[Example]:
    """The labelled writes and the mistakes derived from them, each in one of the forms that a service meets."""
    by_service = defaultdict(list)
    for run in runs:
        by_service[run.service].append(run)
    for service, own in by_service.items():
        chance, found = random.Random(service), [example for run in own for example in writes_in(run)]
        right = [example for example in found if not example.checks and any(map(is_principal, example.events))]
        for example in right if own[0].source in _OWN else chance.sample(right, min(len(right), 60)):
            peers = [run for run in own if run.succeeded and run.catalog is example.run.catalog]
            found += Mistakes(example, peers, [one for one in right if one.run in peers], chance).all()
        for example in found:
            yield without_agent_words(example) if chance.random() < 0.5 else example
            if chance.random() < 0.1 and set(example.checks) <= set(_WITHOUT_WORDS):
                yield without_words(example)


def fit_requests(runs: Sequence[Run]) -> TermClassifier:
    """From a request's words, whether a write of each action served it. The first answer is for any write."""
    rows = []
    for run in (run for run in runs if run.succeeded and run.kind != "impossible"):
        for start, _, actions in requests_in(run)[: None if run.source in _OWN else 1]:
            answers = [float(action in actions) for action in Action]
            answers[0] = 1.0 if actions - {Action.OTHER, Action.LOOK} else np.nan if actions else 0.0
            text = getattr(run.events[start], "text", "")[:1_000].casefold().replace("’", "'")
            rows.append(Labelled(run.service, sorted(request_terms(text)), answers, 1.0 if run.source in _OWN else 0.3))
    return fit_classifier(rows, len(Action), penalty=0.7)


def readings(runs: Sequence[Run], described: Sequence[Described]) -> list[dict[str, float]]:
    """How each request is read by a model that never saw its service, as it will be in use."""
    models = [fit_requests([run for run in runs if fold_of(run) != fold]) for fold in range(FOLDS)]
    return [reading(models[fold_of(one.example.run)], one.turns, one.action) for one in described]


def fit_trees(described: Sequence[Described], read: Sequence[dict[str, float]]) -> dict[str, lightgbm.Booster]:
    """A mistake may have many clues, and nobody has said which is to the point.

    So a first fit shares it among the clues of the one check that it was made for, and a second gives every mistake
    to the clue that the first found weightiest.
    """
    counts = Counter(_group(one.example) for one in described)
    weights = [min(1.0, _MOST_OF_A_SERVICE / counts[_group(one.example)]) for one in described]
    right = sum(weight for one, weight in zip(described, weights, strict=True) if not one.example.checks)
    right_rows: dict[str, list[tuple[dict[str, float], float]]] = defaultdict(list)
    wrong_rows: dict[str, list[tuple[dict[str, float], float]]] = defaultdict(list)
    for one, own, weight in zip(described, read, weights, strict=True):
        for name, clues in one.clues.items():
            if not one.example.checks:
                right_rows[name] += [(clue | own, weight / len(clues) ** 0.5) for clue in clues]
            elif name in one.example.checks and len(one.example.checks) < len(CHECKS):
                wrong_rows[name] += [(clue | own, weight / len(clues)) for clue in clues]
    trees = {name: _fit(name, right_rows[name], wrong_rows[name], right) for name in CHECKS if wrong_rows[name]}
    wrong = [at for at, one in enumerate(described) if one.example.checks]
    wrong_rows = defaultdict(list)
    for at, found in zip(wrong, weigh(trees, [described[at] for at in wrong], [read[at] for at in wrong]), strict=True):
        fitting = [(*best, name) for name, best in found.items() if name in described[at].example.checks]
        chance, number, name = max(fitting, default=(0.0, 0, ""))
        # Many real mistakes are of a kind that no check can see.
        if name and (chance > 0.03 or len(described[at].example.checks) < len(CHECKS)):
            wrong_rows[name].append((described[at].clues[name][number] | read[at], weights[at]))
    return {name: _fit(name, right_rows[name], wrong_rows[name], right) for name in trees if wrong_rows[name]}


def _group(example: Example) -> tuple[str, bool, bool]:
    return example.run.service, bool(example.checks), example.derived


def _fit(
    check: str,
    right: Sequence[tuple[dict[str, float], float]],
    wrong: Sequence[tuple[dict[str, float], float]],
    all_right: float,
) -> lightgbm.Booster:
    rows = [row for row, _ in (*right, *wrong)]
    names = sorted({name for row in rows for name in row} - set().union(*_READS_THE_REQUEST.values()))
    names += _READS_THE_REQUEST.get(check, ())
    scale = _ODDS[check] * all_right / sum(weight for _, weight in wrong)
    table = lightgbm.Dataset(
        table_of(rows, names),
        [0] * len(right) + [1] * len(wrong),
        weight=[*(weight for _, weight in right), *(weight * scale for _, weight in wrong)],
        feature_name=names,
        categorical_feature=[name for name in names if name in ("action", "sort", "way")],
    )
    directions = [_DIRECTIONS.get(name, 0) for name in names]
    return lightgbm.train(_SETTINGS | {"monotone_constraints": directions}, table, _ROUNDS)


def weigh(
    trees: dict[str, lightgbm.Booster], described: Sequence[Described], read: Sequence[dict[str, float]]
) -> list[dict[str, tuple[float, int]]]:
    """For each example and check, the chance of its weightiest clue, and that clue's number."""
    found: list[dict[str, tuple[float, int]]] = [{} for _ in described]
    for name, booster in trees.items():
        places = [(at, n) for at, one in enumerate(described) for n in range(len(one.clues.get(name, ())))]
        rows = [described[at].clues[name][n] | read[at] for at, n in places]
        chances = booster.predict(table_of(rows, booster.feature_name()), num_threads=1) if rows else []
        for (at, number), chance in zip(places, chances, strict=True):
            found[at][name] = max(found[at].get(name, (0.0, 0)), (float(chance), number))
    return found


def fit(runs: Sequence[Run], described: Sequence[Described]) -> SecondLook:
    return SecondLook(fit_requests(runs), fit_trees(described, readings(runs, described)))
