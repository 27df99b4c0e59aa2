"""What an agent sees. No type here has a field for a signal or a score."""

from typing import Any, Literal, TypeAlias

from pydantic import BaseModel, ConfigDict, Field

from rsta.core.tools import Effect, Kind

Mode: TypeAlias = Literal["act", "verify", "ask", "escalate", "sandbox", "defer", "abstain", "finish"]
CALLING_MODES = ("act", "verify", "sandbox")
ValueSource: TypeAlias = Literal[
    "principal", "profile", "result", "call", "enum", "default", "catalog", "proposal", "memory", "chat_model"
]
ApprovalStatus: TypeAlias = Literal["pending", "approved", "rejected", "expired", "used"]
HandOffStatus: TypeAlias = Literal["open", "done", "rejected", "unreachable", "garbled"]


def _empty(value: object) -> bool:
    return not value


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, use_attribute_docstrings=True)


class Call(_Frozen):
    """A tool or item with its arguments."""

    model_config = ConfigDict(extra="forbid")

    object: str
    parameters: dict[str, Any] = {}


class Delegate(_Frozen):
    id: str
    protocol: str
    partners: tuple[str, ...] = Field(default=(), exclude_if=_empty)
    """The critic, or the other voters."""

    @property
    def members(self) -> tuple[str, ...]:
        return self.id, *self.partners

    @property
    def key(self) -> str:
        """The same for one way of working: voters have no order."""
        return " ".join([self.protocol, *(sorted if self.protocol == "vote" else list)(self.members)])


class Missing(_Frozen):
    """A parameter that is not filled in."""

    type: str
    choices: list[Any] = Field(default=[], exclude_if=_empty)
    agent_writes: bool = Field(default=False, exclude_if=_empty)
    """It is a query, a text or an edit, which the agent composes and nobody is asked for."""
    value_schema: dict[str, Any] = Field(default={}, exclude_if=_empty)
    """The JSON Schema of a nested value, in short."""
    guesses: list[Any] = Field(default=[], exclude_if=_empty)
    """Values that may be right but are too unsure to fill in, the likeliest first."""


class Evidence(_Frozen):
    source: ValueSource
    label: str


class Request(_Frozen):
    """The state of a request for approval or confirmation."""

    id: str
    object: str
    status: ApprovalStatus
    delegate: str
    reason: str | None = Field(default=None, exclude_if=_empty)


class Part(_Frozen):
    """One call of a bundle or a fragment."""

    object: str
    parameters: dict[str, Any]
    tool: str | None = Field(default=None, exclude_if=_empty)
    missing: list[str] = Field(default=[], exclude_if=_empty)
    requires: list[str] = Field(default=[], exclude_if=_empty)


class Conflict(_Frozen):
    """An entry that the service placed higher than the principal's interest would."""

    object: str
    service_place: int
    place: int | None
    """None if it breaks a hard limit."""
    reason: str


class Intervention(_Frozen):
    """One next step."""

    id: str
    mode: Mode
    object: str | None
    parameters: dict[str, Any]
    delegate: Delegate | None
    kind: Kind
    effect: Effect | None
    reasons: list[str]
    confidence: float | None = Field(default=None, exclude_if=lambda value: value is None)
    """From 0 to 1: how often an entry like this is a right next step. It rests on public facts only."""
    tool: str | None = Field(default=None, exclude_if=_empty)
    """For an item, the tool that takes it."""
    missing: dict[str, Missing] = Field(default={}, exclude_if=_empty)
    """Required parameters that nothing in the trajectory fills."""
    evidence: dict[str, Evidence] = Field(default={}, exclude_if=_empty)
    """Where each filled parameter came from."""
    requires: list[str] = Field(default=[], exclude_if=_empty)
    """Names of the rules not yet met."""
    guards: Call | None = Field(default=None, exclude_if=_empty)
    """The call that this oversight protects."""
    question: str | None = Field(default=None, exclude_if=_empty)
    wait_seconds: int | None = Field(default=None, exclude_if=_empty)
    """For `defer`: when to look again."""
    approval_id: str | None = Field(default=None, exclude_if=_empty)
    """The request that the step waits for, or that has decided it."""
    steps: list[Part] = Field(default=[], exclude_if=_empty)
    """For a bundle or a fragment, its calls in order."""
    explanation: str | None = Field(default=None, exclude_if=_empty)
    """A sentence for the principal."""


class Slate(_Frozen):
    """The next steps, best first."""

    slate_id: str
    trajectory_id: str
    interventions: list[Intervention]
    warnings: list[str]
    approvals: list[Request] = Field(default=[], exclude_if=_empty)
    """This trajectory's requests that no call has used."""
    conflicts: list[Conflict] = Field(default=[], exclude_if=_empty)


class Run(_Frozen):
    """How a call through the gateway went."""

    status: Literal["ran", "held", "refused", "failed", "unknown"]
    trajectory_id: str
    result: Any
    """The upstream's structured content, else its text. Null if it gave no answer."""
    next: Slate | None
    message: str | None = Field(default=None, exclude_if=_empty)
    """What happened and what to do, unless the call simply ran."""
    requires: list[str] = Field(default=[], exclude_if=_empty)
    """Names of the rules that stopped it."""
    approval_id: str | None = Field(default=None, exclude_if=_empty)
    replayed: bool = Field(default=False, exclude_if=_empty)
    """This is the stored result of an earlier call, and nothing ran now."""
    content: list[dict[str, Any]] = []
    """The upstream's MCP content blocks."""
    is_error: bool = False


class HandOff(_Frozen):
    """How a step that was given to a delegate stands."""

    hand_off_id: str
    trajectory_id: str
    status: HandOffStatus
    delegate: Delegate
    object: str
    parameters: dict[str, Any]
    message: str
    """What to do next."""
    answer: Any = None
    """Once it is `done`."""
    waiting_for: dict[str, dict[str, Any]] = Field(default={}, exclude_if=_empty)
    """By delegate, the brief to pass on."""


class Description(_Frozen):
    """A tool or item in full."""

    object: str
    kind: Kind
    description: str
    effect: Effect
    effect_guessed: bool
    """True if the effect was inferred from the wording rather than declared."""
    input_schema: dict[str, Any] | None = Field(default=None, exclude_if=lambda schema: schema is None)
    attributes: dict[str, Any] = Field(default={}, exclude_if=_empty)


class Receipt(_Frozen):
    """Proof that an outcome is durably logged."""

    outcome_id: str
    trajectory_id: str
    duplicate: bool
    """True if this outcome was already logged, and so was not counted again."""
