"""Runs a plan: trains the arms that learn, and plays every case in every cell."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from importlib.metadata import version
from itertools import product
from types import ModuleType

from rsta.core.values import JsonObject
from rsta.learning.train.episodes import Progress
from rsta.taskcards.experiments import black_box_jobs, jobs
from rsta.taskcards.experiments.arms import ARMS
from rsta.taskcards.experiments.black_box_plan import BlackBoxPlan
from rsta.taskcards.experiments.jobs import Cell
from rsta.taskcards.experiments.plan import Plan
from rsta.taskcards.experiments.results import Results
from rsta.taskcards.experiments.workers import Workers


@dataclass(frozen=True)
class Sweep:
    """The episodes and the training of a plan that has been run."""

    episodes: dict[Cell, list[JsonObject]]
    """In the order of their cases, so that lists pair up."""
    training: dict[str, str]
    """By learned arm, how its training ended."""


def run(plan: Plan, results: Results, workers: Workers, progress: Progress, trained_in: Results | None = None) -> Sweep:
    """Runs whatever of a plan the results do not hold yet, and gives the whole sweep.

    `trained_in` holds a sweep whose training is this plan's too.
    """
    cells = [Cell(*one) for one in product(plan.arms, plan.ks, plan.lengths)]
    with results.claimed(settings_of(plan)):
        for arm in plan.arms:
            if trained_in and (trained := trained_in.training(arm)):
                results.keep_training(arm, trained)
        results.keep_about(plan.about())
        found = {episode["id"]: episode for episode in results.episodes()}
        sources = plan.sources_of_arms()
        results.refuse_changed_arms(found.values(), sources)
        total, left = len(cells) * plan.episodes, {}
        for number in range(plan.episodes):
            left[number] = [cell for cell in cells if cell.id(number) not in found]
        done = total - sum(map(len, left.values()))
        trained = train(plan, {cell.arm for own in left.values() for cell in own}, results, workers, progress)
        play_case = _jobs_of(plan).play_case
        for episodes in workers.as_done([(play_case, plan, n, own, trained) for n, own in left.items() if own]):
            results.add(episodes := [episode | {"source": sources[episode["arm"]]} for episode in episodes])
            found |= {episode["id"]: episode for episode in episodes}
            progress("Playing episodes", done := done + len(episodes), total)
    training = training_in(results, plan.arms)
    return Sweep({cell: [found[cell.id(n)] for n in range(plan.episodes)] for cell in cells}, training)


def train(
    plan: Plan, arms: Collection[str], results: Results, workers: Workers, progress: Progress
) -> dict[str, JsonObject]:
    """Trains those of the arms that learn, unless the results have them trained. Gives each one's training."""
    wanted = (plan.the_arm(name) for name in plan.arms if name in arms)
    learners = list(dict.fromkeys(arm.trained_as or arm.name for arm in wanted if plan.train and arm.trains))
    trained = {name: one for name in learners if (one := results.training(name))}
    untrained = [(_jobs_of(plan).train_arm, plan, name) for name in learners if name not in trained]
    if untrained:
        progress("Training arms", len(trained), len(learners))
    for name, one in workers.as_done(untrained):
        trained[name] = one
        results.keep_training(name, one)
        progress("Training arms", len(trained), len(learners))
    return trained


def training_in(results: Results, arms: Iterable[str]) -> dict[str, str]:
    """By learned arm, how its training ended."""
    shared = {name: (name in ARMS and ARMS[name].trained_as) or name for name in arms}
    return {name: one["reason"] for name, trained_as in shared.items() if (one := results.training(trained_as))}


def settings_of(plan: Plan) -> JsonObject:
    """All that an episode depends on, besides its cell and number."""
    return {
        "world": plan.world,
        "seed": plan.seed,
        "agent": plan.agent,
        "agent's identity": plan.agents_identity(),
        "train": plan.train,
        "rewrite": plan.rewrite,
        "share of wordings": plan.wordings,
        **plan.sources(),
        "version": version("rsta"),
    }


def _jobs_of(plan: Plan) -> ModuleType:
    return black_box_jobs if isinstance(plan, BlackBoxPlan) else jobs
