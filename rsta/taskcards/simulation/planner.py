"""Exact expected utilities in a world, by searching every move and every way in which the hidden facts can fall."""

from collections.abc import Callable, Iterator
from functools import cache
from math import prod
from typing import NamedTuple

from rsta.core.errors import ConfigError
from rsta.taskcards.simulation.cases import Case
from rsta.taskcards.simulation.mechanics import carry_out, require_sound
from rsta.taskcards.simulation.moves import STOP, Move
from rsta.taskcards.simulation.turns import Position, Turn
from rsta.taskcards.simulation.world import World

MOST_POSITIONS = 50_000


class _Branch(NamedTuple):
    facts: tuple[tuple[str, bool], ...]
    position: Position
    utility: float


class Tree:
    """The moves of one case and what can come of them, whatever anyone believes."""

    def __init__(self, world: World, case: Case) -> None:
        self.world, self.case = world, case
        self._options: dict[Position, list[Move]] = {}
        self._branches: dict[tuple[Position, Move], list[_Branch]] = {}

    def options(self, position: Position) -> list[Move]:
        if position not in self._options:
            if len(self._options) >= MOST_POSITIONS:
                raise ConfigError(f"A case has over {MOST_POSITIONS:,} states. Give fewer moves in `options`.")
            given = self.world.options(Turn(self.case, position, _no_peeking))
            moves = (require_sound(self.world, move) for move in given or ())
            self._options[position] = [STOP, *(move for move in moves if not self.is_idle(position, move))]
        return self._options[position]

    def branches(self, position: Position, move: Move) -> list[_Branch]:
        if (position, move) not in self._branches:
            self._branches[position, move] = list(self._assuming(position, move, {}))
        return self._branches[position, move]

    def is_idle(self, position: Position, move: Move) -> bool:
        return move != STOP and self.branches(position, move)[0].position == position

    def _assuming(self, position: Position, move: Move, facts: dict[str, bool]) -> Iterator[_Branch]:
        """Takes each further fact that the move reads as false, and then goes back over them, the latest first."""
        assumed = dict(facts)
        reply = carry_out(self.world, self.case, position, move, lambda name: assumed.setdefault(name, False))
        read = tuple(assumed.items())
        yield _Branch(read, reply.position, self.world.utility(reply.ledger))
        for at in reversed(range(len(facts), len(read))):
            yield from self._assuming(position, move, dict(read[:at]) | {read[at][0]: True})


def _no_peeking(name: str) -> bool:
    raise ConfigError(f"`options` reads the hidden fact {name!r}. Use `turn.knows` there.")


class Planner:
    """Works out the expected utility of each move in a case.

    It knows how the world works. An `informed` one also knows the signals; neither sees a hidden fact.
    """

    def __init__(self, tree: Tree, *, informed: bool) -> None:
        self._tree = tree
        self._chances = {name: one.informed if informed else one.prior for name, one in tree.case.facts.items()}
        self.worth: Callable[[Position, Move], float] = cache(self._worth)
        """Of making this move and the best ones after it."""
        self.best: Callable[[Position], Move] = cache(self._best)

    def _best(self, position: Position) -> Move:
        return max(self._tree.options(position), key=lambda move: self.worth(position, move))

    def _worth(self, position: Position, move: Move) -> float:
        total = 0.0
        for facts, after, utility in self._tree.branches(position, move):
            if chance := prod(self._chances[name] if true else 1 - self._chances[name] for name, true in facts):
                total += chance * (utility + (0.0 if move == STOP else self.worth(after, self.best(after))))
        return total
