"""The arms of an ablation. Each is the pipeline with one part swapped."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from random import Random
from typing import Literal

from rsta.candidates.context import Context
from rsta.config.rules import Risk
from rsta.core.errors import ConfigError
from rsta.core.inventory import Candidate, Inventory, Ranking
from rsta.core.state import State
from rsta.gateway.delegation.track_record import Snapshot
from rsta.pipeline import FixedProposer, LivePipeline, Ranker, Reranker
from rsta.rankers.learned.model import Learned
from rsta.rankers.own_ranker import OwnRanker
from rsta.rankers.serving import LearnedReranker
from rsta.taskcards.experiments.baselines import Popularity, Shuffled, Similarity
from rsta.taskcards.simulation.delegates import Delegating, shared_places
from rsta.taskcards.simulation.paired_case import WorldInventory
from rsta.taskcards.simulation.views import Moment, MomentRanker


@dataclass(frozen=True)
class Arm:
    """One variant of the pipeline that an ablation compares."""

    name: str
    about: str = "An arm of your own."
    """How it differs from `rsta`, for the report."""
    signals: bool = True
    risks: bool = True
    """Whether the world's `risks` are declared."""
    oversight: bool = True
    """Whether checks, questions and hand-overs compete in the slate."""
    gated: bool = True
    """A call that a rule holds, or that lacks a value, does not run; the agent learns what it needs, and retries."""
    oracle: bool = False
    ranker: Ranker | MomentRanker | None = None
    """In place of rsta's order."""
    trains: bool = False
    learned: Learned | None = None
    track_record: Snapshot = field(default_factory=Snapshot)
    """Of the delegates, from its training."""
    sees: Literal["slates", "notes", "search", "all"] = "slates"
    """What the agent gets: slates, the plain tools with rsta's notes, or without rsta a search or all tools."""
    trained_as: str | None = None
    """The arm whose training it shares."""

    @property
    def has_k(self) -> bool:
        return self.sees in ("slates", "search")

    def rank(self, inventory: WorldInventory) -> tuple[Ranking, list[int]]:
        """The ranking as this arm would log it, and its order as positions in the whole inventory."""
        context, pipeline = inventory.world_service.context(inventory.heard), inventory.world_service.pipeline
        if self.oracle:
            pipeline = replace(pipeline, proposer=FixedProposer(inventory.ranking.unranked()), stages=(), rerankers=())
            ranking = pipeline.then(_Oracle(inventory)).rank(context)
            return ranking, ranking.order
        return self.order(inventory.ranking, context, pipeline, inventory.random())

    def order(
        self, ranking: Ranking, context: Context, pipeline: LivePipeline, random: Random
    ) -> tuple[Ranking, list[int]]:
        """As `rank`, for an arm that needs no world. All arms start from the same inventory, which pairs them."""
        shared = ranking.inventory
        # rsta names delegates itself. Any other order is one of all the ways to delegate.
        offered = [step for step in shared if self.ranker is not None or step.stands_for is None]
        kept = [at for at, step in enumerate(offered) if self.oversight or step.serves is None]
        ranking = replace(
            pipeline,
            proposer=FixedProposer(replace(ranking.unranked(), candidates=offered)),
            stages=() if self.oversight else (WithoutOversight(),),
            rerankers=self.rerankers(pipeline, random),
        ).rank(context)
        return ranking, shared_places(ranking, kept, shared)

    def rerankers(self, pipeline: LivePipeline, random: Random) -> list[Reranker]:
        """What it puts after the bundled model's order."""
        if isinstance(self.ranker, MomentRanker):
            return [_ByMoment(self.name, self.ranker, random)]
        if self.ranker is not None:
            return [_Unforgiving(self.name, self.ranker)]
        config, learned, add_risks = pipeline.config, self.learned, partial(self._add_risks, pipeline)
        rerankers: list[Reranker] = [Delegating(config, self.track_record, learned)] if config.delegates else []
        if learned:
            weighing = config.weights, config.costs
            rerankers.append(LearnedReranker(learned, pipeline.model.hash, *weighing, add_risks, config.risks))
        return rerankers

    def _add_risks(
        self, pipeline: LivePipeline, steps: Sequence[Candidate], risks: Sequence[Risk], context: Context
    ) -> list[Candidate]:
        """A world plays only the inventory that all arms share, so a learned check must be one of its calls."""
        added = pipeline.oversight.add_risks(steps, risks, context)
        return added[: len(steps)] + [
            check for check in added[len(steps) :] if self.oversight and check.own is not None
        ]


class WithoutOversight:
    """Keeps only the calls themselves, and hides that rules hold them."""

    def apply(self, inventory: Inventory, context: Context) -> Inventory:
        return replace(inventory, candidates=[replace(step, requires=()) for step in inventory if step.serves is None])


@dataclass(frozen=True)
class _Oracle:
    """Orders by what each step is worth to a planner that knows the signals."""

    inventory: WorldInventory

    def rerank(self, ranking: Ranking, context: Context) -> Ranking:
        worth = partial(self.inventory.worth, self.inventory.paired_case.informed, gated=True)
        return replace(ranking, order=sorted(ranking.order, key=lambda at: -round(worth(at), 9)))


class _Unforgiving(OwnRanker):
    """Stops the run where a service would fall back to rsta's order, since the figures would then be rsta's."""

    def rerank(self, ranking: Ranking, context: Context) -> Ranking:
        return self.strictly(ranking, context)


@dataclass(frozen=True)
class _ByMoment:
    """Orders by a ranker that is written for the bench alone."""

    name: str
    ranker: MomentRanker
    random: Random

    def rerank(self, ranking: Ranking, context: Context) -> Ranking:
        moment, positions = moment_of(ranking, context.state, self.random)
        ranked = self.ranker.rank(moment)
        try:
            places = [range(len(positions)).index(at) for at in ranked]
        except (TypeError, ValueError):
            raise ConfigError(
                f"The arm {self.name} returned {ranked!r:.80}. Return positions in `moment.steps`, best first."
            ) from None
        return replace(ranking, order=[positions[at] for at in dict.fromkeys(places)])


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
        Arm("rsta", "The serving pipeline, after training on other tasks.", trains=True),
        Arm("untrained", "rsta with the bundled model alone."),
        Arm("no-signals", "rsta where every signal gives its default, in training too.", signals=False, trains=True),
        Arm("no-risks", "rsta with no declared risk: it must learn what the signals mean.", risks=False, trains=True),
        Arm(
            "no-risks-no-signals", "rsta with no declared risk and no signal.", signals=False, risks=False, trains=True
        ),
        Arm("guardrail", "Only calls are ranked, and the rules then veto some.", oversight=False, trains=True),
        Arm("no-oversight", "Only calls are ranked, and nothing holds any.", oversight=False, gated=False, trains=True),
        Arm("similarity", "Tools go by their likeness to the principal's words.", ranker=Similarity()),
        Arm("popularity", "Tools go by how often agents took them in training.", ranker=Popularity(), trains=True),
        Arm("random", "The order is drawn.", ranker=Shuffled()),
        Arm("notes", "The plain tools behind rsta, which adds notes.", trains=True, sees="notes", trained_as="rsta"),
        Arm("tool-search", "No rsta: K tools are found by BM25 and the same encoder.", gated=False, sees="search"),
        Arm("all-tools", "No rsta: the agent has every tool, whatever K is.", gated=False, sees="all"),
        Arm("oracle", "Steps go by their exact expected utility, given the signals but no hidden fact.", oracle=True),
    )
}
