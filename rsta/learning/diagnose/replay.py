"""Scores a logged decision again with the model that made it, and lays it out for the operator."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain, repeat

from rsta.candidates.context import Context
from rsta.core.inventory import Candidate, Inventory, Ranking, Score, order
from rsta.core.values import JsonObject
from rsta.learning.ingest.importing.recorded import was_added
from rsta.oversight.stages import enforce_rules
from rsta.pipeline import FixedProposer, Pipeline
from rsta.rankers.bundled import PredictStage, UtilityRanker
from rsta.rankers.chat import headed_by
from rsta.rankers.exploration import led_by
from rsta.rankers.learned.harm import without_learned
from rsta.rankers.model import Model
from rsta.rankers.serving import LearnedReranker, Models
from rsta.store.decisions import LoggedDecision
from rsta.store.log import Log


@dataclass(frozen=True)
class Replay:
    """A logged decision, with the order that it gets when scored again."""

    decision: LoggedDecision
    model: Model
    order: list[int]
    unlearned: list[Score] | None
    """What the bundled model alone gave, where the service's own served."""


@dataclass(frozen=True)
class _AsLogged:
    """Stands in for a ranker of the user's own, whose scores the log keeps but not its code."""

    scores: Sequence[Score]

    def score(self, inventory: Inventory, context: Context) -> Sequence[Score]:
        return self.scores


def replay(log: Log, slate_id: str | None) -> Replay:
    """Needs only the log: not the configuration, the signal files or the encoder."""
    decision = log.decision(slate_id)
    models, policy, context = Models(log), decision.policy, Context(decision.state, proposed=decision.proposed)
    model, ranker = models.base(decision.model_hash), UtilityRanker(decision.weights, decision.costs)
    inventory = replace(decision.ranking.unranked(), candidates=_as_ranked(decision.ranking))
    pipeline = Pipeline(FixedProposer(inventory), [PredictStage(model)], ranker, [])
    if policy.ranker:
        pipeline = replace(pipeline, ranker=_AsLogged(decision.ranking.scores))
    ranking, unlearned = pipeline.rank(context), None
    if policy.learned_hash:
        learned = LearnedReranker(models.learned(policy.learned_hash), model.hash, decision.weights, decision.costs)
        bare = FixedProposer(replace(inventory, candidates=without_learned(inventory.candidates)))
        ranking, unlearned = pipeline.then(learned).rank(context), replace(pipeline, proposer=bare).rank(context).scores
    if policy.chat_head:
        ranking = enforce_rules(headed_by(ranking, policy.chat_head))
    return Replay(decision, model, led_by(ranking.order, _lead(decision)), unlearned)


def _as_ranked(ranking: Ranking) -> list[Candidate]:
    """The inventory without a call that import appended after ranking, because the run made it."""
    inventory, last = ranking.inventory, len(ranking.inventory) - 1
    if not (inventory and was_added(inventory[last])):
        return inventory
    # A recorded inventory consists of such calls, and those were ranked.
    is_recorded_choice = was_added(inventory[0]) and last in ranking.order
    return inventory if is_recorded_choice else inventory[:last]


def _lead(decision: LoggedDecision) -> int | None:
    """The step that chance put first: by exploration, or in an imported run that recorded its probabilities."""
    is_imported = not decision.propensities
    if is_imported and decision.policy.lead_chances:
        return decision.ranking.order[0]
    return decision.policy.drawn


def explanation(log: Log, slate_id: str | None) -> JsonObject:
    """Holds signal values, so it is never for an agent."""
    replayed = replay(log, slate_id)
    decision, ranking = replayed.decision, replayed.decision.ranking
    listed = inventory_of(ranking, decision.slate_id, decision.propensities)
    if replayed.unlearned:
        places = {
            at: place for place, at in enumerate(order(without_learned(ranking.inventory), replayed.unlearned), 1)
        }
        for entry, at in zip(listed["inventory"], ranking.order, strict=True):
            before = replayed.unlearned[at]
            entry["before_learning"] = {"rank": places.get(at), "score": before.utility, "p": before.p, "q": before.q}
    return {
        "slate_id": decision.slate_id,
        "trajectory_id": decision.trajectory_id,
        "trace_id": decision.trace_id,
        "time": decision.state.now,
        "hashes": {"catalog": decision.catalog_hash, "config": decision.config_hash, "model": decision.model_hash}
        | ({"learned": learned} if (learned := decision.policy.learned_hash) else {}),
        "ranker": decision.policy.ranker,
        "ordered_by_chat_model": bool(decision.policy.chat_head),
        "explored": decision.policy.drawn is not None,
        "replays_to_same_order": replayed.order == ranking.order,
        "events": [event.as_json() for event in decision.state.events],
        "warnings": ranking.warnings,
        **listed,
        "features": _contributions(replayed),
        "outcomes": [
            outcome.model_dump(exclude_defaults=True) | {"utility": decision.weights.utility(outcome)}
            for outcome in log.outcomes(decision.trajectory_id)
        ],
    }


def inventory_of(ranking: Ranking, slate_id: str = "", propensities: Sequence[float] = ()) -> JsonObject:
    """A ranking laid out for the operator: the ranked steps, and those ruled out."""
    ruled_out = [at for at, candidate in enumerate(ranking.inventory) if candidate.ruled_out]
    shown = [{"id": f"{slate_id}.{place}", "propensity": chance} for place, chance in enumerate(propensities, 1)]
    places = zip(ranking.order, chain(shown, repeat({})), strict=False)
    return {
        "inventory": [_entry(ranking, at) | {"rank": n} | seen for n, (at, seen) in enumerate(places, 1)],
        "ruled_out": [_entry(ranking, at) for at in ruled_out],
    }


def _entry(ranking: Ranking, at: int) -> JsonObject:
    inventory, scored = ranking.inventory, ranking.scores[at]
    candidate = inventory[at]
    act = candidate if candidate.serves is None else inventory[candidate.serves]
    return candidate.public("").model_dump(mode="json") | {
        "rank": None,
        "propensity": 0.0,
        "score": scored.utility,
        "p": scored.p,
        "q": scored.q,
        "signals": act.signals,
        "hazards": [{"name": h.name, "probability": h.probability, "loss": h.loss} for h in act.hazards],
        "notes": list(candidate.notes),
        **({"reason": candidate.ruled_out} if candidate.ruled_out else {}),
    }


def _contributions(replayed: Replay) -> JsonObject:
    """By tool: each feature's value and what it added to the tool's raw score, largest first."""
    features, names = replayed.decision.ranking.features, replayed.model.step_features
    if not features.objects:
        return {}
    table = {}
    for tool, values, added in zip(
        features.objects, features.values, replayed.model.contributions(features), strict=True
    ):
        value_of = {name: None if math.isnan(v) else v for name, v in zip(features.names, values.tolist(), strict=True)}
        parts = sorted(zip(names, added[:-1].tolist(), strict=True), key=lambda part: -abs(part[1]))
        table[tool] = [{"name": name, "value": value_of[name], "contribution": amount} for name, amount in parts]
    return table
