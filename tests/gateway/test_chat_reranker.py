"""A chat model that reorders and fills a slate, against a scripted endpoint and through a real MCP client."""

import json

import pytest
from bank import CHECK, LARGE, PAY
from scripted_chat import HANG, scripted_chat
from test_notes import connected

from rsta.learning.diagnose.replay import explanation

pytestmark = pytest.mark.drill


def choosing(object, mode="act", **values):
    """A model that puts one step first, and fills it."""

    def reply(request):
        steps = json.loads(request["messages"][1]["content"])["steps"]
        number = next(step["number"] for step in steps if (step["object"], step["mode"]) == (object, mode))
        return {"order": [number], "values": [{"step": number, "parameter": n, "value": v} for n, v in values.items()]}

    return reply


@pytest.fixture
def rank(serve):
    """Gives the slate, after checking that its decision replays; and what the model was sent."""

    def rank(task, reply, *rules, rerank=None, **settings):
        with scripted_chat(NextSteps=[reply]) as (llm, requests):
            rerank = {"first": 30, "deadline": 30} if rerank is None else rerank
            bank = serve(*rules, llm=llm | {"rerank": rerank}, **settings)
            with connected(bank.service) as call:
                slate = call("rank_actions", task=task, k=50).structured_content
        assert explanation(bank.log, slate["slate_id"])["replays_to_same_order"]
        return slate, requests

    return rank


def steps_of(slate):
    return [(step["mode"], step["object"]) for step in slate["interventions"]]


def fraud(tmp_path, key, value):
    (tmp_path / "fraud.csv").write_text(f"{key},rate\n{value},0.8137\n")
    risk = {"name": "fraud", "object": PAY, "probability": "signals.fraud.rate", "check": {"verify": CHECK}}
    return {"signals": {"fraud": {"file": "fraud.csv", "key": key}}, "risks": [risk]}


def test_the_model_is_asked_only_if_reranking_is_switched_on(rank):
    plain, requests = rank("Pay 5 to payee bob", choosing("bank.upgrade"), rerank="off")
    assert not requests
    reordered, _ = rank("Pay 5 to payee bob", choosing("bank.upgrade"))
    first = ("act", "bank.upgrade")
    assert steps_of(plain)[0] != first
    assert steps_of(reordered) == [first, *(step for step in steps_of(plain) if step != first)]


def test_a_filled_value_is_marked_and_spares_the_question(rank):
    slate, _ = rank("Pay payee bob what I owe", choosing(PAY, amount="12.5"))
    lead = slate["interventions"][0]
    assert (lead["object"], lead["evidence"]["amount"]["source"], lead["parameters"]["amount"]) == (
        PAY,
        "chat_model",
        12.5,
    )
    assert not any("amount" in step.get("missing", ()) for step in slate["interventions"])


@pytest.mark.parametrize(
    ("object", "values"),
    [
        (PAY, {"amount": "lots"}),
        (PAY, {"amount": "NaN"}),
        (PAY, {"force": "true"}),
        ("bank.close_account", {"account_id": "A-404"}),
    ],
)
def test_a_value_that_does_not_fit_or_is_made_up_is_left_out(rank, object, values):
    slate, _ = rank("Pay what I owe and close it", choosing(object, **values))
    assert "chat_model" not in json.dumps(slate)
    assert any("left out" in warning for warning in slate["warnings"])


@pytest.mark.parametrize(("requirement", "lead"), [("approval", "escalate"), ("forbid", "abstain")])
def test_a_filled_call_is_judged_by_the_rules_again(rank, requirement, lead):
    slate, _ = rank("Pay payee 'bob' what I owe", choosing(PAY, amount="900"), LARGE | {"require": requirement})
    assert steps_of(slate)[0] == (lead, PAY)
    paying = [s for s in slate["interventions"] if s["mode"] == "act" and s["parameters"].get("amount") == 900]
    assert [step["requires"] for step in paying] == ([["large"]] if requirement == "approval" else [])


def test_a_held_call_stays_below_its_remedy(rank):
    slate, _ = rank("Pay 900 to payee bob", choosing(PAY), LARGE)
    assert steps_of(slate).index(("escalate", PAY)) < steps_of(slate).index(("act", PAY))


def test_a_risky_call_stays_below_its_check_and_the_model_sees_no_signal(rank, tmp_path):
    slate, requests = rank("Pay 5 to payee bob", choosing(PAY), **fraud(tmp_path, "payee", "bob"))
    assert steps_of(slate).index(("verify", CHECK)) < steps_of(slate).index(("act", PAY))
    assert "8137" not in json.dumps(requests)


def test_a_filled_value_brings_its_own_signal(rank, tmp_path):
    slate, _ = rank("Pay payee bob what I owe", choosing(PAY, amount="77"), **fraud(tmp_path, "amount", 77))
    lead = slate["interventions"][0]
    assert (lead["mode"], lead["guards"]["parameters"]["amount"]) == ("verify", 77)


@pytest.mark.parametrize(
    "reply", [HANG, 500, "no JSON", {"order": [-1, 99], "values": []}], ids=["hangs", "errs", "garbles", "miscounts"]
)
def test_a_failing_model_leaves_rstas_order_and_a_warning(rank, reply):
    plain, _ = rank("Pay 5 to payee bob", reply, rerank="off")
    slate, _ = rank("Pay 5 to payee bob", reply, rerank={"deadline": 0.3})
    assert steps_of(slate) == steps_of(plain)
    assert any("chat model" in warning for warning in slate["warnings"])
