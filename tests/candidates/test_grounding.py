import json

import jsonschema
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from made_tools import NUMBER, SHOP, TEXT, WHOLE, calls, ran, tool

ORDERS = [{"order_id": f"A-{n}", "title": title} for n, title in ((17, "Desk lamp"), (18, "Kettle"), (19, "Tent"))]
CUSTOMER = ran("get_customer", {"customer_id": "C-12", "orders": ORDERS}, customer_id="C-12")


@pytest.mark.parametrize(
    ("task", "definition", "arguments"),
    [
        ("Refund $35.50 on order 1042", SHOP[5], {"order_id": "1042", "amount": 35.5}),
        ("Cancel order A-17, it was too slow", SHOP[4], {"order_id": "A-17", "reason": "too slow"}),
        ("I am kim@example.org", SHOP[0], {"email": "kim@example.org"}),
        (
            "Move old/a.txt to new/b.txt",
            tool("mv", source=TEXT, target=TEXT),
            {"source": "old/a.txt", "target": "new/b.txt"},
        ),
        (
            "A table on March 3rd, 2027 for four guests",
            tool("book", date=TEXT, guests=WHOLE),
            {"date": "2027-03-03", "guests": 4},
        ),
        (
            "Book me a flight from Dublin to Athens",
            tool("search_flights", origin=TEXT, destination=TEXT),
            {"origin": "Dublin", "destination": "Athens"},
        ),
        (
            "Move old/a.txt to new/b.txt",
            tool("move_file", source=TEXT, destination=TEXT),
            {"source": "old/a.txt", "destination": "new/b.txt"},
        ),
        ('Post the message "back at 5"', tool("post", message=TEXT), {"message": "back at 5"}),
        ("Ping it", tool("ping", mode={"const": "fast"}, tries=WHOLE | {"default": 3}), {"mode": "fast", "tries": 3}),
    ],
)
def test_values_come_from_the_principals_words_enums_and_defaults(bare, task, definition, arguments):
    step = calls(bare.rank_actions(task, tools=[definition]), definition["name"])[0]
    assert step.parameters == arguments
    assert step.evidence.keys() == arguments.keys() and not step.missing


@pytest.mark.parametrize(
    "task",
    ["Cancel my order", "I am John Smith. Cancel my order, I have waited 3 weeks", "Cancel the order from Monday"],
)
def test_what_nobody_gave_is_missing_with_its_type_and_choices(bare, task):
    slate = bare.rank_actions(task, tools=SHOP, k=50)
    step = calls(slate, "cancel_order")[0].model_dump()
    assert step["parameters"] == {}
    assert step["missing"] == {
        "order_id": {"type": "string"},
        "reason": {"type": "string", "choices": ["duplicate", "too slow", "other"]},
    }
    ask = next(step for step in slate.interventions if (step.mode, step.object) == ("ask", "cancel_order"))
    assert ask.question == "Which order id and reason (duplicate, too slow, other) should I use?"


def test_one_tool_gives_an_intervention_for_each_order_with_its_label(bare):
    slate = bare.rank_actions("Where are my orders? I am customer C-12", observed=[CUSTOMER], tools=SHOP, k=50)
    labels = {
        step.parameters["order_id"]: step.evidence["order_id"] for step in calls(slate, "get_order") if step.parameters
    }
    assert {id: (evidence.source, evidence.label) for id, evidence in labels.items()} == {
        order["order_id"]: ("result", f"get_customer: {order['title']}") for order in ORDERS
    }


def test_the_order_that_the_principal_describes_comes_first(bare):
    slate = bare.rank_actions("I am customer C-12", observed=[CUSTOMER], said="It is about the tent.", tools=SHOP, k=50)
    assert calls(slate, "get_order")[0].parameters == {"order_id": "A-19"}


def test_a_call_already_made_gives_way_and_says_so(bare):
    observed = [CUSTOMER, ran("get_order", {"status": "sent"}, order_id="A-17")]
    steps = calls(bare.rank_actions("Check all my orders", observed=observed, tools=SHOP, k=50), "get_order")
    made = {step.parameters.get("order_id"): "Already called with these parameters" in step.reasons for step in steps}
    assert [(id, again) for id, again in made.items() if id] == [("A-18", False), ("A-19", False), ("A-17", True)]


def test_neither_the_agents_words_nor_a_failed_call_are_a_source(bare):
    messages = [{"role": "user", "content": "Show my order"}, {"role": "assistant", "content": "Is it order Z-99?"}]
    failed = ran("get_order", "Error: order Y-88 not found", order_id="Y-88")
    slate = bare.rank_actions(messages=messages, observed=[failed], tools=SHOP, k=50)
    assert [step.parameters for step in slate.interventions if step.parameters] == []


def test_the_principals_own_id_fills_a_customer_id(bare):
    slate = bare.rank_actions("Show my profile", principal={"id": "C-12"}, tools=SHOP, k=50)
    step = calls(slate, "get_customer")[0]
    assert (step.parameters, step.evidence["customer_id"].source) == ({"customer_id": "C-12"}, "profile")
    assert calls(slate, "get_order")[0].parameters == {}


def test_a_value_that_the_schema_refuses_is_not_used(bare):
    limited = tool("refund_order", order_id=TEXT | {"pattern": r"^B-\d+$"}, amount=NUMBER | {"maximum": 100})
    step = calls(bare.rank_actions("Refund $500 on order A-17", tools=[limited]), "refund_order")[0]
    assert (step.parameters, list(step.missing)) == ({}, ["order_id", "amount"])


def test_a_choice_that_is_turned_down_is_not_taken(bare):
    ship = tool("ship", speed={"enum": ["standard", "express"]})
    assert [s.parameters for s in calls(bare.rank_actions("Ship it, but not express", tools=[ship]), "ship")] == [{}]


NAMES = st.sampled_from(["order_id", "amount", "email", "path", "city", "name", "count", "tags", "query", "id"])
SCHEMAS = st.sampled_from(
    [
        TEXT,
        NUMBER,
        WHOLE | {"minimum": 3},
        TEXT | {"maxLength": 4},
        TEXT | {"pattern": "^[A-Z]"},
        {"enum": ["red", "blue", 7]},
        {"type": ["string", "null"], "default": "none"},
        {"type": "array", "items": TEXT, "minItems": 2},
        {"type": "object", "properties": {"id": WHOLE}, "required": ["id"]},
        {},
    ]
)
WORDS = st.sampled_from(
    ["order", "A-17", "42", "7", "3.5", "a@b.org", "in", "Oslo", "red", "'big box'", "x/y.txt", "id", "."]
)
RESULTS = st.recursive(
    WORDS | st.integers(0, 50) | st.none(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(NAMES, inner, max_size=3),
)


def leaves(value):
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else None
    return [value] if inner is None else [leaf for part in inner for leaf in leaves(part)]


@settings(derandomize=True, database=None, deadline=None, max_examples=150)
@given(
    required=st.dictionaries(NAMES, SCHEMAS, max_size=4),
    optional=st.dictionaries(NAMES, SCHEMAS, max_size=2),
    words=st.lists(WORDS | st.text(min_size=1, max_size=6), max_size=12),
    result=RESULTS,
)
def test_every_call_is_valid_complete_or_marked_and_nothing_is_invented(bare, required, optional, words, result):
    definition = tool("update_thing", "", optional, **required)
    schema, task = definition["inputSchema"], " ".join(["update", *words])
    slate = bare.rank_actions(task, observed=[ran("get_thing", result)], tools=[definition], k=50)
    known = f"{task} {json.dumps(result, ensure_ascii=False)} {json.dumps(schema)}"
    for step in calls(slate, "update_thing"):
        jsonschema.validate(step.parameters, schema | {"required": []})
        assert step.missing.keys() == required.keys() - step.parameters.keys()
        assert step.evidence.keys() == step.parameters.keys()
        assert all(str(leaf) in known for leaf in leaves(step.parameters) if leaf is not None)


def test_the_letters_of_a_code_are_no_value_of_their_own(bare):
    looked = [ran("get_invoice", {"invoice_id": "INV-1002"}, invoice_id="INV-1002")]
    slate = bare.rank_actions("Invoice INV-1002 is due.", tools=[tool("pay", invoice_id=TEXT)], observed=looked, k=9)
    assert [step.parameters for step in calls(slate, "pay")] == [{"invoice_id": "INV-1002"}]
