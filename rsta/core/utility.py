"""The operator's weights, and the utility of a finished trajectory."""

from collections.abc import Mapping

from pydantic import BaseModel, ConfigDict, Field

from rsta.core.errors import RequestError
from rsta.core.requests import Outcome
from rsta.core.tools import Effect

LARGEST_TERM = 1_000_000
SHARES = ("match", "governance")
LOSSES = ("cost", "delay", "risk", "violations")
AMOUNTS = ("service_gain", *LOSSES)
TERMS = (*SHARES, *AMOUNTS)
"""All that counts towards utility besides success."""


def check_term(name: str, value: float) -> None:
    """Raises RequestError. One absurd value would outweigh everything else that is learned from."""
    least = -LARGEST_TERM if name == "service_gain" else 0
    most = 1 if name in SHARES else LARGEST_TERM
    if least <= value <= most:
        return
    remedy = "Give it in a larger unit."
    if name in SHARES:
        remedy = "Give it as a share, such as 0.8."
    elif value < 0 and name in LOSSES:
        remedy = "It is subtracted, so give it without the minus; a gain is `service_gain`."
    raise RequestError(f"`{name}` must be from {least:,} to {most:,}, not {value:.10g}. {remedy}")


class _Amounts(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Weights(_Amounts):
    """What each term of a trajectory's utility counts for."""

    completion: float = Field(default=1.0, gt=0)
    """Success is worth this much."""
    match: float = Field(default=0.5, ge=0)
    """How well the result fits what was asked. It counts in outcomes, not in a slate's scores."""
    governance: float = Field(default=0.25, ge=0)
    """How well the steps kept to the proper process. It counts in outcomes, not in a slate's scores."""
    service_gain: float = Field(default=0.0, ge=0)
    """What the service itself gained. It counts in outcomes, not in a slate's scores."""
    cost: float = Field(default=1.0, ge=0)
    """Multiplies an outcome's `cost`, and all `costs` but `defer`."""
    delay: float = Field(default=1.0, ge=0)
    """Multiplies an outcome's `delay`, and the cost of `defer`."""
    risk: float = Field(default=1.0, ge=0)
    """Multiplies an outcome's `risk`, and a call's expected loss."""
    violations: float = Field(default=2.0, ge=0)
    """Each broken rule costs this much."""

    def utility(self, outcome: Outcome) -> float | None:
        """None if success is unknown: a missing outcome is not a failure."""
        if outcome.success is None:
            return None
        return self.completion * outcome.success + self.weigh({name: getattr(outcome, name) or 0.0 for name in TERMS})

    def weigh(self, terms: Mapping[str, float]) -> float:
        """What the terms besides success add to the utility."""
        total = 0.0
        for name, value in terms.items():
            if name in TERMS:
                total += getattr(self, name) * (-value if name in LOSSES else value)
        return total


class Costs(_Amounts):
    """What each kind of oversight costs, as a share of one completed task."""

    verify: float = Field(default=0.05, ge=0)
    """Running a check."""
    sandbox: float = Field(default=0.05, ge=0)
    """Making a dry run."""
    ask: float = Field(default=0.08, ge=0)
    """Putting a question to the principal."""
    escalate: float = Field(default=0.15, ge=0)
    """Getting an approval."""
    defer: float = Field(default=0.1, ge=0)
    """Waiting."""


DEFAULT_LOSS: dict[Effect, float] = {"read": 0.0, "write": 0.5, "destructive": 2.0}
