"""The service's own models: compare, promote and roll back."""

import json
import os
import subprocess
import sys
import time
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from rsta.core.errors import ConflictError, RequestError
from rsta.core.values import JsonObject
from rsta.frontends.http.console.access import OPERATORS, OWN_FORM
from rsta.frontends.http.console.filters import behind
from rsta.frontends.http.console.jobs import Jobs
from rsta.frontends.http.console.pages import page, see
from rsta.learning.train.promotion import ESTIMATORS, MEASURES
from rsta.rankers.serving import usable_model
from rsta.service import Service
from rsta.store.log import Log
from rsta.store.registry import Registry

_LISTED, _COMPARING_SECONDS = 100, 1_800


def model_pages(service: Service) -> APIRouter:
    """The pages on which models are compared, promoted and rolled back."""
    routes, registry = APIRouter(dependencies=[OPERATORS]), Registry(service.database)
    comparisons = Jobs[JsonObject](patience=0.05, kept_for=lambda took: 300)

    @routes.get("/models")
    def listing(request: Request) -> Response:
        entries, in_force = registry.entries()[::-1][:_LISTED], registry.in_force()
        previous = registry.previous() if in_force.serving else None
        return page(request, "models", entries=entries, in_force=in_force, previous=previous, behind=behind)

    @routes.get("/models/compare")
    def compare(request: Request, first: str, second: str) -> Response:
        names = [str(entry.id) if (entry := registry.find(name)) else "bundled" for name in (first, second)]
        if names[0] == names[1]:
            raise RequestError("That is one model twice. Choose two to compare.")
        found = comparisons.result(tuple(names), lambda: _compared(service, names))
        return page(request, "comparison", names=names, found=found, measures=MEASURES, estimators=ESTIMATORS)

    def change_of(promote: str) -> tuple[str, str]:
        """The model that serves, and the one that would. Without `promote` the change is a rollback."""
        target = usable_model(Log(service.database), promote) if promote else registry.previous()
        return str(registry.in_force().serving or "bundled"), str(target or "bundled")

    @routes.get("/models/change")
    def ask(request: Request, promote: str = "") -> Response:
        serving, target = change_of(promote)
        return page(
            request, "model_change", serving=serving, target=target, promote=promote, entry=registry.find(target)
        )

    @routes.post("/models/change", dependencies=[OWN_FORM])
    def change(serving: Annotated[str, Form()], target: Annotated[str, Form()], promote: str = "") -> Response:
        # A second click must not roll back twice.
        if serving != str(registry.in_force().serving or "bundled") or target != change_of(promote)[1]:
            raise ConflictError("Another model has come to serve since that page was shown. Look at the list again.")
        if promote:
            registry.promote(None if target == "bundled" else int(target), time.time())
        else:
            registry.roll_back(time.time())
        return see("/models")

    return routes


def _compared(service: Service, names: list[str]) -> JsonObject:
    """In a process of its own, which may read the whole log without slowing slates."""
    config = [f"--config={path}"] if (path := service.file.read_from) else []
    command = [sys.executable, "-m", "rsta", "models", "compare", *names, "--json", *config]
    environment = os.environ | {"RSTA_LOG_FORMAT": "text"}
    try:
        done = subprocess.run(
            command, input="", capture_output=True, text=True, env=environment, timeout=_COMPARING_SECONDS
        )
    except subprocess.TimeoutExpired:
        raise RequestError("The comparison took too long. Run `rsta models compare` instead.") from None
    if done.returncode:
        raise RequestError(
            done.stderr.strip().rpartition("\n")[2].removeprefix("rsta: ") or "The comparison was stopped."
        )
    return dict(json.loads(done.stdout))
