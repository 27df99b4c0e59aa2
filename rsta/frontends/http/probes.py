"""What a load balancer asks. It needs no token, so the answers name nothing."""

import anyio
import anyio.to_thread
from fastapi import APIRouter, Response

from rsta.core.errors import StoreError
from rsta.frontends.http.shutdown import Traffic
from rsta.service import Service

_PATIENCE = 2


def probe_routes(service: Service, traffic: Traffic) -> APIRouter:
    """The routes that say whether the service is alive, and whether it is ready."""
    routes, threads = APIRouter(), anyio.CapacityLimiter(4)

    @routes.get("/healthz", operation_id="health")
    async def health() -> dict[str, str]:
        """The process is alive."""
        return {"status": "ok"}

    @routes.get("/readyz", operation_id="readiness", responses={503: {"description": "`status` says why not"}})
    async def readiness(response: Response) -> dict[str, str]:
        """The process can serve. A dead upstream or signal source only degrades slates, so it does not count.

        Nor does an edit of rsta.yaml that is not in force; `config` is then `invalid` or `needs restart`.
        """
        status = "stopping" if traffic.draining else await _log_status()
        if status == "ready" and any(source.loading and not source.index for source in service.sources.items):
            status = "indexing"
        response.status_code = 200 if status == "ready" else 503
        config = service.config_watch.status
        return {"status": status} if config == "current" else {"status": status, "config": config}

    async def _log_status() -> str:
        try:
            with anyio.fail_after(_PATIENCE):
                await anyio.to_thread.run_sync(service.database.check, abandon_on_cancel=True, limiter=threads)
        except (StoreError, TimeoutError):
            return "log unavailable"
        return "ready"

    return routes
