"""The approval inbox."""

from typing import Annotated, Literal
from urllib.parse import quote

from fastapi import APIRouter, Form, Request, Response

from rsta.core.approvals import call_key
from rsta.frontends.http.console.access import OWN_FORM, Approver
from rsta.frontends.http.console.pages import page, see
from rsta.frontends.http.console.timeline import happenings, sources_of
from rsta.gateway.approvals import MAX_REASON
from rsta.service import Service
from rsta.store.browsing import one_listed
from rsta.store.calls import audit_of
from rsta.store.log import Log

_LISTED, _PATH = 200, 40


def inbox_pages(service: Service) -> APIRouter:
    """The pages on which requests are read and decided."""
    routes, log, approval_queue = APIRouter(), Log(service.database), service.approval_queue

    @routes.get("/approvals")
    def inbox(request: Request, visitor: Approver, all: bool = False) -> Response:
        requests = approval_queue.listed(visitor.caller, pending_only=not all, limit=_LISTED + 1)
        return page(request, "inbox", requests=requests[:_LISTED], more=len(requests) > _LISTED, all=all)

    @routes.get("/approvals/{id}")
    def one_request(request: Request, visitor: Approver, id: str) -> Response:
        asked = approval_queue.find(visitor.caller, id)
        listed = one_listed(log.database, asked.trajectory_id)
        path = [entry for entry in happenings(log, listed) if entry.at <= asked.created_at and entry.kind != "request"]
        key, seen = call_key(asked.object, asked.parameters), None
        held = [
            one.what for one in path if one.kind == "call" and call_key(one.what.object, one.what.parameters) == key
        ]
        if held and visitor.is_operator:
            seen = audit_of(log.database, held[-1].id)
        return page(
            request,
            "request",
            asked=asked,
            tool=service.sources.current(patient=False).tool(asked.object),
            evidence={name: sources_of(value, path) for name, value in asked.parameters.items()},
            entries=path[-_PATH:],
            earlier=max(0, len(path) - _PATH),
            seen=seen,
            longest_reason=MAX_REASON,
        )

    @routes.post("/approvals/{id}", dependencies=[OWN_FORM])
    def decide(
        visitor: Approver,
        id: str,
        answer: Annotated[Literal["approve", "reject"], Form()],
        reason: Annotated[str, Form()] = "",
    ) -> Response:
        approval_queue.decide(visitor.caller, id, yes=answer == "approve", channel="console", reason=reason.strip())
        return see(f"/approvals/{quote(id)}")

    return routes
