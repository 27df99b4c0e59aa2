"""Opens the requests that a held call needs, or joins those that are open."""

import secrets
from collections.abc import Mapping, Sequence
from dataclasses import replace

from rsta.config.gateway import Approvals
from rsta.core.approvals import Approval
from rsta.core.grants import Grant
from rsta.core.inventory import Candidate
from rsta.core.requests import RunRequest
from rsta.core.slates import Call
from rsta.core.state import Question, Trajectory
from rsta.core.values import same_value
from rsta.oversight.consent import is_plain_yes
from rsta.oversight.findings import Unmet
from rsta.oversight.questions import is_confirmed
from rsta.store.approval_decisions import add_decision
from rsta.store.approvals import add_request, announce_at, count_pending, holder_of, requests_in
from rsta.store.grants import spend
from rsta.store.transactions import Transaction

MAX_PENDING = 100
"""For one caller and principal, so that an agent in a loop cannot bury the approvers."""


def needs_a_person(unmet: Unmet) -> bool:
    """A `forbid` that cannot be evaluated is not for an approver to wave through."""
    return unmet.need in ("approval", "confirm") and unmet.rule.require != "forbid"


def requests_for(
    connection: Transaction,
    call: Call,
    unmet: Sequence[Unmet],
    trajectory: Trajectory,
    settings: Approvals,
    note: str | None,
) -> list[Approval]:
    """One for each person who has to decide, approvals before confirmations. `note` follows the rules' reasons."""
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
            id=_new_id(),
            kind="confirm" if kind == "confirm" else "approval",
            status="pending",
            object=call.object,
            parameters=call.parameters,
            rules=[one.rule.name for one in group],
            reasons=[*dict.fromkeys(one.reason for one in group), *filter(None, [note])],
            delegate=delegate,
            accept=list(accept),
            caller_id=trajectory.caller_id,
            principal_id=None if principal_id is None else str(principal_id),
            trajectory_id=trajectory.id,
            created_at=state.now,
            expires_at=state.now + settings.expire,
        )
        add_request(connection, request)
        if settings.announces and kind == "approval":
            announce_at(connection, request.id, state.now)
        found[request.id] = request
    return sorted(found.values(), key=lambda request: request.kind)


def approve_by_grants(
    connection: Transaction,
    call: Call,
    grants: Mapping[str, Grant],
    trajectory: Trajectory,
    pending: Sequence[Approval],
) -> list[Approval]:
    """For a call that now goes out: counts it once against each of its `grants`, which are by rule.

    Each use is logged as a request that the grant approved: a pending one if there is one, else a new one.
    """
    now, approved = trajectory.state.now, []
    for grant in {grant.id: grant for grant in grants.values()}.values():
        rules = [rule for rule in grants if grants[rule].id == grant.id]
        request = next((one for one in pending if one.kind == "approval" and set(one.rules) <= set(rules)), None)
        if request is None:
            request = Approval(
                **grant.model_dump(include={"delegate", "caller_id", "principal_id"}),
                id=_new_id(),
                kind="approval",
                status="pending",
                object=call.object,
                parameters=call.parameters,
                rules=rules,
                reasons=[f"Like {grant.approval_id}, for which {grant.granted_by} gave the grant {grant.id}"],
                trajectory_id=trajectory.id,
                created_at=now,
                expires_at=now,
            )
            add_request(connection, request)
        by, reason = grant.granted_by, grant.reason
        add_decision(connection, request, now, yes=True, by=by, channel="grant", reason=reason, grant_id=grant.id)
        spend(connection, grant, call.parameters)
        approved.append(request)
    return approved


def _new_id() -> str:
    return f"a_{secrets.token_hex(8)}"


def take_relayed_yes(
    connection: Transaction,
    requests: Sequence[Approval],
    trajectory: Trajectory,
    relayed: RunRequest,
    opened_before: Sequence[Approval],
) -> bool:
    """Where the rule allows it, records the agent's word that the principal agreed."""
    state, taken = trajectory.state, False
    earlier = {request.id for request in opened_before}
    for request in (request for request in requests if "relay" in request.accept):
        if claim := _claim(connection, request, trajectory, relayed, was_held=request.id in earlier):
            by = trajectory.caller_id
            add_decision(connection, request, state.now, yes=True, by=by, channel="claim", reason=claim)
            taken = True
    return taken


def _claim(
    connection: Transaction, request: Approval, trajectory: Trajectory, relayed: RunRequest, *, was_held: bool
) -> str | None:
    """The agent's word, for the record. None unless there was a question, and then a yes that no call has used."""
    state = trajectory.state
    used_at = [
        other.decided_at or 0.0
        for other in requests_in(connection, trajectory.id, state.now)
        if other.channel == "claim" and other.status == "used" and _is_about(other, request)
    ]
    led_a_slate = any(_is_about(question, request) and not question.values for question in state.questions)
    if relayed.confirmed and (was_held or (led_a_slate and not used_at)):
        words = f" Their words: {state.latest_words[:500]}" if relayed.said else ""
        return f"The agent says that the principal agreed.{words}"
    if was_held and relayed.said:
        agreed = is_plain_yes(state.latest_words, request.object, request.parameters)
    else:
        # Being held puts the question too, even if no slate came with it.
        if request.trajectory_id == trajectory.id:
            position = sum(at <= request.created_at for at in state.times)
            state = replace(state, questions=(*state.questions, Question(request.object, request.parameters, position)))
        agreed = is_confirmed(Candidate("act", request.object, request.parameters), state)
        agreed = agreed and all(at < state.times[state.said[-1][0]] for at in used_at)
    return f"The agent says that the principal said: {state.latest_words[:500]}" if agreed else None


def _is_about(asked: Approval | Question, request: Approval) -> bool:
    return asked.object == request.object and same_value(asked.parameters, request.parameters)
