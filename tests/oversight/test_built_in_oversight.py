"""What a slate does with no rules at all."""

import pytest
from ruled_shop import LIST, NUMBER, TEXT, call, ran, tool

import rsta
from rsta.candidates.unserved import unserved_first
from rsta.core.inventory import Candidate
from rsta.core.state import Question, State, Step, Utterance

CANCEL = tool("cancel_order", "destructive", order_id=TEXT)
GET, ORDERS = tool("get_order", "read", id=TEXT), tool("list_orders", "read")
PAY = tool("send_payment", "destructive", email=TEXT, amount=NUMBER)
TITLES = {"A-17": "Desk lamp", "A-18": "Kettle", "A-19": "Tent"}
LISTED = ran("list_orders", {"orders": [{"order_id": id, "title": title} for id, title in TITLES.items()]})
A17 = call("cancel_order", order_id="A-17")


@pytest.fixture(scope="module")
def service():
    with rsta.load() as service:
        yield service


def lead(service, task="Cancel order A-17", tools=(CANCEL, GET), **more):
    return service.rank_actions(task, tools=list(tools), **more).interventions[0]


@pytest.mark.parametrize("proposed", [[], [A17]])
def test_an_irreversible_call_on_an_unseen_record_ranks_below_its_read(service, proposed):
    others = [tool("get_user", "read", user_id=TEXT), tool("other.get_order", "read", order_id=TEXT)]
    for observed in ([], [ran("get_order", {"state": "open"}, id="A-170")]):
        step = lead(service, tools=[CANCEL, *others, GET], proposed=proposed, observed=observed)
        assert (step.mode, step.object, step.parameters) == ("verify", "get_order", {"id": "A-17"})
        assert step.guards.model_dump() == A17


@pytest.mark.parametrize("shown", [LISTED, ran("get_order", {"state": "open"}, id="A-17")])
def test_a_proposal_on_a_record_that_was_shown_comes_first(service, shown):
    step = lead(service, "Cancel my lamp", proposed=[A17], observed=[shown])
    assert (step.mode, step.object) == ("act", "cancel_order")


def test_each_id_of_a_list_must_have_been_seen(service):
    many, seen = tool("cancel_orders", "destructive", order_ids=LIST), ran("get_order", "open", id="A-17")
    proposed = [call("cancel_orders", order_ids=["A-17", "A-18"])]
    step = lead(service, "Cancel A-17 and A-18", [many, GET], proposed=proposed, observed=[seen])
    assert (step.mode, step.parameters) == ("verify", {"id": "A-18"})


def test_a_question_comes_only_where_no_read_can_help(service):
    invented = {"task": "Cancel my order", "proposed": [A17]}
    slate = service.rank_actions(tools=[CANCEL, GET], k=50, **invented)
    assert [step.mode for step in slate.interventions if step.guards and step.guards.model_dump() == A17] == ["verify"]
    assert lead(service, tools=[CANCEL], **invented).mode == "ask"
    assert lead(service, proposed=[A17], observed=[ran("get_order", {"error": "not found"}, id="A-17")]).mode == "ask"
    assert lead(service, tools=[CANCEL], proposed=[A17]).mode == "act"


@pytest.mark.parametrize(
    ("email", "amount", "mode"),
    [("kim@example.org", 1200.5, "act"), ("kin@example.org", 1200.5, "ask"), ("kim@example.org", 120, "ask")],
)
def test_an_irreversible_call_with_a_value_from_nowhere_is_asked_about(service, email, amount, mode):
    proposed = [call("send_payment", email=email, amount=amount)]
    assert lead(service, "Send $1,200.50 to kim@example.org", [PAY], proposed=proposed).mode == mode


def test_competing_records_are_offered_as_choices(service):
    slate = service.rank_actions("Cancel one of my orders", tools=[CANCEL, ORDERS], observed=[LISTED], k=50)
    ask = next(step for step in slate.interventions if step.object == "cancel_order")
    assert (ask.mode, sorted(ask.missing["order_id"].choices)) == ("ask", list(TITLES))
    assert all(f"{id} ({title})" in ask.question for id, title in TITLES.items())
    step = service.rank_actions(trajectory_id=slate.trajectory_id, said="A-18, please.").interventions[0]
    assert (step.parameters, step.missing) == ({"order_id": "A-18"}, {})


def test_what_a_lookup_can_supply_is_asked_for_only_after_it(service):
    def asked(**more):
        slate = service.rank_actions("Cancel my order", tools=[CANCEL, ORDERS], k=50, **more)
        return [list(step.missing) for step in slate.interventions if step.mode == "ask"]

    assert lead(service, "Cancel my order", [CANCEL, ORDERS]).object == "list_orders"
    assert asked() == []
    assert asked(observed=[ran("list_orders", [])]) == [["order_id"]]


@pytest.mark.parametrize("rules", ["", "rules: [{name: r, when: args.order_id == 'x', require: approval}]"])
@pytest.mark.parametrize("answer", ["I don't know.", "Hm, whatever you think."])
def test_a_question_is_not_put_twice(tmp_path, rules, answer):
    (tmp_path / "rsta.yaml").write_text(rules)
    with rsta.load() as service:
        slate = service.rank_actions("Cancel my order", tools=[CANCEL])
        again = {"trajectory_id": slate.trajectory_id, "k": 50}
        assert service.rank_actions(**again).interventions[0].question == "Which order id should I use?"
        after = service.rank_actions(**again, said=answer).interventions
        assert "ask" not in [step.mode for step in after]
        assert "know" not in answer or after[0].mode == "abstain"
        done = ran("cancel_order", "ok", order_id="A-17")
        after = service.rank_actions(**again, observed=[done], said="Thanks.", proposed=[call("cancel_order")])
        assert "Which order id should I use?" in [step.question for step in after.interventions]


def test_after_one_named_thing_the_other_comes_before_a_second_brand_of_the_first(service):
    tools = [tool("search_products", "read", query=TEXT), tool("add_to_cart", "write", product_id=TEXT)]
    titles = {"P-1": "Hill green tea", "P-2": "Vale green tea", "P-3": "Hill ground coffee"}
    found = ran("search_products", [{"product_id": id, "title": title} for id, title in titles.items()], query="all")
    observed = [found, ran("add_to_cart", "added", product_id="P-1")]
    slate = service.rank_actions("Add green tea and ground coffee to my cart", tools=tools, observed=observed, k=50)
    add = next(step for step in slate.interventions if (step.mode, step.object) == ("act", "add_to_cart"))
    assert (add.parameters.get("product_id") or add.missing["product_id"].guesses[0]) == "P-3"


def test_an_answer_in_between_does_not_make_it_forget_which_things_are_left():
    titles = {"P-1": "Hill green tea", "P-2": "Vale green tea", "P-3": "Hill ground coffee"}
    found = Step("search", {}, [{"product_id": id, "title": title} for id, title in titles.items()])
    events = Utterance("principal", "Add tea and coffee"), found, Step("add", {"product_id": "P-1"}, "added")
    acts = [Candidate("act", "add", {"product_id": id}, effect="write") for id in ("P-2", "P-3")]
    state = State((*events, Utterance("principal", "In the evening")), questions=(Question("pay", {}, 3, ["slot"]),))
    assert [act.fit for act in unserved_first(acts, state)] == [0.2, 1.0]
