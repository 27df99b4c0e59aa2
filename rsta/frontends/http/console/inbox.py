"""The approval inbox: the list of requests, deciding several at once, and the grants."""

from typing import Annotated, Literal

from fastapi import APIRouter, Form, Query, Request, Response

from rsta.core.errors import RequestError
from rsta.frontends.http.console.access import OWN_FORM, Approver
from rsta.frontends.http.console.doubts import doubts_about
from rsta.frontends.http.console.filters import InboxFilters
from rsta.frontends.http.console.pages import page, see
from rsta.gateway.approvals import MAX_REASON
from rsta.service import Service

_LISTED, _GRANTS_LISTED = 50, 500


def inbox_pages(service: Service) -> APIRouter:
    """The pages that list requests and grants."""
    routes, queue = APIRouter(), service.approval_queue

    @routes.get("/approvals")
    def inbox(request: Request, visitor: Approver, filters: Annotated[InboxFilters, Query()]) -> Response:
        found = queue.page(visitor.caller, filters.as_filter(), limit=_LISTED, after=filters.after)
        return page(request, "inbox", found=found, filters=filters.as_query(), is_first=not filters.after)

    # The inbox shortens values, so a decision on several is taken on a page that shows each call in full.
    @routes.get("/approvals/review")
    def review(
        request: Request, visitor: Approver, id: Annotated[list[str], Query(default_factory=list, max_length=_LISTED)]
    ) -> Response:
        requests = [queue.find(visitor.caller, one) for one in dict.fromkeys(id)]
        doubts = {one.id: doubts_about(service, one) if one.status == "pending" else [] for one in requests}
        return page(request, "review", requests=requests, doubts=doubts, longest_reason=MAX_REASON)

    @routes.post("/approvals/review", dependencies=[OWN_FORM])
    def decide_several(
        request: Request,
        visitor: Approver,
        id: Annotated[list[str], Form(default_factory=list, max_length=_LISTED)],
        answer: Annotated[Literal["approve", "reject"], Form()],
        reason: Annotated[str, Form()] = "",
    ) -> Response:
        if not id:
            raise RequestError("No request was ticked. Tick those that you want to decide.")
        yes = answer == "approve"
        results = queue.decide_several(visitor.caller, id, yes=yes, channel="console", reason=reason_from(reason))
        return page(request, "reviewed", results=results, yes=yes)

    @routes.get("/grants")
    def grants(request: Request, visitor: Approver, all: bool = False) -> Response:
        found = queue.grants(visitor.caller, active_only=not all, limit=_GRANTS_LISTED + 1)
        return page(request, "grants", grants=found[:_GRANTS_LISTED], more=len(found) > _GRANTS_LISTED, all=all)

    @routes.post("/grants/{id}", dependencies=[OWN_FORM])
    def revoke(visitor: Approver, id: str) -> Response:
        return see(f"/grants?all=true#{queue.revoke(visitor.caller, id).id}")

    return routes


def reason_from(text: str) -> str:
    """A browser counts a line break as one character against `maxlength`, and sends two."""
    return text.replace("\r\n", "\n").strip()
