"""Builds the oversight that needs no other call."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from rsta.core.approvals import Approval
from rsta.core.inventory import AGAINST_LIMITS, OVER_BUDGET, UNCHECKED, Candidate
from rsta.core.slates import Call, Delegate, Mode
from rsta.oversight.context import CallContext
from rsta.oversight.findings import Unmet
from rsta.oversight.questions import consent_question

UNBLOCKS = {"verify": 0.95, "sandbox": 0.93, "values": 0.95, "confirm": 0.9, "approval": 0.8, "wait": 0.75}
"""The chance that the act may go ahead after each kind of step."""
_OWN_FACTS = (OVER_BUDGET, AGAINST_LIMITS, UNCHECKED)


def about(act: Candidate, mode: Mode, reason: str, **changes: Any) -> Candidate:
    """Oversight that names the act's own tool."""
    fields: dict[str, Any] = {
        "kind": act.kind,
        "effect": act.effect,
        "tool": act.tool,
        "missing": act.missing,
        "evidence": act.evidence,
        "guards": Call(object=act.object or "", parameters=act.parameters),
    }
    return Candidate(mode, act.object, act.parameters, reasons=(reason,), **(fields | changes))


def awaiting(request: Approval, unmet: Unmet, call: CallContext) -> Candidate:
    """Nobody is asked twice, unless the agent itself is to carry the question."""
    act, unblocks = call.act, UNBLOCKS[unmet.need]
    if unmet.need == "confirm" and "relay" in unmet.rule.accept:
        question = consent_question(act, call.tool)
        return about(act, "ask", unmet.reason, question=question, unblocks=unblocks, approval_id=request.id)
    waited = call.rule_context.state.now - request.created_at
    step = about(act, "defer", unmet.reason, unblocks=unblocks, approval_id=request.id)
    return replace(
        step,
        reasons=(f"The request is pending with the {request.delegate}", unmet.reason),
        delegate=Delegate(id=request.delegate, protocol=request.kind),
        wait_seconds=round(min(max(30.0, waited / 2), 900.0)),
    )


def refusals(acts: Sequence[Candidate]) -> Iterator[Candidate]:
    """When an item that is wanted cannot be had, saying so competes with its substitutes. Stock stays private."""
    for position, act in enumerate(acts):
        if act.ruled_out and (act.item or act.ruled_out.startswith((AGAINST_LIMITS, UNCHECKED))):
            name = act.object if act.proposed else None
            reason = f"{'The proposed' if act.proposed else 'A matching'} item is not available to this principal"
            reason = act.ruled_out if act.ruled_out.startswith(_OWN_FACTS) else reason
            yield Candidate("abstain", name, kind=act.kind, reasons=(reason,), serves=position)
