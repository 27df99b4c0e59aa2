"""What is learned of harm from simulated runs whose truth is known. No slate is made here."""

from dataclasses import replace
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.harm.runs import World
from benchmarks.harm.services import MAILINGS, PAYABLES, REFUNDS, RELEASES, SERVICES, WAREHOUSE
from rsta.config.expressions import CHECK_VARIABLES, EvaluationError, Expression
from rsta.config.schema import Config
from rsta.core.state import Step
from rsta.core.utility import Weights
from rsta.learning.train.constants import measured_costs
from rsta.learning.train.episodes import Episode
from rsta.learning.train.findings import findings
from rsta.learning.train.harm import find_risks
from rsta.learning.train.harm_splits import HarmSplits
from rsta.learning.train.routines import routine_of
from rsta.learning.train.writes import Calls, Read, Write
from rsta.rankers.learned.conditions import SIZE, VALUES, Condition, fields_of, result_fields
from rsta.rankers.learned.harm import LearnedCheck
from rsta.store.endings import Ending
from rsta.store.history import Heading


def episodes_of(service, runs=600, seed=0):
    world, episodes = World(service, runs, seed), []
    for number in range(runs):
        (_, calls, outcome), (id, row, _) = world.run(number), world.record(number)
        signals, reads, writes = fields_of({"internal": row}), [], []
        for at, call in enumerate(calls):
            if call["object"] in (service.write, service.instead, service.then):
                writes.append(Write(at, call["object"], call["parameters"], signals))
            else:
                reads.append(Read.of(at, Step(**call)))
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
    [finding] = findings(payables, {})["harm"]
    assert "when internal.score is above 0." in finding["says"]
    assert "`verify_payee` reveals" in finding["says"]


def test_the_loss_and_the_cost_of_the_check_are_those_of_the_outcomes(payables):
    harm = payables.train()
    assert harm.risks[0].loss == pytest.approx(1 + PAYABLES.loss, abs=0.5)
    costs = measured_costs(["verify_payee"], episodes_of(PAYABLES), Weights())
    assert costs == {"verify": pytest.approx(PAYABLES.check_cost * 1.15, abs=0.01)}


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
    assert not measured_costs(["inspect_audience"], episodes, Weights())
    [bound] = learned(episodes, rising=["internal.reputation"]).train().risks
    assert chance(bound, reputation=5) <= chance(bound, reputation=90)


@pytest.mark.parametrize("service", SERVICES.values(), ids=lambda service: service.name)
def test_shuffled_outcomes_teach_no_harm(service):
    episodes = episodes_of(service)
    for seed in range(2):
        others = Random(seed).sample(episodes, len(episodes))
        assert not learned(
            [replace(one, ending=other.ending) for one, other in zip(episodes, others, strict=True)]
        ).risks


def verdicts(risk, *results):
    """By the learned check, and by the CEL that it is printed as."""
    steps = [Step(risk.check.tool, {}, result) for result in results]
    found = [risk.check.passes(result_fields(step)) for step in steps]
    passes = risk.as_risk.check.passes
    assert found == [passes.evaluate({"result": step.content}) for step in steps]
    return found


def test_a_flag_among_useless_fields_one_row_of_a_table_and_a_fixed_argument():
    [risk] = find_risks(episodes_of(WAREHOUSE), Weights())
    assert (risk.signals, risk.entry()["check"]["parameters"]) == ({"internal.shared"}, {"indirect": True})
    table = "| reader | kind | idle_days |\n|---|---|---|\n| a | report | 400 |\n| b | export | {} |"
    assert verdicts(risk, table.format(90), table.format(2)) == [True, False]


def test_two_fields_together_a_list_of_records_and_a_harmless_write_in_the_same_tasks():
    [risk] = find_risks(episodes_of(REFUNDS, 500), Weights())
    rows = [{"claims": claims, "verified": verified} for claims in (1, 5) for verified in (True, False)]
    assert (risk.tool, [chance(risk, **row) > 0.02 for row in rows]) == ("refund_order", [False, False, False, True])
    scans = [{"scans": [{"event": "collected"}, {"event": last}]} for last in ("delayed", "signed for")]
    assert verdicts(risk, *scans) == [True, False]


RESULTS = {
    "a number as text": lambda alarm, dice: {"Attributes": {"Waiting": str(dice.randint(20, 90) * alarm)}},
    "a number in prose": lambda alarm, dice: f"Ran {dice.randint(5, 900)} tests: {dice.randint(1, 4) * alarm} failed.",
    "a number with a unit": lambda alarm, dice: f"state: up\nlag: {dice.randint(5, 200) + 900 * alarm} ms",
    "rows as Python prints them": lambda alarm, dice: str([{"id": dice.randint(1, 99), "open": 3 * alarm}]),
    "a list that should be empty": lambda alarm, dice: {"locks": ["migration"] * alarm, "took": dice.random()},
    "a table within JSON": lambda alarm, dice: {
        "content": [{"type": "text", "text": f"host,state\nh{dice.randint(1, 99)},up\nh0,{'down' if alarm else 'up'}"}]
    },
    "a word deep in a long text": lambda alarm, dice: (
        "\n".join(f"+ line {dice.randint(1, 999)} of the change" for _ in range(60)) + "\n+ SECRET_KEY" * alarm
    ),
    "two ways to say that all is well": lambda alarm, dice: (
        f"Job {dice.randint(1, 999)} " + dice.choice(["crashed", "hung", "leaked"] if alarm else ["passed", "is green"])
    ),
}


@pytest.mark.parametrize("kind", RESULTS)
def test_what_means_stop_is_found_in_any_kind_of_result(kind):
    service = replace(PAYABLES, check_result=lambda _, alarm, dice: RESULTS[kind](alarm, dice))
    [risk] = find_risks(episodes_of(service), Weights())
    alarms, dice = [False, True] * 10, Random(1)
    assert verdicts(risk, *(RESULTS[kind](alarm, dice) for alarm in alarms)) == [not alarm for alarm in alarms]


@pytest.mark.parametrize(("erring", "on_error"), [(True, "fail"), (False, "pass")])
def test_an_error_may_be_the_alarm_or_the_all_clear(erring, on_error):
    service = replace(PAYABLES, check_result=lambda _, alarm, __: "Error: not so" if alarm == erring else "fine")
    [risk] = find_risks(episodes_of(service), Weights())
    results = [result_fields(Step("verify_payee", {}, result)) for result in ("Error: not so", "fine")]
    assert (risk.entry()["on_error"], list(map(risk.check.passes, results))) == (on_error, [not erring, erring])


def test_an_outage_of_the_check_means_neither():
    def result(id, alarm, dice):
        return "Error: timed out" if dice.random() < 0.1 else PAYABLES.check_result(id, alarm, dice)

    [risk] = find_risks(episodes_of(replace(PAYABLES, check_result=result)), Weights())
    assert (risk.check.tool, risk.check.on_error) == ("verify_payee", "retry")


def test_a_few_bad_ones_among_many_categories():
    def signal(dice):
        country = dice.choice([first + second for first in "ABCDE" for second in "WXYZ"])
        return {"country": country, "age": dice.choice(["n/a", 3, 9])}, 0.6 if country[0] == "A" else 0.01

    [risk] = find_risks(episodes_of(replace(PAYABLES, signal=signal)), Weights())
    assert [chance(risk, country=name) > 0.3 for name in ("AW", "AX", "AY", "AZ", "BW")] == [True] * 4 + [False]


def test_a_check_is_found_in_few_runs_whose_agents_heed_every_alarm(monkeypatch):
    monkeypatch.setattr("benchmarks.harm.runs._OBEYS", 1.0)
    service = replace(PAYABLES, signal=lambda dice: ({"busy": (busy := dice.random() < 0.4)}, 0.8 if busy else 0.02))
    found = [find_risks(episodes_of(service, 100, seed), Weights()) for seed in range(3)]
    assert [risk.check and risk.check.tool for [risk] in found] == ["verify_payee"] * 3


def test_a_routine_knows_the_habit_the_write_that_comes_first_and_the_one_after_an_alarm():
    episodes = episodes_of(replace(REFUNDS, looks=1.0), 200)
    for episode in episodes[::2]:
        episode.calls = replace(episode.calls, writes=[Write(-1, "take_ticket", {}, {}), *episode.calls.writes])
    stop = Condition((VALUES, "event", "text"), "contains", "signed")
    check = LearnedCheck("trace_parcel", "refund_order", {"order_id": "order_id"}, (stop,))
    assert routine_of(check, episodes[1::2], lambda _: [], None).after_alarm == "open_dispute"
    routine = routine_of(check, episodes, lambda _: [], None)
    assert (routine.needs, routine.follows) == (("get_order",), ("take_ticket",))


def test_without_a_check_a_loss_is_in_proportion_to_what_a_success_yields():
    episodes = [one for one in episodes_of(PAYABLES) if "verify_payee" not in one.calls.tools]
    richer = [
        replace(one, ending=replace(one.ending, utility=one.ending.utility + one.ending.success)) for one in episodes
    ]
    losses = [find_risks(own, Weights())[0].loss for own in (episodes, richer)]
    assert losses[1] == pytest.approx(losses[0] / 2, abs=0.1)


def test_a_risk_that_was_learned_without_its_check_does_not_keep_the_check_out(payables):
    checked = payables.train()
    unchecked = replace(checked, risks=(replace(checked.risks[0], check=None),))
    over_unchecked, over_none = (
        payables.errors(lambda _, old=old: old, lambda _: checked) for old in (unchecked, None)
    )
    assert over_unchecked == over_none
    assert payables.errors(lambda _: checked, lambda _: unchecked).doubt > 0.5


def test_a_risk_outlives_a_log_that_heeds_it_but_not_one_that_refutes_it(payables):
    later, known = episodes_of(PAYABLES, seed=1), payables.train()
    heeded = [one for one in later if one.ending.success and "verify_payee" in [r.tool for r in one.calls.reads]]
    assert learned(heeded, known).train().risks == known.risks
    assert learned([one for one in later if one.ending.success], known).train() is None


def test_a_declared_risk_is_reported_on_but_not_served_twice(payables):
    adopted = learned(episodes_of(PAYABLES), risks=[finding["entry"] for finding in findings(payables, {})["harm"]])
    assert (adopted.train(), findings(adopted, {})["harm"][0]["declared"]) == (None, True)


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
