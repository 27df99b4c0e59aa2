"""Posts requests to the operator's webhook, signed as Standard Webhooks has it."""

import base64
import binascii
import hmac
from collections.abc import Callable
from contextlib import suppress

from rsta.core.approvals import Approval
from rsta.core.values import JsonObject, compact
from rsta.gateway.announcing.notices import TIMEOUT, DeliveryError, Notice
from rsta.store.keys import secret_hash


class Webhook:
    """Gets every request. It alone gets confirmations, whose links are for the principal."""

    name = "The webhook"

    def __init__(self, url: str, secret: str | None, clock: Callable[[], float]) -> None:
        self.target, self._secret, self._clock = url, secret, clock

    def takes(self, request: Approval) -> bool:
        return True

    def send(self, notice: Notice) -> None:
        import httpx2

        request, token = notice.request, notice.token
        event: JsonObject = {"type": f"{request.kind}.requested", "request": request.model_dump(exclude_none=True)}
        if token:
            event["link"] = notice.link
        id = f"{request.id}-{secret_hash(token)[:8]}" if token else request.id
        body, sent_at = compact(event), str(int(self._clock()))
        headers = {"content-type": "application/json", "webhook-id": id, "webhook-timestamp": sent_at}
        if self._secret:
            headers["webhook-signature"] = _signature(self._secret, f"{id}.{sent_at}.{body}")
        try:
            with httpx2.stream("POST", self.target, content=body, headers=headers, timeout=TIMEOUT) as sent:
                if not sent.is_success:
                    raise DeliveryError(f"HTTP {sent.status_code}")
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            raise DeliveryError(type(error).__name__) from None  # its text quotes the address, which is often a secret


def _signature(secret: str, signed: str) -> str:
    key = secret.encode()
    if secret.startswith("whsec_"):
        with suppress(binascii.Error):
            key = base64.b64decode(secret.removeprefix("whsec_") + "==")
    return "v1," + base64.b64encode(hmac.digest(key, signed.encode(), "sha256")).decode()
