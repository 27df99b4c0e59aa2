"""Brings what the gateway saw into a trajectory."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from rsta.core.approvals import Approval, call_key
from rsta.core.calls import COUNTED, LoggedCall
from rsta.core.slates import Call
from rsta.core.state import State, Step, Trajectory
from rsta.core.text.clauses import consents
from rsta.core.values import same_value

_MOST_WAITING = 3


def with_calls(trajectory: Trajectory, calls: Sequence[LoggedCall]) -> Trajectory:
    """Calls are logged apart from the trajectory, so that parallel ones need not take turns; here they join it."""
    known = set(trajectory.calls)
    new = [(call, call.step) for call in calls if call.step and call.id not in known]
    if not new:
        return trajectory
    state = trajectory.state
    events, times = (*state.events, *(step for _, step in new)), (*state.times, *(call.settled_at for call, _ in new))
    taken = (*trajectory.calls, *(call.id for call, _ in new))
    return replace(trajectory, state=replace(state, events=events, times=times), calls=taken)


def was_witnessed(object: str, parameters: object, calls: Sequence[LoggedCall]) -> bool:
    """Whether the gateway itself has the result of this exact call."""
    return any(call.step and call.object == object and same_value(call.parameters, parameters) for call in calls)


def witnessed_state(calls: Sequence[LoggedCall], now: float) -> State:
    """In the order in which they were sent, each as old as its start: a slow check knows no more than a quick one.

    Calls that are still out are there without a result, or parallel ones would each seem the first.
    """
    out = (call for call in calls if call.step or call.status == "running")
    sent = [(call.step or Step(call.object, call.parameters), call.created_at) for call in out]
    return State(tuple(step for step, _ in sent), tuple(at for _, at in sent), now=now)


def waiting_calls(
    calls: Sequence[LoggedCall], approvals: Sequence[Approval], state: State, rehearses: Callable[[Step], bool]
) -> list[Call]:
    """The calls that were stopped and that the agent still has in mind."""
    statuses = {call_key(request.object, request.parameters): request.status for request in approvals}
    spoke_at = state.times[state.said[-1][0]] if state.said else 0.0
    waiting: list[Call] = []
    superseded: set[str] = set()
    tried_again: set[str] = set()
    moved_on = False
    for call in reversed(calls):
        key = call_key(call.object, call.parameters)
        if call.status in ("held", "refused") and call.verdict != "invalid" and key not in superseded:
            status = statuses.get(key)
            current = call.object not in tried_again and (spoke_at <= call.created_at or consents(state.latest_words))
            open_still = status in ("pending", "rejected") or (
                not moved_on if call.status == "held" else call is calls[-1]
            )
            if status == "approved" or (current and open_still):
                waiting.append(Call(object=call.object, parameters=call.parameters))
        rehearsal = call.step is not None and (call.step.is_dry_run or rehearses(call.step))
        if call.status != "unsent" and call.verdict != "invalid" and not rehearsal:
            superseded.add(key)
            tried_again.add(call.object)
            moved_on = moved_on or (call.status in COUNTED and call.effect != "read")
    return waiting[:_MOST_WAITING]
