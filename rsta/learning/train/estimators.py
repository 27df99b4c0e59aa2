"""What trajectories would have been worth under another model, from a log that explored; and paired comparisons."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from rsta.core.values import JsonObject

LEAST_EFFECTIVE_SIZE = 30
MOST_UNEXPLORED = 0.05
_LEAST_TASKS = 10
_RESAMPLES, _AT_ONCE = 2_000, 100


class LedSlate(NamedTuple):
    """One slate, as a model would have led it."""

    ratio: float
    """The model's chance of the step that did lead, over the chance that the log gives it."""
    possible: bool
    """Whether the model's own first step could have led."""
    expected_as_logged: float
    expected_as_wanted: float
    """The utility expected after the step that led, and after the model's."""


class EstimatedRun(NamedTuple):
    """One trajectory's utility, and how a model would have led each of its slates."""

    task: str
    utility: float
    choices: Sequence[LedSlate]


def resampled(sums: NDArray[Any]) -> NDArray[np.float64]:
    """Column totals of `sums`, whose rows are tasks, for each resampling of the tasks. Seeded, so results pair up."""
    random, count = np.random.default_rng(0), len(sums)
    draws = (random.multinomial(count, np.full(count, 1 / count), _AT_ONCE) for _ in range(_RESAMPLES // _AT_ONCE))
    return np.concatenate([counts @ sums for counts in draws])


def by_task(tasks: Sequence[str], values: NDArray[Any]) -> NDArray[np.float64]:
    """Sums the rows that belong to the same task."""
    names, rows = np.unique(np.asarray(tasks), return_inverse=True)
    sums = np.zeros((len(names), values.shape[1]))
    np.add.at(sums, rows, values)
    return sums


def _ratio(totals: NDArray[Any], top: int, bottom: int) -> NDArray[np.float64]:
    return np.asarray(totals[..., top] / np.maximum(totals[..., bottom], 1e-12))


@dataclass(frozen=True)
class Comparison:
    """One measure under two models, on the same tasks."""

    before: float
    after: float
    low: float
    high: float
    """The 95% interval of `after - before`."""
    doubt: float
    """The share of resamplings in which `after` is no better."""
    worse: float
    """The share in which it is worse."""
    tasks: int


def compare(tasks: Sequence[str], values: NDArray[Any], *, more_is_better: bool) -> Comparison | None:
    """`values` has the columns: amount and weight before, amount and weight after. None without any weight."""
    if not len(tasks) or not (values[:, 1].any() and values[:, 3].any()):
        return None
    sums = by_task(tasks, values)
    sums = sums[(sums[:, 1] > 0) | (sums[:, 3] > 0)]
    totals, draws = sums.sum(axis=0), resampled(sums)
    changes = _ratio(draws, 2, 3) - _ratio(draws, 0, 1)
    gains = changes if more_is_better else -changes
    low, high = np.percentile(changes, [2.5, 97.5]).tolist()
    doubt, worse = float((gains <= 1e-9).mean()), float((gains < -1e-9).mean())
    return Comparison(float(_ratio(totals, 0, 1)), float(_ratio(totals, 2, 3)), low, high, doubt, worse, len(sums))


def terms(run: EstimatedRun) -> tuple[float, float, float]:
    """Its weight, its doubly robust value, and the weight with which it comes to a step that could not have led."""
    weight, robust = 1.0, 0.0
    for choice in run.choices:
        robust += weight * choice.expected_as_wanted
        if not choice.possible:
            return 0.0, robust, weight
        weight *= choice.ratio
        robust -= weight * choice.expected_as_logged
    return weight, robust + weight * run.utility, 0.0


def estimate(runs: Sequence[EstimatedRun]) -> JsonObject:
    """Each estimate with its 95% interval; or, as `unsupported`, why the log cannot give one."""
    if not runs:
        return {"trajectories": 0, "unsupported": "no trajectory with an outcome has propensities; turn on exploration"}
    weight, robust, lost = np.array([terms(run) for run in runs]).T
    size = float(weight.sum() ** 2 / (weight**2).sum()) if weight.any() else 0.0
    found: JsonObject = {"trajectories": len(runs), "effective_size": size, "unexplored": float(lost.mean())}
    if lost.mean() > MOST_UNEXPLORED:
        share = f"{min(lost.mean(), 1):.0%}"
        return found | {"unsupported": f"in {share} of trajectories it leads with a step that was never explored there"}
    if size < LEAST_EFFECTIVE_SIZE:
        why = (
            f"the effective sample size is {size:.0f}, and {LEAST_EFFECTIVE_SIZE} are needed; log more, or explore more"
        )
        return found | {"unsupported": why}
    utility = np.array([run.utility for run in runs])
    sums = by_task([run.task for run in runs], np.column_stack([np.ones(len(runs)), weight, weight * utility, robust]))
    if len(sums) < _LEAST_TASKS:
        return found | {"unsupported": f"they are of {len(sums)} tasks, and {_LEAST_TASKS} are needed"}
    # Heavy trajectories are rare, and a log that lacks their worst or best end looks surer than it is. So each bound
    # is that of the log with two more of them, which is what Agresti and Coull do for a share.
    heavy, usual = float(weight.sum()) / size, float(robust.mean())
    worst, best = ([1.0, heavy, heavy * end, usual + heavy * (end - usual)] for end in (utility.min(), utility.max()))
    for name, columns in {"ips": (2, 0), "self_normalised": (2, 1), "doubly_robust": (3, 0)}.items():
        bounds = [bound for more in (worst, best) for bound in _interval(np.vstack([sums, more, more]), *columns)]
        found[name] = {"utility": float(_ratio(sums.sum(axis=0), *columns)), "low": min(bounds), "high": max(bounds)}
    return found


def _interval(sums: NDArray[np.float64], top: int, bottom: int) -> tuple[float, float]:
    """The 95% interval of a ratio of two columns' totals, by the delta method, with tasks as the units."""
    ratio, count = float(_ratio(sums.sum(axis=0), top, bottom)), len(sums)
    spread = ((sums[:, top] - ratio * sums[:, bottom]) ** 2).sum() * count / (count - 1)
    reach = float(stdtrit(count - 1, 0.975) * spread**0.5 / sums[:, bottom].sum())
    return ratio - reach, ratio + reach
