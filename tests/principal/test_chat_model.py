"""The stages as a chat model does them, against an endpoint that also misbehaves; and explanations."""

import json
from contextlib import contextmanager
from pathlib import Path

import pytest
from scripted_chat import HANG, scripted_chat
from shop_kit import KIM, TEAS, ids, open_shop

import rsta

TASK, PLAIN_ORDER = "Green tea under $10", ["T-3", "T-4", "T-1", "T-2"]
PARSED = {"budget": None, "deadline": None, "query": None, "knowledge": ""} | {
    name: [] for name in ("wanted", "likes", "dislikes", "exclusions", "diets")
}


@contextmanager
def shield_with(timeout=30, **script):
    with scripted_chat(**{"Parsed": [PARSED]} | script) as (llm, requests):
        Path("rsta.yaml").write_text(json.dumps({"llm": llm | {"timeout": timeout}}))
        with rsta.load_shield() as shield:
            yield shield, requests


def test_the_model_orders_within_the_tiers_and_its_replies_are_cached():
    with shield_with(Numbers=[{"numbers": [2, 1, 0]}]) as (shield, requests):
        assert [ids(shield.rerank(TASK, TEAS)) for _ in range(2)] == [["T-4", "T-3", "T-1", "T-2"]] * 2
        assert [request["response_format"]["json_schema"]["strict"] for request in requests] == [True, True]
        shield.memory.erase()
        shield.rerank(TASK, TEAS)
        assert len(requests) == 4


def test_the_model_can_add_a_limit_but_not_loosen_one():
    parsed = PARSED | {"budget": 500, "exclusions": ["jasmine"]}
    with shield_with(Parsed=[parsed], Numbers=[{"numbers": [0, 1]}]) as (shield, _):
        assert set(shield.rerank(TASK, TEAS).excluded) == {"T-2", "T-4"}


@pytest.mark.parametrize(("second", "repaired"), [([1, 0, 2], False), ([1, 1, -4], True)])
def test_a_broken_order_is_retried_and_then_repaired(second, repaired):
    with shield_with(Numbers=[{"numbers": [0, 0, 9]}, {"numbers": second}]) as (shield, requests):
        reranked = shield.rerank(TASK, TEAS)
    assert "Left out: [1, 2]. Named twice: [0]. Not in the list: [9]." in requests[-1]["messages"][-1]["content"]
    assert (ids(reranked), bool(reranked.warnings)) == (["T-4", "T-3", "T-1", "T-2"], repaired)


def test_a_busy_endpoint_and_a_fenced_reply_are_put_up_with():
    with shield_with(Numbers=[429, 'Sure!\n```json\n{"numbers": [1, 0, 2]}\n```']) as (shield, _):
        reranked = shield.rerank(TASK, TEAS)
    assert (ids(reranked)[0], reranked.warnings) == ("T-4", [])


@pytest.mark.parametrize("reply", [500, 401, HANG, "", "I like turtles", {"numbers": "all"}])
def test_any_failure_falls_back_to_the_plain_order_and_says_so(reply):
    with shield_with(timeout=0.3 if reply is HANG else 30, Parsed=[reply], Numbers=[reply]) as (shield, _):
        reranked = shield.rerank(TASK, TEAS)
    assert ids(reranked) == PLAIN_ORDER
    assert "plain rules stood in" in reranked.warnings[0]


def test_the_profile_takes_only_tastes_that_the_feedback_shows():
    with shield_with(Tastes=[{"likes": ["jasmine", "yachts"], "dislikes": []}]) as (shield, _):
        learned = shield.memory.feedback(TEAS[3], True, "Lovely")
    assert [one.value for one in learned if one.kind == "semantic"] == ["jasmine"]


def explanation(**settings):
    with open_shop(**{"explanations": "on"} | settings) as service:
        return (
            service.rank_actions("Add green tea to my cart, I like jasmine", principal=KIM).interventions[0].explanation
        )


def test_a_plain_explanation_keeps_to_the_wording_policy():
    assert explanation().startswith("I suggest Millbrook jasmine green tea: you prefer jasmine")
    assert len(explanation(explanations={"length": 40})) <= 40
    assert "suggest" not in explanation(explanations={"banned": ["I SUGGEST"]})


@pytest.mark.parametrize(
    ("drafts", "claims", "expected"),
    [
        (["It has jasmine, for 6."], [[]], "It has jasmine, for 6."),
        (["It costs only 2.", "It has jasmine."], [[]], "It has jasmine."),
        (["Act now, it has jasmine.", "It has jasmine."], [[]], "It has jasmine."),
        (["It cures colds.", "It has jasmine."], [["cures colds"], []], "It has jasmine."),
        (["It is the best.", "It is guaranteed.", "It has jasmine."], [[]], None),
    ],
)
def test_a_written_explanation_is_checked_revised_once_and_else_replaced(drafts, claims, expected):
    script = {"Sentence": [{"sentence": one} for one in drafts], "Claims": [{"unsupported": one} for one in claims]}
    Path("margin.csv").write_text("product_id,note\nT-4,zq-private\n")
    signals = {"margin": {"file": "margin.csv", "key": "product_id"}}
    with scripted_chat(Parsed=[PARSED], Numbers=[{"numbers": []}], **script) as (llm, requests):
        written = explanation(llm=llm, explanations={"banned": "act now"}, signals=signals)
    assert written == expected if expected else written.startswith("Millbrook jasmine green tea. Preferred: jasmine.")
    assert "zq-private" not in json.dumps(requests)
