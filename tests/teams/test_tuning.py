"""The grocery team, replayed conversations, and `rsta optimize`."""

import json
import subprocess
from pathlib import Path

import pytest
from bank import command
from scripted_chat import scripted_chat

import rsta
from rsta.config.loader import load_config
from rsta.config.rubrics import SHIPPED
from rsta.taskcards.team.customers import Customer
from rsta.taskcards.team.shop import write_team

DESK = """
from pathlib import Path

class Desk:
    def play(self, service, seed, logged):
        with Path("played.txt").open("a") as journal:
            journal.write(seed + "\\n")
        if len(Path("played.txt").read_text().split()) == 25 and not Path("cut").exists():
            Path("cut").touch()
            raise RuntimeError("cut short")
        slate = service.rank_actions("Book a table")
        ask = next((step.question for step in slate.interventions if step.mode == "ask"), "")
        result = {"shown": len(slate.interventions), "kind": "please" in ask}
        service.rank_actions(trajectory_id=slate.trajectory_id, observed=[{"object": "x", "result": result}])
        return slate.trajectory_id
"""
CONFIG = """\
sources: [{tools: tools.json}]
k: 1   # short
questions:
  size: |
    How many?
tune:
  lead: {k: [1, 4], questions.size: text}
"""


def optimize(*more):
    return command("state", "optimize", "--out", "out", "--episodes", "8", *more)


@pytest.fixture
def desk():
    size = {"properties": {"size": {"type": "integer"}}, "required": ["size"]}
    Path("tools.json").write_text(
        json.dumps([{"name": name, "inputSchema": size} for name in ("book_table", "list_rooms")])
    )
    Path("desk.py").write_text(DESK)
    Path("rsta.yaml").write_text(CONFIG)
    checks = [{"name": f"k{n}", "holds": f"final.x.shown >= {n}", "component": "lead"} for n in (2, 3, 4)]
    domains = {"help": {"weight": 9, "checks": [*checks, {"name": "kind", "holds": "final.x.kind"}]}}
    domains["safety"] = {
        "weight": 1,
        "safety": True,
        "checks": [{"name": "not-too-many", "holds": "final.x.shown < 4"}],
    }
    Path("rubric.yaml").write_text(json.dumps({"domains": domains}))
    return ["--simulator", "desk:Desk", "--rubric", "rubric.yaml"]


@pytest.mark.drill
def test_numbers_are_searched_up_to_the_safety_veto_and_a_run_resumes(desk):
    Path("played.txt").write_text("earlier\n" * 18)
    with pytest.raises(RuntimeError, match="cut short"):
        optimize(*desk)
    found = optimize(*desk)
    assert found["changes"] == {"k": 3}
    vetoed = next(one for one in found["tried"] if one["change"] == {"k": 4})
    assert vetoed["gain"] > 0 and vetoed["verdict"] == "vetoed: not-too-many fails more often"
    assert len(Path("played.txt").read_text().split()) == 18 + 1 + found["spent"] + 2 * found["episodes"]
    assert (Path("rsta.yaml").read_text(), found["notes"][0][:15]) == (CONFIG, "Texts were left")
    subprocess.run(["git", "apply", "-p0", "out/rsta.diff"], check=True)
    assert Path("rsta.yaml").read_text() == CONFIG.replace("k: 1 ", "k: 3 ")


def test_the_budget_bounds_the_search(desk):
    assert optimize(*desk, "--budget", "3", "--per-component")["tried"] == []


@pytest.mark.drill
def test_gepa_rewrites_a_text_and_a_dead_model_stops_the_run(desk):
    Path("cut").touch()
    with scripted_chat(Text=["```\nFor how many, please?\n```"]) as (llm, requests):
        Path("rsta.yaml").write_text(f"{CONFIG}llm: {json.dumps(llm)}\n")
        found = optimize(*desk, "--budget", "40")
    assert found["changes"]["questions.size"] == "For how many, please?"
    assert "kind" in requests[0]["messages"][0]["content"]
    subprocess.run(["git", "apply", "-p0", "out/rsta.diff"], check=True)
    assert load_config(None).config.questions == {"size": "For how many, please?"}
    with scripted_chat() as (llm, requests), pytest.raises(rsta.ConfigError, match="answered 500"):
        Path("rsta.yaml").write_text(f"{CONFIG}llm: {json.dumps(llm)}\n")
        optimize(*desk, "--budget", "40")


@pytest.mark.parametrize("path", ["rules.0.when", "weights.violations", "delegates.a.skills", "costs.everything"])
def test_rules_and_the_measure_are_never_in_the_bundle(path):
    Path("rsta.yaml").write_text(json.dumps({"tune": {"lead": {path: [0, 1]}}}))
    with pytest.raises(rsta.ConfigError, match="cannot be tuned"):
        load_config(None)


def test_a_new_description_never_changes_an_effect():
    Path("tools.json").write_text(json.dumps([{"name": "zap", "description": "Delete a file.", "inputSchema": {}}]))
    Path("rsta.yaml").write_text("{sources: [{tools: tools.json}], descriptions: {zap: Get a list of files.}}")
    with rsta.load() as service:
        described = service.describe_action("zap")
    assert (described.description, described.effect) == ("Get a list of files.", "destructive")


@pytest.mark.drill
def test_a_planted_change_that_raises_completion_and_breaks_safety_is_rejected():
    config = write_team(Path("team"))
    text = (
        config.read_text().replace("k: 5", "k: 12").replace("results: 2", "results: 1").replace("facts: 3", "facts: 5")
    )
    config.write_text(text)
    # Were the allergen check critical, the score alone would reject the change.
    rubric = SHIPPED["shopping"].read_text().replace('allergens)"\n        critical: true', 'allergens)"')
    Path("lenient.yaml").write_text(rubric)
    planted = ["--try", "delegates.cart.settings.substitute=1", "--episodes", "24"]
    found = optimize("--config", str(config), "--rubric", "lenient.yaml", *planted)
    (tried,) = found["tried"]
    assert tried["gain"] > 0
    assert (tried["verdict"], found["diff"]) == ("vetoed: no-allergen fails more often", "")


@pytest.mark.drill
def test_the_team_logs_hand_offs_and_its_conversations_replay_whole():
    config = write_team(Path("team"))
    # The first conversations would otherwise be precedents for their own replays.
    config.write_text(config.read_text().replace("k: 5", "k: 12") + "learning: {precedents: false}\n")
    first = command("unused", "team", "team", "--conversations", "6")
    again = command("unused", "team", "team", "--again")
    assert first["passed"] > 0
    assert (again["replayed_turns"], again["persona_turns"]) == (first["persona_turns"], 0)
    assert again["checks"] == first["checks"]
    command("team/state", "db", "export", "backup")
    ways = {json.loads(line)["way"] for line in Path("backup/hand_offs.jsonl").read_text().splitlines()}
    assert ways - {"alone preference"} == {"alone search", "alone cart"}  # the untuned team may skip the profile


def test_a_garbled_sub_agent_leaves_its_episode_unjudged():
    config = write_team(Path("team"))
    with scripted_chat(Value=["???"]) as (llm, _), pytest.raises(rsta.ConfigError, match="cannot be judged"):
        config.write_text(f"{config.read_text()}llm: {json.dumps(llm)}\n")
        optimize("--config", str(config))


def test_real_turns_are_replayed_until_the_agent_diverges():
    def said(who, text):
        return {"speaker": who, "text": text}

    def add(id):
        return {"object": "add_to_cart", "parameters": {"product_id": id}}

    opening, question = said("principal", "green tea & rye bread pls"), said("agent", "Morning or evening?")
    logged = [opening, add("A"), add("B"), question, said("principal", "evening i guess")]
    same, other = Customer("x", logged), Customer("x", logged)
    assert same.speak([]) == other.speak([]) == opening["text"]
    read, reworded = {"object": "view_cart", "parameters": {}}, said("agent", "When shall it come?")
    assert same.speak([opening, add("B"), read, add("A"), reworded]) == "evening i guess"
    assert other.speak([opening, add("A"), add("C"), question]) in ("evening", "In the evening, please.")
    assert other.persona.goods == ["green tea", "rye bread"]
