import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from made_tools import TEXT, WHOLE, objects, ran, service, tool

import rsta
from rsta.candidates.items import source
from rsta.learning.diagnose.replay import explanation
from rsta.wiring import open_log

OPTIONS = {"shipping": {"enum": ["standard", "express"], "default": "standard"}, "size": TEXT, "quantity": WHOLE}
TOOLS = [
    tool("place_order", "Order a product.", OPTIONS, sku=TEXT),
    tool("check_fit", "Check that a product suits the buyer.", sku=TEXT),
    tool("get_weather", "Weather in a city.", city=TEXT),
]
PRODUCTS = """\
Product export
SKU;Product Name;Description;Price;Stock;Sizes;Permission;Margin

K-1;Steel kettle;"<p>Boils <b>1.7&nbsp;l</b></p><script>alert(1)</script>";24,90;7;;;0,4711
K-2;Glass kettle;;1.249,00;3;;;0,2
K-3;Copper kettle;;39,00;0;;;0,2
J-1;Rain jacket;;59,00;5;S|M|XL;;0,2
D-1;Survey drone;;99,00;2;;pilot;0,2
"""


@pytest.fixture(params=["in memory", "on disk"])
def shop(request, monkeypatch):
    if request.param == "on disk":
        monkeypatch.setattr(source, "MAX_IN_MEMORY", 2)
    Path("products.csv").write_text(PRODUCTS, encoding="utf-8-sig")
    rules = "rules: [{name: dear, object: place_order, when: item.price > 1000, require: {verify: check_fit}}]"
    with service(TOOLS, f"  - items: products.csv\n{rules}") as served:
        yield served


def ruled_out(slate):
    log = open_log()
    with closing(log.database):
        found = explanation(log, slate.slate_id)
    assert found["replays_to_same_order"]
    return {entry["object"]: entry["reason"] for entry in found["ruled_out"]}


def act_on(slate, id):
    return next(step for step in slate.interventions if (step.mode, step.object) == ("act", id))


def test_an_item_joins_the_tool_that_takes_it_and_its_options(shop):
    slate = shop.rank_actions("Order the rain jacket in size XL, express")
    first = slate.interventions[0]
    assert (first.object, first.kind, first.tool) == ("J-1", "item", "place_order")
    assert first.parameters == {"sku": "J-1", "shipping": "express", "size": "XL"}
    assert first.evidence["sku"].model_dump() == {"source": "catalog", "label": "Rain jacket"}


def test_an_item_is_found_when_no_tool_sounds_like_the_request(shop):
    slate = shop.rank_actions("I need a steel kettle")
    assert slate.interventions[0].parameters == {"sku": "K-1"}


def test_items_stay_out_of_an_unrelated_task(shop):
    assert {step.kind for step in shop.rank_actions("Weather in Lisbon", k=50).interventions} == {"tool"}


def test_stock_permission_and_budget_rule_items_out_with_the_reason_logged(shop):
    slate = shop.rank_actions("Order a kettle. Also order a survey drone.", principal={"budget": 100}, k=50)
    assert ruled_out(slate) == {
        "K-2": "Over the principal's budget of 100",
        "K-3": "Out of stock",
        "D-1": "The principal lacks the permission that it needs",
    }
    assert {step.object for step in slate.interventions if step.kind == "item" and step.object} == {"K-1"}
    assert act_on(shop.rank_actions("Order a survey drone", principal={"permissions": ["Pilot"]}), "D-1")


@pytest.mark.parametrize(
    "proposal",
    [
        {"object": "K-3"},
        {"object": "place_order", "parameters": {"sku": "K-3"}},
        {"object": "place_order", "parameters": {"sku": "K-1", "quantity": 8}},
    ],
)
def test_a_proposal_cannot_get_around_the_stock(shop, proposal):
    slate = shop.rank_actions("Order a kettle", proposed=[proposal], tools=TOOLS, k=50)
    assert (slate.interventions[0].mode, slate.interventions[0].object) == ("abstain", proposal["object"])
    assert "stock" not in slate.model_dump_json()


def test_a_rule_on_the_tool_sees_the_item_and_its_check_unlocks_it(shop):
    slate = shop.rank_actions("Order the glass kettle", k=50)
    check = slate.interventions[0]
    assert (check.mode, check.object, check.parameters, check.guards.object) == (
        "verify",
        "check_fit",
        {"sku": "K-2"},
        "K-2",
    )
    assert act_on(slate, "K-2").requires == ["dear"]
    later = shop.rank_actions(
        trajectory_id=slate.trajectory_id, observed=[ran("check_fit", {"ok": True}, sku="K-2")], k=50
    )
    assert act_on(later, "K-2").requires == []


def test_an_item_is_described_without_html_or_private_columns(shop):
    assert shop.describe_action("K-1").attributes == {
        "id": "K-1",
        "title": "Steel kettle",
        "sku": "K-1",
        "description": "Boils 1.7 l",
        "price": 24.9,
    }


def test_a_changed_catalog_is_served_and_a_broken_one_leaves_the_old(shop):
    Path("products.csv").write_text(PRODUCTS.replace("Steel kettle", "Steel teapot").replace("J-1;Rain", ";Rain"))
    slate = shop.rank_actions("Order a teapot, then order a rain jacket", k=50)
    assert {step.object for step in slate.interventions if step.kind == "item"} == {"K-1"}
    assert "1 tools or items are set aside." in slate.warnings
    Path("products.csv").write_bytes(b"PK\x03\x04 half a workbook")
    slate = shop.rank_actions("Order a teapot")
    assert objects(slate)[0] == "K-1"
    assert "products.csv cannot be read, so its last good copy is in use." in slate.warnings


def test_a_large_index_is_reused_and_only_changed_rows_are_written_again(monkeypatch):
    from rsta.candidates.items import disk_index

    written, document = [], disk_index._document
    monkeypatch.setattr(source, "MAX_IN_MEMORY", 2)
    monkeypatch.setattr(
        disk_index, "_document", lambda key, item, *rest: written.append(item["id"]) or document(key, item, *rest)
    )
    for text, expected in ((PRODUCTS, 5), (PRODUCTS, 5), (PRODUCTS.replace("24,90", "19,90"), 6)):
        Path("products.csv").write_text(text)
        with service(TOOLS, "  - items: products.csv") as served:
            price = served.describe_action("K-1").attributes["price"]
        assert len(written) == expected
    assert (written[-1], price) == ("K-1", 19.9)


def test_items_come_from_a_query_with_chosen_columns():
    with closing(sqlite3.connect("shop.db")) as database, database:
        database.execute("CREATE TABLE goods AS SELECT 7 AS nr, 'Oak desk' AS what, 'Acme' AS supplier")
    settings = "{sql: SELECT * FROM goods, url: 'sqlite:///shop.db', id: nr, title: what, private: supplier, "
    settings += "taken_by: {buy: n}}"
    with service([tool("buy", "Buy goods.", n=WHOLE)], f"  - {settings}") as served:
        assert act_on(served.rank_actions("Buy an oak desk"), "7").parameters == {"n": 7}
        assert served.describe_action("7").attributes == {"id": "7", "title": "Oak desk", "nr": "7"}


@pytest.mark.parametrize(
    ("text", "settings", "advice"),
    [
        ("nr,title\n1,Desk\n", "", r"line 3: .*no column 'id'.*`id:`"),
        ("id,what\n1,Desk\n", "", "no title column"),
        ("id,title,price\n1,Desk,ask us\n", "", "prices are not all numbers"),
        ("id,title,stock\n1,Desk,1\n", ", stock: stok", "Did you mean 'stock'"),
        ("id,title\n1,Desk\n", ", taken_by: {place_order: sk}", "no parameter 'sk'. Did you mean 'sku'"),
    ],
)
def test_a_catalog_that_cannot_be_understood_stops_start_up(text, settings, advice):
    Path("p.csv").write_text(text)
    with pytest.raises(rsta.ConfigError, match=advice):
        service(TOOLS, f"  - {{items: p.csv{settings}}}")


def test_a_requests_items_are_all_ranked_by_the_task_or_else_the_history(bare):
    items = [{"id": n, "title": title} for n, title in enumerate(["Oak desk", "Toner cartridge", "Gel pens"])]
    assert objects(bare.rank_actions("some pens please", items=items)) == ["2", "0", "1"]
    slate = bare.rank_actions(
        "Choose for me", items=[*items, {"title": "?"}], principal={"history": [{"title": "Black toner"}]}
    )
    assert objects(slate)[0] == "1" and "item 4 is set aside: it has no `id`." in slate.warnings


@settings(derandomize=True, database=None, deadline=None, max_examples=40)
@given(
    rows=st.lists(
        st.tuples(st.integers(1, 99), st.integers(0, 2), st.sampled_from(["", "staff"])), min_size=1, max_size=8
    ),
    budget=st.integers(0, 99),
)
def test_exactly_the_items_that_can_be_had_are_offered(bare, rows, budget):
    items = [
        {"id": f"i{n}", "title": "mug", "price": p, "stock": s, "permission": need}
        for n, (p, s, need) in enumerate(rows)
    ]
    slate = bare.rank_actions("a mug", items=items, principal={"limits": {"budget": budget}}, k=50)
    feasible = {item["id"] for item in items if item["price"] <= budget and item["stock"] and not item["permission"]}
    assert set(objects(slate)) == feasible, json.dumps(items)


def test_a_catalog_that_loses_its_stock_column_keeps_the_old_one(shop):
    Path("products.csv").write_text(PRODUCTS.replace(";Stock;", ";Left;"))
    slate = shop.rank_actions("Order the copper kettle", k=50)
    assert "K-3" not in objects(slate) and "last good copy" in slate.warnings[0]


def test_columns_are_told_by_their_words_and_buying_prices_stay_private():
    Path("p.csv").write_text("SKU,Name,Price (EUR),Qty on hand,Wholesale price,Unit Cost\nH-3,Helmet,25,4,11,9\n")
    with service(TOOLS, "  - items: p.csv") as served:
        assert served.describe_action("H-3").attributes == {
            "id": "H-3",
            "title": "Helmet",
            "sku": "H-3",
            "price_eur": 25,
        }
        first = served.rank_actions("Order a helmet", principal={"budget": 5}).interventions[0]
    assert (first.mode, first.reasons) == ("abstain", ["Over the principal's budget of 5"])


def test_an_option_that_the_item_lacks_is_asked_about(shop):
    missing = act_on(shop.rank_actions("Order the rain jacket in size XXL", k=50), "J-1").missing
    assert missing["size"].choices == ["S", "M", "XL"]


def test_a_step_reported_by_the_items_id_counts_as_its_tools_call(shop):
    slates = [
        shop.rank_actions("Order the steel kettle", observed=[ran(name, {"ok": True}, sku="K-1")])
        for name in ("K-1", "place_order")
    ]
    assert [slate.interventions[0].mode for slate in slates] == ["finish", "finish"]
