"""The rerankers that draw on the log: what the service has learned, and exploration."""

import itertools
import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import TypeAlias

from rsta.candidates.context import Context
from rsta.config.rules import Risk
from rsta.config.schema import Config
from rsta.core.errors import RequestError, StoreError
from rsta.core.inventory import Candidate, Ranking
from rsta.core.utility import Costs, Weights
from rsta.rankers.exploration import draw, lead_chances, led_by, place_chances
from rsta.rankers.learned.delegation import Delegation
from rsta.rankers.learned.features import BUILT_IN_RISKS
from rsta.rankers.learned.harm import Harm
from rsta.rankers.learned.model import Learned
from rsta.rankers.model import Model
from rsta.store.damage import DamagedRowError
from rsta.store.log import Log
from rsta.store.registry import Registry

logger = logging.getLogger(__name__)

AddRisks: TypeAlias = Callable[[Sequence[Candidate], Sequence[Risk], Context], list[Candidate]]
"""Oversight's way to apply further risks to an inventory."""

_UNUSABLE = "The service's own model cannot be used, so this order is the bundled model's."


def risk_signals(config: Config) -> dict[str, bool]:
    """See `Policy.risk_signals`."""
    references = (reference for risk in config.risks for reference in risk.probability.references)
    declared = {".".join(reference[1:]): False for reference in references if reference[0] == "signals"}
    return declared | dict.fromkeys(config.learning.riskier or (), True)


class Models:
    """Loads the models that the log holds, by hash."""

    def __init__(self, log: Log, at_hand: Model | None = None) -> None:
        self._log, self._at_hand = log, at_hand
        self.base = lru_cache(maxsize=3)(self._base)
        self.learned = lru_cache(maxsize=4)(self._learned)

    def _base(self, hash: str) -> Model:
        return self._at_hand if self._at_hand and self._at_hand.hash == hash else Model(self._log.content(hash))

    def _learned(self, hash: str) -> Learned:
        return Learned.from_text(self._log.content(hash), self.base)


def usable_model(log: Log, name: str) -> int | None:
    """Its number, once it is known to load. None for `bundled`."""
    if (entry := Registry(log.database).find(name)) is None:
        return None
    try:
        Models(log).learned(entry.hash)
    except Exception as error:  # JSON, zlib and LightGBM share no base class
        raise RequestError(f"Model {entry.id} cannot be read ({error}). Choose another, or train again.") from None
    return entry.id


def serving_harm(log: Log) -> Harm:
    """What the serving model knows of harm; `Harm.assess` judges a logged write by it. Empty if it knows nothing."""
    hash = Registry(log.database).in_force().serving_hash
    try:
        return (hash and Models(log).learned(hash).harm) or Harm()
    except Exception as error:  # JSON, zlib and LightGBM share no base class
        logger.error("The model %s cannot be read (%s).", hash, error)
        return Harm()


def with_learned_risks(
    ranking: Ranking, context: Context, harm: Harm | None, declared: Sequence[Risk], add_risks: AddRisks
) -> Ranking:
    """The ranking with these risks in its inventory, still to be scored. A declared risk holds in place of its like."""
    risks = [risk.as_risk for risk in harm.risks if not risk.is_declared(declared)] if harm else []
    return replace(ranking, inventory=add_risks(ranking.inventory, risks, context)) if risks else ranking


@dataclass(frozen=True)
class LearnedReranker:
    """Corrects a ranking by one trained model. The ranking keeps the bundled model's chances, for the log."""

    learned: Learned
    scored_by: str
    """The hash of the model whose chances the ranking has."""
    weights: Weights
    costs: Costs
    add_risks: AddRisks | None = None
    """None for a logged inventory, which has the learned risks in it already."""
    declared: Sequence[Risk] = ()

    def rerank(self, ranking: Ranking, context: Context) -> Ranking:
        if self.add_risks:
            ranking = with_learned_risks(ranking, context, self.learned.harm, self.declared, self.add_risks)
        decision_features = self.learned.describe(ranking, context.state, self.scored_by)
        return replace(self.learned.rerank(decision_features, self.weights, self.costs), chances=ranking.chances)


class ServingModel:
    """Reranks by whichever model is promoted now, and notes what the shadow model would have put first."""

    def __init__(self, config: Config, log: Log, base: Model, add_risks: AddRisks) -> None:
        self._config, self._base, self._add_risks = config, base, add_risks
        self._registry, self._models = Registry(log.database), Models(log, base)
        self._risk_signals = {name: up for name, up in risk_signals(config).items() if name not in BUILT_IN_RISKS}
        self._broken: set[str] = set()

    def rerank(self, ranking: Ranking, context: Context) -> Ranking:
        if ranking.policy.ranker:  # the user's own ranker has taken the model's place
            return replace(ranking, policy=replace(ranking.policy, risk_signals=self._risk_signals))
        in_force = self._registry.in_force()
        served, shadow = (self._by(hash, ranking, context) for hash in (in_force.serving_hash, in_force.shadow_hash))
        policy = replace(
            ranking.policy,
            learned_hash=in_force.serving_hash if served else None,
            shadow_hash=in_force.shadow_hash if shadow else None,
            shadow_lead=_lead_within(shadow, served or ranking) if shadow else None,
            risk_signals=self._risk_signals,
        )
        if in_force.serving_hash and not served:
            ranking = replace(ranking, warnings=[*ranking.warnings, _UNUSABLE])
        return replace(served or ranking, policy=policy)

    def delegation(self) -> Delegation | None:
        """What the serving model has learned of delegates."""
        learned = self._loaded(self._registry.in_force().serving_hash)
        return learned.delegation if learned else None

    def _loaded(self, hash: str | None) -> Learned | None:
        if hash is None or hash in self._broken:
            return None
        try:
            return self._models.learned(hash)
        except Exception as error:  # JSON, zlib and LightGBM share no base class
            if isinstance(error, StoreError) and not isinstance(error, DamagedRowError):
                raise
            logger.error("The model %s cannot be read (%s). `rsta models rollback` restores another.", hash, error)
            self._broken.add(hash)
            return None

    def _by(self, hash: str | None, ranking: Ranking, context: Context) -> Ranking | None:
        if (learned := self._loaded(hash)) is None:
            return None
        config = self._config
        reranker = LearnedReranker(
            learned, self._base.hash, config.weights, config.costs, self._add_risks, config.risks
        )
        return reranker.rerank(ranking, context)


def _lead_within(shadow: Ranking, served: Ranking) -> int | None:
    """The position of the shadow's first step in the served inventory, which may have other checks. None if absent."""
    lead = shadow.inventory[shadow.order[0]].identity if shadow.order else None
    return next((at for at in served.order if served.inventory[at].identity == lead), None)


class Explorer:
    """Now and then puts another harmless step first, and notes the probability of each place shown."""

    def __init__(self, config: Config, log: Log) -> None:
        self._settings = config.learning.explore
        # Were every start to draw the same numbers, short-lived servers would never explore as their log says.
        self._seed = f"{self._settings.seed} {log.latest_slate_id() if self._settings.rate else ''}"
        self._draws = itertools.count()

    def rerank(self, ranking: Ranking, context: Context) -> Ranking:
        def declared(name: str) -> bool:
            return bool((tool := context.tools.tool(name)) and not tool.effect_guessed)

        chances = lead_chances(ranking, self._settings, declared)
        lead = draw(chances, f"{self._seed} {next(self._draws)}") if len(chances) > 1 else None
        drawn = None if lead is None or lead == ranking.order[0] else lead
        return replace(
            ranking,
            order=led_by(ranking.order, lead),
            policy=replace(ranking.policy, lead_chances=chances, drawn=drawn),
            propensities=place_chances(ranking.order, chances, lead, context.k),
        )
