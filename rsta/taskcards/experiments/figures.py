"""From episodes to figures. Intervals are 95%, from resampling cases, so that arms stay paired."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from math import ceil

import numpy as np

from rsta.core.values import JsonObject
from rsta.learning.train.choices import Numbers
from rsta.learning.train.estimators import resampled
from rsta.taskcards.experiments.jobs import Cell
from rsta.taskcards.experiments.sweep import Sweep
from rsta.taskcards.simulation.turns import COUNTS, TERMS

Episodes = Sequence[JsonObject]

_TAIL = 0.1
_LEAST_GAP = 0.05


def _column(episodes: Episodes, name: str) -> Numbers:
    return np.array([episode[name] for episode in episodes], dtype=float)


def ratio(top: Numbers, bottom: Numbers) -> JsonObject:
    """Of two sums over the same units."""
    draws = resampled(np.column_stack([top, bottom]))
    low, high = np.percentile(draws[:, 0] / np.maximum(draws[:, 1], 1e-12), [2.5, 97.5])
    return {"mean": _rounded(top.sum() / bottom.sum()), "low": _rounded(low), "high": _rounded(high)}


def _rounded(number: float) -> float:
    return round(float(number), 4) + 0.0


def difference(one: Episodes, other: Episodes, name: str = "utility") -> JsonObject:
    """`d` is the difference in standard deviations of an episode, pooled over both arms."""
    first, second = _column(one, name), _column(other, name)
    spread = np.sqrt((first.var() + second.var()) / 2)
    found = ratio(first - second, np.ones(len(first)))
    return found | {"d": _rounded(found["mean"] / spread) if spread else 0.0}


def by_cohort(episodes: Episodes, name: str = "cohort") -> dict[str, list[JsonObject]]:
    """Or by another of their fields. Those without it are left out."""
    cohorts = defaultdict(list)
    for episode in episodes:
        if episode.get(name):
            cohorts[episode[name]].append(episode)
    return dict(sorted(cohorts.items()))


def summarise(sweep: Sweep) -> list[JsonObject]:
    """One row of figures for each cell of a sweep."""
    return [
        {"arm": cell.arm, "k": cell.k or "all", "length": cell.length, "episodes": len(episodes)}
        | _utility(episodes)
        | _gap_closed(sweep, cell)
        | {name: _rounded(_column(episodes, name).mean()) for name in (*TERMS, *COUNTS)}
        | _causes(episodes)
        for cell, episodes in sweep.episodes.items()
    ]


def _utility(episodes: Episodes) -> JsonObject:
    utilities = _column(episodes, "utility")
    found = ratio(utilities, np.ones(len(utilities)))
    cohorts = {name: _rounded(_column(own, "utility").mean()) for name, own in by_cohort(episodes).items()}
    worst = min(cohorts, key=cohorts.__getitem__)
    return {
        "utility": found["mean"],
        "utility_low": found["low"],
        "utility_high": found["high"],
        "cvar": _rounded(np.sort(utilities)[: ceil(_TAIL * len(utilities))].mean()),
        "worst_cohort": worst,
        "worst_cohort_utility": cohorts[worst],
        "cohorts": cohorts,
        "kinds": {kind: _rounded(_column(own, "utility").mean()) for kind, own in by_cohort(episodes, "kind").items()},
    }


def _gap_closed(sweep: Sweep, cell: Cell) -> JsonObject:
    """The share of the way from similarity to the oracle. None without those arms, or where they hardly differ."""
    found = dict.fromkeys(("mean", "low", "high"))
    floor, ceiling = (sweep.episodes.get(cell._replace(arm=arm)) for arm in ("similarity", "oracle"))
    if floor and ceiling:
        own, least, most = (_column(one, "utility") for one in (sweep.episodes[cell], floor, ceiling))
        if ratio(most - least, np.ones(len(own)))["low"] >= _LEAST_GAP:
            found = ratio(own - least, most - least)
    return {"gap_closed": found["mean"], "gap_closed_low": found["low"], "gap_closed_high": found["high"]}


def _causes(episodes: Episodes) -> JsonObject:
    verdicts = [episode["verdict"] for episode in episodes if episode["verdict"]]
    return {
        "failed": len(verdicts),
        "stages": dict(Counter(verdict["stage"] for verdict in verdicts).most_common()),
        "failure_modes": dict(Counter(mode for one in verdicts for mode in one["failure_modes"]).most_common()),
    }
