"""The pages behind confirmation links, on which a principal says yes or no to one call."""

from contextlib import suppress
from typing import Annotated, Literal

from fastapi import APIRouter, Form
from fastapi.responses import HTMLResponse

from rsta.core.approvals import Approval
from rsta.core.errors import ConflictError, NotFoundError
from rsta.frontends.http.console.pages import render
from rsta.service import Service

# The address is the secret, so it is neither cached nor told to another site; and no other page may frame the buttons.
_HEADERS = {
    "cache-control": "no-store",
    "referrer-policy": "same-origin",
    "content-security-policy": "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'",
}


def confirmation_routes(service: Service) -> APIRouter:
    """They stand apart from the console, and need neither a sign-in nor its style sheet."""
    routes, queue = APIRouter(include_in_schema=False), service.approval_queue

    def page(token: str, answer: str = "") -> HTMLResponse:
        """The question while it is open, and then its answer."""
        try:
            request = queue.linked(token)
        except NotFoundError as error:
            return HTMLResponse(render("confirmation", {"request": None, "problem": str(error)}), 404, _HEADERS)
        stands = {"approved": "yes", "used": "yes", "rejected": "no"}.get(request.status)
        too_late = bool(answer and stands and answer != stands)
        tool = service.sources.current(patient=False).tool(request.object)
        values = {"request": request, "tool": tool, "reasons": _in_the_operators_words(request), "too_late": too_late}
        status = 410 if request.status == "expired" else 409 if too_late else 200
        return HTMLResponse(render("confirmation", values), status, _HEADERS)

    # Mail scanners open links, so looking decides nothing.
    @routes.get("/confirm/{token}")
    def show_question(token: str) -> HTMLResponse:
        return page(token)

    @routes.post("/confirm/{token}")
    def take_answer(token: str, answer: Annotated[Literal["yes", "no"], Form()]) -> HTMLResponse:
        with suppress(NotFoundError, ConflictError):  # the page then says what stands
            queue.answer_link(token, yes=answer == "yes")
        return page(token, answer)

    return routes


def _in_the_operators_words(request: Approval) -> list[str]:
    """Without the line that stands in for a rule's `say`, since a rule's name means nothing to a principal."""
    stand_ins = tuple(f"Rule {name}: " for name in request.rules)
    return [reason for reason in request.reasons if not reason.startswith(stand_ins)]
