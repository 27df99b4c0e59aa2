"""From a context to a ranking. Serving, import, replay, the playground and the bench all run `Pipeline.rank`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Protocol, Self

from rsta.candidates.context import Context
from rsta.candidates.indexer import Indexer
from rsta.candidates.items.item_index import MemoryIndex
from rsta.candidates.proposer import CallProposer
from rsta.candidates.sources import Sources
from rsta.config.schema import Config
from rsta.core.inventory import Candidate, Inventory, Ranking, Score
from rsta.core.ledger import Health
from rsta.core.telemetry.spans import stage as span
from rsta.core.tools import Tool
from rsta.core.values import Json, JsonObject
from rsta.oversight.stages import OversightStage, SignalStage, enforce_rules
from rsta.principal.reranker import PrincipalReranker
from rsta.rankers.model import Model
from rsta.sources.signals.join import Signals


class Proposer(Protocol):
    """Starts a decision: lists the calls that the agent could make."""

    def propose(self, context: Context) -> Inventory:
        """The calls that the agent could make."""


class Stage(Protocol):
    """Changes an inventory before it is scored."""

    def apply(self, inventory: Inventory, context: Context) -> Inventory:
        """The inventory with candidates changed, added or ruled out."""


class Ranker(Protocol):
    """Scores each candidate of an inventory; higher is better."""

    def score(self, inventory: Inventory, context: Context) -> Sequence[float | Score]:
        """One score for each candidate, in order. Higher is better."""


class Reranker(Protocol):
    """Changes a ranking after it is scored. The rules are enforced afterwards."""

    def rerank(self, ranking: Ranking, context: Context) -> Ranking:
        """The ranking in another order, or with more said about its steps."""


@dataclass(frozen=True)
class Pipeline:
    """The parts that make a slate, in order. `wiring.build_pipeline` names those of a service."""

    proposer: Proposer
    stages: Sequence[Stage]
    ranker: Ranker
    rerankers: Sequence[Reranker]

    def rank(self, context: Context) -> Ranking:
        inventory = self.proposer.propose(context)
        for stage in self.stages:  # the user's own, shield, signals, oversight, the model's chances, bundles
            inventory = stage.apply(inventory, context)
        ranking = Ranking.of(inventory, self.ranker.score(inventory, context))
        with span("choose"):
            for reranker in self.rerankers:  # the user's ranker, delegates, what was learned, exploration, explanations
                ranking = reranker.rerank(enforce_rules(ranking), context)
        return enforce_rules(ranking)

    def rank_after(self, stage: Stage, context: Context) -> Ranking:
        """Ranks with one more stage before all others, which judge what it makes like any proposed call."""
        return replace(self, stages=(stage, *self.stages)).rank(context)

    def then(self, *rerankers: Reranker) -> Self:
        """This pipeline with further rerankers at its end."""
        return replace(self, rerankers=(*self.rerankers, *rerankers))


@dataclass(frozen=True)
class FixedProposer:
    """Proposes an inventory that was made before, so that it can be ranked again by other parts."""

    inventory: Inventory

    def propose(self, context: Context) -> Inventory:
        return self.inventory


@dataclass(frozen=True)
class LivePipeline(Pipeline):
    """A service's pipeline, with the sources, index, signals and model that its parts read. It must be closed."""

    config: Config
    sources: Sources
    indexer: Indexer
    signals: Signals
    model: Model
    calls: CallProposer
    principal_reranker: PrincipalReranker

    @property
    def oversight(self) -> OversightStage:
        return OversightStage(self.config, SignalStage(self.config, self.signals))

    def signals_for(
        self,
        act: Candidate,
        tool: Tool,
        principal: JsonObject,
        health: Mapping[str, Health],
        given: Mapping[str, Json] = {},
    ) -> JsonObject:
        """The signals of a call that is judged outside a slate, as a slate would join them."""
        return SignalStage(self.config, self.signals).of(act, tool, principal, health, given)

    def finish_indexing(self, report: Callable[[str, int, int], None]) -> None:
        """Returns when every source is read and encoded, however long that takes."""
        for source in self.sources.items:
            while source.loading:
                report(f"Indexing {source.name}", *source.progress)
                source.wait(0.2)
        self.sources.wait()
        action_space = self.sources.current()
        self.indexer.finish(action_space.catalog, partial(report, "Encoding tools"))
        for index in action_space.item_indexes:
            if isinstance(index, MemoryIndex):
                self.indexer.finish(index.catalog, partial(report, "Encoding items"))

    def close(self) -> None:
        self.sources.close()
        self.indexer.close()
        self.signals.close()
