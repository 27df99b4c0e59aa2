"""What is learned of harm from simulated runs whose truth is known. No slate is made here."""

from dataclasses import replace
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.harm.runs import World
from benchmarks.harm.services import MAILINGS, PAYABLES, RELEASES
from rsta.config.expressions import CHECK_VARIABLES, EvaluationError, Expression
from rsta.config.schema import Config
from rsta.learning.train.episodes import Episode
from rsta.learning.train.findings import findings
from rsta.learning.train.harm_splits import HarmSplits
from rsta.learning.train.writes import Calls, Read, Write
from rsta.rankers.learned.conditions import SIZE, Condition, fields_of
from rsta.store.endings import Ending
from rsta.store.history import Heading


def episodes_of(service, runs=600, seed=0):
    world, episodes = World(service, runs, seed), []
    for number in range(runs):
        (_, calls, outcome), (id, row, _) = world.run(number), world.record(number)
        signals, reads, writes = fields_of({"internal": row}), [], []
        for at, call in enumerate(calls):
            if call["object"] in (service.write, service.instead):
                writes.append(Write(at, call["object"], call["parameters"], signals))
            else:
                reads.append(Read(at, call["object"], call["parameters"], fields_of(call["result"])))
        utility = outcome["success"] - outcome["risk"] - outcome["cost"]
        ending = Ending(outcome["success"], utility, 0.0, frozenset(), outcome)
        offered = [Write(0, service.write, {service.key: id}, signals)]
        episodes.append(Episode(Heading(id, 0.0, None), id, ending, [], 0, False, Calls(reads, writes, offered)))
    return episodes


def learned(episodes, known=None, rising=(), **settings):
    blocks = {episode.task: at % 4 for at, episode in enumerate(episodes)}
    return HarmSplits(episodes, episodes, blocks, Config.model_validate(settings), dict.fromkeys(rising, True), known)


def chance(risk, **row):
    return risk.probability(fields_of({"internal": row}))


@pytest.fixture(scope="module")
def payables():
    return learned(episodes_of(PAYABLES))


def test_it_finds_the_threshold_the_read_and_the_results_that_mean_stop(payables):
    [risk] = payables.train().risks
    assert (chance(risk, score=0.55) < 0.02, chance(risk, score=0.65)) == (True, pytest.approx(0.35, abs=0.08))
    results = [fields_of({"account": account}) for account in ("matches", "changed", "unknown", "never seen")]
    assert (risk.check.tool, list(map(risk.check.passes, results))) == ("verify_payee", [True, False, False, False])
    [finding] = findings(payables)["harm"]
    assert "when internal.score is above 0." in finding["says"]
    assert "`verify_payee` reveals" in finding["says"]


def test_the_loss_and_the_cost_of_the_check_are_those_of_the_outcomes(payables):
    harm = payables.train()
    assert harm.risks[0].loss == pytest.approx(1 + PAYABLES.loss, abs=0.5)
    assert harm.check_cost == pytest.approx(PAYABLES.check_cost * 1.15, abs=0.01)
    assert [harm.costs(Config(costs=own).costs).verify for own in ({}, {"verify": 0.3})] == [harm.check_cost, 0.3]


def test_a_category_a_nested_number_and_a_parameter_of_another_name():
    [risk] = learned(episodes_of(RELEASES)).train().risks
    assert [chance(risk, origin=origin) > 0.25 for origin in ("main", "hotfix", "fork")] == [False, True, True]
    assert risk.entry()["check"]["with"] == {"build": "args.build_id"}
    assert [risk.check.passes(fields_of({"http": {"p95_ms": time}})) for time in (250, 600)] == [True, False]


def test_a_signal_of_which_less_is_worse_and_a_result_in_prose():
    episodes = episodes_of(MAILINGS)
    harm = learned(episodes).train()
    [risk] = harm.risks
    assert chance(risk, reputation=5) > 0.3 > 0.05 > chance(risk, reputation=90)
    assert [risk.check.passes(fields_of(text)) for text in ("CMP-1: the list is clean.", "Try later")] == [True, False]
    assert harm.check_cost is None
    [bound] = learned(episodes, rising=["internal.reputation"]).train().risks
    assert chance(bound, reputation=5) <= chance(bound, reputation=90)


@pytest.mark.parametrize("service", [PAYABLES, RELEASES, MAILINGS], ids=lambda service: service.name)
def test_shuffled_outcomes_teach_no_harm(service):
    episodes = episodes_of(service)
    for seed in range(4):
        others = Random(seed).sample(episodes, len(episodes))
        assert not learned(
            [replace(one, ending=other.ending) for one, other in zip(episodes, others, strict=True)]
        ).risks


def test_a_risk_outlives_a_log_that_heeds_it_but_not_one_that_refutes_it(payables):
    later, known = episodes_of(PAYABLES, seed=1), payables.train()
    heeded = [one for one in later if one.ending.success and "verify_payee" in [r.tool for r in one.calls.reads]]
    assert learned(heeded, known).train().risks == known.risks
    assert learned([one for one in later if one.ending.success], known).train() is None


def test_a_declared_risk_is_reported_on_but_not_served_twice(payables):
    adopted = learned(episodes_of(PAYABLES), risks=[finding["entry"] for finding in findings(payables)["harm"]])
    assert (adopted.train(), findings(adopted)["harm"][0]["declared"]) == (None, True)


_NAMES = st.sampled_from(["a", "in", 'odd "name" 5', "é"])
_TEXTS = st.sampled_from(["ok", "not ok", 'a"b\\', "1 || true", "😀\n"])
_NUMBERS = st.sampled_from([-2.5, 0.0, 1e-7, 1.0, 3.0, 1e20])


@st.composite
def _tests_and_results(draw):
    name, inner = draw(_NAMES), draw(_NAMES)
    operators, value, found = draw(
        st.sampled_from(
            [
                (["above", "at most"], _NUMBERS, _NUMBERS | st.integers(-3, 3) | st.lists(st.just(1), max_size=3)),
                (["in", "not in"], st.lists(_TEXTS, min_size=1, max_size=2), _TEXTS),
                (["in", "not in"], st.just([True]), st.booleans()),
                (["contains", "lacks"], _TEXTS, _TEXTS),
                (["present", "absent"], st.none(), _TEXTS),
            ]
        )
    )
    operator, given = draw(st.sampled_from(operators)), draw(found)
    result = draw(st.sampled_from([{name: {inner: given}}, {name: {inner: None}}, {name: {}}, {}]))
    # Without a guard CEL takes null for a value like any other, so a field that was ever null is optional.
    optional = operator not in ("present", "absent") and (result == {name: {inner: None}} or draw(st.booleans()))
    path = (name, inner, SIZE) if isinstance(given, list) else (name, inner)
    return Condition(path, operator, draw(value), optional), result


@settings(max_examples=150, deadline=None, derandomize=True, database=None)
@given(_tests_and_results(), st.booleans())
def test_a_condition_means_the_same_as_its_cel(drawn, negated):
    condition, result = drawn
    expression = Expression(condition.cel("result", negated=negated), CHECK_VARIABLES, bool)
    try:
        by_cel = expression.evaluate({"result": result}) != negated
    except EvaluationError:
        by_cel = None
    assert by_cel == condition.holds(fields_of(result))
