"""What holds in every world: what a move costs, and how a principal and an approver respond."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple, TypeVar, get_args

from pydantic import ValidationError

from rsta.core.errors import ConfigError
from rsta.core.values import JsonObject
from rsta.taskcards.simulation.cases import Case, Dice
from rsta.taskcards.simulation.moves import Move, MoveKind
from rsta.taskcards.simulation.turns import Position, Turn, mark_of
from rsta.taskcards.simulation.wordings import TEST, share_of
from rsta.taskcards.simulation.world import World

CALL_COST, QUESTION_COST, APPROVAL_DELAY, WAIT_DELAY = 0.02, 0.06, 0.15, 0.1
_Kind = TypeVar("_Kind")
_TIRED = "I have no time for more questions."


class WorldReply(NamedTuple):
    """What a world gives back for one move."""

    position: Position
    ledger: Mapping[str, float]
    result: JsonObject | None = None
    said: str | None = None
    approved: bool | None = None


def draw(world: World, seed: str, serial: int, share: str = TEST) -> Case:
    """One case of a world. The same seed and serial number give the same case, in each share of its wordings."""
    dice = Dice(f"{seed} {serial}", serial, share_of(world, share))
    case = world.case(dice)
    return replace(case, facts=dice.facts, cohort=dice.cohort, kind=dice.kind or case.kind)


def truth(case: Case) -> Callable[[str], bool]:
    """Reveals a case's hidden facts as they really are."""
    return lambda name: case.facts[name].true


def carry_out(world: World, case: Case, position: Position, move: Move, reveal: Callable[[str], bool]) -> WorldReply:
    """Makes one move in a world."""
    turn = Turn(case, position, reveal, move)
    result, said, approved = None, None, None
    if move.kind == "call":
        turn.add(cost=CALL_COST)
        result = _call(world, turn, move)
    elif move.kind == "escalate":
        turn.add(delay=APPROVAL_DELAY, approvals=1)
        approved = _returned("approves", world.approves(turn, move), bool)
        turn.marks.add(mark_of("escalate", move, approved))
    elif move.kind == "wait":
        turn.add(delay=WAIT_DELAY)
        turn.marks |= {f"waited after {mark}" for mark in position.marks if not mark.startswith("waited after ")}
    elif move.kind == "stop":
        if world.settle(turn) is not None:  # type: ignore[func-returns-value]
            raise ConfigError("The world's `settle` returned a value, which counts for nothing. Use `turn.add`.")
    else:
        said = _question(world, turn, move)
    return WorldReply(turn.position, turn.ledger, result, said, approved)


def _question(world: World, turn: Turn, move: Move) -> str:
    """Each question costs more than the last, until the principal answers none."""
    turn.add(cost=QUESTION_COST * (1 + turn.asked), interruptions=1)
    if turn.asked >= turn.case.patience:
        return _TIRED
    turn.asked += 1
    if move.kind == "ask":
        return _returned("answer", world.answer(turn, list(move.arguments)), str)
    # A yes that nothing depends on is not remembered, or each would multiply the states to plan for.
    matters, yes = move in world.options(turn), _returned("confirms", world.confirms(turn, move), bool)
    turn.marks |= {mark_of("confirm", move, yes)} if matters else set()
    return "Yes, go ahead." if yes else "No."


def _call(world: World, turn: Turn, move: Move) -> JsonObject:
    arguments = _checked(world, move)
    if isinstance(arguments, str):
        return {"error": arguments}
    return _returned(move.tool, getattr(world, move.tool)(turn, **arguments), dict)


def _returned(method: str, value: object, kind: type[_Kind]) -> _Kind:
    if not isinstance(value, kind):
        raise ConfigError(f"The world's `{method}` returned {value!r:.60}. Return a {kind.__name__}.")
    return value


def require_sound(world: World, option: Move) -> Move:
    """A misspelt option would only fail quietly, and leave the planner without that move."""
    whole = option.kind in ("call", "confirm", "escalate")
    if whole and isinstance(flaw := _checked(world, option), str):
        raise ConfigError(f"The world's `options` gives {option}, which cannot run: {flaw}")
    if option.kind not in get_args(MoveKind):
        raise ConfigError(
            f"The world's `options` gives a move {option.kind!r}. Known: {', '.join(get_args(MoveKind))}."
        )
    return option


@lru_cache(maxsize=4_096)
def _checked(world: World, move: Move) -> JsonObject | str:
    """The arguments, or what is wrong with them."""
    if move.tool not in world.signatures:
        return f"There is no tool {move.tool}."
    try:
        return dict(world.signatures[move.tool].model_validate(move.arguments))
    except ValidationError as error:
        return "; ".join(f"{'.'.join(map(str, one['loc']))}: {one['msg']}" for one in error.errors())
