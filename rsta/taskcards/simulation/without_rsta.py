"""The arms without rsta in a simulated world, where the agent's own plans take the place of an inventory."""

from rsta.core.inventory import Candidate, Inventory, Ranking
from rsta.core.slates import Delegate, Missing, Mode
from rsta.taskcards.experiments.arms import Arm
from rsta.taskcards.experiments.tool_search import ToolSearch
from rsta.taskcards.simulation.moves import Move, MoveKind
from rsta.taskcards.simulation.paired_case import PairedCase, WorldInventory
from rsta.taskcards.simulation.play import Played, Player
from rsta.taskcards.simulation.turns import Position
from rsta.taskcards.simulation.views import Agent
from rsta.taskcards.simulation.world_service import Heard, WorldService

EVERY_STEP = 10_000
"""A K that leaves nothing out."""
_MODES: dict[MoveKind, Mode] = {"call": "act", "escalate": "escalate", "wait": "defer", "stop": "finish"}


class OwnPlans(PairedCase):
    """The same case, planners and luck, with the world's `options` as its inventory."""

    def __init__(self, paired_case: PairedCase) -> None:
        vars(self).update(vars(paired_case))

    def inventory(self, world_service: WorldService, heard: Heard, position: Position) -> WorldInventory:
        steps = [_as_step(world_service, move) for move in self.tree.options(position)]
        self.random("order", len(heard.state.events)).shuffle(steps)
        return WorldInventory(self, world_service, heard, position, Ranking.of(Inventory(steps), [0.0] * len(steps)))


class Unaided(Player):
    """Weighs every move worth making; under tool search, only those whose tool is among the K that are found."""

    def __init__(self, paired_case: PairedCase, world_service: WorldService, arm: Arm, agent: Agent) -> None:
        super().__init__(OwnPlans(paired_case), world_service, arm, agent)
        self._rank, self._found = lambda inventory: (inventory.ranking, inventory.ranking.order), EVERY_STEP

    def play(self, k: int, length: int) -> Played:
        self._found = k
        return super().play(EVERY_STEP, EVERY_STEP)

    def order(self, step: int, inventory: WorldInventory, ranked: list[int]) -> list[int]:
        if self.arm.sees == "all":
            return ranked
        service, state = self.world_service, inventory.heard.state
        query, made = "\n".join(said.text for _, said in state.said), [call for _, call in state.steps]
        found = ToolSearch(service.pipeline.indexer).find(service.action_space, query, made)[: self._found]
        return [at for at in ranked if inventory.steps[at].object in (None, *(one.object for one in found))]


def _as_step(world_service: WorldService, move: Move) -> Candidate:
    tool = world_service.action_space.tool(world_service.served_name(move.tool))
    name, effect = (tool.name, tool.effect) if tool else (None, None)
    if move.kind == "ask":
        return Candidate("ask", name, missing={wanted: Missing(type="any") for wanted in move.arguments})
    by = Delegate(id=move.delegates[0], protocol=move.protocol, partners=move.delegates[1:]) if move.delegates else None
    return Candidate(_MODES.get(move.kind, "ask"), name, move.arguments, effect=effect, delegate=by)
