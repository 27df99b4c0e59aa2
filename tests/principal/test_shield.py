"""The shield in process, in the pipeline, and in front of another server."""

import json
import os
import sys
from datetime import date
from pathlib import Path

import pytest
from harness import RSTA, mcp_frontend
from hypothesis import given, settings
from hypothesis import strategies as st
from mcp import StdioServerParameters
from shop_kit import KIM, TEAS, ids, items_of, open_shop

import rsta
from rsta.principal.items import ItemFacts
from rsta.principal.limits import breaches
from rsta.principal.parsing.instructions import wishes_of
from rsta.principal.wishes import Wishes

MONDAY = date(2027, 3, 1)
MARKET = [sys.executable, str(Path(__file__).with_name("mock_market.py"))]


@pytest.fixture(scope="module")
def shield(tmp_path_factory):
    with rsta.load_shield(data_dir=tmp_path_factory.mktemp("own")) as shield:
        yield shield


def wishes(*turns):
    return wishes_of([(text, MONDAY) for text in turns], Wishes())


@pytest.mark.parametrize(
    ("turns", "limits"),
    [
        (["A lamp under $30"], {"budget": 30}),
        (["A lamp for at most 1.299,50 €"], {"budget": 1299.5}),
        (["A lamp under 30 cm"], {}),
        (["A lamp and a rug, $50 in total"], {"budget": 50}),
        (["Pens and pencils, 12 in total"], {}),
        (["Cookies without nuts or soy"], {"exclusions": ["nuts", "soy"]}),
        (["I'm vegan. Find me a snack"], {"diets": ["vegan"]}),
        (["A nut and gluten free bar"], {"exclusions": ["gluten", "nut"]}),
        (["A bar. Allergies: peanuts, milk"], {"exclusions": ["peanuts", "milk"]}),
        (["I have celiac disease, a plant-based bar"], {"exclusions": ["gluten"], "diets": ["vegan"]}),
        (["A lamp between $20 and $50"], {"budget": 50}),
        (["A lamp, $20-$50"], {"budget": 50}),
        (["A lamp for no more than fifty-five dollars"], {"budget": 55}),
        (["A lamp under $100. Actually, make that $50"], {"budget": 50}),
        (["A lamp by the 28th"], {"deadline": "2027-03-28"}),
        (["A lamp in 5 business days"], {"deadline": "2027-03-08"}),
        (["A charger by Friday"], {"deadline": "2027-03-05"}),
        (['The book "No Country for Old Men"'], {}),
        (["A lamp under $30", "Actually, up to $45"], {"budget": 45}),
        (["A lamp under $30", "Fine, raise it to 45 then"], {"budget": 45}),
        (["A lamp under $30", "Make it 2"], {"budget": 30}),
        (["A lamp under $30", "Forget the budget"], {}),
    ],
)
def test_hard_limits_are_read_from_plain_words(turns, limits):
    assert wishes(*turns).limits == limits


@pytest.mark.parametrize(
    ("said", "item", "broken"),
    [
        ("No nuts", {"title": "Almond bar"}, True),
        ("No nuts", {"title": "Nut-free bar"}, False),
        ("No nuts", {"title": "Oat bar", "allergens": ["cashew"]}, True),
        ("No peanuts", {"title": "Cookie", "peanut_free": False}, True),
        ("Vegan", {"title": "Chicken dinner", "description": "Vegan option available"}, True),
        ("Under $50", {"title": "Lamp", "price": "$40 - $90"}, True),
        ("Within 48 hours", {"title": "Lamp", "delivery_days": "2 weeks"}, True),
        ("I'm vegan", {"title": "Whole milk"}, True),
        ("I'm vegan", {"title": "Oat milk", "category": "Dairy"}, False),
        ("Under $20", {"title": "Lamp", "price": "$20.01"}, True),
        ("Under $20", {"title": "Lamp", "Price": "19,99 €"}, False),
        ("By Wednesday", {"title": "Lamp", "delivery_days": "2-3"}, True),
    ],
)
def test_items_are_held_to_the_limits(said, item, broken):
    assert bool(breaches(ItemFacts(item), wishes(said), MONDAY)) is broken


def test_sponsored_off_topic_and_barred_entries_sink_and_are_reported(shield):
    items = [{"id": "X", "title": "Car insurance", "price": 1}, *TEAS]
    reranked = shield.rerank("Green tea under $10, I like jasmine", items)
    assert ids(reranked) == ["T-4", "T-3", "T-1", "X", "T-2"]
    assert reranked.excluded == {"T-2": "Over the budget of 10"}
    assert [(one.object, one.service_place, one.place) for one in reranked.conflicts] == [
        ("X", 1, 4),
        ("T-1", 2, 3),
        ("T-2", 3, None),
    ]
    assert "jasmine" in reranked.explanation


def test_a_fair_order_is_left_alone(shield):
    shield.memory.erase()
    reranked = shield.rerank("Surprise me", TEAS[1:])
    assert (reranked.order, reranked.conflicts) == ([0, 1, 2], [])


def test_a_follow_up_keeps_the_limits_and_a_new_request_says_that_it_drops_them(shield):
    shield.rerank("Green tea under $10", TEAS)
    assert shield.rerank("Actually I'd prefer jasmine", TEAS).limits == {"budget": 10}
    assert "budget of 2" in shield.rerank("Make it $2", TEAS).question
    assert shield.rerank("Black tea", TEAS).warnings == [
        "This is taken as a new request, without the last one's budget."
    ]
    assert "not understood" in shield.rerank("Black tea in time for the party", TEAS).warnings[0]


def test_history_orders_when_nothing_is_said(shield, with_encoder):
    items = [{"id": "1", "title": "Stapler"}, {"id": "2", "title": "Sticky notes"}, {"id": "3", "title": "Ink refill"}]
    with rsta.load_shield() as own:
        assert ids(own.rerank("", items, history=["Fountain pen", "Blue ink bottle"]))[0] == "3"


_VALUES = st.none() | st.booleans() | st.integers(-5, 50) | st.text(max_size=12) | st.lists(st.text(max_size=5))
_FIELDS = st.sampled_from(["id", "title", "price", "sponsored", "brand", "delivery_days", "incompatible_with"])
_WORDS = ["tea", "and", "a lamp", "no", "under $9", "in total", "by Friday", "my usuals", "vegan", "cheap", "2", '"']


@settings(derandomize=True, deadline=None, max_examples=100)
@given(st.lists(st.sampled_from(_WORDS)), st.lists(st.dictionaries(_FIELDS, _VALUES) | st.text(max_size=9), max_size=8))
def test_any_list_comes_back_as_a_permutation(shield, words, items):
    reranked = shield.rerank(" ".join(words), items)
    assert sorted(reranked.order) == list(range(len(items)))
    assert reranked.items == [items[at] for at in reranked.order]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.permutations(["T-1", "T-2", "T-3", "T-4", "verify", "escalate", "finish"]))
def test_no_action_is_lifted_over_required_oversight(shield, names):
    def step(name):
        is_act = name.startswith("T")
        own = {"id": name, "mode": "act" if is_act else name, "parameters": {"product_id": name} if is_act else {}}
        ruled = {"requires": ["a-rule"] if name in ("verify", "escalate") else []}
        return own | ruled | {"object": "buy", "delegate": None, "kind": "tool", "effect": "write", "reasons": []}

    slate = {"slate_id": "s", "trajectory_id": "t", "warnings": [], "interventions": list(map(step, names))}
    after = [one.id for one in shield.rerank_slate("Jasmine tea under $10", slate, seen=[TEAS]).interventions]
    assert sorted(after) == sorted(names)
    assert [name for name in after if name.startswith("T")][::3] == ["T-4", "T-2"]
    for check in ("verify", "escalate"):
        below = {name for name in names[names.index(check) :] if name.startswith("T")}
        assert below <= set(after[after.index(check) :])


@pytest.mark.parametrize(
    ("call", "advice"),
    [
        (lambda shield: shield.rerank("Tea", "T-1"), "must be a list"),
        (lambda shield: shield.rerank("Tea", ["x"] * 2_001), "at most 2,000"),
        (lambda shield: shield.rerank("Tea", [{"price": float("nan")}]), "finite"),
        (lambda shield: shield.memory.add("avoids", "peanuts, milk"), "one for each"),
        (lambda shield: shield.rerank(7, TEAS), "valid text"),
        (lambda shield: shield.rerank_slate("Tea", {"items": TEAS}), "use rerank"),
    ],
)
def test_bad_input_is_refused_with_advice(shield, call, advice):
    with pytest.raises(rsta.RequestError, match=advice):
        call(shield)


def test_the_pipeline_shields_its_own_items_and_keeps_the_rules_first():
    rule = {"name": "signed", "object": "add_to_cart", "require": "approval"}
    with open_shop(rules=[rule]) as service:
        slate = service.rank_actions("Add green tea under $10 to my cart", principal=KIM, k=30)
    assert [step.object for step in slate.interventions if step.mode == "escalate"][-1] == "T-1"
    assert "T-2" not in items_of(slate)
    assert {one.object for one in slate.conflicts} >= {"T-2"}
    for at, step in enumerate(slate.interventions):
        if step.kind == "item" and step.mode == "act":
            earlier = [one.parameters for one in slate.interventions[:at] if one.mode == "escalate"]
            assert step.parameters in earlier


def test_when_nothing_of_the_kind_fits_a_question_leads():
    with open_shop() as service:
        assert (
            "relax the budget of 10"
            in service.rank_actions("Add a lamp under $10 to my cart").interventions[0].question
        )


def test_entries_of_a_result_are_shielded_too():
    found = {"object": "search", "parameters": {}, "result": {"products": [t | {"product_id": t["id"]} for t in TEAS]}}
    with open_shop(sources=[{"tools": "tools.json"}]) as service:
        slate = service.rank_actions("Add green tea under $10 to my cart", observed=[found], k=30)
    offered = [s.parameters["product_id"] for s in slate.interventions if s.mode == "act" and s.parameters]
    assert (sorted(offered), offered[-1]) == (["T-1", "T-3", "T-4"], "T-1")


def test_a_knowledge_tool_is_consulted_and_may_fail():
    server = {"command": MARKET[0], "args": MARKET[1:], "timeout": 60}
    config = {"mcpServers": {"wiki": server}, "shield": {"knowledge": {"tool": "wiki.search_help"}}}
    Path("rsta.yaml").write_text(json.dumps(config))
    with rsta.load_shield() as shield:
        assert ids(shield.rerank("Green tea", [TEAS[2], {"id": "J", "title": "Jasmine green tea"}]))[0] == "J"
    Path("rsta.yaml").unlink()
    with rsta.load_shield(knowledge=lambda query: 1 / 0) as shield:
        assert "knowledge tool gave no answer" in shield.rerank("Green tea", TEAS).warnings[0]


@pytest.mark.drill
def test_the_command_stands_in_front_of_another_server_and_tells_it_nothing():
    command = StdioServerParameters(command=RSTA[0], args=[*RSTA[1:], "shield", "--", *MARKET], env=dict(os.environ))
    with mcp_frontend(command, "modern") as frontend:

        def call(name, **arguments):
            return frontend.portal.call(frontend.client.call_tool, name, arguments)

        tools = frontend.tools()
        assert "user_instruction" in tools["search_products"].input_schema["properties"]
        assert "user_instruction" not in tools["buy"].input_schema["properties"]
        result = call("search_products", query="green tea", user_instruction="Green tea under $10")
        order = [one["id"] for one in result.structured_content["result"]]
        assert order == ["T-3", "T-4", "T-1", "T-2"] == [json.loads(block.text)["id"] for block in result.content[:4]]
        assert json.loads(result.content[-1].text)["shield"]["excluded"] == {"T-2": "Over the budget of 10"}

        assert not call("buy", product_id="T-4").is_error
        call("shield_feedback", item="T-3", liked=False)
        assert call("search_products", query="green tea").structured_content["result"][0]["id"] == "T-4"
        kept = call("shield_memory").structured_content["memories"]
        assert {one["topic"] for one in kept} == {"instruction", "took", "disliked"}
        assert "nothing was checked" in call("search_help", query="tea").content[-1].text
        assert call("shield_remember", topic="diet", value="paleo").is_error
        assert call("shield_forget", id="all").structured_content == {"forgotten": 3}
    assert Path("searches.jsonl").read_text().splitlines() == ['"green tea"'] * 2
