"""The work of an ablation over recorded runs. Each job depends on its arguments and the imported log alone."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from random import Random

from rsta.candidates.context import Context
from rsta.config.loader import load_config
from rsta.core.inventory import Candidate, Ranking, order
from rsta.core.openings import opening_of
from rsta.core.slates import CALLING_MODES
from rsta.core.values import JsonObject, digest, same_value
from rsta.learning.ingest.importing.importer import Importer
from rsta.learning.ingest.importing.recorded import was_added
from rsta.learning.train.episodes import task_of
from rsta.learning.train.labels import TakenStep, moves_of
from rsta.learning.train.training import try_out
from rsta.store.endings import Ending, endings
from rsta.store.history import Recorded, headings, recorded
from rsta.taskcards.experiments.arms import Arm, moment_of
from rsta.taskcards.experiments.plan import find_arm
from rsta.taskcards.experiments.recorded_models import SERVING, Served
from rsta.taskcards.experiments.worker_cache import kept
from rsta.taskcards.simulation.views import Lesson
from rsta.wiring import build_pipeline, open_log

FOLDS, SHARES = 3, 12


@dataclass(frozen=True)
class RunsPlan:
    """The files and seed of an ablation over recorded runs."""

    path: Path
    config: Path | None
    tools: tuple[Path, ...]
    seed: int
    folder: Path
    """Holds the log into which the runs are imported."""
    served: Served | None = None


@dataclass(frozen=True)
class _Run:
    record: Recorded
    ending: Ending | None
    task: str
    moves: list[TakenStep]

    @property
    def scored(self) -> list[TakenStep]:
        """A failed run or a failed call shows no right step."""
        failed = self.ending is not None and self.ending.success is False
        return [] if failed else [move for move in self.moves if move.worked]


class _Archive:
    """A plan's service and runs in one process."""

    def __init__(self, plan: RunsPlan) -> None:
        self.file, self.log, self._seed = load_config(plan.config), open_log(plan.folder), plan.seed
        self.pipeline = build_pipeline(self.file, list(plan.tools))
        self.pipeline.finish_indexing(lambda *_: None)

    @cached_property
    def runs(self) -> list[_Run]:
        ended = endings(self.log.database, self.file.config.weights)
        records = recorded(self.log, sorted(headings(self.log), key=lambda heading: heading.id), 0.0)
        return [_Run(one, ended.get(one.heading.id), task_of(one), list(moves_of(one, frozenset()))) for one in records]

    def split(self, fold: int) -> tuple[list[_Run], list[_Run]]:
        """Those to learn from, and those to score."""
        tasks = sorted({run.task for run in self.runs}, key=lambda task: digest(f"{self._seed} {task}"))
        held_out = set(tasks[fold::FOLDS])
        return [run for run in self.runs if run.task not in held_out], [r for r in self.runs if r.task in held_out]

    def close(self) -> None:
        self.pipeline.close()
        self.log.database.close()


def import_share(plan: RunsPlan, share: int) -> JsonObject:
    """Imports one worker's share of the recorded runs."""
    archive = kept(_Archive, plan)
    importer = Importer(archive.file, archive.pipeline, archive.log, plan.path.stat().st_mtime)
    summary = importer.import_share(plan.path, share, SHARES)
    skipped = [f"Skipped {one.place}: {one.reason}" for one in summary.skipped[:20]]
    return {"id": f"import/{share}", "warnings": summary.warnings, "skipped": skipped}


def survey_fold(plan: RunsPlan, fold: int) -> JsonObject:
    """For each call that is scored: its task, and whether the inventory had its tool and the very call."""
    runs, calls = kept(_Archive, plan).split(fold)[1], []
    for run in runs:
        for move in run.scored:
            offered = [step for step in _generated(move).inventory if not step.ruled_out and _calls_it(step, move)]
            exact = any(same_value(step.parameters, move.step.parameters) for step in offered)
            calls.append([run.task, bool(offered), exact])
    openings = [opening_of(run.record.events) for run in runs if run.scored]
    return {"id": f"calls/{fold}", "runs": len(runs), "scored": len(openings), "openings": openings, "calls": calls}


def score_fold(plan: RunsPlan, fold: int, name: str) -> JsonObject:
    """For each of those calls, the place of the first step that calls its tool, from 1; 0 if there is none."""
    archive, places = kept(_Archive, plan), []
    taught, held_out = archive.split(fold)
    if moves := [move for run in held_out for move in run.scored]:
        if plan.served and name == SERVING.name:
            arm = replace(SERVING, learned=plan.served.model())
        else:
            arm = _trained(find_arm(name), archive, taught, plan.seed)
        for move in moves:
            ranking = _generated(move)
            _, listed = arm.order(ranking, Context(move.state), archive.pipeline, _random(move, plan.seed))
            places.append(next((n for n, at in enumerate(listed, 1) if _calls_it(ranking.inventory[at], move)), 0))
    return {"id": f"places/{fold}/{name}", "arm": name, "places": places}


def _generated(move: TakenStep) -> Ranking:
    """Import puts the call that was made into the inventory, and first if its propensity was recorded."""
    inventory, scores = move.ranking.inventory, move.ranking.scores
    if was_added(inventory[-1]) and not was_added(inventory[0]):
        inventory, scores = inventory[:-1], scores[:-1]
    return replace(move.ranking, inventory=inventory, scores=scores, order=order(inventory, scores))


def _calls_it(step: Candidate, move: TakenStep) -> bool:
    return step.mode in CALLING_MODES and (step.tool or step.object) == (move.step.tool or move.step.object)


def _trained(arm: Arm, archive: _Archive, runs: Sequence[_Run], seed: int) -> Arm:
    if not arm.trains:
        return arm
    if arm.ranker is None:
        return replace(arm, learned=try_out(archive.log, archive.file, {run.record.heading.id for run in runs})[0])
    arm.ranker.learn([_lesson(run, seed) for run in runs])  # type: ignore[union-attr]
    return arm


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


def _random(move: TakenStep, seed: int) -> Random:
    return Random(f"{seed} {move.decision and move.decision.slate_id}")
