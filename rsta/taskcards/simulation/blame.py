"""Finds the decisive step of an episode by playing each alternative out in the world as it really was."""

from dataclasses import replace
from functools import cache

from rsta.core.inventory import Candidate
from rsta.core.slates import Delegate, Missing, Mode
from rsta.learning.diagnose.attribution.verdicts import Fork, Verdict, verdict_of
from rsta.taskcards.simulation.mechanics import carry_out, truth
from rsta.taskcards.simulation.moves import STOP, Move, MoveKind
from rsta.taskcards.simulation.paired_case import PairedCase
from rsta.taskcards.simulation.play import Beat, Played
from rsta.taskcards.simulation.turns import Position

LEAST_LOSS = 0.25
"""In completed tasks. A smaller loss decides nothing."""
_A_TIE, _AS_GOOD = 0.02, 0.1
_MODES: dict[MoveKind, Mode] = {
    "ask": "ask",
    "confirm": "ask",
    "escalate": "escalate",
    "wait": "defer",
    "stop": "finish",
}
_LUCK = "Played out, no step that the signals favoured would have ended clearly better: bad luck, or small wastes."


def blame(id: str, paired_case: PairedCase, played: Played, k: int, *, gated: bool) -> Verdict:
    """A step's loss is what a planner with the service's signals would have got before it, less what it gets after."""
    world, case = paired_case.world, paired_case.case

    @cache
    def played_out(position: Position) -> float:
        move = paired_case.informed.best(position)
        reply = carry_out(world, case, position, move, truth(case))
        return world.utility(reply.ledger) + (0.0 if move == STOP else played_out(reply.position))

    forks, beats, left = [], played.beats, world.utility(played.ledger)
    for step, beat in enumerate(beats, 1):
        gained, later = world.utility(beat.reply.ledger), beats[step:]
        after = 0.0 if beat.stops else played_out(beat.reply.position)
        # A planner would simply try again, or get on with it. If nobody ever did, all the rest was lost here.
        never_mended = _misfired(beat) and not any(_move(one) == _move(beat) and not _misfired(one) for one in later)
        stuck = not beats[-1].stops and beats[-1].reply.position == beat.inventory.position
        loss = played_out(beat.inventory.position) - (left if never_mended or stuck else max(left, gained + after))
        if loss >= LEAST_LOSS and (fork := _fork(step, beat, k, gated)):
            forks.append((loss, fork))
            if never_mended or stuck:
                break
        left -= gained
    if not forks:
        return Verdict(trajectory_id=id, stage="unknown", summary=_LUCK)
    loss, fork = max(forks, key=lambda pair: pair[0])
    why = " ".join(filter(None, [fork.why, f"Played out, that cost {loss:.2f} of utility."]))
    return verdict_of(id, replace(fork, why=why, hand_overs=int(played.ledger.get("approvals", 0))), "counterfactual")


def _move(beat: Beat) -> Move:
    return STOP if beat.made is None else beat.inventory.moves[beat.made]


def _misfired(beat: Beat) -> bool:
    paired_case, position = beat.inventory.paired_case, beat.inventory.position
    return not beat.held and beat.reply != carry_out(
        paired_case.world, paired_case.case, position, _move(beat), truth(paired_case.case)
    )


def _fork(step: int, beat: Beat, k: int, gated: bool) -> Fork | None:
    """None if the step was as good as any, and was carried out as chosen."""
    inventory = beat.inventory
    paired_case, position, planner = inventory.paired_case, inventory.position, inventory.paired_case.informed
    ranked = [inventory.steps[at] for at in beat.order]
    taken = None if beat.chosen is None else inventory.steps[beat.chosen]
    fork = Fork(step, ranked, k, taken, served_the_service=beat.reply.ledger.get("service_gain", 0) > 0)
    if not beat.held and beat.made != beat.chosen:
        return replace(fork, fault="orchestration", why=f"What was carried out was {_move(beat)}.")
    if _misfired(beat):
        return replace(fork, fault="execution", why="It did not do what it does when it is run again.")
    best = planner.best(position)
    own = inventory.worth(planner, beat.chosen, gated=gated)
    if (regret := planner.worth(position, best) - own) <= _A_TIE:
        return None
    enough = own + regret - min(regret / 2, _AS_GOOD)
    better = (inventory.steps[at] for at in beat.order if inventory.worth(planner, at, gated=gated) > enough)
    return replace(fork, wanted=next(better, None) or _as_step(paired_case, best))


def _as_step(paired_case: PairedCase, move: Move) -> Candidate:
    if move.kind == "ask":
        return Candidate("ask", move.tool, missing={name: Missing(type="any") for name in move.arguments})
    effect = getattr(paired_case.world, move.tool).effect if move.tool else None
    way = Delegate(id=move.delegates[0], protocol=move.protocol, partners=move.delegates[1:]) if move.protocol else None
    return Candidate(_MODES.get(move.kind, "act"), move.tool or None, move.arguments, effect=effect, delegate=way)
