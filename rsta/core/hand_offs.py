"""A step that was given to a delegate, as the log keeps it. A new field needs a default."""

from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from rsta.core.slates import Delegate, HandOffStatus
from rsta.core.values import Json, JsonObject

LEAD = "lead"
"""The agent whose trajectory it is."""
Failure: TypeAlias = Literal["unreachable", "garbled"]


@dataclass(frozen=True)
class HandOffTurn:
    """One delegate's contribution to a hand-off, or its failure to make one."""

    by: str
    kind: Literal["answer", "vote", "accept", "object"] | Failure
    value: Json = None
    """The answer; whose answer the vote is for; or the reason."""


@dataclass(frozen=True)
class Handed:
    """A step that was handed off, with the turns taken on it so far."""

    id: str
    trajectory_id: str
    slate_id: str
    delegate: Delegate
    tool: str
    parameters: JsonObject
    created_at: float
    until: float
    """While it is open its deadline, and then when it ended."""
    owner_id: str
    """The caller whose trajectory it is."""
    opener_id: str
    verified: JsonObject | None
    """The owner's authority, which is all that a delegate has."""
    chain: list[str] = field(default_factory=list)
    """The delegates who handed it down, outermost first."""
    parent_id: str | None = None
    note: str = ""
    status: HandOffStatus = "open"
    turns: list[HandOffTurn] = field(default_factory=list)
    made: list[str] = field(default_factory=list)
    """The `call_key` of each call made under it."""

    def status_at(self, now: float) -> HandOffStatus:
        return "unreachable" if self.status == "open" and self.until < now else self.status

    @property
    def absent(self) -> list[str]:
        return [turn.by for turn in self.turns if turn.kind == "unreachable"]
