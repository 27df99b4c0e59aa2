"""The stage that adds steps which span others: a bundle, remembered fragments, or a question before any of them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from rsta.candidates.context import Context
from rsta.config.schema import Config
from rsta.core.inventory import Candidate, Inventory, Score
from rsta.core.state import State
from rsta.principal.brief import Brief
from rsta.principal.bundles.assembly import Assembler
from rsta.principal.routines import fragments
from rsta.principal.scoring import Tier
from rsta.principal.slates import named_by
from rsta.principal.stages.bundling import best_acts, with_bundle, with_question
from rsta.principal.stages.remembering import taken_by
from rsta.principal.stages.shortlist import Shortlist, ShortlistedInventory


@dataclass(frozen=True)
class ComposeStage:
    """Adds bundles and remembered fragments to the inventory.

    Comes after oversight, so that the rules have seen each part of a bundle.
    """

    config: Config
    score: Callable[[Inventory, Context], Sequence[Score]]
    """Tells which tool is likeliest to take the items."""

    def apply(self, inventory: Inventory, context: Context) -> Inventory:
        if not isinstance(inventory, ShortlistedInventory):
            return inventory
        return replace(inventory, candidates=self._composed(inventory, context))

    def _composed(self, inventory: ShortlistedInventory, context: Context) -> list[Candidate]:
        shortlist, steps, state = inventory.shortlist, inventory.candidates, context.state_as_calls
        brief, memories, settings = shortlist.brief, context.ledger.memories, self.config.memory
        if brief and brief.question:
            return with_question(steps, brief.question, "That preference was never stated or seen", bundle=False)
        if shortlist.impasse:
            return with_question(steps, shortlist.impasse, "Nothing of that kind keeps every limit", bundle=False)
        if brief and shortlist.slots:
            steps = _bundled(steps, self.score(inventory, context), shortlist, brief, state)
        if settings and memories:
            steps = steps + fragments(steps, state, memories, settings.fragments, shortlist.action_space.tool)
        return steps


def _bundled(
    steps: list[Candidate], scores: Sequence[Score], shortlist: Shortlist, brief: Brief, state: State
) -> list[Candidate]:
    items, verdicts, tool_of = shortlist.judged.items, shortlist.judged.verdicts, shortlist.action_space.tool
    best = best_acts(steps, scores)
    acts = {at: best[item.id] for at, item in enumerate(items) if item.id in best}
    known = {item.id: item for item in items}
    made = (step for _, step in state.steps if not step.failed)
    made = (s for s in made if taken_by(s.object, tool.effect if (tool := tool_of(s.object)) else "write"))
    ids = {item.id for step in made for item in named_by(step.parameters | {"id": step.object}, known)}
    taken = {at for at, item in enumerate(items) if item.id in ids}
    # What only the principal's own limits rule out stays, so that the question can name those limits.
    open_to = {*acts, *taken, *(at for at, one in enumerate(verdicts) if one.tier == Tier.BREAKS_A_LIMIT)}
    slots = [replace(slot, members=[at for at in slot.members if at in open_to]) for slot in shortlist.slots]
    assembled = Assembler(items, verdicts, brief, taken).assemble(slots)
    if assembled.question:
        return with_question(steps, assembled.question, "No bundle keeps every limit", bundle=True)
    return with_bundle(steps, assembled, acts, tool_of)
