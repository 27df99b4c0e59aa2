"""A call that came to the gateway, as the log keeps it."""

from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from rsta.core.state import Step
from rsta.core.tools import Effect
from rsta.core.values import JsonObject

CallStatus: TypeAlias = Literal["running", "ran", "failed", "unknown", "unsent", "held", "refused"]
Verdict: TypeAlias = Literal["clear", "held", "refused", "invalid"]
"""What the rules said. An `invalid` call never reached them."""

COUNTED: tuple[CallStatus, ...] = ("running", "ran", "unknown")
"""Calls that have, or may have, taken effect."""


@dataclass(frozen=True)
class CallAudit:
    """What the rules saw and said. The log stores these fields, so a new one needs a default."""

    caller_id: str
    principal: JsonObject = field(default_factory=dict)
    verified: JsonObject | None = None
    signals: JsonObject = field(default_factory=dict)
    rules: list[str] = field(default_factory=list)
    message: str = ""
    notes: list[str] = field(default_factory=list)
    intervention_id: str | None = None
    config_hash: str = ""
    trace_id: str | None = None
    delegate: str | None = None
    """Who made the call, under a hand-off."""

    @property
    def counted_for(self) -> JsonObject:
        """The principal whose totals the call adds to: a request must not move it under another key."""
        return self.principal if self.verified is None else self.principal | self.verified


@dataclass(frozen=True)
class LoggedCall:
    """A call that came to the gateway, with how it was ruled on and how it went."""

    id: int
    trajectory_id: str
    created_at: float
    settled_at: float
    object: str
    parameters: JsonObject
    effect: Effect | None
    status: CallStatus
    verdict: Verdict
    step: Step | None = None
    """None unless it was sent."""

    @property
    def shadowed(self) -> bool:
        """It went ahead only because the rules were in shadow."""
        return self.verdict != "clear" and self.status not in ("held", "refused")
