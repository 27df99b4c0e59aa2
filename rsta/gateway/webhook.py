"""Tells people of new requests. What is due stands in the log, so a restart or a dead receiver loses nothing."""

import base64
import binascii
import hmac
import logging
import secrets
import threading
from collections.abc import Callable
from contextlib import suppress

from rsta.config.gateway import Approvals
from rsta.core.approvals import Approval
from rsta.core.errors import StoreError
from rsta.core.values import JsonObject, compact
from rsta.store.approvals import announce_at, claim_announcement
from rsta.store.database import Database
from rsta.store.keys import secret_hash

logger = logging.getLogger(__name__)

_TIMEOUT, _POLL = 10.0, 1.0
_LONGEST_PAUSE = 300.0


class Announcer:
    """Posts new approval requests to the operator's webhook, in the background."""

    def __init__(self, database: Database, settings: Approvals, clock: Callable[[], float]) -> None:
        self.address: str | None = None
        """Where links lead."""
        self._database, self._settings, self._clock = database, settings, clock
        self._tokens: dict[str, str] = {}
        """Of links that are not yet delivered, so that a retry carries the same one."""
        self._woken, self._closed = threading.Event(), False
        self._thread = threading.Thread(target=self._work, name="rsta-webhook", daemon=True)
        self.use(settings)

    def use(self, settings: Approvals) -> None:
        """From now on, announces as these settings say."""
        self._settings = settings
        if settings.webhook and self._thread.ident is None:
            self._thread.start()

    @property
    def sends_links(self) -> bool:
        return bool(self._settings.webhook and self.address)

    def wake(self) -> None:
        self._woken.set()

    def close(self) -> None:
        self._closed = True
        self.wake()
        if self._thread.is_alive():
            self._thread.join(1.0)

    def _work(self) -> None:
        while True:
            self._woken.wait(_POLL)
            self._woken.clear()
            with suppress(StoreError):  # it has been reported, and what is due stays due
                while not self._closed and self._announce_one():
                    pass
            if self._closed:
                return

    def _announce_one(self) -> bool:
        # The claim keeps other processes off it for as long as the delivery may take.
        request = claim_announcement(self._database, self._clock, 3 * _TIMEOUT, self._link_hash)
        if request is None:
            return False
        token = self._tokens.get(request.id)
        delivered = (request.kind == "approval" or token is not None) and self._post(request, token)
        if self._closed and not delivered:
            return False
        now = self._clock()
        pause = min(max(_POLL, now - request.created_at), _LONGEST_PAUSE)
        announce_at(self._database, request.id, None if delivered else now + pause)
        if delivered:
            self._tokens.pop(request.id, None)
        return True

    def _link_hash(self, request: Approval) -> str | None:
        """Gives a confirmation the token of its link, of which the log gets only the hash."""
        if request.kind != "confirm" or not self.address:
            return None
        return secret_hash(self._tokens.setdefault(request.id, secrets.token_urlsafe(32)))

    def _post(self, request: Approval, token: str | None) -> bool:
        import httpx2

        event: JsonObject = {"type": f"{request.kind}.requested", "request": request.model_dump(exclude_none=True)}
        if token:
            event["link"] = f"{(self.address or '').rstrip('/')}/confirm/{token}"
        id = f"{request.id}-{secret_hash(token)[:8]}" if token else request.id
        body, sent_at = compact(event), str(int(self._clock()))
        headers = {"content-type": "application/json", "webhook-id": id, "webhook-timestamp": sent_at}
        if secret := self._settings.secret:
            headers["webhook-signature"] = _signature(secret, f"{id}.{sent_at}.{body}")
        try:
            with httpx2.stream(
                "POST", self._settings.webhook or "", content=body, headers=headers, timeout=_TIMEOUT
            ) as sent:
                problem = None if sent.is_success else f"HTTP {sent.status_code}"
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            problem = type(error).__name__  # its text quotes the address, which is often a secret
        if problem:
            logger.warning("The webhook did not take %s (%s), and will be tried again.", request.id, problem)
        return problem is None


def _signature(secret: str, signed: str) -> str:
    """As Standard Webhooks has it."""
    key = secret.encode()
    if secret.startswith("whsec_"):
        with suppress(binascii.Error):
            key = base64.b64decode(secret.removeprefix("whsec_") + "==")
    return "v1," + base64.b64encode(hmac.digest(key, signed.encode(), "sha256")).decode()
