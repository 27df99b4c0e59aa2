"""Do the off-policy intervals hold the truth? python -m benchmarks.estimators [DATA]"""

import argparse
import csv
import gzip
import json
import random
from collections import Counter
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import fmean

from rsta.core.values import JsonObject
from rsta.learning.train.estimators import EstimatedRun, LedSlate, estimate

ESTIMATORS = ("ips", "self_normalised", "doubly_robust")
_OTHERS, _RISKY, _CHECK_COST = 2, 0.3, 0.05
_SURVIVES = {(False, False): 0.95, (False, True): 0.97, (True, False): 0.5, (True, True): 0.9}
"""The chance that a step leaves the task on course, by whether it is risky and whether it is checked."""


@dataclass(frozen=True)
class Design:
    """A simulated log. It checks only when it explores; the model under test checks exactly the risky steps."""

    trajectories: int
    steps: int
    explores: float
    loss: float = 0.0
    """What a task that goes off course costs besides."""

    def run(self, task: str, chance: random.Random) -> EstimatedRun:
        choices, on_course, cost = [], True, 0.0
        for _ in range(self.steps):
            risky = chance.random() < _RISKY
            step = chance.randint(1, _OTHERS) if chance.random() < self.explores else 0
            checked, propensity = step == 1, self.explores / _OTHERS if step else 1 - self.explores
            on_course &= chance.random() < _SURVIVES[risky, checked]
            cost += _CHECK_COST * checked
            # The expectations are deliberately crude: the doubly robust estimate must not depend on their being right.
            expected = [0.3 if risky and not checks else 0.6 for checks in (checked, risky)]
            choices.append(LedSlate((step == int(risky)) / propensity, True, *expected))
        return EstimatedRun(task, (1.0 if on_course else -self.loss) - cost, choices)

    @property
    def truth(self) -> float:
        survives = (_RISKY * _SURVIVES[True, True] + (1 - _RISKY) * _SURVIVES[False, False]) ** self.steps
        return survives - (1 - survives) * self.loss - self.steps * _RISKY * _CHECK_COST


DESIGNS = (Design(1_000, 3, 0.3), Design(340, 1, 0.1, loss=3), Design(700, 2, 0.2, loss=1), Design(4_000, 3, 0.3))


def coverage(design: Design, repetitions: int) -> JsonObject:
    """Among the logs for which an estimate is given."""
    chance, numbers = random.Random(design.trajectories), range(design.trajectories)
    found = [estimate([design.run(str(n), chance) for n in numbers]) for _ in range(repetitions)]
    given = [one for one in found if "unsupported" not in one]
    report: JsonObject = asdict(design) | {"logs": repetitions, "estimated": len(given)}
    report["effective_size"] = round(fmean(one["effective_size"] for one in found))
    for name in ESTIMATORS if given else ():
        report[name] = {
            "covers": round(fmean(one[name]["low"] <= design.truth <= one[name]["high"] for one in given), 3),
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
    for design in DESIGNS:
        print(json.dumps(coverage(design, arguments.repetitions)), flush=True)
    if arguments.data:
        print(json.dumps(open_bandit(arguments.data / "bandit")))


if __name__ == "__main__":
    main()
