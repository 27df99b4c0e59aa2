"""The start of the pipeline: retrieves tools and items, fills in their parameters, and lists the calls they allow."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from rsta.candidates.action_space import ActionSpace
from rsta.candidates.acts import acts_of
from rsta.candidates.catalog import Catalog
from rsta.candidates.context import Context
from rsta.candidates.grounding.calls import blank_grounding, ground, read_ahead
from rsta.candidates.indexer import Indexer
from rsta.candidates.items.acts import with_item_acts, with_items_at_hand
from rsta.candidates.items.finding import FoundItem, find_items
from rsta.candidates.proposals import with_proposals
from rsta.candidates.reads import with_reads
from rsta.candidates.retrieval import Retrieval
from rsta.candidates.sources import Sources
from rsta.core.inventory import Inventory
from rsta.core.protocols import Preranker, ValueScorer
from rsta.core.retrieved import Grounding, Matched, Narrowed, Retrieved, ToolShortlist
from rsta.core.state import State, Step
from rsta.core.telemetry.spans import stage
from rsta.core.tools import Tool

RETRIEVED_ITEMS = 12


@dataclass(frozen=True)
class ItemChoice:
    """The items worth offering, best first, and the tools and items that they are among."""

    action_space: ActionSpace
    found: list[FoundItem]
    warnings: list[str]
    reground: Callable[[list[Grounding]], list[Grounding]] = field(default=list)
    """Corrects the tools' parameters with what was learned in choosing."""


@dataclass(frozen=True)
class CallProposer:
    """Proposes `act` candidates only. Checks and questions are added later, by oversight."""

    sources: Sources
    indexer: Indexer
    score_values: ValueScorer
    checkers_for: Callable[[Sequence[str]], list[str]]
    """Names the tools that rules use as checks of these. They are grounded even if they were not retrieved."""
    is_dry_run: Callable[[Step], bool]
    prerank: Preranker | None = None
    """Without one, all that a search finds is grounded."""

    def prepare(self, catalog: Catalog) -> None:
        """Indexes the service's own tools in the background."""
        self.indexer.prepare(catalog, self._study)

    def _study(self, tool: Tool) -> None:
        blank = blank_grounding(tool, self.score_values)
        if self.prerank:
            self.prerank.study(blank)

    def propose(self, context: Context, choose_items: Callable[[], ItemChoice] | None = None) -> Inventory:
        """`choose_items` stands in for the plain search of the items."""
        catalog, state, proposed = context.tools.catalog, context.state_as_calls, context.proposed
        progress, intent = state.without_dry_runs(self.is_dry_run), context.intent or ""

        with stage("retrieve") as span:
            if catalog is self.sources.catalog:  # which an upstream or an edit may have replaced
                self.prepare(catalog)
            encoder, no_encoder = self.indexer.encoder_for(catalog)
            items = choose_items() if choose_items else self._search_items(context)
            action_space, found = items.action_space, items.found
            wanted = [*(call.object for call in proposed), *(action_space.item_tools if found or proposed else ())]
            retrieval = Retrieval(catalog, progress, encoder, context.k, wanted, intent)
            read_ahead(progress)  # while the encoder works
            # A second look at a proposal may need any of the reads around it.
            prerank = None if proposed else self.prerank
            shortlist = retrieval.shortlist(prerank, context.precedents.tools) if prerank else None
            span.set_attributes({"rsta.catalog.size": len(catalog.tools), "rsta.encoder.used": encoder is not None})

        with stage("ground"):
            kept = [retrieval.tools[at] for at in shortlist.kept] if shortlist else retrieval.tools
            names = [tool.name for tool in kept]
            guarded = [*names, *(str(one.item["id"]) for one in found), *wanted]
            checkers = [action_space.tool(name) for name in self.checkers_for(guarded) if name not in names]
            tools = [*kept, *filter(None, checkers)]
            groundings = items.reground(ground(tools, progress, self.score_values, context.precedents, intent))
            by_name = {grounding.tool.name: grounding for grounding in groundings}
            groundings = groundings[: len(names)]
            whole = retrieval.finish(shortlist)
            retrieved = whole.among(shortlist.kept) if shortlist else whole
            acts = acts_of(catalog, state, retrieved, groundings)
            acts = with_item_acts(acts, groundings, found, action_space.item_indexes, progress)
            acts, unusable = with_proposals(acts, proposed, action_space, retrieved.tools, state)
            acts = with_reads(acts, action_space, retrieved, by_name, state)

        warnings = [*self.sources.warnings(), *filter(None, [no_encoder]), *items.warnings, *unusable]
        groundings = with_items_at_hand(groundings, found)
        narrowed = self._narrowed(whole, shortlist, groundings) if shortlist else None
        return Inventory(acts, by_name, Matched(progress, retrieved, groundings, narrowed), warnings=warnings)

    def ground(self, tools: Sequence[Tool], state: State) -> list[Grounding]:
        """Each tool's likeliest calls, with values from the trajectory."""
        return ground(tools, state, self.score_values)

    def _narrowed(self, found: Retrieved, shortlist: ToolShortlist, groundings: list[Grounding]) -> Narrowed:
        by_place = dict(zip(shortlist.kept, groundings, strict=True))
        each = [by_place.get(at) or blank_grounding(tool, self.score_values) for at, tool in enumerate(found.tools)]
        return Narrowed(found, each, shortlist)

    def _search_items(self, context: Context) -> ItemChoice:
        found, warnings = find_items(context.tools, context.state_as_calls, self.indexer, items_wanted(context))
        return ItemChoice(context.tools, found, warnings)


def items_wanted(context: Context) -> int:
    """How many items join the inventory."""
    return max(RETRIEVED_ITEMS, context.k)
