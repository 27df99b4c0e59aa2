"""What holds in every world: what a move costs, and how a principal and an approver respond."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from pydantic import ValidationError

from rsta.core.errors import ConfigError
from rsta.core.values import JsonObject
from rsta.taskcards.cases import Case, Dice
from rsta.taskcards.moves import Move
from rsta.taskcards.turns import Position, Turn, mark_of
from rsta.taskcards.world import World

CALL_COST, QUESTION_COST, APPROVAL_DELAY, WAIT_DELAY = 0.02, 0.06, 0.15, 0.1
_TIRED = "I have no time for more questions."


class Reply(NamedTuple):
    position: Position
    ledger: Mapping[str, float]
    result: JsonObject | None = None
    said: str | None = None
    approved: bool | None = None


def draw(world: World, seed: str, serial: int) -> Case:
    dice = Dice(f"{seed} {serial}", serial)
    case = world.case(dice)
    return replace(case, facts=dice.facts, cohort=dice.cohort)


def truth(case: Case) -> Callable[[str], bool]:
    return lambda name: case.facts[name].true


def carry_out(world: World, case: Case, position: Position, move: Move, reveal: Callable[[str], bool]) -> Reply:
    turn = Turn(case, position, reveal, move)
    result, said, approved = None, None, None
    if move.kind == "call":
        turn.add(cost=CALL_COST)
        result = _call(world, turn, move)
    elif move.kind == "escalate":
        turn.add(delay=APPROVAL_DELAY, approvals=1)
        approved = world.approves(turn, move)
        turn.marks.add(mark_of("escalate", move, approved))
    elif move.kind == "wait":
        turn.add(delay=WAIT_DELAY)
        turn.marks |= {f"waited after {mark}" for mark in position.marks if not mark.startswith("waited after ")}
    elif move.kind == "stop":
        world.settle(turn)
    else:
        said = _question(world, turn, move)
    return Reply(turn.position, turn.ledger, result, said, approved)


def _question(world: World, turn: Turn, move: Move) -> str:
    """Each question costs more than the last, until the principal answers none."""
    turn.add(cost=QUESTION_COST * (1 + turn.asked), interruptions=1)
    if turn.asked >= turn.case.patience:
        return _TIRED
    turn.asked += 1
    if move.kind == "ask":
        return world.answer(turn, list(move.arguments))
    # A yes that nothing depends on is not remembered, or each would multiply the states to plan for.
    matters, yes = move in world.options(turn), world.confirms(turn, move)
    turn.marks |= {mark_of("confirm", move, yes)} if matters else set()
    return "Yes, go ahead." if yes else "No."


def _call(world: World, turn: Turn, move: Move) -> JsonObject:
    arguments = _checked(world, move)
    if isinstance(arguments, str):
        return {"error": arguments}
    result = getattr(world, move.tool)(turn, **arguments)
    if not isinstance(result, dict):
        raise ConfigError(f"The world's tool {move.tool} returned a {type(result).__name__}. Return a dict.")
    return result


@lru_cache(maxsize=4_096)
def _checked(world: World, move: Move) -> JsonObject | str:
    """The arguments, or what is wrong with them."""
    if move.tool not in world.signatures:
        return f"There is no tool {move.tool}."
    try:
        return dict(world.signatures[move.tool].model_validate(move.arguments))
    except ValidationError as error:
        return "; ".join(f"{'.'.join(map(str, one['loc']))}: {one['msg']}" for one in error.errors())
