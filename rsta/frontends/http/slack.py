"""Takes the clicks on Approve and Reject that Slack sends. Its signature stands in for a token."""

import logging
import time
from contextlib import suppress
from typing import TYPE_CHECKING
from urllib.parse import parse_qs

from fastapi import APIRouter, BackgroundTasks, HTTPException, Request, Response
from pydantic import BaseModel, ValidationError
from starlette.concurrency import run_in_threadpool

from rsta.core.approvals import Approval
from rsta.core.authority import Caller
from rsta.core.errors import ForbiddenError, RequestError
from rsta.core.telemetry.metrics import count
from rsta.frontends.http.guard import SLACK_PATH
from rsta.gateway.announcing.notices import DeliveryError, Notice
from rsta.service import Service

if TYPE_CHECKING:
    from rsta.gateway.announcing.slack import SlackApp

logger = logging.getLogger(__name__)

_ANSWERS = {"approve": True, "reject": False}


class _User(BaseModel):
    id: str


class _Message(BaseModel):
    channel_id: str
    message_ts: str


class _Button(BaseModel):
    action_id: str
    value: str = ""


class _Click(BaseModel):
    """As much of Slack's `block_actions` payload as is needed."""

    user: _User
    container: _Message
    actions: tuple[_Button]


def slack_routes(service: Service) -> APIRouter:
    """The route that the Slack app names as its request URL."""
    routes = APIRouter()

    @routes.post(SLACK_PATH, include_in_schema=False)
    async def take_click(request: Request, afterwards: BackgroundTasks) -> Response:
        app, body = service.announcer.routes.slack, await request.body()
        if app is None:
            raise HTTPException(404, "This service has no `approvals.slack`.")
        if not app.is_signed(body, request.headers):
            count("refusals", reason="signature")
            raise HTTPException(401, "This is not signed with `approvals.slack.signing_secret`, or is too old.")
        # Slack wants a 200 for whatever it sends, such as a click on the link, and within 3 seconds.
        if (click := _click_in(body)) and click.actions[0].action_id in _ANSWERS:
            standing, note = await run_in_threadpool(_decide, service, app, click)
            notice = Notice(standing, service.announcer.address) if standing else None
            afterwards.add_task(_reply, app, click, notice, note)
        return Response()

    return routes


def _click_in(body: bytes) -> _Click | None:
    try:
        return _Click.model_validate_json(parse_qs(body.decode()).get("payload", [""])[0])
    except ValidationError:
        return None


def _decide(service: Service, app: "SlackApp", click: _Click) -> tuple[Approval | None, str | None]:
    """The request as it now stands, if the user may see it; and what to tell them."""
    (button,), queue, standing = click.actions, service.approval_queue, None
    try:
        approver = _approver(service, app, click.user.id)
    except ForbiddenError as error:
        logger.warning("A click in Slack decided nothing. %s", error)
        return None, str(error)
    try:
        decided = queue.decide(approver, button.value, yes=_ANSWERS[button.action_id], channel="slack", reason=None)
    except RequestError as error:
        with suppress(RequestError):
            standing = queue.find(approver, button.value)
        return standing, str(error)
    return decided, decided.notice


def _approver(service: Service, app: "SlackApp", user_id: str) -> Caller:
    """A Slack user decides as the holder of a key, so that one place says who may decide what."""
    if (name := app.approvers.get(user_id)) is None:
        raise ForbiddenError(f"The Slack user {user_id} is not among `approvals.slack.approvers`.")
    if (approver := service.keys.approver_named(name, time.time())) is None:
        raise ForbiddenError(f"The Slack user {user_id} decides as {name}, who has no active approver's key.")
    return approver


def _reply(app: "SlackApp", click: _Click, standing: Notice | None, note: str | None) -> None:
    message = click.container
    try:
        if note:
            app.tell(message.channel_id, click.user.id, note)
        if standing and standing.request.status != "pending":
            app.update(message.channel_id, message.message_ts, standing)
    except DeliveryError as error:
        logger.warning("Slack did not take the answer to a click (%s). Any decision stands.", error)
