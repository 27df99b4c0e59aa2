"""A logged decision, and the bytes that it is stored as."""

import zlib
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from rsta.core.inventory import Candidate, Chances, Features, Policy, Ranking, Score
from rsta.core.slates import Call, Conflict, Request, Slate
from rsta.core.state import Event, State
from rsta.core.utility import Costs, Weights
from rsta.core.values import JsonObject
from rsta.store.damage import decoding
from rsta.store.schema import slates


@dataclass(frozen=True)
class LoggedDecision:
    """One slate as the log keeps it, with all that is needed to replay it."""

    slate_id: str
    trajectory_id: str
    state: State
    proposed: list[Call]
    ranking: Ranking
    propensities: list[float]
    """For each intervention shown, the probability that it was shown in that place."""
    weights: Weights
    costs: Costs
    catalog_hash: str
    config_hash: str
    model_hash: str
    trace_id: str | None = None
    approvals: list[Request] = field(default_factory=list)
    policy: Policy = field(default_factory=Policy)

    def slate(self) -> Slate:
        shown = self.ranking.order[: len(self.propensities)]
        return Slate(
            slate_id=self.slate_id,
            trajectory_id=self.trajectory_id,
            interventions=[self.ranking.inventory[at].public(f"{self.slate_id}.{n}") for n, at in enumerate(shown, 1)],
            warnings=self.ranking.warnings,
            approvals=self.approvals,
            conflicts=self.ranking.conflicts,
        )


@dataclass(frozen=True)
class Body:
    """The JSON in `slates.decision`. Old rows must keep loading, so a new field needs a default."""

    format: int
    messages: list[str]
    times: list[float]
    principal: JsonObject
    proposed: list[Call]
    inventory: list[Candidate]
    feature_names_hash: str
    objects: list[str]
    chances: Chances
    scores: list[tuple[float, float, float]]
    order: list[int]
    propensities: list[float]
    warnings: list[str]
    weights: JsonObject
    costs: JsonObject
    approvals: list[Request] = field(default_factory=list)
    policy: Policy = field(default_factory=Policy)
    conflicts: list[Conflict] = field(default_factory=list)

    def decision(self, row: Any, events: tuple[Event, ...], feature_names: list[str]) -> LoggedDecision:
        """`row` is the one of `slates` that holds it."""
        with decoding(slates, row.id):
            ranking = self._ranking(feature_names, row.features)
        return LoggedDecision(
            slate_id=row.id,
            trajectory_id=row.trajectory_id,
            state=State(events, tuple(self.times), self.principal, now=row.created_at),
            proposed=self.proposed,
            ranking=ranking,
            propensities=self.propensities,
            weights=Weights(**self.weights),
            costs=Costs(**self.costs),
            catalog_hash=row.catalog_hash,
            config_hash=row.config_hash,
            model_hash=row.model_hash,
            trace_id=row.trace_id,
            approvals=self.approvals,
            policy=self.policy,
        )

    def _ranking(self, names: list[str], packed: bytes) -> Ranking:
        columns = np.frombuffer(zlib.decompress(packed), dtype="<f2").reshape(len(names), len(self.objects))
        features = Features(tuple(names), tuple(self.objects), columns.T.astype(np.float32, order="C"))
        scores = [Score(*score) for score in self.scores]
        return Ranking(self.inventory, features, self.chances, scores, self.order, self.warnings, self.conflicts)


_BODY = TypeAdapter(Body)


def pack(decision: LoggedDecision, feature_names_hash: str) -> tuple[bytes, bytes]:
    """The decision as compressed JSON, and its features as compressed half floats, column by column."""
    state, ranking = decision.state, decision.ranking
    body = Body(
        format=1,
        messages=[event.key for event in state.events],
        times=list(state.times),
        principal=state.principal,
        proposed=decision.proposed,
        inventory=ranking.inventory,
        feature_names_hash=feature_names_hash,
        objects=list(ranking.features.objects),
        chances=ranking.chances,
        scores=[(score.utility, score.p, score.q) for score in ranking.scores],
        order=ranking.order,
        propensities=decision.propensities,
        warnings=ranking.warnings,
        weights=decision.weights.model_dump(),
        costs=decision.costs.model_dump(),
        approvals=decision.approvals,
        policy=decision.policy,
        conflicts=ranking.conflicts,
    )
    columns = ranking.features.values.T.astype("<f2").tobytes()
    return zlib.compress(_BODY.dump_json(body, exclude_defaults=True), 2), zlib.compress(columns, 1)


def unpack(row: Any) -> Body:
    """Decodes the `decision` of a row of `slates`, which must come with its `id`."""
    with decoding(slates, row.id):
        return _BODY.validate_json(zlib.decompress(row.decision))
