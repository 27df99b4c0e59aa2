"""Runs a plan: trains the arms that learn, and plays every case in every cell."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.metadata import version
from itertools import product

from rsta.core.values import JsonObject
from rsta.learning.train.episodes import Progress
from rsta.rankers.model import Model
from rsta.taskcards.experiments.jobs import Cell, play_case, train_arm
from rsta.taskcards.experiments.plan import Plan, source_of
from rsta.taskcards.experiments.results import Results
from rsta.taskcards.experiments.workers import Workers


@dataclass(frozen=True)
class Sweep:
    """A plan that has been run, with its episodes and its training."""

    plan: Plan
    episodes: dict[Cell, list[JsonObject]]
    """In the order of their cases, so that lists pair up."""
    training: dict[str, str]
    """By learned arm, how its training ended."""


def run(plan: Plan, results: Results, workers: Workers, progress: Progress, trained_in: Results | None = None) -> Sweep:
    """Runs whatever of a plan the results do not hold yet, and gives the whole sweep.

    `trained_in` holds a sweep whose training is this plan's too.
    """
    cells = [Cell(*one) for one in product(plan.arms, plan.ks, plan.lengths)]
    with results.claimed(_settings(plan)):
        for arm in plan.arms:
            if trained_in and (trained := trained_in.training(arm)):
                results.keep_training(arm, trained)
        found = {episode["id"]: episode for episode in results.episodes()}
        sources = {name: source_of(plan.the_arm(name)) for name in plan.arms}
        results.refuse_changed_arms(found.values(), sources)
        total, left = len(cells) * plan.episodes, {}
        for number in range(plan.episodes):
            left[number] = [cell for cell in cells if cell.id(number) not in found]
        done = total - sum(map(len, left.values()))
        for episodes in _work(plan, left, results, workers, progress):
            results.add(episodes := [episode | {"source": sources[episode["arm"]]} for episode in episodes])
            found |= {episode["id"]: episode for episode in episodes}
            progress("Playing episodes", done := done + len(episodes), total)
    training = {arm: one["reason"] for arm in plan.arms if (one := results.training(arm))}
    return Sweep(plan, {cell: [found[cell.id(n)] for n in range(plan.episodes)] for cell in cells}, training)


def _work(
    plan: Plan, left: dict[int, list[Cell]], results: Results, workers: Workers, progress: Progress
) -> Iterator[list[JsonObject]]:
    wanted = {cell.arm for cells in left.values() for cell in cells}
    learners = [name for name in plan.arms if name in wanted and plan.train and plan.the_arm(name).trains]
    trained = {name: one for name in learners if (one := results.training(name))}
    untrained = [(train_arm, plan, name) for name in learners if name not in trained]
    if untrained:
        progress("Training arms", len(trained), len(learners))
    for name, one in workers.as_done(untrained):
        trained[name] = one
        results.keep_training(name, one)
        progress("Training arms", len(trained), len(learners))
    yield from workers.as_done([(play_case, plan, n, cells, trained) for n, cells in left.items() if cells])


def _settings(plan: Plan) -> JsonObject:
    agent = plan.the_agent()
    return {
        "world": plan.world,
        "world's source": plan.the_world().fingerprint,
        "seed": plan.seed,
        "agent": plan.agent,
        "agent's identity": getattr(agent, "identity", None),
        "train": plan.train,
        "rewrite": plan.rewrite,
        "share of wordings": plan.wordings,
        "encoder": os.environ.get("RSTA_ENCODER") or "off",
        "bundled model": Model.load(None).hash,
        "version": version("rsta"),
    }
