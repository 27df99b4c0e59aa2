"""The filters of the lists of trajectories and requests, as they stand in an address."""

from contextlib import suppress
from datetime import UTC, datetime
from typing import Annotated, Literal, Self

from pydantic import BaseModel, BeforeValidator, Field, model_validator

from rsta.frontends.http.console.pages import link
from rsta.learning.diagnose.attribution.verdicts import FailureMode, Stage
from rsta.learning.diagnose.search import Filter, InterruptionKind, OutcomeKind
from rsta.store.browsing import Selection
from rsta.store.inbox import Answer, RequestFilter

_YEARS = range(1970, 9000)
Words = Annotated[str, Field(max_length=500, pattern=r"^[^\x00]*$")]
"""What a search box sends. PostgreSQL refuses a NUL."""


def _moment(text: str | None) -> float | None:
    """Seconds since the epoch. A time without a zone is in UTC."""
    if not text:
        return None
    with suppress(ValueError):
        if (moment := datetime.fromisoformat(text)).year in _YEARS:
            return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    raise ValueError("This is no date since 1970. Write it as in 2026-03-31 or 2026-03-31T14:00")


_Moment = Annotated[float | None, BeforeValidator(_moment)]


class TrajectoryFilters(BaseModel):
    """The query of /console/trajectories."""

    search: Words = ""
    since: _Moment = None
    before: _Moment = None
    outcome: OutcomeKind = ""
    asked: InterruptionKind = ""
    stage: Stage | Literal[""] = ""
    mode: FailureMode | Literal["", "none named"] = ""
    after: Words = ""
    """The last trajectory that the page before looked at."""

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.since and self.before and self.since >= self.before:
            raise ValueError("“From” must be earlier than “Before”. For one day, give that day and the next")
        return self

    def as_filter(self) -> Filter:
        selection = Selection(self.search.strip(), self.since, self.before)
        return Filter(selection, self.outcome, self.asked, self.stage, self.mode)

    def as_query(self) -> dict[str, str]:
        """Without the place in the list."""
        return self.model_dump(exclude={"after"}) | {"since": _text(self.since), "before": _text(self.before)}


class InboxFilters(BaseModel):
    """The query of /console/approvals."""

    all: bool = False
    search: Words = ""
    rule: Words = ""
    answer: Answer | Literal[""] = ""
    grant: Words = ""
    since: _Moment = None
    after: Words = ""
    """The last request of the page before."""

    def as_filter(self) -> RequestFilter:
        status: Literal["pending"] | None = None if self.all else "pending"
        return RequestFilter(status, self.search, self.rule, self.grant, self.since, answer=self.answer or None)

    def as_query(self) -> dict[str, object]:
        """Without the place in the list."""
        return self.model_dump(exclude={"after"}) | {"since": _text(self.since)}


def requests_behind(since: float, rule: str, answer: Answer) -> str:
    """The address of the requests that a figure of this rule counts."""
    return link("/approvals", all=True, since=_text(since), rule=rule, answer=answer)


def behind(since: float | None, before: float | None, **filters: str) -> str:
    """The address of the trajectories that a figure of this period counts."""
    return link("/trajectories", since=_text(since), before=_text(before), **filters)


def _text(seconds: float | None) -> str:
    """As a browser's field for a date and time has it."""
    if seconds is None:
        return ""
    return datetime.fromtimestamp(seconds, UTC).replace(tzinfo=None).isoformat(timespec="seconds").removesuffix(":00")
