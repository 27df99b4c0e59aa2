"""Opens the requests that a held call needs, or joins those that are open."""

import secrets
from collections.abc import Sequence
from dataclasses import replace

import sqlalchemy as sa

from rsta.config.gateway import Approvals
from rsta.core.approvals import Approval
from rsta.core.inventory import Candidate
from rsta.core.slates import Call
from rsta.core.state import Question, Trajectory
from rsta.oversight.findings import Unmet
from rsta.oversight.questions import is_confirmed
from rsta.store.approvals import add_request, announce_at, count_pending, decide, holder_of

MAX_PENDING = 100
"""For one caller and principal, so that an agent in a loop cannot bury the approvers."""


def needs_a_person(unmet: Unmet) -> bool:
    """A `forbid` that cannot be evaluated is not for an approver to wave through."""
    return unmet.need in ("approval", "confirm") and unmet.rule.require != "forbid"


def requests_for(
    connection: sa.Connection, call: Call, unmet: Sequence[Unmet], trajectory: Trajectory, settings: Approvals
) -> list[Approval]:
    """One for each person who has to decide, approvals before confirmations."""
    state, found = trajectory.state, {one.pending.id: one.pending for one in unmet if one.pending}
    groups: dict[tuple[str, str, tuple[str, ...]], list[Unmet]] = {}
    for one in (one for one in unmet if needs_a_person(one) and not one.pending):
        confirm = one.need == "confirm"
        asked = ("principal", tuple(sorted(set(one.rule.accept)))) if confirm else (one.rule.delegate, ())
        groups.setdefault((one.need, *asked), []).append(one)
    if groups and count_pending(connection, holder_of(trajectory.caller_id, state.principal), state.now) >= MAX_PENDING:
        groups = {}
    principal_id = state.principal.get("id")
    for (kind, delegate, accept), group in groups.items():
        request = Approval(
            id=f"a_{secrets.token_hex(8)}",
            kind="confirm" if kind == "confirm" else "approval",
            status="pending",
            object=call.object,
            parameters=call.parameters,
            rules=[one.rule.name for one in group],
            reasons=list(dict.fromkeys(one.reason for one in group)),
            delegate=delegate,
            accept=list(accept),
            caller_id=trajectory.caller_id,
            principal_id=None if principal_id is None else str(principal_id),
            trajectory_id=trajectory.id,
            created_at=state.now,
            expires_at=state.now + settings.expire,
        )
        add_request(connection, request)
        if settings.webhook and kind == "approval":
            announce_at(connection, request.id, state.now)
        found[request.id] = request
    return sorted(found.values(), key=lambda request: request.kind)


def take_relayed_yes(connection: sa.Connection, requests: Sequence[Approval], trajectory: Trajectory) -> bool:
    """Where the rule allows it, records the agent's word that the principal agreed."""
    state, taken = trajectory.state, False
    for request in (request for request in requests if "relay" in request.accept):
        # Being held puts the question too, even if no slate came with it.
        position = sum(at <= request.created_at for at in state.times)
        held = (
            [Question(request.object, request.parameters, position)] if request.trajectory_id == trajectory.id else []
        )
        asked = replace(state, questions=(*state.questions, *held))
        if is_confirmed(Candidate("act", request.object, request.parameters), asked):
            words = f"The agent says that the principal said: {state.latest_words[:500]}"
            decide(connection, request, state.now, yes=True, by=trajectory.caller_id, channel="claim", reason=words)
            taken = True
    return taken
