"""Type a task, change a signal, and see the slate move."""

import json
import time
from functools import partial

from fastapi import APIRouter, Request, Response

from rsta.core.errors import RequestError
from rsta.core.inventory import Ranking
from rsta.core.requests import RankRequest, parse
from rsta.core.values import JsonObject, canonical
from rsta.frontends.http.console.access import OPERATORS, OWN_FORM
from rsta.frontends.http.console.drafts import Draft
from rsta.frontends.http.console.pages import page
from rsta.gateway.thread_pools import ThreadPool
from rsta.learning.diagnose.replay import inventory_of
from rsta.learning.diagnose.what_if import what_if
from rsta.service import Service

_STEPS, _CELLS = 8, 60


def playground_pages(service: Service, pool: ThreadPool) -> APIRouter:
    """The pages on which a request is tried without being logged."""
    routes = APIRouter(dependencies=[OPERATORS])

    @routes.get("/playground")
    def empty(request: Request) -> Response:
        return page(request, "playground", form=Draft.kept_for(request).fields, found=None, problem="")

    @routes.post("/playground", dependencies=[OWN_FORM])
    async def ranked(request: Request) -> Response:
        form = {name: value for name, value in (await request.form()).items() if isinstance(value, str)}
        return await pool.run(partial(_answer, service, request, form))

    return routes


def _answer(service: Service, request: Request, form: dict[str, str]) -> Response:
    found, problem = None, ""
    try:
        asked = _request_of(form)
        try:
            found = _moved(service, asked, {} if "reset" in form else form)
        except RequestError as error:  # one bad cell must not take the others away
            found, problem = _moved(service, asked, {}, shown=form), str(error)
    except RequestError as error:
        problem = str(error)
    return page(request, "playground", 422 if problem else 200, form=form, found=found, problem=problem)


def _request_of(form: dict[str, str]) -> RankRequest:
    try:
        more = json.loads(form.get("more", "").strip() or "{}")
    except (ValueError, RecursionError) as error:
        raise RequestError(f"The other arguments are not JSON ({error}). Correct or clear them.") from None
    if not isinstance(more, dict) or "trajectory_id" in more:
        raise RequestError("The other arguments are an object as for rank_actions, without `trajectory_id`.")
    return parse(RankRequest, {"k": _STEPS} | more | ({"task": task} if (task := form.get("task", "").strip()) else {}))


def _moved(
    service: Service, asked: RankRequest, typed: dict[str, str], shown: dict[str, str] | None = None
) -> JsonObject:
    before, after, cells = what_if(service, asked, typed, time.time())
    earlier = {step: place for place, step in reversed(list(enumerate(_steps_of(before), 1)))}
    listed = inventory_of(after)
    steps = [one | {"was": earlier.get(step)} for one, step in zip(listed["inventory"], _steps_of(after), strict=True)]
    return listed | {
        "inventory": steps[: asked.k],
        "size": len(steps),
        "changed": before is not after,
        "warnings": after.warnings,
        "cells": list(cells.items())[:_CELLS],
        "more_cells": max(0, len(cells) - _CELLS),
        "typed": shown or {},
    }


def _steps_of(ranking: Ranking) -> list[str]:
    steps = (ranking.inventory[at] for at in ranking.order)
    return [canonical([one.mode, one.object, one.parameters, one.guards, one.question]) for one in steps]
