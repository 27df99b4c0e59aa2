"""Do the off-policy intervals hold the truth? python -m benchmarks.estimators [DATA]"""

import argparse
import csv
import gzip
import json
import random
from collections import Counter
from pathlib import Path
from statistics import fmean

from rsta.core.values import JsonObject
from rsta.learning.train.estimators import EstimatedRun, LedSlate, estimate

ESTIMATORS = ("ips", "self_normalised", "doubly_robust")
_STEPS, _RATE, _OTHERS = 3, 0.3, 2
_RISKY, _CHECK_COST = 0.3, 0.05
_SURVIVES = {(False, False): 0.95, (False, True): 0.97, (True, False): 0.5, (True, True): 0.9}
"""The chance that a step leaves the task on course, by whether it is risky and whether it is checked."""


def simulated_run(task: str, chance: random.Random) -> EstimatedRun:
    """The log checks only when it explores. The model under test checks exactly the risky steps."""
    choices, on_course, cost = [], True, 0.0
    for _ in range(_STEPS):
        risky = chance.random() < _RISKY
        step = chance.randint(1, _OTHERS) if chance.random() < _RATE else 0
        checked, propensity = step == 1, _RATE / _OTHERS if step else 1 - _RATE
        on_course &= chance.random() < _SURVIVES[risky, checked]
        cost += _CHECK_COST * checked
        # The expectations are deliberately crude: the doubly robust estimate must not depend on their being right.
        expected = [0.3 if risky and not checks else 0.6 for checks in (checked, risky)]
        choices.append(LedSlate((step == int(risky)) / propensity, True, *expected))
    return EstimatedRun(task, on_course - cost, choices)


def truth() -> float:
    survives = _RISKY * _SURVIVES[True, True] + (1 - _RISKY) * _SURVIVES[False, False]
    return survives**_STEPS - _STEPS * _RISKY * _CHECK_COST


def coverage(trajectories: int, repetitions: int) -> JsonObject:
    """Among the logs for which an estimate is given."""
    chance = random.Random(trajectories)
    found = [estimate([simulated_run(str(n), chance) for n in range(trajectories)]) for _ in range(repetitions)]
    given = [one for one in found if "unsupported" not in one]
    report: JsonObject = {"trajectories": trajectories, "logs": repetitions, "estimated": len(given)}
    report["effective_size"] = round(fmean(one["effective_size"] for one in found))
    for name in ESTIMATORS if given else ():
        report[name] = {
            "covers": round(fmean(one[name]["low"] <= truth() <= one[name]["high"] for one in given), 3),
            "width": round(fmean(one[name]["high"] - one[name]["low"] for one in given), 3),
        }
    return report


def open_bandit(folder: Path) -> JsonObject:
    """The random policy's click rate, from the log of Thompson sampling; and as its own log measured it."""

    def rows(name: str) -> list[dict[str, str]]:
        with gzip.open(folder / f"{name}-men.csv.gz", "rt", encoding="utf-8") as file:
            return list(csv.DictReader(file))

    def runs(log: list[dict[str, str]]) -> list[EstimatedRun]:
        usual = fmean(int(row["click"]) for row in log)
        return [
            EstimatedRun(
                str(n), int(row["click"]), [LedSlate(1 / items / float(row["propensity_score"]), True, usual, usual)]
            )
            for n, row in enumerate(log)
        ]

    uniform, thompson = rows("random"), rows("thompson")
    items = len({row["item_id"] for row in uniform})
    clicks = Counter(row["click"] for row in uniform)["1"]
    return {"random_policy": {"clicks": clicks, "rows": len(uniform)}, "estimated": estimate(runs(thompson))}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?")
    parser.add_argument("--repetitions", type=int, default=400)
    arguments = parser.parse_args()
    for trajectories in (1_000, 4_000):
        print(json.dumps(coverage(trajectories, arguments.repetitions)), flush=True)
    if arguments.data:
        print(json.dumps(open_bandit(arguments.data / "bandit")))


if __name__ == "__main__":
    main()
