"""What a person is told of a request, and what every destination has in common."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Protocol, TypeAlias

from rsta.core.approvals import Approval
from rsta.core.values import shorten, visible, visible_json

TIMEOUT = 10.0
"""Seconds for one delivery."""
ROOM = 3_000
"""Characters for the arguments, which is what one block of a Slack message holds."""
_SHORT = 200
_LEFT_OUT = "Not all of the call fits here. Open the request to see it."

Escape: TypeAlias = Callable[[str], str]


class DeliveryError(Exception):
    """A destination did not take a notice. The message holds no address or token, so it can be logged."""

    def __init__(self, problem: str, retry_after: float = 0.0) -> None:
        super().__init__(problem)
        self.retry_after = retry_after


@dataclass(frozen=True)
class Notice:
    """A request as it is announced. Its call is the log's, so what is redacted is masked."""

    request: Approval
    address: str | None
    """Where people reach the service, if they can."""
    token: str | None = None
    """Of a confirmation's one-time link."""

    @property
    def link(self) -> str | None:
        path = f"/confirm/{self.token}" if self.token else f"/console/approvals/{self.request.id}"
        return self.address.rstrip("/") + path if self.address else None

    @property
    def how_to_decide(self) -> str:
        """For a notice without a link."""
        return f"Decide with: rsta approvals approve {self.request.id}, or reject."

    def about(self, escape: Escape) -> list[str]:
        """Lines on why the call is held, who made it, and until when it can be decided."""
        request = self.request
        reasons = " ".join(request.reasons)
        asker = " for ".join(escape(_brief(name, 60)) for name in (request.caller_id, request.principal_id) if name)
        until = datetime.fromtimestamp(request.expires_at, UTC)
        return [
            escape(_brief(reasons, 350)),
            f"Asked by {asker}. For {escape(_brief(request.delegate, 60))} to decide by {until:%Y-%m-%d %H:%M} UTC.",
        ]

    def arguments(self, escape: Escape) -> tuple[list[str], bool]:
        """A line for each argument, within `ROOM`; and whether that is the whole call.

        Values are JSON with nothing invisible, so that none can pass for another line.
        """
        pairs = [
            (name if re.fullmatch(r"\w+", name, re.ASCII) else visible_json(name), visible_json(value))
            for name, value in self.request.parameters.items()
        ]
        if sum(len(name) + len(value) for name, value in pairs) <= ROOM:
            lines = [f"{escape(name)}: {escape(value)}" for name, value in pairs]
            if len("\n".join(lines)) <= ROOM:
                return lines, True
        lines, left = [], ROOM - len(_LEFT_OUT)
        for name, value in pairs:  # each is cut, so that a long one does not push out the amount after it
            line = f"{escape(shorten(name, _SHORT))}: {escape(shorten(value, _SHORT))}"
            if (left := left - len(line) - 1) < 0:
                break
            lines.append(line)
        return [*lines, _LEFT_OUT], False


class Destination(Protocol):
    """One place where requests are announced."""

    @property
    def name(self) -> str:
        """For the log, so without secrets."""

    @property
    def target(self) -> str:
        """The same for the same place, also after an edit of the configuration. It may be a secret."""

    def takes(self, request: Approval) -> bool: ...

    def send(self, notice: Notice) -> None:
        """Raises DeliveryError."""


def _brief(text: str, limit: int) -> str:
    return shorten(visible(text), limit)
