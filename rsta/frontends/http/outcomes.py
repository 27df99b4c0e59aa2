"""The route by which the operator says how trajectories ended."""

from typing import Annotated, Any

from fastapi import APIRouter, Body, Depends

from rsta.core.authority import Caller
from rsta.core.errors import ConflictError, NotFoundError, RequestError
from rsta.frontends.http.routes import PROBLEMS, Calling, Problem
from rsta.learning.ingest.outcomes.recording import ReportEntry, Summary, record
from rsta.learning.ingest.outcomes.reports import OperatorReport, parse_report
from rsta.service import Service

MAX_REPORTS = 10_000
MAX_FIELDS = 20

_ERRORS = {"unmatched": NotFoundError, "ambiguous": ConflictError, "bad": RequestError}
_RETURN = {"by": {"refund_id": "R-17"}, "event": "return", "success": False, "cost": 0.2}
_REPORT = OperatorReport.model_json_schema()
# Each report is checked by itself, so that a bad one does not cost the others; the schema is only for the docs.
_BODY = Body(
    json_schema_extra={"oneOf": [_REPORT, {"type": "array", "items": _REPORT, "maxItems": MAX_REPORTS}]},
    openapi_examples={
        "One": {"value": _RETURN},
        "Many": {"value": [_RETURN, {"trajectory_id": "from a slate", "event": "clean-up", "cost": 0.5}]},
    },
)
_AMBIGUOUS = {"model": Problem, "description": "Several trajectories hold the value"}


async def operator_only(caller: Calling) -> None:
    """Without a token it could be the agent itself, so it has only that role."""
    (caller or Caller()).require("operator")


def outcome_routes(service: Service) -> APIRouter:
    """The routes by which the operator reports outcomes."""
    routes = APIRouter(responses=PROBLEMS | {409: _AMBIGUOUS}, dependencies=[Depends(operator_only)])

    @routes.post("/v1/outcomes/operator", operation_id="add_operator_outcomes")
    def add_operator_outcomes(reports: Annotated[Any, _BODY], dry_run: bool = False) -> Summary:
        """One report, or a list of them. Of a list, all that can be used are kept. Safe to retry."""
        if not isinstance(reports, dict | list):
            raise RequestError("Send a JSON object or a list of them, with the header Content-Type: application/json.")
        listed = reports if isinstance(reports, list) else [reports]
        if len(listed) > MAX_REPORTS:
            raise RequestError(f"There are {len(listed):,} reports. Send at most {MAX_REPORTS:,} in a request.")
        entries = [_entry(f"report {number}", given) for number, given in enumerate(listed, 1)]
        fields = {name for _, report in entries if isinstance(report, OperatorReport) for name in report.by or ()}
        if len(fields) > MAX_FIELDS:
            raise RequestError(f"The reports join by {len(fields):,} fields. Use at most {MAX_FIELDS} in a request.")
        summary = record(service.database, entries, dry_run=dry_run)
        service.precedents.changed()
        if isinstance(reports, dict) and (only := summary.results[0]).status in _ERRORS:
            raise _ERRORS[only.status](only.message)
        return summary

    return routes


def _entry(place: str, given: Any) -> ReportEntry:
    try:
        return ReportEntry(place, parse_report(given))
    except RequestError as error:
        return ReportEntry(place, str(error))
