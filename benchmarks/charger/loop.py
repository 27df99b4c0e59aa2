"""rsta's own loop: serve with exploration, report each outcome, and train at intervals."""

import random
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

import rsta
from benchmarks.charger import world
from benchmarks.charger.stage import SLATE, Stage, bundled
from benchmarks.charger.world import Done, History, Need
from rsta.config.loader import load_config
from rsta.learning.train.training import train
from rsta.rankers.serving import Models
from rsta.store.registry import Registry
from rsta.wiring import open_log

CHECKPOINTS = (250, 500, 1_000)


@dataclass
class Curve:
    values: list[float]
    """The policy's expected utility at the start and at each checkpoint."""
    earned: list[float] = field(default_factory=list)
    """By each trajectory, exploration included."""


def play(service: rsta.Service, need: Need, chance: random.Random) -> float:
    history: History = ()
    request, taken = world.opening(need), []
    while not world.ended(history):
        slate = service.rank_actions(k=SLATE, **request)
        steps = ((step.id, world.usable(need, history, step)) for step in slate.interventions)
        id, done = next(((id, done) for id, done in steps if done), (None, Done(world.GIVE_UP)))
        history = world.advance(need, history, done, chance)
        taken += [id] if id else []
        if not world.ended(history):
            request = {"trajectory_id": slate.trajectory_id, **world.news(need, history[-1])}
    service.report_outcome(slate.trajectory_id, taken=taken, **world.outcome(need, history))
    return world.utility(need, history)


def learn(stage: Stage, folder: Path) -> Curve:
    config = world.write_service(folder, stage.needs, declared=stage.declared, seed=stage.seed)
    chance, curve = random.Random(stage.seed), Curve([stage.value(bundled)])
    with rsta.load(config, data_dir=folder) as service, closing((log := open_log(folder)).database):
        for count in CHECKPOINTS:
            while len(curve.earned) < count:
                curve.earned.append(play(service, chance.choice(stage.needs), chance))
            train(log, load_config(config), lambda *_: None)
            serving = Registry(log.database).in_force().serving_hash
            curve.values.append(stage.value(stage.following(Models(log).learned(serving)) if serving else bundled))
    return curve
