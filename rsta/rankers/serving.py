"""From the pipeline's ranking to the order that is shown: the service's own model, its shadow, and exploration."""

import itertools
import logging
from dataclasses import replace
from functools import lru_cache

from rsta.candidates.action_space import ActionSpace
from rsta.config.schema import Config
from rsta.core.errors import RequestError, StoreError
from rsta.core.inventory import Ranking
from rsta.core.state import State
from rsta.rankers.exploration import draw, lead_chances, led_by, place_chances
from rsta.rankers.learned.features import BUILT_IN_RISKS
from rsta.rankers.learned.model import Learned
from rsta.rankers.model import Model
from rsta.store.damage import DamagedRowError
from rsta.store.decisions import Policy
from rsta.store.log import Log
from rsta.store.registry import Registry

logger = logging.getLogger(__name__)

_UNUSABLE = "The service's own model cannot be used, so this order is the bundled model's."


def risk_signals(config: Config) -> dict[str, bool]:
    """See `Policy.risk_signals`."""
    references = (reference for risk in config.risks for reference in risk.probability.references)
    declared = {".".join(reference[1:]): False for reference in references if reference[0] == "signals"}
    return declared | dict.fromkeys(config.learning.riskier or (), True)


class Models:
    """Loads what the log holds, by hash."""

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


class ServingModel:
    def __init__(self, config: Config, log: Log, base: Model) -> None:
        self._config, self._base = config, base
        self._registry, self._models = Registry(log.database), Models(log, base)
        self._risk_signals = {name: up for name, up in risk_signals(config).items() if name not in BUILT_IN_RISKS}
        self._broken: set[str] = set()
        # Were every start to draw the same numbers, short-lived servers would never explore as their log says.
        explores = config.learning.explore
        self._seed = f"{explores.seed} {log.latest_slate_id() if explores.rate else ''}"
        self._draws = itertools.count()

    def choose(
        self, ranking: Ranking, state: State, offering: ActionSpace, k: int
    ) -> tuple[Ranking, list[float], Policy]:
        """Also the probability of each place shown. The ranking keeps the bundled model's chances, for the log."""
        in_force = self._registry.in_force()
        served, shadow = (self._by(hash, ranking, state) for hash in (in_force.serving_hash, in_force.shadow_hash))
        if served:
            ranking = replace(served, chances=ranking.chances)
        elif in_force.serving_hash:
            ranking = replace(ranking, warnings=[*ranking.warnings, _UNUSABLE])

        def declared(name: str) -> bool:
            return bool((tool := offering.tool(name)) and not tool.effect_guessed)

        chances = lead_chances(ranking, self._config.learning.explore, declared)
        lead = draw(chances, f"{self._seed} {next(self._draws)}") if len(chances) > 1 else None
        policy = Policy(
            learned_hash=in_force.serving_hash if served else None,
            lead_chances=chances,
            drawn=None if lead is None or lead == ranking.order[0] else lead,
            shadow_hash=in_force.shadow_hash if shadow else None,
            shadow_lead=next(iter(shadow.order), None) if shadow else None,
            risk_signals=self._risk_signals,
        )
        propensities = place_chances(ranking.order, chances, lead, k)
        return replace(ranking, order=led_by(ranking.order, lead)), propensities, policy

    def unexplored(self, ranking: Ranking, state: State) -> Ranking:
        return self._by(self._registry.in_force().serving_hash, ranking, state) or ranking

    def _by(self, hash: str | None, ranking: Ranking, state: State) -> Ranking | None:
        if hash is None or hash in self._broken:
            return None
        try:
            learned = self._models.learned(hash)
        except Exception as error:  # JSON, zlib and LightGBM share no base class
            if isinstance(error, StoreError) and not isinstance(error, DamagedRowError):
                raise
            logger.error("The model %s cannot be read (%s). `rsta models rollback` restores another.", hash, error)
            self._broken.add(hash)
            return None
        return learned.rerank(learned.scene(ranking, state, self._base.hash), self._config.weights, self._config.costs)
