"""Trains an arm on episodes of its own, through the service's ordinary log and training."""

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from pydantic import TypeAdapter

from rsta.core.authority import LOCAL
from rsta.core.hand_offs import Handed
from rsta.core.requests import Outcome
from rsta.core.state import Trajectory
from rsta.core.values import JsonObject
from rsta.gateway.delegation.track_record import DelegateRecord, Snapshot, TrackRecord
from rsta.learning.train.training import try_out
from rsta.rankers.learned.model import Learned
from rsta.store.decisions import LoggedDecision
from rsta.store.hand_offs import open_hand_off
from rsta.store.imports import add_run
from rsta.store.log import Log
from rsta.taskcards.experiments.arms import Arm, moment_of
from rsta.taskcards.simulation.play import Played
from rsta.taskcards.simulation.turns import TERMS
from rsta.taskcards.simulation.views import Lesson
from rsta.taskcards.simulation.world_service import START, WorldService
from rsta.wiring import open_log

TRAINING_K = 5
_RECORDS = TypeAdapter(dict[str, dict[str, DelegateRecord]])


def train_on(
    world_service: WorldService, arm: Arm, play: Callable[[int, Arm], Played], episodes: int, folder: Path
) -> JsonObject:
    """Why training ended as it did, the text of the `model` that would be promoted, and the delegates' records."""
    config = world_service.file.config
    with closing((log := open_log(folder)).database):
        track_record = TrackRecord(log.database, config.weights)
        for number in range(episodes):
            record(log, world_service, f"t_{number}", play(number, arm), TRAINING_K, START + number)
            if config.delegates:
                track_record.changed()
                arm = replace(arm, track_record=track_record.current(START + number))
        learned, reason = try_out(log, world_service.file)
    records = _RECORDS.dump_python(arm.track_record.records, mode="json")
    return {"reason": reason, "model": learned and learned.text, "track_record": records}


def with_training(arm: Arm, trained: JsonObject, world_service: WorldService) -> Arm:
    """The arm after what `train_on` gave."""
    learned = Learned.from_text(trained["model"], lambda _: world_service.pipeline.model) if trained["model"] else None
    return replace(arm, learned=learned, track_record=Snapshot(_RECORDS.validate_python(trained["track_record"])))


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
    hand_offs = list(_hand_offs(id, played, at))
    # rsta takes the declared costs of delegates off their records itself.
    terms["cost"] -= sum(file.config.delegates[name].cost for one in hand_offs for name in one.delegate.members)
    terms["cost"] = max(terms["cost"], 0.0)
    outcome = Outcome.model_validate(
        {"trajectory_id": id, "success": terms.pop("completion") >= 1, "taken": taken} | terms
    )
    tools = world_service.action_space
    referred = {model.hash: ("model", model.text), tools.hash: ("catalog", tools.text)}
    trajectory = Trajectory(id, state=played.heard.state)
    add_run(log.database, trajectory, decisions, referred, file.redactor, started_at=at, task_key=id, outcome=outcome)
    for handed in hand_offs:
        open_hand_off(log.database, handed, {}, at)


def _hand_offs(id: str, played: Played, at: float) -> Iterator[Handed]:
    """Those whose call worked, as a service would have logged them."""
    for number, beat in enumerate(played.beats):
        step = None if beat.made is None else beat.inventory.steps[beat.made]
        if step and step.delegate and beat.reply.result is not None and "error" not in beat.reply.result:
            call = f"s_{id}_{number}", step.delegate, step.object or "", step.parameters
            yield Handed(f"h_{id}_{number}", id, *call, at, at, LOCAL, LOCAL, None, status="done")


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
