"""From a state to a ranked inventory. Serving, training and evaluation all run these stages."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from rsta.candidates.action_space import ActionSpace
from rsta.candidates.acts import acts_of
from rsta.candidates.grounding.calls import ground
from rsta.candidates.indexer import Indexer
from rsta.candidates.items.acts import with_item_acts, with_items_at_hand
from rsta.candidates.items.item_index import SmallShelf
from rsta.candidates.items.taken import with_items_as_calls
from rsta.candidates.proposals import with_proposals
from rsta.candidates.reads import with_reads
from rsta.candidates.retrieval import Retrieval
from rsta.candidates.sources import Sources
from rsta.config.schema import Config
from rsta.core.inventory import Candidate, Ranking
from rsta.core.ledger import HEALTH, Health, Ledger
from rsta.core.protocols import ValueScorer
from rsta.core.retrieved import tool_of
from rsta.core.slates import Call
from rsta.core.state import State
from rsta.core.telemetry.spans import stage
from rsta.core.tools import Tool
from rsta.core.values import Json, JsonObject
from rsta.oversight.asking import in_own_words
from rsta.oversight.context import RuleContext
from rsta.oversight.dry_runs import is_named_dry_run
from rsta.oversight.interventions import Overseer, checkers_for
from rsta.principal.reranker import PrincipalReranker
from rsta.principal.stages.stage import Shielding
from rsta.rankers.expected_utility import order, score
from rsta.rankers.features import describe
from rsta.rankers.model import Model
from rsta.sources.signals.join import Signals

RETRIEVED_ITEMS = 12
_NONE = Ledger()


@dataclass(frozen=True)
class Pipeline:
    config: Config
    sources: Sources
    indexer: Indexer
    signals: Signals
    model: Model
    score_values: ValueScorer
    side: PrincipalReranker

    def rank(
        self, offering: ActionSpace, state: State, proposed: Sequence[Call] = (), k: int = 5, standing: Ledger = _NONE
    ) -> Ranking:
        state = with_items_as_calls(state, offering)
        catalog, progress = offering.catalog, state.without_dry_runs(partial(is_named_dry_run, rules=self.config.rules))

        with stage("retrieve") as span:
            encoder, no_encoder = self.indexer.encoder_for(catalog)
            shielding = Shielding(self.config, self.side, offering, state, standing.memories)
            offering = shielding.offering
            found, about_items = shielding.find_items(self.indexer, max(RETRIEVED_ITEMS, k))
            wanted = [*(call.object for call in proposed), *(offering.item_takers if found or proposed else ())]
            retrieval = Retrieval(catalog, progress, encoder, k, wanted)
            span.set_attributes({"rsta.catalog.size": len(catalog.tools), "rsta.encoder.used": encoder is not None})

        with stage("ground"):
            names = [tool.name for tool in retrieval.tools]
            guarded = [*names, *(str(one.item["id"]) for one in found), *wanted]
            checkers = [offering.tool(name) for name in checkers_for(self.config, guarded) if name not in names]
            groundings = ground([*retrieval.tools, *filter(None, checkers)], progress, self.score_values)
            groundings = shielding.regrounded(groundings)
            by_name = {grounding.tool.name: grounding for grounding in groundings}
            groundings = groundings[: len(names)]
            retrieved = retrieval.finish()
            acts = acts_of(catalog, state, retrieved, groundings)
            acts = with_item_acts(acts, groundings, found, offering.shelves, progress)
            acts, unusable = with_proposals(acts, proposed, offering, retrieved.tools, state)
            acts = shielding.shield(with_reads(acts, offering, retrieved, by_name, state))

        with stage("signals"):
            self.signals.refresh()
            self.signals.prefetch(((a, tool_of(a, by_name)) for a in acts if not a.ruled_out), state.principal)
            signals_for = partial(self.signals_for, principal=state.principal, health=standing.health)
            if self.config.signals or standing.health or self.config.reads_health:
                acts = [a if a.ruled_out else replace(a, signals=signals_for(a, tool_of(a, by_name))) for a in acts]

        with stage("oversight") as span:
            situation = RuleContext(self.config, state, standing, offering.tool, self.signals.by_key)
            inventory = Overseer(situation, by_name, signals_for).complete(acts)
            if self.config.questions:
                inventory = [in_own_words(step, self.config.questions) for step in inventory]
            span.set_attribute("rsta.inventory.size", len(inventory))

        with stage("score"):
            features = describe(progress, retrieved, with_items_at_hand(groundings, found))
            chances = self.model.chances(features)
            scores = score(inventory, chances, self.config.weights, self.config.costs)
            if shielding.composes:
                inventory = shielding.composed(inventory, scores)
                scores = score(inventory, chances, self.config.weights, self.config.costs)
            ranked = order(inventory, scores)

        degraded = [*self.sources.warnings(), *filter(None, [no_encoder]), *about_items, *self.signals.warnings()]
        warnings = list(dict.fromkeys([*degraded, *shielding.warnings, *unusable]))
        return Ranking(inventory, features, chances, scores, ranked, warnings, shielding.conflicts)

    def signals_for(
        self,
        act: Candidate,
        tool: Tool,
        principal: JsonObject,
        health: Mapping[str, Health],
        given: Mapping[str, Json] = {},
    ) -> JsonObject:
        """The operator's signals, and the built-in one unless theirs has its name. `given` rows stand in."""
        signals = self.signals.for_call(act, tool, principal, without=given)
        if HEALTH not in self.config.signals and (tool.name in health or self.config.reads_health):
            signals[HEALTH] = health.get(tool.name, Health()).as_signal()
        return signals | {name: row for name, row in given.items() if name in (*self.config.signals, HEALTH)}

    def finish_indexing(self, report: Callable[[str, int, int], None]) -> None:
        """Returns when every source is read and encoded, however long that takes."""
        for source in self.sources.items:
            while source.loading:
                report(f"Indexing {source.name}", *source.progress)
                source.wait(0.2)
        self.sources.wait()
        offering = self.sources.current()
        self.indexer.finish(offering.catalog, partial(report, "Encoding tools"))
        for shelf in offering.shelves:
            if isinstance(shelf, SmallShelf):
                self.indexer.finish(shelf.catalog, partial(report, "Encoding items"))

    def close(self) -> None:
        self.sources.close()
        self.indexer.close()
        self.signals.close()
