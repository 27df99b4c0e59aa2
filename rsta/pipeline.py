"""From a state to a ranked inventory. Serving, training and evaluation all run these stages."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from rsta.candidates.acts import acts_of, with_proposals
from rsta.candidates.catalog import Catalog
from rsta.candidates.grounding.calls import ground
from rsta.candidates.indexer import Indexer
from rsta.candidates.retrieval import retrieve
from rsta.config.schema import Config
from rsta.core.inventory import Candidate, Ranking
from rsta.core.slates import Call
from rsta.core.state import State
from rsta.core.tools import Tool
from rsta.core.values import JsonObject
from rsta.oversight.interventions import Overseer, checkers_for
from rsta.rankers.expected_utility import order, score
from rsta.rankers.features import describe
from rsta.rankers.model import Model
from rsta.signals.join import Signals
from rsta.traces.spans import stage

RETRIEVED = 40
"""How many tools are grounded and scored, unless more interventions than that are asked for."""


@dataclass(frozen=True)
class Pipeline:
    config: Config
    own_catalog: Catalog
    indexer: Indexer
    signals: Signals
    model: Model

    def rank(self, catalog: Catalog, state: State, proposed: Sequence[Call] = (), k: int = 5) -> Ranking:
        with stage("retrieve") as span:
            encoder, lexical_only = self.indexer.encoder_for(catalog)
            retrieved = retrieve(catalog, state, encoder, max(RETRIEVED, k), [call.object for call in proposed])
            span.set_attributes({"rsta.catalog.size": len(catalog.tools), "rsta.encoder.used": encoder is not None})

        with stage("ground"):
            names = [tool.name for tool in retrieved.tools]
            checkers = (self.own_catalog.get(name) or catalog.get(name) for name in checkers_for(self.config, names))
            tools = [*retrieved.tools, *(tool for tool in checkers if tool and tool.name not in names)]
            groundings = ground(tools, state, self.model.score_values)
            by_name, groundings = {g.tool.name: g for g in groundings}, groundings[: len(names)]
            acts = acts_of(catalog, retrieved, groundings)
            acts, unusable = with_proposals(acts, proposed, catalog, retrieved.tools, state)

        def signals_for(act: Candidate, tool: Tool) -> JsonObject:
            return self.signals.for_call(act, tool, state.principal)

        with stage("signals"):
            stale = self.signals.refresh()
            for at, act in enumerate(acts):
                if not act.ruled_out and (found := signals_for(act, by_name[act.object or ""].tool)):
                    acts[at] = replace(act, signals=found)

        with stage("oversight") as span:
            inventory = Overseer(self.config, state, by_name, signals_for).complete(acts)
            span.set_attribute("rsta.inventory.size", len(inventory))

        with stage("score"):
            features = describe(state, retrieved, groundings)
            chances = self.model.chances(features)
            scores = score(inventory, chances, self.config.weights, self.config.costs)
            ranked = order(inventory, scores)

        return Ranking(inventory, features, chances, scores, ranked, [*filter(None, [lexical_only]), *stale, *unusable])
