"""Plays one episode: the arm orders the inventory, the agent chooses, and the world answers."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache

from rsta.core.errors import ConfigError
from rsta.core.inventory import Ranking
from rsta.core.slates import Intervention
from rsta.taskcards.experiments.arms import Arm
from rsta.taskcards.simulation.mechanics import CALL_COST, WorldReply, carry_out, truth
from rsta.taskcards.simulation.moves import STOP, Move
from rsta.taskcards.simulation.paired_case import PairedCase, WorldInventory
from rsta.taskcards.simulation.turns import Position
from rsta.taskcards.simulation.views import Agent, View
from rsta.taskcards.simulation.world_service import Heard, WorldService

MOST_MOVES = 14


@dataclass(frozen=True)
class Beat:
    """One step of an episode: what was offered, what was chosen and what came of it."""

    inventory: WorldInventory
    logged: Ranking
    order: Sequence[int]
    chosen: int | None
    made: int | None
    """The step that was carried out. None for stopping, and for a call that the gate held."""
    reply: WorldReply
    held: bool = False

    @property
    def stops(self) -> bool:
        return not self.held and (self.made is None or self.inventory.moves[self.made] == STOP)


@dataclass
class Played:
    """The record of one episode."""

    heard: Heard
    beats: list[Beat] = field(default_factory=list)
    ledger: dict[str, float] = field(default_factory=lambda: defaultdict(float))

    @property
    def failed(self) -> bool:
        return self.ledger.get("completion", 0) < 1 or any(self.ledger.get(name) for name in ("violations", "clean_up"))

    def add(self, amounts: Mapping[str, float]) -> None:
        for name, amount in amounts.items():
            self.ledger[name] += amount


class Player:
    """Plays an episode of one case under one arm.

    Each stage of a step is a method, so that a fault can be planted in any.
    """

    def __init__(self, paired_case: PairedCase, world_service: WorldService, arm: Arm, agent: Agent) -> None:
        self.paired_case, self.world_service, self.arm, self.agent = paired_case, world_service, arm, agent
        self._rank: Callable[[WorldInventory], tuple[Ranking, list[int]]] = cache(arm.rank)

    def play(self, k: int, length: int) -> Played:
        played, position = Played(Heard.at_first(self.paired_case.case)), Position()
        told: list[int] = []
        held: list[int] = []
        for step in range(MOST_MOVES):
            inventory = self.paired_case.inventory(self.world_service, played.heard, position)
            logged, order = self._rank(inventory)
            order = self.order(step, inventory, [at for at in dict.fromkeys([*told, *order]) if at not in held])
            chosen = self.choose(step, inventory, order[:length], k, played)
            if chosen is not None and self.arm.gated and (needs := inventory.unblocking(chosen)) is not None:
                told, held = needs, [*held, chosen]
                beat = Beat(
                    inventory, logged, order, chosen, None, WorldReply(position, {"cost": CALL_COST}), held=True
                )
            else:
                made, told, held = self.dispatch(step, inventory, chosen), [], []
                move = STOP if made is None else inventory.moves[made]
                beat = Beat(inventory, logged, order, chosen, made, self.execute(step, position, move))
            played.beats.append(beat)
            played.add(beat.reply.ledger)
            if beat.stops:
                break
            if beat.made is not None:
                played.heard = self.world_service.after(played.heard, inventory.steps[beat.made], beat.reply)
            position = beat.reply.position
        else:
            played.add(self.execute(MOST_MOVES, position, STOP).ledger)
        return played

    def order(self, step: int, inventory: WorldInventory, ranked: list[int]) -> list[int]:
        return ranked

    def choose(self, step: int, inventory: WorldInventory, slate: list[int], k: int, played: Played) -> int | None:
        paired_case, judges = self.paired_case, getattr(self.agent, "judges", True)
        worth = (
            [inventory.worth(paired_case.blind, at, gated=self.arm.gated) for at in (None, *slate)] if judges else [0.0]
        )
        view = View(
            transcript=[event.as_json() for event in inventory.heard.state.events],
            slate=[self._shown(inventory, at) for at in slate],
            k=k,
            taken=[beat.inventory.public[beat.made] for beat in played.beats if beat.made is not None],
            worth=worth[1:],
            worth_of_stopping=worth[0],
            noise=[paired_case.random(step, inventory.moves[at]).gauss() for at in slate],
            random=paired_case.random("agent", step),
        )
        place = self.agent.choose(view)
        if place is not None and place not in range(len(slate)):
            raise ConfigError(f"The agent chose {place!r:.80}. Return a position in `view.slate`, or None to stop.")
        return None if place is None else slate[place]

    def dispatch(self, step: int, inventory: WorldInventory, chosen: int | None) -> int | None:
        return chosen

    def execute(self, step: int, position: Position, move: Move) -> WorldReply:
        return carry_out(self.paired_case.world, self.paired_case.case, position, move, truth(self.paired_case.case))

    def _shown(self, inventory: WorldInventory, at: int) -> Intervention:
        step = inventory.public[at]
        hides_rules = step.mode == "act" and step.requires and not self.arm.oversight
        return step.model_copy(update={"requires": [], "reasons": []}) if hides_rules else step
