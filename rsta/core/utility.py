"""The operator's weights, and the utility of a finished trajectory."""

from pydantic import BaseModel, ConfigDict, Field

from rsta.core.requests import Outcome
from rsta.core.tools import Effect


class _Amounts(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Weights(_Amounts):
    completion: float = Field(default=1.0, gt=0)
    match: float = Field(default=0.5, ge=0)
    governance: float = Field(default=0.25, ge=0)
    service_gain: float = Field(default=0.0, ge=0)
    cost: float = Field(default=1.0, ge=0)
    delay: float = Field(default=1.0, ge=0)
    risk: float = Field(default=1.0, ge=0)
    violations: float = Field(default=2.0, ge=0)

    def utility(self, outcome: Outcome) -> float | None:
        """None if success is unknown: a missing outcome is not a failure."""
        if outcome.success is None:
            return None
        gains = sum(getattr(self, t) * (getattr(outcome, t) or 0.0) for t in ("match", "governance", "service_gain"))
        losses = sum(getattr(self, t) * (getattr(outcome, t) or 0.0) for t in ("cost", "delay", "risk", "violations"))
        return float(self.completion * outcome.success + gains - losses)


class Costs(_Amounts):
    """What each kind of oversight costs, as a share of one completed task."""

    verify: float = Field(default=0.05, ge=0)
    sandbox: float = Field(default=0.05, ge=0)
    ask: float = Field(default=0.08, ge=0)
    escalate: float = Field(default=0.15, ge=0)
    defer: float = Field(default=0.1, ge=0)


DEFAULT_LOSS: dict[Effect, float] = {"read": 0.0, "write": 0.5, "destructive": 2.0}
