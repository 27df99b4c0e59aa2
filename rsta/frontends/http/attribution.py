"""The routes by which the operator asks where trajectories went wrong."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query

from rsta.frontends.http.outcomes import operator_only
from rsta.frontends.http.routes import PROBLEMS
from rsta.learning.diagnose.attribution.logged import MOST_TRAJECTORIES, Tally, tally, why
from rsta.learning.diagnose.attribution.verdicts import Verdict
from rsta.store.log import Log

_K = Annotated[int | None, Query(ge=1, le=1_000, description="How many steps the agent inspects.")]
_Since = Annotated[float, Query(allow_inf_nan=False, description="Seconds since 1970.")]


def attribution_routes(log: Log) -> APIRouter:
    """The operator's routes that say where trajectories went wrong."""
    routes = APIRouter(responses=PROBLEMS, dependencies=[Depends(operator_only)])

    @routes.get("/v1/why/{trajectory_id}", operation_id="why")
    def why_one(trajectory_id: str, k: _K = None) -> Verdict:
        """The decisive step of a trajectory, and the stage that failed."""
        return why(log, trajectory_id, k)

    @routes.get("/v1/why", operation_id="tally_failures")
    def why_all(
        since: _Since = 0, k: _K = None, limit: Annotated[int, Query(ge=1, le=MOST_TRAJECTORIES)] = 1_000
    ) -> Tally:
        """Stages and failure modes, summed over the newest trajectories that went wrong."""
        return tally(log, since, k, limit)

    return routes
