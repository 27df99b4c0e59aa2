"""Trains the value model: how much better tasks end after a step than its state usually yields, and its mishaps."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import lightgbm
import numpy as np
from numpy.typing import NDArray

from rsta.core.values import digest
from rsta.learning.train.boosting import COMMON, dataset
from rsta.learning.train.episodes import Episode, Sample
from rsta.learning.train.scale import Scale
from rsta.rankers.learned.features import directions, is_signal
from rsta.rankers.learned.tables import Row, Vocabulary
from rsta.rankers.learned.value import StepModel, crossed, evidence_key

_SETTINGS = COMMON | {"learning_rate": 0.1, "num_leaves": 8, "min_data_in_leaf": 5, "min_sum_hessian_in_leaf": 1.0}
_STATE_FOLDS, _MOST_CROSSES = 5, 40
_STEP_BAR, _STATE_BAR = 6.0, 3.0
"""What a split must gain, as a multiple of what a split of noise does on average. Boosting then stops short of each
effect by its uncertainty. The state's bar is the lower, so that what it leaves is not credited to steps."""
_POOLED_ROWS, _MOST_PRECISION = 10, 4.0
_LEAST_ROWS, _LEAST_MISHAPS, _LEAST_ALIKE = 10, 3, 2


@dataclass(frozen=True)
class Steps:
    """Taken steps, with what is to be predicted of each."""

    tasks: list[str]
    keys: list[str]
    """Of their episodes."""
    samples: list[Sample]
    target: NDArray[np.float64]
    weight: NDArray[np.float64]

    @property
    def states(self) -> list[Row]:
        return [sample.state for sample in self.samples]

    @property
    def rows(self) -> list[Row]:
        return [sample.step for sample in self.samples]

    def only(self, wanted: Sequence[bool]) -> "Steps":
        kept = np.flatnonzero(wanted).tolist()
        lists: list[list[Any]] = [self.tasks, self.keys, self.samples]
        tasks, keys, samples = ([values[at] for at in kept] for values in lists)
        return Steps(tasks, keys, samples, self.target[kept], self.weight[kept])

    def departures(self) -> "Steps":
        """Without the steps that were both advised and usual, whose ends tell of the state and not of the choice."""
        usual = _usual_steps(self.rows)
        return self.only([not s.advised or s.step["action="] != usual[str(s.step["lead="])] for s in self.samples])


def _steps(entries: Sequence[tuple[Episode, Sample, float, float]]) -> Steps:
    return Steps(
        [entry[0].task for entry in entries],
        [entry[0].key for entry in entries],
        [entry[1] for entry in entries],
        np.array([entry[2] for entry in entries], dtype=np.float64),
        np.array([entry[3] for entry in entries], dtype=np.float64),
    )


def _usual_steps(rows: Sequence[Row]) -> dict[str, str]:
    """By kind of moment, the action most often taken."""
    counts = Counter((str(row["lead="]), str(row["action="])) for row in rows)
    return dict(sorted(counts, key=lambda pair: (counts[pair], pair)))


def credited(episodes: Sequence[Episode], scale: Scale) -> tuple[Steps, dict[int, StepModel]]:
    """Each step with the utility that followed it, less what its state usually yields; and the models of that, by fold.

    The state's value comes from other tasks and sees the signals, or checks would seem to cause the failures that
    they accompany. Each trajectory weighs once.
    """
    entries, ease = [], _ease_of_wordings(episodes, scale)
    for episode in episodes:
        ran = [sample for sample in episode.samples if sample.ran]
        if (utility := episode.ending.utility) is not None:
            entries += [(episode, s, scale(utility) - ease.get(episode.key, 0.0), s.selection / len(ran)) for s in ran]
    steps = _steps(entries)
    folds = np.array([state_fold(task) for task in steps.tasks])
    usual, models = np.zeros(len(folds)), {}
    for fold in range(_STATE_FOLDS):
        if model := train_steps(steps.only((folds != fold).tolist()), {}, of_state=True):
            models[fold] = model
            usual[folds == fold] = model.predict(steps.only((folds == fold).tolist()).states)
        else:
            usual[folds == fold] = steps.target[folds == fold]
    steps = replace(steps, target=steps.target - usual)
    return replace(steps, weight=steps.weight * _precision(steps)), models


def _ease_of_wordings(episodes: Sequence[Episode], scale: Scale) -> dict[str, float]:
    """By episode's key, how much better than the log's mean the others in its wording ended, if there are enough.

    A state does not show what was asked, so the tools of an easy type of task would seem to cause its good ends.
    """
    alike: dict[int | None, dict[str, float]] = defaultdict(dict)
    for episode in episodes:
        if episode.ending.utility is not None:
            alike[episode.wording][episode.key] = scale(episode.ending.utility)
    mean = float(np.mean([end for ends in alike.values() for end in ends.values()])) if alike else 0.0
    sums = [(ends, sum(ends.values())) for ends in alike.values() if len(ends) > _LEAST_ALIKE]
    if len(sums) < 2:
        return {}
    return {key: (total - end) / (len(ends) - 1) - mean for ends, total in sums for key, end in ends.items()}


def _precision(steps: Steps) -> NDArray[np.float64] | float:
    """Ends vary less after some actions, such as checks, so fewer of those tell as much."""
    if not steps.tasks or not (pooled := float(steps.target.var())):
        return 1.0
    _, action = np.unique([str(row["action="]) for row in steps.rows], return_inverse=True)
    counts = np.bincount(action)
    deviations = steps.target - (np.bincount(action, steps.target) / counts)[action]
    spread = (np.bincount(action, deviations**2) + _POOLED_ROWS * pooled) / (counts - 1 + _POOLED_ROWS)
    return np.asarray(np.minimum(pooled / spread, _MOST_PRECISION)[action])


def state_fold(task: str) -> int:
    """The fold in which a task is held out from the model of its states."""
    return int(digest(task), 16) % _STATE_FOLDS


def mishaps(episodes: Sequence[Episode]) -> Steps:
    """Every call whose fate is known, whether or not anyone reported how its task ended."""
    calls = [(episode, [sample for sample in episode.samples if sample.mishap is not None]) for episode in episodes]
    return _steps([(e, s, float(bool(s.mishap)), len(own) ** -0.5) for e, own in calls for s in own])


def _noise(steps: Steps) -> float:
    """The mean gain in squared error of a split that means nothing."""
    deviations = steps.target - np.average(steps.target, weights=steps.weight)
    return float(((steps.weight * deviations) ** 2).sum() / steps.weight.sum())


def train_steps(
    steps: Steps, risk_signals: Mapping[str, bool], *, of_state: bool = False, of_mishaps: bool = False
) -> StepModel | None:
    """With `of_state`, from what was known before the choice alone. None if there is nothing to learn."""
    rows = steps.states if of_state else steps.rows
    if len(rows) < _LEAST_ROWS or (of_mishaps and steps.target.sum() < _LEAST_MISHAPS):
        return None
    vocabulary = Vocabulary.of(rows)
    local = not (of_state or of_mishaps)
    crosses = _crosses(vocabulary, rows) if local else []
    signs = directions([*vocabulary.names, *(name for name, _ in crosses)], risk_signals)
    # Only a call's own risk bears on whether it goes wrong, and there more is worse.
    constraints = [0 if of_state else int(sign < 0) if of_mishaps else sign for sign in signs]
    settings = _SETTINGS | {"objective": "regression", "monotone_constraints": constraints}
    if of_mishaps:
        settings |= {"objective": "binary", "min_sum_hessian_in_leaf": 0.1, "lambda_l2": 2, "learning_rate": 0.15}
    else:
        settings["min_gain_to_split"] = (_STATE_BAR if of_state else _STEP_BAR) * _noise(steps)
    matrix = crossed(vocabulary, crosses, rows)
    data = dataset(matrix, steps.target, vocabulary.categorical, steps.weight)
    booster = lightgbm.train(settings, data, int(np.clip(2 * steps.weight.sum() ** 0.5, 20, 150)))
    if local and not booster.feature_importance().any():
        return None
    seen = {(task, evidence_key(row, local=local)) for task, row in zip(steps.tasks, rows, strict=True)}
    usual = _usual_worth(rows, np.asarray(booster.predict(matrix, num_threads=1))) if local else {}
    return StepModel(booster, vocabulary, dict(sorted(Counter(key for _, key in seen).items())), local, usual, crosses)


def _crosses(vocabulary: Vocabulary, rows: Sequence[Row]) -> list[tuple[str, str]]:
    """The commonest pairs of a numeric signal and an action, among whose rows that signal varies."""
    signals = [name for name in vocabulary.names if is_signal(name) and name not in vocabulary.categories]
    values: dict[tuple[str, str], list[float | str]] = defaultdict(list)
    for row in rows:
        for name in signals:
            if name in row:
                values[name, str(row["action="])].append(row[name])
    varied = [pair for pair, seen in values.items() if len(seen) >= _LEAST_ROWS and len(set(seen)) > 1]
    return sorted(varied, key=lambda pair: (-len(values[pair]), pair))[:_MOST_CROSSES]


def _usual_worth(rows: Sequence[Row], predicted: NDArray[np.float64]) -> dict[str, float]:
    """See `StepModel.usual`."""
    usual, taken = _usual_steps(rows), defaultdict(list)
    for at, row in enumerate(rows):
        if usual[lead := str(row["lead="])] == row["action="]:
            taken[lead].append(at)
    return {lead: float(predicted[taken[lead]].mean()) for lead in sorted(taken)}
