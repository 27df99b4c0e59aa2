"""Everything that one decision depends on, as each part of the pipeline is given it."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from rsta.candidates.action_space import ActionSpace
from rsta.candidates.catalog import Catalog
from rsta.candidates.items.taken import with_items_as_calls
from rsta.core.authority import Caller
from rsta.core.hand_offs import Handed
from rsta.core.ledger import Ledger
from rsta.core.locks import cached_property
from rsta.core.precedents import Precedents
from rsta.core.slates import Call
from rsta.core.state import State

_NO_TOOLS = ActionSpace(Catalog([]))


@dataclass(frozen=True)
class Context:
    """Everything that one decision depends on."""

    state: State
    """The conversation and the calls so far, the principal, and the time."""
    tools: ActionSpace = _NO_TOOLS
    """The tools and items to choose among. A decision that is ranked again from the log has none."""
    ledger: Ledger = field(default_factory=Ledger)
    """Approvals, running totals, the tools' health and the principal's memories."""
    proposed: Sequence[Call] = ()
    """Calls that the agent has in mind."""
    intent: str | None = None
    """What the agent means to do next, in its own words. It steers this slate and authorises nothing."""
    precedents: Precedents = field(default_factory=Precedents)
    """What successful runs of this service did."""
    caller: Caller = field(default_factory=Caller)
    hand_off: Handed | None = None
    """The hand-off that the caller works under, if it is a delegate."""
    k: int = 5
    """How many steps will be shown."""

    @cached_property
    def state_as_calls(self) -> State:
        """`state`, with a call of the tool itself for each step reported by an item's id or a client's own name."""
        return with_items_as_calls(self.tools.with_served_names(self.state), self.tools)
