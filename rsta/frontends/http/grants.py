"""The routes that make, list and revoke grants."""

from typing import Annotated

from fastapi import APIRouter, Query

from rsta.core.grants import Grant
from rsta.frontends.http.approvals import Decider
from rsta.frontends.http.routes import PROBLEMS
from rsta.gateway.approvals import ApprovalQueue, Decided
from rsta.gateway.grants import GrantTerms


class NewGrant(GrantTerms):
    """A request to approve, and how far the like is allowed."""

    approval_id: str
    """A request that is pending, or approved and not yet used."""
    reason: str | None = None
    """Why."""


def grant_routes(approval_queue: ApprovalQueue) -> APIRouter:
    """For approvers."""
    routes = APIRouter(responses=PROBLEMS)

    @routes.post("/v1/grants", operation_id="add_grant")
    def add_grant(decider: Decider, new: NewGrant) -> Decided:
        """Approves a request, and allows the like for a while. Safe to retry."""
        return approval_queue.decide(decider, new.approval_id, yes=True, channel="rest", reason=new.reason, grant=new)

    @routes.get("/v1/grants", operation_id="list_grants")
    def list_grants(
        decider: Decider, all: bool = False, limit: Annotated[int, Query(ge=1, le=10_000)] = 100
    ) -> list[Grant]:
        """The active grants of this token's delegates, newest first; with `all`, the others too."""
        return approval_queue.grants(decider, active_only=not all, limit=limit)

    @routes.post("/v1/grants/{id}/revoke", operation_id="revoke_grant")
    def revoke_grant(decider: Decider, id: str) -> Grant:
        """Ends a grant at once. Safe to retry."""
        return approval_queue.revoke(decider, id)

    return routes
