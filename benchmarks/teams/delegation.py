"""Learned delegation beside the best single delegate and an oracle: python -m benchmarks.teams.delegation [SEED...]

Three agents are each best at one of three tools, and a critic catches mistakes at one. Then the best at one degrades.
"""

import json
import sys
import tempfile
from itertools import product
from pathlib import Path
from random import Random
from statistics import mean

import rsta
from rsta.core.slates import Delegate

TASKS = {"translate_text": "Translate the text", "summarise_report": "Summarise the report", "fix_bug": "Fix the bug"}
AGENTS, CRITIC, COST = ("a", "b", "c"), "reviewer", 0.03
_LEARNING, _SCORED, _AFTER, _DEGRADED = 600, 300, 200, 0.35
Chances = dict[tuple[str, str], float]


def write_service(folder: Path) -> Path:
    tools = [
        {
            "name": name,
            "description": f"{task}.",
            "inputSchema": {"type": "object"},
            "annotations": {"readOnlyHint": True},
        }
        for name, task in TASKS.items()
    ]
    delegates = {name: {"skills": "*", "cost": COST} for name in AGENTS}
    delegates[CRITIC] = {"kind": "verifier", "skills": "*", "cost": COST}
    (folder / "tools.json").write_text(json.dumps(tools))
    (folder / "rsta.yaml").write_text(
        json.dumps({"sources": [{"tools": "tools.json"}], "encoder": "off", "delegates": delegates})
    )
    return folder / "rsta.yaml"


def drawn_chances(dice: Random) -> Chances:
    """Of a right answer; and for the critic, of catching a wrong one."""
    best = dict(zip(TASKS, dice.sample(AGENTS, 3), strict=True))
    chances = {(t, a): dice.uniform(*((0.8, 0.95) if best[t] == a else (0.4, 0.7))) for t, a in product(TASKS, AGENTS)}
    return chances | {(tool, CRITIC): 0.8 * (tool == "fix_bug") for tool in TASKS}


def success_of(way: Delegate, tool: str, chances: Chances) -> float:
    """Exactly what `play` gives on average."""
    own, caught = chances[tool, way.id], chances[tool, CRITIC]
    if way.protocol == "vote":
        a, b, c = (chances[tool, name] for name in AGENTS)
        return a * b + a * c + b * c - 2 * a * b * c
    again = (1 - own) * caught * (way.protocol == "critic")
    return own * (1 + again + again**2)


def worth(way: Delegate, tool: str, chances: Chances) -> float:
    return success_of(way, tool, chances) - COST * len(way.members)


def play(service: rsta.Service, tool: str, chances: Chances, dice: Random) -> Delegate:
    slate = service.rank_actions(TASKS[tool], k=10)
    handed = service.hand_off(next(step for step in slate.interventions if step.object == tool).id)
    beliefs = {name: "right" if dice.random() < chances[tool, name] else "wrong" for name in AGENTS}
    while handed.status == "open":
        name, brief = next(iter(handed.waiting_for.items()))
        if brief["role"] == "review":
            turn: dict[str, object] = {
                "accepts": "right" in brief["answers"].values() or dice.random() >= chances[tool, CRITIC]
            }
            beliefs[handed.delegate.id] = "right" if dice.random() < chances[tool, handed.delegate.id] else "wrong"
        else:
            turn = {"answer": beliefs[name]}
        handed = service.hand_off(None, hand_off_id=handed.hand_off_id, by=name, **turn)
    service.report_outcome(slate.trajectory_id, success=handed.answer == "right")
    return handed.delegate


def run(seed: int, folder: Path) -> dict[str, float]:
    dice = Random(seed)
    chances, alone = drawn_chances(dice), [Delegate(id=name, protocol="alone") for name in AGENTS]
    ways = [*alone, *(Delegate(id=name, protocol="critic", partners=(CRITIC,)) for name in AGENTS)]
    ways.append(Delegate(id="a", protocol="vote", partners=AGENTS[1:]))
    single = max(mean(worth(way, tool, chances) for tool in TASKS) for way in alone)
    oracle = mean(max(worth(way, tool, chances) for way in ways) for tool in TASKS)
    with rsta.load(write_service(folder), data_dir=folder) as service:
        tools = [list(TASKS)[number % 3] for number in range(_LEARNING + _AFTER)]
        worths = [worth(play(service, tool, chances, dice), tool, chances) for tool in tools[:_LEARNING]]
        failing = max(AGENTS, key=lambda name: chances["translate_text", name])
        chances["translate_text", failing] = _DEGRADED
        later = [(tool, play(service, tool, chances, dice)) for tool in tools[_LEARNING:]]
    kept = [(number, way.id == failing) for number, (tool, way) in enumerate(later, 1) if tool == "translate_text"]
    left = next(
        (kept[at + 9][0] for at in range(len(kept) - 9) if sum(used for _, used in kept[at : at + 10]) <= 2), -1
    )
    return {
        "single": single,
        "oracle": oracle,
        "gap_closed": (mean(worths[-_SCORED:]) - single) / (oracle - single),
        "gap_closed_from_the_start": (mean(worths) - single) / (oracle - single),
        "moved_away_after": left,
        "share_in_the_last_50": mean(used for number, used in kept if number > _AFTER - 50),
    }


if __name__ == "__main__":
    for seed in map(int, sys.argv[1:] or range(1, 6)):
        with tempfile.TemporaryDirectory() as scratch:
            print(
                json.dumps({"seed": seed} | {k: round(v, 3) for k, v in run(seed, Path(scratch)).items()}), flush=True
            )
