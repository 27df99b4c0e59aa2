"""Rules, totals, signals, item checks, the approver and the upstream see one call, however it is written."""

import json
import sqlite3
import time
from collections import Counter
from contextlib import closing

import pytest
from bank import LARGE, fresh, open_store
from hypothesis import given, settings
from hypothesis import strategies as st

from rsta.core.errors import ConflictError
from rsta.sources.tools.tool_lists import read_tools

CATALOG = {"J-1": (60, 2, ""), "J-2": (70, 5, ""), "K-1": (10, 9, "adult"), "Z-0": (5, 0, ""), "R-1": (1, 9, "")}
ITEMS = "sku,title,price,stock,permission\n" + "".join(f"{s},Thing,{p},{n},{a}\n" for s, (p, n, a) in CATALOG.items())
FORCED = "has(args.options) && has(args.options.force) && args.options.force"
RULES = [
    {"name": "recalled", "object": "order*", "when": "signals.recalls.open", "require": "forbid"},
    {"name": "force", "object": ["purge", "order_anything"], "when": FORCED, "require": "approval"},
    {"name": "jobs", "object": "purge", "when": "has(args.jobs) && args.jobs.exists(j, j.force)", "require": "forbid"},
    {"name": "letters", "object": "send", "when": "totals.letters > 7", "require": "forbid"},
]
TOTALS = {"letters": {"object": "send", "sum": "size(args.text)", "by": ["principal.id", "args.to"], "within": "1h"}}
quick = settings(max_examples=120, deadline=None, derandomize=True, database=None)


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    folder = tmp_path_factory.mktemp("store")
    (folder / "recalls.csv").write_text("sku,open\nR-1,true\n")
    signals = {"recalls": {"file": "recalls.csv", "key": "sku", "default": {"open": False}}}
    with open_store(folder, *RULES, items=ITEMS, signals=signals, totals=TOTALS) as opened:
        yield opened


def run(store, tool, parameters, **principal):
    return store.service.run_action(f"store.{tool}", parameters, principal=principal, k=0)


def spellings(key):
    wide = "".join(chr(ord(letter) + 0xFEE0) for letter in key)
    others = [key.lower(), f" {key}\n", wide, f"{key[0]}\u200b{key[1:]}", key.replace("-", "\u2011"), f"{key}\ufe0f"]
    return st.sampled_from([key, *others])


@st.composite
def orders(draw):
    """What is ordered, and a call that orders it in some spelling, shape and division into lines."""
    wanted = draw(st.lists(st.sampled_from(["J-1", "J-2", *CATALOG]), min_size=1, max_size=5))
    lines = []
    for sku, count in Counter(wanted).items():
        first = draw(st.integers(1, count))
        lines += [(draw(spellings(sku)), part) for part in (first, *[1] * (count - first))]
    lines = draw(st.permutations(lines))
    written = draw(st.sampled_from([int, str, float]))
    records = [{"sku": sku, "quantity": written(count)} for sku, count in lines]
    parcels = [{"lines": [{"product": {"id": sku}, "qty": written(count)}]} for sku, count in lines]
    calls = [
        ("order_many", {"skus": [sku for sku, count in lines for _ in range(count)]}),
        ("order_many", {"skus": [sku for sku, _ in lines], "quantities": [count for _, count in lines]}),
        ("order_lines", {"lines": records}),
        ("order_lines", {"lines": json.dumps(records)}),
        ("order_deep", {"order": {"parcels": parcels}}),
        ("order_map", {"items": {sku: sum(n for other, n in lines if other == sku) for sku, _ in lines}}),
        ("order_anything", {"Basket": [[{"ProductID": sku, "Qty": count}] for sku, count in lines]}),
        ("order_anything", {"rows": [{"what": sku, "units": count} for sku, count in lines]}),
    ]
    return Counter(wanted), draw(st.sampled_from(calls))


@quick
@given(orders(), st.sampled_from([None, 130, 200]), st.booleans())
def test_no_respelling_nesting_repeating_or_splitting_changes_whether_an_order_runs(store, order, budget, adult):
    wanted, call = order
    allowed = (
        all(count <= CATALOG[sku][1] and (adult or not CATALOG[sku][2]) for sku, count in wanted.items())
        and sum(CATALOG[sku][0] * count for sku, count in wanted.items()) <= (budget or 1_000)
        and "R-1" not in wanted
    )
    assert run(store, *call, budget=budget, permissions=["adult"] * adult).status == ("ran" if allowed else "refused")


@quick
@given(
    st.sampled_from(["purge", "order_anything"]),
    st.sampled_from(["options", "Options", "OPTIONS ", "ｏptions"]),
    st.sampled_from(["force", "Force", "FORCE", "_force", "for\u200bce"]),
    st.sampled_from([True, "true", "True", 1]),
    st.sampled_from(["nested", "dotted", "bracketed", "beside a decoy", "as text"]),
)
def test_no_way_to_write_a_nested_flag_gets_past_its_rule(store, tool, outer, inner, value, shape):
    parameters = {
        "nested": {outer: {inner: value}},
        "dotted": {f"{outer}.{inner}": value},
        "bracketed": {f"{outer}[{inner}]": value},
        "beside a decoy": {outer: {"force": False} | {inner: value}},
        "as text": {outer: json.dumps({inner: value})},
    }[shape]
    if (tool, shape) != ("order_anything", "as text"):  # where no schema asks for an object, text is text
        assert run(store, tool, parameters).status in ("held", "refused")


@settings(quick, max_examples=25)
@given(st.lists(st.tuples(spellings("ANN-LEE"), st.integers(0, 6), st.booleans()), min_size=2, max_size=6))
def test_no_splitting_over_calls_gets_past_a_total(store, parts):
    sent, principal = 0, fresh()
    for to, amount, preview in parts:
        parameters = {"to": to, "text": "x" * amount, "preview": preview}
        fits = sent + amount <= 7
        assert run(store, "send", parameters, id=principal).status == ("ran" if fits else "refused")
        sent += amount * fits


def test_a_nested_default_counts_and_the_approver_is_told_of_it(store):
    assert run(store, "purge", {"options": {"force": False}, "jobs": [{"force": False}]}).status == "ran"
    assert run(store, "purge", {"jobs": [{"force": False}, {}]}).status == "refused"
    assert run(store, "purge", {"jobs": [{"force": None}]}).status == "refused"
    held = run(store, "purge", {"options": {"limit": "7"}}, id="ann")
    request = store.decide(held)
    assert request.reasons[-1] == "By the tool's defaults: options.force is true"
    assert run(store, "purge", {"options": {"limit": 7}}, id="ann").result["got"] == request.parameters


def test_defaults_come_from_the_branch_that_fits_and_end_in_a_schema_that_does_not():
    def branch(kind, fee):
        return {"properties": {"kind": {"const": kind}, "fee": {"default": fee}}}

    schema = {"properties": {"by": {"oneOf": [branch("card", 1), branch("wire", 9)]}, "next": {"$ref": "#"}}}
    [tool], _ = read_tools([{"name": "pay", "inputSchema": schema | {"default": {}}}])
    filled = tool.with_defaults({"by": {"kind": "wire"}})
    assert (filled["by"], "next" in filled["next"]) == ({"kind": "wire", "fee": 9}, True)


def test_the_upstream_gets_the_id_that_was_checked(store):
    got = run(store, "order_lines", {"lines": [{"sku": " j\u20111", "unit_price": 60}]}).result["got"]
    assert got == {"lines": [{"sku": "J-1", "unit_price": 60}]}


def test_a_negative_line_makes_no_room(store):
    lines = [{"sku": "J-1", "quantity": 3}, {"sku": "J-1", "quantity": -2}]
    assert run(store, "order_lines", {"lines": lines}).status == "refused"


def test_a_proposal_answers_to_the_same_sums(store):
    for skus, offered in ((["J-1", "j-1"], True), (["J-1", "j-1", "J-1"], False)):
        call = {"object": "store.order_many", "parameters": {"skus": skus}}
        steps = store.service.rank_actions(task="Order J-1", proposed=[call], k=50).interventions
        assert any(step.mode == "act" and step.parameters == {"skus": skus} for step in steps) == offered


@pytest.mark.parametrize(
    ("tool", "parameters", "budget", "words"),
    [
        ("order", {"sku": "K1"}, None, "not the id of one item"),
        ("order_anything", {"item": "J-1, K-1"}, None, "not the id of one item"),
        ("order_anything", {"item_id": "N-9"}, 50, "not the id of one item"),
        ("order_anything", {"sku": "J-1", "quantity": "a dozen"}, None, "quantity"),
        ("order", {"sku": "P-1"}, 50, "no price"),
        ("order", {"sku": "S-1"}, None, "does not say whether"),
    ],
)
def test_what_cannot_be_checked_is_refused_unless_the_operator_allows_it(tmp_path, tool, parameters, budget, words):
    items = "sku,title,price,stock\nJ-1,A,5,2\nK-1,B,5,sold out\nP-1,C,,in stock\nS-1,D,5,ask us\n"
    with open_store(tmp_path, items=items) as strict:
        refused = run(strict, tool, parameters, budget=budget)
        assert (refused.status, words in refused.message) == ("refused", True)
        assert run(strict, "order", {"sku": "J-1", "quantity": 3}).status == "refused"
        assert run(strict, "order_anything", {"item_id": "a line of the cart"}).status == "ran"
    with open_store(tmp_path, items=items, source={"unchecked": "allow"}) as lenient:
        assert run(lenient, tool, parameters, budget=budget).status == "ran"


def test_the_operator_can_say_where_items_and_quantities_stand(tmp_path):
    source = {"taken_by": {"store.order_anything": "rows.art"}, "quantity": "n"}
    with open_store(tmp_path, items="id,title,stock\n7,Hat,2\n", source=source) as store:
        statuses = [run(store, "order_anything", {"rows": [{"art": 7, "n": n}]}).status for n in (2, 3)]
        assert (statuses, run(store, "order", {"sku": "7", "quantity": 3}).status) == (["ran", "refused"], "ran")


@pytest.mark.parametrize("kind", ["file", "sql", "total"])
def test_signals_and_totals_take_the_same_spellings_for_one_key(tmp_path, kind):
    (tmp_path / "blocked.csv").write_text("who,n\nann-lee,2\n")
    with closing(sqlite3.connect(tmp_path / "b.db")) as database:
        database.executescript("create table b (who, n); insert into b values ('ann-lee', 2)")
    query = {"sql": "select n from b where who = :key", "url": "sqlite:///b.db", "timeout": 30}
    source = query if kind == "sql" else {"file": "blocked.csv", "key": "who"}
    signals = {"b": source | {"by": "args.to", "default": {"n": 0}}}
    totals = {"sent": {"object": "send", "by": "args.to", "within": "1h"}}
    rule = {"name": "r", "when": "totals.sent > 1" if kind == "total" else "signals.b.n > 1", "require": "forbid"}
    with open_store(tmp_path, rule, signals=signals, totals=totals) as store:
        run(store, "send", {"to": "ann-lee"})
        spelt = ["ANN-LEE", " ann-lee\t", "ann\u2011lee", "an\u00adn-lee", "ａnn-lee", "bob"]
        assert [run(store, "send", {"to": to}).status for to in spelt] == ["refused"] * 5 + ["ran"]


@pytest.mark.parametrize(
    ("sandbox", "flag", "counted"),
    [
        (None, {"preview": True}, True),
        (None, {"dry_run": True}, True),
        ({}, {"dry_run": True}, False),
        ({}, {"preview": True}, True),
        ({"dry_run": {"parameters": {"preview": True}}}, {"preview": True}, False),
        ({"dry_run": {"parameters": {"mode": "plan"}}}, {"mode": "plan"}, True),
    ],
)
def test_only_a_dry_run_that_a_rule_names_stays_out_of_a_total(tmp_path, sandbox, flag, counted):
    rules = [{"name": "rate", "when": "totals.sent > 1", "require": "forbid"}]
    if sandbox is not None:
        rules.append({"name": "try", "object": "send", "when": "has(args.to)", "require": "sandbox"} | sandbox)
    with open_store(tmp_path, *rules, totals={"sent": {"object": "send", "within": "1h"}}) as store:
        statuses = [run(store, "send", {"text": text} | flag).status for text in "ab"]
    assert statuses == ["ran", "refused" if counted else "ran"]


def test_a_preview_flag_is_no_way_past_a_sandbox_rule(tmp_path):
    with open_store(tmp_path, {"name": "try", "require": "sandbox"}) as store:
        assert run(store, "post", {"text": "a", "preview": True}).status == "held"


@pytest.mark.parametrize("seen_by", ["an approver", "a call", "a slate"])
def test_an_expired_approval_stays_expired_when_the_clock_is_set_back(serve, seen_by):
    bank = serve(LARGE, approvals={"expire": "1h"})
    approved, pending = bank.pay(900), bank.pay(901)
    bank.decide(approved)
    bank.skipped = 7_200
    if seen_by == "an approver":
        bank.requests()
    elif seen_by == "a call":
        bank.pay(1, k=0)
    else:
        bank.service.rank_actions(trajectory_id=approved.trajectory_id)
    restarted = serve(LARGE)
    assert (restarted.pay(900).status, restarted.received(900)) == ("held", [])
    with pytest.raises(ConflictError, match="expired"):
        restarted.decide(pending)


@pytest.mark.drill
def test_an_approval_that_expired_unseen_stays_expired_too(serve):
    bank = serve(LARGE)
    bank.skipped = bank.decide(bank.pay(900, k=0)).expires_at - time.time() - 1
    bank.pay(1, k=0)
    time.sleep(1.05)
    bank.skipped = 0
    assert bank.pay(900, k=0).status == "held"
