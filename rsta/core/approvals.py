"""A request that a person approve or confirm one exact call."""

from typing import Any, Literal, TypeAlias

from pydantic import BaseModel, ConfigDict

from rsta.core.calls import CallStatus
from rsta.core.slates import ApprovalStatus, Request
from rsta.core.values import Json, JsonObject, canonical, digest

ApprovalKind: TypeAlias = Literal["approval", "confirm"]
Channel: TypeAlias = Literal["command", "rest", "console", "link", "elicitation", "claim", "slack", "grant"]


def call_key(object: str, parameters: JsonObject) -> str:
    """The same for calls that are equal as JSON."""
    return digest(canonical([object, _whole_numbers(parameters)]))


def _whole_numbers(value: Json) -> Json:
    if isinstance(value, dict):
        return {key: _whole_numbers(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [_whole_numbers(inner) for inner in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value


class Approval(BaseModel):
    """A request that a person approve or confirm one call, and what became of it.

    Times are seconds since the epoch.
    """

    model_config = ConfigDict(frozen=True, use_attribute_docstrings=True)

    id: str
    kind: ApprovalKind
    """`approval` is for `delegate` to decide, and `confirm` for the principal."""
    status: ApprovalStatus
    object: str
    parameters: dict[str, Any]
    rules: list[str]
    reasons: list[str]
    delegate: str
    accept: list[str] = []
    """For a confirmation, the ways in which it may come."""
    caller_id: str
    principal_id: str | None
    trajectory_id: str
    created_at: float
    expires_at: float
    decided_at: float | None = None
    decided_by: str | None = None
    channel: Channel | None = None
    """How the decision came. A `claim` is the agent's word that the principal said yes."""
    reason: str | None = None
    """The decider's. The agent sees it."""
    call_id: int | None = None
    """The call that used it."""
    grant_id: str | None = None
    """The grant that approved it, if no person did."""

    def public(self) -> Request:
        return Request(id=self.id, object=self.object, status=self.status, delegate=self.delegate, reason=self.reason)


class ApprovalDecision(BaseModel):
    """One yes or no to a request."""

    model_config = ConfigDict(frozen=True, use_attribute_docstrings=True)

    approval_id: str
    yes: bool
    decided_at: float
    decided_by: str | None
    channel: Channel | None
    reason: str | None
    counted: bool
    """False if it changed nothing, because the request had been decided or used, or had expired."""


class ApprovalRecord(Approval):
    """A request with its whole story, for whoever decides."""

    decisions: list[ApprovalDecision] = []
    """Every decision on it, in order."""
    earlier: list[ApprovalDecision] = []
    """The last decisions on earlier requests for the same tool and arguments, in order."""
    call_status: CallStatus | None = None
    """What came of the call that used it: `running`, `ran`, `failed` or `unknown`."""
