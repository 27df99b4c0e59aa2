"""The first page: utility, interruptions and failure modes over time. Each figure links to its trajectories."""

import time
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime
from typing import Literal

from fastapi import APIRouter, Request, Response

from rsta.core.values import JsonObject
from rsta.frontends.http.console import charts
from rsta.frontends.http.console.access import Approver
from rsta.frontends.http.console.filters import behind, requests_behind
from rsta.frontends.http.console.jobs import Jobs
from rsta.frontends.http.console.pages import page, see
from rsta.learning.diagnose.attribution.verdicts import FAILURE_MODES, STAGES
from rsta.learning.diagnose.trends import JUDGED, SAMPLED, UNNAMED, Period, trends
from rsta.service import Service
from rsta.store.inbox import interruptions_by_rule
from rsta.store.log import Log

_HOUR, _DAY = 3_600, 86_400
_SPANS = {"24h": (_HOUR, 24), "7d": (6 * _HOUR, 28), "30d": (_DAY, 30), "1y": (14 * _DAY, 26)}
_PATIENCE, _RULES = 1.0, 8
_GREY = 8
"""The colour for what has no name."""


def overview_pages(service: Service) -> APIRouter:
    """The front page, with figures over time."""
    routes, log = APIRouter(), Log(service.database)
    # A quick count is made anew for each view. A slow one must not keep the processor from slates.
    jobs = Jobs[JsonObject](_PATIENCE, kept_for=lambda took: 0 if took <= _PATIENCE else 3 * took)

    def count(seconds: int, number: int) -> JsonObject:
        periods = trends(log, service.config.weights, time.time(), seconds, number)
        rules = interruptions_by_rule(log.database, periods[0].start, periods[-1].start + seconds)
        # The few that are always approved matter even where others ask more often.
        shown = [one for at, one in enumerate(rules) if at < _RULES or one.always_approved][: 2 * _RULES]
        return _figures(periods, seconds) | {"rules": shown}

    @routes.get("/")
    def overview(request: Request, visitor: Approver, span: Literal["24h", "7d", "30d", "1y"] = "30d") -> Response:
        if not visitor.is_operator:
            return see("/approvals")
        asked_at = time.time()
        found = jobs.result(span, lambda: count(*_SPANS[span]))
        shown = found and found[1] | {"as_of": found[0], "is_old": found[0] < asked_at}
        fixed: JsonObject = {"spans": _SPANS, "sampled": SAMPLED, "judged": JUDGED}
        fixed |= {"behind": behind, "requests_behind": requests_behind}
        return page(request, "overview", 200, span=span, found=shown, warnings=service.config_watch.warnings(), **fixed)

    return routes


def _figures(periods: Sequence[Period], seconds: int) -> JsonObject:
    form = "%H:%M" if seconds == _HOUR else "%a %H:%M" if seconds < _DAY else "%b %d"
    columns = [
        charts.Interval(datetime.fromtimestamp(one.start, UTC).strftime(form), one.start, one.start + seconds)
        for one in periods
    ]
    total, known = sum(one.trajectories for one in periods), sum(one.known for one in periods)

    def per_hundred(counts: Callable[[Period], Mapping[str, float]], series: Sequence[charts.Series]) -> JsonObject:
        shares = [{name: 100 * n / max(one.trajectories, 1) for name, n in counts(one).items()} for one in periods]
        return charts.stacks(columns, shares, series)

    asked = [
        charts.Series("questions", 0, {"asked": "question"}),
        charts.Series("requests for approval", 1, {"asked": "request"}),
    ]
    return {
        "periods": periods,
        "seconds": seconds,
        "total": total,
        "coverage": known / total if total else None,
        "success": sum(one.successes for one in periods) / known if known else None,
        "utility": sum(one.known * (one.utility or 0) for one in periods) / known if known else None,
        "interruptions": 100 * sum(one.questions + one.requests for one in periods) / total if total else None,
        "charts": {
            "utility": charts.line(columns, [one.utility for one in periods], {"outcome": "known"}),
            "interruptions": per_hundred(lambda p: {asked[0].name: p.questions, asked[1].name: p.requests}, asked),
            "modes": per_hundred(lambda one: one.failure_modes, _series("mode", [*FAILURE_MODES, UNNAMED])),
            "stages": per_hundred(lambda one: one.stages, _series("stage", STAGES)),
        },
    }


def _series(filter: str, names: Sequence[str]) -> list[charts.Series]:
    """The last of the names is that for the rest."""
    return [charts.Series(name, _GREY if name == names[-1] else at, {filter: name}) for at, name in enumerate(names)]
