"""What rsta doubts about a call that waits for a person."""

import re
import time
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from rsta.candidates.context import Context
from rsta.candidates.witnessed import with_calls
from rsta.core.approvals import Approval
from rsta.core.errors import RstaError
from rsta.core.inventory import DECLINED, Candidate
from rsta.core.ledger import Ledger
from rsta.core.slates import Call
from rsta.core.state import State
from rsta.core.values import Json, same_value, shorten
from rsta.oversight.context import doubt_about
from rsta.oversight.hazards import DOUBTS
from rsta.oversight.second_look.conversation import Conversation
from rsta.service import Service
from rsta.store.calls import calls_of
from rsta.store.log import Log

_LEAST_CHANCE = 0.05
_ID = re.compile(r"(?=.{0,100}[\d@])\S{1,100}")


class Concern(NamedTuple):
    """One reason to look twice at a call."""

    text: str
    chance: float | None = None
    """Of harm. It may be a signal's value, so it is for operators only."""


def doubts_about(service: Service, asked: Approval) -> list[Concern]:
    """Ranks the call as a proposal, at the point of its trajectory where it was held. Nothing is logged.

    A held call need not have had a slate, so the log cannot say.
    """
    call = Call(object=asked.object, parameters=asked.parameters)
    try:
        context = Context(_state_at(service, asked), service.sources.current(patient=False), Ledger(), [call])
        inventory = service.pipeline.rank(context).inventory
    except RstaError as error:
        return [Concern(f"rsta could not look at this call. {error}")]
    own = (one for one in inventory if one.mode == "act" and same_value(one.parameters, call.parameters))
    act = next((one for one in own if one.object == call.object), None)
    if act is None or (tool := context.tools.tool(call.object)) is None:
        return [Concern("The tool is not on offer now, so rsta could not look at this call.")]
    # A slate keeps this doubt back once the agent relays a yes. An approver needs it all the same.
    found = doubt_about(service.config, Conversation(context.state, context.tools.tool), act, tool)
    if found is None or found.chance <= service.config.second_look.threshold:
        return list(_doubts(act, told=None))
    first = Concern(f"{found.reason}. A second look puts the chance of a mistake at {found.chance:.0%}.")
    return [first, *_doubts(act, told=found.parameter if found.mistake == "wrong value" else None)]


def _state_at(service: Service, asked: Approval) -> State:
    trajectory = Log(service.database).trajectory(asked.trajectory_id, asked.caller_id)
    state = with_calls(trajectory, calls_of(service.database, trajectory.id, time.time())).state
    before = [(at, event) for at, event in zip(state.times, state.events, strict=True) if at <= asked.created_at]
    questions = tuple(one for one in state.questions if one.position <= len(before))
    times, events = tuple(at for at, _ in before), tuple(event for _, event in before)
    return replace(state, events=events, times=times, questions=questions, now=asked.created_at)


def _doubts(act: Candidate, told: str | None) -> Iterator[Concern]:
    """`told` is a parameter whose value the second look has already questioned."""
    if any(hazard.name == DECLINED and hazard.probability == 1 for hazard in act.hazards):
        yield Concern("The principal said not to.")
    own = [name for name, value in act.parameters.items() if name in act.unsourced or _is_agents_own(act, name, value)]
    if untold := [shorten(name, 60) for name in own if name != told][:8]:
        yield Concern(f"Nobody said, and no result holds, this {' or this '.join(untold)}.")
    for name in act.unseen:
        if name not in own and act.effect == "destructive":
            yield Concern(f"It cannot be undone, and no result has shown this {name}.")
    for hazard in act.hazards:
        if hazard.name not in DOUBTS and hazard.probability >= _LEAST_CHANCE:
            yield Concern(f"A risk applies: {hazard.name}.", hazard.probability)


def _is_agents_own(act: Candidate, name: str, value: Json) -> bool:
    """A number or an id from nowhere. An agent rightly words a message itself, or picks one of a tool's choices."""
    is_number_or_id = type(value) in (int, float) or (isinstance(value, str) and bool(_ID.fullmatch(value)))
    return is_number_or_id and name in act.evidence and act.evidence[name].source == "proposal"
