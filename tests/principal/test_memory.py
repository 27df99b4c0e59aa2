"""What is remembered of a principal, what it changes, and who may see it."""

import os
from pathlib import Path

import pytest
from bank import command
from harness import HttpServer
from shop_kit import KIM, TEAS, buy, ids, items_of, open_shop, write_shop

import rsta


def delivery(slate):
    return next(step for step in slate.interventions if step.object == "book_delivery")


def answer_once(service, said="In the evening, please."):
    slate = service.rank_actions("Book the delivery", principal=KIM)
    assert (delivery(slate).mode, list(delivery(slate).missing)) == ("ask", ["slot"])
    service.rank_actions(trajectory_id=slate.trajectory_id, said=said)


def test_an_answer_is_remembered_for_its_principal_alone(url):
    with open_shop() as service:
        answer_once(service)
        own, other = (service.rank_actions("Book the delivery", principal={"id": id}) for id in ("kim", "lee"))
        overruled = service.rank_actions("Book the delivery for the morning", principal=KIM)
    assert (delivery(own).parameters, delivery(own).evidence["slot"].source) == ({"slot": "evening"}, "memory")
    assert list(delivery(other).missing) == ["slot"]
    assert delivery(overruled).parameters == {"slot": "morning"}


@pytest.mark.parametrize(
    ("settings", "said"),
    [({"memory": "off"}, "Evening."), ({}, "Evening, just this once."), ({"memory": {"lasts": 0}}, "Evening.")],
)
def test_an_answer_that_is_not_to_last_is_asked_for_again(settings, said):
    with open_shop(**settings) as service:
        answer_once(service, said)
        assert list(delivery(service.rank_actions("Book the delivery", principal=KIM)).missing) == ["slot"]


def test_usuals_come_from_history_and_without_one_lead_to_a_question():
    history = [TEAS[3], {"id": "L-2", "title": "Plain desk lamp"}] * 2 + [TEAS[1]]
    with open_shop() as service:
        known = service.rank_actions("Add my usuals to the cart", principal=KIM | {"history": history})
        unknown = service.rank_actions("Add my usuals to the cart", principal={"id": "lee"})
    assert {part.object for part in known.interventions[0].steps} == {"T-4", "L-2"}
    assert (unknown.interventions[0].mode, unknown.interventions[0].question[:11]) == ("ask", "Which items")


def test_calls_and_lasting_words_shape_later_slates_until_they_are_forgotten():
    with open_shop() as service, rsta.load_shield(principal="kim") as own:
        buy(service, KIM, "T-4", task="Add this to my cart. I am allergic to leather.")
        assert {(one.kind, one.source, one.value) for one in own.memory.entries()} == {
            ("semantic", "said", "leather"),
            ("episodic", "call", "Millbrook jasmine green tea"),
        }
        assert items_of(service.rank_actions("Add green tea to my cart", principal=KIM))[0] == "T-4"
        assert "C-1" not in items_of(service.rank_actions("Add a chair to my cart", principal=KIM))
        assert own.memory.erase() == 2
        assert "C-1" in items_of(service.rank_actions("Add a chair to my cart", principal=KIM))


def test_feedback_moves_only_its_own_profile(url):
    pens = [{"id": brand, "title": f"{brand} pen", "brand": brand} for brand in ("Acme", "Zenith")]
    with rsta.load_shield(principal="kim") as kim, rsta.load_shield(principal="lee") as lee:
        for thing in ("stapler", "ruler"):
            kim.memory.feedback({"id": thing, "title": thing, "brand": "Zenith"}, True)
        assert [(m.value, m.source) for m in kim.memory.entries() if m.topic == "likes"] == [("zenith", "inferred")]
        assert lee.memory.entries() == []
        assert (ids(kim.rerank("A pen", pens))[0], ids(lee.rerank("A pen", pens))[0]) == ("Zenith", "Acme")
        with pytest.raises(rsta.NotFoundError):
            lee.memory.forget(kim.memory.entries()[0].id)


def test_a_sequence_that_keeps_ending_well_is_offered_as_one():
    made = [
        {"object": "add_to_cart", "parameters": {"product_id": "T-3"}, "result": {}},
        {"object": "book_delivery", "parameters": {"slot": "morning"}, "result": {}},
    ]
    rule = {"name": "signed", "object": "book_delivery", "require": "approval"}
    with open_shop(rules=[rule]) as service:

        def offered(principal):
            slate = service.rank_actions("Add T-3 to my cart and book the morning delivery", principal=principal, k=20)
            return slate, [step for step in slate.interventions if step.kind == "fragment"]

        for _ in range(2):
            slate, fragments = offered(KIM)
            assert fragments == []
            service.rank_actions(trajectory_id=slate.trajectory_id, observed=made)
            service.report_outcome(slate.trajectory_id, success=True)
        (fragment,) = offered(KIM)[1]
        assert offered({"id": "lee"})[1] == []
    assert [(part.object, part.requires) for part in fragment.steps] == [
        ("add_to_cart", []),
        ("book_delivery", ["signed"]),
    ]


def test_the_command_lists_edits_and_erases():
    state = Path(os.environ["RSTA_DATA_DIR"])
    (added,) = command(state, "memory", "add", "avoids", "Peanuts", "--principal", "kim")
    (edited,) = command(state, "memory", "edit", added["id"], "sesame", "--principal", "kim")
    assert command(state, "memory", "list", "--principal", "kim") == [edited]
    assert (edited["value"], edited["source"], command(state, "memory", "list")) == ("sesame", "edited", [])
    command(state, "db", "erase", "kim")
    assert command(state, "memory", "list", "--principal", "kim") == []


@pytest.mark.drill
def test_over_rest_a_token_reaches_only_its_own_principal():
    write_shop()
    key = command(Path(os.environ["RSTA_DATA_DIR"]), "keys", "create", "phone", "--principal", "kim")["key"]
    with HttpServer() as server:
        client = server.client
        client.headers["authorization"] = f"Bearer {key}"
        added = client.post("/v1/memory?principal=kim", json={"topic": "diet", "value": "vegan"}).json()
        liked = client.post("/v1/memory/feedback?principal=kim", json={"item": TEAS[2], "liked": True}).json()
        assert client.get("/v1/memory?principal=kim").json() == [added, *liked]
        assert client.get("/v1/memory?principal=lee").status_code == 403
        assert client.post("/v1/memory?principal=kim", json={"topic": "mood", "value": "x"}).status_code == 422
        assert client.delete(f"/v1/memory/{added['id']}?principal=kim").json() == {"forgotten": 1}
        assert client.delete(f"/v1/memory/{added['id']}?principal=kim").status_code == 404
