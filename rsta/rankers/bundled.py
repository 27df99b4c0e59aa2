"""rsta's own ranker: the bundled model's chances, turned into expected utility by the operator's weights."""

from dataclasses import dataclass, replace

from rsta.candidates.context import Context
from rsta.core.inventory import Inventory, Score
from rsta.core.telemetry.spans import stage
from rsta.core.utility import Costs, Weights
from rsta.rankers.expected_utility import score
from rsta.rankers.features import describe
from rsta.rankers.model import Model


@dataclass(frozen=True)
class PredictStage:
    """Describes the retrieved tools to the model, and notes what it expects of each."""

    model: Model

    def apply(self, inventory: Inventory, context: Context) -> Inventory:
        """An inventory from the log keeps the features that it was stored with."""
        with stage("score"):
            features = inventory.features
            if matched := inventory.matched:
                retrieved, groundings, shortlist = matched.narrowed or (matched.retrieved, matched.groundings, None)
                words = self.model.words
                features = describe(matched.progress, retrieved, groundings, context.precedents, words, shortlist)
            writes = (one for one in inventory if one.mode == "act" and one.effect != "read")
            has_ready_write = any(all(value.guesses for value in write.missing.values()) for write in writes)
            chances = self.model.chances(features, judges_writes=has_ready_write)
            return replace(inventory, features=features, chances=chances)


@dataclass(frozen=True)
class UtilityRanker:
    """Scores each step by the expected utility of the trajectory if the agent takes it next."""

    weights: Weights
    costs: Costs

    def score(self, inventory: Inventory, context: Context) -> list[Score]:
        return score(inventory.candidates, inventory.chances, self.weights, self.costs)
