"""Asks approvers in Slack, with buttons, and keeps the message true after a click. Needs the extra `notify`."""

from collections.abc import Callable, Mapping
from fnmatch import fnmatchcase
from functools import partial
from html import escape
from http.client import HTTPException

from slack_sdk import WebClient
from slack_sdk.errors import SlackApiError, SlackClientError
from slack_sdk.models.blocks import ActionsBlock, Block, ButtonElement, PlainTextObject, SectionBlock
from slack_sdk.signature import SignatureVerifier

from rsta.config.gateway import Slack
from rsta.core.approvals import Approval
from rsta.core.values import shorten, visible
from rsta.gateway.announcing.notices import TIMEOUT, DeliveryError, Notice

_escape = partial(escape, quote=False)  # &, < and > are Slack's control characters, and it decodes no other entity


class SlackApp:
    """The operator's Slack app: what it posts, and whether a callback is really from Slack."""

    def __init__(self, settings: Slack) -> None:
        self.approvers, self._verifier = settings.approvers, SignatureVerifier(settings.signing_secret)
        # Retries are the announcer's, which remembers them in the log.
        self._client = WebClient(settings.token, settings.api_url, timeout=int(TIMEOUT), retry_handlers=[])

    def is_signed(self, body: bytes, headers: Mapping[str, str]) -> bool:
        """With this app's secret, and within the last five minutes."""
        try:
            return self._verifier.is_valid_request(body, headers)
        except OverflowError:  # a timestamp with hundreds of digits
            return False

    def post(self, channel: str, notice: Notice) -> None:
        post = partial(self._client.chat_postMessage, channel=channel, unfurl_links=False, unfurl_media=False)
        _call(partial(post, text=_fallback(notice.request), blocks=_blocks(notice)))

    def update(self, channel: str, message_ts: str, notice: Notice) -> None:
        """Rewrites a message to show the request as it stands."""
        update = partial(self._client.chat_update, channel=channel, ts=message_ts)
        _call(partial(update, text=_fallback(notice.request), blocks=_blocks(notice)))

    def tell(self, channel: str, user: str, text: str) -> None:
        """Shows a note to one user alone."""
        tell = partial(self._client.chat_postEphemeral, channel=channel, user=user)
        _call(partial(tell, text="About your decision", blocks=[_section(_escape(shorten(visible(text), 600)))]))


class SlackChannel:
    """Gets the requests for approval of some delegates."""

    def __init__(self, app: SlackApp, delegate: str, channel: str) -> None:
        self._app, self._delegate, self.target = app, delegate, channel
        self.name = f"Slack's channel {channel}"

    def takes(self, request: Approval) -> bool:
        return request.kind == "approval" and fnmatchcase(request.delegate, self._delegate)

    def send(self, notice: Notice) -> None:
        self._app.post(self.target, notice)


def _call(method: Callable[[], object]) -> None:
    try:
        method()
    except SlackApiError as error:
        response = error.response
        headers = {name.lower(): str(value) for name, value in response.headers.items()}
        code, wait = str(response.get("error")), headers.get("retry-after", "")
        problem = code if code.isidentifier() else f"HTTP {response.status_code}"
        raise DeliveryError(problem, float(wait) if wait.isdecimal() else 0.0) from None
    except (SlackClientError, OSError, HTTPException) as error:
        raise DeliveryError(type(error).__name__) from None


def _fallback(request: Approval) -> str:
    """Slack reads this as markup, so it holds nothing of the call."""
    return "An agent's call needs approval" if request.status == "pending" else f"A request is {request.status}"


def _blocks(notice: Notice) -> list[Block]:
    """Plain text only: in it Slack finds no mention, link or markup."""
    request, (arguments, is_whole) = notice.request, notice.arguments(_escape)
    buttons = []
    if request.status == "pending":
        if is_whole:  # nobody should approve what they cannot see
            buttons.append(ButtonElement(text="Approve", action_id="approve", value=request.id, style="primary"))
        buttons.append(ButtonElement(text="Reject", action_id="reject", value=request.id, style="danger"))
    if notice.link:
        buttons.append(ButtonElement(text="Open the request", action_id="open", url=notice.link))
    blocks: list[Block] = [
        _section(_escape(shorten(f"{_standing(request)}: {visible(request.object)}", 300))),
        _section("\n".join(notice.about(_escape))),
        _section("\n".join(arguments) or "No arguments."),
    ]
    return [*blocks, ActionsBlock(elements=buttons)] if buttons else blocks


def _standing(request: Approval) -> str:
    if request.status in ("pending", "expired"):
        return "Approval needed" if request.status == "pending" else "Expired"
    return f"{'Rejected' if request.status == 'rejected' else 'Approved'} by {visible(request.decided_by or '')}"


def _section(text: str) -> SectionBlock:
    return SectionBlock(text=PlainTextObject(text=text, emoji=False))
