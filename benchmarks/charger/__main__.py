"""rsta beside Vowpal Wabbit in the simulated charger service: python -m benchmarks.charger --peers-python PYTHON

Each finished part is kept in the `--results` folder and not run again, so a long run can be resumed.
"""

import argparse
import json
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import asdict
from functools import partial
from pathlib import Path
from statistics import fmean, stdev
from tempfile import TemporaryDirectory

from scipy.stats import t as student

from benchmarks.charger import loop, plot, world
from benchmarks.charger.bandit import Settings, bandit
from benchmarks.charger.stage import Stage
from rsta.core.values import JsonObject

VARIANTS = {"signal only": False, "risks declared": True}
TUNING_SEEDS = (100,)


def kept(path: Path, compute: Callable[[], JsonObject]) -> JsonObject:
    if not path.exists():
        path.write_text(json.dumps(compute()), encoding="utf-8")
    found: JsonObject = json.loads(path.read_text(encoding="utf-8"))
    return found


def tune(python: Path, declared: bool) -> JsonObject:
    with TemporaryDirectory() as folder, bandit(python) as peer, ExitStack() as stack:
        stages = [Stage(Path(folder, str(seed)), seed, declared=declared) for seed in TUNING_SEEDS]
        settings, tried = peer.tuned([stack.enter_context(closing(stage)) for stage in stages])
    return {"settings": asdict(settings), "tried": tried}


def run(seed: int, declared: bool, python: Path, settings: Settings) -> JsonObject:
    """Both learners share the stage, whose inventories are most of the bandit's cost."""
    with TemporaryDirectory() as folder, closing(Stage(Path(folder, "stage"), seed, declared=declared)) as stage:
        with bandit(python) as peer:
            curves = {"vw": peer.learn(stage, settings)}
        curves["rsta"] = loop.learn(stage, Path(folder, "loop"))
    return {who: {"values": curve.values, "earned": fmean(curve.earned)} for who, curve in curves.items()}


def mean_and_error(values: Sequence[float]) -> tuple[float, float]:
    return fmean(values), stdev(values) / len(values) ** 0.5


def interval(values: Sequence[float]) -> tuple[float, float]:
    """The mean, and half the width of its 95% interval."""
    mean, error = mean_and_error(values)
    return mean, float(student.ppf(0.975, len(values) - 1) * error)


def report(seeds: range, ours: Sequence[JsonObject], theirs: Sequence[JsonObject]) -> dict[str, plot.Band]:
    def best(checks: bool | None) -> list[float]:
        return [fmean(world.best_value(need, checks=checks) for need in world.catalog(seed)) for seed in seeds]

    ends = [[one["values"][-1] for one in runs] for runs in (ours, theirs)]
    figures = {
        "best possible": best(None),
        "best that always checks": best(True),
        "best that never checks": best(False),
        "bundled model": [one["values"][0] for one in ours],
        "rsta": ends[0],
        "Vowpal Wabbit": ends[1],
        "rsta less Vowpal Wabbit": [own - other for own, other in zip(*ends, strict=True)],
        "rsta earned while learning": [one["earned"] for one in ours],
        "Vowpal Wabbit earned while learning": [one["earned"] for one in theirs],
    }
    for name, values in figures.items():
        print("  {:<36} {:.3f} ± {:.3f}  ".format(name, *interval(values)), *(f"{value:.2f}" for value in values))
    lines: dict[str, plot.Band] = {
        name: [mean_and_error(figures[name])] * len(ours[0]["values"]) for name in ("best possible", "bundled model")
    }
    for name, runs in (("Vowpal Wabbit", theirs), ("rsta", ours)):
        lines[name] = [mean_and_error(values) for values in zip(*(one["values"] for one in runs), strict=True)]
    return lines


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers-python", type=Path, required=True)
    parser.add_argument("--results", type=Path, required=True)
    parser.add_argument("--seeds", type=int, default=2)
    parser.add_argument("--first-seed", type=int, default=3, help="those before were seen in development")
    parser.add_argument("--variants", nargs="+", choices=list(VARIANTS), default=list(VARIANTS))
    parser.add_argument("--plot", type=Path)
    arguments = parser.parse_args()
    results, panels = arguments.results, {}
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.seeds)
    results.mkdir(parents=True, exist_ok=True)
    for name, declared in ((name, VARIANTS[name]) for name in arguments.variants):
        tuned = kept(results / f"{name} settings.json", partial(tune, arguments.peers_python, declared))
        print(name, tuned, flush=True)
        play = partial(run, declared=declared, python=arguments.peers_python, settings=Settings(**tuned["settings"]))
        runs = [kept(results / f"{name} {seed}.json", partial(play, seed)) for seed in seeds]
        panels[name] = report(seeds, [one["rsta"] for one in runs], [one["vw"] for one in runs])
    if arguments.plot:
        arguments.plot.write_text(plot.svg((0, *loop.CHECKPOINTS), panels), encoding="utf-8")


if __name__ == "__main__":
    main()
