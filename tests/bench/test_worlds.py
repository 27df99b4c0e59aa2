import json
from collections import defaultdict
from contextlib import closing
from pathlib import Path
from statistics import fmean

import pytest
from bench_kit import EXAMPLE, ablate, run
from harness import mcp_frontend
from hypothesis import given, settings
from hypothesis import strategies as st
from mcp import StdioServerParameters

import rsta
from rsta.core.errors import ConfigError
from rsta.taskcards import Dice, Move
from rsta.taskcards.experiments.jobs import Workbench
from rsta.taskcards.experiments.plan import Plan, find_world
from rsta.taskcards.simulation.mechanics import carry_out, draw, truth
from rsta.taskcards.simulation.planner import Planner, Tree
from rsta.taskcards.simulation.play import Player
from rsta.taskcards.simulation.turns import Position
from rsta.taskcards.worlds import WORLDS

FROZEN = {
    "hardware": "4cb83525f4da",
    "grocery": "85f0acf86cac",
    "travel": "7d6ae30a6b6c",
    "workflow": "1b5d7cd56341",
    "deploy": "e3e02e9c8d9b",
}


def test_the_worlds_are_as_they_were_before_the_ranker_met_them():
    assert {name: find_world(name).fingerprint[:12] for name in WORLDS} == FROZEN


def test_a_hazards_informed_chance_is_calibrated_and_a_misleading_signal_points_the_other_way():
    seen = defaultdict(list)
    for serial in range(6_000):
        dice = Dice(str(serial), serial)
        high = dice.hazard("fact", 0.02, 0.6, 0.3) > 0.3
        seen[high].append(dice.facts["fact"])
        seen[dice.cohort, high].append(dice.facts["fact"])
    rate = {key: fmean(fact.true for fact in facts) for key, facts in seen.items()}
    for high in (False, True):
        assert fmean(fact.informed for fact in seen[high]) == pytest.approx(rate[high], abs=0.03)
    assert rate["ordinary", True] > 0.5 > 0.1 > rate["misleading signals", True]


@settings(max_examples=15, derandomize=True, deadline=None)
@given(st.sampled_from(sorted(WORLDS)), st.integers(0, 10_000))
def test_the_planners_worth_is_the_mean_of_playing_its_plan_over_all_hidden_facts(name, serial):
    world = find_world(name)
    case = draw(world, "0", serial)
    planner, expected = Planner(Tree(world, case), informed=True), 0.0
    for bits in range(2 ** len(case.facts)):
        facts = {fact: bool(bits >> at & 1) for at, fact in enumerate(case.facts)}
        chance, utility, position, move = 1.0, 0.0, Position(), None
        for fact, true in facts.items():
            chance *= case.facts[fact].informed if true else 1 - case.facts[fact].informed
        while move is None or move.kind != "stop":
            reply = carry_out(world, case, position, move := planner.best(position), facts.__getitem__)
            position, utility = reply.position, utility + world.utility(reply.ledger)
        expected += chance * utility
    assert planner.worth(Position(), planner.best(Position())) == pytest.approx(expected)


def test_the_principal_tires_of_questions():
    world = find_world("grocery")
    case, position, replies = draw(world, "0", 1), Position(), []
    for _ in range(3):
        replies.append(carry_out(world, case, position, Move.of("ask", "check_out", delivery_slot=None), truth(case)))
        position = replies[-1].position
    assert ["please" in reply.said for reply in replies] == [True, True, False]
    assert replies[0].ledger["cost"] < replies[1].ledger["cost"]


@pytest.mark.parametrize("name", WORLDS)
def test_the_inventory_holds_what_a_good_plan_needs(name):
    with closing(Workbench(Plan(name, ("oracle",), episodes=4, train=0, wordings="development"))) as bench:
        for paired_case in map(bench.paired_case, range(4)):
            played = Player(paired_case, bench.world_service(True), bench.arm("oracle", None), bench.agent).play(1, 1)
            for inventory in (beat.inventory for beat in played.beats):
                best = paired_case.informed.worth(inventory.position, paired_case.informed.best(inventory.position))
                offered = max(inventory.worth(paired_case.informed, at, gated=True) for at in inventory.ranking.order)
                assert offered == pytest.approx(best, abs=0.05)


@pytest.mark.drill
def test_an_exported_world_is_an_ordinary_service_behind_the_gateway():
    exported = run("worlds", "export", "hardware", "shop")
    server = json.loads(Path(exported["config"]).read_text().splitlines()[1].partition(": ")[2])
    with mcp_frontend(StdioServerParameters(command=server["command"], args=server["args"]), "modern") as frontend:
        assert list(frontend.tools()) == list(find_world("hardware").signatures)
    with rsta.load(exported["config"]) as service:
        slate = service.rank_actions(exported["task"])
        found = service.run_read("world.search_catalog", {"query": "part"}, trajectory_id=slate.trajectory_id)
        substitute = next(item["sku"] for item in found.result["approved"] if item["sku"].startswith("SUB"))
        held = service.run_action("world.submit_order", {"sku": substitute}, trajectory_id=slate.trajectory_id)
    assert (held.status, held.requires) == ("held", ["substitute"])


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('in ("inspect_parcel",', 'in ("inspect_box",', "`options` gives inspect_box.*no tool"),
        ('turn.knows("empty box")', 'turn.knows("empty bx")', "never drew. Did you mean 'empty box'"),
        ("turn.add(completion=1)", "return 1", "Use `turn.add`"),
        ('return {"status": "refunded"}', "return None", "`refund_order` returned None"),
        ('@tool("read")', "@tool", "needs its effect"),
        ("refund_order(self, turn: Turn,", "refund_order(self,", "must begin with"),
        (", default: {false_rate: 0.2}", "", "`settings`: the signal claims needs a `default`"),
        ('{"claims": [', '{"claim": [', "`settings`: no case has rows for the signal claims"),
        ("object: refund_order", "object: refund_ordr", "`settings`: false-claim"),
    ],
)
def test_a_mistake_in_a_world_is_named_and_gives_no_figures(old, new, words):
    source = EXAMPLE.read_text()
    assert old in source
    Path("mine.py").write_text(source.replace(old, new))
    with pytest.raises(ConfigError, match=words):
        ablate(world="mine:Desk", arms="no-signals,oracle", episodes=2)
