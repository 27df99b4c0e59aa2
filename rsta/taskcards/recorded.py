"""An ablation over recorded runs. Nothing can be played out there, so it measures agreement and not utility."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import numpy as np

from rsta.config.loader import ConfigFile
from rsta.core.errors import RequestError
from rsta.core.inventory import Candidate, Ranking
from rsta.core.values import JsonObject, digest, same_value
from rsta.learning.episodes import Progress, task_of
from rsta.learning.importing.importer import Importer
from rsta.learning.importing.recorded import RECORDED
from rsta.learning.moves import Move, moves_of
from rsta.pipeline import Pipeline
from rsta.rankers.expected_utility import order
from rsta.rankers.learned.model import Learned
from rsta.taskcards.arms import Arm, moment_of
from rsta.taskcards.figures import ratio
from rsta.taskcards.lessons import promoted_model
from rsta.taskcards.views import Lesson
from rsta.traces.endings import Ending, endings
from rsta.traces.history import Recorded, headings, recorded
from rsta.traces.log import Log
from rsta.wiring import open_log

ARMS = ("rsta", "untrained", "no-oversight", "similarity", "popularity", "random")
CAVEAT = "Recorded runs cannot measure utility: these figures say how often an order agrees with the recorded agent."
_FOLDS = 3
_CALLS = ("act", "verify", "sandbox")


@dataclass(frozen=True)
class _Run:
    record: Recorded
    ending: Ending | None
    task: str
    moves: list[Move]

    @property
    def scored(self) -> list[Move]:
        """A failed run or a failed call shows no right step."""
        failed = self.ending is not None and self.ending.success is False
        return [] if failed else [move for move in self.moves if move.worked]


@dataclass(frozen=True)
class Service:
    file: ConfigFile
    pipeline: Pipeline


def ablate_runs(
    path: Path, service: Service, arms: Sequence[Arm], ks: Sequence[int | None], seed: int, progress: Progress
) -> JsonObject:
    """Tasks are split into folds, and each is scored by arms that learned from the others."""
    with TemporaryDirectory(prefix="rsta-bench-") as folder, closing((log := open_log(Path(folder))).database):
        importer = Importer(service.file, service.pipeline, log)
        imported = importer.import_files([path], lambda done, total: progress("Reading runs", done, total))
        runs = list(_runs(log, service))
        if not any(run.scored for run in runs):
            why = imported.skipped[0].reason if imported.skipped else "Each run has failed, or has no call that worked."
            raise RequestError(f"{path} has no call to score. {why}")
        tasks = sorted({run.task for run in runs}, key=lambda task: digest(f"{seed} {task}"))
        places: dict[str, list[int]] = defaultdict(list)
        scored: list[tuple[str, Move]] = []
        for fold in range(_FOLDS):
            progress("Training and scoring folds", fold, _FOLDS)
            held_out = set(tasks[fold::_FOLDS])
            moves = [(run.task, move) for run in runs if run.task in held_out for move in run.scored]
            scored += moves
            for arm in arms if moves else ():
                trained = _trained(arm, log, service, [run for run in runs if run.task not in held_out], seed)
                places[arm.name] += [_place(trained, service, move, seed) for _, move in moves]
    return {
        "runs": len(runs),
        "runs_scored": sum(bool(run.scored) for run in runs),
        "tasks": len({task for task, _ in scored}),
        "calls": len(scored),
        "caveat": CAVEAT,
        "warnings": [*imported.warnings, *(f"Skipped {one.place}: {one.reason}" for one in imported.skipped[:20])],
    } | _figures(scored, places, ks)


def _runs(log: Log, service: Service) -> Iterator[_Run]:
    with log.database.reading() as connection:
        ended = endings(connection, service.file.config.weights)
    for record in recorded(log, sorted(headings(log), key=lambda heading: heading.id), 0.0):
        yield _Run(record, ended.get(record.heading.id), task_of(record), list(moves_of(record, frozenset())))


def _generated(move: Move) -> Ranking:
    """Import puts the call that was made into the inventory, and first if its propensity was recorded."""
    inventory, scores = move.ranking.inventory, move.ranking.scores
    if RECORDED in inventory[-1].reasons and RECORDED not in inventory[0].reasons:
        inventory, scores = inventory[:-1], scores[:-1]
    return replace(move.ranking, inventory=inventory, scores=scores, order=order(inventory, scores))


def _calls_it(step: Candidate, move: Move) -> bool:
    return step.mode in _CALLS and (step.tool or step.object) == (move.step.tool or move.step.object)


def _trained(arm: Arm, log: Log, service: Service, runs: Sequence[_Run], seed: int) -> Arm:
    if not arm.trains:
        return arm
    if arm.ranker is None:
        text = promoted_model(log, service.file, {run.record.heading.id for run in runs})["model"]
        return replace(arm, learned=text and Learned.from_text(text, lambda _: service.pipeline.model))
    ranker = type(arm.ranker)()
    ranker.learn([_lesson(run, seed) for run in runs])  # type: ignore[attr-defined]
    return replace(arm, ranker=ranker)


def _lesson(run: _Run, seed: int) -> Lesson:
    moments, taken = [], []
    for move in run.moves:
        moment, positions = moment_of(_generated(move), move.state, _random(move, seed))
        calls = [at for at, position in enumerate(positions) if _calls_it(move.ranking.inventory[position], move)]
        moments.append(moment)
        taken.append(next((at for at in calls if positions[at] == move.position), next(iter(calls), None)))
    ending = run.ending
    terms = {"completion" if n == "success" else n: float(v) for n, v in (ending.terms if ending else {}).items()}
    return Lesson(moments, taken, terms, ending.utility if ending else None)


def _random(move: Move, seed: int) -> Random:
    return Random(f"{seed} {move.decision and move.decision.slate_id}")


def _place(arm: Arm, service: Service, move: Move, seed: int) -> int:
    """Of the first step that calls the tool, from 1; 0 if there is none."""
    ranking = _generated(move)
    _, listed = arm.order(ranking, move.state, service.pipeline, _random(move, seed))
    return next((place for place, at in enumerate(listed, 1) if _calls_it(ranking.inventory[at], move)), 0)


def _figures(scored: Sequence[tuple[str, Move]], places: dict[str, list[int]], ks: Sequence[int | None]) -> JsonObject:
    tasks = np.unique([task for task, _ in scored], return_inverse=True)[1]

    def share(hits: Sequence[bool]) -> JsonObject:
        return ratio(np.bincount(tasks, np.array(hits, dtype=float)), np.bincount(tasks))

    offered = [
        [same_value(step.parameters, move.step.parameters) for step in steps if _calls_it(step, move)]
        for _, move in scored
        for steps in [[step for step in _generated(move).inventory if not step.ruled_out]]
    ]
    rows = [
        {"arm": arm, "k": k or "all", "hit": found["mean"], "hit_low": found["low"], "hit_high": found["high"]}
        for arm, own in places.items()
        for k in ks
        for found in [share([0 < place <= (k or place) for place in own])]
    ]
    recall = {"tool": share(list(map(bool, offered))), "exact_call": share(list(map(any, offered)))}
    return {"candidate_recall": recall, "rows": rows}
