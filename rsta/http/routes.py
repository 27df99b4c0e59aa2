"""The REST routes."""

from typing import Annotated, Any

from fastapi import APIRouter, Body
from pydantic import BaseModel

from rsta.core.requests import Outcome, RankRequest
from rsta.core.slates import Description, Receipt, Slate
from rsta.service import Service


class Problem(BaseModel):
    detail: str


_PROBLEMS: dict[int | str, dict[str, Any]] = {
    status: {"model": Problem, "description": meaning}
    for status, meaning in {
        400: "The body is not JSON",
        404: "No such trajectory, tool or item",
        413: "The body is too large",
        422: "The request is wrong; `detail` says what to change",
        503: "The log cannot be written; try again",
    }.items()
}
# Without examples, the docs page fills in every field, and its "Try it out" is refused.
_WEATHER = {
    "name": "get_weather",
    "description": "Get the weather forecast for a city.",
    "inputSchema": {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]},
}
_RANK = Body(openapi_examples={"With its own tools": {"value": {"task": "Will it rain in Oslo?", "tools": [_WEATHER]}}})
_OUTCOME = Body(openapi_examples={"Success": {"value": {"trajectory_id": "from a slate", "success": True}}})


def router(service: Service) -> APIRouter:
    routes = APIRouter()

    @routes.post("/v1/rank", operation_id="rank_actions", responses=_PROBLEMS)
    def rank_actions(request: Annotated[RankRequest, _RANK]) -> Slate:
        """The best next steps for a task, best first."""
        return service.rank_actions(**dict(request) | _calls_as_json(request))

    @routes.get("/v1/actions/{object:path}", operation_id="describe_action", responses=_PROBLEMS)
    def describe_action(object: str, trajectory_id: str | None = None) -> Description:
        """One tool or item in full."""
        return service.describe_action(object, trajectory_id=trajectory_id)

    @routes.post("/v1/outcomes", operation_id="report_outcome", responses=_PROBLEMS)
    def report_outcome(outcome: Annotated[Outcome, _OUTCOME]) -> Receipt:
        """How a trajectory ended. Safe to retry."""
        return service.report_outcome(**dict(outcome))

    @routes.get("/healthz", operation_id="health")
    async def health() -> dict[str, str]:
        return {"status": "ok"}

    return routes


def _calls_as_json(request: RankRequest) -> dict[str, Any]:
    return {
        "observed": [dict(call) for call in request.observed],
        "proposed": [dict(call) for call in request.proposed],
    }
