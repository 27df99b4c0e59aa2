"""Joins the operator's reports to their trajectories and logs them, all in one transaction."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeAlias

from pydantic import BaseModel, ConfigDict

from rsta.core.utility import AMOUNTS
from rsta.core.values import JsonObject, canonical, shorten
from rsta.learning.ingest.outcomes.joining import Holders, Match
from rsta.learning.ingest.outcomes.reports import OperatorReport, fingerprint
from rsta.store.database import Database
from rsta.store.outcomes import OPERATOR_IDS, merge_operator_outcomes
from rsta.store.scans import existing_trajectories

Status: TypeAlias = Literal["added", "duplicate", "unmatched", "ambiguous", "bad"]


class ReportEntry(NamedTuple):
    """A report, with its place in the file or request."""

    place: str
    """Such as "line 7"."""
    report: OperatorReport | str
    """Or why it cannot be read."""


class Result(BaseModel):
    """What became of one report."""

    model_config = ConfigDict(frozen=True, use_attribute_docstrings=True)

    place: str
    status: Status
    """Only an `added` report changed the log. A `duplicate` was already in it."""
    trajectory_id: str | None = None
    message: str = ""
    """What to change; or what was assumed in finding the trajectory."""


class Summary(BaseModel):
    """What became of a batch of reports."""

    added: int = 0
    duplicate: int = 0
    unmatched: int = 0
    ambiguous: int = 0
    bad: int = 0
    dry_run: bool
    results: list[Result]


def record(database: Database, entries: Sequence[ReportEntry], *, dry_run: bool = False) -> Summary:
    """What is added is on disk when this returns."""
    reports = [entry.report for entry in entries if isinstance(entry.report, OperatorReport)]
    # Searching may take long, so it comes before the transaction that servers must wait for.
    with database.scanning() as connection:
        known = existing_trajectories(connection, {report.trajectory_id for report in reports if report.trajectory_id})
        holders = Holders(connection, (report.key for report in reports if report.key))
        rows = [
            _Row(place, report.stored(), report.terms, _match(report, known, holders))
            if isinstance(report, OperatorReport)
            else Result(place=place, status="bad", message=report)
            for place, report in entries
        ]
    results: list[Result] = []

    def choose(logged: list[tuple[str, str, JsonObject]]) -> Sequence[tuple[str, str, JsonObject]]:
        ledger = _Ledger(logged)
        results.extend(row if isinstance(row, Result) else ledger.take(row) for row in rows)
        return ledger.new

    merge_operator_outcomes(database, choose, dry_run=dry_run)
    counts: dict[str, int] = Counter(result.status for result in results)
    return Summary(**counts, dry_run=dry_run, results=results)


def _match(report: OperatorReport, known: set[str], holders: Holders) -> Match:
    if report.key:
        return holders.match(*report.key, report.object)
    id = report.trajectory_id or ""
    if found := [spelling for spelling in (id, id.lower()) if spelling in known]:
        return Match(found[:1])
    return Match([], f"There is no trajectory {shorten(id, 60)}. Give the `trajectory_id` of a slate or a call.")


@dataclass
class _Row:
    place: str
    stored: JsonObject
    terms: dict[str, float]
    match: Match
    id: str = field(init=False)

    def __post_init__(self) -> None:
        self.id = OPERATOR_IDS + fingerprint(self.stored)


def _search_of(stored: JsonObject) -> str:
    return canonical([stored.get("by"), stored.get("object")])


class _Ledger:
    """The operator's reports so far, and those that are about to join them."""

    def __init__(self, logged: Sequence[tuple[str, str, JsonObject]]) -> None:
        self.new: list[tuple[str, str, JsonObject]] = []
        self._logged = {(trajectory_id, id) for trajectory_id, id, _ in logged}
        self._joined = {(id, _search_of(one)): trajectory_id for trajectory_id, id, one in logged if "by" in one}
        self._events: dict[tuple[str, str], list[_Row]] = {}

    def take(self, row: _Row) -> Result:
        ids, message = row.match.trajectory_ids, row.match.message
        # A report stays where it was first joined, though later trajectories may have come to hold its value.
        if self._joined and (joined := self._joined.get((row.id, _search_of(row.stored)))):
            ids, message = [joined], ""
        if len(ids) != 1:
            return Result(place=row.place, status="ambiguous" if ids else "unmatched", message=message)
        together = self._events.setdefault((ids[0], row.stored["event_key"]), [])
        for other in together:
            shared = [name for name in row.terms if name in other.terms]
            if differing := [name for name in shared if row.terms[name] != other.terms[name]]:
                message = (
                    f"It gives another `{differing[0]}` than {other.place} for the same event, and is left out. "
                    "Remove one of them, or tell them apart by `event` so that their amounts add up."
                )
                return Result(place=row.place, status="bad", trajectory_id=ids[0], message=message)
            if set(shared) & set(AMOUNTS):
                message = f"It repeats {other.place} and counts once. If it is a second event, name it in `event`."
        status: Status = "duplicate" if (ids[0], row.id) in self._logged else "added"
        if all(other.terms != row.terms for other in together):
            together.append(row)
        if status == "added":
            self._logged.add((ids[0], row.id))
            self.new.append((ids[0], row.id, row.stored | {"trajectory_id": ids[0]}))
        return Result(place=row.place, status=status, trajectory_id=ids[0], message=message)
