"""What the service knows of a trajectory beyond what its agent has told it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from rsta.core.approvals import Approval
from rsta.core.grants import Grant
from rsta.core.memories import Memory
from rsta.core.state import State
from rsta.core.values import JsonObject

HEALTH = "health"
HEALTH_FIELDS = ("calls", "error_rate", "failures_in_a_row", "latency")


@dataclass(frozen=True, slots=True)
class Health:
    """How one tool's latest calls through the gateway went."""

    calls: int = 0
    error_rate: float = 0.0
    failures_in_a_row: int = 0
    latency: float = 0.0
    """The median, in seconds."""
    retry_at: float = 0.0
    """When a pause that the upstream asked for ends."""

    def as_signal(self) -> JsonObject:
        return {name: getattr(self, name) for name in HEALTH_FIELDS}


@dataclass(frozen=True, slots=True)
class TotalIncrement:
    """What one call adds to one running total."""

    definition: str
    key: str
    amount: float


@dataclass(frozen=True)
class Ledger:
    """The service's own records that bear on a decision: witnessed calls, approvals, totals, health and memories."""

    witnessed: State | None = None
    """If given, the only calls that count for a rule: those that the gateway saw."""
    enforcing: bool = False
    """The call is about to run, so only a recorded yes counts."""
    approvals: Sequence[Approval] = ()
    """This caller's requests for this principal that still bear on a call."""
    grants_for: Callable[[str, JsonObject], Sequence[Grant]] = lambda object, parameters: ()
    """The grants in force here that have room for a call, oldest first."""
    total: Callable[[str, str, float], float] = lambda definition, key, since: 0.0
    health: Mapping[str, Health] = field(default_factory=dict)
    runs: Callable[[str], bool] = lambda object: False
    """Whether the gateway can run a tool."""
    memories: Sequence[Memory] = ()
    """Of this principal."""
