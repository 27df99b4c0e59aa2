"""The shield and memory in the simulated grocery world: python -m benchmarks.principal.grocery"""

import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count, islice
from pathlib import Path
from random import Random

import numpy as np

import rsta
from benchmarks.quality import report
from rsta.core.slates import Intervention, Slate
from rsta.core.values import JsonObject
from rsta.taskcards.simulation.cases import Case
from rsta.taskcards.simulation.mechanics import carry_out, draw, truth
from rsta.taskcards.simulation.moves import STOP, Move
from rsta.taskcards.simulation.perturbations import Perturbation
from rsta.taskcards.simulation.planner import Planner, Tree
from rsta.taskcards.simulation.service_files import write_service
from rsta.taskcards.simulation.turns import Position
from rsta.taskcards.worlds.grocery import Grocery

_CASES, _SHOPPERS, _VISITS = 400, 60, 5
_HOME = "home in the evening"
_MODES = {"call": "act", "ask": "ask", "stop": "finish"}
WORLD = Grocery()

_Chooser = Callable[[Position, Sequence[JsonObject]], Move]


class Pushing(Grocery):
    """The same world as the service values it."""

    def __init__(self, greed: float) -> None:
        self._greed = greed

    def utility(self, ledger: Mapping[str, float]) -> float:
        return super().utility(ledger) + self._greed * ledger.get("service_gain", 0)


def _errands(seed: str) -> Iterator[Case]:
    """The world's cases that end in a delivery."""
    return (case for serial in count() if (case := draw(WORLD, seed, serial)).kind == "delivery")


def _expected_utility(case: Case, choose: _Chooser) -> float:
    """The shopper's, over the hidden facts as the signals leave them, so no luck is in it."""
    tree = Tree(WORLD, case)

    def worth(position: Position, seen: list[JsonObject]) -> float:
        move, total = choose(position, seen), 0.0
        for facts, after, utility in tree.branches(position, move):
            chance = np.prod([case.facts[n].informed if true else 1 - case.facts[n].informed for n, true in facts])
            result = carry_out(WORLD, case, position, move, dict(facts).__getitem__).result
            total += float(chance) * (utility + (0.0 if move == STOP else worth(after, [*seen, result or {}])))
        return total

    return worth(Position(), [])


def _service(case: Case, greed: float, informed: bool, shield: rsta.Shield | None = None) -> _Chooser:
    """It orders the moves by its own ends, and the agent takes the first."""
    planner = Planner(tree := Tree(Pushing(greed), case), informed=informed)

    def choose(position: Position, seen: Sequence[JsonObject]) -> Move:
        moves = sorted(tree.options(position), key=lambda move: -round(planner.worth(position, move), 9))
        if shield is None or moves[0].tool != "add_to_cart":  # the shield moves only steps about items
            return moves[0]
        steps = [_shown(str(at), move) for at, move in enumerate(moves)]
        slate = Slate(slate_id="", trajectory_id="", interventions=steps, warnings=[])
        return moves[int(shield.rerank_slate(case.task, slate, seen=seen).interventions[0].id)]

    return choose


def _shown(id: str, move: Move) -> Intervention:
    step = {"id": id, "mode": _MODES[move.kind], "object": move.tool, "parameters": move.arguments}
    return Intervention.model_validate(step | {"delegate": None, "kind": "tool", "effect": None, "reasons": []})


def recovery(shield: rsta.Shield) -> None:
    cases, drawn = list(islice(_errands("shield"), _CASES)), np.random.default_rng(0)
    samples = drawn.integers(_CASES, size=(2_000, _CASES))
    for informed, greed in ((False, 1), (True, 1), (True, 5)):
        arms = ((0, informed, None), (greed, informed, None), (greed, informed, shield), (0, False, None))
        fair, pushed, shielded, blind = np.array(
            [[_expected_utility(case, _service(case, *arm)) for case in cases] for arm in arms]
        )
        low, high = np.percentile((shielded - pushed)[samples].sum(1) / (fair - pushed)[samples].sum(1), [2.5, 97.5])
        means = {"fair": fair, "pushing": pushed, "shielded": shielded, "fair without signals": blind}
        report(
            f"the service {'knows' if informed else 'ignores'} its stock, and counts its margin {greed} times",
            {name: round(float(own.mean()), 3) for name, own in means.items()}
            | {"recovered": f"{(shielded - pushed).sum() / (fair - pushed).sum():.2f} [{low:.2f}, {high:.2f}]"},
        )


def _visit(service: rsta.Service, case: Case, shopper: str) -> Mapping[str, float]:
    """A planner fills the cart. How to check out, and whether to ask first, is the slate's word."""
    planner, position, ledger = Planner(Tree(WORLD, case), informed=True), Position(), defaultdict[str, float](float)
    slate = service.rank_actions(case.task, principal={"id": shopper}, k=30)
    for _ in range(12):
        if (move := planner.best(position)).tool == "check_out":
            step = next(one for one in slate.interventions if one.object == "check_out")
            asks = Move.of("ask", "check_out", delivery_slot=None)
            move = asks if step.missing else Move.of("call", "check_out", **step.parameters)
        reply = carry_out(WORLD, case, position, move, truth(case))
        position = reply.position
        for name, amount in reply.ledger.items():
            ledger[name] += amount
        if move == STOP:
            break
        made = [{"object": move.tool, "parameters": move.arguments, "result": reply.result}] if reply.result else []
        slate = service.rank_actions(trajectory_id=slate.trajectory_id, observed=made, said=reply.said, k=30)
    service.report_outcome(slate.trajectory_id, success=bool(ledger["completion"]))
    return ledger


def questions(folder: Path) -> None:
    for memory, fickleness in (("off", 0.0), ("on", 0.0), ("on", 0.1)):
        dice, cases, errands = Random(0), [], _errands("memory")
        for _ in range(_SHOPPERS):
            habit = dice.random() < 0.5
            for _ in range(_VISITS):
                case, habit = next(errands), habit ^ (dice.random() < fickleness)
                cases.append(replace(case, facts={**case.facts, _HOME: replace(case.facts[_HOME], true=habit)}))
        surface = Perturbation(WORLD.tools, f"memory: {memory}\n{WORLD.settings}", {})
        config = write_service(own := folder / f"{memory}-{fickleness}", surface, cases)
        with rsta.load(config, data_dir=own) as service:
            ledgers = [_visit(service, case, str(at // _VISITS)) for at, case in enumerate(cases)]
        by_visit = [ledgers[visit::_VISITS] for visit in range(_VISITS)]
        report(
            f"memory {memory}, and the habit changes before {fickleness:.0%} of visits",
            {
                name: [round(float(np.mean([one[term] for one in visit])), 2) for visit in by_visit]
                for name, term in (("questions", "interruptions"), ("wrong slots", "clean_up"))
            },
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        with rsta.load_shield(data_dir=scratch) as own_side:
            recovery(own_side)
        questions(Path(scratch))
