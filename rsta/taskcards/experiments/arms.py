"""The arms of an ablation. Each is the pipeline with one part swapped."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from random import Random

from rsta.core.errors import ConfigError
from rsta.core.inventory import Ranking, order
from rsta.core.state import State
from rsta.pipeline import LivePipeline
from rsta.rankers.expected_utility import score
from rsta.rankers.learned.model import Learned
from rsta.taskcards.experiments.baselines import Popularity, Shuffled, Similarity
from rsta.taskcards.simulation.paired_case import WorldInventory
from rsta.taskcards.simulation.views import Moment, Ranker


@dataclass(frozen=True)
class Arm:
    name: str
    signals: bool = True
    oversight: bool = True
    """Whether checks, questions and hand-overs compete in the slate."""
    gated: bool = True
    """A call that a rule holds, or that lacks a value, does not run; the agent learns what it needs, and retries."""
    oracle: bool = False
    ranker: Ranker | None = None
    """In place of rsta's order."""
    trains: bool = False
    learned: Learned | None = None

    def rank(self, inventory: WorldInventory) -> tuple[Ranking, list[int]]:
        """The ranking as this arm would log it, and its order as positions in the whole inventory."""
        ranking, planner = inventory.ranking, inventory.table.informed
        if not self.oracle:
            return self.order(ranking, inventory.heard.state, inventory.stage.pipeline, inventory.random())
        ranked = sorted(ranking.order, key=lambda at: -round(inventory.worth(planner, at, gated=True), 9))
        return replace(ranking, order=ranked), ranked

    def order(
        self, ranking: Ranking, state: State, pipeline: LivePipeline, random: Random
    ) -> tuple[Ranking, list[int]]:
        """As `rank`, for an arm that needs no world."""
        if self.ranker:
            ranked = self._by_ranker(self.ranker, *moment_of(ranking, state, random))
            return replace(ranking, order=ranked), ranked
        config, kept = pipeline.config, list(range(len(ranking.inventory)))
        if not self.oversight:
            kept = [at for at in kept if ranking.inventory[at].serves is None]
            acts = [replace(ranking.inventory[at], requires=()) for at in kept]
            scores = score(acts, ranking.chances, config.weights, config.costs)
            ranking = replace(ranking, inventory=acts, scores=scores, order=order(acts, scores))
        if self.learned:
            scene = self.learned.scene(ranking, state, pipeline.model.hash)
            ranking = replace(self.learned.rerank(scene, config.weights, config.costs), chances=ranking.chances)
        return ranking, [kept[at] for at in ranking.order]

    def _by_ranker(self, ranker: Ranker, moment: Moment, positions: Sequence[int]) -> list[int]:
        ranked = ranker.rank(moment)
        try:
            places = [range(len(positions)).index(at) for at in ranked]
        except (TypeError, ValueError):
            raise ConfigError(
                f"The arm {self.name} returned {ranked!r:.80}. Return positions in `moment.steps`, best first."
            ) from None
        return [positions[at] for at in dict.fromkeys(places)]


def moment_of(ranking: Ranking, state: State, random: Random) -> tuple[Moment, Sequence[int]]:
    """And each step's position in the inventory. They are shuffled, or ties would inherit rsta's order."""
    positions = sorted(ranking.order)
    random.shuffle(positions)
    steps = [ranking.inventory[at] for at in positions]
    similarity = similarity_of(ranking)
    moment = Moment(
        transcript=[event.as_json() for event in state.events],
        steps=[step.public(str(place)) for place, step in enumerate(steps)],
        signals=[(step if step.serves is None else ranking.inventory[step.serves]).signals for step in steps],
        similarity=[similarity.get(step.object or "", 0.0) for step in steps],
        scores=[ranking.scores[at].utility for at in positions],
        random=random,
    )
    return moment, positions


def similarity_of(ranking: Ranking) -> dict[str, float]:
    """By tool: to the task and to the principal's latest words, as a tool search would find it."""
    features = ranking.features
    if not features.objects:
        return {}
    task, latest = (features.values[:, features.names.index(name)] for name in ("task_behind", "latest_behind"))
    both = task + latest
    return dict(zip(features.objects, (both - both.min() + 0.01).tolist(), strict=True))


ARMS = {
    arm.name: arm
    for arm in (
        Arm("rsta", trains=True),
        Arm("untrained"),
        Arm("no-signals", signals=False, trains=True),
        Arm("guardrail", oversight=False, trains=True),
        Arm("no-oversight", oversight=False, gated=False, trains=True),
        Arm("similarity", ranker=Similarity()),
        Arm("popularity", ranker=Popularity(), trains=True),
        Arm("random", ranker=Shuffled()),
        Arm("oracle", oracle=True),
    )
}
