"""Puts two models to the same held-out trajectories."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from rsta.core.inventory import Candidate, Ranking
from rsta.core.utility import Costs, Weights
from rsta.core.values import JsonObject, canonical
from rsta.learning.episodes import Episode, Progress, revisit
from rsta.learning.estimators import Choice, Comparison, Run, compare, estimate, terms
from rsta.learning.fit import called_row
from rsta.learning.moves import Move
from rsta.learning.value import Steps, state_fold
from rsta.rankers.learned.model import Learned
from rsta.rankers.learned.scenes import Scene, action_of
from rsta.rankers.learned.value import StepModel
from rsta.traces.decisions import Decision
from rsta.traces.log import Log

ByTask = Callable[[str], Learned]
"""A model that has not seen the task."""

MOST_DECISIONS = 4_000


@dataclass(frozen=True)
class Expectation:
    """Of utility after a step, for the doubly robust estimate. It needs to be out of fold, but not to be right."""

    states: Mapping[int, StepModel]
    steps: Callable[[str], StepModel | None]
    scale: float

    def after(self, task: str, scene: Scene, steps: Sequence[Candidate]) -> list[float]:
        state, value = self.states.get(state_fold(task)), self.steps(task)
        usual = float(state.predict([scene.situation()])[0]) if state else 0.0
        added = value.predict([scene.step(step) for step in steps]).tolist() if value else [0.0] * len(steps)
        return [self.scale * (usual + advantage) for advantage in added]


@dataclass
class Marks:
    """For one model: by measure, each trajectory's amount and weight."""

    tasks: list[str] = field(default_factory=list)
    sums: dict[str, list[tuple[float, float]]] = field(default_factory=lambda: defaultdict(list))
    runs: list[Run] = field(default_factory=list)


def identity(step: Candidate) -> tuple[str, str | None, str]:
    return action_of(step), step.object, canonical(step.parameters)


def mark(
    log: Log,
    episodes: Sequence[Episode],
    models: Sequence[ByTask],
    settings: tuple[Weights, Costs],
    expectation: Expectation,
    now: float,
    progress: Progress,
) -> list[Marks]:
    marks = [Marks() for _ in models]
    for done, (episode, record, moves) in enumerate(revisit(log, episodes, now)):
        progress("Testing", done, len(episodes))
        utility = episode.ending.utility
        estimable = episode.explored and utility is not None
        decisions = record.decisions if estimable else [move.decision for move in moves if move.decision]
        scenes: dict[tuple[str, str], Scene] = {}
        for of_task, own in zip(models, marks, strict=True):
            model, ranked = of_task(episode.task), {}
            for decision in decisions:
                key = decision.slate_id, f"{model.base.hash} {model.risk_signals}"
                scenes[key] = scenes.get(key) or model.scene(decision.ranking, decision.state, decision.model_hash)
                ranked[decision.slate_id] = scenes[key], model.rerank(scenes[key], *settings)
            own.tasks.append(episode.task)
            _mark_moves(episode, [(move, ranked[move.decision.slate_id][1]) for move in moves if move.decision], own)
            if estimable and utility is not None:
                choices = [
                    _choice(d, *ranked[d.slate_id], episode.task, expectation) for d in decisions if d.ranking.order
                ]
                own.runs.append(Run(episode.task, utility, choices))
    return marks


def _mark_moves(episode: Episode, moves: Sequence[tuple[Move, Ranking]], marks: Marks) -> None:
    places, surprises, agreed = [], [], []
    for move, ranking in moves:
        if episode.ending.success and (row := called_row(move)) is not None:
            chances = np.zeros(len(ranking.features.objects))
            for act, score in zip(ranking.inventory, ranking.scores, strict=True):
                if act.mode == "act" and act.row is not None:
                    chances[act.row] = max(chances[act.row], score.p)
            places.append(1 / int((chances >= chances[row]).sum()))
            surprises.append(-np.log(max(chances[row] / max(chances.sum(), 1e-300), 1e-4)))
        lead = ranking.inventory[ranking.order[0]] if ranking.order else None
        if lead and action_of(lead) == action_of(move.step):
            agreed.append(float(move.violation or episode.ending.violations > 0))
    for name, values in (("fit", places), ("fit_loss", surprises), ("violations", agreed)):
        marks.sums[name].append((float(np.mean(values)), 1.0) if values else (0.0, 0.0))


def _choice(decision: Decision, scene: Scene, ranking: Ranking, task: str, expectation: Expectation) -> Choice:
    inventory, led = decision.ranking.inventory, decision.ranking.order[0]
    logged, wanted = inventory[led], inventory[ranking.order[0]]
    chances = decision.policy.lead_chances or {led: 1.0}
    # An imported run may give only the chance of what it did, and then anything else was possible.
    possible = identity(wanted) in (identity(inventory[at]) for at in chances) or sum(chances.values()) < 1 - 1e-6
    ratio = 1 / chances.get(led, 1.0) if identity(wanted) == identity(logged) else 0.0
    as_logged, as_wanted = expectation.after(task, scene, [logged, logged if ratio else wanted])
    return Choice(ratio, possible, as_logged, as_wanted)


def compare_marks(before: Marks, after: Marks) -> dict[str, Comparison | None]:
    found = {
        name: compare(before.tasks, np.hstack([before.sums[name], after.sums[name]]), more_is_better=name == "fit")
        for name in ("fit", "fit_loss", "violations")
        if before.tasks
    }
    values = [(terms(one)[1], 1, terms(other)[1], 1) for one, other in zip(before.runs, after.runs, strict=True)]
    return found | {"utility": compare([run.task for run in before.runs], np.array(values), more_is_better=True)}


def estimates(before: Marks, after: Marks) -> JsonObject:
    return {"before": estimate(before.runs), "after": estimate(after.runs)}


def compare_errors(steps: Steps, before: Sequence[float], after: Sequence[float]) -> Comparison | None:
    """Squared errors of two predictions of the steps' targets."""
    errors = [steps.weight * (steps.target - np.asarray(predicted)) ** 2 for predicted in (before, after)]
    values = np.column_stack([errors[0], steps.weight, errors[1], steps.weight])
    return compare(steps.tasks, values, more_is_better=False)
