"""The routes by which people decide."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query
from pydantic import BaseModel, ConfigDict

from rsta.core.approvals import Approval
from rsta.core.authority import Caller
from rsta.frontends.http.routes import PROBLEMS, caller_of
from rsta.gateway.approvals import ApprovalQueue


class Decision(BaseModel):
    """The body of an approval or a rejection."""

    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)

    reason: str | None = None
    """Why. The agent sees it."""


def _decider(caller: Annotated[Caller | None, Depends(caller_of)]) -> Caller:
    """Without a token it could be the agent itself, so it has only that role."""
    return caller or Caller()


Decider = Annotated[Caller, Depends(_decider)]


def approval_routes(approval_queue: ApprovalQueue) -> APIRouter:
    """The routes that list and decide requests."""
    routes = APIRouter(responses=PROBLEMS)

    @routes.get("/v1/approvals", operation_id="list_approvals")
    def list_approvals(
        decider: Decider, all: bool = False, limit: Annotated[int, Query(ge=1, le=10_000)] = 100
    ) -> list[Approval]:
        """The pending requests that this token may decide, newest first; with `all`, the others too."""
        return approval_queue.listed(decider, pending_only=not all, limit=limit)

    @routes.get("/v1/approvals/{id}", operation_id="get_approval")
    def get_approval(decider: Decider, id: str) -> Approval:
        """One request, with its exact call and any decision."""
        return approval_queue.find(decider, id)

    @routes.post("/v1/approvals/{id}/approve", operation_id="approve")
    def approve(decider: Decider, id: str, decision: Decision | None = None) -> Approval:
        """Lets this very call run once. Safe to retry."""
        return approval_queue.decide(
            decider, id, yes=True, channel="rest", reason=decision.reason if decision else None
        )

    @routes.post("/v1/approvals/{id}/reject", operation_id="reject")
    def reject(decider: Decider, id: str, decision: Decision | None = None) -> Approval:
        """Also withdraws an approval that no call has used. Safe to retry."""
        return approval_queue.decide(
            decider, id, yes=False, channel="rest", reason=decision.reason if decision else None
        )

    return routes
