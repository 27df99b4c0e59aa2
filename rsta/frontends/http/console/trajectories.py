"""The list of trajectories, one as a timeline, and one slate in full."""

import time
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from rsta.core.values import JsonObject
from rsta.frontends.http.console.access import OPERATORS
from rsta.frontends.http.console.filters import TrajectoryFilters
from rsta.frontends.http.console.pages import page
from rsta.frontends.http.console.timeline import TimelineEntry, happenings
from rsta.learning.diagnose.attribution.logged import verdict_on
from rsta.learning.diagnose.attribution.verdicts import FAILURE_MODES, STAGES
from rsta.learning.diagnose.replay import explanation, inventory_of
from rsta.learning.diagnose.search import search
from rsta.learning.diagnose.trends import UNNAMED
from rsta.learning.train.labels import TakenStep, moves_of
from rsta.service import Service
from rsta.store.browsing import count_begun, one_listed
from rsta.store.decisions import LoggedDecision
from rsta.store.endings import endings
from rsta.store.history import Heading, one_recorded
from rsta.store.log import Log

_LISTED, _ENTRIES, _UNSEEN_SLATE = 50, 40, 5
_SEARCH_SECONDS = 2.0
_CHOICES = {"stages": [(one, one) for one in STAGES], "modes": [(one, one) for one in (*FAILURE_MODES, UNNAMED)]}


def trajectory_pages(service: Service) -> APIRouter:
    """The pages that show logged trajectories and their slates."""
    routes, log = APIRouter(dependencies=[OPERATORS]), Log(service.database)

    @routes.get("/trajectories")
    def listing(request: Request, filters: Annotated[TrajectoryFilters, Query()]) -> Response:
        wanted = filters.as_filter()
        found = search(log, service.config.weights, wanted, filters.after, _LISTED, _SEARCH_SECONDS)
        total = count_begun(log.database, wanted.selection) if wanted.is_only_a_period else None
        paging = {"total": total, "is_first": not filters.after, "is_full": len(found.trajectories) == _LISTED}
        return page(request, "trajectories", found=found, filters=filters.as_query(), choices=_CHOICES, paging=paging)

    @routes.get("/trajectories/{id}")
    def timeline(
        request: Request,
        id: str,
        k: Annotated[int | None, Query(ge=1, le=100)] = None,
        start: Annotated[int, Query(ge=0)] = 0,
    ) -> Response:
        listed, ending = one_listed(log.database, id), endings(log.database, service.config.weights, [id]).get(id)
        record = one_recorded(log, Heading(id, listed.created_at, None), time.time())
        moves: dict[str, list[TakenStep]] = {}
        for move in moves_of(record, ending.taken if ending else frozenset()):
            moves.setdefault(move.decision.slate_id if move.decision else "", []).append(move)
        slates = [TimelineEntry(one.state.now, "slate", one) for one in record.decisions]
        # An imported decision has the time of the call that it led to, and a served one that of the words it answered.
        both = [*slates, *happenings(log, listed)] if listed.imported else [*happenings(log, listed), *slates]
        outcomes = [TimelineEntry(one.created_at or 0.0, "outcome", one) for one in log.outcomes(id)]
        entries = sorted([*both, *outcomes], key=lambda entry: entry.at)
        verdict = verdict_on(log, record, ending, k)
        decisive = [
            at for at, one in enumerate(entries) if one.kind == "slate" and one.what.slate_id == verdict.slate_id
        ]
        wanted = {verdict.slate_id: verdict.place}
        shown = [
            one._replace(what=_slate(one.what, moves, k, wanted.get(one.what.slate_id))) if one.kind == "slate" else one
            for one in entries[start : start + _ENTRIES]
        ]
        paging: JsonObject = {
            "start": start,
            "size": _ENTRIES,
            "total": len(entries),
            "decisive": next(iter(decisive), None),
        }
        return page(request, "trajectory", listed=listed, ending=ending, verdict=verdict, entries=shown, k=k, **paging)

    @routes.get("/slates/{id}")
    def slate(request: Request, id: str) -> Response:
        return page(request, "slate", found=explanation(log, id))

    return routes


def _followed(move: TakenStep) -> int:
    """Sending a call that needs approval is how an agent escalates."""
    held, inventory = move.call and move.call.status == "held", move.ranking.inventory
    asking = (at for at in move.ranking.order if inventory[at].mode == "escalate" and held)
    return next((at for at in asking if inventory[at].serves == move.position), move.position or 0)


def _slate(
    decision: LoggedDecision, moves: dict[str, list[TakenStep]], k: int | None, wanted: int | None
) -> JsonObject:
    """The steps that were shown, and further down those that were taken or would have been better."""
    order, own = decision.ranking.order, moves.get(decision.slate_id, [])
    length = len(decision.propensities)
    taken = {order.index(_followed(move)) + 1 for move in own if move.position in order}
    ranks = {*range(1, (length or max(k or 0, _UNSEEN_SLATE)) + 1), *taken, wanted}
    return {
        "id": decision.slate_id,
        "steps": [step for step in inventory_of(decision.ranking)["inventory"] if step["rank"] in ranks],
        "size": len(order),
        "length": length,
        "cut": min(k or length, length) if length else k,
        "taken": taken,
        "wanted": wanted,
        "elsewhere": [move.step.object for move in own if move.position not in order],
        "explored": decision.policy.drawn is not None,
        "warnings": decision.ranking.warnings,
    }
