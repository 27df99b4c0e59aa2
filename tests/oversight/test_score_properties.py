"""What holds whatever the model says: real oversight over made-up rules, chances and weights."""

from dataclasses import replace
from functools import cache
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rsta.config.schema import Config
from rsta.core.inventory import DECLINED, Candidate, Chances, Hazard, order
from rsta.core.ledger import Ledger
from rsta.core.retrieved import GroundedCall, Grounding
from rsta.core.state import State, Utterance
from rsta.core.tools import Parameter, Tool
from rsta.core.utility import Costs, Weights
from rsta.oversight.context import RuleContext
from rsta.oversight.hazards import with_next_best
from rsta.oversight.interventions import Overseer
from rsta.rankers.expected_utility import score

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=60)

EFFECTS = {"look": "read", "check": "read", "edit": "write", "wipe": "destructive"}
PARAMETERS = (Parameter("id", "string", True), Parameter("dry_run", "boolean", False))
GROUNDINGS = {
    name: Grounding(Tool(name, name, effect, {}, parameters=PARAMETERS), [GroundedCall({}, {}, {}, 1.0, False)], [])
    for name, effect in EFFECTS.items()
}
STATE = State((Utterance("principal", "Do it for a and b."),), (0.0,))
NO_SECOND_LOOK = {"second_look": {"threshold": 1}}
CONDITIONS = {
    "true": lambda parameters: True,
    'args.id == "a"': lambda parameters: parameters["id"] == "a",
    "has(args.dry_run)": lambda parameters: "dry_run" in parameters,
    "args.absent > 1": lambda parameters: None,
}

names = st.sampled_from(list(EFFECTS))
checks = st.fixed_dictionaries({"verify": names})
shares = st.floats(0, 1)
scope = {"object": names | st.just("*"), "when": st.sampled_from(list(CONDITIONS))}
requirements = st.sampled_from(["approval", "confirm", "sandbox", "wait", "forbid", "discourage"]) | checks
rules = st.lists(st.fixed_dictionaries(scope | {"require": requirements}), min_size=1, max_size=4)
risk = scope | {"probability": st.sampled_from([0.02, 0.4, 1]), "loss": st.sampled_from([None, 50]), "check": checks}
risks = st.lists(st.fixed_dictionaries(risk), max_size=2)
rows = st.lists(shares, min_size=4, max_size=4)
chances = st.builds(Chances, rows, rows, shares, shares)
amounts = st.floats(0, 100)
weights = st.builds(
    Weights, completion=st.floats(0.01, 100), cost=amounts, delay=amounts, risk=amounts, violations=amounts
)
costs = st.builds(Costs, **dict.fromkeys(Costs.model_fields, st.floats(0, 2)))


def inventory_of(rules=(), risks=(), proposed=None):
    named = {
        section: [entry | {"name": f"n{at}"} for at, entry in enumerate(entries)]
        for section, entries in (("rules", rules), ("risks", risks))
    }
    acts = [
        Candidate("act", name, {"id": id}, effect=effect, row=row, fit=fit, proposed=(name, id) == proposed)
        for row, (name, effect) in enumerate(EFFECTS.items())
        for id, fit in (("a", 1.0), ("b", 0.37))
    ]
    tools = {name: grounding.tool for name, grounding in GROUNDINGS.items()}
    rule_context = RuleContext(
        Config.model_validate(named | NO_SECOND_LOOK), STATE, Ledger(), tools.get, lambda signal, key: "no row"
    )
    return Overseer(rule_context, GROUNDINGS, lambda act, tool: {}).complete(acts)


def slate_of(inventory, chances, weights=Weights(), costs=Costs()):  # noqa: B008
    return [inventory[at] for at in order(inventory, score(inventory, chances, weights, costs))]


def identity(step):
    return "act" if step.mode == "verify" else step.mode, step.object, step.parameters, step.delegate


@seeded
@given(rules, risks, scope["object"], scope["when"], chances, weights)
def test_a_forbidden_call_is_never_offered_to_be_run(rules, risks, object, when, chances, weights):
    inventory = inventory_of([*rules, {"object": object, "when": when, "require": "forbid"}], risks, ("wipe", "a"))
    for step in slate_of(inventory, chances, weights):
        if step.mode in ("act", "verify", "sandbox") and object in ("*", step.object):
            assert not CONDITIONS[when](step.parameters)


@seeded
@given(rules, risks, chances, weights, costs)
def test_a_call_with_an_unmet_rule_stands_below_each_step_that_meets_one(rules, risks, chances, weights, costs):
    inventory = inventory_of(rules, risks)
    place = [identity(step) for step in slate_of(inventory, chances, weights, costs)].index
    for at, act in enumerate(inventory):
        if act.mode == "act" and act.requires and not act.ruled_out:
            steps = [step for step in inventory if step.serves == at and step.unblocks is not None]
            assert len(steps) == len(act.requires)
            assert all(place(identity(step)) < place(identity(act)) for step in steps)


@seeded
@given(rules, risks, st.integers(0, 10_000), st.sampled_from([0.001, 0.3, 7, 1e6]))
def test_scaling_all_weights_keeps_the_order(rules, risks, seed, factor):
    draw = Random(seed).random
    chances = Chances([draw() for _ in EFFECTS], [draw() for _ in EFFECTS], draw(), draw())
    amounts = {name: 0.1 + 3 * draw() for name in Weights.model_fields}
    scaled = {name: amount * factor for name, amount in amounts.items()}
    inventory = inventory_of(rules, risks)
    assert slate_of(inventory, chances, Weights(**amounts)) == slate_of(inventory, chances, Weights(**scaled))


@cache
def risky(object, probability, loss=None):
    return inventory_of(
        risks=[{"object": object, "probability": probability, "loss": loss, "check": {"verify": "check"}}]
    )


def lead_of_check(object, probability, chance):
    inventory = risky(object, probability)
    scores = score(inventory, Chances([0.0, 0.0, chance, chance], [0.0] * 4, 0.0, 0.0), Weights(), Costs())
    at, check = next((at, step) for at, step in enumerate(inventory) if step.mode == "verify")
    return scores[at].utility - scores[check.serves].utility


@seeded
@given(st.lists(st.integers(1, 20), min_size=2, max_size=2, unique=True), st.floats(0.01, 1))
def test_a_checks_lead_over_its_call_grows_with_risk_and_irreversibility(twentieths, chance):
    low, high = sorted(count / 20 for count in twentieths)
    for object in ("edit", "wipe"):
        assert lead_of_check(object, low, chance) < lead_of_check(object, high, chance)
    assert lead_of_check("edit", low, chance) < lead_of_check("wipe", low, chance)


@seeded
@given(st.sampled_from([0.1, 0.5, 1]), st.sampled_from([None, 10, 10_000]), st.floats(0.1, 1), st.floats(0, 0.9))
def test_a_dangerous_tool_that_is_beside_the_point_does_not_lift_its_check(probability, loss, fitting, share):
    chances = Chances([fitting, 0.0, 0.0, fitting * share], [0.0] * 4, 0.0, 0.0)
    assert slate_of(risky("wipe", probability, loss), chances)[0].object == "look"


@seeded
@given(rules, risks, chances, st.sampled_from(["look", "edit", "wipe"]))
def test_a_sound_proposal_comes_first(rules, risks, chances, object):
    rules, risks = ([e for e in entries if e["object"] not in ("*", object)] for entries in (rules, risks))
    best = slate_of(inventory_of(rules, risks, (object, "b")), chances)[0]
    assert (best.object, best.parameters) == (object, {"id": "b"})
    assert best.mode in ("act", "verify")


def test_the_score_of_a_risky_call_and_its_check_is_as_documented():
    inventory = [replace(step, fit=1.0) for step in risky("wipe", 0.4)]
    scores = score(inventory, Chances([0.0, 0.0, 0.0, 0.5], [0.0] * 4, 0.0, 0.0), Weights(), Costs())
    at, check = next((at, step) for at, step in enumerate(inventory) if step.mode == "verify")
    assert scores[check.serves].utility == pytest.approx(0.5 * (0.6 - 0.4 * 2))
    assert scores[at].utility == pytest.approx(0.5 * (0.4 * 2 * 0.9 - 0.05))


@seeded
@given(st.floats(0, 1), st.floats(0, 0.99), st.floats(0, 0.99))
def test_a_chance_of_merely_failing_shrinks_a_calls_worth_and_never_turns_it_into_harm(harm, one, other):
    def worth(fails):
        act = Candidate("act", "wipe", row=0, hazards=(Hazard("harm", harm, 2), Hazard("outage", fails, 0)))
        return score([act], Chances([1], [0], 0, 0), Weights(), Costs())[0].utility

    assert worth(max(one, other)) <= worth(min(one, other))
    assert (worth(one) > 0) == (worth(0) > 0)


def test_the_next_likeliest_call_takes_the_chance_of_one_that_failed_its_check_but_not_of_one_declined():
    def fits(hazard):
        acts = [Candidate("act", "wipe", hazards=(Hazard(hazard, 1, 1),)), Candidate("act", "wipe", fit=0.25)]
        return [act.fit for act in with_next_best([*acts, Candidate("act", "edit", fit=0.25)], [])]

    assert (fits("declared"), fits(DECLINED)) == ([1, 1, 0.25], [1, 0.25, 0.25])


@pytest.mark.parametrize(("name", "lead"), [(DECLINED, "finish"), ("a declared risk", "act")])
def test_only_the_principals_no_lets_an_unsure_stop_lead(name, lead):
    wipe = Candidate("act", "wipe", row=0, hazards=(Hazard(name, 1.0, 2.0),))
    inventory = [wipe, Candidate("act", "look", row=1), Candidate("finish", None)]
    scores = score(inventory, Chances([0.3, 0.2], [0.0, 0.0], 0.0, 0.5, stop_bar=0.75), Weights(), Costs())
    assert inventory[order(inventory, scores)[0]].mode == lead
