"""The routes by which people decide."""

from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Query, Response
from pydantic import BaseModel, ConfigDict

from rsta.core.approvals import ApprovalRecord
from rsta.core.authority import Caller
from rsta.frontends.http.routes import PROBLEMS, caller_of
from rsta.gateway.approvals import ApprovalQueue, Decided, DecisionResult
from rsta.store.inbox import RequestFilter


class Decision(BaseModel):
    """The body of an approval or a rejection."""

    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)

    reason: str | None = None
    """Why. The agent sees it."""


class Decisions(Decision):
    """One answer to several requests."""

    ids: list[str]
    """Up to 1,000."""
    answer: Literal["approve", "reject"]


def _decider(caller: Annotated[Caller | None, Depends(caller_of)]) -> Caller:
    """Without a token it could be the agent itself, so it has only that role."""
    return caller or Caller()


Decider = Annotated[Caller, Depends(_decider)]


def approval_routes(approval_queue: ApprovalQueue) -> APIRouter:
    """The routes that list and decide requests."""
    routes = APIRouter(responses=PROBLEMS)

    @routes.get("/v1/approvals", operation_id="list_approvals")
    def list_approvals(
        decider: Decider,
        response: Response,
        all: bool = False,
        limit: Annotated[int, Query(ge=1, le=10_000)] = 100,
        after: str = "",
        search: str = "",
        rule: str | None = None,
        grant_id: str | None = None,
    ) -> list[ApprovalRecord]:
        """The pending requests that this token may decide, newest first; with `all` or `grant_id`, the others too.

        `after` is the last id of the page before. The header `X-Total-Count` counts all pages.
        """
        wanted = RequestFilter(None if all or grant_id else "pending", search, rule, grant_id)
        page = approval_queue.page(decider, wanted, limit=limit, after=after)
        response.headers["X-Total-Count"] = str(page.total)
        return page.requests

    @routes.post("/v1/approvals/decisions", operation_id="decide_approvals")
    def decide_approvals(decider: Decider, decisions: Decisions) -> list[DecisionResult]:
        """Approves or rejects several requests. Each gets its own result, and one that fails stops no other."""
        yes = decisions.answer == "approve"
        return approval_queue.decide_several(decider, decisions.ids, yes=yes, channel="rest", reason=decisions.reason)

    @routes.get("/v1/approvals/{id}", operation_id="get_approval")
    def get_approval(decider: Decider, id: str) -> ApprovalRecord:
        """One request, with its exact call, its decisions and what came of it."""
        return approval_queue.find(decider, id)

    @routes.post("/v1/approvals/{id}/approve", operation_id="approve")
    def approve(decider: Decider, id: str, decision: Decision | None = None) -> Decided:
        """Lets this very call run once. Safe to retry."""
        return approval_queue.decide(
            decider, id, yes=True, channel="rest", reason=decision.reason if decision else None
        )

    @routes.post("/v1/approvals/{id}/reject", operation_id="reject")
    def reject(decider: Decider, id: str, decision: Decision | None = None) -> Decided:
        """Also withdraws an approval that no call has used. Safe to retry."""
        return approval_queue.decide(
            decider, id, yes=False, channel="rest", reason=decision.reason if decision else None
        )

    return routes
