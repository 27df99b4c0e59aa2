"""Fits each check's trees."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import lightgbm

from rsta.oversight.second_look.clues import WriteInContext
from rsta.oversight.second_look.model import CHECKS, clues_against, table_of
from rsta.oversight.second_look.reading import Reader
from training.second_look.examples import (
    Example,
    Run,
    fold_of,
    is_principal,
    without_agent_words,
    without_words,
    writes_in,
)
from training.second_look.mistakes.intent import IntentMistakes
from training.second_look.mistakes.scope import ScopeMistakes
from training.second_look.mistakes.values import ValueMistakes
from training.second_look.written import written_in

Rows: TypeAlias = list[tuple[dict[str, float], float]]
"""The features of clues, each with its weight."""

_OWN = ("recorded", "imagined")
_MOST_OF_A_SERVICE = 150
"""A service with more right writes than this, or more wrong ones, weighs only as much as one with so many."""
_RIGHT_WEIGHTS = {"made": 1.0, "derived": 0.22, "written": 2.0}
_WRONG_SHARES = {"made": 0.03, "derived": 0.1, "written": 0.11}
"""How many mistakes of each origin are taken to occur for one right write."""
_WITHOUT_WORDS = ("unread", "discards", "everything", "repeated")
_RAISES = """
    only_asks halts rules_out takes_back vague bans_action bans_tool bans_name bans_row bans_whole_name bans_this_row
    ruled_out_values fresh_unused stale_values same_as_before conditions opens_sentence irreversible asks_change
    asks_other names_other placeholder came_to_nothing spare_said near_miss alike same_digits options_said key_said
    other_latest rival_only rival_words rival_loose rival_latest rival_letters lead beyond edits_what_was_read is_text
    exists adds_to sets_whole forced lost spare_words inside_said fields_said path_said possessive plural_tool a_part
    unused_words unused_figures exact likeness served
"""
_LOWERS = """
    asks_write last_asks_write asks_action names_tool names_verb names_action names_target says_yes yes_since the_rest
    other_things bans_other_row turns_ago fresh_used every selects literals record_said target_said content_said
    clauses goes_on record_fit lists plurals plural effect_guessed described parts_known offered worked_out year_known
    value_said domain_known looked_for written next_in_line by_chance own_only own_words own_latest named_alone
    also_hit found_by found_with within other_used makes_new replaces kept shrinks lost_said content_shown least_fit
    open_turns changed_sourced changed_words_said changed_choices again spoke_since writes_since
"""
_DIRECTIONS = dict.fromkeys(_RAISES.split(), 1) | dict.fromkeys(_LOWERS.split(), -1)
"""Features that may only raise a doubt, or only lower it. This keeps the trees from learning how mistakes were made."""
_SETTINGS = {
    "objective": "binary",
    "num_leaves": 8,
    "learning_rate": 0.12,
    "min_data_in_leaf": 6,
    "lambda_l2": 0.3,
    "monotone_constraints_method": "advanced",
    "feature_fraction": 0.6,
    "max_bin": 31,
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
    """An example with the features of its clues, by check."""

    example: Example
    clues: dict[str, list[dict[str, float]]]

    @classmethod
    def of(cls, example: Example, reader: Reader) -> "Described":
        found = clues_against(WriteInContext(example.write, example.conversation, reader))
        return cls(example, {name: [clue.features for clue in clues] for name, clues in found})


def described(runs: Sequence[Run], readers: Sequence[Reader]) -> list[Described]:
    """Each example as it is read by a model that never saw its service, as it will be in use."""
    return [Described.of(example, readers[fold_of(example.run)]) for example in examples_of(runs)]


def examples_of(runs: Sequence[Run]) -> Iterator[Example]:
    """The labelled writes, the written ones and the derived ones, each in one of the forms that a service meets."""
    by_service = defaultdict(list)
    for run in runs:
        by_service[run.service].append(run)
    for service, own in by_service.items():
        chance, found = random.Random(service), [example for run in own for example in writes_in(run)]
        right = [example for example in found if not example.checks and any(map(is_principal, example.events))]
        for example in chance.sample(right, min(len(right), 60)):
            peers = [run for run in own if run.succeeded and run.catalog is example.run.catalog]
            writes = [one for one in right if one.run in peers]
            for kind in (IntentMistakes, ValueMistakes, ScopeMistakes):
                found += kind(example, peers, writes, chance).all()
        for example in (*found, *written_in(own)):
            yield without_agent_words(example) if chance.random() < 0.5 else example
            if chance.random() < 0.1 and set(example.checks) <= set(_WITHOUT_WORDS):
                yield without_words(example)


def fit_trees(examples: Sequence[Described]) -> dict[str, lightgbm.Booster]:
    """A mistake may have many clues, and nobody has said which is to the point.

    So a first fit shares it among the clues of the checks that might find it, and a second shares it among each
    check's weightiest clue, by what the first made of them.
    """
    weights = _weights([one.example for one in examples])
    right: dict[str, Rows] = defaultdict(list)
    wrong: dict[str, Rows] = defaultdict(list)
    for one, weight in zip(examples, weights, strict=True):
        checks = [name for name in one.clues if name in one.example.checks]
        for name, clues in () if one.example.checks else one.clues.items():
            right[name] += [(clue, weight / len(clues) ** 0.5) for clue in clues]
        for name in checks if len(one.example.checks) < len(CHECKS) else ():
            wrong[name] += [(clue, weight / len(one.clues[name]) / len(checks)) for clue in one.clues[name]]
    trees = {name: _fit(right[name], wrong[name], _ROUNDS // 2) for name in CHECKS if wrong[name]}
    mistakes = [(one, weight) for one, weight in zip(examples, weights, strict=True) if one.example.checks]
    wrong = defaultdict(list)
    for (one, weight), found in zip(mistakes, weigh(trees, [one for one, _ in mistakes]), strict=True):
        # Many real mistakes are of a kind that no check can see.
        least = 0.0 if len(one.example.checks) < len(CHECKS) else 0.03
        fitting = {name: best for name, best in found.items() if name in one.example.checks and best[0] > least}
        for name, (chance, number) in fitting.items():
            wrong[name].append((one.clues[name][number], weight * chance / sum(own for own, _ in fitting.values())))
    return {name: _fit(right[name], wrong[name], _ROUNDS) for name in trees if wrong[name]}


def _weights(examples: Sequence[Example]) -> list[float]:
    """A kind of mistake weighs by the square root of its number of examples, since that number is arbitrary."""
    of_service = Counter((one.run.service, one.origin, bool(one.checks)) for one in examples)
    of_kind = Counter((one.origin, one.checks) for one in examples)
    weights, totals = [], defaultdict[tuple[str, bool], float](float)
    for one in examples:
        weight = min(1.0, _MOST_OF_A_SERVICE / of_service[one.run.service, one.origin, bool(one.checks)])
        weights.append(weight * (of_kind[one.origin, one.checks] ** -0.5 if one.checks else _RIGHT_WEIGHTS[one.origin]))
        totals[one.origin, bool(one.checks)] += weights[-1]
    return [
        weight * _WRONG_SHARES[one.origin] * totals["made", False] / totals[one.origin, True] if one.checks else weight
        for one, weight in zip(examples, weights, strict=True)
    ]


def _fit(right: Rows, wrong: Rows, rounds: int) -> lightgbm.Booster:
    rows = [row for row, _ in (*right, *wrong)]
    names = sorted(set().union(*rows))
    table = lightgbm.Dataset(
        table_of(rows, names),
        [0] * len(right) + [1] * len(wrong),
        weight=[weight for _, weight in (*right, *wrong)],
        feature_name=names,
        categorical_feature=[name for name in names if name in ("action", "sort", "way", "kind")],
    )
    directions = [_DIRECTIONS.get(name, 0) for name in names]
    return lightgbm.train(_SETTINGS | {"monotone_constraints": directions}, table, rounds)


def weigh(trees: dict[str, lightgbm.Booster], examples: Sequence[Described]) -> list[dict[str, tuple[float, int]]]:
    """For each example and check, the chance of its weightiest clue, and that clue's number."""
    found: list[dict[str, tuple[float, int]]] = [{} for _ in examples]
    for name, booster in trees.items():
        places = [(at, n) for at, one in enumerate(examples) for n in range(len(one.clues.get(name, ())))]
        rows = [examples[at].clues[name][n] for at, n in places]
        chances = booster.predict(table_of(rows, booster.feature_name()), num_threads=1) if rows else []
        for (at, number), chance in zip(places, chances, strict=True):
            found[at][name] = max(found[at].get(name, (0.0, 0)), (float(chance), number))
    return found
