"""The first page: utility, interruptions and failure modes over time."""

import time
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Literal

from fastapi import APIRouter, Request, Response

from rsta.core.values import JsonObject
from rsta.frontends.http.console import charts
from rsta.frontends.http.console.access import Approver
from rsta.frontends.http.console.jobs import Jobs
from rsta.frontends.http.console.pages import page, see
from rsta.learning.diagnose.attribution.verdicts import FAILURE_MODES, STAGES
from rsta.learning.diagnose.trends import JUDGED, SAMPLED, UNNAMED, Period, trends
from rsta.service import Service
from rsta.store.log import Log

_HOUR, _DAY = 3_600, 86_400
_SPANS = {"24h": (_HOUR, 24), "7d": (6 * _HOUR, 28), "30d": (_DAY, 30), "1y": (14 * _DAY, 26)}


def overview_pages(service: Service) -> APIRouter:
    """The front page, with figures over time."""
    routes, log, jobs = APIRouter(), Log(service.database), Jobs[list[Period]](fresh_for=30)

    @routes.get("/")
    def overview(request: Request, visitor: Approver, span: Literal["24h", "7d", "30d", "1y"] = "30d") -> Response:
        if not visitor.is_operator:
            return see("/approvals")
        found = jobs.result(span, lambda: trends(log, service.config.weights, time.time(), *_SPANS[span]))
        shown = found and {"as_of": found[0], "periods": found[1]} | _figures(found[1], _SPANS[span][0])
        return page(request, "overview", span=span, spans=_SPANS, found=shown, sampled=SAMPLED, judged=JUDGED)

    return routes


def _figures(periods: Sequence[Period], seconds: int) -> JsonObject:
    form = "%H:%M" if seconds == _HOUR else "%a %H:%M" if seconds < _DAY else "%b %d"
    labels = [datetime.fromtimestamp(one.start, UTC).strftime(form) for one in periods]
    total, known = sum(one.trajectories for one in periods), sum(one.known for one in periods)

    def per_hundred(counts: Sequence[Mapping[str, float]], names: Sequence[str]) -> JsonObject:
        pairs = zip(counts, periods, strict=True)
        shares = [{name: 100 * n / max(one.trajectories, 1) for name, n in own.items()} for own, one in pairs]
        return charts.stacks(labels, shares, names)

    asked = [{"questions": one.questions, "requests for approval": one.requests} for one in periods]
    return {
        "total": total,
        "coverage": known / total if total else None,
        "success": sum(one.successes for one in periods) / known if known else None,
        "utility": sum(one.known * (one.utility or 0) for one in periods) / known if known else None,
        "interruptions": 100 * sum(one.questions + one.requests for one in periods) / total if total else None,
        "charts": {
            "utility": charts.line(labels, [one.utility for one in periods]),
            "interruptions": per_hundred(asked, list(asked[0])),
            "modes": per_hundred([one.failure_modes for one in periods], [*FAILURE_MODES, UNNAMED]),
            "stages": per_hundred([one.stages for one in periods], [*STAGES[:-1], "", "", "", STAGES[-1]]),
        },
    }
