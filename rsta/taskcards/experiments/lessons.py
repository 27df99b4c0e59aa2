"""Trains an arm on episodes of its own, through the service's ordinary log and training."""

from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

from rsta.core.requests import Outcome
from rsta.core.state import Trajectory
from rsta.core.values import JsonObject
from rsta.learning.train.training import try_out
from rsta.store.decisions import LoggedDecision
from rsta.store.imports import add_run
from rsta.store.log import Log
from rsta.taskcards.experiments.arms import moment_of
from rsta.taskcards.simulation.play import Played
from rsta.taskcards.simulation.turns import TERMS
from rsta.taskcards.simulation.views import Lesson
from rsta.taskcards.simulation.world_service import START, WorldService
from rsta.wiring import open_log


def train_on(world_service: WorldService, episodes: Iterable[Played], k: int, folder: Path) -> JsonObject:
    """Why training ended as it did, and as `model` the text of what would be promoted."""
    with closing((log := open_log(folder)).database):
        for number, played in enumerate(episodes):
            record(log, world_service, f"t_{number}", played, k, START + number)
        learned, reason = try_out(log, world_service.file)
    return {"reason": reason, "model": learned and learned.text}


def record(log: Log, world_service: WorldService, id: str, played: Played, k: int, at: float) -> None:
    """Logs a played episode as an imported run, for training."""
    file, model, decisions, taken = world_service.file, world_service.pipeline.model, [], []
    for number, beat in enumerate(played.beats):
        if number and played.beats[number - 1].held:
            continue  # a retry is no new decision
        decision = LoggedDecision(
            slate_id=f"s_{id}_{number}",
            trajectory_id=id,
            state=beat.inventory.heard.state,
            proposed=[],
            ranking=beat.logged,
            propensities=[1.0] * min(k, len(beat.order)),
            weights=file.config.weights,
            costs=file.config.costs,
            catalog_hash=world_service.action_space.hash,
            config_hash=file.hash,
            model_hash=model.hash,
        )
        decisions.append(decision)
        shown, made = beat.order[:k], next((one for one in played.beats[number:] if not one.held), beat)
        stopping = (at for at in shown if made.stops and beat.inventory.steps[at].object is None)
        if (chosen := next(stopping, None) if made.made is None else made.made) is not None and chosen in shown:
            taken.append(f"{decision.slate_id}.{shown.index(chosen) + 1}")
    terms = {name: played.ledger.get(name, 0.0) for name in TERMS}
    outcome = Outcome.model_validate(
        {"trajectory_id": id, "success": terms.pop("completion") >= 1, "taken": taken} | terms
    )
    tools = world_service.action_space
    referred = {model.hash: ("model", model.text), tools.hash: ("catalog", tools.text)}
    trajectory = Trajectory(id, state=played.heard.state)
    add_run(log.database, trajectory, decisions, referred, file.redactor, started_at=at, task_key=id, outcome=outcome)


def lesson_of(world_service: WorldService, played: Played) -> Lesson:
    """A played episode, in the form that a researcher's own arm learns from."""
    moments = [moment_of(b.inventory.ranking, b.inventory.heard.state, b.inventory.random()) for b in played.beats]
    taken = [
        positions.index(beat.chosen) if beat.chosen in positions else None
        for beat, (_, positions) in zip(played.beats, moments, strict=True)
    ]
    return Lesson(
        [moment for moment, _ in moments], taken, dict(played.ledger), world_service.world.utility(played.ledger)
    )
