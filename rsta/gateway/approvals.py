"""Where people decide requests. It needs only the log, so the command line works while no server runs."""

import time
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from fnmatch import fnmatchcase

from pydantic import BaseModel, ConfigDict

from rsta.core.approvals import Approval, ApprovalRecord, Channel
from rsta.core.authority import Caller
from rsta.core.errors import ConflictError, ForbiddenError, NotFoundError, RequestError
from rsta.core.grants import Grant
from rsta.core.values import flaw
from rsta.gateway.grants import GrantTerms, grant_from
from rsta.store.approval_decisions import decide
from rsta.store.approvals import find_request, note_expiry, request_by_link
from rsta.store.database import Database
from rsta.store.grants import find_grant, newest_grants, revoke_grant
from rsta.store.inbox import RequestFilter, RequestPage, page_of_requests, records_of
from rsta.store.keys import secret_hash

MAX_REASON = 2_000
MAX_AT_ONCE = 1_000


class Decided(ApprovalRecord):
    """A request after a decision, with what the decider should be told."""

    notice: str | None = None
    """What had happened before this decision came, if the request was no longer pending."""
    grant: Grant | None = None
    """The grant that was made with it."""


class DecisionResult(BaseModel):
    """What came of deciding one of several requests."""

    model_config = ConfigDict(frozen=True, use_attribute_docstrings=True)

    id: str
    request: Decided | None = None
    error: str | None = None
    """In place of `request`: why the decision did not take effect."""


class ApprovalQueue:
    """Lists the requests that wait for a person, and records decisions and grants, whichever way they come."""

    def __init__(self, database: Database, clock: Callable[[], float] = time.time) -> None:
        self._database, self._clock = database, clock

    def page(self, decider: Caller, wanted: RequestFilter, *, limit: int, after: str = "") -> RequestPage:
        """The decider's requests, newest first, with their count. `after` is the `next` of the page before."""
        return page_of_requests(self._database, decider, wanted, self._now_for(decider), limit=limit, after=after)

    def listed(self, decider: Caller, *, pending_only: bool, limit: int) -> list[ApprovalRecord]:
        """The first page of the pending requests, or of all."""
        return self.page(decider, RequestFilter("pending" if pending_only else None), limit=limit).requests

    def find(self, decider: Caller, id: str) -> ApprovalRecord:
        """One request with its whole story."""
        return records_of(self._database, decider, [self._theirs(decider, id)], self._clock())[0]

    def decide(
        self,
        decider: Caller,
        id: str,
        *,
        yes: bool,
        channel: Channel,
        reason: str | None,
        grant: GrantTerms | None = None,
    ) -> Decided:
        """Approves or rejects a request, and with `grant` allows the like for a while. On disk when this returns.

        A decision that comes too late is kept too. It raises ConflictError, which says what happened instead.
        """
        request, by = self._theirs(decider, id), decider.id
        own = request.caller_id == by or (request.kind == "approval" and _is_principal(decider, request))
        if own and yes and channel != "command":
            raise ForbiddenError("Nobody approves a call that was made by or for them. Another approver has to.")
        if len(reason or "") > MAX_REASON or flaw([reason, by]):
            raise RequestError(f"A reason is valid Unicode, and at most {MAX_REASON:,} characters. Shorten it.")
        if grant and not yes:
            raise RequestError("A grant goes only with an approval. Leave it out to reject the request.")
        wanted = grant_from(request, grant, self._clock(), by=by, channel=channel, reason=reason) if grant else None
        before, granted = decide(
            self._database, id, self._clock, yes=yes, by=by, channel=channel, reason=reason, grant=wanted
        )
        record = self.find(decider, id)
        if before.status in ("used", "expired") or (yes and before.status == "rejected"):
            raise ConflictError(_too_late(before, record))
        notice = _notice(before, by, yes=yes)
        if granted and granted is not wanted:
            notice = f"{notice or ''} It already has the grant {granted.id}, which stays as it is.".strip()
        return Decided(**dict(record), notice=notice, grant=granted)

    def decide_several(
        self, decider: Caller, ids: Sequence[str], *, yes: bool, channel: Channel, reason: str | None
    ) -> list[DecisionResult]:
        """`decide` for each, in order. One that cannot be decided does not stop the others."""
        decider.require("approver")
        if len(ids) > MAX_AT_ONCE:
            raise RequestError(f"Up to {MAX_AT_ONCE:,} requests can be decided at once. Send them in parts.")
        results = []
        for id in dict.fromkeys(ids):
            try:
                decided = self.decide(decider, id, yes=yes, channel=channel, reason=reason)
            except RequestError as error:
                results.append(DecisionResult(id=id, error=str(error)))
            else:
                results.append(DecisionResult(id=id, request=decided))
        return results

    def grants(self, decider: Caller, *, active_only: bool, limit: int) -> list[Grant]:
        """Those of the decider's delegates, newest first. `RequestFilter(grant_id=...)` finds the calls of one."""
        now = self._now_for(decider)
        return newest_grants(
            self._database, now, lambda one: _stands_for(decider, one.delegate), active_only=active_only, limit=limit
        )

    def revoke(self, decider: Caller, id: str) -> Grant:
        """Ends a grant. No call that is put to the rules after this returns can use it."""
        grant = find_grant(self._database, id, self._now_for(decider))
        if not _stands_for(decider, grant.delegate):
            raise ForbiddenError(f"The grant {id} is for the {grant.delegate} to revoke, which this token is not.")
        return revoke_grant(self._database, id, self._clock(), decider.id)

    def answer_form(self, caller: Caller, id: str, *, yes: bool) -> None:
        """Counts only from the client that made the call, and for a confirmation that may come this way."""
        request = find_request(self._database, id, self._clock())
        if request.caller_id == caller.id and "elicitation" in request.accept:
            by = request.principal_id or "principal"
            decide(self._database, id, self._clock, yes=yes, by=by, channel="elicitation")

    def answer_link(self, token: str, *, yes: bool) -> Approval:
        """Only the first answer counts. A later one is kept, and raises ConflictError."""
        request = self.linked(token)
        by = request.principal_id or "principal"
        _still_pending(decide(self._database, request.id, self._clock, yes=yes, by=by, channel="link")[0])
        return find_request(self._database, request.id, self._clock())

    def linked(self, token: str) -> Approval:
        """The confirmation that a link is for, answered or not."""
        note_expiry(self._database, self._clock())
        request = request_by_link(self._database, secret_hash(token), self._clock())
        if request is None:
            raise NotFoundError("This link is not known. Open it exactly as it was sent.")
        return request

    def _theirs(self, decider: Caller, id: str) -> Approval:
        request = find_request(self._database, id, self._now_for(decider))
        if request.kind == "confirm":
            is_theirs = "operator" in decider.roles or _is_principal(decider, request)
        else:
            is_theirs = _stands_for(decider, request.delegate)
        if not is_theirs:
            raise ForbiddenError(f"The request {id} is for the {request.delegate} to decide, which this token is not.")
        return request

    def _now_for(self, decider: Caller) -> float:
        """The time, once the decider's role is checked and what has expired by then is written down."""
        decider.require("approver")
        note_expiry(self._database, now := self._clock())
        return now


def _stands_for(decider: Caller, delegate: str) -> bool:
    return "operator" in decider.roles or any(fnmatchcase(delegate, glob) for glob in decider.delegates)


def _is_principal(decider: Caller, request: Approval) -> bool:
    own = (decider.principal or {}).get("id")
    return own is not None and str(own) == request.principal_id


def _still_pending(request: Approval) -> Approval:
    if request.status != "pending":
        raise ConflictError("This link has expired." if request.status == "expired" else "This has been answered.")
    return request


def _notice(before: Approval, by: str, *, yes: bool) -> str | None:
    if before.status == "approved" and not yes:
        return f"It had been {_decided_text(before)}. Your rejection withdrew that before any call used it."
    if before.status != "pending" and before.decided_by != by:
        return f"It was already {_decided_text(before)}. Your decision is on record too."
    return None


def _too_late(before: Approval, record: ApprovalRecord) -> str:
    anew = "If the call is still wanted, the agent must ask anew."
    if before.status == "expired":
        return f"The request {before.id} has expired. Your decision is on record, but changed nothing. {anew}"
    state = f"is already {_decided_text(before)}"
    if before.status == "used":
        came = {"ran": "ran", "failed": "failed", "running": "is running"}.get(record.call_status or "", "was sent")
        state, anew = f"is already used: it was {_decided_text(before)}, and the call {came}", ""
    return f"The request {before.id} {state}. Your decision is on record, but changed nothing. {anew}".strip()


def _decided_text(request: Approval) -> str:
    answer = "rejected" if request.status == "rejected" else "approved"
    when = datetime.fromtimestamp(request.decided_at or 0, UTC)
    why = f" ({request.reason})" if request.reason else ""
    return f"{answer} by {request.decided_by} at {when:%Y-%m-%d %H:%M} UTC{why}"
