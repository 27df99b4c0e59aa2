"""The scorer's constants as a service's own log has measured them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from rsta.core.inventory import Candidate
from rsta.core.utility import Costs

_NEEDS = {"escalate": "approval", "ask": "confirm", "verify": "verify", "sandbox": "sandbox"}


def need_met_by(step: Candidate) -> str | None:
    """For a step that meets a rule by an approval, a confirmation, a check or a dry run: which of these."""
    if step.serves is None or step.unblocks is None or not step.requires or step.supplies:
        return None
    if step.mode == "defer":  # it waits for a request that is open
        return step.delegate.protocol if step.approval_id and step.delegate else None
    return None if step.mode == "ask" and step.missing else _NEEDS.get(step.mode)


@dataclass(frozen=True)
class Constants:
    """Each stands in for a default. One that the log does not show is absent."""

    costs: dict[str, float] = field(default_factory=dict)
    """By key of `Costs`."""
    unblocks: dict[str, dict[str, float]] = field(default_factory=dict)
    """By held tool and `need_met_by`, the chance that the call may go ahead afterwards."""

    def over(self, given: Costs) -> Costs:
        """With the measured costs, except those that the operator has changed."""
        default = Costs()
        unset = {name: cost for name, cost in self.costs.items() if getattr(given, name) == getattr(default, name)}
        return given.model_copy(update=unset) if unset else given

    def unblocks_after(self, step: Candidate, inventory: Sequence[Candidate]) -> float | None:
        if not self.unblocks or step.serves is None or (need := need_met_by(step)) is None:
            return None
        held = inventory[step.serves]
        return self.unblocks.get(held.tool or held.object or "", {}).get(need)

    def applied(self, inventory: Sequence[Candidate]) -> Sequence[Candidate]:
        """For scoring. The log keeps the defaults, so that any other model can rank the decision again."""
        if not self.unblocks:
            return inventory
        measured = (self.unblocks_after(step, inventory) for step in inventory)
        return [s if one is None else replace(s, unblocks=one) for s, one in zip(inventory, measured, strict=True)]
