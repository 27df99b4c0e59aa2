"""Requests as approvers read them: a page at a time, each with its story, and counted by rule."""

import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Literal, NamedTuple, TypeAlias

import sqlalchemy as sa

from rsta.core.approvals import Approval, ApprovalDecision, ApprovalRecord, call_key
from rsta.core.authority import Caller
from rsta.core.slates import ApprovalStatus
from rsta.core.values import compact
from rsta.store.approval_decisions import decision_of, decisions_on
from rsta.store.approvals import approval_of, find_request, holder_of
from rsta.store.damage import undamaged
from rsta.store.schema import approval_decisions, approvals, calls
from rsta.store.transactions import reads

EARLIER_SHOWN = 10
ENOUGH_TO_TELL = 5
"""A rule is called always approved only after so many approvals."""
_SEARCHED = (approvals.c.id, approvals.c.trajectory_id, approvals.c.request, approvals.c.decided_by, approvals.c.reason)
_MOST_WORDS, _LONGEST_WORD = 10, 200
_ANSWER = sa.case(
    (approvals.c.grant_id.is_not(None), "granted"),
    (approvals.c.status == "rejected", "rejected"),
    (approvals.c.decided_at.is_(None), "unanswered"),
    else_="approved",
)

Answer: TypeAlias = Literal["approved", "rejected", "unanswered", "granted", "asked"]
"""How `RuleInterruptions` counts a request. `asked` is any but `granted`."""


@dataclass(frozen=True)
class RequestFilter:
    """Which requests to list. Each part that is given must hold."""

    status: ApprovalStatus | None = None
    search: str = ""
    """Each word must be part of the request: of an id, the call, a name or a reason."""
    rule: str | None = None
    grant_id: str | None = None
    start: float | None = None
    """With `end`, when they were opened."""
    end: float | None = None
    answer: Answer | None = None


class RequestPage(NamedTuple):
    """Some requests, newest first."""

    requests: list[ApprovalRecord]
    total: int
    """How many match, on all pages together."""
    next: str | None
    """The `after` of the next page, if there is one."""


@dataclass(frozen=True)
class RuleInterruptions:
    """How often one rule has put a request to a person, and what they answered."""

    rule: str
    requests: int
    approved: int
    rejected: int
    unanswered: int
    """Pending, or expired without a decision."""
    granted: int
    """Calls that a grant let through. They are not among `requests`."""
    always_approved: bool


@reads
def page_of_requests(
    connection: sa.Connection, reader: Caller, wanted: RequestFilter, now: float, *, limit: int, after: str = ""
) -> RequestPage:
    """`after` is the id of the last request on the page before, so deciding some moves no other out of sight."""
    matching = [*_conditions(wanted, now), _for_reader(connection, reader)]
    query = sa.select(approvals).where(*matching).order_by(approvals.c.created_at.desc(), approvals.c.id.desc())
    if after:
        place = sa.tuple_(sa.literal(find_request(connection, after, now).created_at), sa.literal(after))
        query = query.where(sa.tuple_(approvals.c.created_at, approvals.c.id) < place)
    rows = connection.execute(query.limit(limit + 1)).all()
    requests = list(undamaged(connection, rows[:limit], lambda row: approval_of(row, now)))
    total = connection.execute(sa.select(sa.func.count()).select_from(approvals).where(*matching)).scalar_one()
    more = 0 < limit < len(rows)
    return RequestPage(records_of(connection, reader, requests, now), total, rows[limit - 1].id if more else None)


def _conditions(wanted: RequestFilter, now: float) -> list[sa.ColumnElement[bool]]:
    found = []
    if wanted.status in ("pending", "approved"):
        found += [approvals.c.status == wanted.status, approvals.c.expires_at > now]
    elif wanted.status:
        found.append(approvals.c.status == wanted.status)
    for word in wanted.search.split()[:_MOST_WORDS]:
        found.append(sa.or_(*(column.icontains(word[:_LONGEST_WORD], autoescape=True) for column in _SEARCHED)))
    if wanted.rule:
        found.append(approvals.c.rules.contains(compact(wanted.rule), autoescape=True))
    if wanted.grant_id:
        found.append(approvals.c.grant_id == wanted.grant_id)
    if wanted.answer:
        found.append(approvals.c.grant_id.is_(None) if wanted.answer == "asked" else _ANSWER.in_([wanted.answer]))
    if wanted.start is not None:
        found.append(approvals.c.created_at >= wanted.start)
    if wanted.end is not None:
        found.append(approvals.c.created_at < wanted.end)
    return found


def _for_reader(connection: sa.Connection, reader: Caller) -> sa.ColumnElement[bool]:
    """The requests that are the reader's to decide."""
    if "operator" in reader.roles:
        return sa.true()
    theirs = approvals.c.kind == "approval"
    if "*" not in reader.delegates:
        known = connection.scalars(sa.select(approvals.c.delegate).where(theirs).distinct())
        theirs &= approvals.c.delegate.in_([one for one in known if any(fnmatchcase(one, g) for g in reader.delegates)])
    if (own := (reader.principal or {}).get("id")) is None:
        return theirs
    return theirs | ((approvals.c.kind == "confirm") & (approvals.c.principal_id == str(own)))


@reads
def records_of(
    connection: sa.Connection, reader: Caller, requests: Sequence[Approval], now: float
) -> list[ApprovalRecord]:
    """Adds to each request its decisions, those on earlier requests for its call, and what came of the call."""
    decisions = decisions_on(connection, [one.id for one in requests])
    status = sa.case(((calls.c.status == "running") & (calls.c.settled_at < now), "unknown"), else_=calls.c.status)
    used = sa.select(calls.c.id, status).where(calls.c.id.in_([one.call_id for one in requests if one.call_id]))
    statuses = {row[0]: row[1] for row in connection.execute(used)}
    keys = [call_key(one.object, one.parameters) for one in requests]
    asked = sa.select(approvals.c.call_key).where(approvals.c.call_key.in_(keys)).group_by(approvals.c.call_key)
    repeated = set(connection.scalars(asked.having(sa.func.count() > 1)))
    readable = _for_reader(connection, reader) if repeated else sa.false()
    return [
        ApprovalRecord(
            **dict(request),
            decisions=decisions[request.id],
            earlier=_earlier(connection, request, key, readable) if key in repeated else [],
            call_status=statuses.get(request.call_id),
        )
        for request, key in zip(requests, keys, strict=True)
    ]


def _earlier(
    connection: sa.Connection, request: Approval, key: str, readable: sa.ColumnElement[bool]
) -> list[ApprovalDecision]:
    """Of this caller and principal; and of others too, where the request was the reader's to decide."""
    same_holder = approvals.c.holder == holder_of(request.caller_id, {"id": request.principal_id})
    query = (
        sa.select(approval_decisions)
        .join(approvals, approvals.c.id == approval_decisions.c.approval_id)
        .where(approvals.c.call_key == key, approvals.c.created_at < request.created_at, same_holder | readable)
        .order_by(approval_decisions.c.id.desc())
    )
    return list(undamaged(connection, connection.execute(query.limit(EARLIER_SHOWN)), decision_of))[::-1]


@reads
def interruptions_by_rule(connection: sa.Connection, start: float, end: float) -> list[RuleInterruptions]:
    """Of the requests opened in a period; the rule with the most comes first."""
    within = (approvals.c.created_at >= start) & (approvals.c.created_at < end) & approvals.c.rules.is_not(None)
    each = sa.select(approvals.c.rules, _ANSWER.label("answer")).where(within).subquery()
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    counted = sa.select(each.c.rules, each.c.answer, sa.func.count()).group_by(each.c.rules, each.c.answer)
    for rules, answered, count in connection.execute(counted):
        for rule in json.loads(rules):
            counts[rule][answered] += count
    found = [
        RuleInterruptions(
            rule,
            requests=own.total() - own["granted"],
            approved=own["approved"],
            rejected=own["rejected"],
            unanswered=own["unanswered"],
            granted=own["granted"],
            always_approved=own["approved"] >= ENOUGH_TO_TELL and not own["rejected"],
        )
        for rule, own in counts.items()
    ]
    return sorted(found, key=lambda one: (-one.requests, one.rule))
