"""Sends each new request to its destinations. What is due stands in the log, so no restart or outage loses it."""

import logging
import secrets
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from rsta.config.file import ConfigFile
from rsta.core.approvals import Approval
from rsta.core.errors import ConfigError, StoreError
from rsta.gateway.announcing.notices import TIMEOUT, DeliveryError, Destination, Notice
from rsta.gateway.announcing.webhook import Webhook
from rsta.store.approvals import announce_at, claim_announcement, not_yet_told, note_told
from rsta.store.database import Database
from rsta.store.keys import secret_hash

if TYPE_CHECKING:
    from rsta.gateway.announcing.slack import SlackApp

logger = logging.getLogger(__name__)

_POLL, _LONGEST_PAUSE = 1.0, 300.0
_REST_PER_SECOND_LOST = 3


@dataclass(frozen=True)
class Routes:
    """Where one configuration has requests announced."""

    destinations: list[Destination]
    slack: "SlackApp | None" = None


def routes_of(file: ConfigFile, clock: Callable[[], float] = time.time) -> Routes:
    """Sends nothing. Raises ConfigError for a URL that Apprise cannot use, or if a library is missing."""
    settings = file.config.approvals
    destinations: list[Destination] = [Webhook(settings.webhook, settings.secret, clock)] if settings.webhook else []
    app = None
    try:
        if settings.slack:
            from rsta.gateway.announcing.slack import SlackApp, SlackChannel

            app = SlackApp(settings.slack)
            for delegate, channels in settings.slack.channels.items():
                destinations += [SlackChannel(app, delegate, channel) for channel in channels]
        for delegate, urls in settings.notify.items():
            from rsta.gateway.announcing.apprise_url import AppriseUrl

            try:
                destinations += [AppriseUrl(delegate, url) for url in urls]
            except ConfigError as error:
                raise ConfigError(file.at(("approvals", "notify", delegate), str(error))) from None
    except ImportError as error:
        advice = f"`notify` and `slack` need {error.name}. Install rsta with its extra `notify`."
        raise ConfigError(file.at(("approvals",), advice)) from None
    return Routes(destinations, app)


@dataclass
class _Progress:
    """How far this process has come with a request that not every destination has taken yet."""

    expires_at: float
    token: str | None = None
    """Of a confirmation's link, so that a retry carries the same one."""


class Announcer:
    """Delivers the requests that are due, in the background, and tries again where that fails."""

    def __init__(self, database: Database, routes: Routes, clock: Callable[[], float]) -> None:
        self.address: str | None = None
        """Where links lead."""
        self._database, self._clock = database, clock
        self._unfinished: dict[str, _Progress] = {}
        self._resting_until: dict[str, float] = {}
        self._woken, self._closed = threading.Event(), False
        self._thread = threading.Thread(target=self._work, name="rsta-announcer", daemon=True)
        self.use(routes)

    def use(self, routes: Routes) -> None:
        """From now on, announces by these routes."""
        self.routes = routes
        if routes.destinations and self._thread.ident is None:
            self._thread.start()

    @property
    def sends_links(self) -> bool:
        """Whether the principal can be sent the link of a confirmation."""
        return bool(self.address) and any(isinstance(one, Webhook) for one in self.routes.destinations)

    def wake(self) -> None:
        self._woken.set()

    def close(self) -> None:
        self._closed = True
        self.wake()
        if self._thread.is_alive():
            self._thread.join(1.0)

    def _work(self) -> None:
        while not self._closed:
            self._woken.wait(_POLL)
            self._woken.clear()
            with suppress(StoreError):  # it has been reported, and what is due stays due
                while not self._closed and self.routes.destinations and self._announce_one():
                    pass
            now = self._clock()
            self._unfinished = {id: one for id, one in self._unfinished.items() if one.expires_at > now}

    def _announce_one(self) -> bool:
        destinations = self.routes.destinations
        # The claim keeps other processes off it for as long as the deliveries may take.
        request = claim_announcement(self._database, self._clock, (2 + len(destinations)) * TIMEOUT, self._link_hash)
        if request is None:
            return False
        progress = self._progress(request)
        wanted = {one.target: one for one in destinations if one.takes(request)}
        can_be_sent = request.kind == "approval" or progress.token is not None
        is_done = can_be_sent
        # A confirmation that is claimed anew has a new link, which nobody has been sent.
        left = not_yet_told(self._database, request.id, wanted) if request.kind == "approval" else list(wanted)
        for target in left if can_be_sent else ():
            if self._closed or not self._send(wanted[target], request, progress.token):
                is_done = False
            elif len(left) > 1:
                note_told(self._database, request.id, target)
        if self._closed and not is_done:
            return False
        now = self._clock()
        pause = min(max(_POLL, now - request.created_at), _LONGEST_PAUSE)
        announce_at(self._database, request.id, None if is_done else now + pause)
        if is_done:
            del self._unfinished[request.id]
        return True

    def _progress(self, request: Approval) -> _Progress:
        return self._unfinished.setdefault(request.id, _Progress(request.expires_at))

    def _link_hash(self, request: Approval) -> str | None:
        """Gives a confirmation the token of its link, of which the log gets only the hash."""
        if request.kind != "confirm" or not self.sends_links:
            return None
        progress = self._progress(request)
        progress.token = progress.token or secrets.token_urlsafe(32)
        return secret_hash(progress.token)

    def _send(self, destination: Destination, request: Approval, token: str | None) -> bool:
        """A destination that has failed slowly rests, so that it cannot keep the others' approvers waiting."""
        started = time.monotonic()
        if started < self._resting_until.get(destination.target, 0.0):
            return False
        try:
            destination.send(Notice(request, self.address, token))
        except DeliveryError as error:
            problem, rest = str(error), error.retry_after
        except Exception as error:  # a library's fault must not end the thread; its text may quote a secret
            problem, rest = type(error).__name__, 0.0
        else:
            return True
        logger.warning("%s did not take %s (%s), and will be tried again.", destination.name, request.id, problem)
        now = time.monotonic()
        rest = min(max(rest, _REST_PER_SECOND_LOST * (now - started)), _LONGEST_PAUSE)
        self._resting_until[destination.target] = now + rest
        return False
