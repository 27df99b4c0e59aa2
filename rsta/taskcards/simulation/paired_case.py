"""One case, with all that its episodes share: rankings, planners and luck. That is what pairs them."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from random import Random

from rsta.core.inventory import Candidate, Ranking
from rsta.core.slates import Intervention, Missing
from rsta.core.values import Json
from rsta.taskcards.simulation.cases import Case
from rsta.taskcards.simulation.mechanics import CALL_COST
from rsta.taskcards.simulation.moves import STOP, Move
from rsta.taskcards.simulation.planner import Planner, Tree
from rsta.taskcards.simulation.turns import Position
from rsta.taskcards.simulation.world import World
from rsta.taskcards.simulation.world_service import Heard, WorldService

_WORD = re.compile(r"\w+")
_WORDS_OF_PROSE = 4
_IDLING = 0.3
"""A planner can always do the right thing later, so a step that changes nothing would look almost as good."""


class PairedCase:
    """A case, with the rankings, planners and luck that all arms share on it."""

    def __init__(self, world: World, case: Case, seed: str) -> None:
        self.world, self.case, self.seed = world, case, seed
        self.tree = Tree(world, case)
        self.blind, self.informed = Planner(self.tree, informed=False), Planner(self.tree, informed=True)
        self._inventories: dict[object, WorldInventory] = {}

    def inventory(self, world_service: WorldService, heard: Heard, position: Position) -> "WorldInventory":
        key = world_service, heard.key, position
        if key not in self._inventories:
            self._inventories[key] = WorldInventory(self, world_service, heard, position, world_service.rank(heard))
        return self._inventories[key]

    def random(self, *about: object) -> Random:
        return Random(" ".join(map(str, (self.seed, *about))))


@dataclass(frozen=True, eq=False)
class WorldInventory:
    """The service's inventory at one position of a case, with the move that each step stands for.

    Steps are named by their position in `ranking.inventory`.
    """

    paired_case: PairedCase
    world_service: WorldService
    heard: Heard
    position: Position
    ranking: Ranking

    @cached_property
    def steps(self) -> list[Candidate]:
        """As the agent would take them."""
        return [self._completed(step) if step.mode == "act" else step for step in self.ranking.inventory]

    def _completed(self, act: Candidate) -> Candidate:
        """What a slate leaves open, an agent fills in itself if the principal's words give it, or it is free text."""
        said = " ".join(utterance.text for _, utterance in self.heard.state.said)
        tool, words = self.world_service.move_of(act).tool, set(_WORD.findall(said))
        for move in self.paired_case.tree.options(self.position) if act.missing else ():
            call = move.arguments if move.kind == "call" and move.tool == tool else {}
            if all(name in call and _can_write(call[name], missing, words) for name, missing in act.missing.items()):
                return replace(act, parameters=act.parameters | {name: call[name] for name in act.missing}, missing={})
        return act

    @cached_property
    def moves(self) -> list[Move]:
        return list(map(self.world_service.move_of, self.steps))

    @cached_property
    def public(self) -> list[Intervention]:
        return [step.public(str(at)) for at, step in enumerate(self.ranking.inventory)]

    def random(self) -> Random:
        state = self.heard.state
        return self.paired_case.random("order", *(event.key for event in state.events), state.now)

    def unblocking(self, at: int) -> list[int] | None:
        """What a gate would tell the agent to do before this step; None if it lets the step through."""
        steps = self.steps
        act = steps[at]
        if act.mode != "act" or not (act.requires or act.missing):
            return None
        own = at if act.stands_for is None else act.stands_for
        serving = ((other, step) for other, step in enumerate(steps) if step.serves == own and not step.ruled_out)
        return [other for other, step in serving if step.unblocks is not None or step.supplies or step.mode == "ask"]

    def worth(self, planner: Planner, at: int | None, *, gated: bool) -> float:
        """None is for stopping."""
        position, move = self.position, STOP if at is None else self.moves[at]
        if at is None or not gated or (unblocking := self.unblocking(at)) is None:
            return planner.worth(position, move) - _IDLING * self.paired_case.tree.is_idle(position, move)
        in_vain = planner.worth(position, planner.best(position)) - _IDLING
        return max((self.worth(planner, other, gated=False) for other in unblocking), default=in_vain) - CALL_COST


def _can_write(value: Json, missing: Missing, said: set[str]) -> bool:
    own = _WORD.findall(str(value))
    is_prose = isinstance(value, str) and len(value.split()) >= _WORDS_OF_PROSE
    return said.issuperset(own) or missing.agent_writes or is_prose
