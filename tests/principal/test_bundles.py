"""Bundles keep every hard limit, come close to the optimum, and run under the rules."""

import json
import os
from itertools import product
from pathlib import Path

import pytest
from bank import command, open_bank
from hypothesis import given, settings
from hypothesis import strategies as st
from shop_kit import KIM, open_shop

import rsta
from benchmarks.principal.bundles import random_problem
from rsta.principal.bundles.exact import optimum
from rsta.principal.bundles.search import search

KINDS = ("lamp", "chair", "rug")


@pytest.fixture(scope="module")
def shield(tmp_path_factory):
    with rsta.load_shield(data_dir=tmp_path_factory.mktemp("own")) as shield:
        yield shield


@pytest.mark.parametrize("seed", range(8))
def test_the_solver_equals_brute_force_and_the_search_is_within_two_percent(seed):
    problem = random_problem(seed, 24, 3)
    best = max(map(problem.value, filter(problem.allows, product(*problem.categories))))
    assert problem.value(optimum(problem, 60)) == pytest.approx(best)
    assert problem.value(search(problem)) >= 0.98 * best


_OFFERS = st.tuples(
    st.sampled_from(KINDS), st.sampled_from(["oak", "leather"]), st.none() | st.integers(1, 6_000), st.integers(0, 20)
)


@pytest.mark.drill
@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.lists(_OFFERS, min_size=6, max_size=14), st.integers(10, 150), st.integers(1, 3))
def test_no_bundle_breaks_a_limit_and_none_that_exists_is_missed(shield, offers, budget, lamps):
    items = [
        {"id": f"I{n}", "title": f"{stuff} {kind}", "category": kind, "price": cents and cents / 100}
        | {"incompatible_with": [f"I{foe}"] * (foe != n)}
        for n, (kind, stuff, cents, foe) in enumerate(offers)
    ]
    reranked = shield.rerank(f"{lamps} lamps, a chair and a rug, no leather, under ${budget} in total", items)

    def is_sound(lamp, chair, rug):
        chosen = lamp, chair, rug
        if any(one["price"] is None or "leather" in one["title"] for one in chosen):
            return False
        clash = {one["id"] for one in chosen} & {id for one in chosen for id in one["incompatible_with"]}
        return not clash and round(lamps * lamp["price"] + chair["price"] + rug["price"], 2) <= budget

    if reranked.bundle:
        parts = sorted(reranked.bundle, key=lambda part: KINDS.index(part["item"]["category"]))
        assert [(p["item"]["category"], p["quantity"]) for p in parts] == list(zip(KINDS, (lamps, 1, 1), strict=True))
        assert is_sound(*(part["item"] for part in parts))
    else:
        assert reranked.question
        assert not any(is_sound(*s) for s in product(*([i for i in items if i["category"] == k] for k in KINDS)))


def test_items_that_go_together_are_preferred(shield):
    items = [{"id": id, "title": title, "price": 10} for id, title in (("L", "Lamp"), ("B1", "Bulb"), ("B2", "Bulb"))]
    items[0]["compatible_with"] = "B2"
    bundle = shield.rerank("A lamp and a bulb that go together", items).bundle
    assert [part["item"]["id"] for part in bundle] == ["L", "B2"]


def test_a_slate_leads_with_the_bundle_or_asks_which_limit_to_relax():
    with open_shop() as service:
        slate = service.rank_actions("Add a lamp and a chair to my cart, no leather, $50 in total", principal=KIM)
        ask = slate.interventions[0]
        assert ask.mode == "ask"
        assert "the budget of 50 (the cheapest set costs 65) or no leather" in ask.question
        slate = service.rank_actions(trajectory_id=slate.trajectory_id, said="Make it $70 in total")
    assert slate.interventions[0].kind == "bundle"
    assert [part.parameters for part in slate.interventions[0].steps] == [{"product_id": "L-2"}, {"product_id": "C-2"}]
    state = Path(os.environ["RSTA_DATA_DIR"])
    assert command(state, "explain", slate.slate_id)["replays_to_same_order"]


def test_the_gateway_runs_each_step_under_the_rules_and_never_twice(tmp_path):
    cards = [{"id": "K-1", "title": "Debit card", "price": 5}, {"id": "K-2", "title": "Travel wallet", "price": 9}]
    Path("cards.jsonl").write_text("".join(json.dumps(card) + "\n" for card in cards))
    rule = {"name": "signed", "object": "bank.order_card", "when": "args.sku == 'K-2'", "require": "approval"}
    with open_bank(tmp_path, rule, sources=[{"items": "cards.jsonl"}], shield="all") as bank:
        bank.service.sources.wait()
        slate = bank.service.rank_actions("Order a debit card and a travel wallet, $20 in total", k=30)
        bundle = next(step for step in slate.interventions if step.kind == "bundle")
        assert bundle.requires == ["signed"]
        again = {"trajectory_id": slate.trajectory_id, "intervention_id": bundle.id}
        held = bank.service.run_action(bundle.object, {}, **again)
        assert (held.status, [one["status"] for one in held.result]) == ("held", ["ran", "held"])
        bank.decide(held)
        assert bank.service.run_action(bundle.object, {}, **again).status == "ran"
        assert [call["arguments"] for call in bank.received()] == [{"sku": "K-1"}, {"sku": "K-2"}]
        bank.service.report_outcome(slate.trajectory_id, success=False, taken=[bundle.id])
    assert command(tmp_path / "state", "why", slate.trajectory_id)["trajectory_id"] == slate.trajectory_id
    assert not command(tmp_path / "state", "train")["promoted"]
