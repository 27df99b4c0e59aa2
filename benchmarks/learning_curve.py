"""How soon a service's own runs make up for a bundled model that never saw it, through rsta import, train and serve.

python -m training DATA --held-out MODELS
python -m benchmarks.learning_curve DATA SCORECARD MODELS

Each fold of tasks is scored after importing runs of the other folds, successful or not, in a fixed random order.
"""

import argparse
import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from benchmarks.quality import Scorer, report
from rsta.core.values import JsonObject, digest
from training.moments import FOLDS, fold_of, read_lines

_RESAMPLES = 2_000
_NEVER_SAW = "never saw the service"
_SERVICES = ("statebench", "apibank", "workbench")

Hits = dict[str, list[float]]
"""By task, for each step: whether the tool that was called next came first."""


class Curve:
    def __init__(self, scorecard: Path, models: Path, scratch: Path) -> None:
        self._models, self._scratch = models, scratch
        self._scorer = Scorer(scorecard, scratch)

    def service(self, name: str, runs: list[JsonObject], folds: Sequence[int], sizes: Sequence[int]) -> JsonObject:
        blind = self._models / "left-out.json.gz"
        arms: dict[str, Hits] = defaultdict(dict)
        trainings: dict[str, list[str]] = defaultdict(list)
        for fold in folds:
            held_out = [run for run in runs if fold_of(run["task_id"]) == fold]
            others = sorted((run for run in runs if fold_of(run["task_id"]) != fold), key=lambda r: digest(r["id"]))
            arms[_NEVER_SAW] |= self._hits(blind, held_out)
            log, points = self._scratch / f"{name}-{fold}", {}
            for size in sorted(sizes):
                count, arm = min(size, len(others)), f"up to {size} runs"
                if count not in points:
                    points[count] = self._point(blind, log, others[:count], held_out)
                arms[arm] |= points[count][0]
                trainings[arm].append(points[count][1])
        return {arm: figures(arms, arm) | ({"folds": trainings[arm]} if arm in trainings else {}) for arm in arms}

    def _point(self, model: Path, log: Path, runs: list[JsonObject], held_out: list[JsonObject]) -> tuple[Hits, str]:
        """Trains on a copy of the log, so that each point is a service's first training."""
        file, state = self._scratch / "runs.jsonl", Path(f"{log}-{len(runs)}")
        file.write_text("".join(json.dumps(run) + "\n" for run in runs), encoding="utf-8")
        if skipped := self._rsta(model, log, "import", str(file))["skipped"]:
            raise SystemExit(f"Runs were skipped: {skipped[0]}")
        shutil.copytree(log, state)
        trained = self._rsta(model, state, "train")
        verdict = f"promoted {', '.join(trained['parts'])}" if trained["promoted"] else trained["reason"]
        return self._hits(model, held_out, state), f"{len(runs)} runs: {verdict}"

    def _rsta(self, model: Path, state: Path, *arguments: str) -> JsonObject:
        config = self._scratch / "learning.yaml"
        config.write_text(json.dumps({"model": str(model.absolute())}), encoding="utf-8")
        command = [sys.executable, "-m", "rsta", *arguments, "--config", str(config), "--json"]
        done = subprocess.run(command, env=os.environ | {"RSTA_DATA_DIR": str(state)}, capture_output=True, text=True)
        if done.returncode:
            raise SystemExit(f"{shlex.join(command)} failed: {done.stderr}")
        return dict(json.loads(done.stdout))

    def _hits(self, model: Path, runs: list[JsonObject], state: Path | None = None) -> Hits:
        """Without a state, scorecard.py serves from an empty one."""
        return dict(self._scorer.score("next", model, runs, state=state)[0]["hit@1"])


def figures(arms: dict[str, Hits], arm: str) -> JsonObject:
    """With 95% intervals from resampling tasks, the same ones for both sides of a difference."""
    tasks = sorted(arms[arm])
    steps = np.array([len(arms[arm][task]) for task in tasks])
    sums = {name: np.array([sum(hits[task]) for task in tasks]) for name, hits in arms.items()}
    drawn = np.random.default_rng(0).integers(len(tasks), size=(_RESAMPLES, len(tasks)))
    amounts = {"hit@1": sums[arm]}
    if arm != _NEVER_SAW:
        amounts["gain"] = sums[arm] - sums[_NEVER_SAW]
    found: JsonObject = {}
    for name, amount in amounts.items():
        low, high = np.percentile(amount[drawn].sum(axis=1) / steps[drawn].sum(axis=1), [2.5, 97.5])
        found[name] = f"{amount.sum() / steps.sum():.3f} [{low:.3f}, {high:.3f}]"
    return found | {"steps": int(steps.sum()), "tasks": len(tasks)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("data", "scorecard", "models"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--services", nargs="+", choices=_SERVICES, default=_SERVICES)
    parser.add_argument("--folds", nargs="+", type=int, choices=range(FOLDS), default=range(FOLDS))
    parser.add_argument("--runs", nargs="+", type=int, default=[25, 100, 1_000], help="the points of the curve")
    options = parser.parse_args()
    for name in ("RSTA_DATA_DIR", "RSTA_DATABASE_URL", "RSTA_ENCODER"):
        os.environ.pop(name, None)
    with tempfile.TemporaryDirectory() as scratch:
        curve = Curve(options.scorecard, options.models, Path(scratch))
        for name in options.services:
            runs = list(read_lines(options.data / "services" / f"{name}.jsonl.gz"))
            report(name, curve.service(name, runs, options.folds, options.runs))


if __name__ == "__main__":
    main()
