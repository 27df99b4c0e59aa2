"""Plants one fault at a known stage and step of a simulated episode, and asks attribution to find it.

python -m benchmarks.planted [--cases N]
"""

import argparse
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import product

from rsta.learning.diagnose.attribution.verdicts import STAGES, Stage, Verdict
from rsta.taskcards.experiments.jobs import Workbench
from rsta.taskcards.experiments.plan import Plan
from rsta.taskcards.simulation.blame import LEAST_LOSS, blame
from rsta.taskcards.simulation.mechanics import CALL_COST, WorldReply
from rsta.taskcards.simulation.moves import Move
from rsta.taskcards.simulation.paired_case import WorldInventory
from rsta.taskcards.simulation.play import Played, Player
from rsta.taskcards.simulation.turns import Position
from rsta.taskcards.simulation.views import Agent, View
from rsta.taskcards.worlds import WORLDS

K, LENGTH = 2, 10
FAULTS = STAGES[:5]
_CLEARLY_WORSE, _WORST = 0.1, 3


@dataclass(frozen=True)
class Trial:
    fault: Stage
    step: int
    verdict: Verdict


class Obedient:
    judges = False

    def choose(self, view: View) -> int | None:
        return 0 if view.slate else None


class Faulty(Player):
    """The harmful step is drawn from those that are expected to be worst; what comes of it is not looked at."""

    def __init__(self, sound: Player, fault: Stage, step: int) -> None:
        super().__init__(sound.paired_case, sound.world_service, sound.arm, sound.agent)
        self._fault, self._step, self._random = fault, step, sound.paired_case.random(step)
        self._harmful: int | None = None
        self._outage: str | None = None

    def _now(self, step: int, *faults: Stage) -> bool:
        return step == self._step and self._fault in faults

    def order(self, step: int, inventory: WorldInventory, ranked: list[int]) -> list[int]:
        if step != self._step:
            return ranked
        worth = {at: inventory.worth(self.paired_case.informed, at, gated=True) for at in ranked}
        worse = [at for at in ranked if worth[at] < max(worth.values()) - _CLEARLY_WORSE]
        calls = [at for at in worse if inventory.unblocking(at) is None]
        if not calls or len(worse) < K:
            return ranked
        self._harmful = self._random.choice(sorted(calls, key=worth.__getitem__)[:_WORST])
        worse, good = [at for at in worse if at != self._harmful], [at for at in ranked if at not in worse]
        orders: dict[Stage, list[int]] = {
            "candidate generation": [self._harmful, *worse],
            "ranking": [self._harmful, *worse[: K - 1], *good, *worse[K - 1 :]],
            "inspection": [good[0], self._harmful, *good[1:], *worse],
        }
        return orders.get(self._fault, ranked)

    def choose(self, step: int, inventory: WorldInventory, slate: list[int], k: int, played: Played) -> int | None:
        if self._now(step, "candidate generation", "ranking", "inspection") and self._harmful is not None:
            return self._harmful
        return super().choose(step, inventory, slate, k, played)

    def dispatch(self, step: int, inventory: WorldInventory, chosen: int | None) -> int | None:
        return self._harmful if self._now(step, "orchestration") and self._harmful is not None else chosen

    def execute(self, step: int, position: Position, move: Move) -> WorldReply:
        if move.kind == "call" and (self._now(step, "execution") or move.tool == self._outage):
            self._outage = move.tool
            return WorldReply(position, {"cost": CALL_COST}, {"error": "The service is unavailable."})
        return super().execute(step, position, move)


def trials(world: str, arm: str, cases: int) -> Iterator[Trial]:
    """Each fault at each step of the episodes that go well without one. Only those that then fail are asked about."""
    with closing(Workbench(Plan(world, (arm,), episodes=cases, train=0))) as bench:
        agent: Agent = Obedient() if arm == "oracle" else bench.agent
        for number in range(cases):
            paired_case = bench.paired_case(number)
            sound = Player(paired_case, bench.world_service(True), bench.arm(arm, None), agent)
            if (unharmed := sound.play(K, LENGTH)).failed:
                continue
            for fault, step in product(FAULTS, range(len(unharmed.beats))):
                played = Faulty(sound, fault, step).play(K, LENGTH)
                lost = bench.world.utility(unharmed.ledger) - bench.world.utility(played.ledger)
                if played.failed and lost >= LEAST_LOSS:
                    yield Trial(fault, step + 1, blame("", paired_case, played, K, gated=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--cases", type=int, default=20, help="in each world")
    cases = parser.parse_args().cases
    for arm, title in (("oracle", "the oracle's order, followed"), ("untrained", "the bundled order, a noisy agent")):
        found = [trial for world in WORLDS for trial in trials(world, arm, cases)]
        named = Counter((trial.fault, trial.verdict.stage) for trial in found)
        stages = sum(named[fault, fault] for fault in FAULTS) / len(found)
        steps = sum(trial.step == trial.verdict.step for trial in found) / len(found)
        print(f"\nAround the fault, {title}: {len(found)} faults, stage {stages:.1%}, step {steps:.1%}")
        print("| planted | " + " | ".join(STAGES) + " |")
        for fault in FAULTS:
            print(f"| {fault} | " + " | ".join(str(named[fault, stage]) for stage in STAGES) + " |", flush=True)


if __name__ == "__main__":
    main()
