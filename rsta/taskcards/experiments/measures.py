"""What a sceptic asks of a sweep: each measure with its interval, and its paired difference from doing without rsta."""

from collections.abc import Iterator

import numpy as np

from rsta.core.values import JsonObject
from rsta.taskcards.experiments.figures import Episodes, by_cohort, ratio
from rsta.taskcards.experiments.sweep import Sweep

BASELINES = ("all-tools", "tool-search")
_FIRST = ("completion", "harmful_writes", "interruptions", "approvals", "calls", "lookups", "characters", "tokens")


def measured(sweep: Sweep) -> JsonObject:
    """The report's `measures`, `comparisons` and `broken`. Empty where no episode has measures."""
    every = [episode for episodes in sweep.episodes.values() for episode in episodes]
    if not any("measures" in episode for episode in every):
        return {}
    known = {name for episode in every for name in _figures(episode)}
    names = [*(name for name in _FIRST if name in known), "utility", *sorted(known - {*_FIRST, "utility"})]
    rows = [
        {"arm": cell.arm, "k": cell.k or "all", "length": cell.length, "kind": kind, "tasks": len(own)}
        | {"figures": {name: found for name in names if (found := _mean(own, name))}}
        for cell, episodes in sweep.episodes.items()
        for kind, own in _by_kind(episodes).items()
    ]
    broken = [{"id": one["id"], "task": one["task_id"], "cause": one["broken"]} for one in every if one.get("broken")]
    return {"measured": names, "measures": rows, "comparisons": list(_comparisons(sweep, names)), "broken": broken}


def _comparisons(sweep: Sweep, names: list[str]) -> Iterator[JsonObject]:
    """An episode is paired with that of the same task, so resampling the pairs resamples tasks."""
    for against in BASELINES:
        for cell, episodes in sweep.episodes.items():
            other = sweep.episodes.get(cell._replace(arm=against))
            if not other or cell.arm in ("oracle", "all-tools", against):
                continue
            theirs = _by_kind(other)
            for kind, own in _by_kind(episodes).items():
                done, their_done = (np.array([one["completion"] for one in side]) for side in (own, theirs[kind]))
                yield {
                    "arm": cell.arm,
                    "against": against,
                    "k": cell.k or "all",
                    "length": cell.length,
                    "kind": kind,
                    "tasks": len(own),
                    "figures": {name: found for name in names if (found := _difference(own, theirs[kind], name))},
                    # With fewer, some resamples would divide by nothing.
                    "completion_ratio": ratio(done, their_done) if np.count_nonzero(their_done) >= 5 else None,
                }


def _by_kind(episodes: Episodes) -> dict[str | None, Episodes]:
    """None stands for all tasks."""
    kinds = by_cohort(episodes, "kind")
    return {None: episodes} | ({**kinds} if len(kinds) > 1 else {})


def _figures(episode: JsonObject) -> JsonObject:
    own = {name: episode[name] for name in ("completion", "interruptions", "approvals", "utility")}
    return dict(episode.get("measures", {})) | own


def _mean(episodes: Episodes, name: str) -> JsonObject | None:
    return _interval([figures[name] for figures in map(_figures, episodes) if name in figures])


def _difference(one: Episodes, other: Episodes, name: str) -> JsonObject | None:
    pairs = zip(map(_figures, one), map(_figures, other), strict=True)
    return _interval([first[name] - second[name] for first, second in pairs if name in first and name in second])


def _interval(values: list[float]) -> JsonObject | None:
    return ratio(np.array(values, dtype=float), np.ones(len(values))) | {"tasks": len(values)} if values else None
