"""The REST routes."""

from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Body, Depends, Request
from fastapi.security import HTTPBearer
from pydantic import BaseModel

from rsta.core.authority import CALLER, Caller
from rsta.core.errors import ConflictError, ForbiddenError, NotFoundError, StoreError
from rsta.core.requests import HandOffRequest, Outcome, RankRequest, RunRequest
from rsta.core.slates import Description, HandOff, Receipt, Run, Slate
from rsta.frontends.http.running import run_call
from rsta.gateway.thread_pools import ThreadPools
from rsta.service import Service


class Problem(BaseModel):
    """The body of an error response."""

    detail: str


PROBLEMS: dict[int | str, dict[str, Any]] = {
    status: {"model": Problem, "description": meaning}
    for status, meaning in {
        400: "The body is not JSON",
        401: "A token is needed, or is not valid",
        403: "The token does not allow this",
        404: "No such trajectory, tool, item or request",
        409: "The request for approval, or the hand-off, is no longer open",
        413: "The body is too large",
        422: "The request is wrong; `detail` says what to change",
        429: "The caller is over its rate; try again after `Retry-After` seconds",
        503: "The service is overloaded or stopping, or its log is unavailable; try again after `Retry-After` seconds",
    }.items()
}
_STATUSES: dict[type, int] = {ForbiddenError: 403, NotFoundError: 404, ConflictError: 409, StoreError: 503}
# Without examples, the docs page fills in every field, and its "Try it out" is refused.
_WEATHER = {
    "name": "get_weather",
    "description": "Get the weather forecast for a city.",
    "inputSchema": {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]},
}
_RANK = Body(openapi_examples={"With its own tools": {"value": {"task": "Will it rain in Oslo?", "tools": [_WEATHER]}}})
_OUTCOME = Body(openapi_examples={"Success": {"value": {"trajectory_id": "from a slate", "success": True}}})


_BEARER = HTTPBearer(auto_error=False, description="Needed once the operator has made a key or named an issuer.")


def status_of(error: Exception) -> int:
    """The HTTP status for one of rsta's errors."""
    return next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), 422)


async def caller_of(request: Request, _: Annotated[object, Depends(_BEARER)]) -> Caller | None:
    """The guard has checked the token; naming the scheme here puts it in the docs."""
    caller: Caller | None = request.scope[CALLER]
    return caller


Calling = Annotated[Caller | None, Depends(caller_of)]


def router(service: Service, pools: ThreadPools) -> APIRouter:
    """The routes that agents call."""
    routes = APIRouter(responses=PROBLEMS)

    @routes.post("/v1/rank", operation_id="rank_actions")
    async def rank_actions(caller: Calling, request: Annotated[RankRequest, _RANK]) -> Slate:
        """The best next steps for a task, best first."""
        arguments = _given(request) | _calls_as_json(request)
        return await pools.ranking.run(partial(service.for_caller(caller).rank_actions, **arguments))

    @routes.get("/v1/actions/{object:path}", operation_id="describe_action")
    async def describe_action(caller: Calling, object: str, trajectory_id: str | None = None) -> Description:
        """One tool or item in full."""
        describe = service.for_caller(caller).describe_action
        return await pools.brief.run(partial(describe, object, trajectory_id=trajectory_id))

    @routes.post("/v1/outcomes", operation_id="report_outcome")
    async def report_outcome(caller: Calling, outcome: Annotated[Outcome, _OUTCOME]) -> Receipt:
        """How a trajectory ended. Safe to retry."""
        return await pools.brief.run(partial(service.for_caller(caller).report_outcome, **dict(outcome)))

    @routes.post("/v1/hand-offs", operation_id="hand_off")
    async def hand_off(caller: Calling, request: HandOffRequest) -> HandOff:
        """Gives a step to its delegate, takes a delegate's turn, or says how a hand-off stands."""
        return await pools.calls.run(partial(service.for_caller(caller).hand_off, **dict(request)))

    @routes.post("/v1/run/read", operation_id="run_read")
    async def run_read(caller: Calling, request: RunRequest, http: Request) -> Run:
        """Runs a read-only tool upstream, and refuses any other. `status` says how it went."""
        return await run_call(service.for_caller(caller), pools.calls, http, _given(request), read_only=True)

    @routes.post("/v1/run/action", operation_id="run_action")
    async def run_action(caller: Calling, request: RunRequest, http: Request) -> Run:
        """Runs any tool upstream, if the rules allow. `status` says how it went."""
        return await run_call(service.for_caller(caller), pools.calls, http, _given(request), read_only=False)

    return routes


def _given(request: BaseModel) -> dict[str, Any]:
    return {name: value for name, value in request if name in request.model_fields_set}


def _calls_as_json(request: RankRequest) -> dict[str, Any]:
    return {
        "observed": [dict(call) for call in request.observed],
        "proposed": [dict(call) for call in request.proposed],
    }
