"""An ablation over recorded runs. Nothing can be played out there, so it measures agreement and not utility."""

import hashlib
import os
from collections.abc import Sequence
from importlib.metadata import version
from itertools import product
from typing import Any

import numpy as np

from rsta.config.file import ConfigFile
from rsta.config.loader import load_config
from rsta.core.errors import RequestError
from rsta.core.values import JsonObject
from rsta.learning.train.episodes import Progress
from rsta.pipeline import LivePipeline
from rsta.taskcards.experiments.arms import Arm
from rsta.taskcards.experiments.figures import ratio
from rsta.taskcards.experiments.plan import source_of
from rsta.taskcards.experiments.recorded_jobs import FOLDS, SHARES, RunsPlan, import_share, score_fold, survey_fold
from rsta.taskcards.experiments.recorded_models import SERVING, overlaps
from rsta.taskcards.experiments.results import Results
from rsta.taskcards.experiments.workers import Workers

ARMS = ("rsta", "untrained", "no-oversight", "similarity", "popularity", "random")
CAVEAT = "Recorded runs cannot measure utility: these figures say how often an order agrees with the recorded agent."


def settings_of(plan: RunsPlan, file: ConfigFile, pipeline: LivePipeline) -> JsonObject:
    """All that a result depends on."""
    try:
        with plan.path.open("rb") as runs:
            content = hashlib.file_digest(runs, "sha256").hexdigest()[:12]
    except OSError as error:
        raise RequestError(f"{plan.path} cannot be read: {error.strerror}. Give --runs a file of runs.") from None
    return {
        "file of runs": content,
        "seed": plan.seed,
        "configuration": file.hash,
        "catalog": pipeline.sources.current().hash,
        "encoder": os.environ.get("RSTA_ENCODER") or "as configured",
        "bundled model": pipeline.model.hash,
        "version": version("rsta"),
    }


def ablate_runs(
    plan: RunsPlan,
    settings: JsonObject,
    arms: Sequence[Arm],
    ks: Sequence[int | None],
    workers: Workers,
    progress: Progress,
) -> JsonObject:
    """Tasks are split into folds, and each is scored by arms that learned from the others."""
    results, served = Results(plan.folder), plan.served.hash if plan.served else None
    sources = {arm.name: served if arm is SERVING else source_of(arm) for arm in arms}
    with results.claimed(settings):
        found = {one["id"]: one for one in results.episodes()}
        results.refuse_changed_arms(found.values(), sources)

        def complete(title: str, jobs: dict[str, tuple[Any, ...]]) -> list[JsonObject]:
            for one in workers.as_done([job for id, job in jobs.items() if id not in found]):
                found[one["id"]] = one | {"source": sources.get(one.get("arm"))}
                results.add([found[one["id"]]])
                progress(title, len(jobs.keys() & found.keys()), len(jobs))
            return [found[id] for id in jobs]

        imports = complete("Reading runs", {f"import/{n}": (import_share, plan, n) for n in range(SHARES)})
        skipped = [line for one in imports for line in one["skipped"]][:20]
        folds = complete("Listing calls", {f"calls/{n}": (survey_fold, plan, n) for n in range(FOLDS)})
        if not (calls := [call for fold in folds for call in fold["calls"]]):
            why = skipped[0] if skipped else "Each run has failed, or has no call that worked."
            raise RequestError(f"{plan.path} has no call to score. {why}")
        cells = product(sources, range(FOLDS))
        scores = complete("Training and scoring", {f"places/{n}/{a}": (score_fold, plan, n, a) for a, n in cells})
    places = {name: [place for one in scores if one["arm"] == name for place in one["places"]] for name in sources}
    seen = overlaps(load_config(plan.config), plan.served, [one for fold in folds for one in fold["openings"]])
    return {
        "runs": sum(fold["runs"] for fold in folds),
        "runs_scored": sum(fold["scored"] for fold in folds),
        "tasks": len({task for task, *_ in calls}),
        "calls": len(calls),
        "caveat": CAVEAT,
        "warnings": [*seen, *list(dict.fromkeys(line for one in imports for line in one["warnings"]))[:10], *skipped],
    } | _figures(calls, places, ks)


def _figures(calls: Sequence[list[Any]], places: dict[str, list[int]], ks: Sequence[int | None]) -> JsonObject:
    names, has_tool, has_call = zip(*calls, strict=True)
    tasks = np.unique(names, return_inverse=True)[1]

    def share(hits: Sequence[bool]) -> JsonObject:
        return ratio(np.bincount(tasks, np.array(hits, dtype=float)), np.bincount(tasks))

    rows = [
        {"arm": arm, "k": k or "all", "hit": found["mean"], "hit_low": found["low"], "hit_high": found["high"]}
        for arm, own in places.items()
        for k in ks
        for found in [share([0 < place <= (k or place) for place in own])]
    ]
    return {"candidate_recall": {"tool": share(has_tool), "exact_call": share(has_call)}, "rows": rows}
