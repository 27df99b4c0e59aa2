"""Exploration is off by default, seeded, bounded and harmless, and the log has its true probabilities."""

import json
from collections import Counter
from contextlib import closing
from pathlib import Path

import pytest
from mock_bank import TEXT, tool
from worlds import load, write_service

from rsta.config.learning import Exploration
from rsta.core.inventory import Candidate, Chances, Inventory, Ranking, Score
from rsta.learning.diagnose.replay import explanation
from rsta.oversight.checkup import checkup
from rsta.rankers.exploration import lead_chances
from rsta.wiring import open_log

TASK = "Please use send_parcel to send a parcel to the city Rome"
UNDECLARED = {
    key: value
    for key, value in tool("post_parcel", "Send a parcel.", "write", city=TEXT).items()
    if key != "annotations"
}
TOOLS = [
    tool("send_parcel", "Send a parcel to a city.", "write", city=TEXT),
    tool("ship_parcel", "Send a parcel to a city.", "write", city=TEXT),
    tool("quote_parcel", "Get the price to send a parcel to a city.", "read", city=TEXT),
    tool("fly_parcel", "Send a parcel to a city.", "destructive", city=TEXT),
    tool("rush_parcel", "Send a parcel to a city.", "write", city=TEXT),
    tool("smuggle_parcel", "Send a parcel to a city.", "write", city=TEXT),
    UNDECLARED,
]
RULES = [
    {"name": "dear", "object": "rush_parcel", "require": "approval"},
    {"name": "illegal", "object": "smuggle_parcel", "require": "forbid"},
]


def serve(state, count, **explore):
    write_service(TOOLS, rules=RULES, **({"learning": {"explore": explore}} if explore else {}))
    with load(state) as service:
        return [service.rank_actions(TASK) for _ in range(count)]


def steps(slate):
    return [(step.mode, step.object) for step in slate.interventions]


def test_it_is_off_by_default(tmp_path):
    assert len({tuple(steps(slate)) for slate in serve(tmp_path, 20)}) == 1


@pytest.mark.drill
def test_a_seed_repeats_on_a_new_log_but_a_restart_draws_anew(tmp_path):
    runs = [serve(tmp_path / name, 25, rate=0.5, seed=seed) for name, seed in (("a", 1), ("b", 1), ("c", 2), ("a", 1))]
    first, again, other, restarted = ([steps(slate) for slate in run] for run in runs)
    assert first == again
    assert other != first != restarted


@pytest.mark.drill
def test_only_harmless_steps_are_drawn_and_as_often_as_the_log_says(tmp_path):
    slates = serve(tmp_path, 400, rate=0.4, among=20, floor=1e-9)
    seen = Counter((place, step) for slate in slates for place, step in enumerate(steps(slate)))
    drawn = {object for place, (mode, object) in seen if place == 0 and mode != "ask"}
    assert drawn == {"send_parcel", "ship_parcel", "quote_parcel"}
    log = open_log(tmp_path)
    with closing(log.database):
        for slate in slates[:25]:
            assert explanation(log, slate.slate_id)["replays_to_same_order"]
            shares = [seen[entry] / len(slates) for entry in enumerate(steps(slate))]
            assert log.decision(slate.slate_id).propensities == pytest.approx(shares, abs=0.07)


def test_a_proposal_is_not_left_to_chance(tmp_path):
    write_service(TOOLS, learning={"explore": {"rate": 0.5, "floor": 1e-9}})
    proposed = [{"object": "ship_parcel", "parameters": {"city": "Rome"}}]
    with load(tmp_path) as service:
        assert {steps(service.rank_actions(TASK, proposed=proposed))[0] for _ in range(20)} == {("act", "ship_parcel")}


def test_no_write_is_drawn_where_nothing_fits(tmp_path):
    write_service(TOOLS, learning={"explore": {"rate": 0.5, "among": 20, "floor": 1e-9}})
    with load(tmp_path) as service:
        leaders = [service.rank_actions("Compose a sonnet").interventions[0] for _ in range(30)]
    assert {step.effect for step in leaders} == {None, "read"}


@pytest.mark.drill
@pytest.mark.parametrize("effects", [{}, {"ship*": "write", "send_parcel": "destructive", "nothing": "read"}])
def test_an_openapi_write_is_drawn_only_once_the_operator_has_set_its_effect(tmp_path, effects):
    def operation(name, summary):
        city = {"name": "city", "in": "query", "required": True, "schema": TEXT}
        return {"operationId": name, "summary": summary, "parameters": [city], "responses": {}}

    paths = {
        f"/{name}": {"post": operation(name, "Send a parcel to a city.")} for name in ("ship_parcel", "mail_parcel")
    }
    paths["/quote"] = {"get": operation("quote_parcel", "Get the price to send a parcel to a city.")}
    Path("api.json").write_text(json.dumps({"openapi": "3.1.0", "info": {}, "paths": paths}))
    sources = [{"tools": "tools.json"}, {"openapi": "api.json"}]
    explore = {"rate": 0.5, "among": 20, "floor": 1e-9}
    write_service(TOOLS[:1], sources=sources, effects=effects, learning={"explore": explore})
    with load(tmp_path) as service:
        leaders = Counter(steps(service.rank_actions(TASK))[0] for _ in range(120))
        report = checkup(service.config, service.sources)
        assert service.describe_action("send_parcel").effect == effects.get("send_parcel", "write")
    drawn = {object for (mode, object), _ in leaders.most_common()[1:] if mode == "act"}
    assert drawn <= {"quote_parcel", "ship_parcel" if effects else "send_parcel"}
    assert ("act", "ship_parcel" if effects else "send_parcel") in leaders
    assert report["guessed_effects"].keys() == {"mail_parcel"} | (set() if effects else {"ship_parcel"})
    assert len(report["unmatched_rules"]) == bool(effects)


def test_variants_of_one_step_do_not_take_every_place():
    steps = [Candidate("act", "order", effect="destructive"), Candidate("ask", "order", {"sku": "A"})]
    steps += [Candidate("ask", "order", {"sku": "B"}), Candidate("act", "check", effect="read")]
    scores = [Score(utility, utility) for utility in (0.7, 0.2, 0.1, 0.05)]
    ranking = Ranking.of(Inventory(steps, chances=Chances([], [], 0.0, 0.0)), scores)
    assert list(lead_chances(ranking, Exploration(rate=0.2, among=2), lambda _: True)) == [0, 1, 3]
