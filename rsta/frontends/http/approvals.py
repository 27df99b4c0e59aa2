"""The routes by which people decide."""

from html import escape
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Form, Query
from fastapi.responses import HTMLResponse
from pydantic import BaseModel, ConfigDict

from rsta.core.approvals import Approval
from rsta.core.authority import Caller
from rsta.core.errors import ConflictError, NotFoundError
from rsta.core.values import visible, visible_json
from rsta.frontends.http.routes import PROBLEMS, caller_of
from rsta.gateway.approvals import ApprovalQueue

# The address is the secret, so it is neither cached nor told to another site; and no other page may frame the buttons.
_HEADERS = {
    "cache-control": "no-store",
    "referrer-policy": "same-origin",
    "content-security-policy": "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'",
}
_STYLE = """\
body{font:1rem/1.5 system-ui;max-width:36rem;margin:3rem auto;padding:0 1rem;overflow-wrap:anywhere}
th{text-align:left;vertical-align:top;padding-right:1rem;overflow-wrap:normal}td{white-space:pre-wrap}
button{font:inherit;padding:.5rem 1.25rem;margin:1.5rem .5rem 0 0}"""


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
    """The routes that list and decide requests, and the pages behind confirmation links."""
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

    # Mail scanners open links, so looking decides nothing.
    @routes.get("/confirm/{token}", include_in_schema=False)
    def show_question(token: str) -> HTMLResponse:
        try:
            return _question(approval_queue.linked(token))
        except (NotFoundError, ConflictError) as error:
            return _dead_link(error)

    @routes.post("/confirm/{token}", include_in_schema=False)
    def take_answer(token: str, answer: Annotated[Literal["yes", "no"], Form()]) -> HTMLResponse:
        try:
            approval_queue.answer_link(token, yes=answer == "yes")
        except (NotFoundError, ConflictError) as error:
            return _dead_link(error)
        title, text = ("Confirmed", "can go ahead, once") if answer == "yes" else ("Declined", "will not go ahead")
        return _page(title, f"<p>Your assistant {text}. You can close this page.</p>")

    return routes


def _question(request: Approval) -> HTMLResponse:
    reasons = "".join(f"<p>{escape(reason)}</p>" for reason in request.reasons)
    rows = "".join(
        f"<tr><th>{escape(visible(name))}</th><td>{escape(visible_json(value))}</td></tr>"
        for name, value in request.parameters.items()
    )
    buttons = '<button name="answer" value="yes">Yes, go ahead</button><button name="answer" value="no">No</button>'
    return _page(
        f"Go ahead with {request.object}?", f'{reasons}<table>{rows}</table><form method="post">{buttons}</form>'
    )


def _dead_link(error: Exception) -> HTMLResponse:
    return _page("Nothing to confirm", f"<p>{escape(str(error))}</p>", 404 if isinstance(error, NotFoundError) else 410)


def _page(title: str, body: str, status: int = 200) -> HTMLResponse:
    head = f'<meta charset="utf-8"><meta name="viewport" content="width=device-width"><style>{_STYLE}</style>'
    title = escape(visible(title))
    return HTMLResponse(
        f'<!doctype html><html lang="en">{head}<title>{title}</title><h1>{title}</h1>{body}', status, _HEADERS
    )
