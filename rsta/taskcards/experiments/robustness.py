"""Runs one plan under each harmless rewrite of the interface or of the tasks, on the same cases."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from rsta.core.values import JsonObject
from rsta.learning.train.episodes import Progress
from rsta.taskcards.experiments.figures import Episodes, difference
from rsta.taskcards.experiments.plan import Plan
from rsta.taskcards.experiments.results import Results
from rsta.taskcards.experiments.sweep import Sweep, run
from rsta.taskcards.experiments.workers import Workers
from rsta.taskcards.simulation import perturbations
from rsta.taskcards.simulation.task_rewrites import TASK_REWRITES

REWRITES = (*perturbations.REWRITES, *TASK_REWRITES)


def invariance(plan: Plan, rewrites: Sequence[str], folder: Path, workers: Workers, progress: Progress) -> JsonObject:
    """An arm's score is 1 less its largest relative change in utility.

    Learned arms train on each interface anew. They never train on rewritten tasks.
    """

    def sweep(rewrite: str | None) -> Sweep:
        name = rewrite or "plain"

        def titled(title: str, done: int, total: int) -> None:
            progress(f"{title} ({name})", done, total)

        trained_in = Results(folder / "plain") if rewrite in TASK_REWRITES else None
        return run(replace(plan, rewrite=rewrite), Results(folder / name), workers, titled, trained_in)

    plain = sweep(None).episodes
    rows: list[JsonObject] = [
        {"arm": cell.arm, "rewrite": rewrite} | _change(episodes, plain[cell])
        for rewrite in rewrites
        for cell, episodes in sweep(rewrite).episodes.items()
    ]
    largest = {arm: max(abs(row["relative_change"]) for row in rows if row["arm"] == arm) for arm in plan.arms}
    return {"invariance": {arm: round(max(0.0, 1 - most), 4) for arm, most in largest.items()}, "rewrites": rows}


def _change(rewritten: Episodes, plain: Episodes) -> JsonObject:
    after, before = (np.array([episode["utility"] for episode in one]) for one in (rewritten, plain))
    change = difference(rewritten, plain)
    return {
        "plain_utility": round(float(before.mean()), 4),
        "change": change["mean"],
        "change_low": change["low"],
        "change_high": change["high"],
        "relative_change": round(change["mean"] / max(abs(float(before.mean())), 1e-9), 4),
        "same_utility": round(float(np.isclose(after, before).mean()), 4),
    }
