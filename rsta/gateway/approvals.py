"""Where people decide requests. It needs only the log, so the command line works while no server runs."""

import time
from collections.abc import Callable
from fnmatch import fnmatchcase
from functools import partial

from rsta.core.approvals import Approval, Channel
from rsta.core.authority import Caller
from rsta.core.errors import ConflictError, ForbiddenError, NotFoundError, RequestError
from rsta.core.values import flaw
from rsta.store.approvals import (
    decide,
    decide_now,
    find_request,
    newest_requests,
    note_expiry,
    request_by_link,
)
from rsta.store.database import Database
from rsta.store.keys import secret_hash

MAX_REASON = 2_000


class ApprovalQueue:
    """Lists the requests that wait for a person, and records their decisions."""

    def __init__(self, database: Database, clock: Callable[[], float] = time.time) -> None:
        self._database, self._clock = database, clock

    def listed(self, decider: Caller, *, pending_only: bool, limit: int) -> list[Approval]:
        """Newest first."""
        decider.require("approver")
        note_expiry(self._database, self._clock())
        is_theirs = partial(_is_for, decider)
        return newest_requests(self._database, self._clock(), is_theirs, pending_only=pending_only, limit=limit)

    def find(self, decider: Caller, id: str) -> Approval:
        decider.require("approver")
        note_expiry(self._database, self._clock())
        request = find_request(self._database, id, self._clock())
        if not _is_for(decider, request):
            raise ForbiddenError(f"The request {id} is for the {request.delegate} to decide, which this token is not.")
        return request

    def decide(self, decider: Caller, id: str, *, yes: bool, channel: Channel, reason: str | None) -> Approval:
        """The decision is on disk when this returns."""
        request = self.find(decider, id)
        own = request.caller_id == decider.id or (request.kind == "approval" and _is_principal(decider, request))
        if own and yes and channel != "command":
            raise ForbiddenError("Nobody approves a call that was made by or for them. Another approver has to.")
        if len(reason or "") > MAX_REASON or flaw([reason, decider.id]):
            raise RequestError(f"A reason is valid Unicode, and at most {MAX_REASON:,} characters. Shorten it.")
        return decide_now(self._database, id, self._clock, yes=yes, by=decider.id, channel=channel, reason=reason)

    def answer_form(self, caller: Caller, id: str, *, yes: bool) -> None:
        """Counts only from the client that made the call, and for a confirmation that may come this way."""
        request = find_request(self._database, id, self._clock())
        if request.caller_id == caller.id and "elicitation" in request.accept:
            by = request.principal_id or "principal"
            decide_now(self._database, id, self._clock, yes=yes, by=by, channel="elicitation")

    def linked(self, token: str) -> Approval:
        note_expiry(self._database, self._clock())
        request = request_by_link(self._database, secret_hash(token), self._clock())
        if request is None:
            raise NotFoundError("This link is not known. Open it exactly as it was sent.")
        if request.status != "pending":
            raise ConflictError("This link has expired." if request.status == "expired" else "This has been answered.")
        return request

    def answer_link(self, token: str, *, yes: bool) -> Approval:
        """Of two answers at once, the second finds the request changed and is refused."""
        request = self.linked(token)
        by = request.principal_id or "principal"
        return decide(self._database, request, self._clock(), yes=yes, by=by, channel="link", reason=None)


def _is_for(decider: Caller, request: Approval) -> bool:
    if "operator" in decider.roles:
        return True
    if request.kind == "confirm":
        return _is_principal(decider, request)
    return any(fnmatchcase(request.delegate, glob) for glob in decider.delegates)


def _is_principal(decider: Caller, request: Approval) -> bool:
    own = (decider.principal or {}).get("id")
    return own is not None and str(own) == request.principal_id
