"""One seed's world with its inventories, on which any policy's expected utility is computed exactly."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import TypeAlias

import rsta
from benchmarks.charger import world
from benchmarks.charger.world import Done, History, Need
from rsta.candidates.context import Context
from rsta.rankers.learned.model import Learned
from rsta.rankers.serving import LearnedReranker
from rsta.store.decisions import LoggedDecision
from rsta.wiring import open_log

SLATE = 30


@dataclass(frozen=True, eq=False)
class Moment:
    decision: LoggedDecision
    """By the bundled model."""
    steps: dict[int, Done]
    """Those that the agent would take, by position in the inventory, in the bundled order."""
    need: Need
    history: History


Policy: TypeAlias = Callable[[Moment], Done]


class Stage:
    """The inventories come from a service that never learns, so each is asked for once."""

    def __init__(self, folder: Path, seed: int, *, declared: bool) -> None:
        self.seed, self.declared, self.needs = seed, declared, world.catalog(seed)
        self._service = rsta.load(world.write_service(folder, self.needs, declared=declared), data_dir=folder)
        self._log = open_log(folder)
        self._moments: dict[tuple[Need, History], Moment] = {}

    def moment(self, need: Need, history: History) -> Moment:
        if (need, history) not in self._moments:
            # Calls can be told in one go, but an answer needs the slate that held its question.
            requests = [world.opening(need)]
            for news in (world.news(need, done) for done in history):
                if "observed" in news and "observed" in requests[-1]:
                    requests[-1]["observed"] += news["observed"]
                else:
                    requests.append(news)
            id = None
            for request in requests:
                slate = self._service.rank_actions(trajectory_id=id, k=SLATE, **request)
                id = slate.trajectory_id
            decision = self._log.decision(slate.slate_id)
            inventory = decision.ranking.inventory
            steps = {at: done for at in decision.ranking.order if (done := world.usable(need, history, inventory[at]))}
            self._moments[need, history] = Moment(decision, steps, need, history)
        return self._moments[need, history]

    def value(self, policy: Policy) -> float:
        """Without exploration, over every need and every way in which its items can fit."""

        def after(need: Need, history: History) -> float:
            if world.ended(history):
                return world.utility(need, history)
            results = world.results(need, history, policy(self.moment(need, history)))
            return sum(chance * after(need, later) for chance, later in results)

        return fmean(after(need, ()) for need in self.needs)

    def following(self, model: Learned) -> Policy:
        """Takes the first usable step of the slate that this model would serve."""
        pipeline, config = self._service.pipeline, self._service.config
        add_risks, tools = pipeline.oversight.add_risks, pipeline.sources.current()
        learned = LearnedReranker(model, pipeline.model.hash, config.weights, config.costs, add_risks, config.risks)

        def policy(moment: Moment) -> Done:
            ranking = learned.rerank(moment.decision.ranking, Context(moment.decision.state, tools))
            shown = (world.usable(moment.need, moment.history, ranking.inventory[at]) for at in ranking.order[:SLATE])
            return next(filter(None, shown), Done(world.GIVE_UP))

        return policy

    def close(self) -> None:
        with closing(self._log.database):
            self._service.close()


def bundled(moment: Moment) -> Done:
    return next(iter(moment.steps.values()), Done(world.GIVE_UP))
