"""One request's page: its whole story, and the form that decides it."""

import time
from contextlib import suppress
from typing import Annotated, Literal
from urllib.parse import quote

from fastapi import APIRouter, Form, Request, Response
from pydantic import BaseModel, ValidationError

from rsta.core.approvals import ApprovalRecord, call_key
from rsta.core.calls import CallAudit
from rsta.core.errors import ConflictError, NotFoundError, RequestError
from rsta.core.grants import Grant, GrantScope, amount_paths, values_at
from rsta.core.requests import advice
from rsta.core.values import shorten
from rsta.frontends.http.console.access import OWN_FORM, Approver, Visitor
from rsta.frontends.http.console.doubts import doubts_about
from rsta.frontends.http.console.inbox import reason_from
from rsta.frontends.http.console.pages import page, see
from rsta.frontends.http.console.timeline import TimelineEntry, happenings, sources_of
from rsta.gateway.approvals import MAX_REASON
from rsta.gateway.grants import GrantTerms, grant_id_for
from rsta.service import Service
from rsta.sources.tables.numerals import typed_numbers
from rsta.store.browsing import one_listed
from rsta.store.calls import audit_of, call_by_id
from rsta.store.endings import endings
from rsta.store.grants import find_grant
from rsta.store.log import Log

_PATH, _CHOICES = 40, 20


class DecisionForm(BaseModel):
    """What the form sends. `allow` approves, and makes a grant from the fields after `reason`."""

    answer: Literal["approve", "reject", "allow"]
    reason: str = ""
    scope: GrantScope = "trajectory"
    lasts: str = ""
    up_to: str = ""
    amount: str = ""
    most_calls: str = ""
    same: list[str] = []

    def terms(self) -> GrantTerms | None:
        if self.answer != "allow":
            return None
        up_to, most_calls = _number(self.up_to, "The limit"), _number(self.most_calls, "The number of calls")
        limit = {} if up_to is None else {"up_to": up_to, "amount": self.amount or None}
        terms = {"scope": self.scope, "lasts": self.lasts or None, "most_calls": most_calls, "same": self.same}
        try:
            return GrantTerms.model_validate(terms | limit)
        except ValidationError as error:
            raise RequestError(advice(GrantTerms, error.errors())) from None


def _number(text: str, what: str) -> float | None:
    if not (text := text.strip()):
        return None
    meanings = [] if "%" in text else typed_numbers(text)
    if len(meanings) > 1:
        raise RequestError(f"{text} could mean {meanings[0]:.15g} or {meanings[1]:.15g}. Type one of those.")
    if not meanings or meanings[0] <= 0:
        raise RequestError(f"{what} is a number above 0, not {shorten(text, 40)!r}. Leave it empty for none.")
    return meanings[0]


def request_pages(service: Service) -> APIRouter:
    """The page on which one request is read and decided."""
    routes, queue = APIRouter(), service.approval_queue

    @routes.get("/approvals/{id}")
    def one_request(request: Request, visitor: Approver, id: str) -> Response:
        return _story(service, request, visitor, queue.find(visitor.caller, id))

    @routes.post("/approvals/{id}", dependencies=[OWN_FORM])
    def decide(request: Request, visitor: Approver, id: str, form: Annotated[DecisionForm, Form()]) -> Response:
        yes, reason = form.answer != "reject", reason_from(form.reason)
        try:
            decided = queue.decide(visitor.caller, id, yes=yes, channel="console", reason=reason, grant=form.terms())
        except ConflictError as error:
            return _story(service, request, visitor, queue.find(visitor.caller, id), str(error), 409)
        if decided.notice:
            return _story(service, request, visitor, decided, decided.notice)
        return see(f"/approvals/{quote(id)}")

    return routes


def _story(
    service: Service, request: Request, visitor: Visitor, asked: ApprovalRecord, notice: str = "", status: int = 200
) -> Response:
    database, now = service.database, time.time()
    everything = happenings(Log(database), one_listed(database, asked.trajectory_id))
    # Other requests and their decisions may be for other approvers' eyes.
    path = [one for one in everything if one.at <= asked.created_at and one.kind not in ("request", "decision")]
    return page(
        request,
        "request",
        status,
        asked=asked,
        notice=notice,
        tool=service.sources.current(patient=False).tool(asked.object),
        evidence={name: sources_of(value, path) for name, value in asked.parameters.items()},
        doubts=doubts_about(service, asked),
        seen=_what_the_rules_saw(service, asked, path) if visitor.is_operator else None,
        sent=call_by_id(database, asked.call_id, now) if asked.call_id else None,
        ending=endings(database, service.config.weights, [asked.trajectory_id]).get(asked.trajectory_id),
        grant=_grant_of(service, asked, now),
        amounts=amount_paths(asked.parameters)[:_CHOICES],
        fixable=[name for name in asked.parameters if values_at(asked.parameters, name)][:_CHOICES],
        entries=path[-_PATH:],
        left_out=max(0, len(path) - _PATH),
        longest_reason=MAX_REASON,
    )


def _what_the_rules_saw(service: Service, asked: ApprovalRecord, path: list[TimelineEntry]) -> CallAudit | None:
    key, calls = call_key(asked.object, asked.parameters), (one.what for one in reversed(path) if one.kind == "call")
    held = next((call for call in calls if call_key(call.object, call.parameters) == key), None)
    return audit_of(service.database, held.id) if held else None


def _grant_of(service: Service, asked: ApprovalRecord, now: float) -> Grant | None:
    """The one that approved the request, or that was made from it."""
    with suppress(NotFoundError):
        return find_grant(service.database, asked.grant_id or grant_id_for(asked), now)
    return None
