"""Off-policy estimates and paired comparisons, on logs whose truth is known."""

import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rsta.learning.train.estimators import EstimatedRun, LedSlate, compare, estimate

ESTIMATORS = ("ips", "self_normalised", "doubly_robust")


def logged(count, seed, *, explores=0.3, expected=0.5):
    """The log mostly takes a step that succeeds 30% of the time. The model wants one that does 80% of the time."""
    chance = random.Random(seed)
    for number in range(count):
        wanted = chance.random() < explores
        utility = float(chance.random() < (0.8 if wanted else 0.3))
        yield EstimatedRun(str(number), utility, [LedSlate(wanted / explores, True, expected, expected)])


@pytest.mark.parametrize("expected", [0.5, -1.0], ids=["fair guess", "wrong guess"])
def test_the_intervals_hold_the_utility_of_the_model_and_not_that_of_the_log(expected):
    found = [estimate(list(logged(400, seed, expected=expected))) for seed in range(20)]
    for name in ESTIMATORS:
        assert sum(one[name]["low"] <= 0.8 <= one[name]["high"] for one in found) >= 17
        assert np.mean([one[name]["utility"] for one in found]) == pytest.approx(0.8, abs=0.05)


@settings(max_examples=20, deadline=None, derandomize=True, database=None)
@given(utilities=st.lists(st.floats(-5, 5), min_size=30, max_size=60), guess=st.floats(-5, 5))
def test_the_model_that_made_the_log_is_worth_the_mean_of_the_log(utilities, guess):
    found = estimate(
        [EstimatedRun(str(n), u, [LedSlate(1.0, True, guess, guess)] * 3) for n, u in enumerate(utilities)]
    )
    assert [found[name]["utility"] for name in ESTIMATORS] == pytest.approx([np.mean(utilities)] * 3, abs=1e-9)
    assert found["effective_size"] == pytest.approx(len(utilities))


@pytest.mark.parametrize(
    ("runs", "why"),
    [
        ([], "propensities"),
        (list(logged(400, 0, explores=0.02)), "effective sample size"),
        ([EstimatedRun(str(n), 1.0, [LedSlate(float(n > 9), n > 9, 0, 0)]) for n in range(100)], "10% of trajectories"),
    ],
)
def test_a_log_that_cannot_support_an_estimate_gives_none(runs, why):
    found = estimate(runs)
    assert why in found["unsupported"]
    assert not found.keys() & set(ESTIMATORS)


def test_many_runs_of_one_task_count_as_one_piece_of_evidence():
    gains = [1.0] * 50 + [0.0] * 9
    values = np.array([(0, 1, gain, 1) for gain in gains])
    apart = compare([str(n) for n in range(59)], values, more_is_better=True)
    together = compare(["one"] * 50 + [str(n) for n in range(9)], values, more_is_better=True)
    assert (apart.doubt, together.doubt > 0.2) == (0, True)
