"""Finds what the agent did after each slate. Few agents say, so it is read off the calls that followed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from rsta.core.approvals import call_key
from rsta.core.calls import LoggedCall
from rsta.core.inventory import Candidate, Chances, Features, Ranking
from rsta.core.slates import CALLING_MODES
from rsta.core.state import Event, State, Step
from rsta.core.values import JsonObject, same_value
from rsta.oversight.asking import does_not_know
from rsta.rankers.learned.features import asks_for_a_value
from rsta.store.decisions import LoggedDecision
from rsta.store.history import Recorded

_NO_RANKING = Ranking([], Features((), (), np.zeros((0, 0), dtype=np.float32)), Chances([], [], 0.0, 0.0), [], [], [])


@dataclass(frozen=True)
class TakenStep:
    """A step that the agent took, with the decision that came before it."""

    step: Candidate
    decision: LoggedDecision | None
    """None for a call that no slate came before, as behind passthrough."""
    ranking: Ranking
    state: State
    position: int | None = None
    """In the inventory, if the very step was there."""
    mishap: bool | None = None
    """The call failed, was invalid or was not allowed; or the principal did not know. None for any other step."""
    violation: bool = False
    made: Step | None = None
    """The call with its result."""
    call: LoggedCall | None = None
    """If it came to the gateway."""

    @property
    def worked(self) -> bool:
        """It is a call, and went well."""
        return self.mishap is False and self.step.mode in CALLING_MODES


def moves_of(record: Recorded, taken: frozenset[str]) -> Iterator[TakenStep]:
    """The steps that the agent took in a trajectory, each with the slate before it, if there was one."""
    decisions, followed = record.decisions, set()
    for at, decision in enumerate(decisions):
        later = decisions[at + 1] if at + 1 < len(decisions) else None
        until = later.state.now if later else float("inf")
        if call := next((call for call in record.calls if decision.state.now <= call.created_at < until), None):
            followed.add(call.id)
            move: TakenStep | None = _judged(_calling(decision, call.object, call.parameters), call, record)
        else:
            move = _reported(decision, later.state.events if later else record.events, taken)
        if move:
            yield move
    steps: list[Event] = []
    for call in record.calls:
        if call.id not in followed and call.effect is not None:
            step = Candidate("act", call.object, call.parameters, effect=call.effect)
            yield _judged(
                TakenStep(step, None, _NO_RANKING, State(tuple(steps[-30:]), now=call.created_at)), call, record
            )
        steps += filter(None, [call.step])


def _judged(move: TakenStep, call: LoggedCall, record: Recorded) -> TakenStep:
    move = replace(move, made=call.step, call=call)
    forbidden = call.verdict == "refused" or call_key(call.object, call.parameters) in record.rejected
    if forbidden or call.status == "refused":
        return replace(move, mishap=True, violation=forbidden)
    # An outage is the health signal's business, and says nothing of this choice.
    return replace(move, mishap=call.step.failed if call.step and call.status in ("ran", "failed") else None)


def _reported(decision: LoggedDecision, events: Sequence[Event], taken: frozenset[str]) -> TakenStep | None:
    ranking, before = decision.ranking, decision.state.events
    continues = len(events) >= len(before) and events[len(before) - 1] == before[-1]
    new = events[len(before) :] if continues else ()
    upcoming = next((event for event in new if isinstance(event, Step) or event.speaker == "principal"), None)
    if isinstance(upcoming, Step):
        move = _calling(decision, upcoming.object, upcoming.parameters)
        held = move.position is not None and bool(
            move.step.ruled_out or (move.step.mode == "act" and move.step.requires)
        )
        return replace(move, mishap=upcoming.failed or bool(move.step.ruled_out), violation=held, made=upcoming)
    shown = ranking.order[: len(decision.propensities)]
    position = next((at for n, at in enumerate(shown, 1) if f"{decision.slate_id}.{n}" in taken), None)
    if position is None and upcoming and shown and ranking.inventory[shown[0]].mode == "ask":
        position = shown[0]
    if position is None:
        return None
    step = ranking.inventory[position]
    mishap = False if step.mode in CALLING_MODES else None
    if upcoming and asks_for_a_value(step):
        mishap = does_not_know(upcoming.text)
    return TakenStep(step, decision, ranking, decision.state, position, mishap)


def _calling(decision: LoggedDecision, object: str, parameters: JsonObject) -> TakenStep:
    """The step of the inventory that is this call; else a new one, with the signals of a step that it completes."""
    ranking = decision.ranking
    listed = dict.fromkeys([*ranking.order, *range(len(ranking.inventory))])
    named = [
        at
        for at in listed
        if (step := ranking.inventory[at]).mode in CALLING_MODES and object in (step.object, step.tool)
    ]
    for at in named:
        if same_value(ranking.inventory[at].parameters, parameters):
            return TakenStep(ranking.inventory[at], decision, ranking, decision.state, at)
    acts = [step for at in named if (step := ranking.inventory[at]).mode == "act"]
    for act in acts:
        if all(same_value(parameters.get(name), value) for name, value in act.parameters.items()) and not act.ruled_out:
            return TakenStep(replace(act, parameters=parameters), decision, ranking, decision.state)
    step = Candidate(
        "act", object, parameters, effect=acts[0].effect if acts else None, row=acts[0].row if acts else None
    )
    return TakenStep(step, decision, ranking, decision.state)
